package sparkconf

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var switches = []string{"--help", "-h", "--supervise", "--usage-error", "--verbose", "-v", "--version", "--load-spark-defaults"}

// Command is a command line that starts Spark.
type Command struct {
	// Program is the launcher's name, as "spark-submit".
	Program string
	// First is the index of the first word after the program. Application is the index of the application file, or the
	// number of words if there is none.
	First, Application int
	// Document is the line as its author meant it: mistakes are corrected, and options after the application file are
	// moved before it.
	Document *Document

	// asRead leaves the late options out, as Spark does.
	asRead *Document
}

// CommandLineSource is the origin of what was given as arguments.
const CommandLineSource = "command line"

// ParseCommand reads the arguments of spark-submit, pyspark, spark-shell, spark-sql or a server's script, after whatever
// wraps the program.
func ParseCommand(argv []string) (*Command, bool) {
	c := parseCommand(argumentWords(argv))
	return c, c != nil
}

func argumentWords(argv []string) []word {
	words := make([]word, len(argv))
	for i, arg := range argv {
		words[i] = literal(arg, evidence.Origin{Source: CommandLineSource})
	}
	return words
}

// Option returns the last value that Spark reads for an option, such as "--master".
func (c *Command) Option(name string) string { return c.asRead.Option(name) }

// Conf returns the settings that Spark reads from the line, unmasked.
func (c *Command) Conf() map[string]string {
	conf := map[string]string{}
	for _, e := range c.asRead.entries {
		if e.Key != "" {
			conf[e.Key] = e.Value
		}
	}
	return conf
}

// parser parses a command line. After a mistake it continues with what was most likely meant, so that one run reports
// all mistakes.
type parser struct {
	*Document
	words []word
	next  int
	// shell is true for all but spark-submit, as they take no application file. python is true for pyspark.
	shell, python bool
	// spacedJars says that --jars has taken in words after a space, the last of which may be the application.
	spacedJars  bool
	application *word
	arguments   []word
}

func parseCommand(words []word) *Command {
	at := launcherAt(words)
	if at < 0 {
		return nil
	}
	c := &Command{Program: cmp.Or(launcher().FindStringSubmatch(words[at].value)[1], "spark-submit"), First: at + 1}
	parseAfter(words, c, &Document{Kind: CommandLine, Origin: words[at].at, launcherText: words[at].text})
	return c
}

// parseAfter reads the words that follow the program into the document, and completes the command.
func parseAfter(words []word, c *Command, d *Document) {
	c.Application = len(words)
	p := parser{
		Document: d, words: slices.Clone(words), next: c.First,
		shell: !strings.HasSuffix(c.Program, "-submit"), python: strings.HasPrefix(c.Program, "pyspark"),
	}
	p.removeCurlyQuotes()
	for p.next < len(p.words) && p.application == nil && !p.passedApplication() {
		p.step()
	}
	if p.application != nil {
		c.Application = p.next - 1 + len(words) - len(p.words)
	}
	c.asRead = Layers{p.Document}.Clone()[0]
	c.asRead.dropOverridden()
	p.readArguments()
	p.findApplication()
	if p.application != nil && p.application.text != "" {
		p.arguments = slices.Insert(p.arguments, 0, *p.application)
	}
	p.trailingWords = p.arguments
	if p.application != nil {
		p.language = languages[strings.ToLower(path.Ext(p.application.value))]
	}
	p.dropOverridden()
	c.Document = p.Document
}

// IsServer reports whether the command is a script that starts the Thrift or the Connect server, and returns at once.
func (c *Command) IsServer() bool { return strings.HasPrefix(c.Program, "start-") }

func (p *parser) take() word {
	p.next++
	return p.words[p.next-1]
}

// peek returns the next word, or an empty one.
func (p *parser) peek() word {
	if p.next < len(p.words) {
		return p.words[p.next]
	}
	return word{}
}

// step reads one option, or the application file.
func (p *parser) step() {
	switch w := p.take(); {
	case slices.Contains(switches, w.value):
		p.entries = append(p.entries, entry{option: w.value, text: w.text})
	case w.unresolved && strings.HasPrefix(w.value, "--$"):
		p.Unread = evidence.Fact{Text: safetext.Clean(w.value) + " may be any option", Origin: w.at}
		if next := p.peek(); next.value != "" && !looksLikeOption(next.value) && !programFile().MatchString(next.value) {
			w.text += " " + p.take().text
		}
		p.entries = append(p.entries, entry{text: w.text})
	case ellipsis().MatchString(w.value):
		p.markUnread(w.value+" may stand for more options", w.at)
		p.entries = append(p.entries, entry{text: w.text})
	case looksLikeOption(w.value) && p.isApplicationOption(w):
		p.application = &word{}
		p.arguments = append(p.arguments, w)
	case looksLikeOption(w.value):
		p.option(w)
	case setting().MatchString(w.value):
		p.addMistake(evidence.MissingConfOption, w.text, "--conf "+w.text, w.at)
		p.add("--conf", w)
	case p.holdsOptions(w):
		p.Unread = evidence.Fact{Text: safetext.Clean(w.value) + " may hold more options", Origin: w.at}
		p.entries = append(p.entries, entry{text: w.text})
	case p.continuesJars(w):
		p.joinJars(w)
	case p.python && strings.HasSuffix(w.value, ".py"):
		p.addMistake(evidence.ScriptForShell, p.launcherText+" "+w.text, "spark-submit "+w.text, w.at)
		p.launcherText = strings.Replace(p.launcherText, "pyspark", "spark-submit", 1)
		p.application = &w
	case p.shell:
		p.arguments = append(p.arguments, w)
	default:
		p.application = &w
	}
}

var (
	setting         = lazy.Regexp(`^spark\.[\w./-]+=`)
	applicationFile = lazy.Regexp(`\.(?:jar|py|R|zip)$`)
	optionsVariable = lazy.Regexp(`(?i)[@*]|args|opt|conf|flag|param|extra|setting`)
)

// holdsOptions tells a variable with options in it from one that names the application.
func (p *parser) holdsOptions(w word) bool {
	if !w.unresolved || applicationFile().MatchString(w.value) {
		return false
	}
	next := p.peek().value
	return p.shell || optionsVariable().MatchString(w.value) || isSparkOption(next) || applicationFile().MatchString(next)
}

func (p *parser) add(option string, value word) {
	e := entry{Setting: evidence.Setting{Key: evidence.OptionKeys[option], Value: value.value, Origin: value.at}, option: option, unresolved: value.unresolved}
	e.text = option + " " + value.text
	if option == "--conf" {
		e.Key, e.Value, _ = strings.Cut(value.value, "=")
		if value.unresolved && strings.ContainsAny(e.Key, "$<{") || strings.Contains(e.Key, "...") {
			p.Unread = evidence.Fact{Text: safetext.Clean(option+" "+e.Key) + " may set any key", Origin: value.at}
			e.Key = ""
		}
	}
	p.entries = append(p.entries, e)
	p.shell = p.shell || option == "--class" && slices.Contains(builtInClasses, value.value)
}

// builtInClasses are those that spark-submit starts with no application file.
var builtInClasses = []string{
	"org.apache.spark.repl.Main",
	"org.apache.spark.sql.connect.service.SparkConnectServer",
	"org.apache.spark.sql.hive.thriftserver.HiveThriftServer2",
	"org.apache.spark.sql.hive.thriftserver.SparkSQLCLIDriver",
}

// readArguments moves the options that were meant for Spark in front of the application.
func (p *parser) readArguments() {
	for p.next < len(p.words) {
		w := p.take()
		name, value, joined := strings.Cut(w.value, "=")
		if !joined {
			value = p.peek().value
		}
		// An option that Spark has been given too is the program's own.
		if !evidence.MeantForSpark(name, value) || name != "--conf" && name != "--jars" && p.Option(name) != "" {
			p.arguments = append(p.arguments, w)
			continue
		}
		before := len(p.entries)
		p.option(w)
		if len(p.entries) > before {
			p.addMistake(evidence.LateOption, p.writeMasked(p.entries[before]), "", w.at)
		}
	}
}

// startsNoApplication reports whether the entry is an option with which Spark starts no application.
func startsNoApplication(e entry) bool {
	return slices.Contains([]string{"--help", "-h", "--version", "--kill", "--status"}, e.option)
}

// StartsApplication reports whether the command starts an application. It does not if it asks for help, the version or
// a driver's status, or kills a driver.
func (c *Command) StartsApplication() bool {
	return !slices.ContainsFunc(c.asRead.entries, startsNoApplication)
}

// findApplication handles a line with no application file. A common cause is that it was written as the last item of
// --jars.
func (p *parser) findApplication() {
	if p.application != nil || p.shell || p.Unread.Origin.Seen() || slices.ContainsFunc(p.entries, startsNoApplication) {
		return
	}
	meant := ""
	at := p.words[len(p.words)-1].at
	for i := range p.entries {
		e := &p.entries[i]
		cut := strings.LastIndex(e.Value, ",")
		last := e.Value[cut+1:]
		if _, plugin := evidence.FindPluginJar(last); e.option == "--jars" && cut > 0 && !plugin && !strings.Contains(last, "cudf-") && (!e.unresolved || programFile().MatchString(last)) {
			meant = shellWord(last, e.unresolved && strings.Contains(last, "$"))
			at = e.Origin
			e.Value = e.Value[:cut]
			e.text = ""
		}
	}
	p.lacksApplication = true
	// If a space comes before the file, the only mistake is the comma before that space, which is already reported.
	spaced := func(m evidence.Mistake) bool {
		return m.Kind == evidence.SpacedList && strings.HasSuffix(m.Written, " "+meant)
	}
	if i := slices.IndexFunc(p.Mistakes, spaced); i >= 0 {
		p.Mistakes[i].Meant = strings.TrimSuffix(p.Mistakes[i].Meant, ","+meant) + " " + meant
	} else {
		p.addMistake(evidence.NoApplication, "", meant, at)
	}
	p.application = &word{text: cmp.Or(meant, "<application>")}
}

// passedApplication reports whether the application file was the last item of a --jars list with spaces in it, so that
// the rest of the line is the application's arguments.
func (p *parser) passedApplication() bool {
	next := p.peek()
	return p.spacedJars && !p.shell && !next.unresolved && !looksLikeOption(next.value) && !setting().MatchString(next.value) && !p.fileAhead(p.next)
}

// fileAhead reports whether a jar or a script is still to come that is no option's value.
func (p *parser) fileAhead(from int) bool {
	for i := from; i < len(p.words); i++ {
		if before := p.words[i-1].value; programFile().MatchString(p.words[i].value) && (!looksLikeOption(before) || strings.Contains(before, "=") || slices.Contains(switches, before)) {
			return true
		}
	}
	return false
}

var programFile = lazy.Regexp(`^[^-=][^=]*\.(?:jar|py|R)$`)

// isApplicationOption reports whether an option that Spark does not know belongs to the application. That is so if it
// follows a variable that may have named the application file.
func (p *parser) isApplicationOption(w word) bool {
	if p.shell || isSparkOption(w.value) || w.value == "-c" || strings.Contains(w.value, "spark.") || !slices.ContainsFunc(p.entries, entry.isVariable) {
		return false
	}
	return !p.fileAhead(p.next) && !slices.ContainsFunc(p.words[p.next:], func(w word) bool { return setting().MatchString(w.value) })
}

// continuesJars reports whether a jar after --jars is one more of them, and not the application.
func (p *parser) continuesJars(w word) bool {
	if len(p.entries) == 0 || p.entries[len(p.entries)-1].option != "--jars" || !strings.HasSuffix(w.value, ".jar") {
		return false
	}
	_, plugin := evidence.FindPluginJar(w.value)
	return p.shell || plugin || p.jarsBeforeOptions() >= 0
}

// jarsBeforeOptions counts the jars that come next, if Spark's options and the application follow them, or returns -1.
func (p *parser) jarsBeforeOptions() int {
	n := slices.IndexFunc(p.words[p.next:], func(w word) bool { return !strings.HasSuffix(w.value, ".jar") || looksLikeOption(w.value) })
	if n < 0 || !isSparkOption(p.words[p.next+n].value) || !p.fileAhead(p.next+n) {
		return -1
	}
	return n
}

func (p *parser) joinJars(w word) {
	jars := &p.entries[len(p.entries)-1]
	written := w.text
	for range p.jarsBeforeOptions() {
		written = written + " " + p.peek().text
		w = w.join(",", p.take())
	}
	p.addMistake(evidence.SpacedList, jars.text+" "+written, jars.text+","+w.text, w.at)
	jars.Value = jars.Value + "," + w.value
	jars.text = jars.text + "," + w.text
	jars.unresolved = jars.unresolved || w.unresolved
}

// The names of Spark's launchers, but for pyspark, which is also that of a package.
const (
	submitters = `spark[23]?-(?:submit|shell|sql)`
	servers    = `start-(?:thriftserver|connect-server)\.sh`
)

var (
	launcher = lazy.Regexp(`(?:^|[/\\])(` + submitters + `|pyspark[23]?|` + servers + `)(?:\.cmd)?$|^"?\$\{?\w*(SPARK_SUBMIT)(?:_BIN|_CMD|_PATH)?\}?"?$`)
	// wrapper matches the words that run whatever follows them.
	wrapper = lazy.Regexp(`^(?:sudo|nohup|exec|time|env|timeout|nice|stdbuf|setsid|srun|uv|poetry|pipenv|run|--|-\w+|\d[\d.]*[smhd]?)$`)
	assigns = lazy.Regexp(`^\w+=`)

	// nonExecuting are the commands that mention a program without running it.
	nonExecuting = []string{"echo", "printf", "[", "test", "ls", "chmod", "grep", "pgrep", "alias", "ln", "cp", "mv", "mkdir", "rm"}
)

// launcherAt returns the index of the word that starts Spark, or -1. Any program may wrap it, but pyspark is also
// the name of a package, an image and a kind of Dataproc job, so what follows must be meant for Spark.
func launcherAt(words []word) int {
	wrapped := true
	for i, w := range words {
		if launcher().MatchString(w.value) && !assigns().MatchString(w.value) && (wrapped || isWrappedLauncher(words[i-1], w, words[i+1:])) {
			return i
		}
		if i == 0 && slices.Contains(nonExecuting, w.value) {
			break
		}
		wrapped = wrapped && (wrapper().MatchString(path.Base(w.value)) || assigns().MatchString(w.value))
	}
	return -1
}

func isWrappedLauncher(before, name word, rest []word) bool {
	if len(rest) == 0 || slices.Contains([]string{"submit", "install", "--name"}, before.value) {
		return false
	}
	next := rest[0]
	if looksLikeOption(next.value) {
		return resemblesSparkOption(next.value)
	}
	return !strings.Contains(name.value, "pyspark") && (next.unresolved || applicationFile().MatchString(next.value))
}

func resemblesSparkOption(text string) bool {
	name, _, _ := strings.Cut(text, "=")
	return looksLikeOption(name) && len(name) > 2 && nearestOption(strings.TrimLeft(name, dashes)) != "" || name == "-c"
}
