package sparkconf

import (
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Word processors and web pages turn "--" into a dash, and straight quotes into curly ones.
const (
	dashes      = "-–—‐‑−"
	curlyQuotes = "“”‘’"
)

var listOptions = []string{"--jars", "--files", "--py-files", "--archives", "--packages", "--repositories", "--exclude-packages"}

func looksLikeOption(text string) bool { return strings.TrimLeft(text, dashes) != text }

func isSparkOption(text string) bool {
	name, _, _ := strings.Cut(text, "=")
	_, known := evidence.OptionKeys[name]
	return known
}

// removeCurlyQuotes repairs words in curly quotes. A shell does not treat these as quotes, so it leaves them in the
// word and splits it at spaces.
func (p *parser) removeCurlyQuotes() {
	for i := p.next; i < len(p.words); i++ {
		w := p.words[i]
		if isSparkOption(p.words[i-1].value) && strings.ContainsAny(w.value, "“‘") {
			if end := i + slices.IndexFunc(p.words[i:], closesQuote); end > i {
				for _, next := range p.words[i+1 : end+1] {
					w = w.join(" ", next)
				}
				p.words = slices.Delete(p.words, i+1, end+1)
			}
		}
		plain := strings.Map(func(r rune) rune {
			if strings.ContainsRune(curlyQuotes, r) {
				return -1
			}
			return r
		}, w.value)
		if plain != w.value && (setting().MatchString(plain) || w.value != p.words[i].value || isSparkOption(p.words[i-1].value) && p.words[i-1].value != "--name") {
			p.words[i] = w.with(plain)
			p.addMistake(evidence.CurlyQuotes, w.value, p.words[i].text, w.at)
		}
	}
}

func closesQuote(w word) bool { return strings.ContainsAny(w.value, "”’") }

// option reads the option that starts with the word, and its value.
func (p *parser) option(w word) {
	name, attached, joined := strings.Cut(w.value, "=")
	if name == "-c" {
		name = "--conf"
	}
	if !isSparkOption(name) {
		if name = p.unknownOption(w, name); name == "" {
			return
		}
	}
	var value word
	switch next := p.peek(); {
	case joined && attached != "":
		value = w.from(len(w.value) - len(attached))
	case p.next == len(p.words) || isSparkOption(next.value):
		p.addMistake(evidence.MissingValue, name, "", w.at)
		return
	default:
		value = p.take()
	}
	if name == "--conf" {
		if value = p.keyAndValue(value); value.value == "" {
			return
		}
	}
	if key, _, _ := strings.Cut(value.value, "="); slices.Contains(listOptions, name) || name == "--conf" && listKey().MatchString(key) {
		value = p.list(name, value)
	}
	p.add(name, p.javaOptions(name, value))
}

// unknownOption records an option that Spark does not have. It returns the option that was meant if that one's value
// must still be read, and otherwise "".
func (p *parser) unknownOption(w word, name string) string {
	bare := strings.TrimLeft(name, dashes)
	if strings.HasPrefix(bare, "spark.") || strings.HasPrefix(bare, "Dspark.") {
		value := p.keyAndValue(w.from(strings.Index(w.value, "spark.")))
		p.addMistake(evidence.UnknownOption, w.value, "--conf "+value.text, w.at)
		if value.value != "" {
			p.add("--conf", value)
		}
		return ""
	}
	meant := nearestOption(bare)
	switch {
	case meant == "" && p.shell && !p.python:
		// spark-shell, spark-sql and the servers have options of their own.
		p.arguments = append(p.arguments, w)
		if w.value == "--hiveconf" && setting().MatchString(p.peek().value) {
			p.arguments = append(p.arguments, p.take())
		}
		return ""
	case slices.Contains(switches, meant):
		p.entries = append(p.entries, entry{option: meant, text: meant})
	case meant == "" && !strings.Contains(w.value, "=") && p.next+1 < len(p.words) && !looksLikeOption(p.peek().value) && !applicationFile().MatchString(p.peek().value):
		p.take()
	}
	p.addMistake(evidence.UnknownOption, name, meant, w.at)
	if !isSparkOption(meant) {
		return ""
	}
	return meant
}

func nearestOption(bare string) string {
	const longest = 40
	bare = "--" + strings.ToLower(strings.ReplaceAll(bare, "_", "-"))
	if len(bare) > longest {
		return ""
	}
	nearest := ""
	least := min(len(bare)/3, 3)
	for _, option := range slices.Concat(slices.Sorted(maps.Keys(evidence.OptionKeys)), switches) {
		if distance := levenshtein.ComputeDistance(bare, option); distance < least {
			nearest = option
			least = distance
		}
	}
	if bare == "--config" {
		return "--conf"
	}
	return nearest
}

// keyAndValue joins `key value`, `key = value` and `key= value`. It returns an empty word for a key with no value.
func (p *parser) keyAndValue(w word) word {
	_, value, found := strings.Cut(w.value, "=")
	if ellipsis().MatchString(w.value) {
		p.markUnread(w.value+" may stand for more options", w.at)
		return w
	}
	if value != "" || w.unresolved && !strings.HasPrefix(w.value, "spark.") {
		return w
	}
	isValue := func(next word) bool {
		isLast := p.next == len(p.words)-1 && !p.shell
		return next.value != "" && !strings.HasPrefix(next.value, "--") && !slices.Contains(switches, next.value) && next.value != "-c" && (!isLast || !applicationFile().MatchString(next.value))
	}
	// An empty value is allowed, so a word after one is taken for its value only if an option or a file follows it.
	if found && (!isValue(p.peek()) || applicationFile().MatchString(p.peek().value) || p.peek().unresolved) {
		return w
	}
	written := w.text
	corrected := w.with(strings.TrimSuffix(w.value, "="))
	if key, rest, spaced := strings.Cut(corrected.value, " "); spaced {
		corrected = w.with(key + "=" + strings.TrimSpace(rest))
	} else {
		if p.peek().value == "=" {
			written += " " + p.take().text
		}
		if !isValue(p.peek()) {
			p.addMistake(evidence.ConfWithoutEquals, "--conf "+written, "", w.at)
			return word{}
		}
		next := p.take()
		written += " " + next.text
		if strings.HasPrefix(next.value, "=") {
			next = next.from(1)
		}
		corrected = corrected.join("=", next)
	}
	p.addMistake(evidence.ConfWithoutEquals, "--conf "+written, "--conf "+corrected.text, w.at)
	return corrected
}

var listKey = lazy.Regexp(`^spark\.(?:jars|jars\.packages|files|plugins|sql\.extensions|\w+\.extraClassPath)$`)

// list joins the items that a space after or before a comma has split off.
func (p *parser) list(option string, w word) word {
	written := w.text
	for next := p.peek(); next.value != "" && !looksLikeOption(next.value); next = p.peek() {
		if !strings.HasSuffix(w.value, ",") && !strings.HasPrefix(next.value, ",") {
			break
		}
		// A stray comma before the application does no harm.
		if written == w.text && p.isLastFile(next) || option == "--jars" && strings.HasSuffix(next.value, ".py") {
			break
		}
		written = written + " " + next.text
		w = w.join("", p.take())
	}
	if written != w.text {
		p.spacedJars = p.spacedJars || option == "--jars"
		p.addMistake(evidence.SpacedList, option+" "+written, option+" "+w.text, w.at)
	}
	return w
}

// isLastFile reports whether the next word can be the application, and nothing after it is Spark's.
func (p *parser) isLastFile(next word) bool {
	return !p.shell && !strings.Contains(next.value, ",") && (next.unresolved || programFile().MatchString(next.value)) && !p.fileAhead(p.next+1) &&
		!slices.ContainsFunc(p.words[p.next+1:], func(w word) bool { return w.unresolved || isSparkOption(w.value) })
}

var jvmOption = lazy.Regexp(`^-(?:[DX]|verbose:|javaagent:|ea$)`)

// javaOptions joins JVM options that were not quoted.
func (p *parser) javaOptions(option string, w word) word {
	if option != "--driver-java-options" && !strings.Contains(w.value, "JavaOptions=") {
		return w
	}
	written := w.text
	first := p.next
	for jvmOption().MatchString(p.peek().value) {
		written += " " + p.peek().text
		w = w.join(" ", p.take())
	}
	if p.next > first {
		w = w.with(w.value)
		p.addMistake(evidence.UnquotedSpace, option+" "+written, option+" "+w.text, w.at)
	}
	return w
}
