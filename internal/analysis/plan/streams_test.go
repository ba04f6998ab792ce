package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// The blocks are SYNTHETIC, in the form that plugin 25.04 prints for each micro-batch.
func TestADriverLogAloneCountsAStreamsPlanOnce(t *testing.T) {
	const refused = " cannot run on GPU because GPU does not currently support the operator class x\n"
	driver := lt.Text(t, lt.Recording(t, "explain-only-25.04/driver.log"))
	plain := lt.Check(t, driver)
	for source, want := range map[string]report.Counts{"MicroBatchScanExec": {GPU: 1, CPU: 2}, "RDDScanExec": {GPU: 3, CPU: 6}} {
		top := map[string]string{"MicroBatchScanExec": "StateStoreSaveExec", "RDDScanExec": "MapElementsExec"}[source]
		log := driver
		for batch := range 3 {
			log += fmt.Sprintf("%s! <%s>%s  *Exec <FilterExec> will run on GPU\n    *Expression <GreaterThan> (t#%d > %d) will run on GPU\n    ! <%s>%s\n",
				lt.Override, top, refused, batch, 1000*batch, source, refused)
		}
		r := lt.Check(t, log)
		got := report.Counts{GPU: r.PredictedOperators.GPU - plain.PredictedOperators.GPU, CPU: r.PredictedOperators.CPU - plain.PredictedOperators.CPU}
		if got != want {
			t.Errorf("three plans over %s: got %+v more, want %+v", source, got, want)
		}
		if more := len(r.Findings) - len(plain.Findings); source == "MicroBatchScanExec" && more != 1 {
			t.Errorf("got %d findings on the stream's source and state, want 1", more)
		}
	}
}

// The blocks are SYNTHETIC, in the form that plugin 25.04 prints for a stream from files to files.
func TestADriverLogAloneCountsAStreamBetweenFilesOnce(t *testing.T) {
	driver := lt.Text(t, lt.Recording(t, "explain-only-25.04/driver.log"))
	plain := lt.Check(t, driver).PredictedOperators.GPU
	for name, c := range map[string]struct{ inputStep, outputStep, plans int }{
		"a stream":                  {inputStep: 16, plans: 1},
		"a loop over one DataFrame": {outputStep: 16, plans: 3},
		"a loop that reads anew":    {inputStep: 16, outputStep: 16, plans: 3},
	} {
		log := driver
		for i := range 3 {
			log += fmt.Sprintf("%s*Exec <ProjectExec> will run on GPU\n  *Expression <Alias> lower(a#%d) AS b#%d will run on GPU\n"+
				"  *Exec <FileSourceScanExec> will run on GPU\n", lt.Override, 9005+i*c.inputStep, 9000+i*c.outputStep)
		}
		if got := lt.Check(t, log).PredictedOperators.GPU - plain; got != 2*c.plans {
			t.Errorf("%s: got %d more operators, want %d", name, got, 2*c.plans)
		}
	}
}

// The blocks are SYNTHETIC, in the form that plugin 25.04 prints for a stream that ends in foreachBatch.
func TestADriverLogAloneCountsTheQueriesOfAForeachBatchOnce(t *testing.T) {
	scan := func(class string, column int) string {
		return fmt.Sprintf("  ! <%s> cannot run on GPU because GPU does not currently support the operator class %[1]s\n"+
			"    @Expression <AttributeReference> value#%dL could run on GPU\n", class, column)
	}
	const source, table, other, cached = 9001, 9002, 9003, 9004
	stream := lt.Override + "*Exec <UnionExec> will run on GPU\n" + scan("MicroBatchScanExec", source) + scan("RDDScanExec", table) +
		scan("InMemoryTableScanExec", cached)
	joinedBatch := lt.Override + "!Exec <FilterExec> cannot run on GPU because it is disabled\n" + scan("RDDScanExec", source) +
		fmt.Sprintf("    @Expression <AttributeReference> value#%dL could run on GPU\n", cached)
	driver := lt.Text(t, lt.Recording(t, "explain-only-25.04/driver.log")) + stream
	plain := lt.Check(t, driver).PredictedOperators.GPU
	for name, c := range map[string]struct {
		before, scan string
		plans        int
	}{
		"the batch":                       {scan: scan("RDDScanExec", source), plans: 1},
		"the batch, cached":               {scan: scan("InMemoryTableScanExec", source), plans: 1},
		"a table that the stream has too": {scan: scan("RDDScanExec", table), plans: 3},
		"a cache that the stream has too": {scan: scan("InMemoryTableScanExec", cached), plans: 3},
		"a cached batch's joined column":  {before: joinedBatch, scan: scan("InMemoryTableScanExec", cached), plans: 1},
		"another RDD":                     {scan: scan("RDDScanExec", other), plans: 3},
	} {
		log := driver + c.before
		for i := range 3 {
			log += fmt.Sprintf("%s*Exec <ProjectExec> will run on GPU\n  *Expression <Alias> %d AS batch#%d will run on GPU\n%s", lt.Override, i, 9100+i, c.scan)
		}
		if got := lt.Check(t, log).PredictedOperators.GPU - plain; got != c.plans {
			t.Errorf("three queries on %s: got %d more operators, want %d", name, got, c.plans)
		}
	}
	for column, want := range map[int]bool{source: false, other: true, cached: true} {
		const project = "*Exec <ProjectExec> will run on GPU\n"
		log := lt.Override + project + scan("MicroBatchScanExec", source) + scan("InMemoryTableScanExec", cached) +
			lt.Override + project + scan("RDDScanExec", column)
		findings := fmt.Sprint(lt.Findings(lt.Check(t, log), "cpu-fallback"))
		if got := strings.Contains(findings, "stage the data"); got != want {
			t.Errorf("a scan of column %d: got the advice to stage the data: %t, want %t, in %s", column, got, want, findings)
		}
	}
}

func TestTheBatchOfAForeachBatchIsNotTheUsersToFix(t *testing.T) {
	const ofStream = "id = 0a0a0a0a-1111-2222-3333-444444444444\nrunId = 0b0b0b0b-1111-2222-3333-444444444444\nbatch = 0"
	for description, want := range map[string]string{ofStream: "Nothing to change", "a query": "stage the data"} {
		query := lt.Query{Description: description, Plan: lt.Chain("GpuProject", "GpuRowToColumnar", "Scan ExistingRDD")}
		lt.Contains(t, fmt.Sprint(lt.Findings(lt.Check(t, lt.NewLog(lt.Loaded).Query(query).End()), "cpu-fallback")), want)
	}
}

// The lines are SYNTHETIC, in the form that Spark 3.5 and 4.1 log for a stream that filters files and ends in foreachBatch.
func TestALogAtLevelInfoShowsWhichPlansAreAStreams(t *testing.T) {
	const info = "26/01/05 10:00:00 INFO "
	const start = "26/01/05 10:00:00 WARN RapidsPluginUtils: RAPIDS Accelerator is in explain only mode, to disable it\n"
	const begins, ends = info + "MicroBatchExecution: Committed offsets for batch 0.\n", info + "MicroBatchExecution: Streaming query made progress: {\n"
	const job = info + "SparkContext: Starting job: start at job.py:9\n"
	const write = "*Exec <DataWritingCommandExec> will run on GPU\n" +
		"  ! <RDDScanExec> cannot run on GPU because GPU does not currently support the operator class RDDScanExec\n" +
		"    @Expression <AttributeReference> id#35L could run on GPU\n"
	for name, c := range map[string]struct {
		before, after string
		gpu           int
		advice        string
	}{
		"a stream":              {before: begins, after: job + ends, gpu: 3, advice: "Nothing to change"},
		"a loop":                {after: job, gpu: 7, advice: "The plugin cannot read this source"},
		"a loop after a stream": {before: begins + ends, after: job, gpu: 7, advice: "The plugin cannot read this source"},
		"a loop after its stop": {before: begins + info + "MicroBatchExecution: Query [id = 1] was stopped\n", after: job, gpu: 7, advice: "cannot read"},
		"either, at level WARN": {gpu: 7, advice: "If this is the batch that a stream hands to foreachBatch"},
	} {
		log := start
		for batch := range 3 {
			log += c.before + fmt.Sprintf("%s*Exec <FilterExec> will run on GPU\n  *Expression <GreaterThan> (id#%dL > 4) will run on GPU\n"+
				"  *Exec <FileSourceScanExec> will run on GPU\n", lt.Override, 42+11*batch) + lt.Override + write + c.after
		}
		r := lt.Check(t, log)
		if got := r.PredictedOperators.GPU; got != c.gpu {
			t.Errorf("%s: got %d operators on the GPU, want %d", name, got, c.gpu)
		}
		lt.Contains(t, fmt.Sprint(lt.Findings(r, "cpu-fallback")), c.advice)
	}
}
