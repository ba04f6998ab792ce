package logtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Conf is Spark settings.
type Conf map[string]string

// With returns a copy with more settings, given as keys and values in turn.
func (c Conf) With(pairs ...string) Conf {
	more := Conf{}
	maps.Copy(more, c)
	for i := 0; i < len(pairs); i += 2 {
		more[pairs[i]] = pairs[i+1]
	}
	return more
}

// The usual set-ups: a cluster with no GPU, one that schedules GPUs, and one on which the plugin has loaded too.
var (
	Cluster   = Conf{"spark.master": "spark://master.example:7077", "spark.executor.cores": "4"}
	Scheduled = Cluster.With("spark.executor.resource.gpu.amount", "1", "spark.task.resource.gpu.amount", "0.25")
	Loaded    = Scheduled.With("spark.plugins", "com.nvidia.spark.SQLPlugin", "spark.rapids.driver.user.timezone", "Z")
)

// AppID is the id of every synthetic application, and Start the time at which it starts.
const (
	AppID       = "app-20260105100000-0001"
	Start int64 = 1767607200000
)

// Object is a JSON object.
type Object = map[string]any

// Log is a SYNTHETIC event log, in which one stage runs at a time.
type Log struct {
	text                         strings.Builder
	Now                          int64
	queries, jobs, stages, tasks int
	accumulators                 int
	executors                    []string
	// Properties are those of every job from now on.
	Properties Conf
}

// NewLog starts an application with one executor, which has the GPUs that the settings ask for.
func NewLog(conf Conf) *Log { return newLogAt(Start, conf) }

func newLogAt(start int64, conf Conf) *Log {
	l := &Log{Now: start}
	l.Event("LogStart", Object{"Spark Version": "3.5.5"})
	l.Event("EnvironmentUpdate", Object{"Spark Properties": conf, "JVM Information": Object{"Scala Version": "version 2.12.18"}})
	l.Event("ApplicationStart", Object{"App ID": AppID, "App Name": cmp.Or(conf["spark.app.name"], "synthetic"), "Timestamp": l.Now})
	gpus, _ := strconv.Atoi(conf["spark.executor.resource.gpu.amount"])
	return l.Executor("1", "gpu", gpus)
}

// Event appends any event, with its name first as Spark writes it.
func (l *Log) Event(name string, fields Object) *Log {
	rest, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	fmt.Fprintf(&l.text, "{\"Event\":\"SparkListener%s\",%s\n", name, rest[1:])
	return l
}

// Executor adds an executor with so many addresses of a resource.
func (l *Log) Executor(id, resource string, amount int) *Log {
	l.executors = append(l.executors, id)
	resources := Object{}
	if amount > 0 {
		resources[resource] = Object{"addresses": strings.Split("0123456789", "")[:amount]}
	}
	return l.Event("ExecutorAdded", Object{"Timestamp": l.Now, "Executor ID": id, "Executor Info": Object{"Total Cores": 4, "Resources": resources}})
}

// Wait lets milliseconds pass.
func (l *Log) Wait(ms int64) *Log {
	l.Now += ms
	return l
}

// Node makes a plan node. Its text follows its name after a "|".
func Node(name string, children ...Object) Object {
	name, text, _ := strings.Cut(name, "|")
	return Object{"nodeName": name, "simpleString": name + " " + text, "children": children}
}

// Chain makes a plan of nodes that each have the next as their child.
func Chain(names ...string) Object {
	if len(names) == 1 {
		return Node(names[0])
	}
	return Node(names[0], Chain(names[1:]...))
}

// Stage is a stage of one task on executor 1, unless it has Tasks.
type Stage struct {
	Name, Details   string
	Scopes          []string
	Millis          int64
	Barrier, Cached bool
	// Python makes it PySpark's RDD code.
	Python bool
	// Failures are the exceptions of attempts, of a millisecond each, before the last.
	Failures []string
	// Reason is the message with which an aborted stage ends its job, if that is not the last of its Failures.
	Reason string
	// Aborted leaves out the last attempt, Hangs its end, and Unlogged everything after the job's start.
	Aborted, Hangs, Unlogged bool

	// Delay passes between its submission and its first task.
	Delay int64
	// Tasks are the lengths of tasks that run on every executor, or only On some.
	Tasks []int64
	On    []string
	// These are sums over its Tasks.
	Overhead, GPUWait, GPUHeld, InputBytes int64
	// Timers are declared in its query's plan. Accumulables are any further totals.
	Timers       []Timer
	Accumulables []Object
}

// Query is a SQL execution of one job.
type Query struct {
	Description string
	Plan        Object
	Settings    Conf
	// Error is the message with which it ends, whatever its job does.
	Error string
	// Nested runs within it, after its own stages.
	Nested []Query
	Stages []Stage
}

// GPUQuery is a query wholly on the GPU.
func GPUQuery(ms int64) Query {
	scopes := []string{"GpuColumnarToRow", "GpuFilter", "GpuScan parquet "}
	return Query{Description: "on the GPU", Plan: Chain(scopes...), Stages: []Stage{{Scopes: scopes, Millis: ms}}}
}

// CPUQuery is a query wholly on the CPU.
func CPUQuery(ms int64) Query {
	return Query{
		Description: "on the CPU", Plan: Chain("WholeStageCodegen (1)", "Filter", "Scan parquet "),
		Stages: []Stage{{Scopes: []string{"WholeStageCodegen (1)", "Scan parquet "}, Millis: ms}},
	}
}

// Query runs a query.
func (l *Log) Query(q Query) *Log { return l.query(q, l.queries) }

func (l *Log) query(q Query, root int) *Log {
	id := l.queries
	l.queries++
	q.Stages = l.declareTimers(q)
	l.Event("SQLExecutionStart", Object{
		"executionId": id, "rootExecutionId": root, "description": q.Description, "time": l.Now, "sparkPlanInfo": q.Plan, "modifiedConfigs": q.Settings,
	})
	if len(q.Stages) > 0 && !l.job(q.Settings.With("spark.sql.execution.id", strconv.Itoa(id)), q.Stages) {
		return l
	}
	for _, nested := range q.Nested {
		l.query(nested, root)
	}
	return l.Event("SQLExecutionEnd", Object{"executionId": id, "time": l.Now, "errorMessage": cmp.Or(q.Error, reasonOf(q.Stages))})
}

// Job runs a job outside SQL.
func (l *Log) Job(description string, stages ...Stage) *Log {
	l.job(Conf{"spark.job.description": description}, stages)
	return l
}

func (l *Log) job(properties Conf, stages []Stage) (ended bool) {
	var infos []Object
	for _, s := range stages {
		rdds := []Object{{"Barrier": s.Barrier, "Storage Level": Object{"Use Memory": s.Cached}}}
		if s.Python {
			rdds = append(rdds, Object{"Name": "PythonRDD"})
		}
		for _, scope := range s.Scopes {
			rdds = append(rdds, Object{"Scope": fmt.Sprintf(`{"id":"1","name":%q}`, scope)})
		}
		infos = append(infos, Object{"Stage ID": l.stages, "Stage Name": cmp.Or(s.Name, "collect at job.py:1"), "Details": s.Details, "RDD Info": rdds})
		if s.Tasks != nil {
			infos[len(infos)-1]["Number of Tasks"] = len(s.Tasks)
		}
		l.stages++
	}
	maps.Copy(properties, l.Properties)
	l.jobs++
	l.Event("JobStart", Object{"Job ID": l.jobs - 1, "Submission Time": l.Now, "Stage Infos": infos, "Properties": properties})
	result := Object{"Result": "JobSucceeded"}
	for i, s := range stages {
		if s.Unlogged {
			return false
		}
		info := infos[i]
		info["Submission Time"] = l.Now
		l.Event("StageSubmitted", Object{"Stage Info": info})
		l.Now += s.Delay
		for _, failure := range s.Failures {
			// Spark's description is the outermost message, without the stack.
			head, _, _ := strings.Cut(failure, "\n\tat ")
			class, description, _ := strings.Cut(head, ": ")
			l.task(info, 1, Object{"Reason": "ExceptionFailure", "Class Name": class, "Description": description, "Full Stack Trace": failure})
		}
		switch {
		case s.Hangs:
			l.task(info, s.Millis, nil)
			l.Executor("late", "gpu", 0)
			return false
		case s.Aborted:
			info["Failure Reason"] = reasonOf(stages)
			result = jobFailed(reasonOf(stages))
		case s.Tasks != nil:
			l.runTasks(info, s)
		default:
			l.task(info, s.Millis, Object{"Reason": "Success"})
		}
		info["Completion Time"] = l.Now
		info["Number of Tasks"] = max(len(s.Tasks), 1)
		if totals := l.accumulables(s); totals != nil {
			info["Accumulables"] = totals
		}
		l.Event("StageCompleted", Object{"Stage Info": info})
	}
	l.Event("JobEnd", Object{"Job ID": l.jobs - 1, "Completion Time": l.Now, "Job Result": result})
	return true
}

const cancelled = "Job 0 cancelled as part of cancellation of all jobs"

func jobFailed(reason string) Object {
	return Object{"Result": "JobFailed", "Exception": Object{"Message": reason}}
}

// reasonOf is empty unless a stage is aborted.
func reasonOf(stages []Stage) string {
	for _, s := range stages {
		switch {
		case !s.Aborted:
		case s.Reason == "" && len(s.Failures) > 0:
			return "Job aborted due to stage failure: Task 0 in stage 0.0 failed 4 times, most recent failure: " +
				"Lost task 0.3 in stage 0.0 (TID 3) (worker.example executor 1): " + s.Failures[len(s.Failures)-1]
		default:
			return cmp.Or(s.Reason, cancelled)
		}
	}
	return ""
}

// Failing returns the query with the task of its first stage ending in an exception.
func (q Query) Failing(exception string) Query {
	q.Stages = []Stage{q.Stages[0]}
	q.Stages[0].Failures = []string{exception}
	q.Stages[0].Aborted = true
	return q
}

// Stopped returns the query with its first stage called off for a reason.
func (q Query) Stopped(reason string) Query {
	q.Stages = []Stage{q.Stages[0]}
	q.Stages[0].Reason = reason
	q.Stages[0].Aborted = true
	return q
}

func (l *Log) task(stage Object, ms int64, outcome Object) {
	info := Object{"Task ID": l.tasks, "Index": 0, "Executor ID": "1", "Launch Time": l.Now, "Finish Time": 0}
	l.tasks++
	l.Event("TaskStart", Object{"Stage ID": stage["Stage ID"], "Task Info": info})
	l.Now += ms
	info["Finish Time"] = l.Now
	if outcome != nil {
		l.Event("TaskEnd", Object{"Stage ID": stage["Stage ID"], "Task Info": info, "Task End Reason": outcome})
	}
}

// String is the log so far, as that of a running application.
func (l *Log) String() string { return l.text.String() }

// End ends the application, and returns its log.
func (l *Log) End() string { return l.Event("ApplicationEnd", Object{"Timestamp": l.Now}).String() }

// Without drops a log's lines that hold the text.
func Without(log, text string) string {
	var kept strings.Builder
	for line := range strings.Lines(log) {
		if !strings.Contains(line, text) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// Lines of the plugin, for SYNTHETIC driver logs.
const (
	Banner   = "26/01/05 10:00:00 WARN RapidsPluginUtils: RAPIDS Accelerator 25.04.0 using cudf 25.04.0, private revision 74d8\n"
	Enabled  = Banner + "26/01/05 10:00:00 WARN RapidsPluginUtils: RAPIDS Accelerator is enabled, to disable GPU support set `spark.rapids.sql.enabled` to false.\n"
	Override = "26/01/05 10:00:01 WARN GpuOverrides: \n"
)

// Task is a task of a Wide stage. It begins so many milliseconds into it.
type Task struct {
	Executor     string
	Begin, Lasts int64
}

// Wide is a SYNTHETIC stage of many tasks, in a job of its own.
type Wide struct {
	Scopes  []string
	Tasks   []Task
	Profile int
	Barrier bool
	// Metrics are the totals of its accumulators, by name.
	Metrics map[string]any
	// Properties are its job's.
	Properties Conf
	// Waits is for how long a stage with no task stays before it is cancelled.
	Waits int64
}

// InTurn returns tasks that an executor runs so many at a time.
func InTurn(executor string, tasks, atOnce int, lasts int64) (all []Task) {
	for i := range tasks {
		all = append(all, Task{executor, int64(i/atOnce) * lasts, lasts})
	}
	return all
}

// Wide runs the stage.
func (l *Log) Wide(s Wide) *Log {
	rdds := []Object{{"Barrier": s.Barrier}}
	metrics := []Object{}
	for _, scope := range s.Scopes {
		rdds = append(rdds, Object{"Scope": fmt.Sprintf(`{"id":"1","name":%q}`, scope)})
	}
	for name, value := range s.Metrics {
		metrics = append(metrics, Object{"Name": name, "Value": value})
	}
	start := l.Now
	stage := Object{
		"Stage ID": l.stages, "Stage Name": "collect at job.py:1", "RDD Info": rdds, "Number of Tasks": cmp.Or(len(s.Tasks), 8),
		"Resource Profile Id": s.Profile, "Submission Time": start,
	}
	l.Event("JobStart", Object{"Job ID": l.jobs, "Submission Time": start, "Stage Infos": []Object{stage}, "Properties": s.Properties})
	l.Event("StageSubmitted", Object{"Stage Info": stage})
	l.Now += s.Waits
	byEnd := func(a, b Task) int { return cmp.Compare(a.Begin+a.Lasts, b.Begin+b.Lasts) }
	for i, task := range slices.SortedStableFunc(slices.Values(s.Tasks), byEnd) {
		l.Now = start + task.Begin + task.Lasts
		info := Object{"Task ID": l.tasks + i, "Index": i, "Executor ID": task.Executor, "Launch Time": start + task.Begin, "Finish Time": l.Now}
		l.Event("TaskStart", Object{"Stage ID": l.stages, "Task Info": info})
		l.Event("TaskEnd", Object{"Stage ID": l.stages, "Task Info": info, "Task End Reason": Object{"Reason": "Success"}})
	}
	stage["Completion Time"] = l.Now
	stage["Accumulables"] = metrics
	result := Object{"Result": "JobSucceeded"}
	if len(s.Tasks) == 0 {
		stage["Failure Reason"] = cancelled
		result = jobFailed(cancelled)
	}
	l.Event("StageCompleted", Object{"Stage Info": stage})
	l.Event("JobEnd", Object{"Job ID": l.jobs, "Completion Time": l.Now, "Job Result": result})
	l.stages++
	l.jobs++
	l.tasks += len(s.Tasks)
	return l
}

// ExecutorOn adds an executor of four cores that holds the GPUs of a host.
func (l *Log) ExecutorOn(id, host string, gpus ...string) *Log {
	info := Object{"Host": host, "Total Cores": 4, "Resources": Object{"gpu": Object{"addresses": gpus}}}
	return l.Event("ExecutorAdded", Object{"Timestamp": l.Now, "Executor ID": id, "Executor Info": info})
}

// Remove removes an executor.
func (l *Log) Remove(id, reason string) *Log {
	return l.Event("ExecutorRemoved", Object{"Timestamp": l.Now, "Executor ID": id, "Removed Reason": reason})
}
