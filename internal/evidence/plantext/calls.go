package plantext

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// printedClasses has the names that Spark's own list of functions gives to another class, or to none.
var printedClasses = map[string]string{
	"ceil": "Ceil", "ceiling": "Ceil", "floor": "Floor", "lpad": "StringLPad", "rpad": "StringRPad",
	"explode": "Explode", "posexplode": "PosExplode", "sum": "Sum", "try_sum": "Sum", "avg": "Average", "try_avg": "Average",
	"udf": "ScalaUDF", "promote_precision": "PromotePrecision", "might_contain": "BloomFilterMightContain",
	"hash": "Murmur3Hash", "xxhash64": "XxHash64", "contains": "Contains", "struct": "CreateNamedStruct",
	"named_struct": "CreateNamedStruct", "to_json": "StructsToJson", "parse_url": "ParseUrl", "percentile": "Percentile",
	"normalizenanandzero": "NormalizeNaNAndZero",
}

// printedOtherwise are never printed as a call by their own name. Such text is a UDF's, or a literal such as 'date()'.
var printedOtherwise = []string{"Cast", "AggregateExpression", "WindowExpression", evidence.ColumnClass, evidence.LiteralClass}

// call reads a function and its arguments.
func (s *scope) call(name, inside string) *evidence.Term {
	name = strings.TrimPrefix(strings.TrimPrefix(name, "partial_"), "merge_")
	lower := strings.ToLower(name)
	class := cmp.Or(printedClasses[lower], spark.ClassOf(name), spark.ClassOf(strings.TrimPrefix(lower, "gpu")))
	switch {
	case lower == "cast", lower == "try_cast", lower == "ansi_cast":
		return s.cast(lower, inside)
	case lower == "staticinvoke", lower == "static_invoke", lower == "invoke":
		return s.invocation(inside)
	case slices.Contains(printedOtherwise, class), class == "PivotFirst" && inside == "":
		return notUnderstood
	case class == "MakeDecimal":
		// It has no spaces after its commas.
		value, _ := split(inside, ",")
		return newCall(class, lower, s.terms(value...)...)
	case strings.HasPrefix(name, "UDF:"):
		return newCall("ScalaUDF", "UDF", s.list(inside)...)
	case strings.HasPrefix(name, "Hive"):
		return newCall("HiveUDF", "UDF", s.list(inside)...)
	}
	inside, distinct := strings.CutPrefix(inside, "distinct ")
	texts, ok := split(inside, ", ")
	if !ok || strings.HasSuffix(inside, cutShort) {
		return notUnderstood
	}
	if (class == "Ceil" || class == "Floor") && len(texts) > 1 {
		class = "Round" + class
	}
	if class == "JsonToStructs" {
		return s.fromJSON(texts)
	}
	t := newCall(class, lower, s.arguments(class, texts)...)
	t.Qualified = distinct
	t.Unsure = strings.HasPrefix(lower, "try_")
	t.Unusual = isUnusual(class, texts)
	if class == "" || class == "ScalaUDF" {
		t.Name = ownName(name, t.Arguments)
	}
	return refined(t, texts)
}

// isUnusual goes by the literals that are not kept.
func isUnusual(class string, texts []string) bool {
	mayBeRegexp := func(text string) bool { return text == "" || strings.ContainsAny(text, `.^$*+?()[]{}|\`) }
	switch class {
	case "RegExpReplace":
		return len(texts) > 0 && texts[len(texts)-1] != "1"
	case "StringToMap":
		return slices.ContainsFunc(texts[min(1, len(texts)):], mayBeRegexp)
	case "ParseUrl":
		return slices.ContainsFunc(texts[min(2, len(texts)):], mayBeRegexp)
	}
	return false
}

// ownName is that of the user's function, unless this may be how concat('name(x', a, 'y)') reads.
func ownName(name string, arguments []*evidence.Term) string {
	if n := len(arguments); n == 0 || arguments[0].IsLiteral() && arguments[n-1].IsLiteral() {
		return ""
	}
	return safetext.Clean(strings.Clone(name))
}

func newCall(class, name string, arguments ...*evidence.Term) *evidence.Term {
	return &evidence.Term{Class: class, Name: strings.Clone(name), Type: resultOf(class, arguments), Arguments: arguments}
}

func (s *scope) arguments(class string, texts []string) []*evidence.Term {
	texts, pattern := joinPattern(spark.PatternOf(class), texts)
	arguments := make([]*evidence.Term, len(texts))
	for i, text := range texts {
		if pattern != nil && i == spark.PatternOf(class).Index {
			arguments[i] = pattern
		} else if body, isLambda := strings.CutPrefix(text, "lambdafunction("); isLambda {
			arguments[i] = s.lambda(strings.TrimSuffix(body, ")"), class, arguments[:i])
		} else {
			arguments[i] = s.term(text)
		}
	}
	return arguments
}

// afterDateFormat are the arguments that Spark adds after a date's format.
var afterDateFormat = lazy.Regexp(`^(?:Timestamp(?:NTZ)?Type|Some\(.*\)|None)$`)

const maxSpaces = 100

// joinPattern makes one argument of a pattern that has commas. The term is nil unless the call has a literal one.
func joinPattern(p spark.Pattern, texts []string) ([]string, *evidence.Term) {
	end := len(texts) - p.After
	switch p.Kind { //nolint:exhaustive // The others go by After.
	case spark.DateFormat:
		if i := slices.IndexFunc(texts, afterDateFormat().MatchString); i > 0 {
			end = i
		}
	case spark.Option:
		end = min(p.Index+1, end)
	}
	if p.Kind == spark.NoPattern || end <= p.Index || !strings.Contains(texts[0], "#") {
		return texts, nil
	}
	value := strings.Join(texts[p.Index:end], ", ")
	if strings.Contains(value, "#") {
		return texts, nil
	}
	pattern := &evidence.Term{Class: evidence.LiteralClass, Type: literal(value).Type}
	value = strings.ReplaceAll(value, plainHash, "#")
	switch spaceless := strings.ReplaceAll(value, " ", ""); {
	case p.Kind == spark.Length:
		pattern.Value = strings.Repeat("_", min(utf8.RuneCountInString(value), 2))
	// Its spaces matter, and cleaning would join them.
	case strings.ReplaceAll(safetext.Clean(value), " ", "") != spaceless, len(value)-len(spaceless) > maxSpaces:
		pattern = notUnderstood
	default:
		pattern.Value = strings.Clone(value)
		// What follows the comma may be the start of a replacement.
		pattern.Unsure = p.After > 1 && end > p.Index+1
	}
	return slices.Concat(texts[:p.Index], []string{value}, texts[end:]), pattern
}

// lambda gives its variables the types of what the call goes through.
func (s *scope) lambda(text, class string, earlier []*evidence.Term) *evidence.Term {
	parts, _ := split(text, ", ")
	first := len(parts) - 1
	for first > 1 && strings.HasPrefix(parts[first-1], "lambda ") {
		first--
	}
	if first < 1 || len(earlier) == 0 {
		return notUnderstood
	}
	over := earlier[0].Type
	types := []*spark.Type{over.Field(0), over.Field(1)}
	switch {
	case class == "ArraySort":
		types[1] = types[0]
	case class == "ArrayAggregate", class == "ZipWith", class == "MapZipWith":
		types = nil
	case over.Is(spark.Array):
		types[1] = intType
	}
	for i, variable := range parts[first : len(parts)-1] {
		t := spark.AnyType
		if i < len(types) {
			t = types[i]
		}
		s.add([]*evidence.Term{newColumn(strings.Replace(variable, " ", "_", 1), t)})
	}
	return newCall("LambdaFunction", "", s.term(strings.Join(parts[:first], ", ")))
}

func (s *scope) cast(name, inside string) *evidence.Term {
	at := strings.LastIndex(outline(inside), " as ")
	if at < 0 {
		return notUnderstood
	}
	t := newCall("Cast", strings.TrimPrefix(name, "ansi_"), s.term(inside[:at]))
	t.Type = spark.ParseType(strings.Clone(inside[at+len(" as "):]))
	return t
}

var (
	staticMethod = lazy.Regexp(`^(?:class (?:\w+\.)*)?(\w+)\$?(?:, \w+(?:\([^()]*\))?, |\.)(\w+)[,(]`)
	evaluator    = lazy.Regexp(`^(?:\w+\.)*(\w+)Evaluator\b.*\.evaluate\((.*)\)$`)
	anyColumn    = lazy.Regexp(`[\pL\d_` + oddPrefix + `]+#L?`)
)

// invocation reads the call of a method, by which Spark implements some functions.
func (s *scope) invocation(inside string) *evidence.Term {
	if m := evaluator().FindStringSubmatch(inside); m != nil {
		return s.call(spark.FunctionOfMethod(m[1], m[1]), m[2])
	}
	m := staticMethod().FindStringSubmatch(inside)
	if m == nil {
		return notUnderstood
	}
	t := newCall("StaticInvoke", spark.FunctionOfMethod(m[1], m[2]), s.terms(anyColumn().FindAllString(inside, -1)...)...)
	// Reading a char(n) column pads it.
	if m[1] == "CharVarcharCodegenUtils" {
		t.Type = stringType
	}
	return t
}

var (
	structField = lazy.Regexp(`^StructField\((\w+),(\w+)Type(?:\(\d+,\d+\))?,\w+\)$`)
	stringMap   = lazy.Regexp(`^MapType\(StringType,StringType,\w+\)$`)
)

// fromJSON reads from_json, which prints its schema and its options before its argument.
func (s *scope) fromJSON(texts []string) *evidence.Term {
	at := slices.IndexFunc(texts, func(text string) bool { return strings.Contains(text, "#") })
	if at < 1 {
		return notUnderstood
	}
	t := newCall("JsonToStructs", "from_json", s.term(texts[at]))
	t.Type = &spark.Type{Kinds: spark.Struct}
	for _, text := range texts[:at] {
		switch m := structField().FindStringSubmatch(text); {
		case m != nil:
			t.Type.Fields = append(t.Type.Fields, spark.Field{Name: strings.Clone(m[1]), Type: spark.ParseType(strings.ToLower(m[2]))})
		case at == 1 && stringMap().MatchString(text):
			t.Type = spark.Nest(spark.Map, stringType, stringType)
		default:
			t.Type = spark.AnyType
			return t
		}
	}
	return t
}

// refined sets the types that a call's literals decide.
func refined(t *evidence.Term, texts []string) *evidence.Term {
	switch t.Class {
	case "CreateNamedStruct":
		t.Type = &spark.Type{Kinds: spark.Struct}
		for i := 0; i+1 < len(texts); i += 2 {
			f := spark.Field{Type: settled(t.Arguments[i+1])}
			if isWord(texts[i]) {
				f.Name = strings.Clone(texts[i])
			}
			t.Type.Fields = append(t.Type.Fields, f)
		}
		// A literal with a comma has shifted the fields.
		if len(texts)%2 == 1 {
			t.Type = spark.Nest(spark.Struct, either(typesOf(t.Arguments)...))
		}
	case "PreciseTimestampConversion":
		if len(texts) == 3 {
			t.Type = spark.ParseType(strings.ToLower(strings.TrimSuffix(texts[2], "Type")))
		}
	}
	return t
}
