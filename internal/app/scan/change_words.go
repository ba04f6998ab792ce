package scan

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// describeChange says what moved, and then what may have moved it.
func describeChange(c report.JobChange, run *Summary, isLatest bool) string {
	const mostDifferences = 5
	var effects, differences []string
	for _, move := range c.Effects {
		effects = append(effects, move.Measure.Title()+" "+move.String())
	}
	for _, d := range c.Differences {
		differences = append(differences, describeDifference(d))
	}
	what := human.Capitalized(cmp.Or(strings.Join(effects, ", "), "no measure clearly moved"))
	switch {
	case c.Fails && len(run.Findings) > 0:
		// What a run died of comes first.
		what = "It has failed ever since. " + strings.TrimSuffix(run.Findings[0].Message, ".")
	case c.Fails:
		what = "It has failed ever since"
	case isLatest:
		what += ", in one run so far"
	}
	if differences == nil {
		return what + ". The logs show no change of plugin, Spark, settings, fallbacks or input that is unusual for this job"
	}
	if more := len(differences) - mostDifferences; more > 0 {
		differences = append(differences[:mostDifferences], human.Number(more)+" more")
	}
	return what + ". What changed: " + strings.Join(differences, "; ")
}

func describeDifference(d report.Difference) string {
	switch d.Kind {
	case report.VersionDifference:
		return "its version " + d.Before + " → " + d.After
	case report.PluginDifference:
		return "plugin " + d.Before + " → " + d.After
	case report.SparkDifference:
		return "Spark " + d.Before + " → " + d.After
	case report.FallbackDifference:
		if d.After == "" {
			return "a fallback is gone (" + d.Name + ")"
		}
		return "a new fallback (" + d.Name + ")"
	case report.InputDifference:
		before, _ := strconv.ParseFloat(d.Before, 64)
		after, _ := strconv.ParseFloat(d.After, 64)
		return fmt.Sprintf("it reads %.2g× the input", after/before)
	case report.SettingDifference:
	}
	return d.Name + " " + cmp.Or(d.Before, "unset") + " → " + cmp.Or(d.After, "unset")
}
