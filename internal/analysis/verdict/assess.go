// Package verdict measures an application and says whether it ran on the GPU. It is a pure function of the evidence.
// docs/reference/verdict.md has the definitions.
package verdict

import (
	"cmp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Verdict is the answer in one word.
type Verdict string

// The verdicts.
const (
	NotStarted    Verdict = "not-started"
	Accelerated   Verdict = "accelerated"
	Partial       Verdict = "partial"
	GPUOutsideSQL Verdict = "gpu-outside-sql"
	ScheduledOnly Verdict = "scheduled-only"
	CPUOnly       Verdict = "cpu-only"
	Undecided     Verdict = "unknown"
)

// AcceleratedShare is the percentage of task time on the GPU from which an application is accelerated.
const AcceleratedShare = 80

// Assessment is the verdict on the selected part of an application, with all that it rests on.
type Assessment struct {
	App *evidence.App
	Part
	Plugin Plugin
	Ladder Ladder
	// Previewed is the release of the plugin, as 25.04, that the report has a preview for. Its fixes name the same.
	Previewed string

	Operators plan.Counts
	// Predicted is nil but for an explain-only run whose driver log lists every operator.
	Predicted *Predicted
	Time      Times
	// Hours is nil unless GPUs were held.
	Hours *Hours
	// Sampled is nil unless there are samples of the application.
	Sampled *Sampled
	used    usage

	Verdict Verdict
	Ending
	// Faults are the distinct errors of all sources, the gravest first.
	Faults []*Fault
	// outside are the errors of text logs that the selection leaves out.
	outside []*evidence.Error
	// driverEnded says that a driver's log goes on to Spark's end.
	driverEnded bool

	Mark              Mark
	Headline, Summary string
	// Caveats say what the verdict does not cover.
	Caveats []string
}

// Assess judges the selected part of the application. It fails only where the selection cannot be made.
func Assess(app *evidence.App, selection Selection) (*Assessment, error) {
	stages := classify(app)
	part, err := selection.apply(app, stages)
	if err != nil {
		return nil, err
	}
	a := &Assessment{App: app, Part: part, Plugin: pluginOf(app)}
	for _, entry := range a.Entries {
		a.Operators = a.Operators.Plus(entry.Operators)
	}
	a.Sampled = correlate(app, stages, &a.Part)
	a.used = a.usage()
	a.Time = timesOf(a.Stages)
	a.Hours = hoursOf(app, stages, part.windows, a.Sampled)
	a.Ladder = Ladder{Scheduled: a.scheduled(), Loaded: a.loaded()}
	// These two depend on whether the plugin loaded.
	a.Ladder.Planned = a.planned()
	a.Ladder.Executed = a.executed()
	a.Ladder.Busy = a.busy()
	a.Predicted = a.predict()
	a.Verdict = a.decide()
	logged, outside := a.loggedErrors()
	a.outside = outside
	a.driverEnded = driverEnded(app)
	a.Ending = a.ending(logged)
	a.Faults = a.faults(logged)
	a.Headline, a.Summary = a.describe()
	a.setMark()
	a.Caveats = a.caveats()
	return a, nil
}

// AssessEach assesses the applications in which the selection finds anything. It fails only if that is none of them.
func AssessEach(apps []*evidence.App, selection Selection) (assessments []*Assessment, err error) {
	for _, app := range apps {
		a, failure := Assess(app, selection)
		switch {
		case failure == nil:
			assessments = append(assessments, a)
		case !app.Ended:
			// What was asked for may be in the part of its log that is missing.
			return nil, failure
		}
		err = cmp.Or(err, failure)
	}
	if assessments == nil {
		return nil, err
	}
	return assessments, nil
}

// Narrowed has only the given stages and their times, for GPUShare. All else stays that of the whole, which is far
// cheaper than assessing the part afresh.
func (a *Assessment) Narrowed(stages []*Stage) *Assessment {
	part := *a
	part.Stages = stages
	part.Time = timesOf(stages)
	return &part
}

// StagesSince returns the stages that had not ended by an instant.
func (p *Part) StagesSince(instant evidence.Millis) []*Stage {
	return slices.DeleteFunc(slices.Clone(p.Stages), func(s *Stage) bool { return s.End != 0 && s.End < instant })
}
