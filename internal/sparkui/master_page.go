package sparkui

import (
	"context"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
)

// AppPage is what only the master's page of an application has.
type AppPage struct {
	// Driver is the address of its UI, or "" if that is switched off.
	Driver string
	// WantsNone says that it has asked for no executor.
	WantsNone bool
	// Executors are in the order of their ids.
	Executors []PageExecutor
}

// PageExecutor is one executor, live or gone.
type PageExecutor struct {
	ID int
	// Crashed says that it exited by itself, and was not killed.
	Crashed bool
	LogPage string
}

var (
	driverLink  = regexp.MustCompile(`<a href="([^"]+)">Application Detail UI`)
	noneWanted  = regexp.MustCompile(`Executor Limit:\s*</strong>\s*0\b`)
	executorRow = regexp.MustCompile(`(?s)<tr>\s*<td>(\d+)</td>.*?<td>([A-Z]+)</td>.*?href="([^"]*logType=stderr)"`)
)

// Page reads an application's page.
func (m *Master) Page(ctx context.Context, id string) (AppPage, error) {
	text, from, err := m.client.Page(ctx, m.base+"/app/?appId="+url.QueryEscape(id))
	if err != nil {
		return AppPage{}, fmt.Errorf("the application's page: %w", err)
	}
	// As a reverse proxy, the master links to paths of its own.
	link := func(href string) string {
		if u, err := from.Parse(html.UnescapeString(href)); err == nil {
			return u.String()
		}
		return ""
	}
	page := AppPage{WantsNone: noneWanted.MatchString(text)}
	if found := driverLink.FindStringSubmatch(text); found != nil {
		page.Driver = link(found[1])
	}
	for _, row := range executorRow.FindAllStringSubmatch(text, -1) {
		id, _ := strconv.Atoi(row[1])
		page.Executors = append(page.Executors, PageExecutor{id, row[2] == "EXITED" || row[2] == "FAILED", link(row[3])})
	}
	slices.SortFunc(page.Executors, func(a, b PageExecutor) int { return a.ID - b.ID })
	return page, nil
}
