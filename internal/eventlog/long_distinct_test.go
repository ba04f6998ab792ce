package eventlog_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// All logs here are synthetic.

func queryOnColumn(function, column string) lt.Query {
	return lt.Query{Plan: lt.Chain(fmt.Sprintf("Project|[%s(%s#2) AS u#3]", function, column), "GpuColumnarToRow",
		"GpuFilter|gpuisnotnull("+column+"#2)", "GpuProject|[a#1 AS "+column+"#2]", "GpuScan parquet ")}
}

func TestEndedPlansShareTheirEqualSubtrees(t *testing.T) {
	other := queryOnColumn("upper", "a")
	other.Plan = lt.Chain("Project|[a#1]", "GpuColumnarToRow", "GpuProject|[GpuCpuBridge(cpuExpression=soundex(input[0]))]", "GpuScan parquet ")
	log := lt.NewLog(lt.Loaded).Query(queryOnColumn("upper", "name")).Query(queryOnColumn("lower", "name")).Query(other)
	queries := lt.Collect(t, lt.Request(log.End())).Queries
	if first, second := queries[0].Plan, queries[1].Plan; first == second || first.Children[0] != second.Children[0] {
		t.Errorf("got the plans %+v and %+v, want two roots above one subtree", first, second)
	}
	for i, want := range []plan.Counts{{GPU: 3, CPU: 1}, {GPU: 3, CPU: 1}, {GPU: 1, CPU: 2}} {
		if got := plan.Count(queries[i].Plan); got != want {
			t.Errorf("query %d: got %+v, want %+v", i, got, want)
		}
	}
}

func TestSharedPlansKeepTheirOwnColumns(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Query(queryOnColumn("upper", "name")).Query(queryOnColumn("upper", "city"))
	filter := plan.Operators(lt.Collect(t, lt.Request(log.End())).Queries[1].Plan)[2]
	if want := evidence.TermsOf("city#2").Columns; filter.Terms.Columns != want {
		t.Errorf("%s has the columns %d, want %d, which is the hash of city", filter.Name, filter.Terms.Columns, want)
	}
}

func TestThousandsOfLikeOperatorsLoseOnlyTheirColumnsNames(t *testing.T) {
	log := lt.NewLog(lt.Loaded)
	for i := range 5100 {
		column := "c" + strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprint(i))
		log.Query(queryOnColumn("upper", column))
	}
	log.Query(queryOnColumn("lower", "name"))
	queries := lt.Collect(t, lt.Request(log.End())).Queries
	callOf := func(query int) string {
		var words []string
		for term := queries[query].Plan.Work.Terms[0]; ; term = term.Arguments[0] {
			words = append(words, term.Class)
			if term.Class == evidence.ColumnClass {
				return strings.Join(words[len(words)-2:], " ") + " " + term.Name
			}
		}
	}
	for query, want := range map[int]string{1: "Upper AttributeReference cl", 5099: "Upper AttributeReference ", 5100: "Lower AttributeReference name"} {
		if got := callOf(query); got != want {
			t.Errorf("query %d: got %q, want %q", query, got, want)
		}
	}
	if a, b := queries[5098].Plan.Children[0], queries[5099].Plan.Children[0]; a != b {
		t.Errorf("got the subtrees %+v and %+v, want one for any column", a, b)
	}
	if a, b := queries[5098].Plan.Work, queries[5099].Plan.Work; a != b || a.Shape != queries[0].Plan.Work.Shape {
		t.Errorf("got %+v and %+v, want one value, of the first query's shape", a, b)
	}
}

func TestAQueryThatFailsBeforeItIsPlannedHasNoOperator(t *testing.T) {
	queries := lt.Collect(t, lt.Request(lt.NewLog(lt.Loaded).Query(lt.Query{Plan: lt.Node("")}).End())).Queries
	if got := plan.Count(queries[0].Plan); got != (plan.Counts{}) {
		t.Errorf("got %+v for Spark's empty plan, want no operator", got)
	}
}
