package fallback

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// The plugin refuses lookaround, flags and named groups, and much else. A rewrite is given only if what is left once
// those are gone is made of these parts, which it takes.
const (
	// The plugin takes a $ in a set for an anchor.
	regexpSet = `\[\^?(?:(?:[\w @:/=,;.%+#!?*(){}|]|\\[dwstnrf.+*?()/|-]|\\x0B)-?)+\]`
	// The plugin repeats no other escape.
	repeatable  = `(?:[\w @:/=,;!%&~<>"'#.-]|\\[dwsS]|` + regexpSet + `)`
	regexpAtom  = `(?:` + repeatable + `|\\[DW.+*?()\[\]{}|^$/\\-])`
	regexpCount = `\{[1-9]\d?(?:,(?:[1-9]\d?)?)?\}`
	regexpRun   = `(?:` + regexpAtom + `|` + repeatable + `(?:[+*]\??|\?|` + regexpCount + `))+`
	// No side of a choice may be able to match nothing.
	solidRun     = `(?:` + regexpAtom + `|` + repeatable + `(?:\+|` + regexpCount + `))+`
	regexpChoice = solidRun + `(?:\|` + solidRun + `)+`
	regexpBody   = `(?:` + regexpRun + `|\((?:\?:)?(?:` + regexpRun + `|` + regexpChoice + `)\))+`
	// fixedRun has one length, so that taking it into a match moves no match past another.
	fixedRun = `(?:` + regexpAtom + `|` + repeatable + `\{[1-9]\d?\})+`
)

// These are compiled only for a job that has such a call.
var (
	plainRegexp = lazy.Regexp(`^(?:\^|\\b)?` + regexpBody + `(?:\$|\\b)?$`)
	wholeChoice = lazy.Regexp(`^` + regexpChoice + `$`)
	// The plugin refuses a $ beside anything that can be a line's end, and a word boundary beside a negated class.
	badAnchor = lazy.Regexp(`(?:\\[sDWSnrf]|\[\^).*\$$|(?:\\[DWS]|\[\^).*\\b|\\b.*(?:\\[DWS]|\[\^)`)
	// unsplittable is what it refuses in a delimiter: an anchor, or a repetition that is lazy.
	unsplittable = lazy.Regexp(`\\b|^\^|\$$|[+*]\?`)
	anchors      = lazy.Regexp(`^(\^?)((?:\\.|[^\\])+?)(\$?)$`)
	lookaround   = lazy.Regexp(`^(?:\(\?<=(` + fixedRun + `)\)|\(\?<!(` + regexpAtom + `{1,8})\))?(.+?)` +
		`(?:\(\?=(` + regexpRun + `)\)|\(\?!(` + regexpAtom + `{1,8})\))?$`)
	lookaheadAtStart = lazy.Regexp(`^\^\(\?([=!])(` + regexpChoice + `|` + regexpBody + `\$?)\)`)
	groupName        = lazy.Regexp(`\(\?<[A-Za-z][A-Za-z0-9]*>`)
	oneGroup         = lazy.Regexp(`^\([^()?][^()]*\)$`)
	atom             = lazy.Regexp(regexpAtom)
	// escapeParts are a set, or an escape with the start of its repetition.
	escapeParts = lazy.Regexp(regexpSet + `|\\.[+*?{]?`)
	escapeInSet = lazy.Regexp(`\\[dws]-?|\\.`)
	// caseParts are what (?i) is applied to: an escape, which stays, a set, or a letter.
	caseParts   = lazy.Regexp(`\\.|` + regexpSet + `|[A-Za-z]`)
	letterRange = lazy.Regexp(`\\.|[a-z]-[a-z]|[A-Z]-[A-Z]|[A-Za-z]`)
	mixedRange  = lazy.Regexp(`[^a-z]-[a-z]|[a-z]-[^a-z\]]`)
)

func isPlain(pattern string) bool {
	return wholeChoice().MatchString(pattern) || plainRegexp().MatchString(pattern) && !badAnchor().MatchString(pattern)
}

// simplified is a regular expression in three parts. Only the middle one is the match.
type simplified struct {
	before, match, after string
	// padded says that the text needs a character before or after it, as text has, to stand for its start or end.
	padded bool
	// uneven says that what stands before has sides of several lengths, so that a later match may be found first.
	uneven bool
	text   string
}

func (s simplified) whole() string { return s.before + s.match + s.after }

// withoutFlags takes out the names of groups, (?i), and the escapes that the plugin refuses. It reports false if it cannot.
func withoutFlags(pattern string) (string, bool) {
	rest, ignoresCase := strings.CutPrefix(groupName().ReplaceAllString(pattern, "("), "(?i)")
	if !ignoresCase {
		return withPlainEscapes(rest), true
	}
	for _, part := range caseParts().FindAllString(rest, -1) {
		// A range such as 0-z has letters that it does not name.
		if part[0] == '[' && (mixedRange().MatchString(part) || mixedRange().MatchString(swapCase(part))) {
			return "", false
		}
	}
	return withPlainEscapes(inBothCases(rest)), true
}

// plainInSet are the characters that need an escape only outside a set.
const plainInSet = ".+*?(){}|/"

// classes spells out what an escape stands for in a set.
var classes = map[byte]string{'d': "0-9", 'w': "a-zA-Z0-9_", 's': ` \t\n\x0B\f\r`}

// withPlainEscapes spells out the escapes within sets, and makes a set of one that is repeated.
func withPlainEscapes(pattern string) string {
	return escapeParts().ReplaceAllStringFunc(pattern, func(part string) string {
		switch {
		case part[0] == '[':
			return escapeInSet().ReplaceAllStringFunc(part, spellOut)
		case len(part) != 3:
		case part[1] == 'D', part[1] == 'W':
			return "[^" + classes[part[1]|0x20] + "]" + part[2:]
		case strings.ContainsAny(part[1:2], plainInSet):
			return "[" + part[1:2] + "]" + part[2:]
		}
		return part
	})
}

func spellOut(escape string) string {
	if class, known := classes[escape[1]]; known {
		// After a class, a dash is no range.
		return class + strings.ReplaceAll(escape[2:], "-", `\-`)
	}
	if strings.ContainsAny(escape[1:], plainInSet) {
		return escape[1:]
	}
	return escape
}

// simplify reports false if nothing changed, or if what is left may be refused too.
func simplify(pattern string) (simplified, bool) {
	rest, ok := withoutFlags(pattern)
	m := lookaround().FindStringSubmatch(rest)
	if !ok || m == nil || m[3] == pattern || !isPlain(m[3]) {
		return simplified{}, false
	}
	s := simplified{before: m[1], match: m[3], after: m[4], text: "{text}"}
	notBefore := m[2]
	notAfter := m[5]
	if notBefore != "" || notAfter != "" {
		s = s.excluding(notBefore, notAfter)
	}
	// Lookaround beside a choice belongs to one of its sides.
	return s, s.whole() == m[3] && !s.padded || plainRegexp().MatchString(s.whole()) && isPlain(s.whole()) && s.text != ""
}

// excluding turns negative lookaround into the characters that may stand there. The text is left empty if it cannot.
func (s simplified) excluding(notBefore, notAfter string) simplified {
	s.padded = true
	s.text = ""
	excluded := charactersOf(notBefore + notAfter)
	pad := strings.IndexFunc(pads, func(r rune) bool { return !excluded[r] })
	if pad < 0 {
		return s
	}
	pieces := []string{"{text}"}
	if notBefore != "" {
		pieces = slices.Insert(pieces, 0, quoteSQL(pads[pad:pad+1]))
		s.uneven = len(atom().FindAllString(notBefore, 2)) > 1
		s.before = negatedRun(notBefore, func(atoms []string, i int) string { return negate(atoms[i]) + strings.Join(atoms[i+1:], "") })
	}
	if notAfter != "" {
		pieces = append(pieces, quoteSQL(pads[pad:pad+1]))
		s.after = negatedRun(notAfter, func(atoms []string, i int) string { return strings.Join(atoms[:i], "") + negate(atoms[i]) })
	}
	// The padding would be taken for the text by the lookaround of the other side only if the match were empty.
	if !canBeEmpty(s.match) {
		s.text = "concat(" + strings.Join(pieces, ", ") + ")"
	}
	return s
}

// pads are the characters to choose from for padding.
const pads = " #a0"

// negatedRun has a side for each atom at which a text can first differ from a run.
func negatedRun(run string, differingAt func(atoms []string, i int) string) string {
	atoms := atom().FindAllString(run, -1)
	var sides []string
	for i := range atoms {
		sides = append(sides, differingAt(atoms, i))
	}
	if len(sides) == 1 {
		return sides[0]
	}
	return "(?:" + strings.Join(sides, "|") + ")"
}

// negate gives what is not plain for an atom that it cannot negate.
func negate(one string) string {
	switch {
	case one == ".":
		return "[]"
	case strings.HasPrefix(one, "[^"):
		return "[" + one[2:]
	case one[0] == '[':
		return "[^" + one[1:]
	case one[0] == '\\' && unicode.IsLetter(rune(one[1])):
		return swapCase(one)
	case strings.HasSuffix(one, "-"):
		return `[^\-]`
	}
	return "[^" + strings.TrimPrefix(one, `\`) + "]"
}

// charactersOf says which characters the atoms of a pattern match. The last stands for all that are not ASCII.
func charactersOf(pattern string) (matched [unicode.MaxASCII + 2]bool) {
	for _, one := range atom().FindAllString(pattern, -1) {
		compiled, err := regexp.Compile("(?s)" + one)
		for r := range matched {
			matched[r] = matched[r] || err != nil || compiled.MatchString(string(rune(r)))
		}
	}
	return matched
}

func shareCharacters(a, b string) bool {
	inB := charactersOf(b)
	for r, inA := range charactersOf(a) {
		if inA && inB[r] {
			return true
		}
	}
	return false
}

// canBeEmpty takes a plain pattern, which Go reads as Java does.
func canBeEmpty(pattern string) bool {
	compiled, err := regexp.Compile(strings.ReplaceAll(pattern, `\b`, ""))
	return err != nil || compiled.MatchString("")
}

// inBothCases does what Java's (?i) does, which knows only the letters of ASCII.
func inBothCases(pattern string) string {
	both := func(letters string) string {
		if letters[0] == '\\' {
			return letters
		}
		return letters + swapCase(letters)
	}
	return caseParts().ReplaceAllStringFunc(pattern, func(part string) string {
		switch part[0] {
		case '\\':
			return part
		case '[':
			return letterRange().ReplaceAllStringFunc(part, both)
		}
		return "[" + both(part) + "]"
	})
}

func swapCase(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, text)
}

func plainMatch(call *evidence.Expression) string {
	s, ok := simplify(call.Pattern)
	if !ok {
		return ""
	}
	return "rlike(" + s.text + ", " + quoteSQL(s.whole()) + ")"
}

// matchEach makes a match of its own of each lookahead at the text's start.
func matchEach(call *evidence.Expression) string {
	rest, _ := withoutFlags(call.Pattern)
	var tests []string
	for m := lookaheadAtStart().FindStringSubmatch(rest); m != nil; m = lookaheadAtStart().FindStringSubmatch(rest) {
		pattern := "^" + m[2]
		if wholeChoice().MatchString(m[2]) {
			pattern = "^(?:" + m[2] + ")"
		}
		if !isPlain(pattern) {
			return ""
		}
		tests = append(tests, map[string]string{"!": "NOT "}[m[1]]+"rlike({text}, "+quoteSQL(pattern)+")")
		rest = "^" + rest[len(m[0]):]
	}
	switch {
	case tests == nil:
		return ""
	case rest == "^", rest == "^.*":
	case isPlain(rest):
		tests = append(tests, "rlike({text}, "+quoteSQL(rest)+")")
	default:
		return ""
	}
	return "(" + strings.Join(tests, " AND ") + ")"
}

// extractWith makes a group of what was the whole match, which moves the other groups up by one.
func extractWith(function string, s simplified) string {
	group := "{group}"
	// The plugin takes no anchor within a group.
	if m := anchors().FindStringSubmatch(s.match); m != nil && s.whole() != s.match {
		s.before += m[1]
		s.match = m[2]
		s.after = m[3] + s.after
	}
	switch {
	case s.before == "" && s.after == "":
	case oneGroup().MatchString(s.match):
		group = "1"
	case !strings.Contains(s.match, "("):
		s.match = "(" + s.match + ")"
		group = "1"
	default:
		s.match = "(" + s.match + ")"
		group = "{group} + 1"
	}
	return fmt.Sprintf("%s(%s, %s, %s)", function, s.text, quoteSQL(s.whole()), group)
}

func plainExtract(call *evidence.Expression) string {
	s, ok := simplify(call.Pattern)
	if !ok || s.uneven {
		return ""
	}
	return extractWith("regexp_extract", s)
}

// simplifyRepeated is for a function that matches many times. What a match takes in of its lookaround is lost to the
// next, so the parts must have no character in common.
func simplifyRepeated(pattern string) (simplified, bool) {
	s, ok := simplify(pattern)
	overlaps := shareCharacters(s.match, s.before+s.after) || shareCharacters(s.before, s.after)
	return s, ok && !s.padded && !overlaps && !canBeEmpty(s.match)
}

func plainExtractAll(call *evidence.Expression) string {
	s, ok := simplifyRepeated(call.Pattern)
	if !ok {
		return ""
	}
	return extractWith("regexp_extract_all", s)
}

// plainWith is for patterns with no lookaround, and with no named groups, which a replacement may refer to.
func plainWith(template string) func(*evidence.Expression) string {
	return func(call *evidence.Expression) string {
		s, ok := simplifyRepeated(call.Pattern)
		if !ok || s.whole() != s.match || groupName().MatchString(call.Pattern) {
			return ""
		}
		return fmt.Sprintf(template, quoteSQL(s.match))
	}
}

func plainSplit(call *evidence.Expression) string {
	if unsplittable().MatchString(strings.TrimPrefix(call.Pattern, "(?i)")) {
		return ""
	}
	return plainWith("split({text}, %s)")(call)
}

// replaceBetween matches the lookaround too, and puts it back.
func replaceBetween(call *evidence.Expression) string {
	s, ok := simplifyRepeated(call.Pattern)
	if !ok || s.whole() == s.match || strings.Contains(s.match, "(") {
		return ""
	}
	pieces := []string{"{replacement}"}
	if s.before != "" {
		s.before = "(" + s.before + ")"
		pieces = slices.Insert(pieces, 0, "'$1'")
	}
	if s.after != "" {
		s.after = "(" + s.after + ")"
		pieces = append(pieces, fmt.Sprintf("'$%d'", len(pieces)/2+1))
	}
	return fmt.Sprintf("regexp_replace({text}, %s, concat(%s))", quoteSQL(s.whole()), strings.Join(pieces, ", "))
}

// trimmedSides has the patterns that find white space at a text's ends.
var trimmedSides = map[string]string{
	`\s+$`: "TRAILING", `\s*$`: "TRAILING", `^\s+|\s+$`: "BOTH", `^\s*|\s*$`: "BOTH", `(^\s+|\s+$)`: "BOTH", `(^\s+)|(\s+$)`: "BOTH",
}

func trimSpace(call *evidence.Expression) string {
	sides, known := trimmedSides[call.Pattern]
	if !known {
		return ""
	}
	return "trim(" + sides + ` ' \t\n\r\u000B\u000C' FROM {text})`
}

// findBySplit gives 0 where nothing matches, since the first piece then is the whole text.
func findBySplit(call *evidence.Expression) string {
	pattern, _ := withoutFlags(call.Pattern)
	if !isPlain(pattern) || canBeEmpty(pattern) || unsplittable().MatchString(pattern) {
		return ""
	}
	return "((length(split({text}, " + quoteSQL(pattern) + ", 2)[0]) + 1) % (length({text}) + 1))"
}
