// Package intake turns Spark's descriptions of its environment, plans and stages into evidence. The event log and the
// REST API carry the same descriptions, and must not come to different results.
package intake

import (
	"maps"
	"regexp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/stacktrace"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Intake writes to one application. It holds one copy of what Spark repeats, so that a long loop or stream costs
// little memory.
type Intake struct {
	app         *evidence.App
	codes       map[string]*evidence.StageCode
	plans       map[string]*variant
	sharedNodes map[nodeKey]*evidence.Node
	// distinctNodes counts all that have been among those.
	distinctNodes int
	drafts        drafts
	// shape is room for a key of plans.
	shape []byte
	// batches has the latest of each stream.
	batches map[string]batch
	// lastStream is the latest match of batchDescription.
	lastStream []string
	// jobLabels are those of the latest job.
	jobLabels *evidence.Labels
	quoter    stacktrace.Quoter

	texts, descriptions memo[string]
	callSites           memo[evidence.CallSite]
	nodes               memo[evidence.Node]
	codesByInput        memo[*evidence.StageCode]
	// hasPlugin is about pluginEnv.
	pluginEnv *evidence.Conf
	hasPlugin bool
}

// New returns an intake for the application.
func New(app *evidence.App) *Intake {
	return &Intake{
		app:     app,
		codes:   map[string]*evidence.StageCode{},
		plans:   map[string]*variant{},
		batches: map[string]batch{},
	}
}

// Text is safetext.Clean, remembered.
func (in *Intake) Text(raw string) string {
	if raw == "" {
		return ""
	}
	return in.texts.of(hashOf(raw), func() string { return safetext.Clean(raw) })
}

// HasPlugin reports whether Spark is known to have started with the plugin.
func (in *Intake) HasPlugin() bool {
	if in.pluginEnv != in.app.Env {
		in.pluginEnv = in.app.Env
		in.hasPlugin = in.app.Env.Lists(evidence.KeyPlugins, evidence.PluginClass)
	}
	return in.hasPlugin
}

// Environment is what Spark records of its start.
type Environment struct {
	Spark, System, Classpath map[string]string
	ScalaVersion             string
}

var (
	scalaVersion = lazy.Regexp(`2\.\d+`)
	pluginOption = lazy.Regexp(`spark\.plugins=\S*` + regexp.QuoteMeta(evidence.PluginClass))
)

// Environment records the environment. It comes again whenever a jar or a file is added.
func (in *Intake) Environment(e Environment, origin evidence.Origin) {
	if len(e.Spark) == 0 {
		return
	}
	in.app.Env = evidence.NewConf(origin, e.Spark)
	in.app.ScalaVersion = scalaVersion().FindString(e.ScalaVersion)
	in.app.OnARM = e.System["os.name"] == "Linux" && e.System["os.arch"] == "aarch64"
	in.app.JVMZone = in.Text(e.System["user.timezone"])
	in.app.Command = safetext.Mask(safetext.Printable(e.System["sun.java.command"]))
	in.app.PluginInCommand = pluginOption().MatchString(e.System["sun.java.command"])
	for _, entry := range slices.Sorted(maps.Keys(e.Classpath)) {
		if jar, ok := evidence.FindPluginJar(entry); ok && !slices.Contains(in.app.PluginJars, jar.Name) {
			in.app.PluginJars = append(in.app.PluginJars, jar.Name)
		}
	}
}

// Loss returns the part of a reason for an executor's removal that says most. YARN's has the end of the executor's
// log, in which that is the last exception.
func (in *Intake) Loss(reason string, origin evidence.Origin) evidence.Fact {
	if reason == "" {
		return evidence.Fact{}
	}
	if all := exceptionLine().FindAllString(reason, -1); all != nil {
		reason = all[len(all)-1]
	}
	return evidence.Fact{Text: in.Text(reason), Origin: origin}
}

var exceptionLine = lazy.Regexp(`[\w.$]+(?:Exception|Error): .*`)

// Resources are an executor's or a worker's addresses, by the resource's name.
type Resources map[string]struct{ Addresses []string }

// GPUs returns the addresses under every GPU resource name.
func (in *Intake) GPUs(resources Resources) []string {
	var gpus []string
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		if in.app.Conf().IsGPUResource(name) {
			for _, address := range resources[name].Addresses {
				gpus = append(gpus, in.Text(address))
			}
		}
	}
	return gpus
}

// Requests are the amounts of a resource profile, by the resource's name.
type Requests map[string]struct{ Amount float64 }

// Profile records a resource profile.
func (in *Intake) Profile(id int, executor, task Requests, origin evidence.Origin) {
	amounts := func(requests Requests) map[string]float64 {
		byName := map[string]float64{}
		for name, request := range requests {
			byName[in.Text(name)] = request.Amount
		}
		return byName
	}
	in.app.Profiles[id] = &evidence.Profile{Executor: amounts(executor), Task: amounts(task), Origin: origin}
}
