package preview_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/preview"
	"github.com/gpudoctor/gpudoctor/internal/analysis/support"
	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// The logs of this file are synthetic.

var inUTC = lt.Cluster.With("spark.driver.extraJavaOptions", "-Duser.timezone=UTC")

func previewOf(tb testing.TB, request collect.Request, release support.Release) *preview.Preview {
	tb.Helper()
	a, err := verdict.Assess(lt.Collect(tb, request), verdict.Selection{})
	lt.Must(tb, err)
	return preview.Of(a, timing.Of(a), release)
}

func scan() lt.Object {
	return lt.Object{
		"nodeName":     "Scan parquet ",
		"simpleString": "FileScan parquet [s#1,ts#2,p#3] Batched: true, Format: Parquet, Location: InMemoryFileIndex[file:/t], ReadSchema: struct<s:string,ts:timestamp,p:decimal(7,2)>",
	}
}

func selecting(expression string) lt.Query {
	q := lt.CPUQuery(1000)
	q.Plan = lt.Node("Project|["+expression+" AS r#9]", scan())
	return q
}

func logOf(conf lt.Conf, queries ...lt.Query) string {
	l := lt.NewLog(conf)
	for _, q := range queries {
		l.Query(q)
	}
	return l.End()
}

var (
	runs   = plan.Counts{GPU: 2}
	stays  = plan.Counts{GPU: 1, CPU: 1}
	untold = plan.Counts{GPU: 1, Unknown: 1}
)

func TestReleasesWithoutATable(t *testing.T) {
	for _, c := range []struct {
		expression string
		release    support.Release
		want       plan.Counts
	}{
		{"sha1(cast(s#1 as binary))", "25.04", stays},
		{"sha1(cast(s#1 as binary))", "25.06", runs},
		{"sha2(cast(s#1 as binary), 256)", "25.12", stays},
		{"soundex(s#1)", "25.10", stays},
		{"cast(s#1 as date)", "25.10", untold},
		{"date_trunc(day, ts#2, Some(UTC))", "24.12", stays},
		{"upper(s#1)", "23.02", runs},
		{"get_json_object(s#1, $.a)", "23.08", untold},
		{"split(s#1, -, -1)", "24.02", untold},
		{"CheckOverflow((promote_precision(p#3) * promote_precision(p#3)), DecimalType(15,4), true)", "24.06", runs},
		{"ts#2 + INTERVAL '1' DAY", "26.08", runs},
	} {
		if got := previewOf(t, lt.Request(logOf(inUTC, selecting(c.expression))), c.release).Operators; got != c.want {
			t.Errorf("%s on %s: got %+v, want %+v", c.expression, c.release, got, c.want)
		}
	}
}

func TestWhatTheLogDoesNotShowIsUnknown(t *testing.T) {
	for name, log := range map[string]string{
		"no zone":       logOf(lt.Cluster, selecting("hour(ts#2, Some(UTC))")),
		"cut short":     logOf(inUTC, selecting("concat(s#1, ... 3 more fields)")),
		"no delimiter":  logOf(inUTC, selecting("str_to_map(s#1, , =)")),
		"a dotted key":  logOf(inUTC, selecting("parse_url(s#1, QUERY, a.b, false)")),
		"months":        logOf(inUTC, selecting("max(p#3) windowspecdefinition(ts#2 ASC NULLS FIRST, specifiedwindowframe(RangeFrame, INTERVAL '-1' MONTH, currentrow$()))")),
		"a named UDF":   logOf(inUTC, selecting("clean(s#1)")),
		"a lost column": logOf(inUTC, selecting("other#7")),
	} {
		if got := previewOf(t, lt.Request(log), "").Operators; got != untold {
			t.Errorf("%s: got %+v, want %+v", name, got, untold)
		}
	}
}

// Spark prints try_divide(p, p) AS r as (p / p) AS r, whatever the types and the mode.
func TestArithmeticIsUnknownWhereItsTryVariantIsRefused(t *testing.T) {
	for _, operator := range []string{"+", "-", "*", "/", "%"} {
		log := logOf(inUTC, selecting("(cast(p#3 as double) "+operator+" 2.0)"))
		for release, want := range map[support.Release]plan.Counts{"25.04": runs, "26.08": untold} {
			if got := previewOf(t, lt.Request(log), release).Operators; got != want {
				t.Errorf("%s on %s: got %+v, want %+v", operator, release, got, want)
			}
		}
	}
}

func TestTheJVMsZoneCountsToo(t *testing.T) {
	conf := lt.Cluster.With("spark.driver.extraJavaOptions", "-Duser.timezone=Europe/Paris", "spark.sql.session.timeZone", "UTC")
	if got := previewOf(t, lt.Request(logOf(conf, selecting("date_trunc(day, ts#2, Some(UTC))"))), "").Operators; got != stays {
		t.Errorf("got %+v, want %+v", got, stays)
	}
}

func TestWhatTheSessionSetsCounts(t *testing.T) {
	write := func(format string) lt.Object {
		return lt.Node("Execute InsertIntoHadoopFsRelationCommand|file:/o, false, "+format+", [path=/o], Overwrite, [s]", scan())
	}
	repartition := lt.Node("Exchange|RoundRobinPartitioning(2), REPARTITION_BY_NUM", lt.Node("Project|[cast(s#1 as binary) AS b#9]", scan()))
	for _, c := range []struct {
		plan          lt.Object
		key, value    string
		without, with plan.Counts
	}{
		{write("Parquet"), "spark.sql.parquet.writeLegacyFormat", "true", runs, untold},
		{write("ORC"), "spark.sql.orc.compression.codec", "lzo", runs, stays},
		{repartition, "spark.sql.execution.sortBeforeRepartition", "false", plan.Counts{GPU: 2, CPU: 1}, plan.Counts{GPU: 3}},
	} {
		q := lt.CPUQuery(1000)
		q.Plan = c.plan
		without := previewOf(t, lt.Request(logOf(inUTC, q)), "").Operators
		q.Settings = lt.Conf{}.With(c.key, c.value)
		if with := previewOf(t, lt.Request(logOf(inUTC, q)), "").Operators; without != c.without || with != c.with {
			t.Errorf("got %+v, and %+v with %s=%s; want %+v and %+v", without, with, c.key, c.value, c.without, c.with)
		}
	}
}

func TestAFunctionThatWasOffIsNotCalledMissing(t *testing.T) {
	log := logOf(inUTC, selecting("from_json(StructField(a,IntegerType,true), s#1, Some(UTC))"))
	if got := previewOf(t, lt.Request(log), "24.06").Refused; len(got) != 1 || !strings.Contains(got[0].Reasons[0].Text, "expression.JsonToStructs") {
		t.Errorf("got the causes %+v, want one that names the setting", got)
	}
}

func TestOnlyAJobWithoutThePluginHasOne(t *testing.T) {
	for name, log := range map[string]string{
		"with the plugin": logOf(lt.Loaded, selecting("upper(s#1)")),
		"without SQL":     lt.NewLog(inUTC).Job("count", lt.Stage{Millis: 1000}).End(),
	} {
		if got := previewOf(t, lt.Request(log), ""); got != nil {
			t.Errorf("%s: got %+v, want no preview", name, got)
		}
	}
}

func TestTheCeilingLeavesWhatCannotMove(t *testing.T) {
	objects := lt.Query{
		Plan:   lt.Chain("SerializeFromObject", "Scan"),
		Stages: []lt.Stage{{Scopes: []string{"SerializeFromObject", "Scan"}, Millis: 10_000}},
	}
	movable := selecting("upper(s#1)").WithTasks(30_000)
	l := lt.NewLog(inUTC).Query(objects).Query(movable).Job("count", lt.Stage{Scopes: []string{"map"}, Millis: 20_000})
	if p := previewOf(t, lt.Request(l.String()), ""); p.Ceiling != nil {
		t.Errorf("a log without its end has the ceiling %v, want none", *p.Ceiling)
	}
	if p := previewOf(t, lt.Request(l.End()), ""); p.Movable != 30_000 || *p.Ceiling < 1.9 || *p.Ceiling > 2 {
		t.Errorf("got %d ms to move and the ceiling %v, want 30,000 and about 2", p.Movable, *p.Ceiling)
	}
}

func TestLiteralsAreNotShown(t *testing.T) {
	var queries []lt.Query
	for _, expression := range []string{
		"levenshtein(s#1, hunter2, None)",
		"soundex(concat(s#1, hunter2#12))",
		"soundex(concat(hunter2(x, s#1, y)))",
		"soundex(CASE WHEN (s#1 = hunter2) THEN hunter2(1) ELSE s#1 END)",
		"RLIKE(s#1, \\bhunter2)",
		"regexp_replace(s#1, (?<=a)b, hunter2, x, 1)",
		"soundex(regexp_extract(s#1, (hunter2), 1))",
		"lpad(s#1, 9, hunter2)",
	} {
		queries = append(queries, selecting(expression))
	}
	named := selecting("soundex(concat(s, hunter2)#5)")
	named.Plan["children"] = []lt.Object{lt.Node("Project|[concat(s#1, hunter2) AS concat(s, hunter2)#5]", scan())}
	queries = append(queries, named, selecting("date_format(ts#2, MMM d, yyyy, Some(UTC))"))
	shown, err := json.Marshal(lt.Check(t, logOf(inUTC, queries...)).Preview)
	lt.Must(t, err)
	if strings.Contains(string(shown), "hunter2") {
		t.Errorf("the preview shows a literal: %s", shown)
	}
	lt.Contains(t, string(shown), "levenshtein(s, …)", "date_format(ts, 'MMM d, yyyy')")
}

// Old runs of a query are merged, which must not hide one that differs only in a function.
func TestALongLogKeepsEachFunction(t *testing.T) {
	const count = 3000
	l := lt.NewLog(inUTC)
	for i := range count {
		if i == count/2 {
			l.Query(selecting("soundex(s#1)"))
		} else {
			l.Query(selecting(fmt.Sprintf("concat(s#%d, x%d)", i, i)))
		}
	}
	want := plan.Counts{GPU: 2*count - 1, CPU: 1}
	if got := previewOf(t, lt.Request(l.End()), "").Operators; got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func FuzzPlanText(f *testing.F) {
	for name, text := range map[string]string{
		"Project":       "[if ((s#1 = )) null else CASE WHEN s#1 IN (a,b) THEN -p#3 END AS r#9, transform(s#1, lambdafunction(lambda e#4, lambda e#4, false))[0].a AS x#5]",
		"HashAggregate": "(keys=[s#1], functions=[partial_sum(UnscaledValue(p#3)) FILTER (WHERE (s#1 LIKE a))])",
		"Window":        "[lag(s#1, -1, null) windowspecdefinition(ts#2 ASC NULLS FIRST, specifiedwindowframe(RangeFrame, -1, -1)) AS w#4], [s#1]",
		"Expand":        "[[s#1, null, 0], [s#1, ts#2, 1]], [s#4, ts#5, id#6L]",
		"Generate":      "posexplode(split(s#1, ,, -1)), [p#3], false, [pos#4, col#5]",
		"SortMergeJoin": "[s#1], [s#1], ExistenceJoin(exists#4), (ts#2 <= ts#2 + INTERVAL '01' HOUR)",
		"Exchange":      "hashpartitioning(s#1, 2), ENSURE_REQUIREMENTS, [plan_id=1]",
		"Filter":        "(pivotfirst() AND (divide() OR RLIKE(cast(), ) AND cast(s#1)))",
	} {
		// Each of its beginnings and ends is a seed too.
		for i := 0; i < len(text); i += 7 {
			f.Add(name, text[i:])
			f.Add(name, text[:i])
		}
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		q := lt.CPUQuery(10)
		q.Plan = lt.Node("Filter|true", lt.Object{"nodeName": name, "simpleString": name + " " + text, "children": []lt.Object{scan()}})
		if p := previewOf(t, lt.Request(logOf(inUTC, q)), "25.10"); p == nil || p.Operators == (plan.Counts{}) {
			t.Errorf("got %+v, want a place for the filter at least", p)
		}
	})
}

func BenchmarkPreviewOf30000Queries(b *testing.B) {
	l := lt.NewLog(inUTC)
	for i := range 30_000 {
		l.Query(selecting(fmt.Sprintf("concat(upper(s#%d), x%d)", i, i)))
	}
	log := l.End()
	b.ReportAllocs()
	for b.Loop() {
		previewOf(b, lt.Request(log), "")
	}
}

// Literals have no quotes, so any function can seem to be called with any arguments.
func TestEveryFunctionTakesTooFewArguments(t *testing.T) {
	l := lt.NewLog(inUTC)
	names := []string{"string", "date", "double"}
	for class := range spark.SupportTables()[1].Functions {
		names = append(names, class, spark.FunctionOf(class))
	}
	for _, name := range names {
		calls := fmt.Sprintf("%[1]s(), %[1]s(s#1), %[1]s(x, s#1), soundex(%[1]s())", name)
		q := selecting("concat(" + calls + ")")
		q.Plan = lt.Node("HashAggregate|(keys=[s#1], functions=[partial_"+calls+"])", q.Plan)
		l.Query(q)
	}
	if got := previewOf(t, lt.Request(l.End()), "25.10").Operators; got.GPU < len(names) {
		t.Errorf("got %+v, want %d scans on the GPU", got, len(names))
	}
}
