// Package tune makes one configuration from the steps of all findings, and from rules that size a job for its node.
//
// The findings go first, in their order. The rules follow, and after each of the two the checks run again on the result,
// as they do in lint. All of it is a pure function of the evidence.
package tune

import (
	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Options say what to tune for.
type Options struct {
	Node Node
	// AllowResultChanges takes in the settings that can change what a query returns.
	AllowResultChanges bool
}

const untested = "No GPU has tested what these settings gain. Run the job with them, and compare: gpudoctor check NEW-LOG --baseline OLD-LOG"

// Tune advises on the selected part of an application.
func Tune(a *verdict.Assessment, options Options) *report.Tune {
	findings, _ := checks.Run(a, timing.Of(a))
	return WithFindings(a, findings, options)
}

// WithFindings is Tune for findings that are at hand, the gravest and costliest first.
func WithFindings(a *verdict.Assessment, findings []checks.Finding, options Options) *report.Tune {
	r := report.NewTune(pipeline.Identify(a.App), untested)
	r.Application.PluginVersion = a.Plugin.Version
	d := &draft{Options: options, a: a, run: measure(a, findings), ran: knownConf(a), result: r}
	var origin string
	if d.Node, origin = nodeOf(options.Node, a.App.Submission); origin != "" {
		d.note(origin)
	}
	d.now = d.ran
	hadPlugin := d.usesPlugin()

	disproved := d.followFindings(findings)
	// What a configuration lacks is no fault where only a part of it is known.
	if a.App.Conf() == nil {
		d.note("Nothing is sized, and lists such as spark.plugins lack your own entries, as the job's configuration is not known: " +
			"add its event log, or --properties-file.")
	} else {
		d.fixNewFindings(disproved)
		d.size()
		d.fixNewFindings(disproved)
	}
	if a.App.HasEvents && !a.PartIsWhole() {
		d.note("Spark's record is incomplete, so this goes by the part that was read.")
	}
	d.listSettings()

	r.Headline = headline(r)
	if d.usesPlugin() && !hadPlugin {
		r.Headline = "A first GPU configuration: " + human.Count(len(r.Changes), "change")
		d.note("A GPU can be slower than the CPU, above all on a short job, and some results can differ, " +
			"such as the last digits of a sum of floats." + eachTakesAGPU(d))
	}
	return r
}

// knownConf is the job's configuration, or else the one setting that its text logs prove.
func knownConf(a *verdict.Assessment) *evidence.Conf {
	if c := a.App.Conf(); c != nil {
		return c
	}
	values := map[string]string{}
	if a.Plugin.Proof.Origin.Seen() || a.Plugin.Failure.Origin.Seen() {
		values[evidence.KeyPlugins] = evidence.PluginClass
	}
	return evidence.NewConf(evidence.Origin{Source: "the logs"}, values)
}

func eachTakesAGPU(d *draft) string {
	executors := verdict.MostAtOnce(d.a.App)
	if executors < 2 || d.ran.GPURequest("executor") != "" {
		return ""
	}
	return " Each executor will take a GPU, and this run had " + human.Count(executors, "executor") + "."
}

func headline(r *report.Tune) string {
	if len(r.Changes) == 0 {
		return "No setting to change"
	}
	return human.Count(len(r.Changes), "change")
}
