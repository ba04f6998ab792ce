package merge

import (
	"reflect"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// notSummed has each field of merged work that is not a sum of its runs, and says why that is right. A new field fails
// the tests here until it is either added up or listed.
var notSummed = map[string]string{
	"Query.Labels": inKey, "Query.Failure": inKey, "Query.Plan": inKey, "Query.FirstPlan": inKey,
	"Query.Enabled": inKey, "Query.LegacyParser": inKey, "Query.PluginSetLate": inKey, "Query.Session": inKey,
	"Query.ID": ofFirst, "Query.Root": ofFirst, "Query.Start": ofFirst, "Query.Origin": ofFirst,
	"Query.End": extreme, "Query.Merged": listed,

	"Job.Labels": inKey, "Job.Failure": inKey, "Job.InSQL": inKey, "Job.Query": inKey,
	"Job.ID": ofFirst, "Job.Start": ofFirst, "Job.End": extreme, "Job.Merged": listed, "Job.Pending": unsettled,

	"Stage.Code": inKey, "Stage.Profile": inKey, "Stage.Final": inKey, "Stage.Done": inKey,
	"Stage.ID": ofFirst, "Stage.Job": ofFirst, "Stage.Origin": ofFirst,
	"Stage.Start": extreme, "Stage.End": extreme, "Stage.Longest": extreme, "GPUCost.Permits": extreme,
	"Stage.Spans": listed, "Stage.Busy": listed, "Stage.Pauses": unsettled, "Stage.Merged": listed,
	"Stage.Median": "it is the mean of theirs", "Stage.InFlight": unsettled,
	"Stage.RunningTime": unsettled, "Stage.AtBarrier": unsettled, "Stage.OOM": unsettled,
	"ExecutorWork.ID": ofFirst, "ExecutorWork.RunningTime": unsettled, "TaskGroup.Attempt": unsettled,
}

const (
	inKey     = "runs that differ in it are not merged"
	ofFirst   = "the first run's stands for all"
	extreme   = "it is the least or the greatest"
	listed    = "Merged has that of each run"
	unsettled = "a run that has it is not merged"
)

// numbers calls visit for each field that must be a sum, and makes the structs and lists that hold such fields.
func numbers(t *testing.T, value reflect.Value, visit func(name string, field reflect.Value)) {
	t.Helper()
	for info, field := range value.Fields() {
		name := value.Type().Name() + "." + info.Name
		switch {
		case notSummed[name] != "":
		case field.Type() == reflect.TypeFor[*evidence.Timers]():
			// Its sums are private, so one goes through visit as a number.
			timers := value.Addr().Interface().(*evidence.Stage).EnsureTimers()
			sum := timers.Of(evidence.Input)
			visit(name, reflect.ValueOf(&sum).Elem())
			timers.Add(evidence.Input, sum-timers.Of(evidence.Input))
		case field.Type() == reflect.TypeFor[[]evidence.Millis]():
			if field.Len() == 0 {
				field.Set(reflect.MakeSlice(field.Type(), 1, 1))
			}
			visit(name, field.Index(0))
		case field.CanInt():
			visit(name, field)
		case field.Kind() == reflect.Pointer && field.Type().Elem().Kind() == reflect.Struct:
			if field.IsNil() {
				field.Set(reflect.New(field.Type().Elem()))
			}
			numbers(t, field.Elem(), visit)
		case field.Kind() == reflect.Slice && field.Type().Elem().Kind() == reflect.Struct:
			if field.Len() == 0 {
				field.Set(reflect.MakeSlice(field.Type(), 1, 1))
			}
			numbers(t, field.Index(0), visit)
		default:
			t.Errorf("%s cannot be added up; want it in the key, and in notSummed", name)
		}
	}
}

func TestMergingForgetsNoField(t *testing.T) {
	eachNumber := func(r *run, visit func(string, reflect.Value)) {
		for _, record := range []any{r.queries[0], r.jobs[0].Job, r.jobs[0].stages[0].Stage} {
			numbers(t, reflect.ValueOf(record).Elem(), visit)
		}
	}
	runWith := func(n int64) *run {
		r := &run{
			queries: []*evidence.Query{{}},
			jobs:    []*job{{Job: &evidence.Job{}, stages: []*stage{{Stage: &evidence.Stage{}}}}},
		}
		eachNumber(r, func(_ string, field reflect.Value) { field.SetInt(n) })
		return r
	}
	merged := runWith(2)
	merged.absorb(runWith(3), evidence.NewApp())
	eachNumber(merged, func(name string, field reflect.Value) {
		if got := field.Int(); got != 5 {
			t.Errorf("%s of runs with 2 and 3 is %d, want 5", name, got)
		}
	})
}
