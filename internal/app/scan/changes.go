package scan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fleet"
	"github.com/gpudoctor/gpudoctor/internal/report"
)

// timeShare is the part by which a time must grow or shrink to have changed.
const timeShare = 0.25

// watched are the measures in which a job can change.
var watched = []struct {
	report.Measure
	fleet.Scale
}{
	{report.CoverageMeasure, fleet.Scale{Amount: 2, Exact: true}},
	{report.PredictedMeasure, fleet.Scale{Amount: 2, Exact: true}},
	{report.WallMeasure, fleet.Scale{Share: timeShare, Amount: 10_000}},
	{report.IdleMeasure, fleet.Scale{Share: timeShare, Amount: 1.0 / 60}},
	{report.HeldMeasure, fleet.Scale{Share: timeShare, Amount: 1.0 / 60}},
}

// history is a job's runs, and what is found at each.
type history struct {
	job       string
	summaries []*Summary
	runs      []report.Run
	// compared has the places of the runs that can be compared.
	compared []int
	changes  []report.JobChange
}

// changesOf takes the same runs in both of their forms.
func changesOf(job string, summaries []*Summary, runs []report.Run) []report.JobChange {
	h := history{job: job, summaries: summaries, runs: runs, changes: make([]report.JobChange, len(runs))}
	var compared []*Summary
	for i, run := range runs {
		if run.Compared {
			h.compared = append(h.compared, i)
			compared = append(compared, summaries[i])
		}
	}
	for n, differences := range h.differencesOf(compared, true) {
		h.changes[h.compared[n]].Differences = differences
	}
	for _, w := range watched {
		h.addShifts(w.Measure, w.Scale)
	}
	h.addInputs()
	h.addFailure(compared)

	found := []report.JobChange{}
	for i, c := range h.changes {
		if c.Fails || len(c.Effects)+len(c.Differences) > 0 {
			c.Run = i
			c.ID = runs[i].ID
			c.Start = runs[i].Start
			c.Command = summaries[i].command()
			c.Effects = append([]report.Move{}, c.Effects...)
			c.Differences = append([]report.Difference{}, c.Differences...)
			c.Message = describeChange(c, summaries[i], h.isLatest(i))
			found = append(found, c)
		}
	}
	return found
}

func (h *history) isLatest(run int) bool { return run == h.compared[len(h.compared)-1] }

func (h *history) addShifts(measure report.Measure, scale fleet.Scale) {
	var points []fleet.Point
	var places []int
	for _, i := range h.compared {
		if value, known := h.runs[i].Value(measure); known {
			// What moved an earlier measure can explain this one.
			differs := len(h.changes[i].Differences) > 0 || hasEffect(h.changes[i], report.CoverageMeasure)
			points = append(points, fleet.Point{Value: value, Differs: differs})
			places = append(places, i)
		}
	}
	if measure == report.IdleMeasure {
		scale.Amount = max(scale.Amount, h.leastIdle())
	}
	shifts := fleet.Shifts(points, scale)
	isWorse := func(before, after float64) bool {
		return scale.Matters(before, after) && after > before == !measure.IsCoverage()
	}
	for n, shift := range shifts {
		run := places[shift.At]
		c := &h.changes[run]
		c.Effects = append(c.Effects, newMove(measure, shift.Before, shift.After))

		// A job that has left its GPUs no longer has their measures.
		isLasting := h.isLatest(places[len(places)-1]) && !slices.ContainsFunc(shifts[n:], func(later fleet.Shift) bool { return !isWorse(shift.Before, later.After) })
		endsLull := n > 0 && !points[shift.At].Differs && shifts[n-1].Runs < longestLull && !isWorse(shifts[n-1].Before, shift.After)
		before, after := h.inputAround(run)
		followsInput := !measure.IsCoverage() && before > 0 && !isWorse(shift.Before*after/before, shift.After)
		c.Regressed = c.Regressed || isLasting && !endsLull && !followsInput && !h.leftGPU(run)
	}
}

// longestLull is for how many runs a job may be lighter, as over holidays, without its return being a regression.
const longestLull = 14

func hasEffect(c report.JobChange, measure report.Measure) bool {
	return slices.ContainsFunc(c.Effects, func(m report.Move) bool { return m.Measure == measure })
}

// leftGPU is true of a run from which the job has no GPU on purpose: it neither asks for one nor names the plugin.
func (h *history) leftGPU(run int) bool {
	n, _ := slices.BinarySearch(h.compared, run)
	return h.summaries[run].Kind == OnCPU && h.summaries[h.compared[n-1]].Kind == OnGPU
}

// leastIdle is a tenth of what a run holds. A job that is hardly idle can double that and be no worse.
func (h *history) leastIdle() float64 {
	var held []float64
	for _, i := range h.compared {
		if value, known := h.runs[i].Value(report.HeldMeasure); known {
			held = append(held, value)
		}
	}
	if held == nil {
		return 0
	}
	return fleet.Median(held) / 10
}

// inputAround returns the bytes that the runs just before one read, and those from it on. Both are 0 unless they differ.
func (h *history) inputAround(run int) (before, after float64) {
	const either = 3
	n, _ := slices.BinarySearch(h.compared, run)
	median := func(runs []int) float64 {
		var bytes []float64
		for _, i := range runs {
			bytes = append(bytes, float64(h.summaries[i].InputBytes))
		}
		return fleet.Median(bytes)
	}
	before = median(h.compared[max(n-either, 0):n])
	after = median(h.compared[n:min(n+either, len(h.compared))])
	if before == 0 || after == 0 || isLikeInput(before, after) {
		return 0, 0
	}
	return before, after
}

func isLikeInput(a, b float64) bool { return max(a, b) <= 1.2*min(a, b) }

// addInputs names the input only where a measure moved, since it differs a little in every run.
func (h *history) addInputs() {
	for i, c := range h.changes {
		if len(c.Effects) == 0 {
			continue
		}
		if before, after := h.inputAround(i); before > 0 {
			input := report.Difference{Kind: report.InputDifference, Before: strconv.Itoa(int(before)), After: strconv.Itoa(int(after))}
			h.changes[i].Differences = append(h.changes[i].Differences, input)
		}
	}
}

// addFailure marks a job that has stopped working: its last two applications failed, or the last one did after a change.
func (h *history) addFailure(compared []*Summary) {
	if len(compared) == 0 {
		return
	}
	first := -1
	applications := map[string]bool{}
	for i, s := range h.summaries {
		switch {
		case s.Outcome == report.JobSucceeded, s.Over:
			first = -1
			clear(applications)
		case s.Outcome == report.JobFailed:
			applications[cmp.Or(s.ID, s.Source)] = true
			if first < 0 {
				first = i
			}
		}
	}
	if first < 0 {
		return
	}
	// A run that failed may not have got as far as its own settings and fallbacks.
	differences := h.differencesOf(append(compared, h.summaries[first]), false)[len(compared)]
	if len(applications) > 1 || len(differences) > 0 {
		h.changes[first] = report.JobChange{Fails: true, Regressed: true, Differences: differences}
	}
}

var differenceOrder = []report.DifferenceKind{
	report.VersionDifference, report.PluginDifference, report.SparkDifference, report.FallbackDifference, report.SettingDifference,
}

// onCPU is the value of a fallback that a run has.
const onCPU = "cpu"

// differencesOf says what sets each run apart from the one before: as it started and, withWork, as it went on.
func (h *history) differencesOf(runs []*Summary, withWork bool) [][]report.Difference {
	var facts []map[string]string
	for _, s := range runs {
		own := s.facts(withWork)
		own[string(report.VersionDifference)] = fleet.ReleasesIn(s.JobName, h.job)
		facts = append(facts, own)
	}
	all := make([][]report.Difference, len(runs))
	for i, differences := range fleet.Differences(facts) {
		for _, d := range differences {
			difference := report.Difference{Kind: report.SettingDifference, Name: d.Key, Before: d.Before, After: d.After}
			if !strings.HasPrefix(d.Key, "spark.") {
				kind, name, _ := strings.Cut(d.Key, " ")
				difference.Kind = report.DifferenceKind(kind)
				difference.Name = name
			}
			if isProven(difference, runs[i-1], runs[i]) {
				all[i] = append(all[i], difference)
			}
		}
		slices.SortStableFunc(all[i], func(a, b report.Difference) int {
			return cmp.Compare(slices.Index(differenceOrder, a.Kind), slices.Index(differenceOrder, b.Kind))
		})
	}
	return all
}

// facts has a setting under its key, and all else under the kind of its difference and, after a space, its name.
func (s *Summary) facts(withWork bool) map[string]string {
	facts := make(map[string]string, strings.Count(s.Settings, "\n")+len(s.Findings))
	facts[string(report.PluginDifference)] = s.plugin()
	facts[string(report.SparkDifference)] = s.SparkVersion
	maps.Insert(facts, settingsIn(s.Settings))
	if !withWork {
		return facts
	}
	maps.Insert(facts, settingsIn(s.SessionSettings))
	for _, f := range s.Findings {
		if f.Fallback != nil {
			facts[string(report.FallbackDifference)+" "+f.Fallback.Name] = onCPU
		}
	}
	return facts
}

// The states of the plugin, where its release does not say it all.
const (
	pluginLoaded    = "loaded"
	pluginNotLoaded = "not loaded"
)

func (s *Summary) plugin() string {
	switch s.Loaded {
	case report.No:
		return pluginNotLoaded
	case report.Yes:
		return cmp.Or(s.PluginVersion, pluginLoaded)
	case report.AnswerUnknown:
	}
	return ""
}

// isProven is false of a difference that may be only in what two runs have on record.
func isProven(d report.Difference, before, after *Summary) bool {
	switch d.Kind {
	case report.FallbackDifference:
		if before.Loaded != after.Loaded {
			return false
		}
		if d.After == onCPU {
			return hasFallbackAlone(after, before, d.Name)
		}
		return hasFallbackAlone(before, after, d.Name)
	case report.SettingDifference:
		return before.Settings != "" && after.Settings != ""
	case report.PluginDifference:
		if before.Loaded == after.Loaded && (d.Before == pluginLoaded || d.After == pluginLoaded) {
			return false
		}
	case report.VersionDifference, report.SparkDifference, report.InputDifference:
	}
	return d.Before != "" && d.After != ""
}

// hasFallbackAlone reports whether one run has a fallback that the other lacks. A driver log gives causes other names
// than a plan does, so where only one run has that, the operators must differ too.
func hasFallbackAlone(run, other *Summary, name string) bool {
	if run.Explained == other.Explained {
		return true
	}
	own := run.Findings[slices.IndexFunc(run.Findings, func(f Finding) bool { return f.name() == name })].Fallback
	isElsewhere := func(operator string) bool {
		return slices.ContainsFunc(other.Findings, func(f Finding) bool { return f.Fallback != nil && slices.Contains(f.Fallback.Operators, operator) })
	}
	hasLess := run.Coverage != nil && other.Coverage != nil && *run.Coverage < *other.Coverage
	return hasLess && slices.ContainsFunc(own.Operators, func(operator string) bool { return !isElsewhere(operator) })
}
