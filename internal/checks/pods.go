package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// podCodes are the checks that say why Kubernetes gave a job no executor.
var podCodes = []string{"quota-exceeded", "pod-cannot-start", "pod-unschedulable"}

// podJob is an application on Kubernetes, as its own check or its cluster's sees it.
type podJob struct {
	*evidence.ClusterApp
	// cluster is nil where there are only logs, and conf in the view of a cluster.
	cluster *evidence.Cluster
	conf    *evidence.Conf
	pods    []*evidence.Pod
	// refusal is the last of a pod that its driver still asks for, and refusals how many there were.
	refusal  evidence.Fact
	refusals int
	// loggedNamespace is the one that a refusal names.
	loggedNamespace string
	// hadExecutor says that one runs or has run, and succeeded that the job has ended well.
	hadExecutor, succeeded bool
	// contextFailed says that Spark did not start.
	contextFailed bool
}

// onPodsOfApp makes a check's Run.
func onPodsOfApp(check func(podJob) []Finding) func(*verdict.Assessment) []Finding {
	return func(a *verdict.Assessment) []Finding {
		app := a.App
		job := podJob{
			ClusterApp:    app.InCluster(),
			cluster:       app.Cluster,
			conf:          app.Conf(),
			pods:          app.Pods(),
			hadExecutor:   len(app.Executors) > 0 || verdict.RanAnything(app),
			succeeded:     a.Outcome == verdict.Succeeded,
			contextFailed: app.Shows(evidence.ContextFailed),
		}
		job.hadExecutor = job.hadExecutor || slices.ContainsFunc(job.pods, ranExecutor)
		for _, log := range app.Logs {
			job.noteRefusal(log)
		}
		// Below level INFO, the whole log does not show when the refusals have stopped.
		if job.RecentLog != nil && (!job.RecentLog.Has(evidence.PodRefused) || job.refusals == 0) {
			job.refusal = job.RecentLog.Signs[evidence.PodRefused]
			job.refusals = job.RecentLog.Repeats[evidence.PodRefused]
		}
		// An operator reports the refusal of a driver's pod as its own failure.
		if _, refused, found := strings.Cut(a.Exit.Text, `pods "`); found && job.refusals == 0 && strings.Contains(refused, " is forbidden: ") {
			job.refusal = evidence.Fact{Text: `pods "` + refused, Origin: a.Exit.Origin}
		}
		return check(job.withoutStaleRefusal())
	}
}

// onPodsOfCluster makes a check's OnCluster.
func onPodsOfCluster(check func(podJob) []Finding) func(*evidence.Cluster) []Finding {
	return forEachApp(func(c *evidence.Cluster, app *evidence.ClusterApp) []Finding {
		job := podJob{ClusterApp: app, cluster: c, pods: app.Pods}
		job.hadExecutor = slices.ContainsFunc(job.pods, ranExecutor)
		if app.RecentLog != nil {
			job.noteRefusal(app.RecentLog)
		}
		found := check(job.withoutStaleRefusal())
		for i := range found {
			found[i].Message = app.Name + ": " + found[i].Message
		}
		return inSubmittedForm(found, app)
	})
}

func ranExecutor(p *evidence.Pod) bool {
	return !p.IsDriver() && !p.IsPending() && p.Trouble.Reason == ""
}

func (j *podJob) noteRefusal(log *evidence.Log) {
	if log.Has(evidence.PodRefused) {
		j.refusal = log.Signs[evidence.PodRefused]
		j.refusals = log.Repeats[evidence.PodRefused]
		j.loggedNamespace = log.Namespace
	}
}

// withoutStaleRefusal relies on each try having a higher id. A later pod thus shows that the last try went through.
func (j podJob) withoutStaleRefusal() podJob {
	refused := j.refusedExecutor()
	isLater := func(p *evidence.Pod) bool { return !p.IsDriver() && evidence.CompareIDs(p.Executor, refused) > 0 }
	if refused != "" && slices.ContainsFunc(j.pods, isLater) {
		j.refusal = evidence.Fact{}
	}
	return j
}

// refusedExecutor is "" unless the refusal names an executor's pod.
func (j podJob) refusedExecutor() string {
	name, _, _ := strings.Cut(strings.TrimPrefix(j.refusal.Text, `pods "`), `"`)
	_, executor := spark.ParsePodName(name)
	return executor
}

// refusedRole is that of the pod which the refusal names.
func (j podJob) refusedRole() string {
	if j.refusedExecutor() != "" {
		return "executor"
	}
	return "driver"
}

// othersRun reports whether an executor runs that could do the work which this pod is for.
func (j podJob) othersRun(pod *evidence.Pod) bool {
	return slices.ContainsFunc(j.pods, func(p *evidence.Pod) bool {
		return !p.IsDriver() && p.Phase == evidence.PodRunning && p.Profile == pod.Profile
	})
}

// matters is false of a pod that the job has done without.
func (j podJob) matters(pod *evidence.Pod) bool {
	if j.State.Active() && pod.IsPending() && !pod.IsGone || pod.IsDriver() {
		return true
	}
	return !j.hadExecutor && !j.succeeded && (!j.State.Active() || pod.Trouble.Reason != "")
}

// podGroup is pods that are held up alike. The first has waited longest.
type podGroup []*evidence.Pod

// groupPods leaves out those whose key is "".
func groupPods(pods []*evidence.Pod, key func(*evidence.Pod) string) (groups []podGroup) {
	index := map[string]int{}
	for _, pod := range slices.SortedStableFunc(slices.Values(pods), func(a, b *evidence.Pod) int { return cmp.Compare(b.Waited, a.Waited) }) {
		name := key(pod)
		if name == "" {
			continue
		}
		name = fmt.Sprint(pod.Role(), pod.Profile, name)
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], pod)
	}
	return groups
}

// subject starts a sentence.
func (g podGroup) subject() string {
	switch {
	case g[0].IsDriver():
		return "The driver's pod"
	case len(g) == 1:
		return "An executor's pod"
	}
	return human.Number(len(g)) + " executors' pods"
}

// podField names where a field of a pod's spec is written, in the form that the job was submitted in.
func (j podJob) podField(role, field string) string {
	if j.Operator != nil {
		return fmt.Sprintf(j.Operator.PodSpec, role) + "." + field + " of the SparkApplication " + j.Resource
	}
	return "spec." + field + " of the " + role + "'s pod template"
}

// mayHaveTemplate is false only where a new template would replace none.
func (j podJob) mayHaveTemplate(role string) bool {
	if j.conf != nil {
		return j.conf.Get(spark.PodKey(role, "podTemplateFile")) != "" || role == "executor" && j.HasTemplate
	}
	return role == "driver" || j.HasTemplate || len(j.pods) == 0 || !j.pods[0].IsDriver()
}

func (j podJob) runningExecutors() (count int) {
	for _, pod := range j.pods {
		if !pod.IsDriver() && pod.Phase == evidence.PodRunning {
			count++
		}
	}
	return count
}

// kubectl starts a command for the job's namespace.
func (j podJob) kubectl() string { return "kubectl -n " + j.namespace() + " " }

// namespace is quoted for a shell.
func (j podJob) namespace() string {
	namespace := j.conf.Get("spark.kubernetes.namespace")
	if j.cluster != nil && j.cluster.Namespace != nil {
		namespace = j.cluster.Namespace.Name
	}
	return safetext.ShellWord(cmp.Or(namespace, j.loggedNamespace, "NAMESPACE"))
}

// inSubmittedForm rewords the settings of fixes for a SparkApplication, some of whose fields win over its sparkConf.
func inSubmittedForm(findings []Finding, app *evidence.ClusterApp) []Finding {
	if app.Operator == nil {
		return findings
	}
	for i := range findings {
		steps := slices.Clone(findings[i].Steps)
		for j, step := range steps {
			if text := forOperator(step, app.Operator); text != "" {
				steps[j] = steps[j : j+1].InWords(text)[0]
			}
		}
		findings[i].Steps = steps
	}
	return findings
}

// forOperator is "" for a step that is no option of spark-submit.
func forOperator(step fix.Step, operator *spark.Operator) string {
	field := operator.Fields[step.Key]
	switch {
	case step.Value == "", step.Form != fix.FormOption && step.Form != fix.FormNextOption:
		return ""
	case strings.HasPrefix(step.Text, "--jars "):
		return "Put " + step.Value + " into the image, in $SPARK_HOME/jars"
	case step.Key == "":
		return ""
	case field != "":
		return "Set " + field + ": " + fieldValue(field, step.Value)
	}
	return fmt.Sprintf("In spec.sparkConf, set %s: %q", step.Key, step.Value)
}

// fieldValue quotes all but the two fields that are numbers.
func fieldValue(field, value string) string {
	if strings.HasSuffix(field, ".cores") || strings.HasSuffix(field, ".instances") {
		return value
	}
	return strconv.Quote(value)
}
