package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
)

var barrierSlots = &Check{
	Code:     "barrier-slots",
	Title:    "A barrier stage is wider than the slots",
	Severity: "error; warning while executors may still be joining, or the log would not show that they had",
	Explanation: `All tasks of a barrier stage must run at once. With too few slots Spark tries again every 15 s for ten minutes and then fails the job, which meanwhile shows neither in its UI nor in the event log.

For a training library the width is its number of workers.`,
	Needs: needsAny,
	Run: func(a *verdict.Assessment) []Finding {
		tooWide := func(severity Severity, needs, has int, facts ...evidence.Fact) []Finding {
			return newFinding(severity, fmt.Sprintf("A barrier stage needs %d slots at once, and there are %d", needs, has),
				fix.Action(fmt.Sprintf("Train with at most %d workers (num_workers, or repartition), or add executors.", max(has, 1))),
				facts...)
		}
		refusal, refused := a.App.Sign(evidence.BarrierRefused)
		for _, log := range a.App.Logs {
			line := log.Signs[evidence.TooFewSlots]
			m := slotsNeeded.FindStringSubmatch(line.Text)
			if m == nil {
				continue
			}
			needs, _ := strconv.Atoi(m[1])
			has, _ := strconv.Atoi(m[2])
			ran := slices.ContainsFunc(a.App.Stages, func(s *evidence.Stage) bool { return s.IsBarrier() && s.Started >= needs })
			switch {
			case refused || evidence.Millis(log.Repeats[evidence.TooFewSlots])*retryTime >= scaleUpAllowance(a.App) && log.Has(evidence.JobBegan) && !ran:
				return tooWide(Error, needs, has, line, refusal)
			case !ran:
				return tooWide(Warning, needs, has, line)
			}
		}
		if refused {
			return newFinding(Error, "A barrier stage needed more slots at once than there were",
				fix.Action("Train with fewer workers (num_workers, or repartition), or add executors."),
				refusal)
		}
		// Executors can be lost after Spark has counted the slots.
		for _, s := range a.StagesOf(verdict.Library) {
			if !s.Code.Barrier || s.Started > 0 || stageEnd(a.App, s)-s.Start < waitTime {
				continue
			}
			shape := verdict.ShapeOf(verdict.Shapes(a.App), s.Profile)
			if has := liveSlots(a.App, shape, stageEnd(a.App, s)); has > 0 && has < s.Width {
				return tooWide(Error, s.Width, has, evidence.Fact{Text: "stage " + strconv.Itoa(s.ID) + " has started no task", Origin: s.Origin})
			}
		}
		return nil
	},
}

var slotsNeeded = regexp.MustCompile(`requires (\d+) slots, but only (\d+)`)

func liveSlots(app *evidence.App, shape verdict.Shape, at evidence.Millis) (slots int) {
	for _, e := range app.Executors {
		if e.Added <= at && (e.Removed == 0 || e.Removed >= at) && e.Profile == shape.ExecutorProfile() {
			slots += shape.Slots()
		}
	}
	return slots
}
