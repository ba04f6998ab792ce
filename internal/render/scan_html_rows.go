package render

import (
	"html/template"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/render/section"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// markup is HTML that is written without a template, which for thousands of rows would take longer than the rest of a
// scan from the cache.
type markup struct{ strings.Builder }

// add writes tags as they are, with each text in the place of a "%", escaped. That may be in an element or in a quoted
// attribute which is no address, style or script.
func (m *markup) add(tags template.HTML, texts ...string) {
	rest := string(tags)
	for _, text := range texts {
		before, after, _ := strings.Cut(rest, "%")
		m.WriteString(before)
		m.WriteString(template.HTMLEscapeString(text))
		rest = after
	}
	m.WriteString(rest)
}

func applicationRows(s *report.Scan, apps []report.ScannedApp) (template.HTML, error) {
	var rows markup
	// The runs of a job mostly have the same fix.
	fixes := map[string]string{}
	for _, app := range apps {
		rows.add("\n"+`<tbody data-job="%"><tr><td><button class="opener" aria-expanded="false">%</button><small>%</small></td>`, app.Job, app.Name, scannedID(app))
		rows.add(`<td>%</td><td>%</td>`, app.User, strings.Replace(strings.TrimSuffix(timestamp(app.Start), "Z"), "T", " ", 1))
		for _, cell := range hourCells(s, app.GPUHours, app.IdleCost) {
			rows.add(`<td class="number">%</td>`, cell)
		}
		rows.add(`<td>`)
		if split := section.GPUsHeld(app.GPUHours).Parts; len(split) > 0 {
			rows.add(htmlBar(split))
		}
		rows.add("</td>\n"+`<td class="whole">%</td><td class="whole">%</td>`, string(app.Verdict), string(app.Outcome))
		const detail = "</tr>\n" + `<tr class="detail"><td colspan="11">`
		cause := app.Cause
		if cause == nil {
			rows.add(`<td class="whole"><span class="dim">none</span></td>` + detail)
		} else {
			rows.add(`<td class="whole">%</td>`+detail+`<p>%</p>`, cause.Code, cause.Message)
		}
		if cause != nil && len(cause.Steps) > 0 {
			if fixes[cause.Fix] == "" {
				var fix strings.Builder
				if err := pages().ExecuteTemplate(&fix, "fix", cause.Steps); err != nil {
					return "", err
				}
				fixes[cause.Fix] = fix.String()
			}
			rows.WriteString(fixes[cause.Fix])
		}
		rows.add(`<pre>%</pre></td></tr></tbody>`, app.Command)
	}
	return template.HTML(rows.String()), nil //nolint:gosec // All its texts are escaped.
}
