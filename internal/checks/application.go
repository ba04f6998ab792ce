package checks

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

func pluginLoaded(a *verdict.Assessment) bool { return a.Ladder.Loaded.Answer == verdict.Yes }

// pluginExecutes reports whether the plugin is meant to take a GPU.
func pluginExecutes(a *verdict.Assessment) bool {
	return a.Plugin.Configured.Origin.Seen() && !a.Plugin.ExplainOnly.Origin.Seen() && !a.App.Conf().Unresolved(evidence.KeyMode)
}

// notYetStarted reports whether a configuration has yet to show that Spark starts with it. Once it has, a fault that would
// have stopped Spark must have been made good elsewhere.
func notYetStarted(a *verdict.Assessment) bool {
	submitted := a.App.Cluster != nil && !a.App.InCluster().Proposed || a.App.Submission != nil && !isNextStart(a.App)
	planned := slices.ContainsFunc(a.App.Logs, func(log *evidence.Log) bool { return len(log.Explains) > 0 })
	return a.App.Env == nil && a.App.Intended != nil && !submitted && !planned && !verdict.RanAnything(a.App)
}

func isNextStart(app *evidence.App) bool {
	return app.Intended != nil && app.Intended.IsNextStart && len(app.Logs) == 0
}

func defaultShape(a *verdict.Assessment) verdict.Shape {
	return verdict.ShapeOf(verdict.Shapes(a.App), 0)
}

// findError returns the first line of a log that shows the sign, or else a reason for an executor's loss, or what YARN
// says, that has the words.
func findError(app *evidence.App, sign evidence.Sign, words string) evidence.Fact {
	if line, ok := app.Sign(sign); ok {
		return line
	}
	for _, e := range executors(app) {
		if strings.Contains(e.Loss.Text, words) {
			return e.Loss
		}
	}
	if inCluster := app.InCluster(); strings.Contains(inCluster.Diagnostics, words) {
		return evidence.Fact{Text: inCluster.Diagnostics, Origin: inCluster.Origin}
	}
	return evidence.Fact{}
}

// hadStarted reports whether a SparkContext came up, after which only a resource profile can be rejected.
func hadStarted(app *evidence.App) bool {
	return !app.Shows(evidence.ContextFailed) && (app.HasEvents || app.ID != "" || verdict.RanAnything(app))
}

func costliest(stages []*verdict.Stage) *verdict.Stage {
	return largest(stages, (*verdict.Stage).Time)
}

// executors returns an application's executors in the order of their ids.
func executors(app *evidence.App) []*evidence.Executor {
	return slices.SortedFunc(maps.Values(app.Executors), func(a, b *evidence.Executor) int { return evidence.CompareIDs(a.ID, b.ID) })
}

func stagesOfProfile(a *verdict.Assessment, profile int) []*verdict.Stage {
	return stagesWhere(a.Stages, func(s *verdict.Stage) bool { return s.Profile == profile })
}

func stageEnd(app *evidence.App, s *verdict.Stage) evidence.Millis {
	return cmp.Or(s.End, app.LastEvent)
}

// olderThan is false for a plugin whose release is not known. Its releases sort as text.
func olderThan(a *verdict.Assessment, release string) bool {
	return a.Plugin.Version != "" && a.Plugin.Version < release
}

func usesKryo(c *evidence.Conf) bool {
	return strings.HasSuffix(c.Get(spark.KeySerializer), ".KryoSerializer")
}

func setLate(app *evidence.App) evidence.Fact {
	if i := slices.IndexFunc(app.Queries, func(q *evidence.Query) bool { return q.PluginSetLate }); i >= 0 {
		return evidence.Fact{Text: "the session sets spark.plugins, but Spark reads it only at start-up", Origin: app.Queries[i].Origin}
	}
	return evidence.Fact{}
}

func misplacedOption(app *evidence.App) evidence.Fact {
	if app.PluginInCommand && !app.Env.Lists(evidence.KeyPlugins, evidence.PluginClass) {
		return evidence.Fact{
			Text:   "spark.plugins is on the command line, but after the application file or overridden by a later --conf",
			Origin: app.Env.Origin,
		}
	}
	return evidence.Fact{}
}

// wouldLoad is for a configuration with the plugin, of which there is no run yet.
func wouldLoad(a *verdict.Assessment) bool {
	return notYetStarted(a) && len(a.App.Logs) == 0 && a.Plugin.Configured.Origin.Seen()
}

// switchedEntries returns the entries with real work for which the plugin was off, and counts those for which it was on.
func switchedEntries(a *verdict.Assessment) (off []*verdict.Entry, on int) {
	for _, e := range a.Entries {
		switch {
		case e.Operators == plan.Counts{}:
		case slices.ContainsFunc(e.Queries, func(q *evidence.Query) bool { return !a.Plugin.On(q) }):
			off = append(off, e)
			if slices.ContainsFunc(e.Queries, a.Plugin.On) {
				on++
			}
		default:
			on++
		}
	}
	return off, on
}

// sumOverStages adds up some time over the stages that have the plugin's metrics, and returns those that have any of it.
func sumOverStages(a *verdict.Assessment, of func(*verdict.Stage) evidence.Millis) (stages []*verdict.Stage, sum evidence.Millis, worst *verdict.Stage) {
	var most evidence.Millis
	for _, s := range a.Stages {
		if s.Cost == nil {
			continue
		}
		// The metrics of a task's threads overlap.
		if time := min(of(s), s.Time()); time > 0 {
			stages = append(stages, s)
			sum += time
			if time > most {
				worst = s
				most = time
			}
		}
	}
	return stages, sum, worst
}

func mistakes(app *evidence.App) []evidence.Mistake {
	if app.Intended == nil {
		return nil
	}
	return app.Intended.Mistakes
}

var trainingLibrary = regexp.MustCompile(`(?i)xgboost|lightgbm|synapseml|horovod|torch|tensorflow|onnxruntime|spark-nlp-gpu|rapids[_-](?:4-spark-)?ml`)

// namesTraining reports whether a setting, or an import, shows a training library.
func namesTraining(c *evidence.Conf) bool {
	return len(c.Keys("spark.rapids.ml.")) > 0 || c != nil && c.Library.Origin.Seen() ||
		trainingLibrary.MatchString(c.Get(spark.KeyJars)+c.Get(spark.KeyPackages)+c.Get("spark.submit.pyFiles")+c.Get("spark.archives"))
}

// hasTraining is also true where the training is yet to come, or outside the selection.
func hasTraining(a *verdict.Assessment, stages []*verdict.Stage) bool {
	leftOut := func(s *evidence.Stage) bool {
		return a.Selected && s.IsBarrier() && (len(stages) == 0 || s.Profile == stages[0].Profile)
	}
	return slices.ContainsFunc(stages, func(s *verdict.Stage) bool { return s.Class == verdict.Library }) ||
		(len(a.Stages) == 0 || !a.App.Ended) && namesTraining(a.App.Conf()) || slices.ContainsFunc(a.App.Stages, leftOut) ||
		a.App.Shows(evidence.XGBoostOnGPU, evidence.CuMLFit) || libraryInTrouble(a)
}

func managerOf(a *verdict.Assessment) spark.Manager {
	if a.App.Cluster != nil {
		return a.App.Cluster.Manager
	}
	return a.App.Conf().Manager()
}

func isLocal(a *verdict.Assessment) bool {
	return a.App.Conf().Local() || a.App.Shows(evidence.LocalMode)
}

func stagesWhere(stages []*verdict.Stage, is func(*verdict.Stage) bool) []*verdict.Stage {
	first := slices.IndexFunc(stages, is)
	if first < 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(stages[first:]), func(s *verdict.Stage) bool { return !is(s) })
}

func largest[T any](list []T, size func(T) evidence.Millis) T {
	return slices.MaxFunc(list, func(a, b T) int { return cmp.Compare(size(a), size(b)) })
}

func runsOf(stages []*verdict.Stage) (runs int) {
	for _, s := range stages {
		runs += s.Merged.Count()
	}
	return runs
}

// sparkOlderThan is false for a version that is not known.
func sparkOlderThan(app *evidence.App, version string) bool {
	return app.SparkVersion != "" && app.SparkVersion < version
}
