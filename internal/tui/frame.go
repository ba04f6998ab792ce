package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// The smallest screen that has room for the views.
const narrowest, lowest = 60, 12

func (m *model) View() string {
	if !m.unchanged {
		m.frame = m.draw()
	}
	return m.frame
}

// draw puts together the title, the tabs, the body and the hints.
func (m *model) draw() string {
	if m.width == 0 || m.height == 0 {
		return ""
	}
	v := &m.view
	width := m.width - 2
	var lines []string
	if m.width < narrowest || m.height < lowest {
		lines = m.tinyScreen(width)
	} else {
		lines = []string{m.title(width), m.tabs(width)}
		if m.height >= 30 {
			lines = append(lines, "")
		}
		room := m.height - len(lines) - 1
		lines = slices.Concat(lines, fitHeight(m.body(v, width, room), room), []string{m.footer(width)})
	}
	for i, line := range lines {
		lines[i] = strings.TrimRight(" "+fit(strings.TrimRight(line, " "), width), " ")
	}
	frame := strings.Join(fitHeight(lines, m.height), "\n")
	if !m.UTF8 {
		return ASCII(frame)
	}
	return frame
}

// tinyScreen keeps the verdict in sight in a corner of the screen.
func (m *model) tinyScreen(width int) (lines []string) {
	if m.pane() != nil {
		headline := m.view.headline(width)
		ladder := m.view.ladder(width)
		lines = slices.Concat(headline.lines(1), ladder.lines(ladder.minHeight))
	}
	return append(lines, wrap("", fmt.Sprintf("The views need %dx%d cells. q quits.", narrowest, lowest), m.view.dim, width)...)
}

func (m *model) body(v *view, width, height int) []string {
	switch top := cmp.Or(m.help, m.page); {
	case top != nil && (top == m.help || v.Report != nil):
		return top.draw(v, width, height)
	case m.choosing:
		return m.list.draw(v, width, height)
	case v.Report == nil:
		return m.waiting(width)
	}
	return m.pane().draw(v, width, height)
}

func (m *model) waiting(width int) []string {
	v := &m.view
	if v.Waiting == "" && v.Total > 0 {
		return []string{"", "  Reading  " + v.gauge(float64(v.Read), float64(v.Total), v.accent, min(width-30, 50)) + fmt.Sprintf("  %d of %d MB", v.Read/1e6, v.Total/1e6)}
	} else if v.Waiting == "" {
		lines := []string{"", v.dim("  Looking for the application…")}
		if waited := v.now.Sub(m.opened); waited >= 2*time.Second {
			lines[1] += v.dim(" " + age(waited))
			lines = append(lines, v.dim("  A Spark driver is slow to give its very first answer."))
		}
		return lines
	}
	lines := []string{"", "  " + v.strong("Waiting for the application") + v.dim("  "+age(v.now.Sub(m.opened))), ""}
	for line := range strings.Lines(v.Waiting) {
		lines = append(lines, wrap("  "+spaces(len(line)-len(strings.TrimLeft(line, " "))), line, v.plain, width)...)
	}
	return append(lines, "", v.dim("  It opens by itself when it is there."))
}

// age writes a time in whole seconds, or more.
func age(d time.Duration) string {
	return strings.Replace(human.Duration(max(d, 0).Truncate(time.Second).Milliseconds()), ".0s", "s", 1)
}

// notableLag is the age from which totals could be mistaken for those of the present.
const notableLag = 10 * time.Second

func (m *model) title(width int) string {
	v := &m.view
	name := v.banner(" gpudoctor ")
	if m.choosing || v.Report == nil {
		return name
	}
	app := v.Report.Application
	var marks []string
	if v.Synthetic {
		marks = append(marks, v.alarm(" SYNTHETIC "))
	}
	if names := stale(v.Update, v.now); len(names) > 0 {
		marks = append(marks, v.strong(v.warning("! "+human.Count(len(names), "stale source"))))
	}
	if v.TotalsLag >= notableLag {
		marks = append(marks, v.warning("totals "+age(v.TotalsLag)+" old"))
	}
	if m.tab != 0 && m.verdictBesideTabs(width) == "" {
		style, mark := v.mark(v.Report.Mark)
		marks = append(marks, style(mark+" "+verdictWord(v.Report)))
	}
	marks = append(marks, m.state())
	if v.whole.to > v.whole.from {
		marks[len(marks)-1] += v.dim(" " + age(time.Duration(v.whole.to-v.whole.from)*time.Millisecond))
	}
	right := strings.Join(marks, "  ")
	// The id is what one needs elsewhere, so a long name gives way to it.
	room := width - ansi.StringWidth(name+right+app.ID) - 6
	name += " " + v.strong(ansi.Truncate(app.Name, max(room, 12), "…")) + "  "
	room = min(width-ansi.StringWidth(name+right)-2, ansi.StringWidth(app.ID))
	return leftAndRight(name+v.dim(fitEnd(app.ID, room)), right, width)
}

func (m *model) state() string {
	v := &m.view
	switch state := v.Report.Application.State; {
	case m.paused:
		return v.highlight(" PAUSED ")
	case state == report.AppEnded:
		return "■ ended"
	case v.Final:
		return "■ no more to read"
	case v.Replay:
		return v.accent("▶ replay")
	case state == report.AppRunning:
		return v.good("● running")
	}
	return v.warning("○ end not seen")
}

func (m *model) tabNames(width int) string {
	v := &m.view
	var line string
	for i, name := range tabs {
		if _, isFindings := m.panes[i].(*findingsPane); isFindings && len(v.findings) > 0 && width >= 90 {
			name += fmt.Sprintf(" (%d)", len(v.findings))
		}
		if width < 70 && i != m.tab {
			name = name[:3]
		}
		switch {
		case i == m.tab:
			line += v.heading(fmt.Sprintf("[%d %s]", i+1, name))
		case width >= 90:
			line += v.dim(fmt.Sprintf(" %d", i+1)) + " " + name + " "
		default:
			line += v.dim(fmt.Sprintf(" %d", i+1)) + " " + name
		}
		if i+1 == m.tab && width < 90 {
			line += " "
		}
	}
	return strings.TrimSuffix(line, " ")
}

// verdictBesideTabs is the fullest form that there is room for. It is empty where the word has to go into the title.
func (m *model) verdictBesideTabs(width int) string {
	r := m.view.Report
	style, mark := m.view.mark(r.Mark)
	for _, answer := range []string{mark + " " + r.Headline, mark + " " + verdictWord(r)} {
		if ansi.StringWidth(m.tabNames(width)+answer) < width {
			return style(answer)
		}
	}
	return ""
}

func (m *model) tabs(width int) string {
	if m.pane() == nil {
		return ""
	}
	line := m.tabNames(width)
	if m.tab == 0 {
		return line
	}
	return line + fitRight(m.verdictBesideTabs(width), width-ansi.StringWidth(line))
}

func (m *model) footer(width int) string {
	v := &m.view
	table := m.controls()
	var hints []string
	var lead string
	switch {
	case m.typing && table != nil:
		return leftAndRight(v.accent("/")+table.filter()+v.highlight(" "), m.hints([]string{"enter keep", "esc clear"}), width)
	case m.notice != "":
		return v.strong(safetext.Printable(m.notice))
	case m.help != nil, m.page != nil:
		hints = []string{"esc back", "j/k scroll"}
		if m.help == nil && m.page.fix != nil {
			hints = append(hints, "c copy fix")
		}
	case m.choosing:
		hints = []string{"enter watch", "/ filter", "s sort"}
	case m.pane() != nil:
		hints = m.paneHints()
		if v.Next != "" {
			lead = v.warning(v.Next) + "  "
		}
	}
	if table != nil && table.filter() != "" {
		lead = v.accent("/"+table.filter()) + "  "
		hints = slices.Insert(hints, 0, "esc clear")
	} else if m.list != nil && !m.choosing && cmp.Or(m.help, m.page) == nil {
		hints = append(hints, "esc list")
	}
	always := m.hints([]string{"? help", "q quit"})
	for len(hints) > 0 && ansi.StringWidth(lead+m.hints(hints)+always)+2 > width {
		hints = hints[:len(hints)-1]
	}
	return leftAndRight(lead+m.hints(hints), always, width)
}

func (m *model) paneHints() []string {
	v := &m.view
	hints := m.pane().hints()
	if m.controls() != nil {
		hints = slices.Insert(hints, 1, "/ filter", "s sort")
	}
	if m.Next != nil && v.Next == "" && v.isOver() && !v.Replay {
		hints = slices.Insert(hints, 1, "n open the next")
	}
	return append(hints, "p pause", "e export", "tab next view")
}

func (m *model) hints(hints []string) string {
	words := make([]string, len(hints))
	for i, hint := range hints {
		key, action, _ := strings.Cut(hint, " ")
		words[i] = m.view.accent(key) + " " + m.view.dim(action)
	}
	return strings.Join(words, "  ")
}
