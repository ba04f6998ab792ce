package sparkui

import (
	"context"
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	// scansEvery is the least time between two readings of a query's page.
	scansEvery evidence.Millis = 1500
	// maxScanPages bounds the pages that one poll has the server draw.
	maxScanPages = 10
)

var (
	// A node's label is its name in bold, and then a line for each metric. That of several tasks takes two.
	scanLabel   = lazy.Regexp(`label="(?:<br>)?<b>([^<"]*Scan[^<"]*)</b>([^"]*)"`)
	metricLabel = lazy.Regexp(`<br>([\w ]+?)(?:: | total \(min, med, max \(stageId: taskId\)\)<br>)([^<]*)`)
)

// readScans reads how long the scans of running stages have taken so far. The API has a query's metrics only once it
// has ended, but its page has them all along. A page that cannot be read leaves them unknown.
func (p *Poller) readScans(ctx context.Context) {
	var wanted []*query
	for _, q := range p.queries {
		if q.End != 0 {
			q.scans = nil
		} else if p.app.LastEvent >= q.scansRead+scansEvery && len(wanted) < maxScanPages && p.isScanning(q) {
			q.scansRead = p.app.LastEvent
			wanted = append(wanted, q)
		}
	}
	read, _ := fetchAll(ctx, wanted, func(ctx context.Context, q *query) ([]operatorTimer, error) {
		page, _, err := p.client.Page(ctx, fmt.Sprintf("%s/SQL/execution/?id=%d", p.pages, q.ID))
		return parseScans(page), err
	})
	for _, q := range wanted {
		q.scans = read[q]
	}
}

func (p *Poller) isScanning(q *query) bool {
	isScan := func(scope string) bool { return strings.Contains(scope, "Scan") }
	for _, id := range q.jobs {
		j := p.jobs[id]
		if j == nil || j.End != 0 {
			continue
		}
		for _, id := range j.stages {
			if s := p.stages[id]; s != nil && s.progress.state != "" && s.scopes != nil && slices.ContainsFunc(s.scopes.Scopes, isScan) {
				return true
			}
		}
	}
	return false
}

func parseScans(page string) (timers []operatorTimer) {
	for _, label := range scanLabel().FindAllStringSubmatch(html.UnescapeString(page), -1) {
		node := &graphNode{NodeName: label[1]}
		for _, m := range metricLabel().FindAllStringSubmatch(label[2], -1) {
			node.Metrics = append(node.Metrics, nodeMetric{Name: m[1], Value: m[2]})
		}
		timers = append(timers, timersOf(node, label[1], 0)...)
	}
	return timers
}

// addInputSoFar gives a running stage the time of its scans. Spark names no stage for a metric of one task.
func addInputSoFar(timers []operatorTimer, s *evidence.Stage) {
	for _, t := range timers {
		hasOperator := slices.ContainsFunc(s.Code.Scopes, func(scope string) bool { return strings.HasPrefix(t.operator, scope) })
		if t.timer == evidence.Input && (t.stage == s.ID || t.stage < 0 && hasOperator) {
			s.InFlight.Input += t.time
		}
	}
}
