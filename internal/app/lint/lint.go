// Package lint runs the checks on a configuration before it is submitted, and corrects it.
package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Job is the result for one command line or SparkApplication or, with neither, for the defaults alone.
type Job struct {
	Origin   evidence.Origin
	Findings []checks.Finding
	// Shape is the default resource profile as written, or zero where a variable hides it.
	Shape verdict.Shape
	// Uncounted is the GPUs of an executor whose cores are not known, as "1 gpu".
	Uncounted string
	// Grant is nil unless a cluster was asked about a request.
	Grant *verdict.Grant
	// NotAsked is a key without whose value the request could not be held against the cluster.
	NotAsked string
	// Empty says that nothing is set, so there was nothing to check.
	Empty bool
	// Unread cites a part that could not be read, if there is one.
	Unread evidence.Fact
	// Computed are the keys whose values only running the program would tell.
	Computed []string
	// Assumed says which platform the settings were taken to be for, and why, if that was a guess.
	Assumed string
	// Corrected are the documents that differ from what was written.
	Corrected []*sparkconf.Document
}

// Command lints the arguments of a program that is about to be run, over the defaults that it will read. It finds
// nothing in those of a program that is not Spark's.
func Command(argv []string, getenv func(string) string) ([]checks.Finding, error) {
	if _, ok := sparkconf.ParseCommand(argv); !ok {
		return nil, nil
	}
	in, err := Read(Request{Command: argv, Getenv: getenv})
	if err != nil {
		return nil, err
	}
	return in.Lint(nil)[0].Findings, nil
}

// Lint checks each job. The cluster may be nil.
func (in *Input) Lint(cluster *evidence.Cluster) (jobs []*Job) {
	for _, layers := range in.jobs {
		jobs = append(jobs, in.lint(layers.Clone(), cluster))
	}
	return jobs
}

func (in *Input) assess(layers sparkconf.Layers, cluster *evidence.Cluster) *verdict.Assessment {
	top := layers[len(layers)-1]
	app := evidence.NewApp()
	app.Intended = layers.Conf()
	app.Scripts = in.scripts(layers)
	app.PodGPUs = top.PodGPUs
	app.SparkVersion = cmp.Or(top.SparkVersion, in.spark)
	app.ScalaVersion = in.scala
	if app.Intended.Manager() == spark.YARN {
		app.Site = in.yarnSite(layers)
	}
	if cluster != nil && !app.Intended.Local() {
		request := verdict.RequestOf(app.Intended, verdict.Shapes(app)[0], cluster.Manager)
		if cluster.Types != nil {
			app.Site = cmp.Or(app.Site, evidence.NewConf(cluster.Origin, map[string]string{evidence.KeyResourceTypes: strings.Join(cluster.Types, ",")}))
			// YARN passes over a type that it does not know, and the checks say so.
			if !slices.ContainsFunc(cluster.Types, evidence.IsGPUResource) {
				clear(request.GPUs)
			}
		}
		app.Cluster = new(*cluster)
		app.Cluster.Apps = []*evidence.ClusterApp{{ID: "this job", State: evidence.Waiting, Proposed: true, Request: request, Origin: top.Origin}}
	}
	// Only a selection can fail.
	a, _ := verdict.Assess(app, verdict.Selection{})
	return a
}

func (in *Input) lint(layers sparkconf.Layers, cluster *evidence.Cluster) *Job {
	assumed := in.choosePlatform(layers)
	c := layers.Conf()
	job := &Job{Origin: c.Origin, Unread: c.Unread, Empty: !layers.HasValues(), Assumed: assumed}
	job.Computed = slices.DeleteFunc(c.Keys(""), func(key string) bool { return !strings.Contains(c.Get(key), evidence.Computed) })
	unknown := unknownSizes(c)
	if cluster != nil && len(unknown) > 0 {
		cluster = nil
		job.NotAsked = unknown[0]
	}
	a := in.assess(layers, cluster)
	job.Findings = findings(a)
	if !onlyWorkers(c) || layers[len(layers)-1].Kind != sparkconf.WorkerOptions {
		job.Grant = verdict.GrantOf(a.App)
	}
	if !slices.ContainsFunc(unknown, func(key string) bool { return !strings.Contains(key, ".memory") }) && !c.Supplied(spark.TaskAmountKey("gpu")) {
		// A task that fits no executor has no slots to count.
		if shape := verdict.Shapes(a.App)[0]; shape.TaskGPUs <= shape.GPUs {
			job.Shape = shape
		}
	}
	job.Uncounted = uncountedGPUs(c)

	// One correction can bring the next fault to light, as the plugin does an executor with four GPUs.
	const mostRounds = 20
	found := job.Findings
	apply := in.editor(layers)
	for range mostRounds {
		cause := correctFirst(found, apply)
		if cause == "" {
			break
		}
		found = findings(in.assess(layers, cluster))
		for _, f := range found {
			if f.Severity != checks.Info && !slices.ContainsFunc(job.Findings, func(known checks.Finding) bool { return sameFault(known, f) }) {
				f.Severity = checks.Info
				f.Message = "Once " + cause + " is mended: " + f.Message
				job.Findings = append(job.Findings, f)
			}
		}
	}
	for i := range job.Findings {
		job.Findings[i].Steps = spelledFor(layers[len(layers)-1], job.Findings[i].Steps)
	}
	for _, d := range layers {
		if d.Edited || len(d.Mistakes) > 0 {
			job.Corrected = append(job.Corrected, d)
		}
	}
	return job
}

// spelledFor has a fix's settings written as the document would have them.
func spelledFor(d *sparkconf.Document, steps fix.Steps) fix.Steps {
	if d.TakesOptions() {
		return steps
	}
	steps = slices.Clone(steps)
	for i, step := range steps {
		if step.Form != fix.FormOption && step.Form != fix.FormNextOption {
			continue
		}
		steps[i].Form = fix.FormOption
		if step.Key != "" {
			steps[i].Text = d.Spell(step.Key, step.Value)
		} else if key, value := settingOf(step.Text); key != "" && !d.KeepsOption(step.Text) {
			steps[i].Text = d.Spell(key, value)
		}
	}
	return steps
}

// settingOf returns what an option of spark-submit sets, as it is written where no shell fills in a variable.
func settingOf(option string) (key, value string) {
	name, value, _ := strings.Cut(option, " ")
	value = strings.ReplaceAll(strings.Trim(value, `"'`), "$SPARK_HOME", "<SPARK_HOME>")
	if name == "--conf" {
		key, value, _ = strings.Cut(value, "=")
		return key, value
	}
	return evidence.OptionKeys[name], value
}

// editor returns what makes an edit. Other jobs share the defaults, so a value there is changed only if it is wrong
// without this job too; otherwise the job gets its own.
func (in *Input) editor(layers sparkconf.Layers) func(evidence.Edit) bool {
	defaults := layers[:len(layers)-1]
	if kind := layers[len(layers)-1].Kind; len(defaults) == 0 || kind == sparkconf.Properties || kind == sparkconf.WorkerOptions {
		return layers.Apply
	}
	return func(edit evidence.Edit) bool {
		wantsIt := func(f checks.Finding) bool { return slices.Contains(editsOf(f), edit) }
		if edit.Value == "" || edit.Replaces != "" || strings.HasPrefix(edit.Key, "spark.worker.") || slices.ContainsFunc(findings(in.assess(defaults, nil)), wantsIt) {
			return layers.Apply(edit)
		}
		return layers.Override(edit)
	}
}

var sizeKey = lazy.Regexp(`^spark\.(?:executor\.(?:cores|memory\w*)|task\.cpus|(?:executor|task)\.resource\..*\.amount)$`)

// unknownSizes returns the keys that an executor's size depends on, and whose values cannot be told.
func unknownSizes(c *evidence.Conf) []string {
	keys := slices.DeleteFunc(c.Keys("spark."), func(key string) bool { return !sizeKey().MatchString(key) || !c.Unresolved(key) })
	if c.Get(spark.KeyCores) == "" && !c.Lacks(spark.KeyCores) {
		keys = append(keys, spark.KeyCores)
	}
	return keys
}

// uncountedGPUs is "" where a platform gives the cores, since no file of the user's would tell them.
func uncountedGPUs(c *evidence.Conf) string {
	key := c.GPURequest("executor")
	if key == "" || c.Local() || c.Supplied(spark.KeyCores) || !slices.Contains(unknownSizes(c), spark.KeyCores) {
		return ""
	}
	return c.Get(key) + " " + verdict.ResourceOf(key)
}

// sameFault goes by the key that is at fault, as the numbers in a message change with each correction.
func sameFault(a, b checks.Finding) bool {
	ofA := editsOf(a)
	ofB := editsOf(b)
	return a.Code == b.Code && (ofA == nil || ofB == nil || ofA[0].Key == ofB[0].Key)
}

// editsOf returns those of a finding's steps that are for lint to make. A key that another replaces needs no edit of
// its own: the new one takes its place in the file, and its value with any secrets.
func editsOf(f checks.Finding) []evidence.Edit {
	var edits []evidence.Edit
	for _, step := range f.Steps {
		replaced := slices.ContainsFunc(f.Steps, func(other fix.Step) bool { return other.Replaces == step.Key })
		if step.AutoFix && !replaced {
			edits = append(edits, evidence.Edit{Key: step.Key, Value: step.Value, Replaces: step.Replaces})
		}
	}
	return edits
}

func onlyWorkers(c *evidence.Conf) bool {
	return !slices.ContainsFunc(c.Keys(""), func(key string) bool { return !strings.HasPrefix(key, "spark.worker.") })
}

func findings(a *verdict.Assessment) []checks.Finding {
	found, _ := checks.Run(a, nil)
	// A worker's settings say nothing of any job's plugin.
	if onlyWorkers(a.App.Intended) {
		found = slices.DeleteFunc(found, func(f checks.Finding) bool { return f.Code == "plugin-not-configured" })
	}
	for i := range found {
		found[i].Subject = ""
	}
	return found
}

// correctFirst makes the edits of the first check that has any, and returns its code. Causes come first in the
// table, and correcting one often cures its consequences.
func correctFirst(found []checks.Finding, apply func(evidence.Edit) bool) string {
	for _, check := range checks.All() {
		changed := false
		for _, f := range found {
			for _, edit := range editsOf(f) {
				changed = f.Code == check.Code && apply(edit) || changed
			}
		}
		if changed {
			return check.Code
		}
	}
	return ""
}
