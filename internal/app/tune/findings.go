package tune

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// follow proposes a finding's settings, and hands its other steps to a person.
func (d *draft) follow(f checks.Finding, basis report.Basis, binding bool) {
	var byHand fix.Steps
	intro := ""
	for i, step := range f.Steps {
		// A new line may be another cure of the same finding.
		if step.Intro != "" || step.Form == fix.FormOption {
			intro = step.Intro
		}
		if isSetting(step) && d.a.App.Conf() == nil && slices.Contains(javaOptionsKeys, step.Key) {
			step.Kind = fix.KindAction
			step.Intro = strings.TrimSpace(step.Intro + " Keep the job's other JVM options:")
		}
		if isSetting(step) {
			d.propose(report.Change{
				Key: step.Key, To: step.Value, Reason: strings.TrimSpace(f.Message + ". " + intro), Basis: basis, Finding: f.Code,
				ChangesResults: step.ChangesResults, SavesAtMost: f.Saves,
			}, binding)
			continue
		}
		if step.Kind == fix.KindJar {
			d.jar = step.Value
		}
		if step.Form == fix.FormNextOption && isSetting(f.Steps[i-1]) {
			step.Form = fix.FormOption
		}
		if strings.HasSuffix(step.Text, ":") && i+1 < len(f.Steps) && isSetting(f.Steps[i+1]) {
			step.Text += " take the changes for " + f.Code + "."
		}
		if other, ok := strings.CutPrefix(step.Text, "Or "); ok && byHand == nil && i > 0 {
			step.Text = "If the changes for " + f.Code + " do not help, " + other
		}
		byHand = append(byHand, step)
	}
	d.askPerson(report.Chore{Finding: f.Code, CausedBy: f.CausedBy, Reason: f.Message, Steps: byHand, SavesAtMost: f.Saves})
}

func isSetting(step fix.Step) bool { return step.Kind == fix.KindSet || step.Kind == fix.KindUnset }

// askPerson lists a chore, unless an earlier one has all of its steps.
func (d *draft) askPerson(chore report.Chore) {
	hasAll := func(earlier report.Chore) bool {
		return !slices.ContainsFunc(chore.Steps, func(step fix.Step) bool { return !slices.Contains(earlier.Steps, step) })
	}
	if len(chore.Steps) > 0 && !slices.ContainsFunc(d.result.ByHand, hasAll) {
		d.result.ByHand = append(d.result.ByHand, chore)
	}
}

// lint returns what the checks find in a configuration alone.
func (d *draft) lint(c *evidence.Conf) []checks.Finding {
	app := evidence.NewApp()
	app.Intended = c
	// The zone on record is that of the old options.
	if slices.ContainsFunc(javaOptionsKeys, d.changed) {
		app.Intended = c.With(spark.KeyDriverZone, "")
	}
	app.SparkVersion = d.a.App.SparkVersion
	app.ScalaVersion = d.a.App.ScalaVersion
	app.OnARM = d.a.App.OnARM
	// Only a selection can fail.
	a, _ := verdict.Assess(app, verdict.Selection{})
	a.Plugin.Version = d.release()
	findings, _ := checks.Run(a, nil)
	return findings
}

// followFindings takes the findings in their order, which puts the graver and the costlier first. It returns the codes
// that the configuration alone would raise, but that the run has shown to be no fault.
func (d *draft) followFindings(findings []checks.Finding) (disproved map[string]bool) {
	inConf := d.lint(d.ran)
	disproved = map[string]bool{}
	for _, f := range inConf {
		// A job that did not start can show only that it is meant to run without the plugin.
		disproved[f.Code] = f.Severity != checks.Info && (verdict.RanAnything(d.a.App) || f.Code == "plugin-not-configured")
	}
	for _, f := range findings {
		basis := report.Measured
		if hasFinding(inConf, f.Code) {
			basis = report.Configured
		}
		if f.Code == "plugin-not-configured" && f.Severity != checks.Error && d.run.onlyRDDs && f.Steps[0].Kind == fix.KindSet {
			d.note("There is no GPU configuration: nearly all of this run was RDD code, which the plugin would leave on the CPU.")
			disproved[f.Code] = true
			continue
		}
		if f.Severity != checks.Info {
			delete(disproved, f.Code)
		}
		withheld := len(d.result.Withheld)
		d.follow(f, basis, false)
		if f.Severity == checks.Error && len(d.result.Withheld) > withheld {
			d.note("The error " + f.Code + " stays without --allow-result-changes, as its cure can change results.")
		}
	}
	disproved["task-slots"] = d.run.trains
	return disproved
}

// fixNewFindings cures the faults that the changes bring to light, as more cores do a task GPU amount that is too large.
func (d *draft) fixNewFindings(disproved map[string]bool) {
	const mostRounds = 20
	inRun := d.lint(d.ran)
	for range mostRounds {
		before := d.now
		for _, f := range d.lint(d.withShippedScript()) {
			if f.Severity == checks.Info || disproved[f.Code] || d.now != before {
				continue
			}
			if !slices.ContainsFunc(inRun, func(old checks.Finding) bool { return old.Message == f.Message }) {
				f.Message = "With the other changes: " + f.Message
			}
			d.follow(onlyNewSteps(f, d.result.ByHand), report.Configured, true)
		}
		if d.now == before {
			return
		}
	}
}

// withShippedScript is the configuration as it will be once the discovery script is shipped, if that was asked for.
func (d *draft) withShippedScript() *evidence.Conf {
	const keyFiles = "spark.files"
	manager := d.now.Manager()
	for _, chore := range d.result.ByHand {
		if slices.ContainsFunc(chore.Steps, func(step fix.Step) bool { return step.Form == fix.FormOption && step.Text == manager.ShipScript }) {
			return d.now.With(keyFiles, manager.DiscoveryScript+","+d.now.Get(keyFiles))
		}
	}
	return d.now
}

// onlyNewSteps drops what a person has been asked to do about the same fault.
func onlyNewSteps(f checks.Finding, chores []report.Chore) checks.Finding {
	if slices.ContainsFunc(chores, func(c report.Chore) bool { return c.Finding == f.Code }) {
		f.Steps = slices.DeleteFunc(slices.Clone(f.Steps), func(step fix.Step) bool { return !isSetting(step) })
	}
	return f
}
