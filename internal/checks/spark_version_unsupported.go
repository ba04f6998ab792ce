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

var sparkVersionUnsupported = startFailure{
	code:  "spark-version-unsupported",
	title: "This release of the plugin does not support this version of Spark",
	explanation: `The plugin has code for each exact patch release of Spark, and refuses any other. Each of its releases lists the versions that it supports, and newer ones print that list in the error.

An older release, or a vendor's build of Spark, can get past that test. The job then fails later, with a NoSuchMethodError or its like on one of Spark's classes.`,
	signs:    []evidence.Sign{evidence.NoShim},
	steps:    supportedJar,
	fromConf: unsupportedSparkInConf,
}

func unsupportedSparkInConf(a *verdict.Assessment) []Finding {
	sparkVersion := a.App.SparkVersion
	jars := pluginJars(a.App)
	releases := spark.ReleasesFor(sparkVersion)
	if jars == nil || pluginLoaded(a) || releases.First == "" || releases.Contain(jars[0].Version) {
		return nil
	}
	return newFinding(Warning, "Release "+jars[0].Version+" of the plugin does not list Spark "+sparkVersion,
		supportedJar(a, ""),
		jars[0].fact)
}

var unsupportedSpark = regexp.MustCompile(`(?:Shim Loader for|Spark build) (\d+\.\d+\.\d+)(?:\.? |$)`)

func supportedJar(a *verdict.Assessment, line string) fix.Steps {
	sparkVersion := a.App.SparkVersion
	if m := unsupportedSpark.FindStringSubmatch(line); m != nil {
		sparkVersion = m[1]
	}
	releases := spark.ReleasesFor(sparkVersion)
	if releases.First == "" {
		return fix.Upgrade("Use a release of the plugin that lists your exact Spark version, or a Spark version that this one lists.")
	}
	span := "from " + releases.First + " on"
	if releases.Last != "" {
		span = "from " + releases.First + " to " + releases.Last
	}
	return fix.Join(
		fix.Upgrade("Spark "+sparkVersion+" needs a release "+span+", such as:"),
		jarOf(cmp.Or(a.App.ScalaVersion, spark.UsualScala(sparkVersion)), releases.Suggested, a.App.OnARM))
}

// sparkDiffersFromBuild is for a plugin that started, and later called on a part of Spark that is not as it was built for.
var sparkDiffersFromBuild = failureKind{
	code:     "spark-version-unsupported",
	extends:  true,
	symptoms: linkageErrors,
	// The plugin can log one, and leave the whole plan to the CPU.
	evenIfNoted: true,
}

var linkageErrors = symptoms{
	{
		words: []string{"NoSuchMethodError", "NoClassDefFoundError", "ClassNotFoundException", "IncompatibleClassChangeError", "IllegalAccessError"},
		when: func(s sighting) bool {
			// As it starts, the plugin tries the classes of each vendor's Spark.
			return isPluginFrame(s.thrower()) && namesSparkClass(s.line.Text) && !s.HasFrame("ShimServiceProvider")
		},
		explain: otherSparkThanBuilt,
	},
	{
		// Java 8 names neither the field's class, nor always the method.
		words: []string{"NoSuchFieldError", "AbstractMethodError", "VerifyError"},
		when: func(s sighting) bool {
			return (isPluginFrame(s.thrower()) || s.says("com.nvidia.spark.rapids.", "com/nvidia/spark/rapids/")) && !s.says("ai.rapids.cudf", "ai/rapids/cudf")
		},
		explain: otherSparkThanBuilt,
	},
}

// missingMember finds the owner of what is missing. From Java 11 a method's type comes before it.
var missingMember = regexp.MustCompile(`(?:Error|Exception): (?:'\S+ |(?:Found|tried to access|class|Class) .*?)?(org[./]apache[./]spark[./][\w./$]+)`)

func namesSparkClass(message string) bool {
	m := missingMember.FindStringSubmatch(message)
	return m != nil && !strings.Contains(m[1], "rapids")
}

func otherSparkThanBuilt(s sighting) advice {
	a := s.a
	c := s.conf()
	version := a.App.SparkVersion
	d := advice{message: "The plugin is built for another Spark than this one, which lacks something that it calls", steps: supportedJar(a, "")}
	if version != "" && a.Plugin.Version != "" {
		d.message = "Release " + a.Plugin.Version + " of the plugin calls on something that this build of Spark " + version + " lacks"
	}
	switch own := c.Service().OwnJar; {
	case own != "":
		d.steps = fix.Action(own)
	case c.Get(spark.KeyDatabricksRuntime) != "" || s.HasFrame("com.databricks."):
		d.steps = fix.Upgrade("Databricks patches a runtime without changing its number. Use the newest release of the plugin that lists this runtime.")
	case spark.ReleasesFor(version).Contain(a.Plugin.Version):
		d.steps = fix.Action("That release lists Apache Spark " + version + ", so this Spark is a vendor's or a patched build, or the class path has jars of another. " +
			"Use Apache's own on the driver and all executors, or the vendor's build of the plugin.")
	}
	if c.Get(spark.KeyShimOverride) != "" {
		d.facts = []evidence.Fact{c.Fact(spark.KeyShimOverride)}
		d.steps = fix.Join(fix.Unset(spark.KeyShimOverride), d.steps)
	}
	return d
}
