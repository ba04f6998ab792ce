package sparkui

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	// maxJobPages bounds the pages that one poll has the server draw. The costliest jobs come first.
	maxJobPages = 500
	// maxThreadDumps bounds the executors that one poll asks for their threads.
	maxThreadDumps = 64
)

var (
	stageGraph = lazy.Regexp(`(?s)class="stage-metadata[^"]*" stage-id="(\d+)".*?class="dot-file[^"]*">(.*?)</div>`)
	// A scope is a subgraph, whose label stands on a line of its own. An RDD's label is one of its attributes.
	scopeLabel = lazy.Regexp(`(?m)^\s*label="(.*)";`)
)

// readScopes takes the stages' scopes, which the API lacks, from the graphs in their jobs' pages. A page that cannot
// be read leaves them unknown.
func (p *Poller) readScopes(ctx context.Context) {
	cost := map[int]evidence.Millis{}
	var wanted []int
	for id, j := range p.jobs {
		if j.pageRead {
			continue
		}
		wanted = append(wanted, id)
		for _, stage := range j.stages {
			if s := p.stages[stage]; s != nil {
				cost[id] += s.taskTime()
			}
		}
		if j.End == 0 {
			cost[id] = 1 << 60
		}
	}
	slices.SortFunc(wanted, func(a, b int) int { return cmp.Or(cmp.Compare(cost[b], cost[a]), b-a) })
	wanted = wanted[:min(len(wanted), maxJobPages)]
	graphs, _ := fetchAll(ctx, wanted, func(ctx context.Context, id int) (map[int]*evidence.StageCode, error) {
		page, _, err := p.client.Page(ctx, fmt.Sprintf("%s/jobs/job/?id=%d", p.pages, id))
		return parseStageGraphs(page), err
	})
	for _, id := range wanted {
		p.jobs[id].pageRead = len(graphs[id]) > 0 || p.jobs[id].End != 0
		for stage, code := range graphs[id] {
			if s := p.stages[stage]; s != nil {
				s.scopes = code
			}
		}
	}
}

func parseStageGraphs(page string) map[int]*evidence.StageCode {
	codes := map[int]*evidence.StageCode{}
	for _, m := range stageGraph().FindAllStringSubmatch(page, -1) {
		id, _ := strconv.Atoi(m[1])
		dot := html.UnescapeString(m[2])
		labels := scopeLabel().FindAllStringSubmatch(dot, -1)
		if labels == nil {
			continue
		}
		// The first label is the stage's own.
		code := &evidence.StageCode{
			Barrier: strings.Contains(labels[0][1], "(barrier mode)"), Cached: strings.Contains(dot, "] [Cached]"), Python: strings.Contains(dot, `"PythonRDD [`),
		}
		for _, label := range labels[1:] {
			code.Scopes = append(code.Scopes, strings.Clone(strings.TrimSuffix(label[1], `\n(barrier mode)`)))
		}
		codes[id] = code
	}
	return codes
}

// readThreads finds out which executors of a running barrier stage wait for the others. Nothing else in the API does.
func (p *Poller) readThreads(ctx context.Context) {
	for _, s := range p.stages {
		s.atBarrier = nil
		if s.scopes == nil || !s.scopes.Barrier {
			continue
		}
		var executors []string
		for _, a := range s.attempts {
			for _, task := range a.Tasks {
				if task.Status == running && !slices.Contains(executors, task.ExecutorID) && len(executors) < maxThreadDumps {
					executors = append(executors, p.intake.Text(task.ExecutorID))
				}
			}
		}
		s.atBarrier, _ = fetchAll(ctx, executors, func(ctx context.Context, id string) (bool, error) {
			dump, _, err := p.client.Page(ctx, p.api+"/executors/"+url.PathEscape(id)+"/threads")
			return strings.Contains(dump, "BarrierTaskContext.runBarrier"), err
		})
	}
}
