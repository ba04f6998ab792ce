package sparkconf

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const restOfCommand = "The rest of the command may have more options"

var (
	ellipsis   = lazy.Regexp(`^(?:\.{3,}|…|\[(?i:(?:other|more)[_-])?(?i:options|\.\.\.)\])$`)
	optionLine = lazy.Regexp(`\A(?:\s*(?:#.*|\x60{3}\w*|(?:\.{3,}|…)[ \\]*)\n)*\s*(?:\.{3,} +)?[-–—]{1,2}[a-z]`)
)

// isPasted reports whether a text starts with an option. In a properties file that is a mistake.
func isPasted(name, text string) bool {
	return optionLine().MatchString(text) && !hasPropertiesName(name) && !plainProperty().MatchString(text)
}

var plainProperty = lazy.Regexp(`(?m)^spark\.[\w./-]+[ \t]+[^\s\\]`)

// startsWithOption reports whether words are Spark's options with no command before them.
func startsWithOption(words []word) bool {
	first := slices.IndexFunc(words, func(w word) bool { return !ellipsis().MatchString(w.value) })
	if first < 0 {
		return len(words) > 0
	}
	return resemblesSparkOption(words[first].value)
}

// parseOptions reads options that were cut out of a command.
func parseOptions(words []word) *Document {
	d := &Document{Kind: Options, Origin: words[0].at}
	d.markUnread(restOfCommand, d.Origin)
	parseAfter(slices.Concat([]word{{}}, words), &Command{Program: "spark-submit", First: 1}, d)
	return d
}

// noteOptions keeps the settings among the words of a variable or of another program, which may hand them on to Spark.
// What else those words have is not Spark's to judge.
func (s *script) noteOptions(words []word) {
	if s.budget -= len(words); s.budget < 0 {
		return
	}
	d := &Document{Kind: Options, isExcerpt: true}
	p := parser{Document: d}
	hasConf := false
	for i := 1; i < len(words); i++ {
		name := words[i-1].value
		value := words[i]
		// A string may have been split in the middle of a quotation.
		if !isSetting(name, value.value) || strings.ContainsAny(value.value, `"'`) {
			continue
		}
		hasConf = hasConf || name == "--conf"
		p.add(name, value)
	}
	if !hasConf {
		return
	}
	d.Origin = d.entries[0].Origin
	s.keepExcerpt(d)
}

func (s *script) keepExcerpt(d *Document) {
	d.dropOverridden()
	// A variable that is added to overrides its earlier values on purpose.
	d.Overrides = nil
	d.overridden = nil
	d.markUnread(restOfCommand, d.Origin)
	s.excerpts = append(s.excerpts, d)
}

func isSetting(option, value string) bool {
	if option == "--conf" {
		return setting().MatchString(value)
	}
	return option == "--files" || option == "--archives" || evidence.MeantForSpark(option, value)
}

// noteVariable is noteOptions for an array, or for a string that is yet to be split.
func (s *script) noteVariable(value []word) {
	var words []word
	for _, element := range value {
		s.budget -= len(element.value)
		if s.budget >= 0 && strings.Contains(element.value, "--conf ") {
			words = append(words, element.split()...)
		} else {
			words = append(words, element)
		}
	}
	for i := 1; i < len(words); i++ {
		if s.budget >= 0 && isSparkOption(words[i-1].value) {
			words[i] = words[i].with(unquoted(words[i].value))
		}
	}
	s.noteOptions(words)
	s.noteList(value, false)
}

func (s *script) noteList(items []word, isTable bool) {
	isOther := func(w word) bool { return !setting().MatchString(w.value) }
	if len(items) < 2 || s.budget < 0 || slices.ContainsFunc(items, isOther) {
		return
	}
	d := &Document{Kind: SettingsList, Origin: items[0].at, isTable: isTable}
	for _, item := range items {
		key, value, _ := strings.Cut(item.value, "=")
		d.put(key, value, item.at).unresolved = item.unresolved
	}
	s.keepExcerpt(d)
}

// noteTable keeps the settings that an assignment puts into an associative array, and reports whether it has any.
func (s *script) noteTable(a *syntax.Assign) (hasSettings bool) {
	name := a.Name.Value
	elements := []*syntax.ArrayElem{{Index: a.Index, Value: a.Value}}
	if a.Array != nil {
		elements = a.Array.Elems
	}
	if a.Array != nil && !a.Append {
		delete(s.tables, name)
	}
	for _, element := range elements {
		index, _ := element.Index.(*syntax.Word)
		if key, _ := s.expandAssignment(word{}, index); sparkKey().MatchString(key.value) {
			item, _ := s.expandAssignment(word{value: key.value + "=", at: s.at(index)}, element.Value)
			s.tables[name] = append(s.tables[name], item)
			hasSettings = true
		}
	}
	if hasSettings {
		s.budget -= 64 * len(s.tables[name])
		s.noteList(s.tables[name], true)
	}
	return hasSettings
}

func writeListItem(d *Document, e entry) string {
	if d.isTable {
		return "[" + quoted(e.Key) + "]=" + shellWord(e.Value, e.unresolved)
	}
	return shellWord(e.Key+"="+e.Value, e.unresolved)
}

var wholeQuotation = lazy.Regexp(`^([\w./-]+=)?(?:"([^"']*)"|'([^"']*)')$`)

func unquoted(text string) string { return wholeQuotation().ReplaceAllString(text, "$1$2$3") }

// jobs returns a script's commands, and the options in it that reach none of them as far as can be told.
func (s *script) jobs() []*Document {
	jobs := slices.Concat(s.commands, s.embedded.Jobs)
	if s.commands == nil {
		jobs = append(jobs, s.pasted...)
	}
	read := map[string]bool{}
	note := func(d *Document) (hasNew bool) {
		for _, e := range slices.Concat(d.entries, d.overridden) {
			setting := e.Key + "=" + e.Value
			hasNew = hasNew || e.Key != "" && !read[setting]
			read[setting] = true
		}
		return hasNew
	}
	for _, d := range jobs {
		note(d)
		if s.writesSettings.Seen() {
			d.markUnread("What the script writes may have more settings", s.writesSettings)
		}
	}
	for _, d := range slices.Backward(s.excerpts) {
		if note(d) {
			jobs = append(jobs, d)
		}
	}
	slices.SortStableFunc(jobs, byLine)
	return jobs
}
