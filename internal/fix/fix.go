// Package fix is what to change, as typed steps. Checks build them, lint and other programs apply them, and the
// screens draw them. The text of a fix is made from its steps, and is never read back.
package fix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Kind says what a step changes.
type Kind string

// The kinds. A program can apply all the steps of the first three kinds in a fix, together and as they stand.
// The others need a person.
const (
	KindSet   Kind = "set"
	KindUnset Kind = "unset"
	// KindJar has the plugin's jar that is named in Value take the place of any other.
	KindJar     Kind = "jar"
	KindUpgrade Kind = "upgrade"
	// KindRewrite is a change to the job's own code.
	KindRewrite Kind = "rewrite"
	// KindAction is all else, and so also a setting that is only an alternative, or whose exact value is not known.
	KindAction Kind = "action"
)

// Form says how a step's text is shown.
type Form string

// The forms.
const (
	FormWords Form = "words"
	// FormOption is an option of spark-submit that starts a line, and FormNextOption one that continues it.
	FormOption     Form = "option"
	FormNextOption Form = "next-option"
	FormCommand    Form = "command"
	// FormCode is SQL, to paste into the job.
	FormCode Form = "code"
	// FormImplied is not shown, since the words of a step beside it say the same.
	FormImplied Form = "implied"
)

// Step is one thing to do.
type Step struct {
	Kind  Kind   `json:"kind"`
	Key   string `json:"key,omitempty"`
	Value string `json:"value,omitempty"`
	// Text stands alone: a sentence, an option quoted for a shell, or a command.
	Text           string `json:"text"`
	ChangesResults bool   `json:"changes_results"`
	// Intro is the reason or the condition that is shown above this step and those after it.
	Intro string `json:"intro,omitempty"`
	Form  Form   `json:"form"`
	// Replaces is a wrong key whose place in the user's file this one takes. Another step unsets it.
	Replaces string `json:"-"`
	// AutoFix has lint make this change in the user's file, where secrets and variables have their real values.
	AutoFix bool `json:"-"`
}

// Steps are a fix, or a part of one. Their methods return copies, so that tables can share them.
type Steps []Step

// placeholder finds what stands for a value that is not known: <version>, a shell's variable, or a masked secret.
var placeholder = lazy.Regexp(`<[^<>]+>|[$` + "`" + `]|` + regexp.QuoteMeta(safetext.Masked))

func kindIfExact(kind Kind, value string) Kind {
	if placeholder().MatchString(value) {
		return KindAction
	}
	return kind
}

// Set gives a key a value, or unsets it if that is empty. Either can come from a log, so the text is quoted for a shell.
func Set(key, value string) Steps {
	if value == "" {
		return Unset(key)
	}
	return Steps{{
		Kind:           kindIfExact(KindSet, key+"="+value),
		Key:            key,
		Value:          value,
		Text:           "--conf " + safetext.ShellWord(key+"="+value),
		ChangesResults: spark.CanChangeResults(key, value),
		Form:           FormOption,
	}}
}

// Unset removes a key.
func Unset(key string) Steps {
	return Steps{{Kind: kindIfExact(KindUnset, key), Key: key, Text: removal(key), Form: FormWords}}
}

func removal(keys ...string) string { return "Remove " + strings.Join(keys, ", ") + "." }

// Rename moves a value from a wrong key to the right one.
func Rename(wrong, right, value string) Steps {
	replacement := Set(right, value)
	replacement[0].Replaces = wrong
	original := Unset(wrong)
	// A program that cannot set the new key must not lose the value.
	if replacement[0].Kind == KindAction {
		original = original.Optional()
	}
	return Join(original, replacement)
}

// Jar names the file of the plugin to use.
func Jar(file string) Steps {
	return Steps{{Kind: kindIfExact(KindJar, file), Value: file, Text: "--jars " + file, Form: FormOption}}
}

// Upgrade asks for another release of Spark, the plugin or a library.
func Upgrade(text string) Steps { return Steps{{Kind: KindUpgrade, Text: text, Form: FormWords}} }

// Rewrite asks for a change to the job's code.
func Rewrite(text string) Steps { return Steps{{Kind: KindRewrite, Text: text, Form: FormWords}} }

// Code is the SQL that a rewrite asks for. Its Intro says what it replaces.
func Code(sql string) Steps { return Steps{{Kind: KindRewrite, Text: sql, Form: FormCode}} }

// Action is any other advice in words.
func Action(text string) Steps { return Steps{{Kind: KindAction, Text: text, Form: FormWords}} }

// Option is an option of spark-submit to paste, which is no exact setting. It must be quoted for a shell already.
func Option(text string) Steps { return Steps{{Kind: KindAction, Text: text, Form: FormOption}} }

// Command is a line to run in a shell.
func Command(text string) Steps { return Steps{{Kind: KindAction, Text: text, Form: FormCommand}} }

// Join puts the parts of a fix one below the other.
func Join(parts ...Steps) Steps { return slices.Concat(parts...) }

// OneLine joins options so that they can be pasted together.
func OneLine(parts ...Steps) Steps {
	steps := Join(parts...)
	for i := 1; i < len(steps); i++ {
		if steps[i].Form == FormOption && steps[i-1].isOption() {
			steps[i].Form = FormNextOption
		}
	}
	return steps
}

func (s Step) isOption() bool { return s.Form == FormOption || s.Form == FormNextOption }

// Edits lays out changes to the user's own settings: what to remove, then what to type, then one line to paste.
func Edits(parts ...Steps) Steps {
	var removed, typed, pasted Steps
	for _, step := range Join(parts...) {
		switch {
		case step.Value == "":
			removed = append(removed, step)
		case strings.Contains(step.Value, "$"):
			// Quoting it for a shell would keep the user's variables from expanding.
			step.Text = "Set " + step.Key + " to " + step.Value
			step.Form = FormWords
			typed = append(typed, step)
		default:
			pasted = append(pasted, step)
		}
	}
	return Join(removed, typed, OneLine(pasted))
}

// Intro puts a reason or a condition above some steps.
func Intro(text string, parts ...Steps) Steps {
	steps := Join(parts...)
	if len(steps) == 0 || steps[0].Intro != "" {
		return Join(Action(text), steps)
	}
	steps[0].Intro = text
	return steps
}

// Optional turns settings into actions. It is for an alternative, an experiment, or a setting that does harm unless a
// condition holds which only the user can judge.
func (s Steps) Optional() Steps {
	return s.with(func(step *Step) { step.Kind = KindAction })
}

// ChangingResults marks settings that can change results for a reason that their keys do not show.
func (s Steps) ChangingResults() Steps {
	return s.with(func(step *Step) { step.ChangesResults = true })
}

// AutoFix marks the settings that are sure enough for lint to make.
func (s Steps) AutoFix() Steps {
	return s.with(func(step *Step) { step.AutoFix = step.Key != "" })
}

// Implied hides settings that another step puts into words.
func (s Steps) Implied() Steps {
	return s.with(func(step *Step) { step.Form = FormImplied })
}

// InWords shows one setting as a sentence.
func (s Steps) InWords(text string) Steps {
	return s.with(func(step *Step) {
		step.Text = text
		step.Form = FormWords
	})
}

func (s Steps) with(change func(*Step)) Steps {
	steps := slices.Clone(s)
	for i := range steps {
		change(&steps[i])
	}
	return steps
}
