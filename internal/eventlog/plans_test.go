package eventlog

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// planEvent is synthetic. Its plan is one aggregate, whose result only the description names.
func planEvent(kind string, query int, result string) string {
	return fmt.Sprintf(`{"Event":"SparkListenerSQL%s","executionId":%d,"time":1000,"physicalPlanDescription":`+
		`"(1) HashAggregate\nKeys: []\nFunctions [1]: [count(1)]\nAggregate Attributes [1]: [count(1)#1L]\nResults [1]: [count(1)#1L AS %s#2L]",`+
		`"sparkPlanInfo":{"nodeName":"HashAggregate","simpleString":"HashAggregate(keys=[], functions=[count(1)])","children":[null]}}`+"\n",
		kind, query, result)
}

func resultOf(q *evidence.Query) string {
	if q.Plan == nil || q.Plan.Work == nil || len(q.Plan.Work.Output) != 1 {
		return "nothing"
	}
	return q.Plan.Work.Output[0].Name
}

// There are more queries than are left unbuilt, and more text than is read ahead.
func TestEachQueryHasItsLatestPlanWhetherOrNotItEnds(t *testing.T) {
	const queries = 4000
	var log strings.Builder
	for id := range queries {
		log.WriteString(planEvent("ExecutionStart", id, "first"))
		log.WriteString(planEvent("AdaptiveExecutionUpdate", id, "second"))
		log.WriteString(planEvent("AdaptiveExecutionUpdate", id, fmt.Sprint("last", id)))
		if id%100 != 0 {
			log.WriteString(endEvent(id))
		}
	}
	r := newTestReader()
	if err := r.Read(t.Context(), "log", strings.NewReader(log.String())); err != nil {
		t.Fatal(err)
	}
	snapshot, err := r.Snapshot()
	if err != nil || len(snapshot.Queries) != queries {
		t.Fatalf("got %d queries (%v), want %d", len(snapshot.Queries), err, queries)
	}
	for id, q := range snapshot.Queries {
		if got, want := resultOf(q), fmt.Sprint("last", id); got != want {
			t.Fatalf("query %d gives %s, want %s", id, got, want)
		}
	}

	if err := r.Read(t.Context(), "log", strings.NewReader(planEvent("AdaptiveExecutionUpdate", 0, "later"))); err != nil {
		t.Fatal(err)
	}
	if _, err := r.Finish(); err != nil || resultOf(r.app.Queries[0]) != "later" || resultOf(snapshot.Queries[0]) != "last0" {
		t.Errorf("after one more update: %s, and %s in the snapshot (%v); want later and last0", resultOf(r.app.Queries[0]), resultOf(snapshot.Queries[0]), err)
	}
}

// Spark writes its environment again as jars are added. Only with the plugin does a plan need its words.
func TestAPlanIsReadUnderTheEnvironmentOfItsTime(t *testing.T) {
	withoutPlugin := strings.Replace(pluginEnvironment, evidence.PluginClass, "", 1)
	log := pluginEnvironment + planEvent("ExecutionStart", 0, "first") + withoutPlugin + endEvent(0)
	r := newTestReader()
	if err := r.Read(t.Context(), "log", strings.NewReader(log)); err != nil {
		t.Fatal(err)
	}
	if plan := r.app.Queries[0].Plan; len(plan.Words) == 0 {
		t.Errorf("got the plan %+v, want it to have words", plan)
	}
}
