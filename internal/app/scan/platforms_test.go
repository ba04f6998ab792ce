package scan_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/storage/cache"
	"github.com/gpudoctor/gpudoctor/internal/testkit/cloudtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/storetest"
)

// platform says where one keeps the logs of a cloud's job. driverLog is "" where its API streams that.
type platform struct{ target, eventLog, driverLog string }

var platforms = map[string]platform{
	"Kubernetes": {target: "k8s://default", eventLog: "events/ID"},
	"EMR":        {target: "emr://j-SYNTHETIC", eventLog: "events/ID", driverLog: "emr/j-SYNTHETIC/steps/s-NUMBER/stderr"},
	"Dataproc":   {target: "dataproc://synthetic/global", eventLog: "events/ID", driverLog: "uuid/jobs/NUMBER/driveroutput.000000000"},
	"Databricks": {target: "databricks://shared", eventLog: "shared/eventlog/shared_10_0_0_1/NUMBER/eventlog", driverLog: "shared/driver/log4j-active.log"},
}

// cloud is a SYNTHETIC server for every platform and its store, with jobs that ended long ago. They count from 1.
type cloud struct {
	storetest.Bucket
	platform
	request collect.Request
	jobs    int
	// before, unless nil, is called with each request, and may answer it.
	before func(w http.ResponseWriter, r *http.Request) (answered bool)
	// requests counts them all, and downloads those for a log.
	requests, downloads atomic.Int32

	// These are the first job's. A new pod has its name once replaced is set.
	failed, replaced atomic.Bool

	// podsMade is in the UID of every pod, and podLog has their logs by their names.
	podsMade atomic.Int32
	podLog   sync.Map
}

func yarnID(number int) string { return fmt.Sprintf("application_1767607200000_%04d", number) }

func newCloud(tb testing.TB, on platform, jobs int, log string) *cloud {
	tb.Helper()
	c := &cloud{Bucket: storetest.Bucket{PageSize: 1000}, platform: on}
	for range jobs {
		c.addJob(log)
	}
	url := lt.Serve(tb, c.serve)
	config := `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "` + url + `"}}]}`
	env := cloudtest.Env(tb).With("AWS_ACCESS_KEY_ID", "synthetic", "AWS_SECRET_ACCESS_KEY", "synthetic", "AWS_REGION", "eu-west-1", "AWS_ENDPOINT_URL", url,
		"CLOUDSDK_AUTH_ACCESS_TOKEN", "synthetic", "CLOUDSDK_API_ENDPOINT_OVERRIDES_DATAPROC", url, "STORAGE_EMULATOR_HOST", url,
		"DATABRICKS_HOST", url, "DATABRICKS_TOKEN", "synthetic", "KUBECONFIG", filepath.Join(lt.Folder(tb, map[string]string{"config": config}), "config"))
	c.request = collect.Request{Targets: []string{on.target}, Getenv: env.Getenv}
	return c
}

func (c *cloud) addJob(log string) {
	c.jobs++
	c.putLog(c.eventLog, c.jobs, log)
	if !strings.HasPrefix(c.driverLog, "shared") {
		c.putLog(c.driverLog, c.jobs, submitted)
	}
}

const submitted = "26/01/05 10:00:00 INFO SparkContext: Running Spark version 3.5.5\n26/01/05 10:00:01 INFO YarnClientImpl: Submitted application " + lt.AppID + "\n"

func (c *cloud) putLog(key string, job int, text string) {
	text = strings.ReplaceAll(text, lt.AppID, yarnID(job))
	if key == "" {
		c.podLog.Store(fmt.Sprint("driver-", job), text)
		return
	}
	c.Put(strings.NewReplacer("NUMBER", fmt.Sprint(job), "ID", yarnID(job)).Replace(key), text)
}

func (c *cloud) each(record func(job int) string) string {
	var records []string
	for job := 1; job <= c.jobs; job++ {
		records = append(records, record(job))
	}
	return strings.Join(records, ",")
}

func (c *cloud) outcome(job int, succeeded, failed string) string {
	if job == 1 && c.failed.Load() {
		return failed
	}
	return succeeded
}

func (c *cloud) step(job int) string {
	return fmt.Sprintf(`{"Id": "s-%d", "Config": {"Jar": "command-runner.jar", "Args": ["spark-submit", "etl.py"]},
		"Status": {"State": %q, "Timeline": {"StartDateTime": 1767607190, "EndDateTime": 1767607300}}}`, job, c.outcome(job, "COMPLETED", "FAILED"))
}

func (c *cloud) dataprocJob(job int) string {
	return fmt.Sprintf(`{"reference": {"jobId": "job-%d"}, "placement": {"clusterName": "gone"}, "status": {"state": %q, "stateStartTime": "2026-01-05T10:02:00Z"},
		"sparkJob": {"properties": {"spark.eventLog.dir": "gs://logs/events"}}, "driverOutputResourceUri": "gs://logs/uuid/jobs/%[1]d/driveroutput"}`,
		job, c.outcome(job, "DONE", "ERROR"))
}

func (c *cloud) pod(job int) string {
	return fmt.Sprintf(`{"metadata": {"name": "driver-%d", "uid": "%[1]d-%d", "labels": {"spark-role": "driver", "spark-app-selector": %q}},
		"spec": {"containers": [{"name": "spark-kubernetes-driver"}], "volumes": [{"name": "spark-conf-volume", "configMap": {"name": "conf"}}]},
		"status": {"containerStatuses": [{"name": "spark-kubernetes-driver", "state": {"terminated": {"exitCode": %s, "finishedAt": "2026-01-05T10:02:00Z"}}}]}}`,
		job, c.podsMade.Load(), yarnID(job), c.outcome(job, "0", "1"))
}

func (c *cloud) serve(w http.ResponseWriter, r *http.Request) {
	c.requests.Add(1)
	at := r.URL.Path
	if isDownload(r) {
		c.downloads.Add(1)
	}
	switch call := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "ElasticMapReduce."); {
	case c.before != nil && c.before(w, r):
	case call == "ListSteps":
		fmt.Fprintf(w, `{"Steps": [%s]}`, c.each(c.step))
	case call != "":
		fmt.Fprint(w, `{"Cluster": {"Id": "j-SYNTHETIC", "Status": {"State": "TERMINATED"}, "LogUri": "s3n://logs/emr/",
			"Configurations": [{"Classification": "spark-defaults", "Properties": {"spark.eventLog.dir": "s3://logs/events"}}]}}`)
	case strings.HasSuffix(at, "/global/jobs"):
		fmt.Fprintf(w, `{"jobs": [%s]}`, c.each(c.dataprocJob))
	case at == "/api/2.1/clusters/get":
		fmt.Fprint(w, `{"state": "TERMINATED", "terminated_time": 1767607300000, "cluster_log_conf": {"s3": {"destination": "s3://logs"}}}`)
	case strings.HasPrefix(at, "/api/v1/"):
		c.serveKubernetes(w, r)
	case strings.HasPrefix(at, "/storage/"):
		c.GCS(w, r)
	case strings.HasPrefix(at, "/"+storetest.BucketName):
		c.S3(w, r)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func isDownload(r *http.Request) bool {
	isObject := strings.HasPrefix(r.URL.Path, "/logs/") && r.URL.Path != "/logs/" && r.Method == http.MethodGet
	return isObject || r.URL.Query().Get("alt") == "media" || path.Base(r.URL.Path) == "log"
}

func (c *cloud) serveKubernetes(w http.ResponseWriter, r *http.Request) {
	switch folder, name := path.Split(r.URL.Path); name {
	case "pods":
		fmt.Fprintf(w, `{"metadata": {}, "items": [%s]}`, c.each(c.pod))
	case "conf":
		fmt.Fprint(w, `{"data": {"spark.properties": "spark.eventLog.enabled=true\nspark.eventLog.dir=s3a://logs/events"}}`)
	case "log":
		stamp := "2026-01-05T10:00:00Z "
		if c.replaced.Load() {
			stamp = "2026-01-06T10:00:00Z "
		}
		text, _ := c.podLog.Load(path.Base(folder))
		for line := range strings.Lines(text.(string)) {
			_, _ = io.WriteString(w, stamp+line)
		}
	default:
		fmt.Fprint(w, `{"metadata": {"uid": "new"}}`)
	}
}

func isConfirmed(cause report.FleetCause) bool { return !cause.Likely }

func TestAPlatformsJobIsReadOnceAndThenTakesNoRequest(t *testing.T) {
	for name, on := range platforms {
		t.Run(name, func(t *testing.T) {
			const jobs, shared = 30, 12
			c := newCloud(t, on, jobs, idleLog(1))
			options := scan.Options{Cache: newCache(t, t.TempDir())}
			equal(t, run(t, c.request, options).Logs.Ranked, jobs)
			if got := c.requests.Swap(0); got > 3*jobs+shared {
				t.Errorf("the first scan made %d requests, want three for each of %d jobs at most", got, jobs)
			}
			c.downloads.Store(0)
			run(t, c.request, options)
			if got := c.requests.Load(); got > shared || c.downloads.Load() > 0 {
				t.Errorf("the second made %d requests and %d downloads, want a few for all jobs, and none", got, c.downloads.Load())
			}
			c.addJob(idleLog(1))
			equal(t, run(t, c.request, options).Logs.Ranked, jobs+1)
			if got := c.downloads.Load(); got > 3 {
				t.Errorf("a new job took %d downloads, want only its own", got)
			}
		})
	}
}

func idleLog(hours int64) string {
	return lt.NewLog(lt.Loaded).Query(lt.SoundexQuery(hour)).Wait(hours * hour).End()
}

func TestTheCacheChangesNoReportOfAPlatform(t *testing.T) {
	for name, on := range platforms {
		t.Run(name, func(t *testing.T) {
			c := newCloud(t, on, 2, lt.NewLog(lt.Loaded).Query(lt.SoundexQuery(hour)).String())
			options := scan.Options{Cache: newCache(t, t.TempDir())}
			var last []byte
			step := func(name string, change func()) {
				change()
				t.Run(name, func(t *testing.T) {
					asWithoutCache(t, c.request, options)
					got, err := json.Marshal(run(t, c.request, options))
					lt.Must(t, err)
					if slices.Equal(got, last) {
						t.Errorf("got %s, want another report than before", got)
					}
					last = got
				})
			}
			step("at first", func() {})
			step("the end of a log came late", func() { c.putLog(c.eventLog, 1, idleLog(2)) })
			step("a log changed, but not its size", func() { c.putLog(c.eventLog, 1, idleLog(3)) })
			step("the driver log came late, or another pod has the name", func() {
				c.putLog(c.driverLog, 1, submitted+lt.SoundexExplained)
				c.podsMade.Add(1)
			})
			if on != platforms["Databricks"] {
				step("the platform has another outcome", func() { c.failed.Store(true) })
			}
		})
	}
}

func TestAJobWhoseDriverLogWasRefusedIsReadAgain(t *testing.T) {
	for name, on := range platforms {
		t.Run(name, func(t *testing.T) {
			c := newCloud(t, on, 2, idleLog(1))
			c.putLog(c.driverLog, 1, submitted+lt.SoundexExplained)
			var mended atomic.Bool
			c.before = func(w http.ResponseWriter, r *http.Request) bool {
				isFirsts := strings.Contains(r.URL.Path, cmp.Or(strings.Replace(c.driverLog, "NUMBER", "1", 1), "driver-1/log"))
				if mended.Load() || !isDownload(r) || !isFirsts {
					return false
				}
				w.WriteHeader(http.StatusForbidden)
				return true
			}
			options := scan.Options{Cache: newCache(t, t.TempDir())}
			equal(t, run(t, c.request, options).Fallbacks[0].Likely, true)
			mended.Store(true)
			asWithoutCache(t, c.request, options)
			equal(t, slices.ContainsFunc(run(t, c.request, options).Fallbacks, isConfirmed), true)
		})
	}
}

func TestTheLogOfAPodThatTookTheNameDuringAScanIsNotUsed(t *testing.T) {
	c := newCloud(t, platforms["Kubernetes"], 1, idleLog(1))
	c.putLog("", 1, lt.SoundexExplained)
	equal(t, isConfirmed(run(t, c.request, scan.Options{}).Fallbacks[0]), true)
	c.replaced.Store(true)
	equal(t, isConfirmed(run(t, c.request, scan.Options{}).Fallbacks[0]), false)
}

func TestAPlatformsJobsAreFetchedSideBySide(t *testing.T) {
	for name, on := range platforms {
		t.Run(name, func(t *testing.T) {
			const jobs = 20
			c := newCloud(t, on, jobs, idleLog(1))
			var asked atomic.Int32
			together := make(chan struct{})
			c.before = func(_ http.ResponseWriter, r *http.Request) bool {
				if isDownload(r) && strings.Contains(r.URL.Path, "event") {
					// No download starts until all have been asked for.
					if asked.Add(1) == jobs {
						close(together)
					}
					<-together
				}
				return false
			}
			equal(t, run(t, c.request, scan.Options{}).Logs.Ranked, jobs)
		})
	}
}

func TestExecutorsLogsAreReadOnlyWhereAJobFailed(t *testing.T) {
	c := newCloud(t, platforms["EMR"], 1, idleLog(1))
	c.putLog("emr/j-SYNTHETIC/containers/ID/container_1767607200000_0001_01_000002/stderr", 1, "26/01/05 10:00:02 INFO Executor: Starting executor ID 1 on host a\n")
	run(t, c.request, scan.Options{})
	ofSuccess := c.downloads.Swap(0)
	c.failed.Store(true)
	run(t, c.request, scan.Options{})
	equal(t, c.downloads.Load(), ofSuccess+1)
}

func TestDatabricksSaysThatTheLatestRunIsOver(t *testing.T) {
	conf := lt.Loaded.With("spark.databricks.clusterUsageTags.clusterName", "nightly")
	c := newCloud(t, platforms["Databricks"], 1, lt.NewRun("Databricks Shell", 0, conf).Query(lt.GPUQuery(hour)).Query(lt.GPUQuery(hour)).String())
	c.addJob(lt.NewRun("Databricks Shell", 1, conf).Query(lt.GPUQuery(9 * hour)).String())
	for ending, want := range map[string]bool{"SUCCESS": true, "CLOUD_FAILURE": false} {
		c.before = func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path != "/api/2.1/clusters/get" {
				return false
			}
			fmt.Fprintf(w, `{"state": "TERMINATED", "terminated_time": %d, "spark_context_id": 2, "termination_reason": {"type": %q},
				"cluster_log_conf": {"s3": {"destination": "s3://logs"}}}`, lt.Start+2*lt.Day, ending)
			return true
		}
		equal(t, run(t, c.request, scan.Options{}).Jobs[0].Runs[1].Compared, want)
	}
}

func TestRolledLogsInABucketAreListedTogether(t *testing.T) {
	for _, bucket := range []string{"s3://logs/events", "gs://logs/events"} {
		c := newCloud(t, platform{target: bucket, eventLog: "events/eventlog_v2_ID/events_1_ID"}, 30, idleLog(1))
		options := scan.Options{Cache: newCache(t, t.TempDir())}
		run(t, c.request, options)
		c.requests.Store(0)
		equal(t, run(t, c.request, options).Logs.Ranked, 30)
		equal(t, c.requests.Load(), int32(3))
	}
}

func TestAPlaceWithNoJobSaysWhereElseToLook(t *testing.T) {
	for name, want := range map[string]string{
		"Kubernetes": "k8s://default: it has no Spark pod and no SparkApplication",
		"EMR":        "emr://j-SYNTHETIC: it has no step that runs Spark",
		"Dataproc":   "dataproc://synthetic/global: Dataproc lists no Spark job",
		"Databricks": "no event log",
	} {
		c := newCloud(t, platforms[name], 0, "")
		_, err := scan.Run(t.Context(), c.request, scan.Options{Jobs: 1})
		lt.Contains(t, fmt.Sprint(err), want)

		c.request.Targets = append(c.request.Targets, lt.Folder(t, map[string]string{id(1): idleFor(1, 1)}))
		if name != "Databricks" {
			equal(t, run(t, c.request, scan.Options{}).Logs.Ranked, 1)
		}
	}
}

// BenchmarkPlatform scans 500 jobs from a folder, from a mock that answers at once, from one that takes 50 ms for each request, and
// from the cache. The mock's own work is in the times.
func BenchmarkPlatform(b *testing.B) {
	log := lt.NewLog(lt.Loaded)
	for range 150 {
		log.Query(lt.GPUQuery(1000)).Query(lt.CPUQuery(1000))
	}
	text := log.End()
	b.Logf("each event log has %d KB", len(text)/1000)
	const jobs = 500
	b.Run("folder", func(b *testing.B) {
		files := map[string]string{}
		for job := range jobs {
			files[id(job)] = as(job, "etl", text)
		}
		local := in(lt.Folder(b, files))
		for b.Loop() {
			run(b, local, scan.Options{})
		}
	})
	for _, name := range slices.Sorted(maps.Keys(platforms)) {
		c := newCloud(b, platforms[name], jobs, text)
		var delay atomic.Int64
		c.before = func(http.ResponseWriter, *http.Request) bool {
			time.Sleep(time.Duration(delay.Load()))
			return false
		}
		filled, err := cache.Open(b.TempDir(), "benchmark")
		lt.Must(b, err)
		measure := func(what string, each time.Duration, options scan.Options) {
			b.Run(name+"/"+what, func(b *testing.B) {
				if options.Cache != nil {
					run(b, c.request, options)
				}
				delay.Store(int64(each))
				for b.Loop() {
					run(b, c.request, options)
				}
				delay.Store(0)
			})
		}
		measure("prompt", 0, scan.Options{})
		measure("50ms", 50*time.Millisecond, scan.Options{})
		measure("cached", 0, scan.Options{Cache: filled})
	}
}
