package sparkconf

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// A foreignForm is one that lint cannot read, but can name.
type foreignForm struct {
	title      string
	extensions []string
	content    lazy.Pattern
	advice     string
}

const copyOut = "copy the command or the settings into a file of their own"

// foreignForms are tried in this order.
var foreignForms = []foreignForm{
	{
		title:   "a log",
		content: logMessage,
		advice:  "`gpudoctor check` reads logs",
	},
	{title: "Terraform", extensions: []string{".tf", ".tfvars", ".hcl"}, content: lazy.Regexp(`(?m)^(?:resource|module|variable|provider) "\w+".*\{$`)},
	{title: "HTML", extensions: []string{".html", ".htm"}, content: lazy.Regexp(`(?i)\A\s*<(?:!doctype html|html)`)},
	{title: "XML, and none of YARN's files", content: lazy.Regexp(`\A\s*<(?:\?xml|!--|[\w:-]+(?:>\s*<| \w+[=:]))`)},
	{title: "Markdown", extensions: []string{".md", ".markdown", ".mdx", ".rmd"}, content: lazy.Regexp("(?m)^(?:[A-Z].*\n+```|#{2,4} \\w.*\n\n[A-Z][a-z]+ )")},
	{title: "a document", extensions: []string{".rst", ".adoc", ".tex", ".rtf"}},
	{title: "a Dockerfile", content: lazy.Regexp(`(?m)^FROM \S+(?: (?i:as) \S+)?$`)},
	{title: "a Makefile", content: lazy.Regexp(`(?m)^\.PHONY:|^[\w-]+:.*\n\t\S`)},
	{title: "an R program", extensions: []string{".r"}},
	{title: "SQL", extensions: []string{".sql"}},
	{title: "TOML", extensions: []string{".toml"}},
	{title: "a table", extensions: []string{".csv", ".tsv"}},
	{title: "a program in a language that lint does not know", extensions: []string{".go", ".js", ".ts", ".kt", ".cs", ".rb", ".groovy", ".sbt", ".gradle"}},
}

func (f foreignForm) isNamed(name string) bool {
	return slices.Contains(f.extensions, strings.ToLower(filepath.Ext(name)))
}

func (f foreignForm) refusal() error {
	return errors.New("it is " + f.title + ", which lint does not read; " + cmp.Or(f.advice, copyOut))
}

func isForeignName(name string) bool {
	return slices.ContainsFunc(foreignForms, func(f foreignForm) bool { return f.isNamed(name) })
}

var fencedBlock = lazy.Regexp("(?s)```.*?```")

// isForeign goes by the file's name. A block of code with nothing around it is read, whatever the file is called.
func isForeign(name, text string) bool {
	return isForeignName(name) && strings.TrimSpace(fencedBlock().ReplaceAllString(text, "")) != ""
}

func refuseForeign(name, text string) (File, error) { return File{}, foreignRefusal(name, text) }

// foreignRefusal names what a file is, or returns nil.
func foreignRefusal(name, text string) error {
	i := slices.IndexFunc(foreignForms, func(f foreignForm) bool { return f.isNamed(name) })
	if i < 0 {
		i = slices.IndexFunc(foreignForms, func(f foreignForm) bool { return f.content != nil && f.content().MatchString(text) })
	}
	switch {
	case i >= 0:
		return foreignForms[i].refusal()
	case isProse(text):
		return foreignForm{title: "prose"}.refusal()
	}
	return nil
}

// A sentence starts with words, where a setting starts with a dotted key and a command soon has an option.
const sentenceStart = `^[ \t]*(?:(?:[*>-]|\d+\.) +)?\p{Lu}[\pL']*,?(?: [\pL\d'(][\pL\d'()-]*[,:.]?){2}`

var (
	sentence      = lazy.Regexp(sentenceStart)
	sentenceLines = lazy.Regexp(`(?m)` + sentenceStart + `.*`)
	logMessage    = lazy.Regexp(`(?m)^\[?\d{2,4}[/-]\d\d[/-]\d\d[ T]\d\d:\d\d:\d\d.{0,60}\b(?:INFO|WARN|ERROR|DEBUG)|^\s+at [\w.$]+\(\w+\.(?:java|scala):\d+\)|^\{"ts":`)
)

// isProse reports whether a quarter of a text's lines, comments aside, are sentences.
func isProse(text string) bool {
	lines := 0
	sentences := 0
	for line := range strings.SplitSeq(text, "\n") {
		if !SetsNothing(line) {
			lines++
		}
		if sentence().MatchString(line) {
			sentences++
		}
	}
	return sentences > 1 && 4*sentences >= lines || sentences == 1 && lines == 1
}

// isAboutSettings is true of a text that may quote settings, but is no file of them.
func isAboutSettings(text string) bool { return isProse(text) || logMessage().MatchString(text) }
