package pipeline_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func operatorTimes(queries ...report.Query) map[string]evidence.Millis {
	times := map[string]evidence.Millis{}
	for _, q := range queries {
		for op := range q.AllOperators() {
			if op.TaskTime > 0 {
				times[op.Name] += op.TaskTime
			}
		}
	}
	return times
}

// timedQuery is SYNTHETIC. Its plan has nodes that a report leaves out before those that have times.
func timedQuery(scale int64) lt.Query {
	q := lt.GPUQuery(0).WithStage(func(s *lt.Stage) {
		s.Tasks = lt.Tasks(4, 1000*scale)
		s.Timers = []lt.Timer{
			{Operator: "GpuColumnarToRow", Metric: "op time", Millis: 10 * scale},
			{Operator: "GpuColumnarToRow", Metric: "stream time", Millis: 3000 * scale},
			{Operator: "GpuRowToColumnar", Metric: "op time", Millis: 20 * scale},
			{Operator: "WholeStageCodegen (1)", Metric: "duration", Millis: 900 * scale},
			{Operator: "Scan text", Metric: "scan time", Millis: 30 * scale},
			{Operator: "GpuFilter", Metric: "op time", Millis: 40 * scale},
		}
	})
	q.Plan = lt.Node("GpuColumnarToRow", lt.Node("GpuUnion",
		lt.Chain("ReusedExchange", "GpuColumnarExchange", "GpuRange"),
		lt.Chain("GpuRowToColumnar", "WholeStageCodegen (1)", "Filter", "InputAdapter", "Scan text"),
		lt.Chain("GpuFilter", "GpuRange")))
	return q
}

func TestAnOperatorHasOnlyItsOwnTime(t *testing.T) {
	for release, want := range map[string]map[string]evidence.Millis{
		"25.08.0": {"GpuColumnarToRow": 10, "GpuRowToColumnar": 20, "Scan text": 30, "GpuFilter": 40},
		// An upload's time then includes the CPU operators that feed it.
		"25.10.0": {"GpuColumnarToRow": 10, "Scan text": 30, "GpuFilter": 40},
	} {
		q := lt.Check(t, lt.NewLog(lt.Loaded).WithPlugin(release).Query(timedQuery(1)).End()).Queries[0]
		if diff := cmp.Diff(want, operatorTimes(q)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", release, diff)
		}
		if got, want := q.Plans[0].TimesIncludeWaiting, release == "25.10.0"; got != want {
			t.Errorf("%s: TimesIncludeWaiting is %t, want %t", release, got, want)
		}
	}
}

func TestQueriesOfOneShapeKeepTheirOwnTimes(t *testing.T) {
	untimed := timedQuery(1).WithStage(func(s *lt.Stage) { s.Timers = nil })
	r := lt.Check(t, lt.NewLog(lt.Loaded).WithPlugin("25.08.0").Query(timedQuery(1)).Query(timedQuery(2)).Query(untimed).End())
	for i, want := range []evidence.Millis{40, 80, 0} {
		if got := operatorTimes(r.Queries[i])["GpuFilter"]; got != want {
			t.Errorf("query %d: GpuFilter took %d, want %d", i, got, want)
		}
	}
}

func TestOperatorTimesAddUpOverBatchesAndRuns(t *testing.T) {
	const runs = 300
	for name, settings := range map[string]lt.Conf{"runs": nil, "batches": {"sql.streaming.queryId": "s"}} {
		log := lt.NewLog(lt.Loaded).WithPlugin("25.08.0")
		for range runs {
			q := timedQuery(1)
			q.Settings = settings
			log.Query(q).Wait(60_000)
		}
		request := lt.Request(log.End())
		request.Retention.Budget = 10 << 10
		r := lt.Report(t, request)
		if got := operatorTimes(r.Queries...)["GpuFilter"]; got != 40*runs || len(r.Queries) == runs {
			t.Errorf("%s: GpuFilter took %d in %d queries, want %d in fewer than %d", name, got, len(r.Queries), 40*runs, runs)
		}
	}
}

func TestAReusedOperatorHasItsTimeWhereItIsShown(t *testing.T) {
	scan := lt.Node("GpuScan parquet ")
	q := lt.GPUQuery(0).WithStage(func(s *lt.Stage) {
		s.Tasks = lt.Tasks(1, 1000)
		s.Timers = []lt.Timer{{Operator: "GpuScan parquet ", Metric: "buffer time", Millis: 500}}
	})
	q.Plan = lt.Node("GpuUnion", lt.Node("ReusedExchange", scan), lt.Node("GpuColumnarExchange", scan))
	got := operatorTimes(lt.Check(t, lt.NewLog(lt.Loaded).WithPlugin("25.08.0").Query(q).End()).Queries...)
	if diff := cmp.Diff(map[string]evidence.Millis{"GpuScan parquet": 500}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestOnlyStagesThatTheRunWaitedForAreCritical(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(10_000))
	// The second query runs within the time of the first, and the third after both.
	r := lt.Check(t, log.Wait(-8000).Query(lt.CPUQuery(2000)).Wait(7000).Query(lt.GPUQuery(1000)).End())
	for i, want := range []bool{true, false, true} {
		if got := r.Queries[i].Stages[0].Critical; got != want {
			t.Errorf("the stage of query %d: Critical is %t, want %t", i, got, want)
		}
	}
}
