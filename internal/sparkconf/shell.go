package sparkconf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// script follows a shell script's assignments as far as its text tells, and runs nothing.
type script struct {
	name, text string
	variables  map[string][]word
	// assigned has every name that has been given a value, known or not.
	assigned  map[string]bool
	functions map[string]*function
	// tables have the settings of each associative array, as key=value.
	tables map[string][]word
	// evalLine is that of the eval whose text is being read, or 0.
	evalLine int
	// budget is how many bytes variables may still expand to: A=$A$A doubles with each line.
	budget   int
	commands []*Document
	worker   *Document
	// pasted are options that have no command, and excerpts those that variables hold or other programs are given.
	pasted, excerpts []*Document
	// embedded is what its here-documents hold. writesSettings is one that may add to any of its jobs.
	embedded       File
	embeddedCount  int
	writesSettings evidence.Origin
	// captured are the statements whose output goes to a pipe or a variable.
	captured    map[*syntax.Stmt]bool
	branchDepth int
	// setsSpark says that some SPARK_* variable is assigned, as in spark-env.sh.
	setsSpark bool
	err       error
}

// A function is a shell function. Its body is read where it is first called, with the variables as they are there.
type function struct {
	body *syntax.Stmt
	read bool
	// sets are the variables that it may change.
	sets []string
}

func parseShell(text string) (*syntax.File, error) {
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
}

func parseScript(name, text string) (*script, error) {
	text = stripPasteArtifacts(text)
	file, err := parseShell(text)
	if err != nil {
		return nil, fmt.Errorf("a shell could not read it: line %w", err)
	}
	s := &script{name: name, text: text, variables: map[string][]word{}, assigned: map[string]bool{}, functions: map[string]*function{}, budget: 4 * MaxSize}
	s.captured = map[*syntax.Stmt]bool{}
	s.tables = map[string][]word{}
	s.statements(file.Stmts)
	for _, name := range slices.Sorted(maps.Keys(s.functions)) {
		s.readFunction(s.functions[name])
	}
	return s, s.err
}

func (s *script) at(n syntax.Node) evidence.Origin {
	if s.evalLine > 0 {
		return evidence.Origin{Source: s.name, Line: s.evalLine}
	}
	return evidence.Origin{Source: s.name, Line: int(n.Pos().Line())}
}

func (s *script) statements(all []*syntax.Stmt) {
	for i := 0; i < len(all); i++ {
		i += s.statement(all[i], all[i+1:])
	}
}

// statement reads one statement, and returns how many of the rest it joined to its command because a backslash was
// missing.
func (s *script) statement(stmt *syntax.Stmt, rest []*syntax.Stmt) (joined int) {
	s.hereDocuments(stmt)
	s.echoedSettings(stmt)
	switch n := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		if s.unquotedOptions(n.Assigns, n.Args) {
			return 0
		}
		if len(n.Args) > 0 {
			return s.call(n, rest)
		}
	case *syntax.TimeClause:
		if n.Stmt != nil {
			return s.statement(n.Stmt, rest)
		}
	case *syntax.BinaryCmd:
		s.captured[n.X] = n.Op == syntax.Pipe
		s.statement(n.X, nil)
		s.branch(func() { joined = s.statement(n.Y, rest) })
		return joined
	}
	if stmt.Cmd != nil {
		syntax.Walk(stmt.Cmd, s.visit)
	}
	return 0
}

func (s *script) visit(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Stmt:
		s.statement(n, nil)
	case *syntax.Assign:
		s.assign(n)
		return true
	case *syntax.FuncDecl:
		s.define(n)
	case *syntax.IfClause:
		s.statements(n.Cond)
		s.branch(func() { s.statements(n.Then) })
		if n.Else != nil {
			s.visit(n.Else)
		}
	case *syntax.CaseItem:
		s.branch(func() { s.statements(n.Stmts) })
	case *syntax.ForClause:
		if loop, ok := n.Loop.(*syntax.WordIter); ok {
			s.markUnknown(loop.Name.Value)
		}
		s.branch(func() { s.statements(n.Do) })
	case *syntax.WhileClause:
		s.statements(n.Cond)
		s.branch(func() { s.statements(n.Do) })
	case *syntax.Block:
		s.branch(func() { s.statements(n.Stmts) })
	case *syntax.Subshell:
		s.branch(func() { s.statements(n.Stmts) })
	case *syntax.CmdSubst:
		for _, stmt := range n.Stmts {
			s.captured[stmt] = true
		}
		s.branch(func() { s.statements(n.Stmts) })
	default:
		return true
	}
	return false
}

// branch reads code that may or may not run. Whatever that code assigns is unknown afterwards.
func (s *script) branch(read func()) {
	before := s.variables
	if s.budget -= 16 * len(before); s.budget < 0 {
		clear(before)
	}
	s.variables = maps.Clone(before)
	s.branchDepth++
	read()
	s.branchDepth--
	maps.DeleteFunc(before, func(name string, value []word) bool {
		after, known := s.variables[name]
		return !known || !slices.EqualFunc(value, after, word.equal)
	})
	s.variables = before
}

func (s *script) define(decl *syntax.FuncDecl) {
	if decl.Name == nil || decl.Body == nil {
		return
	}
	f := &function{body: decl.Body}
	syntax.Walk(decl.Body, func(n syntax.Node) bool {
		if a, ok := n.(*syntax.Assign); ok && a.Name != nil {
			f.sets = append(f.sets, a.Name.Value)
		}
		_, nested := n.(*syntax.FuncDecl)
		return !nested
	})
	s.functions[decl.Name.Value] = f
}

func (s *script) readFunction(f *function) {
	if !f.read {
		f.read = true
		s.branch(func() { s.statement(f.body, nil) })
	}
	if s.budget -= len(f.sets); s.budget >= 0 {
		s.markUnknown(f.sets...)
	}
}

// eval reads its arguments as a script. An eval inside an eval is not followed, because it could recurse for ever.
func (s *script) eval(arguments []word, at evidence.Origin) {
	var values []string
	for _, w := range arguments {
		values = append(values, w.value)
	}
	text := stripPasteArtifacts(strings.Join(values, " "))
	if file, err := parseShell(text); err == nil && s.evalLine == 0 {
		outer := s.text
		s.text = text
		s.evalLine = at.Line
		s.statements(file.Stmts)
		s.text = outer
		s.evalLine = 0
	}
}

const maxWords = 5000

func errTooManyWords(at evidence.Origin) error {
	return fmt.Errorf("the command at line %d is longer than the limit of %d words", at.Line, maxWords)
}

// call reads a command. If a backslash is missing, the shell sees the command's next lines as separate statements, so
// call joins those too, and returns how many it joined.
func (s *script) call(call *syntax.CallExpr, rest []*syntax.Stmt) (joined int) {
	var mistakes Document
	words := s.arguments(call, &mistakes)
	if len(words) == 0 || s.builtin(words) {
		return 0
	}
	if toolAt(words) >= 0 {
		whole, count := s.joinLines(call, words, rest, &mistakes)
		if s.platformCommand(whole, mistakes.Mistakes) {
			return count
		}
	}
	isPasted := startsWithOption(words)
	if !isPasted && launcherAt(words) < 0 {
		if !slices.Contains(nonExecuting, words[0].value) {
			s.noteOptions(words)
		}
		return 0
	}
	words, joined = s.joinLines(call, words, rest, &mistakes)
	if len(words) > maxWords {
		s.err = errTooManyWords(s.at(call))
		return len(rest)
	}
	if isPasted {
		d := parseOptions(words)
		d.Mistakes = append(mistakes.Mistakes, d.Mistakes...)
		s.pasted = append(s.pasted, d)
		return joined
	}
	d := parseCommand(words).Document
	d.Origin = s.at(call)
	d.Mistakes = append(mistakes.Mistakes, d.Mistakes...)
	s.commands = append(s.commands, d)
	return joined
}

// joinLines adds the statements that are more of a command to its words, and counts them.
func (s *script) joinLines(call *syntax.CallExpr, words []word, rest []*syntax.Stmt, mistakes *Document) (whole []word, joined int) {
	isPasted := startsWithOption(words)
	hasLauncher := !isPasted && launcherAt(words) >= 0
	for last := call; joined < len(rest) && len(words) <= maxWords; joined++ {
		next, simple := firstCommand(rest[joined]).(*syntax.CallExpr)
		if !simple || len(next.Args) == 0 {
			break
		}
		var stray Document
		more := s.arguments(next, &stray)
		if len(more) == 0 || !continues(words, more[0], hasLauncher) {
			break
		}
		at := evidence.Origin{Source: s.name, Line: cmp.Or(s.evalLine, int(last.End().Line()))}
		if n := len(mistakes.Mistakes); !isPasted && !ellipsis().MatchString(more[0].value) && !ellipsis().MatchString(words[len(words)-1].value) &&
			(n == 0 || mistakes.Mistakes[n-1].Origin != at) {
			mistakes.addMistake(evidence.MissingBackslash, "", "", at)
		}
		words = append(words, more...)
		last = next
		mistakes.Mistakes = append(mistakes.Mistakes, stray.Mistakes...)
	}
	return words, joined
}

// firstCommand looks into a pipe, as in `job.py | tee log`.
func firstCommand(s *syntax.Stmt) syntax.Command {
	if pipe, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		return firstCommand(pipe.X)
	}
	return s.Cmd
}

// continues reports whether a line that starts with the word can only be more of the command before it.
func continues(command []word, first word, hasLauncher bool) bool {
	last := command[len(command)-1].value
	if looksLikeOption(first.value) || setting().MatchString(first.value) || strings.HasSuffix(last, ",") || awaitsValue(command) {
		return true
	}
	if ellipsis().MatchString(first.value) {
		return true
	}
	return hasLauncher && (applicationFile().MatchString(first.value) || first.unresolved && !launcher().MatchString(first.value)) &&
		parseCommand(command).Document.lacksApplication
}

// awaitsValue reports whether a command ends in an option that has yet to get its value.
func awaitsValue(command []word) bool {
	last := command[len(command)-1].value
	if toolAt(command) >= 0 {
		return last == propertiesFlag || slices.Contains(fileFlags, last)
	}
	return isSparkOption(last) && !strings.Contains(last, "=")
}

// arguments expands a command's words, and records each backslash that is followed by a space: that escapes the space,
// and does not continue the line.
func (s *script) arguments(call *syntax.CallExpr, mistakes *Document) (words []word) {
	for _, argument := range call.Args {
		source := s.source(argument)
		for _, w := range s.fields(argument) {
			trimmed := strings.TrimSpace(w.value)
			if strayBackslash().MatchString(source) {
				if strings.HasPrefix(trimmed, "#") {
					mistakes.addMistake(evidence.StrayBackslash, `\ # comment`, "", w.at)
					return words
				}
				mistakes.addMistake(evidence.StrayBackslash, maskedWord(source), "", w.at)
				w.value = trimmed
				w.text = strings.Trim(source, "\\ \t")
				if trimmed == "" {
					continue
				}
			}
			words = append(words, splitAtFalseSpaces(w, source, mistakes)...)
		}
	}
	return words
}

var (
	strayBackslash = lazy.Regexp(`^\\[ \t]|\\[ \t]$`)
	falseSpace     = lazy.Regexp(`[\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}]+|\\\n(--[a-z])`)
)

// splitAtFalseSpaces splits a word at what looks like a space but is none to a shell: a no-break space, or an escaped
// line break directly before an option.
func splitAtFalseSpaces(w word, source string, mistakes *Document) (words []word) {
	if !falseSpace().MatchString(source) || w.value != strings.ReplaceAll(source, "\\\n", "") {
		return []word{w}
	}
	var texts []string
	for part := range strings.FieldsSeq(strings.ReplaceAll(falseSpace().ReplaceAllString(source, " $1"), "\\\n", "")) {
		words = append(words, word{value: part, text: part, at: w.at, unresolved: w.unresolved && strings.ContainsAny(part, "$`<")})
		texts = append(texts, part)
	}
	mistakes.addMistake(evidence.JoinedWords, w.value, strings.Join(texts, " "), w.at)
	return words
}

const workerVariable = "SPARK_WORKER_OPTS"

func (s *script) markUnknown(names ...string) {
	for _, name := range names {
		delete(s.variables, name)
		s.assigned[name] = true
	}
}

// setsUpShell matches files that are sourced only to set up the environment, and so leave the script's own variables
// alone.
var setsUpShell = lazy.Regexp(`activate$|conda\.sh$|profile|shrc$`)

// builtin applies a shell builtin that changes variables, and reports whether the command was such a builtin.
func (s *script) builtin(words []word) bool {
	switch name := words[0].value; name {
	case "eval":
		s.eval(words[1:], words[0].at)
	case "read", "readarray", "mapfile", "getopts", "unset", "printf":
		for i, w := range words[1:] {
			if name != "printf" || words[i].value == "-v" {
				s.markUnknown(w.value)
			}
		}
	case "source", ".":
		if len(words) > 1 && !setsUpShell().MatchString(words[1].value) {
			// A sourced file may change any variable. Keep those that name spark-submit, or the command would not be
			// found at all.
			maps.DeleteFunc(s.variables, func(_ string, value []word) bool {
				return len(value) == 0 || !launcherLine().MatchString(value[0].value[:min(len(value[0].value), 200)])
			})
		}
	default:
		if f := s.functions[name]; f != nil {
			s.readFunction(f)
		}
		return false
	}
	return true
}

func (s *script) assign(a *syntax.Assign) {
	if a.Name == nil || a.Naked {
		return
	}
	name := a.Name.Value
	if s.noteTable(a) {
		s.markUnknown(name)
		return
	}
	at := s.at(a)
	var value []word
	if old, known := s.variables[name]; a.Append && known {
		value = slices.Clone(old)
		s.budget -= 16 * len(old)
	} else if a.Append {
		value = []word{{value: "$" + name, text: "$" + name, at: at, unresolved: true}}
	}
	usable := a.Index == nil
	if a.Array != nil {
		for _, element := range a.Array.Elems {
			value = append(value, s.fields(element.Value)...)
		}
	} else {
		if len(value) == 0 {
			value = []word{{at: at}}
		}
		var whole bool
		value[0], whole = s.expandAssignment(value[0], a.Value)
		usable = usable && whole
	}
	s.variables[name] = value
	s.assigned[name] = true
	s.setsSpark = s.setsSpark || strings.HasPrefix(name, "SPARK_")
	s.noteVariable(value)
	if !usable || s.budget < 0 {
		s.markUnknown(name)
	}
	if name == workerVariable && len(value) == 1 {
		s.readWorkerOptions(value[0], at)
	}
}

// unquotedOptions reads NAME=-Da -Db, of which a shell assigns at most the first.
func (s *script) unquotedOptions(assigns []*syntax.Assign, rest []*syntax.Word) bool {
	if len(assigns) == 0 || assigns[0].Name == nil || assigns[0].Value == nil {
		return false
	}
	if len(rest) == 0 || len(rest) > maxWords || !jvmOption().MatchString(s.source(rest[0])) {
		return false
	}
	if assigns[0].Name.Value != workerVariable {
		s.assign(assigns[0])
		s.markUnknown(assigns[0].Name.Value)
		return true
	}
	at := s.at(assigns[0])
	value, _ := s.expandAssignment(word{at: at}, assigns[0].Value)
	for _, w := range rest {
		value.value += " "
		value, _ = s.expandAssignment(value, w)
	}
	s.variables[workerVariable] = []word{value}
	s.readWorkerOptions(value, at)
	s.worker.addMistake(evidence.UnquotedSpace, workerVariable+"="+value.value, workerVariable+"="+shellWord(value.value, true), at)
	return true
}

func (s *script) readWorkerOptions(options word, at evidence.Origin) {
	d := &Document{Kind: WorkerOptions, Origin: at}
	for _, option := range options.split() {
		e := entry{text: option.value}
		// A worker's JVM options do not reach a job.
		key, value, ok := strings.Cut(option.value, "=")
		switch {
		case ok && (strings.HasPrefix(key, "-Dspark.work") || strings.HasPrefix(key, "-Dspark.resource")):
			e.Setting = evidence.Setting{Key: key[2:], Value: value, Origin: option.at}
		case strings.HasPrefix(option.value, "$") && (s.worker != nil || !strings.Contains(option.value, workerVariable)):
			d.Unread = evidence.Fact{Text: safetext.Clean(option.value) + " may hold more options", Origin: option.at}
		}
		d.entries = append(d.entries, e)
	}
	if s.worker != nil {
		d.Mistakes = s.worker.Mistakes
	}
	d.dropOverridden()
	s.worker = d
}

var (
	prompt       = lazy.Regexp(`(?m)^[ \t]*(?:\([\w.-]+\) )?(?:\[[\w.-]+@[^\]\n]+\] ?[$#]|[\w.-]+@[\w.-]+[: ][^\n$#%]*[$#%]|\$) `)
	secondPrompt = lazy.Regexp(`\\\n> `)
	// An option is no file to redirect to.
	promptedOption = lazy.Regexp(`\\\n> +--`)
	fence          = lazy.Regexp("(?m)^[ \t]*```\\w*[ \t]*$")
	placeholder    = lazy.Regexp(strings.Join([]string{
		// The start of a here-document is matched so that it is passed over.
		`<<-?\w+`,
		// With spaces in it, one that ends in a digit is more likely `<in 2>err`.
		`<[\w/~.](?:[\w.:/|,-]*|[\w.:/|,()=*+?@\[\] -]*(?:[A-Za-z.)\]]| or [\w.:/@*\[\]-]+))>`,
		// No redirection starts there.
		`=<\w[\w.:/|,()=*+?@\[\] -]*>`,
		`\{\{ [\w. |()]+\}\}`,
		`\[[A-Za-z-]+(?: [A-Za-z.-]+)+\]`,
	}, "|"))
	// The shell's library refuses an export with words that are no names. A shell only complains of those words.
	unquotedExport = lazy.Regexp(`(?m)^([ \t]*)export( +\w+=[^\s"'(]\S*(?:[ \t]|\\\n)+-[DX])`)

	// It also takes an associative array's key for arithmetic, unless that has quotes.
	unquotedKey = lazy.Regexp(`\[(spark\.[\w./-]+)\]([=}])`)

	// A shell would read <name> as a redirection, so a placeholder is encoded with private-use characters while it is
	// parsed.
	encodePlaceholders = strings.NewReplacer("<", "\ue000", ">", "\ue001", " ", "\ue002", "|", "\ue003", "(", "\ue004", ")", "\ue005")
	decodePlaceholders = strings.NewReplacer("\ue000", "<", "\ue001", ">", "\ue002", " ", "\ue003", "|", "\ue004", "(", "\ue005", ")")
)

// stripPasteArtifacts removes the prompts and code fences that come along when a command is copied from a terminal or a
// web page. Line numbers stay the same.
func stripPasteArtifacts(text string) string {
	if prompt().MatchString(text) || promptedOption().MatchString(text) {
		text = secondPrompt().ReplaceAllString(prompt().ReplaceAllString(text, ""), "\\\n ")
	}
	text = unquotedExport().ReplaceAllString(fence().ReplaceAllString(text, ""), "$1$2")
	text = unquotedKey().ReplaceAllString(text, `["$1"]$2`)
	return placeholder().ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "<<") {
			return match
		}
		return encodePlaceholders.Replace(match)
	})
}
