package sparkconf

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	keyThenValue = lazy.Regexp(`((?:--conf|-c)[ =]+)?["'` + curlyQuotes + `]?(-*D?)(\w[\w./-]*)([ =:]+)`)
	optionName   = lazy.Regexp(`^(?:--[A-Za-z][\w.-]*|-[A-Za-z]|--)$`)
	named        = lazy.Regexp(`^(-*[\w.-]+)=(.*)$`)
	// A comment of plain words, and one that switches a setting off.
	prose            = lazy.Regexp(`^(?:[\s#!=:;,.()"'/*-]|\b(?:\pL\p{Ll}*|\p{Lu}{2,5}s?|\d{1,4})\b)*$`)
	dottedName       = lazy.Regexp(`\w\.\pL|\w=`)
	commentedSetting = lazy.Regexp(`^\s*[#!]+\s*(\w+\.[\w./-]+)[\s=:]+(.*?)\s*$`)
)

// printable makes the text of a mistake safe to show. It masks everything after a key whose value is not harmless,
// because in a malformed option nothing tells where the value ends.
func printable(text string) string {
	text = safetext.JavaOptions(safetext.Printable(text))
	for _, m := range keyThenValue().FindAllStringSubmatchIndex(text, -1) {
		afterConf := m[2] >= 0
		lead := text[m[4]:m[5]]
		key := text[m[6]:m[7]]
		value := text[m[1]:]
		// Any other word is a file or an option. JVM options inside a value are already masked.
		isFirst := m[0] == 0
		isSparks := strings.HasPrefix(key, "spark.") && (isFirst || lead != "-D")
		isAssigned := isFirst && lead == "" && key != workerVariable && strings.Contains(text[m[8]:m[9]], "=")
		isKey := afterConf || isSparks || isAssigned
		if isKey && !safetext.IsVariable(value) && safetext.HarmlessSetting(key, strings.Trim(value, `"'\ =`+curlyQuotes)) == safetext.Masked {
			return safetext.Mask(text[:m[4]]) + text[m[4]:m[1]] + safetext.Masked
		}
	}
	return safetext.Mask(text)
}

// maskedWord masks a word whose role in the command is not known, as it may be one of the application's arguments.
func maskedWord(text string) string {
	if bare := strings.Trim(text, "\\ \t"); optionName().MatchString(bare) || named().MatchString(bare) && !looksLikeOption(bare) || isHarmlessValue("", bare) {
		return text
	}
	return safetext.Masked + `\`
}

// quotable is a mistake's text for a finding. A quotation that masking has cut short is closed, so that it can be pasted.
func quotable(text string) string {
	text = safetext.Clean(printable(text))
	if !strings.HasSuffix(text, safetext.Masked) {
		return text
	}
	for _, quote := range []string{`"`, `'`} {
		if strings.Count(text, quote)%2 == 1 {
			text += quote
		}
	}
	return text
}

// MayHoldSecrets reports whether the whole document has anything in it that is not known to be harmless.
func (d *Document) MayHoldSecrets() bool {
	mayHoldOne := func(e entry) bool { return d.isWritten(e) && !d.isHarmless(e) }
	return slices.ContainsFunc(d.entries, mayHoldOne) || !safetext.IsUnmasked(d.launcherText) || !areHarmlessArguments(d.trailingWords)
}

func (d *Document) isHarmless(e entry) bool {
	_, written, _ := strings.Cut(strings.TrimPrefix(e.text, e.option+" "), "=")
	switch {
	case ellipsis().MatchString(e.text):
		return true
	case (d.Kind == CommandLine || d.Kind == Options) && (safetext.IsVariable(written) || safetext.IsVariable(strings.TrimPrefix(e.text, e.option+" "))):
		// Only the key may stand before the variable.
		return e.option == "--conf" || written == ""
	case !safetext.IsUnmasked(e.text):
		return false
	case e.Key != "":
		return isHarmlessValue(e.Key, e.Value)
	case d.Kind == Properties:
		return isHarmlessComment(e.text)
	case d.Kind == WorkerOptions:
		return safetext.JavaOptions(e.text) == e.text
	case e.isVariable():
		return safetext.IsVariable(e.text) || isHarmlessValue("", e.text)
	}
	// It is an option such as --class, unless a variable hides its key.
	return e.option != "--conf" && safetext.IsUnmasked(e.Value)
}

func isHarmlessValue(key, value string) bool {
	return safetext.HarmlessSetting(key, value) == strings.TrimSpace(safetext.Printable(value))
}

func isHarmlessComment(line string) bool {
	if m := commentedSetting().FindStringSubmatch(line); m != nil {
		return isHarmlessValue(m[1], m[2])
	}
	return prose().MatchString(line) && !dottedName().MatchString(line) && !safetext.NamesSecret(line)
}

// areHarmlessArguments is for the application file and the program's own words.
func areHarmlessArguments(words []word) bool {
	for i, w := range words {
		name := ""
		value := w.value
		if m := named().FindStringSubmatch(value); m != nil {
			name = m[1]
			value = m[2]
		} else if i > 0 && optionName().MatchString(words[i-1].value) {
			name = words[i-1].value
		}
		if safetext.IsVariable(strings.TrimPrefix(w.text, name+"=")) || optionName().MatchString(w.value) {
			continue
		}
		if !safetext.IsUnmasked(w.text) || !isHarmlessValue(name, value) {
			return false
		}
	}
	return true
}

func masked(s evidence.Setting) evidence.Setting {
	return evidence.Setting{Key: safetext.Printable(s.Key), Value: safetext.HarmlessSetting(s.Key, s.Value), Origin: s.Origin}
}

// unmasked puts the secrets back into an edit. Checks see only masked values, so the edits that they suggest have ***
// in them.
func (l Layers) unmasked(edit evidence.Edit) evidence.Edit {
	if !strings.Contains(edit.Value, safetext.Masked) {
		return edit
	}
	hasKey := func(e entry) bool { return e.Key == edit.Replaces || edit.Replaces == "" && e.Key == edit.Key }
	var secrets []string
	for _, d := range slices.Backward(l) {
		i := slices.IndexFunc(d.entries, func(e entry) bool { return e.Key != "" && hasKey(e) })
		if i < 0 {
			continue
		}
		secrets = secretsIn(d.entries[i].Setting)
		if len(secrets) < strings.Count(edit.Value, safetext.Masked) {
			// A list that was given twice is being joined.
			for _, lost := range slices.Backward(d.overridden) {
				if lost.Key == d.entries[i].Key {
					secrets = append(secretsIn(lost.Setting), secrets...)
				}
			}
		}
		break
	}
	if parts := strings.Split(edit.Value, safetext.Masked); len(parts) == len(secrets)+1 {
		for i, secret := range secrets {
			parts[i] += secret
		}
		edit.Value = strings.Join(parts, "")
	}
	return edit
}

// secretsIn returns what masking takes out of a value, in its order.
func secretsIn(s evidence.Setting) []string {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(safetext.Setting(s.Key, s.Value)), regexp.QuoteMeta(safetext.Masked), "(.*?)")
	around, err := regexp.Compile("^" + pattern + "$")
	if err != nil {
		return nil
	}
	m := around.FindStringSubmatch(strings.TrimSpace(safetext.Printable(s.Value)))
	return m[min(len(m), 1):]
}
