package checks

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// briefRefusals is how often a driver, which asks about once a second, is refused while another job's pods leave.
const briefRefusals = 20

var quotaExceeded = &Check{
	Code:  "quota-exceeded",
	Title: "A quota of the namespace refuses a pod",
	Severity: fmt.Sprintf("error; warning where the job succeeded all the same, or has executors and dynamic allocation. "+
		"While a running job's pod would fit once others leave, it counts from %d refusals", briefRefusals),
	Explanation: `A pod that a ResourceQuota refuses is never made, so it has no status and no event. Only the driver's log shows it, after a wrong guess that the user lacks a permission. That log is enough for this check. A refusal after which an executor came, and no other refusal, is over.

A quota on limits.cpu also refuses every pod that sets no such limit, and Spark sets none unless it is told to.`,
	Needs:     needsConfOrLog,
	Run:       onPodsOfApp(refusedByQuota),
	OnCluster: onPodsOfCluster(refusedByQuota),
}

var (
	overQuota  = regexp.MustCompile(`exceeded quota: ([\w.-]+), requested: (\S+), used: (\S+), limited: ([\w./=,-]*\w)`)
	unmetQuota = regexp.MustCompile(`failed quota: ([\w.-]+): must specify (.*)`)
)

func isOfQuota(why string) bool { return hasAnyPrefix(why, "exceeded quota: ", "failed quota: ") }

func refusedByQuota(job podJob) []Finding {
	_, why, _ := strings.Cut(job.refusal.Text, " is forbidden: ")
	if !isOfQuota(why) {
		return nil
	}
	role := job.refusedRole()
	severity := Error
	if job.succeeded || job.hadExecutor && job.conf.Is(spark.KeyDynamicAllocation, "true") {
		severity = Warning
	}
	if m := unmetQuota.FindStringSubmatch(why); m != nil {
		message := "The quota " + m[1] + " refuses the " + role + "'s pod, which sets no limit on what it counts"
		return newFinding(severity, message, job.setLimits(role, m[2]), job.refusal)
	}
	m := overQuota.FindStringSubmatch(why)
	if m == nil {
		return newFinding(severity, "A quota refuses the "+role+"'s pod", job.listQuotas(), job.refusal)
	}
	asked := parseQuotaAmounts(m[2])
	used := parseQuotaAmounts(m[3])
	limits := parseQuotaAmounts(m[4])
	var parts, raised []string
	fitsAlone := true
	for _, name := range slices.Sorted(maps.Keys(asked)) {
		resource := quotaResource(name)
		parts = append(parts, fmt.Sprintf("it asks for %s, with %s in use and %s allowed",
			verdict.PodAmount(resource, asked[name]), verdict.PodAmount(resource, used[name]), verdict.PodAmount(resource, limits[name])))
		raised = append(raised, fmt.Sprintf("%q:%q", name, formatQuantity(resource, used[name]+float64(job.missingExecutors())*asked[name])))
		fitsAlone = fitsAlone && asked[name] <= limits[name]
	}
	if fitsAlone && job.State.Active() && job.refusals < briefRefusals {
		return nil
	}
	message := "The quota " + m[1] + " refuses the " + role + "'s pod: " + strings.Join(parts, "; ")
	patch := `{"spec":{"hard":{` + strings.Join(raised, ",") + `}}}`
	steps := fix.Intro("Have an administrator raise it:", fix.Command(job.kubectl()+"patch resourcequota "+m[1]+" --patch "+safetext.ShellWord(patch)))
	switch running := job.runningExecutors(); {
	case !fitsAlone:
		steps = fix.Join(steps, fix.Action("Or ask for less in each pod, or use another namespace."))
	case running > 0 && job.conf.Is(spark.KeyDynamicAllocation, "true"):
		steps = fix.Join(steps, fix.Intro("Or ask for only those that fit:", fix.Set(spark.KeyMaxExecutors, strconv.Itoa(running)).Optional()))
	case running > 0:
		steps = fix.Join(steps, fix.Intro("Or ask for only those that fit:", fix.Set(spark.KeyInstances, strconv.Itoa(running)).Optional()))
	default:
		steps = fix.Join(steps, fix.Action("Or ask for fewer executors, or wait for the namespace's other pods to end."))
	}
	return newFinding(severity, message, steps, job.refusal)
}

// parseQuotaAmounts reads a list such as requests.cpu=1,requests.memory=4Gi.
func parseQuotaAmounts(list string) evidence.Resources {
	amounts := evidence.Resources{}
	for item := range strings.SplitSeq(list, ",") {
		if name, amount, found := strings.Cut(item, "="); found {
			amounts[name] = spark.ParseQuantity(amount)
		}
	}
	return amounts
}

func quotaResource(name string) string {
	return strings.TrimPrefix(strings.TrimPrefix(name, "requests."), "limits.")
}

func formatQuantity(resource string, amount float64) string {
	if resource == spark.PodMemory || strings.Contains(resource, "storage") {
		return fmt.Sprintf("%.0fMi", amount/(1<<20)+0.49)
	}
	return formatAmount(amount)
}

// missingExecutors is at least one.
func (j podJob) missingExecutors() int {
	if j.pods == nil && j.hadExecutor || j.refusedRole() == "driver" {
		return 1
	}
	return max(int(j.conf.Number(spark.KeyInstances))-j.runningExecutors(), 1)
}

func (j podJob) listQuotas() fix.Steps {
	return fix.Intro("Ask for less, or have it raised:", fix.Command(j.kubectl()+"describe resourcequota"))
}

// setLimits covers both roles, as the quota would refuse the other next.
func (j podJob) setLimits(role, missing string) fix.Steps {
	if !strings.Contains(missing, "limits.cpu") || !strings.Contains(missing, "spark-kubernetes-") && strings.Contains(missing, " for: ") {
		return fix.Action("Give every container those amounts, in " + j.podField(role, "containers") + ".")
	}
	var steps fix.Steps
	for _, each := range []string{"driver", "executor"} {
		cores := j.conf.Get("spark." + each + ".cores")
		switch request := j.conf.Get(spark.PodKey(each, "request.cores")); {
		case each == "driver" && role == "executor":
			continue
		case j.conf == nil:
			cores = "<its cores>"
		case spark.ParseQuantity(request) > max(spark.ParseQuantity(cores), 1):
			cores = request
		case cores == "":
			cores = "1"
		}
		steps = fix.OneLine(steps, fix.Set(spark.PodKey(each, "limit.cores"), cores))
	}
	return steps
}
