package labtest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/testkit/labtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/nvmltest"
)

// heldUp are synthetic executors, each of an application of its own, and what is to be said of them.
var heldUp = []struct{ name, image, limits, spec, code, says string }{
	{"gpus", "pause", "nvidia.com/gpu: 4", "", "pod-unschedulable", "gpu-1, which comes closest, has 2 nvidia.com/gpu in all"},
	{"memory", "pause", "nvidia.com/gpu: 1, memory: 64Gi", "", "pod-unschedulable", "of memory in all"},
	{"selector", "pause", "nvidia.com/gpu: 1", "nodeSelector: {nvidia.com/gpu.product: A100}", "pod-unschedulable", "gpu.product=NVIDIA-L4"},
	{"vendor", "pause", "nvidia/gpu: 1", "", "pod-unschedulable", "resource.gpu.vendor=nvidia.com"},
	{"image", "spark:typo", "nvidia.com/gpu: 1", "", "pod-cannot-start", "the image spark:typo cannot be pulled"},
	{"volume", "pause", "cpu: 1", "volumes: [{name: a, secret: {secretName: keys}}]", "pod-cannot-start", `"keys" not found among the Secrets`},
}

func createHeldUp(t *testing.T, lab *labtest.Lab) {
	t.Helper()
	var manifest strings.Builder
	for _, p := range heldUp {
		fmt.Fprintf(&manifest, `---
apiVersion: v1
kind: Pod
metadata: {name: %[1]s-exec-1, namespace: others, labels: {spark-app-selector: %[1]s, spark-role: executor, spark-exec-id: "1"}}
spec: {containers: [{name: spark, image: %q, resources: {limits: {%s}}}], %s}
`, p.name, p.image, p.limits, p.spec)
	}
	lab.Create(t, manifest.String())
}

// awaitFinding checks a job until it has a finding.
func awaitFinding(t *testing.T, env lt.Conf, code string, args ...string) *report.Report {
	t.Helper()
	return await(t, env, func(r *report.Report) bool { return find(r.Findings, code) != nil }, append([]string{"check"}, args...)...)
}

// followFix runs a fix's commands in a folder, and returns its settings.
func followFix(t *testing.T, lab *labtest.Lab, f *report.Finding, dir string) lt.Conf {
	t.Helper()
	conf := lt.Conf{}
	for _, step := range f.Steps {
		if step.Key != "" {
			conf[step.Key] = step.Value
		}
		if step.Form == fix.FormCommand {
			command := lab.Command(t, "sh", "-c", strings.Replace(step.Text, "kubectl", lab.Kubectl, 1))
			command.Dir = dir
			if out, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%s failed (%v), want it to work: %s", step.Text, err, out)
			}
		}
	}
	return conf
}

// One job meets a quota and then a taint, and runs once both fixes have been followed.
func TestKubernetesPods(t *testing.T) {
	lab := labtest.Start(t, "kubernetes")
	for _, namespace := range []string{"prod", "others", "monitoring"} {
		lab.Namespace(t, namespace)
	}
	createHeldUp(t, lab)
	lab.Kube(t, "create", "quota", "gpus", "--namespace", "prod", "--hard", "requests.nvidia.com/gpu=0")
	lab.Kube(t, "wait", "--namespace", "prod", "--for=jsonpath={.status.used}", "--timeout=3m", "quota/gpus")
	steps := labtest.Steps(t.TempDir())
	conf := lt.Conf{
		"spark.kubernetes.namespace": "prod", "spark.kubernetes.executor.node.selector.kubernetes.io/hostname": "gpu-2",
		"spark.executor.cores": "2", "spark.task.resource.gpu.amount": "0.5", "spark.scheduler.maxRegisteredResourcesWaitingTime": "5m",
	}
	first := lab.SubmitPod(t, "first", conf, "train.py", string(steps))
	gpus := startAgents(t, lab)

	r := awaitFinding(t, lab.As(t, "viewer"), "quota-exceeded", first.Target())
	lacks(t, r.Findings, "resources-unsatisfiable", "job-failed", "pod-unschedulable")
	says(t, lt.Check(t, lab.Kube(t, "logs", "first", "--namespace", "prod")).Findings, "quota-exceeded", "error", "0 nvidia.com/gpu allowed")
	followFix(t, lab, find(r.Findings, "quota-exceeded"), string(steps))
	lab.Kube(t, "wait", "--namespace", "prod", "--for=create", "--timeout=3m", "pod", "--selector", "spark-role=executor")

	t.Run("cluster", func(t *testing.T) { viewOfOthers(t, lab) })
	r = awaitFinding(t, lab.Env, "pod-unschedulable", first.Target())
	says(t, r.Findings, "pod-unschedulable", "error", "gpu-2, which comes closest, has the taint nvidia.com/gpu=present:NoSchedule")
	lacks(t, r.Findings, "resources-unsatisfiable", "job-failed", "quota-exceeded")
	if r.Verdict != report.NotStarted || !strings.Contains(r.Summary, "has the taint") {
		t.Errorf("got %s: %s; want not-started, for the taint", r.Verdict, r.Summary)
	}
	says(t, check(t, lab.As(t, "viewer"), first.Target()).Findings, "pod-unschedulable", "warning", "untolerated taint", "permission to list nodes")

	for key, file := range followFix(t, lab, find(r.Findings, "pod-unschedulable"), string(steps)) {
		conf[key] = filepath.Join(string(steps), file)
	}
	lab.Kube(t, "delete", "pods", "--all", "--namespace", "prod", "--grace-period", "0", "--force")
	second := lab.SubmitPod(t, "second", conf, "train.py", string(steps))
	sampleByDaemonSet(t, lab, second, gpus, steps)

	lab.Kube(t, "annotate", "pod", second.Name, "--namespace", "prod", "lab/end=OOMKilled")
	r = awaitFinding(t, lab.Env, "host-oom", second.Target())
	says(t, r.Findings, "host-oom", "error", "The driver was killed", "spark.driver.memoryOverhead")
}

func viewOfOthers(t *testing.T, lab *labtest.Lab) {
	t.Helper()
	errorsIn := func(c *report.Cluster) (count int) {
		for _, f := range c.Findings {
			if f.Severity == "error" {
				count++
			}
		}
		return count
	}
	whole := await(t, lab.Env, func(c *report.Cluster) bool { return errorsIn(c) == len(heldUp) }, "cluster", "k8s://others")
	for _, p := range heldUp {
		says(t, whole.Findings, p.code, p.says)
	}
	if whole.GPUs != (report.Amount{Total: 4, Free: 3}) || whole.Workers[0].Holders[0].Pod != "others/image-exec-1" {
		t.Errorf("got %+v on %+v, want 3 of 4 GPUs free, and one held by the pod that cannot start", whole.GPUs, whole.Workers)
	}
	limited := await(t, lab.As(t, "viewer"), func(*report.Cluster) bool { return true }, "cluster", "k8s://prod")
	if limited.GPUs.Free != report.UnknownQuantity || len(limited.Quotas) != 1 || limited.Applications[0].State != "waiting" {
		t.Errorf("got %+v, want free GPUs unknown, one quota, and a job that waits", limited)
	}
}

// startAgents applies the project's DaemonSet, with this machine's program for its image.
func startAgents(t *testing.T, lab *labtest.Lab) *nvmltest.Library {
	t.Helper()
	gpus := nvmltest.Build(t, "gpu uuid=GPU-0")
	manifest := strings.NewReplacer(
		"YOUR-REGISTRY/gpudoctor", "host\n          command: ["+programPath(t)+"]",
		`":9838"`, `"$(POD_IP):9838"`,
		"  env:\n", "  env:\n            - { name: GPUDOCTOR_NVML_LIBRARY, value: "+gpus.Path+" }\n"+
			"            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }\n",
		"\nmetadata:\n", "\nmetadata:\n  namespace: monitoring\n",
	).Replace(lt.Text(t, filepath.Join(lt.Root(), "deploy", "daemonset.yaml")))
	lab.Create(t, "{\"apiVersion\": \"node.k8s.io/v1\", \"kind\": \"RuntimeClass\", \"metadata\": {\"name\": \"nvidia\"}, \"handler\": \"nvidia\"}")
	lab.Kube(t, "create", "secret", "generic", "gpudoctor-agent", "--namespace", "monitoring", "--from-literal", "token="+agentToken)
	lab.Create(t, manifest)
	return gpus
}

func sampleByDaemonSet(t *testing.T, lab *labtest.Lab, job labtest.DriverPod, gpus *nvmltest.Library, steps labtest.Steps) {
	t.Helper()
	var pid []byte
	labtest.Eventually(t, "a task", func() bool {
		if files, _ := filepath.Glob(filepath.Join(string(steps), "pid-*")); len(files) > 0 {
			pid, _ = os.ReadFile(files[0])
		}
		return pid != nil
	})
	gpus.Play(t, fmt.Sprintf("gpu uuid=GPU-0 util=85; proc pid=%s mib=9000 sm=85", pid))
	env := lab.Env.With("GPUDOCTOR_AGENT_TOKEN", agentToken)
	isBusy := func(r *report.Report) bool { return r.Ladder.Busy == report.Yes }
	for _, agents := range []string{"9838", "k8s://monitoring"} {
		r := await(t, env, isBusy, "check", job.Target(), "--agent", agents)
		if asked := strings.Count(fmt.Sprint(r.Sources), "agent monitoring/"); asked != 1 || r.Executors[0].Host != "gpu-2" {
			t.Errorf("--agent %s: got %+v from %+v, want an executor on gpu-2, and its agent alone", agents, r.Executors, r.Sources)
		}
		lacks(t, r.Findings, "pod-unschedulable", "quota-exceeded")
	}
	lt.Contains(t, fmt.Sprint(check(t, lab.Env, job.Target(), "--agent", "9838").Sources), "set GPUDOCTOR_AGENT_TOKEN")
	viewer := lab.As(t, "viewer").With("GPUDOCTOR_AGENT_TOKEN", agentToken)
	lt.Contains(t, fmt.Sprint(check(t, viewer, job.Target(), "--agent", "9838").Sources), "get pods/proxy in namespace monitoring")
}
