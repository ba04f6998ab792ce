package sparkui

import (
	"context"
	"encoding/json"
	"html"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// The API says nothing of streams, so they are read from the pages of the Structured Streaming tab.
const streamsPage = "/StreamingQuery/"

const (
	// streamsEvery is the least time between two readings of those pages.
	streamsEvery evidence.Millis = 2000
	// maxStreamPages bounds the streams whose progress is read.
	maxStreamPages = 20
)

var (
	// A row starts with a stream's name, its status, its id and a link to its run.
	streamRow = lazy.Regexp(`(?s)<td>\s*(RUNNING|FINISHED|FAILED)\s*</td>\s*<td>\s*([0-9a-f-]{36})\s*</td>\s*<td>\s*<a [^>]*\?id=([0-9a-f-]{36})(.*?)</tr>`)
	// A failed stream's row ends with its exception, which is folded away if it is long.
	streamError = lazy.Regexp(`(?s)^.*<(?:pre|td)>([^<]*)`)
	// A chart's points are a variable of the page's script.
	chartData = lazy.Regexp(`var (v\d+) = (\[[^\]]*\]);`)
	chartCall = lazy.Regexp(`drawTimeline\(\s*['"]#([\w-]+)-timeline['"],\s*(v\d+),`)
)

// readStreams finds out which streams have ended, and how the others do. A page that cannot be read leaves that as it was.
func (p *Poller) readStreams(ctx context.Context) {
	if len(p.lastBatches) == 0 || p.app.LastEvent < p.streamsRead+streamsEvery {
		return
	}
	p.streamsRead = p.app.LastEvent
	page, _, err := p.client.Page(ctx, p.pages+streamsPage)
	if err != nil {
		return
	}
	runs := map[string]string{}
	var wanted []string
	// Running streams come first, and then the latest to have begun. Each run of a stream has a row.
	for _, row := range streamRow().FindAllStringSubmatch(page, -1) {
		status := row[1]
		id := p.intake.Text(row[2])
		if runs[id] != "" {
			continue
		}
		runs[id] = row[3]
		_, hadEnded := p.app.StreamEnds[id]
		if !hadEnded && len(wanted) < maxStreamPages {
			wanted = append(wanted, id)
		}
		if status == running {
			delete(p.app.StreamEnds, id)
		} else if !hadEnded {
			p.app.StreamEnds[id] = p.streamEnd(id, status, row[4])
		}
	}
	pages, _ := fetchAll(ctx, wanted, func(ctx context.Context, id string) (string, error) {
		page, _, err := p.client.Page(ctx, p.pages+streamsPage+"statistics/?id="+runs[id])
		return page, err
	})
	for id, page := range pages {
		if progress, ok := parseProgress(page); ok {
			p.app.StreamProgress[id] = progress
		}
	}
}

// streamEnd takes a stream to have ended with its last micro-batch, as the page has no such time.
func (p *Poller) streamEnd(id, status, cells string) evidence.StreamEnd {
	end := evidence.StreamEnd{At: p.app.LastEvent}
	if last := p.lastBatches[id]; last != nil && last.End != 0 {
		end.At = last.End
	}
	if m := streamError().FindStringSubmatch(cells); m != nil && status == "FAILED" {
		end.Failure = p.intake.Failure(strings.TrimSpace(html.UnescapeString(m[1])), evidence.Origin{Source: p.pages + streamsPage})
	}
	return end
}

func parseProgress(page string) (progress evidence.StreamProgress, ok bool) {
	variables := map[string]string{}
	for _, m := range chartData().FindAllStringSubmatch(page, -1) {
		variables[m[1]] = m[2]
	}
	charts := map[string]string{}
	for _, m := range chartCall().FindAllStringSubmatch(page, -1) {
		charts[m[1]] = variables[m[2]]
	}
	var rates, times []struct{ Y float64 }
	if json.Unmarshal([]byte(charts["input-rate"]), &rates) != nil || json.Unmarshal([]byte(charts["batch-duration"]), &times) != nil || len(rates) == 0 {
		return progress, false
	}
	progress.InputRate = max(rates[len(rates)-1].Y, 0)
	for _, time := range times[max(len(times)-evidence.RecentBatches, 0):] {
		progress.Batches = append(progress.Batches, max(evidence.Millis(time.Y), 0))
	}
	return progress, true
}
