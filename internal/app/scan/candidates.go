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
			cure := cmp.Or(latest.cureOfFallbacks(), "Cure what the comparison finds")
			m.Proof = proofOf(message, leaveGPU(latest, cure), latest.commandBeside(cpu[len(cpu)-1]))
		} else if !slices.ContainsFunc(recent, (*Summary).mayNeedGPU) {
			m.Reason = report.GPUsUnused
			share := human.Percent(latest.GPUTime.workShare())
			if latest.GPUTime.Unknown > 0 {
				share = "at most " + share
			}
			message := fmt.Sprintf("GPUs did %s of its work, by the time for which tasks ran", share)
			m.Proof = proofOf(message, leaveGPU(latest, latest.cureOfFallbacks()), latest.command())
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
	return t.shareOfTasks(t.GPUWork + t.Unknown)
}

func (t *GPUTime) shareOfTasks(part evidence.Millis) float64 {
	return 100 * float64(part) / float64(t.GPUWork+t.Unknown+t.CPUWork)
}

// mayNeedGPU is also true of a run whose plugin was not at work, since that has not been tried.
func (s *Summary) mayNeedGPU() bool {
	if s.GPUTime == nil || s.GPUTime.CPUWork == 0 {
		return true
	}
	var untried evidence.Millis
	for _, f := range s.Findings {
		if isPluginCode(f.Code) && f.Lost != nil {
			untried += *f.Lost
		}
	}
	return s.GPUTime.workShare()+s.GPUTime.shareOfTasks(untried) >= leastGPUWork || s.Top != nil && isPluginCode(s.Top.Code)
}

// cureOfFallbacks names the costliest. It is empty where they took too little time for a cure to keep the job on its GPUs.
func (s *Summary) cureOfFallbacks() string {
	var costliest *Finding
	var saves evidence.Millis
	for i, f := range s.Findings {
		if f.Fallback == nil || f.Saves == nil {
			continue
		}
		saves += *f.Saves
		if costliest == nil || *f.Saves > *costliest.Saves {
			costliest = &s.Findings[i]
		}
	}
	if s.Top != nil && s.Top.Fallback != nil {
		costliest = s.Top
	} else if costliest == nil || 100*saves < leastGPUWork*s.Busy {
		return ""
	}
	return "Cure its fallback (" + costliest.name() + ")"
}

// slowerOnGPU needs every recent GPU run to be slower than the CPU's median, at like work. On fewer cores a slower run
// could still be the cheaper one. Time with no job running may be a wait for anything, so it cannot be all of the difference.
func (j *job) slowerOnGPU() (gpu, cpu []*Summary, isSlower bool) {
	gpu = j.recent(OnGPU)
	if len(gpu) == 0 {
		return nil, nil, false
	}
	cpu = slices.DeleteFunc(j.recent(OnCPU), func(s *Summary) bool { return !s.didWorkOf(gpu) })
	if len(cpu) == 0 {
		return nil, nil, false
	}
	cores := func(s *Summary) float64 { return float64(s.CoreTime) }
	busy := evidence.Millis(medianOf(cpu, func(s *Summary) float64 { return float64(s.Busy) }))
	isInDoubt := func(s *Summary) bool {
		tookLonger := checks.TookLonger(s.Wall, medianWall(cpu)) && checks.TookLonger(s.Busy, busy)
		return !tookLonger || s.Verdict != report.Accelerated && s.Verdict != report.Partial
	}
	return gpu, cpu, medianOf(gpu, cores) >= medianOf(cpu, cores) && !slices.ContainsFunc(gpu, isInDoubt)
}

// didWorkOf counts queries only where no input is on record, as one write is not as many of them on either device.
func (s *Summary) didWorkOf(runs []*Summary) bool {
	input := medianOf(runs, func(run *Summary) float64 { return float64(run.InputBytes) })
	queries := medianOf(runs, func(run *Summary) float64 { return float64(run.Queries) })
	return isLikeInput(float64(s.InputBytes), input) &&
		(input > 0 || float64(s.Queries) == queries) &&
		!fleet.IsOtherWork(fleet.Run{Work: s.Work}, fleet.Run{Work: runs[len(runs)-1].Work})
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

// leaveGPU takes out what asks for GPUs, and what would fail without the plugin. It first offers the cure, if there is one.
func leaveGPU(run *Summary, cure string) fix.Steps {
	var unset, edits fix.Steps
	settings := maps.Collect(settingsIn(run.Settings))
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		_, resource, isResource := strings.Cut(key, ".resource.")
		classes := strings.Split(settings[key], ",")
		others := slices.DeleteFunc(slices.Clone(classes), isPluginsClass)
		switch {
		case isResource && evidence.IsGPUResource(resource), len(others) == 0:
			unset = fix.Join(unset, fix.Unset(key))
		case len(others) < len(classes):
			edits = fix.Join(edits, fix.Set(key, strings.Join(others, ",")))
		}
	}
	intro := "Run it on nodes without GPUs."
	if cure != "" {
		intro = cure + ", or else run it on nodes without GPUs."
	}
	return fix.Intro(intro, unset, edits)
}

func isPluginsClass(class string) bool {
	return strings.HasPrefix(strings.TrimSpace(class), "com.nvidia.")
}
