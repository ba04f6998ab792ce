package sparklog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/app/pipeline"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gate"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// The logs in this file are SYNTHETIC.

const (
	explainOnly = lt.Banner + "26/01/05 10:00:00 WARN RapidsPluginUtils: RAPIDS Accelerator is in explain only mode, to disable\n"
	stopped     = "26/01/05 10:00:00 INFO SparkContext: Successfully stopped SparkContext\n"
)

// batch is the block of a projection over a scan, and batchQuery its query. Every batch also reads the attribute key#0.
func batch(id int, function, column string, fallsBack bool) string {
	call := fmt.Sprintf("%s(%s#%d, key#0)", function, column, id)
	project := "*Exec <ProjectExec> will run on GPU\n  *Expression <F> " + call + " will run on GPU\n"
	if fallsBack {
		project = "!Exec <ProjectExec> cannot run on GPU because not all expressions can be replaced\n  ! <F> " + call + " cannot run on GPU because " + function + " is odd\n"
	}
	return lt.Override + project + "  *Exec <FileSourceScanExec> will run on GPU\n"
}

func batchQuery(id int, function, column string) lt.Query {
	return lt.Query{Plan: lt.Chain(fmt.Sprintf("Project|[%s(%s#%d, key#0)]", function, column, id), "Scan parquet ")}
}

func run(conf lt.Conf, queries ...lt.Query) string {
	log := lt.NewLog(conf)
	for _, q := range queries {
		log.Query(q)
	}
	return log.End()
}

func explainOnlyRun(queries ...lt.Query) string {
	return run(lt.Loaded.With("spark.rapids.sql.mode", "explainOnly"), queries...)
}

func repeat(times int, each func(i int) string) string {
	var text strings.Builder
	for i := 1; i <= times; i++ {
		text.WriteString(each(i))
	}
	return text.String()
}

func notes(r *report.Report) string { return fmt.Sprint(r.Sources) }

func wantPredicted(t *testing.T, r *report.Report, want plan.Counts) {
	t.Helper()
	if got := r.PredictedOperators; got == nil || plan.Counts(*got) != want {
		t.Errorf("predicted %+v, want %+v", got, want)
	}
}

// twoStreams has 1,500 batches of each, which differ only in their ids. Each is printed twice.
func twoStreams(secondFallsBack bool) string {
	return repeat(1500, func(i int) string {
		return strings.Repeat(batch(i, "soundex", "a", true)+batch(5000+i, "upper", "b", secondFallsBack), 2)
	}) + stopped
}

func TestFoldedBatchesAreCountedAndStillMatched(t *testing.T) {
	driver := explainOnly + twoStreams(false)
	if kept := len(read(t, driver).Explains); kept != 2000 {
		t.Errorf("got %d blocks, want 2000 kept", kept)
	}
	alone := lt.Check(t, driver)
	wantPredicted(t, alone, plan.Counts{GPU: 4500, CPU: 1500})
	lt.Contains(t, notes(alone), "complete", "detail was dropped: 2,600 blocks")
	late := explainOnlyRun(batchQuery(1400, "soundex", "a"), batchQuery(6400, "upper", "b"))
	wantPredicted(t, lt.Check(t, late, driver), plan.Counts{GPU: 3, CPU: 1})
	if r := lt.Check(t, explainOnly+batch(1, "upper", "b", false)); strings.Contains(notes(r), "dropped") {
		t.Errorf("a short log has the notes %s, want nothing dropped", notes(r))
	}
}

func TestAFoldedBatchDoesNotTakeAnothersPlace(t *testing.T) {
	// The column c2400 is gone with its block, and the first block then fits its query best.
	driver := explainOnly + batch(2400, "f", "c2400", false) + repeat(2500, func(i int) string { return batch(5000+i, "f", fmt.Sprint("c", i), true) }) + stopped
	wantPredicted(t, lt.Check(t, explainOnlyRun(batchQuery(7400, "f", "c2400")), driver), plan.Counts{Unknown: 2})

	// The same names, of another type: only the ids told them apart.
	driver = explainOnly + batch(9000, "f", "a", false) + repeat(1100, func(i int) string { return batch(i, "f", "a", true) }) + stopped
	wantPredicted(t, lt.Check(t, explainOnlyRun(batchQuery(1050, "f", "a")), driver), plan.Counts{Unknown: 2})
}

func TestAFoldedBatchHasItsOwnReasonOrNone(t *testing.T) {
	reasons := func(driver string, q lt.Query) string {
		return fmt.Sprint(lt.Findings(lt.Check(t, run(lt.Loaded, q), lt.Enabled+driver), "cpu-fallback"))
	}
	late := batchQuery(6400, "upper", "b")
	for name, driver := range map[string]string{"shared": twoStreams(true), "apart": strings.ReplaceAll(twoStreams(true), "key#0", "key")} {
		if got := reasons(driver, late); !strings.Contains(got, "upper is odd") || strings.Contains(got, "soundex") {
			t.Errorf("with attributes %s: got %s, want only the reason of upper", name, got)
		}
	}
	driver := batch(1, "g", "c2400", true) + repeat(2500, func(i int) string { return batch(5000+i, "f", fmt.Sprint("c", i), true) })
	if got := reasons(strings.Replace(driver, "g(", "f(", 1), batchQuery(7400, "f", "c2400")); strings.Contains(got, "g is odd") {
		t.Errorf("got %s, want no reason of another block", got)
	}
}

func TestNothingIsPredictedFromALogThatLostABlock(t *testing.T) {
	const expression = "  *Expression <Literal> 1 will run on GPU\n"
	wide := func(lines int) string {
		return lt.Override + "*Exec <RangeExec> will run on GPU\n" + strings.Repeat(expression, lines)
	}
	small := explainOnly + batch(1, "upper", "a", false)
	wantPredicted(t, lt.Check(t, small+wide(99_999)), plan.Counts{GPU: 3})
	for name, lost := range map[string]string{
		"too many lines":  wide(100_000),
		"a long record":   `{"msg":"\n*Exec <RangeExec> will run on GPU\n` + strings.Repeat("x", 9<<20) + `","logger":"GpuOverrides"}` + "\n",
		"too many causes": repeat(5100, func(i int) string { return batch(i, fmt.Sprint("f", i), "a", true) }),
	} {
		text := small + lost + batch(2, "lower", "a", false) + stopped
		log := read(t, text)
		if !evidence.AnyLost(log.Explains) || !log.Abridged || !slices.Contains(textsOf(log), "ProjectExec") {
			t.Errorf("%s: got lost %t and abridged %t, want both, and ProjectExec still kept", name, evidence.AnyLost(log.Explains), log.Abridged)
		}
	}
	r := lt.Check(t, explainOnlyRun(batchQuery(1, "upper", "a")), small+wide(100_000))
	lt.Contains(t, notes(r), "partial", "1 block of explain output could not be kept")
	if r.PredictedCoverage != nil {
		t.Errorf("got a predicted coverage of %v, want none", *r.PredictedCoverage)
	}
}

func TestAGateWeighsWhatWasFolded(t *testing.T) {
	// What is kept is 75% on the GPU, and the whole 62.5%.
	driver := explainOnly + repeat(1000, func(i int) string { return batch(i, "upper", "a", false) }) +
		repeat(3000, func(i int) string { return batch(5000+i, "soundex", "a", true) })
	lost := lt.Override + "*Exec <RangeExec> will run on GPU\n" + strings.Repeat("  *Expression <Literal> 1 will run on GPU\n", 100_000)
	for _, c := range []struct {
		log   string
		least float64
		want  report.Outcome
	}{{driver, 62.5, report.Passed}, {driver, 63, report.Failed}, {driver + lost, 50, report.Undecided}} {
		a, err := verdict.Assess(lt.Collect(t, lt.Request(c.log+stopped)), verdict.Selection{})
		if err != nil {
			t.Fatal(err)
		}
		r := pipeline.FromAssessment(a, pipeline.Options{})
		rules := gate.Rules{Predicted: true, FailOn: gate.Never, Thresholds: gate.Thresholds{MinCoverage: &c.least}}
		if err := gate.Judge(r, rules, a); err != nil || r.Gates.Outcome != c.want {
			t.Errorf("at %v%%: got %+v, %v, want %s", c.least, r.Gates, err, c.want)
		}
	}
}
