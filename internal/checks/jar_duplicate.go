package checks

import (
	"regexp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var jarDuplicate = startFailure{
	code:        "jar-duplicate",
	title:       "Several different plugin jars are on the class path",
	explanation: `From 24.02 on the plugin refuses to start beside another build of itself or of cuDF. Often one is in a platform's image or in Spark's jars folder, and the other in --jars.`,
	signs:       []evidence.Sign{evidence.SeveralJars},
	fromConf:    severalJarsInConf,
	steps:       constantFix(fix.Action("Remove all but one; the log lists each after `jar URL:`.")),
}

var cudfJar = regexp.MustCompile(`\bcudf-\d[\w.-]*\.jar`)

func severalJarsInConf(a *verdict.Assessment) []Finding {
	c := a.App.Conf()
	jars := pluginJars(a.App)
	if found := severalCuDFJars(c); found != nil || jars == nil {
		return found
	}
	first := jars[0]
	if i := slices.IndexFunc(jars, func(j namedPlugin) bool { return j.Version != first.Version }); i >= 0 {
		severity := Warning
		if min(first.Version, jars[i].Version) >= "24.02" && !pluginLoaded(a) && !c.Is("spark.rapids.sql.allowMultipleJars", "ALWAYS") {
			severity = Error
		}
		return newFinding(severity, "Releases "+first.Version+" and "+jars[i].Version+" of the plugin are both named",
			fix.Action("Name the same one everywhere."),
			first.fact, jars[i].fact)
	}
	for _, key := range spark.JarKeys {
		if cudf := cudfJar.FindString(c.Get(key)); cudf != "" && first.Version >= "22.08" {
			return newFinding(Warning, "A cuDF jar is named beside a plugin that has its own",
				fix.Action("Remove "+cudf+"."),
				describeNaming(c, key, cudf), first.fact)
		}
	}
	return nil
}

// severalCuDFJars is for the releases before 22.08, which need cuDF in a jar of its own.
func severalCuDFJars(c *evidence.Conf) []Finding {
	var names []string
	var facts []evidence.Fact
	for _, key := range spark.JarKeys {
		for _, name := range cudfJar.FindAllString(c.Get(key), -1) {
			if !slices.Contains(names, name) && len(names) < 2 {
				names = append(names, name)
				facts = append(facts, describeNaming(c, key, name))
			}
		}
	}
	if len(names) < 2 {
		return nil
	}
	return newFinding(Warning, "Two different cuDF jars are named, and only the first on the class path is loaded",
		fix.Action("Keep the one that the plugin's release was built with. From 22.08 on it needs none."),
		facts...)
}
