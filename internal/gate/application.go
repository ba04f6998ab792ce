package gate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// application is one application as the gates see it.
type application struct {
	*verdict.Assessment
	predicted bool
	// prefix tells it from the others, where there are several.
	prefix string
	// missing says why the selected part may have work that is not on record, or is empty.
	missing string
	queries []*query
	// fromLog says that one query stands for all the plans of the driver log, as nothing ties them to the real ones.
	fromLog bool
}

// query is an entry with the operators of each of its distinct plans. A job outside SQL has none.
type query struct {
	*verdict.Entry
	app   *application
	name  string
	plans [][]*fallback.Operator
}

func (q *query) operators() []*fallback.Operator { return slices.Concat(q.plans...) }

func newApplication(a *verdict.Assessment, predicted, amongOthers bool) *application {
	app := &application{Assessment: a, predicted: predicted}
	if amongOthers {
		app.prefix = cmp.Or(human.Shorten(a.App.Name, 30), a.App.ID) + ": "
	}
	app.missing = app.whatIsMissing()
	return app
}

func (app *application) addQueries() {
	a := app.Assessment
	switch {
	case app.predicted && (a.Predicted == nil || a.App.HasEvents && len(a.App.Queries) == 0):
		return
	case app.predicted && a.Predicted.Queries == nil:
		app.fromLog = true
		all := &query{Entry: &verdict.Entry{Labels: &evidence.Labels{}}, app: app, name: "the driver log's plans"}
		if operators := fallback.CountedInLog(a.Predicted.Lines); operators != nil {
			all.plans = append(all.plans, operators)
		}
		app.queries = []*query{all}
		return
	}
	placer := fallback.NewPlacer(a)
	for _, e := range a.Entries {
		q := &query{Entry: e, app: app, name: app.prefix + e.String()}
		for _, execution := range e.Counted() {
			if operators := app.operatorsOf(placer, e, execution); len(operators) > 0 {
				q.plans = append(q.plans, operators)
			}
		}
		app.queries = append(app.queries, q)
	}
}

// whyNoPrediction is empty if the explain output can speak for what was read.
func (app *application) whyNoPrediction() string {
	a := app.Assessment
	ranSQL := !a.App.HasEvents || a.Operators != plan.Counts{}
	switch {
	case !a.Plugin.ExplainOnly.Origin.Seen() && ranSQL:
		return "there is no prediction, as the plugin did not run in explain-only mode: leave out --predicted, or use `gpudoctor run --predicted`"
	case a.Predicted == nil && (ranSQL || evidence.AnyLost(a.Explains())):
		return "there is no prediction: " + a.WhyNoPrediction()
	case a.FoldsPlans():
		return "a stream has more plans of one shape than are told apart, so some are not predicted: predict a shorter run"
	case !a.App.HasEvents && !a.DriverLogIsWhole():
		return "the driver log does not show the application's end, so queries may be missing: give the event log too"
	case !a.App.HasEvents && !a.App.Shows(evidence.ModeExplainOnly):
		return "the driver log does not show the application's start, so queries may be missing: give the event log too"
	}
	return ""
}

func (app *application) whatIsMissing() string {
	a := app.Assessment
	if app.predicted {
		if why := app.whyNoPrediction(); why != "" || !a.App.HasEvents {
			return cmp.Or(why, a.Doubt())
		}
	}
	switch {
	case !a.App.HasEvents && a.App.Submission != nil:
		return "only the event log has the plans and the tasks, and the platform has given none: see the report's sources"
	case !a.App.HasEvents:
		return "only the event log has the plans and the tasks: give it too"
	case a.Doubt() != "":
		return a.Doubt()
	case a.PartIsWhole():
		return ""
	case a.App.Live && a.App.GapUntil == 0 && !a.App.PlansMissing:
		return "it is still running: --follow waits for its end"
	}
	var notes []string
	for _, source := range a.App.Sources {
		if source.Status == evidence.Partial && (source.Kind == evidence.EventLog || source.Kind == evidence.SparkUI) {
			notes = append(notes, source.Notes[0])
		}
	}
	return strings.TrimSuffix("Spark's record is incomplete: "+strings.Join(notes, "; "), ": ")
}

// driverLogMayBeCut is false where there is no driver log.
func (app *application) driverLogMayBeCut() bool {
	return !app.DriverLogIsWhole() && slices.ContainsFunc(app.App.Logs, func(log *evidence.Log) bool {
		return len(log.Explains) > 0 || log.Kind != evidence.ExecutorLog && !log.Has(evidence.Stopped)
	})
}

// pluginIsInactive reports whether no operator can be on the GPU, whatever is missing from the record.
func pluginIsInactive(app *application) bool {
	return app.Ladder.Loaded.Answer == verdict.No || app.Plugin.ExplainOnly.Origin.Seen() && !app.predicted
}

// whyNoPlugin is empty unless the plugin as a whole is the cause, which no single operator's reason would show.
func (app *application) whyNoPlugin() string {
	switch {
	case app.Ladder.Loaded.Answer == verdict.No:
		return app.prefix + app.Ladder.Loaded.Detail
	case pluginIsInactive(app):
		return app.prefix + "the plugin ran in explain-only mode, for which there is --predicted"
	case app.Plugin.Disabled.Origin.Seen():
		return app.prefix + "the plugin was disabled at start"
	}
	return ""
}

func usedGPUOutsideSQL(app *application) bool {
	return app.Time.LibraryOn[plan.GPU] > 0 || app.Verdict == verdict.GPUOutsideSQL
}

// pluginFailed is for a run whose driver may well have made Gpu plans, none of which an executor could run.
func pluginFailed(app *application) bool { return app.Plugin.Failure.Origin.Seen() }

// operatorsOf returns the operators that plan coverage counts, with their places settled as far as the stages tell.
func (app *application) operatorsOf(placer *fallback.Placer, e *verdict.Entry, q *evidence.Query) []*fallback.Operator {
	var operators []*fallback.Operator
	root := q.Plan
	if placer.Predicts() == app.predicted {
		operators = placer.Counted(q)
		root = placer.Root(q)
	} else {
		operators = fallback.CountedAsRun(q)
	}
	unknownIs := app.placeOfUnknown(e)
	for _, op := range operators {
		switch {
		case op.Place == plan.Unknown:
			op.Place = unknownIs
		case op.Place == plan.CPU && e.Running && len(root.Children) == 0 && !pluginIsInactive(app):
			// It may be a command that only wraps executions yet to come.
			op.Place = plan.Unknown
		}
	}
	return operators
}

// placeOfUnknown is what the stages say of the operators in an entry's plans that are not final.
func (app *application) placeOfUnknown(e *verdict.Entry) plan.Place {
	switch {
	case app.predicted:
	case pluginIsInactive(app), app.Ladder.Executed.Answer == verdict.No && app.missing == "":
		return plan.CPU
	case len(e.Stages) > 0 && !e.Running && !slices.ContainsFunc(e.Stages, func(s *verdict.Stage) bool { return s.Class != verdict.GPU }):
		return plan.GPU
	}
	return plan.Unknown
}
