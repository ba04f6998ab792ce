package labtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/tune"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/testkit/labtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func tuned(t *testing.T, request collect.Request, sparkVersion string, node tune.Node) *report.Tune {
	t.Helper()
	app := lt.Collect(t, request)
	app.SparkVersion = sparkVersion
	a, err := verdict.Assess(app, verdict.Selection{})
	lt.Must(t, err)
	return tune.Tune(a, tune.Options{Node: node})
}

func TestSparkAndThePluginTakeWhatTuneAdvises(t *testing.T) {
	for _, version := range []string{"3.5.5", "4.1.1"} {
		t.Run(version, func(t *testing.T) {
			lab := labtest.Start(t, "standalone", "--spark", version[:3])
			const oddKey = "spark.rapids.odd key:a=b"
			// A synthetic run, with a wrong value for each key of the plugin that a rule sets.
			before := lt.Loaded.With(
				"spark.master", lab.Master, spark.KeyCores, "8", "spark.cores.max", "8", spark.KeyExecutorMemory, "64g",
				spark.KeyDriverClassPath, lab.PluginJar, spark.KeyExecutorClassPath, lab.PluginJar, spark.KeyAdaptive, "false",
				spark.KeyBatchSize, "1m", spark.KeyConcurrentTasks, "32", spark.KeySpillStore, "64g", spark.KeyFileThreads, "2",
				spark.KeyShuffleReadThreads, "2", spark.KeyShuffleWriteThreads, "2", spark.KeyHostLimitEnabled, "false", spark.KeyHostLimit, "3g",
				oddKey, `=C:\new é`)
			node := tune.Node{Cores: 4, Memory: 4 << 10, GPUs: 1, GPUMemory: 24 << 10}
			advice := tuned(t, lt.Request(lt.NewLog(before).End()), version, node)
			var properties strings.Builder
			lt.Must(t, render.WriteTune(&properties, render.AsProperties, advice, render.TextOptions{}))
			file := filepath.Join(t.TempDir(), "gpu.conf")
			lt.Must(t, os.WriteFile(file, []byte(properties.String()), 0o600))

			output, err := lab.Command(t, filepath.Join(lab.SparkHome, "bin", "spark-submit"), "--properties-file", file, "--master", lab.Master,
				"--conf", "spark.rapids.sql.mode=explainOnly", "--conf", "spark.rapids.skipGpuArchitectureCheck=true", "--conf", "spark.ui.port=0",
				"--conf", "spark.eventLog.enabled=true", "--conf", "spark.eventLog.dir=file://"+lab.Events,
				filepath.Join(lt.Root(), "lab", "jobs", "settings.py")).CombinedOutput()
			if err != nil {
				t.Fatalf("got %v, want the job to run with:\n%s\n%s", err, &properties, output[max(len(output)-3000, 0):])
			}
			lt.Contains(t, string(output), "groups 4", "parsed "+spark.KeyBatchSize+" 1073741824", "parsed "+spark.KeyPinnedPool+" 536870912")

			request := collect.Request{Targets: []string{lab.Events}}
			ran := lt.Collect(t, request).Env
			for _, s := range advice.Settings {
				if ran.Get(s.Key) != s.Value {
					t.Errorf("%s: Spark got %q, want %q", s.Key, ran.Get(s.Key), s.Value)
				}
				if strings.HasPrefix(s.Key, "spark.rapids.") && s.Key != oddKey && !strings.Contains(string(output), "parsed "+s.Key+" ") {
					t.Errorf("the plugin did not parse %s, want it to know the key", s.Key)
				}
			}
			if got, want := ran.Get(spark.KeyShuffleManager), spark.ShuffleManagerFor(version, ""); got != want {
				t.Errorf("got the shuffle manager %q, want %q", got, want)
			}
			for _, c := range tuned(t, request, version, node).Changes {
				if c.Basis == report.Guidance {
					t.Errorf("got %+v, want no more guidance for a run with:\n%s", c, &properties)
				}
			}
		})
	}
}
