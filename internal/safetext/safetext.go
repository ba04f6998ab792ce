// Package safetext makes text from logs and servers fit to show: no secrets, and nothing that a terminal would obey.
// Sources apply it where text enters the evidence, so that no renderer can forget.
package safetext

import (
	"regexp"
	"strings"
	"unicode"
)

// Masked stands in the place of a secret.
const Masked = "***"

const (
	secretWord = `(?:secret|passw(?:or)?d|passphrase|[._-]pass\b|[._-]sas[._-]|pwd|token|credential|(?:api|access|account|private)[._-]?key|authorization|signature)`
	quoted     = `'[^']*'?|"[^"]*"?`
	maxRunes   = 500
)

var (
	secretKey = regexp.MustCompile(`(?i)` + secretWord)
	escapes   = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\))`)
	// Each pattern keeps its groups, and masks the rest of its match.
	inAddresses = []*regexp.Regexp{
		regexp.MustCompile(`(://[^/\s:@]*:|jdbc:oracle:\w+:\w+/)[^\s@]+(@)`),
		regexp.MustCompile(`(?i)([?&](?:sig|[\w-]*` + secretWord + `[\w-]*)=)[^&\s]+`),
	}
	inHeaders        = []*regexp.Regexp{regexp.MustCompile(`(?i)(\b(?:bearer|basic)\s+)[\w.~+/=-]{16,}`)}
	inAssignments    = []*regexp.Regexp{regexp.MustCompile(`(?i)(` + secretWord + `[\w.-]*=)(?:` + quoted + `|[^\s"]*[^\s":])`)}
	afterSecretWords = []*regexp.Regexp{
		regexp.MustCompile(`(?i)(` + secretWord + `[\w.-]*["']?\s*(?:=|: |:["']|->)\s*)(?:` + quoted + `|[^\s,;&)]+)`),
		// SQL options and conf.set("key", "value").
		regexp.MustCompile(`(?i)(` + secretWord + `[\w.-]*["']?(?:\s+|,\s*))(?:` + quoted + `)`),
		regexp.MustCompile(`(?i)(--[\w-]*` + secretWord + `[\w-]*\s+)\S+`),
	}
)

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

// Mask hides what looks like a secret in s.
func Mask(s string) string {
	s = replace(MaskAddresses(s), inHeaders)
	if secretKey.MatchString(s) {
		s = replace(s, afterSecretWords)
	}
	return s
}

// MaskAddresses hides only the passwords and signatures in URLs.
func MaskAddresses(s string) string { return replace(s, inAddresses) }

// MaskMessage is Mask for gpudoctor's own messages, which speak of tokens and passwords, and can quote an argument.
func MaskMessage(s string) string { return replace(MaskAddresses(s), inAssignments) }

func replace(s string, patterns []*regexp.Regexp) string {
	for _, pattern := range patterns {
		s = pattern.ReplaceAllString(s, "${1}"+Masked+"${2}")
	}
	return s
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

var shellSafe = regexp.MustCompile(`^[\w.,:/=@+-]*$`)

// ShellWord quotes a word of a command that is meant to be pasted, so that a shell does not act on it.
func ShellWord(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
