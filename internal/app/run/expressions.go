package run

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// anyColumn is what user_lines.py records where it cannot list a line's columns.
const anyColumn = "*"

// lineRecord is a line of the file that user_lines.py writes. It has an Application, the use of a function, or the
// Traceback that ended the process, with the pid of its JVM.
type lineRecord struct {
	Process, Application   string
	Function, File, Column string
	Line                   int
	Time                   evidence.Millis
	Traceback              string
	JVM                    int
}

func (u setup) pythonRecords() (records []lineRecord) {
	text, _ := os.ReadFile(filepath.Join(u.Python, "expressions.jsonl")) // There is none without PySpark.
	for line := range bytes.Lines(text) {
		var r lineRecord
		// A process that is killed can leave half a line.
		if json.Unmarshal(line, &r) == nil {
			records = append(records, r)
		}
	}
	return records
}

// uncaughtTracebacks returns the tracebacks that Python programs died of, by the pids of their JVMs.
func (u setup) uncaughtTracebacks() map[int]string {
	tracebacks := map[int]string{}
	for _, r := range u.pythonRecords() {
		if r.Traceback != "" {
			tracebacks[r.JVM] = r.Traceback
		}
	}
	return tracebacks
}

// addExpressions gives each application the lines of the Python process that started it.
func (u setup) addExpressions(apps []*evidence.App) {
	processOf := map[string]string{}
	uses := map[string][]lineRecord{}
	for _, r := range u.pythonRecords() {
		switch {
		case r.Application != "":
			processOf[r.Application] = r.Process
		case r.Line > 0:
			uses[r.Process] = append(uses[r.Process], r)
		}
	}
	sites := map[string][]evidence.ExpressionSite{}
	for process, records := range uses {
		sites[process] = expressionSites(records)
	}
	for _, app := range apps {
		app.ExpressionSites = sites[processOf[app.ID]]
	}
}

// expressionSites joins the records of each function on a line.
func expressionSites(records []lineRecord) (sites []evidence.ExpressionSite) {
	index := map[evidence.CallSite]int{}
	onLine := map[evidence.CallSite][]string{}
	for _, r := range records {
		site := evidence.CallSite{Function: safetext.Clean(r.Function), File: safetext.Clean(r.File), Line: r.Line}
		if _, known := index[site]; !known {
			index[site] = len(sites)
			sites = append(sites, evidence.ExpressionSite{CallSite: site, First: r.Time})
		}
		if r.Column != "" {
			sites[index[site]].Columns = append(sites[index[site]].Columns, r.Column)
			onLine[site.Place()] = append(onLine[site.Place()], r.Column)
		}
	}
	for i := range sites {
		site := &sites[i]
		// A cast is a method, so another call on its line names its column.
		if site.Function == "cast" {
			site.Columns = onLine[site.Place()]
		}
		if slices.Contains(site.Columns, anyColumn) {
			site.Columns = nil
		}
	}
	return sites
}
