package checks

import (
	"cmp"
	"fmt"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Two runs of the same work on one cluster can differ by this percentage, or by this time.
const (
	noiseShare                 = 10
	noiseTime  evidence.Millis = 2000
)

// TookLonger reports whether one run's time is above another's by more than noise.
func TookLonger(time, other evidence.Millis) bool {
	return time-other >= noiseTime && 100*float64(time-other) >= noiseShare*float64(other)
}

// Comparison is the work that took longer than in a CPU run. Application and Matched are nil unless they did.
type Comparison struct {
	Application, Matched *Slowdown
	// Queries come with the greatest loss first.
	Queries []Slowdown
}

// Slowdown is the wall time of the same work in a CPU run and in this one.
type Slowdown struct {
	Name        string
	Before, Now evidence.Millis
	// Grew says in words which parts of the time grew, and Parts names them as JSON does, the wall time's first.
	Grew   string
	Parts  []string
	Origin evidence.Origin
}

var gpuSlower = &Check{
	Code:  "gpu-slower",
	Title: "The same work took longer than on the CPU",
	Severity: fmt.Sprintf("warning, where the application or its matched queries together took %d%% and %s longer than in the CPU run; "+
		"info where only some queries did, or where those that can be compared have under half of the time", noiseShare, human.Duration(noiseTime)),
	Explanation: `A job can be wholly on the GPU, use less task time, and still end later: executors take longer to start, a first task waits for the plugin, or the time goes to files and shuffles, which a GPU does not speed up.

It needs --baseline with the event log, the JSON report or the baseline file of a CPU run. Only the same work counts. A query is left out if its plan or its input differs, if it failed, or if it shared the executors with other work. The clusters may differ in size: the report says at which ratio of their prices they break even.`,
	Needs: Need{What: "a CPU run as --baseline"},
	OnBaseline: func(c Comparison) []Finding {
		var facts []evidence.Fact
		for _, q := range c.Queries[:min(len(c.Queries), 3)] {
			facts = append(facts, evidence.Fact{Text: q.Name + " " + q.describeTimes() + q.growth(), Origin: q.Origin})
		}
		whole := c.Application
		subject := "The application"
		switch {
		case whole != nil:
		case c.Matched != nil:
			whole = c.Matched
			subject = "The matched queries"
		case len(c.Queries) > 0:
			return newFinding(Info, human.Count(len(c.Queries), "query")+" took longer than in the CPU run", c.Queries[0].steps(), facts...)
		default:
			return nil
		}
		// One query that is the whole says it all.
		saidByQuery := len(c.Queries) == 1 && c.Queries[0].Now == whole.Now
		if !saidByQuery && (whole.Grew != "" || facts == nil) {
			text := "what grew: " + cmp.Or(whole.Grew, "no part that both runs record")
			facts = append([]evidence.Fact{{Text: text, Origin: whole.Origin}}, facts...)
		}
		return newFinding(Warning, subject+" "+whole.describeTimes(), whole.steps(), facts...)
	},
}

func (s *Slowdown) describeTimes() string {
	return fmt.Sprintf("took %s, against %s on the CPU", human.Duration(s.Now), human.Duration(s.Before))
}

func (s *Slowdown) growth() string {
	if s.Grew == "" {
		return ""
	}
	return ": " + s.Grew
}

// curesOfGrowth has no entry for running tasks, whose own parts say more.
var curesOfGrowth = map[string]string{
	"waiting":  "Have the executors up before the first query, or give each application more work to spread its start over.",
	"setup":    "List fewer files: compact them, give the schema, or read a table whose catalog has the partitions.",
	"driver":   "Give the driver as many cores and as much memory as in the CPU run, and broadcast less.",
	"idle":     "Give each application more work to spread its start over.",
	"input":    "Read larger files, with more reader threads, from storage that is as near as in the CPU run.",
	"shuffle":  "Shuffle into fewer partitions, with the plugin's shuffle manager, on disks as fast as in the CPU run.",
	"gpu_wait": "Add GPUs, or let more tasks on each at once if its memory allows.",
	"overhead": "Use fewer and larger tasks, on executors that stay up between queries.",
	"failed":   "Cure what makes tasks fail.",
	"rest":     "Cure the fallbacks, and give the GPU larger batches.",
}

func (s *Slowdown) steps() fix.Steps {
	const otherwise = "keep this work on the CPU."
	for _, part := range s.Parts {
		if cure := curesOfGrowth[part]; cure != "" {
			return fix.Action(cure + " If that does not close the gap, " + otherwise)
		}
	}
	return fix.Action("Cure the other findings. If that does not close the gap, " + otherwise)
}

// RunOnBaseline runs the checks that compare a run with a CPU run. With no comparison they are skipped.
func RunOnBaseline(c *Comparison) (findings []Finding, skipped []Skipped) {
	for _, check := range All() {
		switch {
		case check.OnBaseline == nil:
		case c == nil:
			skipped = append(skipped, Skipped{Code: check.Code, Needs: check.Needs.What})
		default:
			findings = check.add(findings, check.OnBaseline(*c))
		}
	}
	return findings, skipped
}
