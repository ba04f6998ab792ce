package plantext

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// maxDepth is how deep an expression is read.
const maxDepth = 200

// notUnderstood stands for text that could not be read.
var notUnderstood = &evidence.Term{Type: spark.AnyType}

// subqueryCall takes the place of a scalar subquery's text, which has a comma.
const subqueryCall = "scalarsubquery(#)"

var subqueryText = lazy.Regexp(`(?:ReusedSubquery )?Subquery (?:scalar-)?subquery#, \[id=#\]`)

// prepare makes an operator's text fit to be cut up.
func (s *scope) prepare(text string) string {
	if strings.Contains(text, "Subquery") {
		text = subqueryText().ReplaceAllString(text, subqueryCall)
	}
	s.mentionsTry = s.mentionsTry || strings.Contains(text, "try_")
	return s.withKeys(text)
}

// term reads an expression.
func (s *scope) term(text string) *evidence.Term {
	name, isColumn := columnName(text)
	switch {
	case isColumn && isWord(name):
		return s.column(text)
	case text == subqueryCall:
		return &evidence.Term{Class: "ScalarSubquery", Type: s.subquery}
	case !strings.Contains(text, "#") && !hasColumnlessCall(text):
		// Spark has worked out all that reads no column.
		return literal(text)
	}
	flat := outline(text)
	if flat == "" || s.depth == maxDepth {
		return notUnderstood
	}
	s.depth++
	defer func() { s.depth-- }()
	for _, read := range []func(text, flat string) *evidence.Term{s.keywordForm, s.infixForm, s.bracketForm, s.otherForm} {
		if t := read(text, flat); t != nil {
			return t
		}
	}
	return notUnderstood
}

func (s *scope) terms(texts ...string) []*evidence.Term {
	terms := make([]*evidence.Term, len(texts))
	for i, text := range texts {
		terms[i] = s.term(text)
	}
	return terms
}

// list reads expressions with commas between them.
func (s *scope) list(text string) []*evidence.Term {
	parts, ok := split(text, ", ")
	if !ok || strings.HasSuffix(text, cutShort) {
		return []*evidence.Term{notUnderstood}
	}
	return s.terms(parts...)
}

// columnlessCall finds the functions that Spark keeps although they read no column.
var columnlessCall = lazy.Regexp(`(?i)(?:\b|partial_|merge_)(?:randn?|random|uuid|shuffle|raise_error|ntile|count|sum|max|min|first|UDF\w*)\(|\w\(\)`)

func hasColumnlessCall(text string) bool {
	return strings.Contains(text, "(") && text != "Some()" && columnlessCall().MatchString(text)
}

var sortOrders = []string{" ASC NULLS FIRST", " ASC NULLS LAST", " DESC NULLS FIRST", " DESC NULLS LAST"}

// keywordForm reads what a word at its start or its end tells.
func (s *scope) keywordForm(text, flat string) *evidence.Term {
	for _, order := range sortOrders {
		if key, found := strings.CutSuffix(text, order); found {
			t := newCall("SortOrder", "", s.term(key))
			t.Unusual = strings.Contains(order, "ASC") != strings.Contains(order, "FIRST")
			return t
		}
	}
	if variable, found := strings.CutPrefix(text, "lambda "); found && isWord(strings.TrimSuffix(strings.TrimSuffix(variable, "L"), "#")) {
		return &evidence.Term{Class: "NamedLambdaVariable", Type: s.column("lambda_" + variable).Type}
	}
	switch {
	case strings.HasPrefix(text, "NOT "):
		return newCall("Not", "", s.term(text[len("NOT "):]))
	case strings.HasPrefix(text, caseStart) && strings.Trim(flat[1:], "_") == "":
		return s.caseWhen(text[len("CASE") : len(text)-len(caseEnd)])
	case strings.HasPrefix(text, "if ("):
		end := strings.IndexByte(flat, ')')
		if i := elseOf(flat[end:]); i >= len(") ") {
			return newCall("If", "", s.terms(text[len("if ("):end], text[end+len(") "):end+i], text[end+i+len(" else "):])...)
		}
	}
	return nil
}

// elseOf passes over those of the ifs in the first branch.
func elseOf(flat string) int {
	open := 0
	for i := range len(flat) {
		switch rest := flat[i:]; {
		case strings.HasPrefix(rest, " if ("):
			open++
		case strings.HasPrefix(rest, " else ") && open == 0:
			return i
		case strings.HasPrefix(rest, " else "):
			open--
		}
	}
	return -1
}

// caseWhen has the conditions and the values in turn, and then perhaps the last value.
func (s *scope) caseWhen(text string) *evidence.Term {
	cut, _ := split(text, " ELSE ")
	if len(cut) == 0 || len(cut) > 2 {
		return notUnderstood
	}
	branches, _ := split(cut[0], " WHEN ")
	var texts []string
	for _, branch := range branches[min(1, len(branches)):] {
		pair, _ := split(branch, " THEN ")
		if len(pair) != 2 {
			return notUnderstood
		}
		texts = append(texts, pair...)
	}
	return newCall("CaseWhen", "", s.terms(append(texts, cut[1:]...)...)...)
}

// infixForm reads the operators that Spark prints without parentheses.
func (s *scope) infixForm(text, flat string) *evidence.Term {
	switch at, word := leftmost(flat, " windowspecdefinition(", " FILTER (", " IN (", " INSET ", " LIKE ", " + ", " - "); word {
	case " windowspecdefinition(":
		return s.window(text[:at], text[at+len(word):len(text)-1])
	case " FILTER (":
		function := *s.term(text[:at])
		function.Qualified = true
		return newCall("AggregateExpression", "", &function, s.term(strings.TrimPrefix(text[at+len(word):len(text)-1], "WHERE ")))
	case " IN (":
		list := text[at+len(word) : len(text)-1]
		items := []string{""}
		if strings.Contains(list, "#") {
			items, _ = split(list, ",")
		}
		t := newCall("In", "", s.terms(append([]string{text[:at]}, items...)...)...)
		t.Unusual = strings.Contains(","+list+",", ",null,")
		return t
	case " INSET ":
		t := newCall("InSet", "", s.term(text[:at]))
		t.Unusual = strings.Contains(strings.ToLower(text[at:])+",", " null,")
		return t
	case " LIKE ":
		return newCall("Like", "", s.terms(text[:at], text[at+len(word):])...)
	case " + ", " - ":
		return intervalSum(s.term(text[:at]), s.term(text[at+len(word):]))
	}
	return nil
}

// leftmost returns the first of the words in an outline. One that opens a bracket must be closed by the outline's end.
func leftmost(flat string, words ...string) (at int, word string) {
	// Each word starts with a space, and few come after any of the outline's.
	var afterSpace [256]bool
	for i := 1; i < len(flat); i++ {
		if flat[i-1] == ' ' {
			afterSpace[flat[i]] = true
		}
	}
	for _, each := range words {
		if !afterSpace[each[1]] {
			continue
		}
		i := strings.Index(flat, each)
		if i >= 0 && (word == "" || i < at) && (!strings.HasSuffix(each, "(") || strings.TrimLeft(flat[i+len(each):], "_") == ")") {
			at = i
			word = each
		}
	}
	return at, word
}

func intervalSum(start, interval *evidence.Term) *evidence.Term {
	isYearMonth := interval.Type.May(spark.YearMonth) && !interval.Type.May(spark.DayTime)
	switch {
	case start.Type.Is(spark.Date) && isYearMonth:
		return newCall("DateAddYMInterval", "", start, interval)
	case start.Type.Is(spark.Date):
		return newCall("DateAddInterval", "", start, interval)
	case start.Type.Is(spark.Timestamp) && isYearMonth:
		return newCall("TimestampAddYMInterval", "", start, interval)
	case start.Type.Is(spark.Timestamp), start.IsLiteral() && interval.Type.Is(spark.DayTime):
		return newCall("TimeAdd", "", start, interval)
	}
	return notUnderstood
}

var (
	offsetFrame = lazy.Regexp(`^RowFrame, [1-9]|, -\d+\)$`)
	monthFrame  = lazy.Regexp(`(?i) (?:year|month)`)
)

// window has the function, and then the keys and the orders.
func (s *scope) window(function, specification string) *evidence.Term {
	keys, frame, _ := strings.Cut(specification, "specifiedwindowframe(")
	t := newCall("WindowExpression", "", append(s.terms(function), s.list(strings.TrimSuffix(keys, ", "))...)...)
	switch bounds := strings.Count(frame, "unbounded"); {
	case strings.HasPrefix(frame, "RowFrame"):
		t.Value = evidence.RowFrame
		t.Unusual = offsetFrame().MatchString(frame)
	case bounds == 2:
		t.Value = evidence.WholeRange
	case bounds+strings.Count(frame, "currentrow") == 2:
		t.Value = evidence.RunningRange
	case monthFrame().MatchString(frame):
		t.Value = evidence.MonthRange
	default:
		t.Value = evidence.SlidingRange
	}
	return t
}

// binaryClasses are by the operator in a pair of parentheses.
var binaryClasses = map[string]string{
	" AND ": "And", " OR ": "Or", " = ": "EqualTo", " <=> ": "EqualNullSafe", " < ": "LessThan", " <= ": "LessThanOrEqual",
	" > ": "GreaterThan", " >= ": "GreaterThanOrEqual", " * ": "Multiply", " / ": "Divide", " % ": "Remainder",
	" div ": "IntegralDivide", " & ": "BitwiseAnd", " | ": "BitwiseOr", " ^ ": "BitwiseXor", " + ": "Add", " - ": "Subtract",
	" << ": "ShiftLeft", " >> ": "ShiftRight", " >>> ": "ShiftRightUnsigned",
}

// operatorRanks put last the operators that an operand can have outside parentheses, as in "a LIKE x - y" and "a + INTERVAL".
var operatorRanks = [][]string{
	{" AND ", " OR ", " = ", " <=> ", " < ", " <= ", " > ", " >= "},
	{" * ", " / ", " % ", " div ", " & ", " | ", " ^ ", " << ", " >> ", " >>> "},
	{" - "},
	{" + "},
}

func (s *scope) binary(text string) *evidence.Term {
	flat := outline(text)
	for _, operators := range operatorRanks {
		at, operator := leftmost(flat, operators...)
		if operator == "" {
			continue
		}
		t := newCall(binaryClasses[operator], "", s.terms(text[:at], text[at+len(operator):])...)
		t.Unsure = s.mentionsTry
		t.Class = cmp.Or(classOnTimes(t), t.Class)
		return t
	}
	return s.term(text)
}

// classOnTimes is for arithmetic on dates and intervals, which has classes of its own.
func classOnTimes(t *evidence.Term) string {
	has := func(kinds spark.Kinds) bool {
		return slices.ContainsFunc(t.Arguments, func(operand *evidence.Term) bool {
			return operand.Type.Is(kinds) || operand.IsLiteral() && operand.Type.Is(kinds|spark.String) && operand.Type.May(kinds)
		})
	}
	switch {
	case t.Class == "Subtract" && has(spark.Date):
		t.Type = &spark.Type{Kinds: spark.DayTime}
		return "SubtractDates"
	case t.Class == "Subtract" && has(spark.Timestamp):
		t.Type = &spark.Type{Kinds: spark.DayTime}
		return "SubtractTimestamps"
	case (t.Class == "Multiply" || t.Class == "Divide") && has(spark.DayTime):
		t.Type = &spark.Type{Kinds: spark.DayTime}
		return t.Class + "DTInterval"
	case (t.Class == "Multiply" || t.Class == "Divide") && has(spark.YearMonth):
		t.Type = &spark.Type{Kinds: spark.YearMonth}
		return t.Class + "YMInterval"
	}
	return ""
}

// bracketForm reads what ends with a bracket.
func (s *scope) bracketForm(text, flat string) *evidence.Term {
	if strings.HasSuffix(flat, "]") {
		base, key, ok := unwrap(text, flat, '[')
		if !ok || base == "" {
			return nil
		}
		return item(s.term(base), s.term(key))
	}
	name, inside, ok := unwrap(text, flat, '(')
	switch {
	case !ok:
		return nil
	case name == "":
		return s.binary(inside)
	case name == "Some":
		return s.term(inside)
	case isWord(name), strings.HasPrefix(name, "UDF:"), strings.HasPrefix(name, "Hive"), name == "<lambda>":
		return s.call(name, inside)
	}
	return nil
}

func item(base, key *evidence.Term) *evidence.Term {
	switch {
	case base.Type.Is(spark.Array):
		return newCall("GetArrayItem", "", base, key)
	case base.Type.Is(spark.Map), base.IsLiteral() && base.Type.May(spark.Map):
		return newCall("GetMapValue", "", base, key)
	}
	return notUnderstood
}

// otherForm reads a sign and a struct's field.
func (s *scope) otherForm(text, flat string) *evidence.Term {
	switch dot := strings.LastIndexByte(flat, '.'); {
	case text[0] == '-':
		return newCall("UnaryMinus", "", s.term(text[1:]))
	case text[0] == '~':
		return newCall("BitwiseNot", "", s.term(text[1:]))
	case dot > 0 && isWord(text[dot+1:]):
		return field(s.term(text[:dot]), text[dot+1:])
	}
	return nil
}

func field(base *evidence.Term, name string) *evidence.Term {
	typeIn := func(t *spark.Type) *spark.Type {
		i := slices.IndexFunc(t.Fields, func(f spark.Field) bool { return strings.EqualFold(f.Name, name) })
		if i >= 0 {
			return t.Field(i)
		}
		var types []*spark.Type
		for _, f := range t.Fields {
			types = append(types, f.Type)
		}
		return either(types...)
	}
	t := &evidence.Term{Arguments: []*evidence.Term{base}}
	switch {
	case base.Type.Is(spark.Struct):
		t.Class = "GetStructField"
		t.Type = typeIn(base.Type)
	case base.Type.Is(spark.Array):
		t.Class = "GetArrayStructFields"
		t.Type = spark.Nest(spark.Array, typeIn(base.Type.Field(0)))
	default:
		t.Type = spark.AnyType
	}
	return t
}
