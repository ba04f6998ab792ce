package support

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// pattern checks the literal that decides about a call.
func (c *checker) pattern(t *evidence.Term) {
	kind := spark.PatternOf(t.Class).Kind
	pattern := patternOf(t)
	if kind == spark.NoPattern {
		return
	} else if pattern == nil {
		c.addGap(notUnderstood)
		return
	}
	before := len(c.Refusals)
	switch kind { //nolint:exhaustive // There is a pattern.
	case spark.DateFormat:
		c.dateFormat(t, pattern.Value)
	case spark.Regexp:
		c.needs(t, "support for regular expressions", "regexp.enabled")
		before = len(c.Refusals)
		c.regexp(t, pattern.Value)
	case spark.Zone:
		c.zoneRules(t, spark.NormalZone(pattern.Value))
	case spark.Length:
		if len(pattern.Value) != 1 {
			c.refuse(t, "only a single character is supported as the pad")
		}
		return
	case spark.Option:
		c.option(t, pattern.Value)
		return
	}
	// Only a pattern that is refused may be shown.
	if !pattern.Unsure {
		c.mark(before, t, func(e *evidence.Expression) { *e = *expressionOf(t, true) })
	}
}

func (c *checker) option(t *evidence.Term, value string) {
	switch t.Class {
	case "ParseUrl":
		if !slices.Contains([]string{"PROTOCOL", "HOST", "QUERY", "PATH"}, value) {
			c.refuse(t, "the plugin extracts only PROTOCOL, HOST, PATH and QUERY")
		}
	case "HyperLogLogPlusPlus":
		if deviation, _ := strconv.ParseFloat(value, 64); deviation < 0.01 || deviation > 0.2 {
			c.suspect(t, "the plugin takes only some deviations, such as those from 0.01 to 0.2")
		}
	default:
		if value != "0" {
			c.refuse(t, "the plugin takes only a scale of 0")
		} else {
			c.suspect(t, "the plugin refuses it where the result can overflow")
		}
	}
}

var (
	// convertibleDate has the fields that cuDF knows, with anything between them that Java takes as it is.
	convertibleDate = lazy.Regexp(`^(?:(?:yyyy|yy|MM|LL|dd|HH|mm|ss|SSSSSS|SSS)|[^A-Za-z'\[\]#{}])*$`)
	longField       = lazy.Regexp(`y{5}|M{3}|L{3}|d{3}`)
)

const uncheckedFormats = "incompatibleDateFormats.enabled"

func (c *checker) dateFormat(t *evidence.Term, format string) {
	switch {
	case !convertibleDate().MatchString(format) || longField().MatchString(format):
		c.refuse(t, "this format is not supported on the GPU")
	case c.legacyParser && c.isOn(uncheckedFormats):
		c.suspect(t, "the plugin has only some formats while spark.sql.legacy.timeParserPolicy is LEGACY")
	case c.legacyParser:
		c.refuse(t, "LEGACY format '%s' is not supported on the GPU", format)
	case !c.table.DatePatterns[format] && !c.isOn(uncheckedFormats):
		c.refuse(t, "this format is not guaranteed to give Spark's results. Set %s to true", keyPrefix+uncheckedFormats)
	}
}

// refusedSyntax is what cuDF's regular expressions lack. It is looked for in a pattern's outline.
var refusedSyntax = []struct {
	syntax *regexp.Regexp
	name   string
}{
	{regexp.MustCompile(`\(\?<[=!]`), "lookbehind"},
	{regexp.MustCompile(`\(\?[=!]`), "lookahead"},
	{regexp.MustCompile(`\(\?<\w`), "named groups"},
	{regexp.MustCompile(`\(\?[a-z-]+[:)]`), "flags such as (?i)"},
	{regexp.MustCompile(`\\[1-9]`), "back references"},
	{regexp.MustCompile(`(?:[*+?]|[\d,]\})\+`), "possessive quantifiers"},
}

const (
	quantifier = `(?:[*+?]\??|\{[1-9]\d?(?:,\d{0,2})?\})?`
	atoms      = `(?:[^\\\[\]{}()|^$*+?]` + quantifier + `)+`
	// A group is repeated only if it is plain text.
	group = `(?:\((?:\?:)?` + atoms + `(?:\|` + atoms + `)*\)|\((?:\?:)?[^\\\[\]{}()|^$*+?]+\)[+?])`
	chain = `(?:` + atoms + `|` + group + `)+`
)

var (
	// plainPart is an escape or a class that the plugin is sure to have, and which stands for one character.
	plainPart = lazy.Regexp(`\\[dDwWsStnr]|\\[^\w\s]|\[\^?(?:\\[dtnr\\^\]+-]|&?[^\\\[\]&])+&?\]|\[\^?&\]`)
	// plainRegexp matches the outlines that the plugin is sure to take.
	plainRegexp = lazy.Regexp(`^(?:\^?` + chain + `|` + chain + `(?:\|` + chain + `)+)$`)
	// mayBeEmpty matches an outline whose every part is optional.
	mayBeEmpty = lazy.Regexp(`^\^?(?:[()]|.[*?]\??)*$`)
)

func (c *checker) regexp(t *evidence.Term, pattern string) {
	outline := plainPart().ReplaceAllString(pattern, "a")
	for _, each := range refusedSyntax {
		if each.syntax.MatchString(outline) {
			c.refuse(t, "regular expressions on the GPU have no %s", each.name)
			return
		}
	}
	if classInClass().MatchString(escaped().ReplaceAllString(pattern, "a")) {
		c.refuse(t, `regular expressions on the GPU have no \w or \s within brackets; spell them out, as in [A-Za-z0-9_]`)
		return
	}
	// The plugin rewrites $ to allow for a last newline, and so refuses it beside whatever can match one.
	anchorless, anchored := strings.CutSuffix(outline, "$")
	nearNewline := anchored && (strings.Contains(outline, "|") || t.Class == "StringSplit" || mayMatchNewline().MatchString(pattern))
	switch {
	case t.Class == "StringSplit" && pattern == "":
		c.refuse(t, "the plugin cannot split at an empty pattern")
	case t.Class == "StringSplit" && len(pattern) == 1 && strings.Trim(pattern, `.|^$`) != "":
	case nearNewline, !plainRegexp().MatchString(anchorless), t.Class != "RLike" && mayBeEmpty().MatchString(anchorless):
		c.suspect(t, "the plugin has only some of the syntax of regular expressions")
	}
}

var (
	escaped      = lazy.Regexp(`\\\W`)
	classInClass = lazy.Regexp(`\[[^\]]*\\[wWsS]`)
)

var mayMatchNewline = lazy.Regexp(`\\[sDWnr]|\[\^|[*?]\)*\$$`)
