package safetext

import (
	"regexp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	statementWords = `(?:select|with|insert|create|alter|drop|update|delete|merge|copy|set|grant|call|explain|cache|declare|load|replace|from|values|` +
		`use|show|describe|optimize|execute)\s`
	// statementPrefix matches what can come before a SQL statement. dbt puts a comment there, and a notebook %sql.
	statementPrefix = `(?:\s|\(|%sql|--[^\n]*\n|/\*(?s:.*?)\*/)*`
)

var (
	statement = lazy.Regexp(`(?i)^` + statementPrefix + statementWords)
	// Double quotes make a string in SQL and in a notebook's code. In a title they are only quotes.
	stringInCode = lazy.Regexp(`[(\[{=,]\s*[a-z]?"|\b(?:SELECT|WHERE|BY)\s`)
	// After any other letter, a quote is an apostrophe.
	beforeLiteral = lazy.Regexp(`(?i)(?:^|[^\pL\d_])(?:[rxenbuf]|r[bf]|select|by|[ri]?like|regexp|in|as|and|or|between|when|then|else|date|timestamp|interval|password)?$`)
	beforeRaw     = lazy.Regexp(`(?i)\br$`)
	setStatement  = lazy.Regexp(`(?i)((?:^|;)` + statementPrefix + "set\\s+`?([\\w:.-]+)`?" + `\s*=\s*)([^;]*)`)
	// dollarQuoted is the body of a function, to its end or to where the text is cut off.
	dollarQuoted = lazy.Regexp(`(?s)(\s)\$\$.*?(?:\$\$|$)`)
	startsWord   = lazy.Regexp(`^[\pL\d]`)

	singleQuote = lazy.Regexp(`'`)
	anyQuote    = lazy.Regexp(`['"]`)
	// A quote in a comment or in a quoted name pairs with none outside it.
	quoteInSQL = lazy.Regexp(`['"]|--[^\n]*|/\*(?s:.*?)\*/|` + "`[^`]*`")
)

// Description is Clean for what a query or a job is called, which is often its SQL. It also hides string literals, and
// the value that a SET statement gives.
func Description(s string) string { return Clean(HideLiterals(s)) }

// HideLiterals hides string literals as Description does, without cleaning the rest of the text.
func HideLiterals(s string) string {
	s = s[:min(len(s), maxBytes)]
	if strings.Contains(s, "=") {
		s = setStatement().ReplaceAllStringFunc(s, hideSetValue)
	}
	if strings.Contains(s, "$$") && statement().MatchString(s) {
		s = dollarQuoted().ReplaceAllString(s, "$1$$$$"+Masked+"$$$$")
	}
	switch {
	case !strings.ContainsAny(s, `'"`):
		return s
	case statement().MatchString(s):
		return hideQuoted(s, quoteInSQL())
	case stringInCode().MatchString(s):
		return hideQuoted(s, anyQuote())
	}
	return hideQuoted(s, singleQuote())
}

func hideSetValue(statement string) string {
	m := setStatement().FindStringSubmatch(statement)
	return m[1] + HarmlessSetting(m[2], m[3])
}

// hideQuoted hides the literals that start where the pattern finds a quote. A longer match is a text of its own.
func hideQuoted(s string, opening *regexp.Regexp) string {
	const longestPrefix = 12
	var shown strings.Builder
	for at := 0; ; {
		m := opening.FindStringIndex(s[at:])
		if m == nil {
			return shown.String() + s[at:]
		}
		open := at + m[0]
		after := at + m[1]
		shown.WriteString(s[at:open])
		at = after
		if after > open+1 {
			shown.WriteString(hideQuoted(s[open:after], anyQuote()))
			continue
		}
		shown.WriteByte(s[open])
		before := s[max(open-longestPrefix, 0):open]
		if !beforeLiteral().MatchString(before) {
			continue
		}
		end := closingQuote(s, open, opening == quoteInSQL() && beforeRaw().MatchString(before))
		// A word right after it shows that a stray quote has turned the literals inside out.
		if end < 0 || startsWord().MatchString(s[end+1:]) && end > at {
			return shown.String() + Masked + s[open:at]
		}
		switch content := s[at:end]; {
		case content == "":
		case s[open] == '"' && statement().MatchString(content):
			// It is the argument of spark.sql.
			shown.WriteString(HideLiterals(content))
		default:
			shown.WriteString(Masked)
		}
		shown.WriteByte(s[end])
		at = end + 1
	}
}

// closingQuote is -1 for a literal that was cut off. In a raw one, a backslash escapes nothing.
func closingQuote(s string, open int, raw bool) int {
	for i := open + 1; i < len(s); i++ {
		switch {
		case s[i] == s[open]:
			return i
		case s[i] == '\\' && !raw:
			i++
		}
	}
	return -1
}
