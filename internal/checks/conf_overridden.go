package checks

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var confOverridden = &Check{
	Code:     "conf-overridden",
	Title:    "A setting is given twice, or too late",
	Severity: "warning",
	Explanation: `Of two values for a key Spark takes the last, without a word, and an option such as --executor-cores beats --conf wherever it stands. Lists are not joined: a second --jars or spark.plugins replaces the first.

A command line that overrides the defaults file is not a fault. spark.plugins set on a running session is: Spark reads it only as it starts, though spark.conf.get returns it. So are the executors' cores, memory and GPUs, and the plugin's memory pools: spark.conf.set either fails on them or changes nothing.`,
	Needs: needsConf,
	Run: func(a *verdict.Assessment) (found []Finding) {
		if late := setLate(a.App); late.Origin.Seen() && !a.App.Env.Lists(evidence.KeyPlugins, evidence.PluginClass) {
			found = newFinding(Warning, "spark.plugins was set too late to count",
				fix.Action("Give it to spark-submit, or stop the session and start it again."),
				late)
			if !a.Plugin.Configured.Origin.Seen() {
				found[0].CausedBy = pluginNotConfigured.Code
			}
		}
		return slices.Concat(found, setOnSession(a.App), givenTwice(a.App.Intended))
	},
}

// setOnSession is the part of conf-overridden that only a program's code shows.
func setOnSession(app *evidence.App) []Finding {
	var keys []string
	var facts []evidence.Fact
	for _, m := range mistakes(app) {
		if m.Kind == evidence.SetTooLate {
			keys = append(keys, m.Key)
			facts = append(facts, evidence.Fact{Text: m.Written, Origin: m.Origin})
		}
	}
	if keys == nil {
		return nil
	}
	slices.Sort(keys)
	return newFinding(Warning, "A running session cannot change "+human.List(slices.Compact(keys), 3),
		fix.Action("Make such a setting before Spark starts: on the session's builder, in the submit command or in the cluster's configuration."),
		facts...)
}

// givenTwice is the part of conf-overridden that only the user's own files show.
func givenTwice(c *evidence.Conf) (found []Finding) {
	if c == nil {
		return nil
	}
	joined := map[string][]string{}
	for _, o := range c.Overrides {
		key := o.Won.Key
		message := fmt.Sprintf("%s is given twice, and only %s counts", key, human.Shorten(o.Won.Value, 60))
		facts := []evidence.Fact{{Text: key + "=" + o.Lost.Value, Origin: o.Lost.Origin}, {Text: key + "=" + o.Won.Value, Origin: o.Won.Origin}}
		if !listKeys.MatchString(key) || o.Won.Value == "" {
			found = append(found, newFinding(Warning, message, fix.Action("Keep the one that you mean."), facts...)...)
			continue
		}
		joined[key] = append(joined[key], strings.Split(o.Lost.Value, ",")...)
		var items []string
		for _, item := range slices.Concat(joined[key], strings.Split(c.Get(key), ",")) {
			if item != "" {
				items = lists.AppendNew(items, item)
			}
		}
		found = append(found, newFinding(Warning, message, fix.Intro("Give one list:", autoFix(fix.Set(key, strings.Join(items, ",")))), facts...)...)
	}
	return found
}

var listKeys = regexp.MustCompile(`^spark\.(?:jars|jars\.packages|files|archives|submit\.pyFiles|plugins|sql\.extensions|kryo\.registrator)$`)
