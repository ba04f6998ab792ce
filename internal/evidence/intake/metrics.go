package intake

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// HasMetrics reports whether a stage of the code can have the plugin's metrics.
func HasMetrics(code *evidence.StageCode) bool {
	return code != nil && slices.ContainsFunc(code.Scopes, func(scope string) bool { return strings.Contains(scope, "Gpu") })
}

// Metric adds a stage's total of one accumulator to its cost, if it is one of those that are kept.
func Metric(cost *evidence.GPUCost, name, value string) { addMetric(cost, name, MetricValue(value)) }

func addMetric(cost *evidence.GPUCost, name string, value int64) {
	switch name {
	case "gpuSemaphoreWait":
		cost.SemaphoreWait += evidence.Millis(value)
	case "gpuTime":
		cost.Held += evidence.Millis(value)
	case "gpuSpillBlockTime", "gpuReadSpillTime", "gpuSpillToHostTime", "gpuSpillToDiskTime", "gpuReadSpillFromHostTime", "gpuReadSpillFromDiskTime":
		cost.Spill += evidence.Millis(value)
	case "gpuRetryBlockTime", "gpuRetryComputationTime":
		cost.Retry += evidence.Millis(value)
	case "gpuRetryCount", "gpuSplitAndRetryCount":
		cost.Retries += int(value)
	case mostConcurrentTasks:
		cost.Permits = max(cost.Permits, int(value))
	case "internal.metrics.input.bytesRead", "internal.metrics.shuffle.read.remoteBytesRead", "internal.metrics.shuffle.read.localBytesRead":
		cost.InputBytes += value
	}
}

// FailedTaskMetric notes what a failed task adds to one of its stage's totals.
func FailedTaskMetric(stage *evidence.Stage, name, update string) {
	switch name {
	case "gpuSemaphoreWait":
		stage.EnsureTimers().Add(evidence.WaitOfFailed, evidence.Millis(MetricValue(update)))
	case "gpuTime":
		stage.EnsureTimers().Add(evidence.HeldOfFailed, evidence.Millis(MetricValue(update)))
	}
}

// mostConcurrentTasks is a peak, where the other metrics are sums.
const mostConcurrentTasks = "gpuMaxConcurrentGpuTasks"

// MetricValue reads a count, or the milliseconds of one of the plugin's task times.
func MetricValue(text string) int64 {
	if strings.Contains(text, ":") {
		return clockTime(text)
	}
	n, _ := strconv.ParseInt(text, 10, 64)
	return max(n, 0)
}

// clockTime reads HH:MM:SS.mmm, in which the hours can pass 24 and the decimal mark follows the JVM's locale.
func clockTime(text string) int64 {
	parts := strings.Split(strings.Replace(text, ",", ".", 1), ":")
	seconds := 0.0
	for _, part := range parts {
		n, err := strconv.ParseFloat(part, 64)
		if err != nil || len(parts) != 3 || !(n >= 0 && n < 1e9) {
			return 0
		}
		seconds = 60*seconds + n
	}
	return int64(math.Round(1000 * seconds))
}

// operatorTimers has the SQL metrics that time an operator's own work. The others, such as "stream time" and a
// codegen stage's "duration", include that of the operators below it.
var operatorTimers = map[string]evidence.Timer{
	"op time":                           evidence.Operators,
	"GPU time":                          evidence.Operators,
	"GPU decode time":                   evidence.Decode,
	"buffer time":                       evidence.Input,
	"filter time":                       evidence.Input,
	"scan time":                         evidence.Input,
	"shuffle write time":                evidence.ShuffleWrite,
	"fetch wait time":                   evidence.ShuffleRead,
	"rs. shuffle write time":            evidence.PluginShuffleWrite,
	"rs. shuffle read time":             evidence.PluginShuffleRead,
	"RAPIDS shuffle shuffle write time": evidence.PluginShuffleWrite,
	"RAPIDS shuffle shuffle read time":  evidence.PluginShuffleRead,
}

// TimerOf returns the timer that an operator's SQL metric adds to, if any. The operator's name may be unknown.
func TimerOf(operator, metric string) (timer evidence.Timer, ok bool) {
	timer, ok = operatorTimers[metric]
	switch metric {
	case "scan time":
		// On the GPU it includes the wait for the GPU, and the parts that have timers of their own.
		return timer, strings.Contains(operator, "Scan") && !strings.HasPrefix(operator, "Gpu")
	case "filter time":
		// A join has a metric of the same name.
		return timer, strings.Contains(operator, "Scan")
	case "op time":
		if strings.Contains(operator, "ColumnarToRow") || strings.Contains(operator, "RowToColumnar") || operator == "HostColumnarToGpu" {
			return evidence.Transitions, true
		}
	}
	return timer, ok
}

// QueryMetrics follows the accumulators of one running query. They belong to its plan, and so count on through every
// job and attempt that runs the same operators: a stage's share is what it added. Its zero value is ready.
type QueryMetrics struct {
	timers map[int64]*planTimer
	totals map[int64]int64
}

type planTimer struct {
	timer evidence.Timer
	// perMilli is how many of its units make a millisecond.
	perMilli int64
	// node is its operator's place in the latest plan, or negative.
	node int
}

// SQLMetric is how Spark declares a metric.
type SQLMetric struct {
	Name string
	ID   int64  `json:"accumulatorId"`
	Type string `json:"metricType"`
}

// NewPlan comes before the metrics of a plan are declared.
func (m *QueryMetrics) NewPlan() {
	for _, t := range m.timers {
		t.node = -1
	}
}

// Declare notes the metrics of the node at a place in the plan, counted parents first. Adaptive execution declares
// those of subqueries with no operator, and a negative place.
func (m *QueryMetrics) Declare(operator string, node int, metrics []SQLMetric) {
	for _, metric := range metrics {
		timer, ok := TimerOf(operator, metric.Name)
		if !ok {
			continue
		}
		// A reused exchange repeats the operators that it reuses.
		known := m.timers[metric.ID]
		if known != nil && (node < 0 || known.node >= 0) {
			continue
		}
		declared := planTimer{timer: timer, node: node}
		switch metric.Type {
		case "timing":
			declared.perMilli = 1
		case "nsTiming":
			declared.perMilli = 1e6
		default:
			continue
		}
		if m.timers == nil {
			m.timers = map[int64]*planTimer{}
		}
		if known == nil {
			m.timers[metric.ID] = new(declared)
		} else {
			*known = declared
		}
	}
}

// Read takes an accumulator's value at the end of an attempt of a stage.
func (m *QueryMetrics) Read(stage *evidence.Stage, id int64, name, value string) {
	switch name {
	case "internal.metrics.input.recordsRead":
		stage.InputRows += MetricValue(value)
	case "internal.metrics.input.bytesRead":
		stage.InputBytes += MetricValue(value)
	case "internal.metrics.jvmGCTime":
		stage.GCTime += evidence.Millis(MetricValue(value))
	}
	switch t := m.timers[id]; {
	case t != nil:
		stage.EnsureTimers().Add(t.timer, evidence.Millis(m.growth(id, MetricValue(value)/t.perMilli)))
	case stage.Cost == nil:
	case strings.HasPrefix(name, "gpu") && name != mostConcurrentTasks && id != 0:
		// Spark lists one of these only for a stage that added to it, so one that has not grown has begun afresh.
		if MetricValue(value) <= m.totals[id] {
			delete(m.totals, id)
		}
		addMetric(stage.Cost, name, m.growth(id, MetricValue(value)))
	default:
		Metric(stage.Cost, name, value)
	}
}

func (m *QueryMetrics) growth(id, total int64) int64 {
	growth := max(total-m.totals[id], 0)
	if m.totals == nil {
		m.totals = map[int64]int64{}
	}
	m.totals[id] += growth
	return growth
}

// NodeTimes returns the time of each operator that has any, by its place in the latest plan.
func (m *QueryMetrics) NodeTimes() []evidence.Millis {
	nodes := NodeTimers{}
	for id, t := range m.timers {
		nodes.Add(t.node, t.timer, evidence.Millis(m.totals[id]))
	}
	return nodes.Times()
}

// OperatorTime is one operator's own time. Where a scan has an "op time", from 25.10, that includes its other timers.
func OperatorTime(t *evidence.Timers) evidence.Millis {
	return max(t.Of(evidence.Operators)+t.Of(evidence.Transitions), t.Of(evidence.Input)+t.Of(evidence.Decode)+t.Shuffle())
}
