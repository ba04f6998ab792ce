package checks

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var timezoneMismatch = startFailure{
	code:        "timezone-mismatch",
	title:       "The driver and the executors are in different time zones",
	explanation: `The plugin stops an executor whose JVM has another time zone than the driver's. UTC is the zone in which it keeps the most work on the GPU.`,
	signs:       []evidence.Sign{evidence.ZoneMismatch},
	fromConf:    zonesInConf,
	steps: func(a *verdict.Assessment, line string) fix.Steps {
		zone := "UTC"
		if m := driverZone.FindStringSubmatch(line); m != nil {
			zone = spark.NormalZone(m[1])
		}
		options := a.App.Conf().Get(spark.KeyExecutorJavaOptions)
		steps := fix.Set(spark.KeyExecutorJavaOptions, spark.WithZone(options, zone))
		if options != "" {
			return steps.InWords("Add -Duser.timezone=" + zone + " to " + spark.KeyExecutorJavaOptions + ".")
		}
		return steps
	},
}

func zonesInConf(a *verdict.Assessment) []Finding {
	const onDriver = spark.KeyDriverJavaOptions
	const onExecutor = spark.KeyExecutorJavaOptions
	c := a.App.Conf()
	zone := func(key string) string {
		return spark.ZoneOf(c.Get(strings.Replace(key, "extra", "default", 1)) + " " + c.Get(key))
	}
	driver := zone(onDriver)
	executor := zone(onExecutor)
	// A plugin that has started records the driver's real zone.
	if actual := c.Get(spark.KeyDriverZone); actual != "" {
		driver = spark.NormalZone(actual)
		executor = cmp.Or(executor, driver)
	}
	if driver == executor || c.Local() || verdict.RanAnything(a.App) || c.Unresolved(onDriver) || c.Unresolved(onExecutor) || c.Unread.Origin.Seen() {
		return nil
	}
	key := onExecutor
	if driver == "" {
		key = onDriver
	}
	steps := fix.Set(key, spark.WithZone(c.Get(key), cmp.Or(driver, executor)))
	if driver == "" || executor == "" {
		return newFinding(Warning, "Only one of the driver and the executors has its time zone set, and the plugin stops if they differ",
			autoFix(steps),
			c.Fact(onDriver), c.Fact(onExecutor))
	}
	return newFinding(Error, "The driver's time zone is "+driver+", and the executors' "+executor,
		autoFix(steps),
		c.Fact(onExecutor), c.Fact(onDriver))
}

var driverZone = regexp.MustCompile(`Driver timezone is ([\w/+:-]+)`)
