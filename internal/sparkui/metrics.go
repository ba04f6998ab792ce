package sparkui

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/intake"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const nanosPerMilli = 1e6

// operatorTimer is the total of one SQL metric of one operator.
type operatorTimer struct {
	operator string
	timer    evidence.Timer
	time     evidence.Millis
	// node is the operator's place in the plan. stage is that of its longest task, or -1: the API names none for one task.
	node, stage int
}

// A time is "548 ms" for one task, and for several "total (min, med, max (stageId: taskId))\n4.7 m (… (stage 37.0: task 12))".
var (
	formattedTime = lazy.Regexp(`(?m)^(\d{1,9}(?:\.\d+)?) (ms|s|m|h)\b(?:.*\(stage (\d{1,9})\.)?`)
	millisPerUnit = map[string]float64{"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000}
)

// timersOf reads the metrics of the node at a place in the plan.
func timersOf(n *graphNode, operator string, place int) (timers []operatorTimer) {
	for _, metric := range n.Metrics {
		timer, isTimer := intake.TimerOf(n.NodeName, metric.Name)
		if !isTimer {
			continue
		}
		m := formattedTime().FindStringSubmatch(metric.Value)
		if m == nil {
			continue
		}
		amount, _ := strconv.ParseFloat(m[1], 64) // The pattern allows only numbers.
		stage, _ := strconv.Atoi(cmp.Or(m[3], "-1"))
		time := evidence.Millis(math.Round(amount * millisPerUnit[m[2]]))
		timers = append(timers, operatorTimer{operator: strings.TrimSpace(operator), timer: timer, time: time, node: place, stage: stage})
	}
	return timers
}

func nodeTimes(timers []operatorTimer) []evidence.Millis {
	nodes := intake.NodeTimers{}
	for _, t := range timers {
		nodes.Add(t.node, t.timer, t.time)
	}
	return nodes.Times()
}

// shareTimers gives a query's operator times to those of its stages that have ended. The API has only the query's
// totals, so what the stage that it names cannot have taken goes to the others with that operator, by their task time.
func shareTimers(timers []operatorTimer, stages []*evidence.Stage) {
	const anyOperator = ""
	type kind struct {
		operator string
		oneTask  bool
	}
	byID := map[int]*evidence.Stage{}
	byKind := map[kind][]*evidence.Stage{}
	for _, s := range stages {
		byID[s.ID] = s
		for _, scope := range append([]string{anyOperator}, s.Code.Scopes...) {
			k := kind{operator: strings.TrimSpace(scope)}
			byKind[k] = append(byKind[k], s)
			if s.Succeeded == 1 {
				k.oneTask = true
				byKind[k] = append(byKind[k], s)
			}
		}
	}
	unplaced := map[kind]*evidence.Timers{}
	for _, t := range timers {
		named := byID[t.stage]
		// A stage has Spark's own shuffle times, unrounded.
		if t.timer == evidence.ShuffleWrite || t.timer == evidence.ShuffleRead || named != nil && named.End == 0 {
			continue
		}
		if named != nil {
			taken := min(t.time, named.TaskTime)
			named.EnsureTimers().Add(t.timer, taken)
			t.time -= taken
			if t.time == 0 {
				continue
			}
		}
		k := kind{operator: t.operator, oneTask: t.stage < 0}
		// Not every operator has a scope.
		if byKind[kind{operator: t.operator}] == nil && t.time > 0 {
			k.operator = anyOperator
		}
		k.oneTask = k.oneTask && byKind[k] != nil
		unplaced[k] = cmp.Or(unplaced[k], &evidence.Timers{})
		unplaced[k].Add(t.timer, t.time)
	}
	for k, sums := range unplaced {
		shareByTaskTime(sums, byKind[k])
	}
}

func shareByTaskTime(sums *evidence.Timers, stages []*evidence.Stage) {
	var all evidence.Millis
	for _, s := range stages {
		all += s.Time()
	}
	for _, s := range stages {
		if s.End != 0 && all > 0 {
			s.EnsureTimers().AddShare(sums, float64(s.Time())/float64(all))
		}
	}
}

// addTimers takes an attempt's own times. A stage's totals count failed and running tasks too, which are taken out.
func addTimers(out *evidence.Stage, a *stageAttempt) {
	overhead := a.taskTime()
	write := a.ShuffleWriteTime
	read := a.ShuffleFetchWaitTime
	for _, task := range a.Tasks {
		overhead += task.TaskMetrics.ExecutorRunTime
		write -= task.TaskMetrics.ShuffleWriteMetrics.WriteTime
		read -= task.TaskMetrics.ShuffleReadMetrics.FetchWaitTime
		if task.Status == running {
			continue
		}
		overhead -= task.Duration
		out.FailedTime += max(task.Duration, 0)
		for _, metric := range task.AccumulatorUpdates {
			intake.FailedTaskMetric(out, metric.Name, metric.Update)
		}
	}
	// While an attempt runs, its totals and its executors' lag behind by different amounts.
	if a.Status == active || a.ExecutorRunTime == nil {
		return
	}
	out.EnsureTimers().Add(evidence.Overhead, overhead-*a.ExecutorRunTime)
	out.EnsureTimers().Add(evidence.ShuffleWrite, evidence.Millis(write/nanosPerMilli))
	out.EnsureTimers().Add(evidence.ShuffleRead, read)
}

// addPluginMetrics reads the plugin's task metrics and the operators' times into the stages.
func (p *Poller) addPluginMetrics(stages []*evidence.Stage) {
	type ending struct {
		stage   *evidence.Stage
		attempt *stageAttempt
	}
	var endings []ending
	ofQuery := map[*evidence.Query][]*evidence.Stage{}
	for _, s := range stages {
		ofQuery[s.Query()] = append(ofQuery[s.Query()], s)
		for i := range p.stages[s.ID].attempts {
			if s.Cost != nil {
				endings = append(endings, ending{stage: s, attempt: &p.stages[s.ID].attempts[i]})
			}
		}
	}
	// Totals count on from one job of a query to the next.
	slices.SortStableFunc(endings, func(a, b ending) int { return cmp.Compare(a.attempt.CompletionTime, b.attempt.CompletionTime) })
	totals := map[*evidence.Query]*intake.QueryMetrics{}
	for _, e := range endings {
		q := e.stage.Query()
		if q == nil || totals[q] == nil {
			totals[q] = &intake.QueryMetrics{}
		}
		for _, metric := range e.attempt.AccumulatorUpdates {
			totals[q].Read(e.stage, metric.ID, metric.Name, metric.Value)
		}
	}
	for _, q := range p.queries {
		if len(q.timers) > 0 {
			shareTimers(q.timers, ofQuery[&q.Query])
		}
		for _, s := range ofQuery[&q.Query] {
			if s.InFlight != nil {
				addInputSoFar(q.scans, s)
			}
		}
	}
}
