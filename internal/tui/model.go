package tui

import (
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/gpudoctor/gpudoctor/internal/app/watch"
)

// model is the state of the screen. It does no I/O: that is left to its outside, and to the commands that it returns.
type model struct {
	Options
	// follow has the source watch an application, or list them all, in the place of what it did before.
	follow func(sourceRequest) int
	// session is what follow last returned. Messages of earlier ones are dropped.
	session       int
	width, height int

	view view
	// newest is the last update, which the view lags while it is paused.
	newest indexed
	paused bool
	// opened is when the present application was asked for.
	opened time.Time

	// list is nil unless the user has been given the choice. It is on the screen while choosing is set.
	list     *list
	choosing bool
	panes    []pane
	tab      int
	// page covers the tab, and help all else. Either may be nil.
	page, help *page
	// typing says that keys go to the filter.
	typing bool
	// willReadOn says that a readOnMsg is on its way.
	willReadOn bool
	// notice stands in for the hints until the next key, or until noticeEnds.
	notice     string
	noticeEnds time.Time
	failure    error
	// frame is the last one drawn, and unchanged says that the last message has left it true.
	frame     string
	unchanged bool
}

// sourceRequest is what the source is asked for: the list, or an application.
type sourceRequest struct {
	list bool
	id   string
}

// The messages besides Bubble Tea's own.
type (
	tickMsg   struct{}
	readOnMsg struct{}
	noticeMsg string
	// sourceMsg has an indexed update, a watch.Listing, or the error with which the source ended.
	sourceMsg struct {
		session int
		content any
	}
)

var tabs = []string{"Overview", "GPUs", "Queries", "Stages", "Findings", "Cluster", "Events"}

func (m *model) Init() tea.Cmd {
	if m.Browse {
		m.list = newList(&m.view)
	}
	if m.Choose {
		m.choose()
	} else {
		m.watch("")
	}
	return tick()
}

// tick keeps the ages on the screen true while no update comes.
func tick() tea.Cmd { return tea.Tick(time.Second, func(time.Time) tea.Msg { return tickMsg{} }) }

func (m *model) choose() {
	if m.list == nil {
		m.list = newList(&m.view)
	}
	m.choosing = true
	m.page = nil
	m.paused = false
	m.session = m.follow(sourceRequest{list: true})
}

func (m *model) watch(id string) {
	m.newPanes()
	m.choosing = false
	m.tab = 0
	m.newest = indexed{}.next(watch.Update{})
	m.opened = m.Now()
	m.show(m.newest)
	m.session = m.follow(sourceRequest{id: id})
}

func (m *model) newPanes() {
	m.panes = []pane{overview{}, newGPUsPane(&m.view), newQueriesPane(), newStagesPane(), newFindingsPane(), newClusterPane(), newEventsPane()}
	m.page = nil
	m.typing = false
}

func (m *model) show(u indexed) {
	if before := m.view.Report; before != nil && u.Report != nil && before.Application.ID != "" && before.Application.ID != u.Report.Application.ID {
		m.newPanes()
		m.showNotice("Opened the next application. " + before.Application.ID + " was: " + before.Headline)
	}
	m.view.indexed = u
	m.view.now = m.Now()
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := m.update(msg)
	if table := m.controls(); table != nil && table.isReading() && !m.willReadOn {
		m.willReadOn = true
		cmd = tea.Batch(cmd, func() tea.Msg { return readOnMsg{} })
	}
	return m, cmd
}

func (m *model) update(msg tea.Msg) tea.Cmd {
	m.unchanged = false
	switch msg := msg.(type) {
	case readOnMsg:
		m.willReadOn = false
		if table := m.controls(); table != nil {
			table.arrange()
		}
	case tea.WindowSizeMsg:
		m.width = msg.Width
		m.height = msg.Height
	case tea.KeyMsg:
		return m.keys(msg)
	case noticeMsg:
		m.showNotice(string(msg))
	case tickMsg:
		now := m.Now()
		aged := !m.paused && (m.choosing || !m.view.Final) && now.Sub(m.view.now) >= time.Second
		expired := m.notice != "" && now.After(m.noticeEnds)
		m.unchanged = !aged && !expired
		if aged {
			m.view.now = now
		}
		if expired {
			m.notice = ""
		}
		return tick()
	case sourceMsg:
		if msg.session == m.session {
			return m.receive(msg.content)
		}
	}
	return nil
}

func (m *model) showNotice(notice string) {
	m.notice = notice
	m.noticeEnds = m.Now().Add(6 * time.Second)
}

func (m *model) receive(content any) tea.Cmd {
	switch content := content.(type) {
	case indexed:
		m.newest = content
		if !m.paused {
			m.show(content)
		}
	case watch.Listing:
		if id := m.list.take(&m.view, content); id != "" && !m.typing {
			m.watch(id)
		}
	case error:
		switch {
		case m.list == nil && watch.MustChoose(content):
			m.choose()
		case m.list != nil && !m.choosing && m.newest.Report == nil:
			m.choose()
			m.showNotice(watch.Reason(content))
		default:
			m.failure = content
			return tea.Quit
		}
	}
	return nil
}

// pane is the one on the screen, if any.
func (m *model) pane() pane {
	if m.choosing || m.view.Report == nil {
		return nil
	}
	return m.panes[m.tab]
}

// controls are those of the table that the keys go to, if any.
func (m *model) controls() controls {
	switch {
	case m.help != nil, m.page != nil:
	case m.choosing:
		return m.list
	case m.pane() != nil:
		return m.pane().controls()
	}
	return nil
}
