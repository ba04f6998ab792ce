package fallback

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// Some reasons lack the space before the key.
const settingKey = `((?:spark\.(?:rapids|sql|databricks)|hive\.exec)\.[\w.]*\w)` + "`?"

var (
	// keyWithValue is as in "set KEY to false" and "Set KEY=true".
	keyWithValue = lazy.Regexp(settingKey + "(?: +to +|=)`?(true|false)\\b")
	// keyToEnable has the plugin's ways to name a switch that is off without saying what to do with it.
	keyToEnable = lazy.Regexp("(?:with hash join, see |Spark's result, to enable set |nor the conf `|are not enabled by `)" + settingKey)
)

// namedSettings follows a reason that names a setting. Of two that would each do, the plugin names the narrower first.
func namedSettings(reason string) (steps fix.Steps) {
	narrowest, _, _ := strings.Cut(reason, "You could also set")
	for _, m := range keyWithValue().FindAllStringSubmatch(narrowest, -1) {
		steps = fix.OneLine(steps, fix.Set(m[1], m[2]))
	}
	for _, m := range keyToEnable().FindAllStringSubmatch(narrowest, -1) {
		steps = fix.OneLine(steps, fix.Set(m[1], "true"))
	}
	if steps == nil {
		return nil
	}
	for _, c := range settingConditions {
		if strings.Contains(reason, c.phrase) {
			return fix.Intro(c.intro, steps)
		}
	}
	switchedOff := phrases.ContainsAny(reason, switchedOffPhrases...)
	if switchedOff && !strings.Contains(reason, "disabled by default") {
		return steps
	}
	// Off by default means for a reason, mostly that results differ from Spark's.
	return fix.Intro("If you can accept what the plugin warns of:", steps.ChangingResults())
}

// checkedFormats are the date formats that the plugin takes without spark.rapids.sql.incompatibleDateFormats.enabled.
var checkedFormats = []string{
	"yyyy-MM-dd", "yyyy/MM/dd", "yyyy-MM", "yyyy/MM", "dd/MM/yyyy", "yyyy-MM-dd HH:mm:ss", "MM-dd", "MM/dd", "dd-MM", "dd/MM",
	"MM/yyyy", "MM-yyyy", "MM/dd/yyyy", "MM-dd-yyyy", "MMyyyy",
}

var legacyFormat = lazy.Regexp(`^LEGACY format '(.*)' is not supported`)

// refusedNext is what the plugin asks for once a reason's own cure is in place.
func refusedNext(reason string) fix.Steps {
	if m := legacyFormat().FindStringSubmatch(reason); m != nil && !slices.Contains(checkedFormats, m[1]) {
		return fix.Intro("The plugin has not checked this format against Spark, so it also needs:",
			fix.Set("spark.rapids.sql.incompatibleDateFormats.enabled", "true"))
	}
	return nil
}

// switchedOffPhrases are those of a feature that is on by default, and gives Spark's results.
var switchedOffPhrases = []string{"been disabled", "is disabled", "Not replacing sort merge join"}

// settingConditions say better than the plugin's warning when its setting is right.
var settingConditions = []struct{ phrase, intro string }{
	{"years are limited to 4 positive digits", "If all years are from 0000 to 9999:"},
	{"rowBasedUDF", "Built-in functions in place of the UDF are best. To run only the UDF on the CPU, and its operator on the GPU:"},
}

const cacheScanOff = "InMemoryTableScanExec has been disabled, and is disabled by default because there could be complications"

// enableCacheScan heeds the plugin's warning, which it gives on later versions of Spark too.
func enableCacheScan(app *evidence.App) fix.Steps {
	enable := fix.Set("spark.rapids.sql.exec.InMemoryTableScanExec", "true")
	version, _, _ := strings.Cut(app.SparkVersion, "-")
	switch {
	case app.Conf().Is(spark.KeyAdaptive, "false"):
		return enable
	case version == "":
		return fix.Intro("Unless Spark is 3.5.0 or 3.5.1, with adaptive execution:", enable)
	case version == "3.5.0", version == "3.5.1":
		return fix.Intro("On Spark "+version+" the plugin warns against this with adaptive execution. Move to 3.5.2 or later first:", enable.Optional())
	}
	return enable
}
