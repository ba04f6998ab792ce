package eventlog

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/intake"
	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
)

// attemptTimes is what the tasks of a stage's running attempt have shown, to be set against its totals.
type attemptTimes struct {
	// succeeded is the time of the tasks that ended well, and runOfFailed the run time of the others.
	succeeded, runOfFailed evidence.Millis
}

// An accumulable has a Value in a stage's event, and an Update in a task's. Either can be a number or a string.
type accumulable struct {
	ID            int64
	Name          string
	Value, Update quickjson.Raw
}

// textOf is valid until the next call.
func (d *decoder) textOf(value quickjson.Raw) string {
	d.buffer = value.AppendText(d.buffer[:0])
	return unsafeString(d.buffer)
}

// readMetrics takes the metrics from an attempt's totals, which spares reading them from every task.
func (r *Reader) readMetrics(stage *evidence.Stage, totals []accumulable) {
	// Spark lists its own metrics for any stage that ran a task, so with none the plugin's are not known to be zero.
	if len(totals) == 0 {
		return
	}
	if stage.Cost == nil && intake.HasMetrics(stage.Code) {
		stage.Cost = &evidence.GPUCost{}
	}
	metrics := r.metrics[stage.Query()]
	if metrics == nil {
		metrics = &intake.QueryMetrics{}
	}
	attempt := r.tasks.of(stage).attempt
	for _, total := range totals {
		value := r.decoder.textOf(total.Value)
		if total.Name == "internal.metrics.executorRunTime" {
			run := evidence.Millis(intake.MetricValue(value)) - attempt.runOfFailed
			stage.EnsureTimers().Add(evidence.Overhead, attempt.succeeded-max(run, 0))
		}
		metrics.Read(stage, total.ID, total.Name, value)
	}
}

// readFailedTask notes what a failed task will add to its stage's totals: Spark's own metrics and the plugin's task
// metrics count failed tasks too, where SQL metrics do not.
func (r *Reader) readFailedTask(stage *evidence.Stage, e *failedTaskEvent) {
	r.tasks.of(stage).attempt.runOfFailed += e.Metrics.RunTime
	for _, added := range e.Info.Accumulables {
		intake.FailedTaskMetric(stage, added.Name, r.decoder.textOf(added.Update))
	}
}

// declareMetrics notes which accumulators time the operators of a query's latest plan.
func (r *Reader) declareMetrics(q *evidence.Query, root *planInfo) {
	if q.End != 0 {
		return
	}
	if r.metrics[q] == nil {
		r.metrics[q] = &intake.QueryMetrics{}
	}
	metrics := r.metrics[q]
	metrics.NewPlan()
	place := 0
	var declare func(node *planInfo, reused bool)
	declare = func(node *planInfo, reused bool) {
		if node.isMissing() {
			return
		}
		// What lies under a Reused node repeats operators that can come later in the plan, and the time is theirs.
		if reused {
			metrics.Declare(node.Name, -1, node.Metrics)
		} else {
			metrics.Declare(node.Name, place, node.Metrics)
		}
		place++
		for i := range node.Children {
			declare(&node.Children[i], reused || strings.HasPrefix(node.Name, "Reused"))
		}
	}
	declare(root, false)
}

type subqueryMetricsEvent struct {
	ID      int                `json:"executionId"`
	Metrics []intake.SQLMetric `json:"sqlPlanMetrics"`
}

func (r *Reader) subqueryMetrics(e *subqueryMetricsEvent) {
	if metrics := r.metrics[r.queries.get(e.ID)]; metrics != nil {
		metrics.Declare("", -1, e.Metrics)
	}
}
