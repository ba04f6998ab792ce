package pipeline_test

import (
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// previewed reports on a SYNTHETIC job of Spark 3.5.5 that selects one expression without the plugin.
func previewed(t *testing.T, conf lt.Conf, expression string, release support.Release) *report.Report {
	t.Helper()
	q := lt.CPUQuery(1000)
	q.Plan = lt.Node("Project|["+expression+" AS r#9]", lt.Object{
		"nodeName":     "Scan parquet ",
		"simpleString": "FileScan parquet [s#1] Batched: true, Format: Parquet, Location: InMemoryFileIndex[file:/t], ReadSchema: struct<s:string>",
	})
	r, err := pipeline.Report(lt.Collect(t, lt.Request(lt.NewLog(conf).Query(q).End())), pipeline.Options{PluginVersion: release})
	lt.Must(t, err)
	return r
}

func TestTheFixNamesTheReleaseThatIsPreviewed(t *testing.T) {
	hasJar := lt.Cluster.With("spark.jars", "/opt/rapids-4-spark_2.12-25.06.0.jar")
	for name, c := range map[string]struct {
		conf         lt.Conf
		asked        support.Release
		preview, jar string
	}{
		"the newest":                    {conf: lt.Cluster, preview: "26.08", jar: "26.08.1.jar"},
		"one that is asked for":         {conf: lt.Cluster, asked: "25.10", preview: "25.10", jar: "25.10.0.jar"},
		"one whose patch added Spark":   {conf: lt.Cluster, asked: "25.02", preview: "25.02", jar: "25.02.1.jar"},
		"one that is too old for Spark": {conf: lt.Cluster, asked: "24.04", preview: "24.04", jar: "25.04.0.jar"},
		"the job's own":                 {conf: hasJar, preview: "25.06"},
		"another beside the job's own":  {conf: hasJar, asked: "26.08", preview: "26.08"},
	} {
		r := previewed(t, c.conf, "upper(s#1)", c.asked)
		_, jar, _ := strings.Cut(lt.Findings(r, "plugin-not-configured")[0].Fix, "rapids-4-spark_2.12-")
		jar, _, _ = strings.Cut(jar, "\n")
		if r.Preview.PluginVersion != c.preview || jar != c.jar {
			t.Errorf("%s: got a preview for %s and the jar %q, want %s and %q", name, r.Preview.PluginVersion, jar, c.preview, c.jar)
		}
	}
}

func TestThePreviewHasTheRewriteOfACast(t *testing.T) {
	for kind, want := range map[string]string{"int": "NUMBER <= 2147483647", "decimal(10,2)": "AS decimal(10,2))", "boolean": "No setting or rewrite"} {
		causes := previewed(t, lt.Cluster, "try_cast(s#1 as "+kind+")", "26.08").Preview.CPU
		if len(causes) != 1 || !strings.Contains(causes[0].Steps.String(), want) {
			t.Errorf("try_cast to %s: got %+v, want one cause whose fix has %q", kind, causes, want)
		}
	}
}
