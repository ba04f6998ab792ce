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

// jarOption names the jar that suits the application, as far as that is known.
func jarOption(a *verdict.Assessment) fix.Steps {
	own := a.App.Conf().Service().OwnJar
	if strings.Contains(a.App.SparkVersion, "-amzn-") {
		own = spark.EMR.OwnJar
	}
	if own != "" {
		return fix.Action(own)
	}
	return jarFor(a, a.App.ScalaVersion, a.App.OnARM)
}

// jarFor has a placeholder only for what nothing tells. The Scala version may be "".
func jarFor(a *verdict.Assessment, scala string, arm bool) fix.Steps {
	c := a.App.Conf()
	sparkVersion := likelySpark(a.App)
	var used evidence.PluginJar
	if jars := pluginJars(a.App); jars != nil {
		used = jars[0].PluginJar
	}
	runtimesScala, release := spark.DatabricksJar(runtimeOf(c))
	if runtimeOf(c) == "" {
		release = cmp.Or(spark.ReleasesFor(sparkVersion).PatchOf(a.Previewed), spark.SuggestedRelease(sparkVersion))
	}
	release = cmp.Or(release, used.Version, strings.TrimSuffix(a.Plugin.Version, "-SNAPSHOT"))
	scala = cmp.Or(scala, runtimesScala, spark.UsualScala(sparkVersion), used.Scala)
	// Until then there was no other build.
	if scala == "" && release != "" && release < "23.12" {
		scala = "2.12"
	}
	return jarOf(cmp.Or(scala, "<scala>"), cmp.Or(release, "<version>"), arm)
}

// sparkInName finds the version in the name of one of Spark's own jars, or in the tag of an image of Spark.
var sparkInName = regexp.MustCompile(`(?:\bspark-(?:examples|avro|sql-kafka-0-10|connect|hadoop-cloud)_2\.1\d[-:]|(?:^|/)spark(?:-py|-r)?:v?)([34]\.\d\.\d+)\b`)

// likelySpark is the version of Spark, or else one that the settings suggest, or "".
func likelySpark(app *evidence.App) string {
	c := app.Conf()
	if app.SparkVersion != "" || c == nil {
		return app.SparkVersion
	}
	if m := shuffleShim.FindStringSubmatch(c.Get(spark.KeyShuffleManager)); m != nil && len(m[1]) == 3 {
		return strings.Join(strings.Split(m[1], ""), ".")
	}
	for _, key := range []string{spark.KeyJars, spark.KeyPackages, spark.KeyPodImage} {
		if m := sparkInName.FindStringSubmatch(c.Get(key)); m != nil {
			return m[1]
		}
	}
	return c.LikelySpark
}

func runtimeOf(c *evidence.Conf) string {
	if c == nil {
		return ""
	}
	return cmp.Or(c.Runtime, c.Get(spark.KeyDatabricksRuntime))
}

// runtimesJar names the jar for Databricks' runtime, if one is known to support it.
func runtimesJar(c *evidence.Conf) fix.Steps {
	scala, release := spark.DatabricksJar(runtimeOf(c))
	if release == "" || scala == "" {
		return nil
	}
	return fix.Action("For this runtime the jar is " + spark.JarName(scala, release, false) + ".")
}

func jarOf(scala, release string, arm bool) fix.Steps {
	return fix.Jar(spark.JarName(scala, release, arm))
}

type namedPlugin struct {
	evidence.PluginJar
	key  string
	fact evidence.Fact
}

// namedJars returns each mention of the plugin's jar in the settings.
func namedJars(c *evidence.Conf) (jars []namedPlugin) {
	for _, key := range spark.JarKeys {
		for rest := c.Get(key); ; {
			jar, ok := evidence.FindPluginJar(rest)
			if !ok {
				break
			}
			jars = append(jars, namedPlugin{PluginJar: jar, key: key, fact: describeNaming(c, key, jar.Name)})
			_, rest, _ = strings.Cut(rest, jar.Name)
		}
	}
	return jars
}

// pluginJars adds those on the driver's class path.
func pluginJars(app *evidence.App) []namedPlugin {
	c := app.Conf()
	jars := namedJars(c)
	for _, name := range app.PluginJars {
		jar, _ := evidence.FindPluginJar(name)
		jars = append(jars, namedPlugin{PluginJar: jar, fact: evidence.Fact{Text: "the class path has " + name, Origin: c.Origin}})
	}
	return jars
}

// ReleaseOfJar is that of the plugin's jar which an application names or has on its class path, or "".
func ReleaseOfJar(app *evidence.App) string {
	if jars := pluginJars(app); jars != nil {
		return jars[0].Version
	}
	return ""
}

var shuffleShim = regexp.MustCompile(`^com\.nvidia\.spark\.rapids\.spark(\d+)\.RapidsShuffleManager$`)

// namedJar cites the plugin's jar where the user named it. One in Spark's own folder says nothing of their intent.
func namedJar(c *evidence.Conf) evidence.Fact {
	if jars := namedJars(c); jars != nil {
		return jars[0].fact
	}
	return evidence.Fact{}
}
