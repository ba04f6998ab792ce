// Package safetext makes text from logs and servers fit to show: no secrets, and nothing that a terminal or a CI runner would obey.
// Sources apply it where text enters the evidence, so that no renderer can forget.
package safetext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	maxRunes = 500
	maxBytes = 8 * maxRunes
)

// A space ends a sequence here: one that was cut off would otherwise take the first letter of the next word.
var escapes = lazy.Regexp(`\x1b(?:\[[0-?]*[!-/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\))`)

// StripEscapes removes the colour codes and other escape sequences of a captured terminal.
func StripEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escapes().ReplaceAllString(s, "")
}

// Printable returns s on one line, with nothing in it that moves the cursor, reorders text or commands a CI runner.
func Printable(s string) string {
	if isPlain(s) {
		return s
	}
	s = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, StripEscapes(s))
	if strings.Contains(s, "##") {
		s = bracketCommand().ReplaceAllString(s, "$1 [")
	}
	if strings.Contains(s, "::") {
		s = colonCommand().ReplaceAllString(s, "$1: :$2")
	}
	return s
}

// isPlain is true of printable ASCII in which no command can start.
func isPlain(s string) bool {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || (c == '#' || c == ':') && i > 0 && s[i-1] == c {
			return false
		}
	}
	return true
}

var (
	// GitHub's, Azure's and TeamCity's runners take ##[, ##vso[ and ##teamcity[ anywhere in a line.
	bracketCommand = lazy.Regexp(`(##[A-Za-z]*)\[`)
	// GitHub's takes ::name at a line's start, where wrapping can put any word. An IPv6 address is no name.
	colonCommand = lazy.Regexp(`(?i)(^| )::([a-f-]*[g-z])`)
)

// Clean returns a short, printable, masked copy of s that shares no memory with it.
func Clean(s string) string { return cleanUpTo(s, maxRunes) }

// CleanAdvice is Clean for a message that may end in a long command, which is of no use if it is cut.
func CleanAdvice(s string) string { return cleanUpTo(s, 2*maxRunes) }

func cleanUpTo(s string, runes int) string {
	if isShortWord(s) {
		return strings.Clone(s)
	}
	s = Mask(withSingleSpaces(Printable(s[:min(len(s), maxBytes)])))
	if utf8.RuneCountInString(s) > runes {
		return string([]rune(s)[:runes]) + "…"
	}
	return strings.Clone(s)
}

// withSingleSpaces is for printable text, which has no other white space.
func withSingleSpaces(s string) string {
	if strings.Contains(s, "  ") {
		return strings.Join(strings.Fields(s), " ")
	}
	return strings.Trim(s, " ")
}

// isShortWord is true of most names of columns. Only a token is masked within one word, and each is longer.
func isShortWord(s string) bool {
	const longest = 20
	return len(s) <= longest && !strings.ContainsFunc(s, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

var shellSafe = lazy.Regexp(`^[\w.,:/=@+-]+$`)

// ShellWord quotes a word of a command that is meant to be pasted, so that a shell does not act on it.
func ShellWord(word string) string {
	if shellSafe().MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
