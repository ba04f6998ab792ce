package plantext

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// details has what only Spark's formatted description of a plan shows: lists past their 25th item, and the expressions
// that an aggregate or a top-N applies to its result.
type details struct {
	description func() string
	// sections are by the start of the list that a node's text has too.
	sections map[string][]section
	// seen counts the nodes with one text. Spark describes children before their parents, as they are read.
	seen map[string]int
}

// section has the lists in the description of one operator, without their brackets.
type section struct{ output, keys, functions, attributes, results, arguments string }

// The start of a list that Spark cut short is longer than this.
const keyLength = 64

// fieldSeparator parts the lists of an operator's completed text.
const fieldSeparator = "\x00"

const cutShort = " more fields"

// complete returns the text to parse. That of a scan loses what does not matter, and is new in each query.
func (d *details) complete(name, text string, described bool) string {
	switch {
	case len(text) > maxText:
		return ""
	case strings.HasSuffix(name, "Aggregate") && !evidence.HasGPUName(name):
		return d.aggregate(text, described)
	case name == "TakeOrderedAndProject":
		return d.topN(text, described)
	case name == "Project" && strings.HasSuffix(text, cutShort+"]"):
		return "Project [" + d.output("Project", between(text, "[", "]"), text, described) + "]"
	case strings.HasPrefix(text, "FileScan "), strings.HasPrefix(name, "GpuScan"):
		columns, _, _ := strings.Cut(between(text, "[", ""), "] Batched: ")
		if strings.HasSuffix(columns, cutShort) {
			columns = d.output("Scan", strings.ReplaceAll(columns, ",", ", "), text, described)
		}
		_, location, _ := strings.Cut(text, ", Location: ")
		index := location[:max(strings.IndexAny(location, "([ "), 0)]
		_, schema, _ := strings.Cut(location, ", ReadSchema: ")
		return strings.Join([]string{columns, index, schema}, fieldSeparator)
	case strings.HasPrefix(name, "Execute "):
		// It goes on with a path.
		return between(text, ", ", "")
	}
	return text
}

// between returns what is after the first open and before the last end.
func between(text, open, end string) string {
	_, after, _ := strings.Cut(text, open)
	return after[:max(strings.LastIndex(after, end), 0)]
}

func (d *details) output(operator, list, text string, described bool) string {
	found, ok := d.find(operator+start(list), text, described, func(s section) bool { return isListOf(s.output, list) })
	if !ok {
		return list
	}
	return found.output
}

// aggregate gives the keys, the functions and, if they are known, the names of the functions' results and the output.
func (d *details) aggregate(text string, described bool) string {
	keys, functions, _ := strings.Cut(between(text, "=[", "])"), "], functions=[")
	shown := keys + fieldSeparator + functions
	if isPartial(functions) && !strings.Contains(text, cutShort) {
		return shown
	}
	fits := func(s section) bool { return isListOf(s.keys, keys) && isListOf(s.functions, functions) }
	found, ok := d.find(start(keys)+start(functions), text, described, fits)
	if !ok {
		return shown
	}
	return strings.Join([]string{found.keys, found.functions, found.attributes, found.results}, fieldSeparator)
}

func isPartial(functions string) bool {
	return strings.HasPrefix(functions, "partial_") || strings.HasPrefix(functions, "merge_")
}

// topN gives the arguments, or "".
func (d *details) topN(text string, described bool) string {
	order, output, _ := strings.Cut(between(text, "orderBy=[", "])"), "], output=[")
	first, _, _ := strings.Cut(order, ",")
	last := output[strings.LastIndexByte(output, ',')+1:]
	fits := func(s section) bool {
		return strings.Contains(s.arguments, "["+first) && strings.Contains(s.arguments, last+"]")
	}
	found, _ := d.find("TakeOrderedAndProject", text, described, fits)
	return found.arguments
}

func start(list string) string { return list[:min(len(list), keyLength)] }

// isListOf reports whether a list is the one that a node's text shows, whole or cut short.
func isListOf(whole, shown string) bool {
	if cut := strings.LastIndex(shown, "... "); cut > 0 && strings.HasSuffix(shown, cutShort) {
		more, _ := strconv.Atoi(strings.TrimSuffix(shown[cut+len("... "):], cutShort))
		rest, starts := strings.CutPrefix(whole, shown[:cut])
		return starts && countItems(rest) == more
	}
	return whole == shown
}

// countItems does not count a piece of a literal with a comma. Each item has a column or is a call.
func countItems(list string) (count int) {
	items, _ := split(list, ", ")
	for _, item := range items {
		if strings.ContainsAny(item, "#(") {
			count++
		}
	}
	return count
}

func (d *details) find(key, text string, described bool, fits func(section) bool) (section, bool) {
	if d.sections == nil {
		d.index()
	}
	candidates := slices.DeleteFunc(slices.Clone(d.sections[key]), func(s section) bool { return !fits(s) })
	if len(candidates) == 0 {
		return section{}, false
	}
	nth := d.seen[text]
	if described {
		d.seen[text]++
	}
	found := candidates[min(nth, len(candidates)-1)]
	return found, len(found.output)+len(found.functions)+len(found.results) <= maxText
}

func (d *details) index() {
	d.sections = map[string][]section{}
	d.seen = map[string]int{}
	for block := range strings.SplitSeq(d.description(), "\n\n") {
		head, body, _ := strings.Cut(strings.TrimLeft(block, "\n"), "\n")
		_, name, _ := strings.Cut(head, ") ")
		name, _, _ = strings.Cut(name, " ")
		switch name {
		case "HashAggregate", "ObjectHashAggregate", "SortAggregate":
			s := parseSection(body)
			d.add(start(s.keys)+start(s.functions), s)
		case "Project", "Scan", "GpuScan":
			s := parseSection(body)
			d.add(strings.TrimPrefix(name, "Gpu")+start(s.output), s)
		case "TakeOrderedAndProject":
			d.add(name, parseSection(body))
		}
	}
}

func (d *details) add(key string, s section) { d.sections[key] = append(d.sections[key], s) }

func parseSection(body string) (s section) {
	for line := range strings.SplitSeq(body, "\n") {
		label, value, _ := strings.Cut(line, ": ")
		label, _, _ = strings.Cut(label, " ")
		list := between(value, "[", "]")
		switch label {
		case "Output":
			s.output = list
		case "Keys":
			s.keys = list
		case "Functions":
			s.functions = list
		case "Aggregate":
			s.attributes = list
		case "Results":
			s.results = list
		case "Arguments":
			s.arguments = value
		}
	}
	return s
}
