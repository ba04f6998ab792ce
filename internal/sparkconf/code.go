package sparkconf

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf/program"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	languageOfExtension = map[string]program.Language{".py": program.Python, ".scala": program.Scala, ".sc": program.Scala, ".java": program.Java}
	otherExtensions     = []string{".sh", ".bash", ".conf", ".properties", ".json", ".yaml", ".yml", ".xml"}

	pythonLine = lazy.Regexp(`(?m)\A#!.*python|^[ \t]*(?:from [\w.]+ import |import (?:pyspark|os|sys)\b|def \w+\(.*\).*:$|os\.environ\[)`)
	scalaLine  = lazy.Regexp(`(?m)^[ \t]*(?:va[lr] \w+ *[=:]|import org\.apache\.spark[\w.{}, ]*$|object \w+.*\{)`)
	javaLine   = lazy.Regexp(`(?m)^[ \t]*(?:import [\w.*]+;|(?:final )?Spark(?:Session|Conf) \w+ *=)`)
	// settingCall starts a line of a pasted piece of code, in any of the languages.
	settingCall = lazy.Regexp(`(?m)^[ \t]*(?:\w+ *= *)?[\w.() ]*?(?:\.(?:config|set|setAll)\([\s\[(]*["']spark\.|SparkSession\.builder|Spark(?:Submit|Sql)Operator\()|^\w+ *= *[{\[][\s(]*["']spark\.`)
	// A shell script may have code in a here-document or a string.
	shellLine = lazy.Regexp(`(?m)\A#!.*sh\b|<<-? *["']?[A-Za-z_]+["']?(?:$| [>|])|^[ \t]*(?:\$ )?[\w/.${}-]*(?:` + submitters + `|pyspark[23]?) +[-\\]`)
)

// languageOf returns "" for what is no program.
func languageOf(name, text string) program.Language {
	extension := strings.ToLower(filepath.Ext(name))
	if language, known := languageOfExtension[extension]; known {
		return language
	}
	switch {
	case slices.Contains(otherExtensions, extension), shellLine().MatchString(text) && !strings.HasPrefix(text, "#!/usr/bin/env python"):
		return ""
	case javaLine().MatchString(text):
		return program.Java
	case scalaLine().MatchString(text):
		return program.Scala
	case pythonLine().MatchString(text), settingCall().MatchString(text):
		return program.Python
	}
	return ""
}

func isCode(name, text string) bool { return languageOf(name, text) != "" }

func readCode(name, text string) (File, error) {
	language := languageOf(name, text)
	source := program.Source{Text: fence().ReplaceAllString(text, ""), Language: language, Line: 1}
	code, err := program.Read(source)
	if err != nil {
		return File{}, err
	}
	file := File{Jobs: codeJobs(name, code)}
	noteLibrary(file.Jobs, name, source)
	if file.Jobs == nil {
		return file, errNoSettings("a "+string(language)+" program", code)
	}
	return file, nil
}

func errNoSettings(title string, code program.Program) error {
	if code.Unclosed > 0 {
		return fmt.Errorf("it is %s in which a bracket or a string has no end, and no setting of Spark's was found", title)
	}
	return errors.New("it is " + title + " that spells out no setting of Spark's; lint the command or the cluster's configuration that it runs with")
}

// codeJobs returns a program's sessions, and the commands in its strings.
func codeJobs(name string, code program.Program) (jobs []*Document) {
	var arguments []*Document
	for _, command := range code.Commands {
		found := commandsInString(name, command)
		if command.Kind == program.SubmitArguments {
			arguments = append(arguments, found...)
		} else {
			jobs = append(jobs, found...)
		}
	}
	// Of several, nothing tells which is in force.
	if len(arguments) != 1 || code.Jobs == nil {
		jobs = append(jobs, arguments...)
		arguments = nil
	}
	for _, job := range code.Jobs {
		d := codeDocument(name, job)
		d.Under = arguments
		if code.Unclosed > 0 {
			d.Unread = evidence.Fact{Text: "A bracket or a string has no end", Origin: evidence.Origin{Source: name, Line: code.Unclosed}}
		}
		jobs = append(jobs, d)
	}
	slices.SortStableFunc(jobs, byLine)
	return jobs
}

func byLine(a, b *Document) int { return a.Origin.Line - b.Origin.Line }

func commandsInString(name string, command program.Command) []*Document {
	text := command.Text
	if command.Kind != program.Shell {
		// The program may put more options before these.
		text = strings.TrimLeft(strings.TrimPrefix(strings.Join(strings.Fields(text), " "), evidence.Computed), " ")
	}
	s, err := parseScript(name, text)
	if err != nil {
		return nil
	}
	jobs := s.jobs()
	for _, d := range jobs {
		d.moveLines(func(line int) int { return line + command.Line - 1 })
		d.isExcerpt = true
		d.markUnread("The cluster may have more settings", d.Origin)
	}
	return jobs
}

const elsewhere = "The submit command and the cluster may have more settings"

func codeDocument(name string, job program.Job) *Document {
	at := func(line int) evidence.Origin { return evidence.Origin{Source: name, Line: line} }
	d := &Document{Kind: Code, Origin: at(job.Line), namedForms: map[string]program.Form{}}
	for _, s := range job.Settings {
		d.put(s.Key, s.Value, at(s.Line)).code = s.Form
		if !s.Form.Named && s.Form.Between != "" && !s.IsChange {
			d.model = s
		}
		if s.Form.Named {
			d.namedForms[s.Key] = s.Form
		}
	}
	for _, s := range job.Late {
		value := safetext.HarmlessSetting(s.Key, s.Value)
		key := safetext.Printable(s.Key)
		m := evidence.Mistake{Kind: evidence.SetTooLate, Key: key, Written: safetext.Printable(s.Form.Write(key, value)), Origin: at(s.Line)}
		if d.model.Key != "" {
			m.Meant = safetext.Printable(d.model.Form.Write(key, value) + d.model.Form.End)
		}
		d.Mistakes = append(d.Mistakes, m)
	}
	if job.ComputedKeys > 0 {
		d.markUnread("Computed keys may be any setting", at(job.ComputedKeys))
		d.HasComputedKeys = true
	}
	d.markUnread(elsewhere, at(0))
	d.dropOverridden()
	return d
}

// builderForm is for a program in which no setting shows how to write one.
var builderForm = program.Form{Before: `.config("`, Between: `", "`, After: `")`}

func writeCode(d *Document, e entry) string {
	if named, found := d.namedForms[e.Key]; found && e.added {
		return named.Write(e.Key, e.Value) + named.End
	}
	if e.added {
		form := cmp.Or(d.model.Form, builderForm)
		return form.Write(e.Key, e.Value) + form.End
	}
	return cmp.Or(e.code, builderForm).Write(e.Key, e.Value)
}

// placeInCode says where a new setting goes. Before another one it needs no change to that one's comma or backslash.
func (d *Document) placeInCode() string {
	if d.model.Key == "" {
		return "to the session's builder"
	}
	return "before " + safetext.Printable(d.model.Key) + ", at " + d.describeLine(d.model.Line)
}

// WithCommands puts each program over the commands that submit a file of its name. Those are then no jobs by themselves.
func WithCommands(jobs []*Document) (joined []*Document) {
	sessions := map[string][]*Document{}
	for _, d := range jobs {
		if d.Kind == Code && d.Under == nil {
			name := filepath.Base(d.Origin.Source)
			sessions[name] = append(sessions[name], d)
		}
	}
	submitted := map[*Document]bool{}
	for _, command := range jobs {
		var own []*Document
		if command.Kind == CommandLine && len(command.trailingWords) > 0 {
			own = sessions[path.Base(command.trailingWords[0].value)]
		}
		if own == nil {
			joined = append(joined, command)
		}
		for _, session := range own {
			submitted[session] = true
			d := Layers{session}.Clone()[0]
			d.Under = Layers{command}
			d.language = command.language
			// Of several, one may be only a piece of another.
			if len(own) == 1 && d.Unread.Text == elsewhere {
				d.Unread = evidence.Fact{}
			}
			joined = append(joined, d)
		}
	}
	return slices.DeleteFunc(joined, func(d *Document) bool { return submitted[d] })
}
