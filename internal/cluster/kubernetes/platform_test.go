package kubernetes_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

const job = "k8s://default/" + driverPod

func (c *fakeCluster) check(targets ...string) *report.Report {
	c.t.Helper()
	return lt.Report(c.t, c.request(targets...))
}

// sourcesOf has a line for each source.
func sourcesOf(sources []evidence.Source) string {
	var text strings.Builder
	for _, s := range sources {
		fmt.Fprintln(&text, s.Status, s.Kind, s.Name, strings.Join(s.Notes, "; "))
	}
	return text.String()
}

func gpuLog() *lt.Log { return lt.NewLog(lt.Loaded).Query(lt.GPUQuery(1000)) }

func TestEveryNameFindsTheJob(t *testing.T) {
	c := newFakeCluster(t)
	for _, targets := range [][]string{
		{job},
		{"k8s://default/" + appID},
		{"k8s://default/" + executorPod},
		{"K8S://Default/pod/" + driverPod + "/"},
		{"k8s://default/Nightly ETL"},
		{"k8s://default"},
		{"k8s://"},
		{"k8s://" + c.url},
		{"k8s://default", appID},
	} {
		if got := lt.Collect(t, c.request(targets...)).ID; got != appID {
			t.Errorf("%q is %s, want %s", targets, got, appID)
		}
	}
}

func TestAWrongNameGetsTheNextStep(t *testing.T) {
	c := newFakeCluster(t)
	c.add(kubeflow, sparkApplication(kubeflow, c.events, "null"))
	c.refused = []string{"sparkapplications"}
	for name, want := range map[string][]string{
		"k8s://default/nightly-elt":                      {"Nearest:\n  k8s://default/nightly-etl\n", "`gpudoctor watch k8s://default`", "may not list sparkapplications."},
		"k8s://default/spark-" + strings.Repeat("0", 32): {"`gpudoctor check spark-000", "--log-dir"},
		"k8s://other/etl":                                {"there is no namespace other; `kubectl get namespaces`"},
		"k8s://default/a/b":                              {"write k8s://NAMESPACE"},
		"k8s://default/a,spark-role=driver":              {"has no Spark pod"},
		"k8s://https://elsewhere.invalid":                {"no context of the kubeconfig is for the API server"},
	} {
		_, err := collect.Collect(t.Context(), c.request(name))
		lt.Contains(t, fmt.Sprint(err), want...)
	}
	if _, err := collect.Collect(t.Context(), c.request("k8s://default/later")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want an error that a watch waits out", err)
	}
}

func TestANameMeansTheRunThatIsUnderWay(t *testing.T) {
	c := newFakeCluster(t)
	other := "spark-" + strings.Repeat("f", 32)
	c.add(pods, strings.NewReplacer(appID, other, driverPod, "other", "T06:52:4", "T07:52:4").Replace(lt.Text(t, "testdata/driver.json")))
	if _, err := collect.Collect(t.Context(), c.request("k8s://default/nightly-etl")); !errors.Is(err, choice.ErrSeveral) {
		t.Errorf("with two that run, got %v; want a choice", err)
	}
	c.patch(pods, "other", `{"status": {"phase": "Failed"}}`)
	if got := lt.Collect(t, c.request("k8s://default/nightly-etl")).ID; got != appID {
		t.Errorf("got %s, want the one that runs", got)
	}
	c.end("Succeeded", 0, "Completed")
	if got := lt.Collect(t, c.request("k8s://default/nightly-etl")).ID; got != other {
		t.Errorf("got %s, want the newer of two that have ended", got)
	}
}

func TestARunningJobHasAllItsSources(t *testing.T) {
	c := newFakeCluster(t)
	c.serveDriver()
	c.writeEventLog(appID, evidence.InProgress, gpuLog().String())
	r := c.check(job)
	if r.Outcome != "running" {
		t.Errorf("the outcome is %s, want running", r.Outcome)
	}
	lt.Contains(t, sourcesOf(r.Sources), "partial event-log", "spark-ui "+c.url+"/api/v1/namespaces/default/pods/"+driverPod+":4040/proxy",
		"complete driver-log", "complete executor-log", "complete configuration "+configMap)
}

func TestEachRefusalCostsOnlyItsEvidence(t *testing.T) {
	for refused, kept := range map[string][]string{
		"pods/proxy": {"partial event-log", "complete driver-log", "complete configuration"},
		"pods/log":   {"partial event-log", "/proxy \n", "complete configuration"},
		"configmaps": {"/proxy \n", "complete driver-log"},
	} {
		t.Run(refused, func(t *testing.T) {
			c := newFakeCluster(t)
			c.serveDriver()
			c.writeEventLog(appID, evidence.InProgress, gpuLog().String())
			c.refused = []string{refused}
			sources := sourcesOf(c.check(job).Sources)
			lt.Contains(t, sources, kept...)
			if got := strings.Count(sources, "ada may not get "+refused+" in namespace default"); got != 1 {
				t.Errorf("the permission is named %d times, want once:\n%s", got, sources)
			}
		})
	}
}

func TestTheDriversPodGivesTheOutcome(t *testing.T) {
	const deleted = `{"metadata": {"deletionTimestamp": "2026-12-31T06:54:28Z", "deletionGracePeriodSeconds": 30}}`
	tests := []struct {
		name, phase   string
		code          int
		reason, patch string
		outcome, says string
	}{
		{"a success", "Succeeded", 0, "Completed", `{}`, "succeeded", ""},
		{"a failure after Spark has stopped", "Failed", 3, "Error", `{}`, "failed", "exited with status 3"},
		{"a kill", "Failed", 137, "OOMKilled", `{}`, "failed", "137 (OOMKilled)"},
		{"a sidecar that runs on", "Running", 0, "Completed", `{}`, "succeeded", ""},
		{"a sidecar that failed", "Failed", 0, "Completed", `{}`, "succeeded", ""},
		{"an eviction", "Failed", 0, "", `{"status": {"reason": "Evicted", "message": "low on disk"}}`, "failed", "Evicted: low on disk"},
		{"a deletion", "Failed", 143, "Error", deleted, "unknown", ""},
		{"a deletion that the driver took well", "Succeeded", 0, "Completed", deleted, "unknown", ""},
		{"a deletion after the end", "Succeeded", 0, "Completed", `{"metadata": {"deletionTimestamp": "2026-12-31T07:00:00Z"}}`, "succeeded", ""},
		{
			"a preemption", "Failed", 143, "Error",
			deleted[:len(deleted)-1] + `, "status": {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]}}`,
			"failed", "PreemptionByScheduler",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			c := newFakeCluster(t)
			c.writeEventLog(appID, "", gpuLog().End())
			c.end(test.phase, test.code, test.reason)
			c.patch(pods, driverPod, test.patch)
			if r := c.check(job); string(r.Outcome) != test.outcome {
				t.Errorf("the outcome is %s (%s), want %s", r.Outcome, r.Headline, test.outcome)
			}
			lt.Contains(t, lt.Collect(t, c.request(job)).Submission.Exit.Text, test.says)
		})
	}
}

func TestAContainerThatNeverRanSparkIsQuoted(t *testing.T) {
	c := newFakeCluster(t)
	c.logs[driverPod] = "2026-12-31T06:52:48.1Z exec /opt/entrypoint.sh: exec format error\n"
	c.end("Failed", 255, "Error")
	r := c.check(job)
	lt.Contains(t, r.Headline+r.Summary+fmt.Sprint(r.Findings), "exec format error")
}

func TestAMissingEventLogGetsItsStep(t *testing.T) {
	const onClaim = `{"spec": {"volumes": [{"name": "spark-conf-volume-driver", "configMap": {"name": "` + configMap + `"}},
		{"name": "v", "persistentVolumeClaim": {"claimName": "history"}}],
		"containers": [{"name": "spark-kubernetes-driver", "volumeMounts": [{"name": "v", "mountPath": "/no-such-volume"}]}]}}`
	for lines, want := range map[string]string{
		"spark.eventLog.enabled=false":                                                                "--conf spark.eventLog.enabled=true",
		"spark.eventLog.dir=/no-such-volume-2":                                                        "the driver pod's own disk",
		"spark.eventLog.dir=file:/no-such-volume/spark":                                               "on the driver's volume history; add --history",
		"spark.eventLog.dir=s3a://logs/spark\nspark.hadoop.fs.s3a.endpoint=http://minio.invalid:9000": "set AWS_ENDPOINT_URL_S3",
	} {
		c := newFakeCluster(t)
		c.configure(lines)
		c.patch(pods, driverPod, onClaim)
		c.end("Succeeded", 0, "Completed")
		r := c.check(job)
		lt.Contains(t, string(r.Verdict)+" "+r.Summary, "unknown ", want)

		c.writeEventLog(appID, "", gpuLog().End())
		request := c.request(job)
		request.LogDirs = []string{c.events}
		if r = lt.Report(t, request); r.Verdict != "accelerated" || strings.Contains(sourcesOf(r.Sources), "failed") {
			t.Errorf("with --log-dir the verdict is %s, from\n%swant accelerated and no failure", r.Verdict, sourcesOf(r.Sources))
		}
	}
}

func TestAJobInClientModeIsFoundByItsExecutors(t *testing.T) {
	c := newFakeCluster(t)
	c.serveDriver()
	c.patch(pods, driverPod, `{"metadata": {"labels": null}}`)
	lt.Contains(t, sourcesOf(c.check(job).Sources), "/proxy \n", "complete executor-log", "give it with --properties-file")
	c.patch(pods, executorPod, `{"metadata": {"ownerReferences": null}}`)
	lt.Contains(t, sourcesOf(c.check("k8s://default/"+appID).Sources), "the driver is outside the cluster; name it with --ui")
}

// sparkApplication is synthetic, in the form that the operators' sources give.
func sparkApplication(kind, events, status string) string {
	return fmt.Sprintf(`{"apiVersion": %q, "kind": "SparkApplication", "metadata": {"name": "etl", "creationTimestamp": "2026-01-05T09:59:00Z"},
		"spec": {"executor": {"gpu": {"name": "nvidia.com/gpu", "quantity": 1}}, "sparkConf": {"spark.plugins": "com.nvidia.spark.SQLPlugin",
		"spark.hadoop.fs.s3a.secret.key": "hunter2", "spark.eventLog.enabled": "true", "spark.eventLog.dir": %q}}, "status": %s}`,
		strings.TrimSuffix(kind, "/sparkapplications"), events, status)
}

func apacheStatus(end string) string {
	return fmt.Sprintf(`{"currentAttemptSummary": {"attemptInfo": {"id": 0}}, "currentState": {"currentStateSummary": "ResourceReleased"}, "stateTransitionHistory":
		{"9": {"currentStateSummary": "RunningHealthy"}, "10": {"currentStateSummary": %q, "message": "why"}, "11": {"currentStateSummary": "ResourceReleased"}}}`, end)
}

func TestASparkApplicationOutlivesItsPods(t *testing.T) {
	kubeflowStatus := func(id, state string) string {
		return fmt.Sprintf(`{"sparkApplicationId": %q, "terminationTime": null, "applicationState": {"state": %q, "errorMessage": "why"}}`, id, state)
	}
	tests := []struct{ kind, status, want string }{
		{kubeflow, kubeflowStatus(appID, "COMPLETED"), appID + " accelerated succeeded"},
		{kubeflow, kubeflowStatus(appID, "FAILED"), appID + " accelerated failed"},
		{kubeflow, kubeflowStatus("", "SUBMISSION_FAILED"), " unknown failed"},
		{kubeflow, "null", " unknown running"},
		{apache, apacheStatus("Succeeded"), "etl-0 accelerated succeeded"},
		{apache, apacheStatus("ExecutorsStartTimedOut"), "etl-0 accelerated failed"},
	}
	for _, test := range tests {
		c := newFakeCluster(t)
		c.remove(driverPod, executorPod)
		c.add(test.kind, sparkApplication(test.kind, c.events, test.status))
		c.writeEventLog(appID, "", gpuLog().End())
		c.writeEventLog("etl-0", "", gpuLog().End())
		r := c.check("k8s://default/etl")
		if got := fmt.Sprint(r.Application.ID, " ", r.Verdict, " ", r.Outcome); got != test.want {
			t.Errorf("%s is %q, want %q", test.status, got, test.want)
		}
		if r.Application.ID == "" {
			lt.Contains(t, r.Summary, "`kubectl -n default describe sparkapplication etl`")
		}
		if text := fmt.Sprint(r); strings.Contains(text, "hunter2") || lt.Findings(r, "cuda-unavailable") != nil {
			t.Errorf("got %s, want neither the secret nor a finding that the pods have no GPU", text)
		}
	}
}

func TestASparkApplicationWithNoPodsGetsFixesInItsOwnForm(t *testing.T) {
	c := newFakeCluster(t)
	c.remove(driverPod, executorPod)
	c.add(kubeflow, sparkApplication(kubeflow, c.events, `{"sparkApplicationId": "`+appID+`", "applicationState": {"state": "COMPLETED"}}`))
	c.writeEventLog(appID, "", lt.NewLog(lt.Scheduled).Query(lt.CPUQuery(60_000)).End())
	var fixes string
	for _, f := range c.check("k8s://default/etl").Findings {
		fixes += f.Fix + "\n"
	}
	lt.Contains(t, fixes, `In spec.sparkConf, set spark.plugins: "com.nvidia.spark.SQLPlugin"`, ".jar into the image")
	if strings.Contains(fixes, "--conf") || strings.Contains(fixes, "--jars") {
		t.Errorf("got %s, want no option of spark-submit", fixes)
	}
}

func TestAnOperatorsOwnEndpointIsNotTakenForAWS(t *testing.T) {
	c := newFakeCluster(t)
	proxy := httptest.NewServer(http.NotFoundHandler())
	defer proxy.Close()
	// Were the bucket asked for, that would be on loopback.
	c.env["AWS_CONFIG_FILE"] = filepath.Join(lt.Folder(t, map[string]string{"config": "[default]\nendpoint_url = " + proxy.URL}), "config")
	c.add(kubeflow, sparkApplication(kubeflow, "s3a://logs/spark", `{"sparkApplicationId": "spark-1", "applicationState": {"state": "COMPLETED"}}`))
	c.patch(kubeflow, "etl", `{"spec": {"hadoopConf": {"fs.s3a.endpoint": "http://minio.invalid:9000"}}}`)
	lt.Contains(t, c.check("k8s://default/etl").Summary, "at http://minio.invalid:9000", "set AWS_ENDPOINT_URL_S3")
}

func TestAnEarlierRunsEventLogIsNotTaken(t *testing.T) {
	c := newFakeCluster(t)
	c.remove(driverPod, executorPod)
	c.add(apache, sparkApplication(apache, c.events, apacheStatus("Failed")))
	c.patch(apache, "etl", `{"metadata": {"creationTimestamp": "2026-06-01T00:00:00Z"}}`)
	c.writeEventLog("etl-0", "", gpuLog().End())
	if r := c.check("k8s://default/etl"); r.Verdict != "unknown" {
		t.Errorf("the verdict is %s, want none from a log that is older than the job", r.Verdict)
	}
}

func TestLintGetsTheFormThatWasSubmitted(t *testing.T) {
	c := newFakeCluster(t)
	documents := func() string {
		documents, err := collect.Documents(t.Context(), c.request(), job)
		return fmt.Sprintf("%s %v", documents, err)
	}
	if got := documents(); !strings.Contains(got, "spark.executor.instances=1") || strings.Contains(got, appID) {
		t.Errorf("got %s, want the properties without those of one run", got)
	}
	c.patch(pods, driverPod, `{"metadata": {"labels": {"sparkoperator.k8s.io/app-name": "etl"}}}`)
	c.add(kubeflow, sparkApplication(kubeflow, c.events, `{"sparkApplicationId": "`+appID+`"}`))
	lt.Contains(t, documents(), "kind: SparkApplication", "quantity: 1")
	c.refused = []string{"sparkapplications"}
	lt.Contains(t, documents(), "its configuration cannot be read: ada may not list sparkapplications.sparkoperator.k8s.io")
	if got := lt.Collect(t, c.request("k8s://default/etl")).ID; got != appID {
		t.Errorf("without the permission the SparkApplication's name gives %s, want %s by its pods' label", got, appID)
	}
}

func TestANamespaceListsItsApplications(t *testing.T) {
	c := newFakeCluster(t)
	c.add(kubeflow, sparkApplication(kubeflow, c.events, `{"applicationState": {"state": "SUBMISSION_FAILED"}}`))
	lister, err := collect.NewLister(t.Context(), c.request("k8s://default"))
	lt.Must(t, err)
	defer lister.Close()
	apps, _ := lister.List(t.Context())
	var got []string
	for _, app := range apps {
		got = append(got, fmt.Sprint(app.ID, " ", app.Name, " ", app.State, " ", app.GPUs))
	}
	if want := []string{appID + " nightly-etl running 1", "etl etl failed 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAListSaysWhatItMayLack(t *testing.T) {
	c := newFakeCluster(t)
	c.refused = []string{"sparkapplications"}
	list := func() string {
		lister, err := collect.NewLister(t.Context(), c.request("k8s://default"))
		lt.Must(t, err)
		defer lister.Close()
		apps, places := lister.List(t.Context())
		return fmt.Sprint(len(apps), " ", sourcesOf(places))
	}
	lt.Contains(t, list(), "1 complete")
	c.add(kubeflow, sparkApplication(kubeflow, c.events, "null"))
	const lack = "that have no pod: ada may not list sparkapplications.sparkoperator.k8s.io"
	lt.Contains(t, list(), "1 failed", lack)
	if got := lt.Collect(t, c.request("k8s://default")).ID; got != appID {
		t.Errorf("the only job that runs is %s, want %s", got, appID)
	}

	fleet, err := collect.OpenFleet(t.Context(), c.request("k8s://default"), nil)
	lt.Must(t, err)
	defer func() { lt.Must(t, fleet.Close()) }()
	var scanned string
	for _, item := range fleet.Items {
		fleet.Read(t.Context(), item, nil, func(r collect.Reading) { scanned += fmt.Sprintln(r.Name, r.Err) })
	}
	lt.Contains(t, scanned, lack, appID)
}

func TestAJobsSettingsChooseNoServer(t *testing.T) {
	var asked atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { asked.Add(1) }))
	defer other.Close()
	for _, dir := range []string{other.URL + "/webhdfs/v1/logs", "webhdfs://" + other.Listener.Addr().String() + "/logs"} {
		c := newFakeCluster(t)
		c.configure("spark.eventLog.dir=" + dir)
		c.end("Succeeded", 0, "Completed")
		lt.Contains(t, c.check(job).Summary, "add --log-dir "+dir)
	}

	// Spark gives the address in spark.ui.custom.executor.log.url as that of an executor's log.
	c := newFakeCluster(t)
	c.logs[executorPod] = ""
	c.serveDriver()
	driver := c.driver
	c.driver = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path.Base(r.URL.Path) {
		case "allexecutors":
			fmt.Fprintf(w, `[{"id": "1", "hostPort": "h:2", "addTime": "2026-12-31T06:53:00.000GMT",
				"executorLogs": {"stderr": "%s/logPage/?appId=a&executorId=1&logType=stderr"}}]`, other.URL)
		case "jobs", "stages", "sql":
			fmt.Fprint(w, "[]")
		default:
			driver.ServeHTTP(w, r)
		}
	})
	lt.Contains(t, sourcesOf(c.check(job).Sources), "/proxy \n")
	if n := asked.Load(); n > 0 {
		t.Errorf("the other server got %d requests, want none", n)
	}
}

func TestASubmittedJobIsFoundByItsMark(t *testing.T) {
	c := newFakeCluster(t)
	c.patch(pods, driverPod, `{"metadata": {"labels": {"gpudoctor-run": "7"}}}`)
	for mark, want := range map[string]string{"7": appID, "8": ""} {
		request := c.request()
		request.Intended = evidence.NewConf(evidence.Origin{Source: "job"}, lt.Conf{"spark.master": "k8s://" + c.url, spark.KeyPodMark: mark})
		if got := collect.FindSubmitted(t.Context(), request); got != want {
			t.Errorf("the job with the mark %s is %q, want %q", mark, got, want)
		}
	}
}

// logLines are synthetic, ten to a millisecond.
func logLines(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		at := time.Date(2026, 12, 31, 6, 53, 30, 0, time.UTC).Add(time.Duration(i/10) * time.Millisecond)
		fmt.Fprintf(&text, "%s 26/12/31 06:53:30 INFO Executor: Running task %d.0 in stage 0.0 (TID %[2]d)\n", at.Format("2006-01-02T15:04:05.000000000Z"), i)
	}
	return text.String()
}

const lastError = "2026-12-31T06:53:59.000000000Z 26/12/31 06:53:59 ERROR Executor: Exception in task 0.0 in stage 1.0 (TID 9)\n" +
	"2026-12-31T06:53:59.000000000Z java.lang.IllegalStateException: last words\n"

func hasLastError(app *evidence.App) bool {
	return slices.ContainsFunc(app.Logs, func(log *evidence.Log) bool { return log.Executor == "1" && len(log.Errors) > 0 })
}

func TestALongLogKeepsItsStartAndItsEnd(t *testing.T) {
	for lines, want := range map[int]string{12_000: "complete executor-log", 30_000: "only its first 1 MiB"} {
		c := newFakeCluster(t)
		c.logs[executorPod] += logLines(0, lines) + lastError
		app := lt.Collect(t, c.request(job))
		lt.Contains(t, sourcesOf(app.Sources), want)
		if !hasLastError(app) {
			t.Errorf("of %d lines got %v, want the executor's id and its last error", lines, app.Logs)
		}
	}
}

func TestARotatedLogPredictsNothing(t *testing.T) {
	c := newFakeCluster(t)
	c.logs[driverPod] = strings.ReplaceAll(c.logs[driverPod], "T06:5", "T08:5")
	app := lt.Collect(t, c.request(job))
	lt.Contains(t, sourcesOf(app.Sources), "partial driver-log", "rotated its start away", "complete executor-log")
	if !slices.ContainsFunc(app.Logs, func(log *evidence.Log) bool { return log.Garbled.Origin.Seen() }) {
		t.Error("no log is marked as garbled, want the driver's: it may have lost explain output")
	}
}

func following(request collect.Request) collect.Request {
	request.Follow = &collect.Follow{Interval: 10 * time.Millisecond}
	return request
}

func TestAWatchKeepsWhatIsDeleted(t *testing.T) {
	t.Parallel()
	c := newFakeCluster(t)
	c.writeEventLog(appID, evidence.InProgress, gpuLog().String())
	var last *evidence.App
	lt.Must(t, collect.Watch(t.Context(), following(c.request(job)), func(now collect.Snapshot) error {
		switch {
		case now.App == nil:
		case last == nil:
			c.change(func() { c.logs[executorPod] += logLines(0, 25) + lastError })
		case hasLastError(now.App):
			// Another run takes the pod's name.
			c.remove(executorPod)
			c.add(pods, strings.ReplaceAll(lt.Text(t, "testdata/driver.json"), appID, "spark-"+strings.Repeat("f", 32)))
		}
		last = now.App
		return nil
	}))
	if last.ID != appID || !hasLastError(last) || !last.Submission.Cancelled {
		t.Errorf("got %s with %v and %+v, want the first run, cancelled, with its executor's log", last.ID, last.Logs, last.Submission)
	}
	lt.Contains(t, sourcesOf(last.Sources), "complete executor-log", "complete driver-log")
}

func TestFollowingEndsWithADriverThatIsKilled(t *testing.T) {
	t.Parallel()
	c := newFakeCluster(t)
	c.writeEventLog(appID, evidence.InProgress, gpuLog().String())
	c.serveDriver()
	c.killDriverOnceItIsPolled()
	r, err := pipeline.Report(lt.Collect(t, following(c.request(job))), pipeline.Options{})
	if err != nil || r.Outcome != "failed" {
		t.Errorf("got %v and %v, want a failed run", r, err)
	}
}

func TestASubmitterDoesNotWaitForTheLogOfADriverThatWasKilled(t *testing.T) {
	t.Parallel()
	c := newFakeCluster(t)
	c.writeEventLog(appID, evidence.InProgress, gpuLog().String())
	c.end("Failed", 137, "OOMKilled")
	exited := make(chan struct{})
	close(exited)
	request := following(c.request(job))
	request.Follow.GiveUp = time.Hour
	request.Follow.SubmitExited = exited
	app, err := collect.Supervise(t.Context(), request, func(*evidence.App) {})
	lt.Must(t, err)
	if !app.Submission.Exit.Failed || len(app.Queries) == 0 {
		t.Errorf("got %+v with %d queries, want a failure, and the queries before it", app.Submission, len(app.Queries))
	}
}

func TestASubmittedJobIsFollowedOnlyOnItsOwnCluster(t *testing.T) {
	c := newFakeCluster(t)
	c.writeEventLog(appID, "", gpuLog().End())
	c.end("Failed", 1, "Error")
	for master, want := range map[string]string{c.url: "accelerated failed", "https://elsewhere.invalid": "no context of the kubeconfig"} {
		conf := evidence.NewConf(evidence.Origin{Source: "job"}, lt.Conf{"spark.master": "k8s://" + master, "spark.eventLog.dir": c.events})
		request := c.request(target.OfSubmitted(conf, appID))
		request.Intended = conf
		r := lt.Report(t, request)
		lt.Contains(t, fmt.Sprint(r.Verdict, " ", r.Outcome, sourcesOf(r.Sources)), "accelerated", want)
	}
}
