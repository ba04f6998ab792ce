// Package safetext makes text from logs and servers fit to show: no secrets, and nothing that a terminal would obey.
// Sources apply it where text enters the evidence, so that no renderer can forget.
package safetext

import (
	"regexp"
	"strings"
	"unicode"
)

const maxRunes = 500

// A space ends a sequence here: one that was cut off would otherwise take the first letter of the next word.
var escapes = regexp.MustCompile(`\x1b(?:\[[0-?]*[!-/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\))`)

// StripEscapes removes the colour codes and other escape sequences of a captured terminal.
func StripEscapes(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return escapes.ReplaceAllString(s, "")
}

// Printable returns s on one line, with nothing in it that moves the cursor or reorders text.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, StripEscapes(s))
}

// Clean returns a short, printable, masked copy of s that shares no memory with it.
func Clean(s string) string {
	s = Mask(strings.Join(strings.Fields(Printable(s[:min(len(s), 8*maxRunes)])), " "))
	if runes := []rune(s); len(runes) > maxRunes {
		return string(runes[:maxRunes]) + "…"
	}
	return strings.Clone(s)
}

// Setting returns the value of a configuration key, masked wholly if the key names a secret.
// It is not shortened, as class paths and lists must stay whole.
func Setting(key, value string) string {
	if secretKey.MatchString(key) {
		return Masked
	}
	return Mask(strings.TrimSpace(Printable(value)))
}

var shellSafe = regexp.MustCompile(`^[\w.,:/=@+-]+$`)

// ShellWord quotes a word of a command that is meant to be pasted, so that a shell does not act on it.
func ShellWord(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
