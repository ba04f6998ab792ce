package standalone

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkui"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// appPage is what the master tells of an application only in HTML.
type appPage struct {
	// driver is the address of its UI, or "" if that is switched off.
	driver          string
	wantsNoExecutor bool
	// crashed are the executors that exited by themselves and were not killed, in the order of their ids.
	crashed []crashedExecutor
}

type crashedExecutor struct {
	id      int
	logPage string
}

var (
	driverLink  = lazy.Regexp(`<a href="([^"]+)">Application Detail UI`)
	noneWanted  = lazy.Regexp(`Executor Limit:\s*</strong>\s*0\b`)
	executorRow = lazy.Regexp(`(?s)<tr>\s*<td>(\d+)</td>.*?<td>([A-Z]+)</td>.*?href="([^"]*logType=stderr)"`)
)

func (m *master) page(ctx context.Context, id string) (appPage, error) {
	text, from, err := m.client.Page(ctx, m.base+"/app/?appId="+url.QueryEscape(id))
	if err != nil {
		return appPage{}, fmt.Errorf("the application's page: %w", err)
	}
	// As a reverse proxy, the master links to paths of its own.
	link := func(href string) string {
		if u, err := from.Parse(html.UnescapeString(href)); err == nil {
			return u.String()
		}
		return ""
	}
	page := appPage{wantsNoExecutor: noneWanted().MatchString(text)}
	if found := driverLink().FindStringSubmatch(text); found != nil {
		page.driver = link(found[1])
	}
	for _, row := range executorRow().FindAllStringSubmatch(text, -1) {
		if state := row[2]; state == "EXITED" || state == "FAILED" {
			id, _ := strconv.Atoi(row[1])
			page.crashed = append(page.crashed, crashedExecutor{id: id, logPage: link(row[3])})
		}
	}
	slices.SortFunc(page.crashed, func(a, b crashedExecutor) int { return a.id - b.id })
	return page, nil
}

// addDetail adds what the master's list leaves out: the cores that a waiting application asks for, and its crashes.
// It returns the sources of the crashed executors' logs.
func (m *master) addDetail(ctx context.Context, app *evidence.ClusterApp, page appPage) []evidence.Source {
	// Under dynamic allocation an application with no work asks for no executor, and waits for nothing.
	if app.State == evidence.Waiting && page.wantsNoExecutor {
		app.State = evidence.Running
		app.NeverRan = false
	}
	if app.State == evidence.Waiting && page.driver != "" {
		ctx, cancel := context.WithTimeout(ctx, cluster.OptionalTimeout)
		defer cancel()
		driver := sparkui.API{Client: m.client, Base: strings.TrimRight(page.driver, "/")}
		// Without an answer, any number of cores is taken to do.
		app.Request.Cores, _ = driver.ExecutorCores(ctx, app.ID)
	}
	var sources []evidence.Source
	for i, executor := range page.crashed {
		id := strconv.Itoa(executor.id)
		app.Crashed = append(app.Crashed, id)
		if i < len(page.crashed)-cluster.MaxExecutorLogs {
			continue
		}
		request := cluster.LogRequest{Page: executor.logPage, Executor: id, Size: cluster.ExecutorLogSize}
		log, source, err := cluster.ReadLog(ctx, m.client, fetchLog, request)
		if err != nil {
			source = evidence.FailedSource(app.ID+"/"+id+"/stderr", evidence.ExecutorLog, err)
		} else {
			app.Logs = append(app.Logs, log)
		}
		sources = cluster.AddSource(sources, source)
	}
	return sources
}
