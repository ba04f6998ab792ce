package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fleet"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

const (
	// leastCeiling is that under which no GPU is likely to earn its price.
	leastCeiling = 1.3
	// leastGPUWork is the percentage of their time with tasks under which GPUs are unused.
	leastGPUWork = 10
	// recentRuns is how many of a job's runs on either device are judged.
	recentRuns = 5
	// sameWork is the similarity from which an earlier run's prediction still holds for a job.
	sameWork = 0.8
)

// candidatesOf has the promising first, by the core-hours that might move less the share of operators that cannot.
func candidatesOf(jobs []*job) []report.Candidate {
	candidates := []report.Candidate{}
	for _, j := range jobs {
		if c, ok := j.candidate(); ok {
			candidates = append(candidates, c)
		}
	}
	weight := func(c report.Candidate) float64 {
		mayMove := c.Operators.GPU + c.Operators.Unknown
		return float64(c.MovableCoreHours) * float64(mayMove) / float64(max(mayMove+c.Operators.CPU, 1))
	}
	slices.SortStableFunc(candidates, func(a, b report.Candidate) int {
		return cmp.Or(trueFirst(a.Promising, b.Promising), cmp.Compare(weight(b), weight(a)), cmp.Compare(b.CoreHours, a.CoreHours))
	})
	return candidates
}

func (s *Summary) isOnCPU() bool { return s.Kind == OnCPU || s.ExplainOnly }

func (j *job) candidate() (c report.Candidate, ok bool) {
	if !j.isOnCPU() {
		return c, false
	}
	// shown has the times, and placed the operators.
	var shown, placed *Summary
	var held, movable float64
	for _, s := range j.runsWhere((*Summary).isOnCPU) {
		c.Runs++
		held += float64(s.CoreTime)
		if s.Preview == nil {
			continue
		}
		movable += float64(s.CoreTime) * float64(s.Preview.Movable) / float64(max(s.Wall, 1))
		if shown == nil || s.isComparable() || !shown.isComparable() {
			shown = s
		}
		if s.Preview.Predicted && (placed == nil || s.isComparable() || !placed.isComparable()) {
			placed = s
		}
	}
	if placed == nil || placed != shown && placed.Work.Similarity(shown.Work) < sameWork {
		placed = shown
	}
	if shown == nil || placed.Preview.Operators == (report.Counts{}) {
		return c, false
	}
	c.JobID = j.JobID
	c.CoreHours = report.CoreHours(report.HoursOf(held))
	c.MovableCoreHours = report.CoreHours(report.HoursOf(movable))
	c.Ceiling = shown.Preview.Ceiling
	c.Predicted = placed.Preview.Predicted
	c.PluginVersion = placed.Preview.PluginVersion
	c.Operators = placed.Preview.Operators
	c.Obstacles = append([]string{}, placed.Preview.Obstacles...)
	c.Command = placed.command()
	c.Message, c.Promising = j.prospects(shown, placed)
	if placed.ExplainOnly && !c.Predicted {
		c.Message += ". That is from its plans alone: the plugin's own prediction needs all of its driver log, with spark.rapids.sql.explain=ALL"
	}
	return c, true
}

func (j *job) prospects(run, placed *Summary) (message string, promising bool) {
	p := placed.Preview
	ops := p.Operators
	message = human.CountOf(ops.GPU, ops.GPU+ops.CPU+ops.Unknown, "operator") + " would run on the GPU"
	if p.Predicted {
		message += ", by the plugin's own prediction"
	}
	if ops.Unknown > 0 {
		message += ", and " + human.Number(ops.Unknown) + " cannot be told"
	}
	if p.Obstacles != nil {
		message += "; not " + strings.Join(p.Obstacles, ", ")
	}
	switch _, _, wasSlower := j.slowerOnGPU(); {
	case wasSlower:
		return "It has run on the GPU, and was slower there", false
	case !p.RunsOnSpark:
		return "No release of the plugin runs on Spark " + run.SparkVersion + ". After an upgrade " + message, false
	case ops.GPU <= ops.CPU && ops.Unknown > ops.CPU:
		return "The preview tells too little: " + message, false
	case ops.GPU <= ops.CPU:
		return "Only " + message, false
	case float64(run.Wall) < leastCeiling*float64(run.Wall-run.Preview.Movable):
		return "Most of its time would not move, though " + message, false
	}
	return message, true
}

// misplacedOf has those that held the most GPU-hours first.
func misplacedOf(jobs []*job, price *float64) []report.Misplaced {
	misplaced := []report.Misplaced{}
	for _, j := range jobs {
		recent := j.recent(OnGPU)
		if j.isOnCPU() || len(recent) == 0 {
			continue
		}
		m := report.Misplaced{JobID: j.JobID}
		latest := recent[len(recent)-1]
		if gpu, cpu, isSlower := j.slowerOnGPU(); isSlower {
			m.Reason = report.SlowerOnGPU
			message := fmt.Sprintf("It takes %s on the GPU, against %s on the CPU, on no fewer core-hours", human.Duration(medianWall(gpu)), human.Duration(medianWall(cpu)))
			m.Proof = proofOf(message, leaveGPU(latest), latest.commandBeside(cpu[len(cpu)-1]))
		} else if !slices.ContainsFunc(recent, (*Summary).mayNeedGPU) {
			m.Reason = report.GPUsUnused
			message := fmt.Sprintf("GPUs did %s of its work, by the time for which tasks ran", human.Percent(latest.GPUTime.workShare()))
			m.Proof = proofOf(message, leaveGPU(latest), latest.command())
		} else {
			continue
		}
		var total loss
		for _, s := range j.runsWhere(func(s *Summary) bool { return s.Kind == OnGPU }) {
			total.runs++
			if s.GPUTime != nil {
				total.add(loss{lost: &s.GPUTime.Held})
			}
		}
		m.Loss = total.report(price)
		misplaced = append(misplaced, m)
	}
	slices.SortStableFunc(misplaced, func(a, b report.Misplaced) int { return costlierFirst(a.Loss, b.Loss) })
	return misplaced
}

func (j *job) recent(kind Kind) []*Summary {
	runs := j.runsWhere(func(s *Summary) bool { return s.Kind == kind && !s.ExplainOnly && s.isComparable() })
	return runs[max(len(runs)-recentRuns, 0):]
}

// workShare counts what is unknown as GPU work.
func (t *GPUTime) workShare() float64 {
	return 100 * float64(t.GPUWork+t.Unknown) / float64(t.GPUWork+t.Unknown+t.CPUWork)
}

// mayNeedGPU is also true of a run whose plugin was not at work, since that has not been tried.
func (s *Summary) mayNeedGPU() bool {
	if s.GPUTime == nil || s.GPUTime.CPUWork == 0 {
		return true
	}
	return s.GPUTime.workShare() >= leastGPUWork || s.lacksPlugin()
}

func (s *Summary) lacksPlugin() bool { return s.Top != nil && strings.HasPrefix(s.Top.Code, "plugin-") }

// slowerOnGPU needs every recent GPU run to be slower than the CPU's median, on like input. On fewer cores a slower run
// could still be the cheaper one.
func (j *job) slowerOnGPU() (gpu, cpu []*Summary, isSlower bool) {
	gpu = j.recent(OnGPU)
	if len(gpu) == 0 {
		return nil, nil, false
	}
	input := medianOf(gpu, func(s *Summary) float64 { return float64(s.InputBytes) })
	cpu = slices.DeleteFunc(j.recent(OnCPU), func(s *Summary) bool { return !isLikeInput(float64(s.InputBytes), input) })
	if len(cpu) == 0 {
		return nil, nil, false
	}
	cores := func(s *Summary) float64 { return float64(s.CoreTime) }
	isInDoubt := func(s *Summary) bool {
		return !checks.TookLonger(s.Wall, medianWall(cpu)) || s.Verdict != report.Accelerated && s.Verdict != report.Partial
	}
	return gpu, cpu, medianOf(gpu, cores) >= medianOf(cpu, cores) && !slices.ContainsFunc(gpu, isInDoubt)
}

func medianOf(runs []*Summary, value func(*Summary) float64) float64 {
	var values []float64
	for _, s := range runs {
		values = append(values, value(s))
	}
	return fleet.Median(values)
}

func medianWall(runs []*Summary) evidence.Millis {
	return evidence.Millis(medianOf(runs, func(s *Summary) float64 { return float64(s.Wall) }))
}

// leaveGPU takes out what asks for GPUs, and what would fail without the plugin.
func leaveGPU(run *Summary) fix.Steps {
	var unset, edits fix.Steps
	settings := maps.Collect(settingsIn(run.Settings))
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		_, resource, isResource := strings.Cut(key, ".resource.")
		classes := strings.Split(settings[key], ",")
		others := slices.DeleteFunc(slices.Clone(classes), func(class string) bool { return strings.HasPrefix(strings.TrimSpace(class), "com.nvidia.") })
		switch {
		case isResource && evidence.IsGPUResource(resource), len(others) == 0:
			unset = fix.Join(unset, fix.Unset(key))
		case len(others) < len(classes):
			edits = fix.Join(edits, fix.Set(key, strings.Join(others, ",")))
		}
	}
	intro := "Run it on nodes without GPUs."
	if run.Top != nil && run.Top.Fallback != nil {
		intro = "Cure its fallback (" + run.Top.Fallback.Name + "), or else run it on nodes without GPUs."
	}
	return fix.Intro(intro, unset, edits)
}
