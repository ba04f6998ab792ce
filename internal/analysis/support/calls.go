package support

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// The contexts in which the plugin runs an expression. An ast is the condition of a join.
const (
	project     = "project"
	aggregation = "aggregation"
	reduction   = "reduction"
	window      = "window"
	ast         = "ast"
)

// noGPUVersion is the plugin's own phrase.
const noGPUVersion = "GPU does not currently support the operator"

const notUnderstood = "part of the plan's text is cut short, or not understood"

// renamed has the classes that a later Spark prints in the same way under another name.
var renamed = map[string]string{"TimeAdd": "TimestampAddInterval"}

// ruleOf returns nil for an expression that the release lacks.
func (c *checker) ruleOf(class string) *spark.Rule {
	since := Release(spark.SupportedSince(class))
	rule := c.table.Expressions[class]
	if since > c.release && (rule == nil || rule.State != spark.Off) {
		return nil
	}
	if other := c.table.Expressions[renamed[class]]; rule == nil && other != nil {
		return other
	}
	// A table speaks only of the expressions of its own Spark, and of those that came by its own release.
	_, inSpark := c.table.Functions[class]
	cameLater := since > Release(c.table.Release) && since <= c.release
	for _, other := range spark.SupportTables() {
		found := other.Expressions[class]
		if found != nil && (rule == nil && !inSpark && other.Release < c.table.Release || cameLater && Release(other.Release) >= since) {
			return found
		}
	}
	return rule
}

// term checks an expression and all that is in it.
func (c *checker) term(t *evidence.Term, context string) {
	switch t.Class {
	case evidence.ColumnClass, evidence.LiteralClass, "NamedLambdaVariable", "ScalarSubquery":
		return
	case "AggregateExpression":
		c.aggregate(t, context)
		return
	case "WindowExpression":
		c.window(t)
		return
	case "LambdaFunction":
	// Spark puts these around arithmetic on decimals, and the plugin has each on the versions of Spark that do.
	case "CheckOverflow", "PromotePrecision", "UnscaledValue", "MakeDecimal":
	default:
		c.call(t, context)
	}
	for _, argument := range t.Arguments {
		c.term(argument, project)
	}
}

func (c *checker) aggregate(t *evidence.Term, context string) {
	before := len(c.Refusals)
	c.term(t.Arguments[0], context)
	c.mark(before, t.Arguments[0], func(e *evidence.Expression) { e.Ungrouped = context == reduction })
	for _, filter := range t.Arguments[1:] {
		c.term(filter, project)
	}
}

// mark changes the calls of a term's own refusals, from one on.
func (c *checker) mark(from int, t *evidence.Term, change func(*evidence.Expression)) {
	for _, reason := range c.Refusals[from:] {
		if reason.Subject == t.Class && !isAboutOperator(reason) {
			change(reason.Expressions[0])
		}
	}
}

func (c *checker) call(t *evidence.Term, context string) {
	rule := c.ruleOf(t.Class)
	switch {
	case t.Class == "" && t.Name == "":
		c.addGap(notUnderstood)
		return
	case t.Class == "":
		c.suspect(t, "it is no function of Apache Spark's, and a UDF stays on the CPU unless it is a RapidsUDF")
		return
	case t.Class == "ScalaUDF", t.Class == "HiveUDF":
		c.refuse(t, "a UDF stays on the CPU unless it is a RapidsUDF")
		return
	case rule == nil && slices.Contains(onceOff, t.Class):
		c.whileOff(t)
		return
	case rule == nil:
		c.refuse(t, noGPUVersion)
		return
	}
	c.enabled(t, "expression."+t.Class, rule)
	before := len(c.Refusals)
	if signature, found := rule.Calls[context]; found {
		c.arguments(t, signature)
	} else if len(rule.Calls) > 0 {
		c.refuse(t, "the plugin does not run it %s", contextNames[context])
	}
	if len(c.Refusals) == before {
		c.checkSpecialCases(t, context)
	}
}

// onceOff are in every release, but were off by default before that of spark.SupportedSince: from_json in all of them,
// and the others in some.
var onceOff = []string{"JsonToStructs", "GetJsonObject", "JsonTuple"}

func (c *checker) whileOff(t *evidence.Term) {
	key := "expression." + t.Class
	switch {
	case strings.EqualFold(c.setting(key), "true"):
		c.suspect(t, "this release may lack some of its forms")
	case t.Class == "JsonToStructs":
		c.enabled(t, key, &spark.Rule{State: spark.Off})
	default:
		c.suspect(t, "this release may have it disabled by default")
	}
}

var contextNames = map[string]string{
	project: "there", aggregation: "with GROUP BY", reduction: "without GROUP BY", window: "over a window",
}

func (c *checker) arguments(t *evidence.Term, signature spark.Call) {
	before := len(c.Refusals)
	for i, argument := range t.Arguments {
		p, found := parameterAt(signature.Parameters, i)
		switch {
		case !found && argument.IsLiteral(), argument.Class == "LambdaFunction":
			// Spark prints its own settings after the arguments.
		case !found:
			c.addGap(notUnderstood)
		case argument.IsLiteral() && !argument.Type.May(p.Spark.Kinds):
			// It is the rest of a literal with a comma.
		case !argument.IsLiteral() && argument.Type.May(p.GPU.Literal&p.Spark.Kinds):
			c.notLiteral(t, i, p)
		default:
			c.checkType(t, p.GPU, argument, p.Spark.Kinds, "an argument")
		}
	}
	// Where the result's type is not known, whatever takes the result says so.
	if len(c.Refusals) == before && t.Type != spark.AnyType {
		c.checkType(t, signature.Result.GPU, t, signature.Result.Spark.Kinds, "its result")
	}
}

func (c *checker) notLiteral(t *evidence.Term, i int, p spark.Parameter) {
	shifted := i > 1 && t.Arguments[i-1].IsLiteral() && t.Arguments[i-2].IsLiteral()
	switch {
	case shifted, t.Arguments[i].Class == "":
		c.addGap(notUnderstood)
	case t.Arguments[i].Type.Kinds&p.Spark.Kinds&^p.GPU.Literal != 0:
		c.addGap(typeUnseen)
	default:
		c.refuse(t, "the plugin takes argument %d only as a literal", i+1)
	}
}

func parameterAt(parameters []spark.Parameter, i int) (spark.Parameter, bool) {
	if last := len(parameters) - 1; i > last && last >= 0 && parameters[last].Repeats {
		i = last
	}
	if i >= len(parameters) {
		return spark.Parameter{}, false
	}
	return parameters[i], true
}

// checkSpecialCases has the conditions that the plugin checks in code.
func (c *checker) checkSpecialCases(t *evidence.Term, context string) {
	c.pattern(t)
	c.timeZone(t)
	c.arithmetic(t)
	c.form(t)
	argument := spark.AnyType
	if len(t.Arguments) > 0 {
		argument = t.Arguments[0].Type
	}
	switch t.Class {
	case "Cast":
		c.cast(t, argument)
	case "Lag", "Lead":
		c.suspect(t, "the plugin refuses it with IGNORE NULLS, which a plan does not show")
	case "CollectList", "CollectSet":
		if context == window {
			c.needs(t, "collecting over a window", "window.c"+t.Class[1:]+".enabled")
		}
	case "SortOrder", "Murmur3Hash", "XxHash64", "HiveHash":
		if slices.ContainsFunc(t.Arguments, func(a *evidence.Term) bool { return hasArrayOfStructs(a.Type) }) {
			c.refuse(t, "unsupported type: an array of structs can be neither sorted nor hashed")
		}
	case "JsonToStructs":
		if t.Type.Holds(spark.Date | spark.Timestamp) {
			c.needs(t, "reading dates from JSON", "json.read.datetime.enabled")
		}
	case "Round", "BRound":
		if t.Type.Is(spark.Floating) {
			c.needs(t, "rounding floats", "incompatibleOps.enabled")
		}
	case "FormatNumber":
		if argument.May(spark.Floating) {
			c.needs(t, "formatting a float", "formatNumberFloat.enabled")
		}
	case "PivotFirst":
		c.checkType(t, &spark.Signature{Kinds: spark.Ordinary, Precision: highestPrecision}, t.Arguments[0], spark.AnyKind, "the pivot")
	case "StaticInvoke":
		// The plugin has a few methods: those of Iceberg's functions, and the padding of a char(n).
		if t.Name == "invoke" || strings.HasSuffix(t.Name, "padding") {
			c.suspect(t, "the plugin has only a few of the functions that Spark implements in this way")
		} else {
			c.refuse(t, noGPUVersion)
		}
	}
}

var unusualLiterals = map[string]string{
	"In": "a null in the list", "InSet": "a null in the list",
	"StringToMap": "a delimiter that is empty or a regular expression", "ParseUrl": "a key that reads as a regular expression",
}

// form is for the uses that the plugin lacks of a function that it has.
func (c *checker) form(t *evidence.Term) {
	const someForms = "the plugin runs only some of its forms"
	switch t.Class {
	case "Count":
		if len(t.Arguments) > 1 {
			c.refuse(t, "the plugin counts only one column at a time")
		}
	case "RegExpReplace":
		if t.Unusual {
			c.refuse(t, "the plugin searches only from position 1")
		}
	case "In", "InSet", "StringToMap", "ParseUrl":
		if t.Unusual {
			c.suspect(t, "the plugin may refuse %s", unusualLiterals[t.Class])
		}
	case "SortOrder":
		if t.Unusual && t.Type.May(spark.Nested) {
			c.suspect(nil, "the plugin sorts arrays and structs only with their nulls where they are by default")
		}
	case "ConcatWs":
		if len(t.Arguments) < 2 {
			c.suspect(t, someForms)
		}
	case "CreateArray":
		if t.Type.Field(0).Field(0).Is(spark.Array) {
			c.suspect(t, someForms)
		}
	case "TimeAdd", "DateAddInterval":
		if slices.ContainsFunc(t.Arguments, func(a *evidence.Term) bool { return a.Type.May(spark.Calendar) }) {
			c.suspect(t, "the plugin refuses an interval with months")
		}
	case "Stack", "JsonTuple", "ReplicateRows":
		if c.work.Variant == "outer" {
			c.suspect(t, "the plugin may refuse it with OUTER")
		}
	case "ArrayAggregate", "ArraySort", "Conv":
		c.suspect(t, someForms)
	}
}

func (c *checker) arithmetic(t *evidence.Term) {
	isOperator := slices.Contains([]string{"Add", "Subtract", "Multiply", "Divide", "Remainder"}, t.Class)
	isSum := t.Class == "Sum" || t.Class == "Average"
	switch {
	case !c.isModern():
		c.beforeANSI(t)
	case isSum && t.Unsure:
		c.refuse(t, "the plugin has no try_ variant of it")
	case isOperator && t.Unsure:
		c.suspect(t, "the plugin refuses its try_ variant, which a plan prints in the same way")
	case isOperator:
		c.addGap("the plugin refuses arithmetic that the job wrote as try_add, try_divide or the like, and a plan does not show whether it did")
	}
	if t.Class == "ApproximatePercentile" && c.ansi && t.Type.May(spark.Integral|spark.Decimal) {
		c.suspect(t, "in ANSI mode the plugin refuses it for integers and decimals")
	}
	if isSum && len(t.Arguments) > 0 && t.Arguments[0].Type.Is(spark.Floating) {
		c.needs(t, "adding up floats", "variableFloatAgg.enabled")
	}
}

// beforeANSI refuses what can overflow.
func (c *checker) beforeANSI(t *evidence.Term) {
	const reason = "this release does not run it in ANSI mode"
	switch {
	case !c.ansi:
	case t.Class == "Count", t.Class == "Average", t.Class == "ParseUrl":
		c.refuse(t, reason)
	case t.Class == "Sum" && t.Type.Is(spark.Integral|spark.Decimal), t.Class == "Multiply" && t.Type.Is(spark.Integral):
		c.refuse(t, reason)
	case t.Class == "Sum" && !t.Type.Is(spark.Floating), t.Class == "Multiply" && t.Type.May(spark.Integral):
		c.addGap(typeUnseen)
	case strings.HasPrefix(t.Class, "Variance"), t.Class == "PivotFirst":
		c.suspect(t, "this release refuses many aggregates in ANSI mode")
	}
}

func (c *checker) cast(t *evidence.Term, from *spark.Type) {
	if t.Name == "try_cast" {
		c.refuse(t, "try_cast is not supported on the GPU")
		return
	}
	switch c.casts(from, t.Type) {
	case no:
		c.refuse(t, "unsupported type: the plugin does not cast %s to %s", typeName(from), typeName(t.Type))
	case maybe:
		c.addGap(typeUnseen)
	case yes:
		c.castSwitches(t, from, t.Type)
	}
}

func (c *checker) casts(from, to *spark.Type) answer {
	least := yes
	most := no
	for kind := spark.Boolean; kind <= spark.OtherKind; kind <<= 1 {
		if !from.May(kind) {
			continue
		}
		each := no
		if s := c.table.Casts[kind]; s != nil {
			each = takes(s, to, spark.AnyKind)
		}
		least = min(least, each)
		most = max(most, each)
	}
	if least != most {
		return maybe
	}
	for i, field := range from.Fields {
		if to.Is(spark.String) {
			least = min(least, c.casts(field.Type, to))
		} else {
			least = min(least, c.casts(field.Type, to.Field(i)))
		}
	}
	return least
}

var castSwitches = []struct {
	from, to spark.Kinds
	name     string
}{
	{spark.Floating, spark.String, "castFloatToString.enabled"},
	{spark.Floating, spark.Decimal, "castFloatToDecimal.enabled"},
	{spark.Floating, spark.Integral, "castFloatToIntegralTypes.enabled"},
	{spark.String, spark.Floating, "castStringToFloat.enabled"},
	{spark.String, spark.Timestamp, "castStringToTimestamp.enabled"},
}

func (c *checker) castSwitches(t *evidence.Term, from, to *spark.Type) {
	for _, s := range castSwitches {
		if from.Holds(s.from) && to.Holds(s.to) {
			c.needs(t, "this cast", s.name)
		}
	}
	const years = "hasExtendedYearValues"
	switch {
	case c.isModern(), !to.Holds(spark.Date | spark.Timestamp), !c.isOn(years):
	case from.Holds(spark.String):
		c.refuse(t, "it parses only years that have four digits. If your years are limited to 4 positive digits set %s to false", keyPrefix+years)
	case from.May(spark.String):
		c.addGap(typeUnseen)
	}
}

func (c *checker) window(t *evidence.Term) {
	function := t.Arguments[0]
	before := len(c.Refusals)
	c.term(function, window)
	// The rewrites for a window function are those over a window already.
	isAggregate := !slices.Contains([]string{"NTile", "CumeDist"}, function.Class)
	c.mark(before, function, func(e *evidence.Expression) { e.Qualified = isAggregate })
	var orders []*spark.Type
	for _, key := range t.Arguments[1:] {
		c.term(key, project)
		if key.Class == "SortOrder" {
			orders = append(orders, key.Type)
		}
		if rule := c.table.Operators["WindowExec"]; rule.Keys["partitionSpec"] != nil {
			c.checkType(nil, rule.Keys["partitionSpec"], key, spark.AnyKind, "a window's key")
		}
	}
	if t.Unusual && !slices.Contains([]string{"Count", "Sum", "Min", "Max", "Average", "Lag", "Lead"}, function.Class) {
		c.suspect(function, "the plugin runs few functions over a frame without the current row")
	}
	if t.Value != evidence.RowFrame && len(orders) > 0 {
		c.rangeFrame(t, orders)
	}
}

func (c *checker) rangeFrame(t *evidence.Term, orders []*spark.Type) {
	function := t.Arguments[0]
	const useRows = "; ROWS BETWEEN has no such limit, but treats equal rows apart"
	switch order := orders[0]; {
	case t.Value == evidence.WholeRange:
		c.suspect(function, "the plugin runs only some windows with RANGE")
	case t.Value == evidence.MonthRange:
		c.suspect(function, "the plugin may refuse a RANGE of months or years")
	case len(orders) > 1 && !c.isModern():
		c.refuse(function, "a window with RANGE, as by default, can have only one column in its ORDER BY"+useRows)
	case order.Is(spark.Boolean):
		c.refuse(function, "a window with RANGE, as by default, cannot be ordered by a boolean"+useRows)
	case slices.ContainsFunc(orders, func(t *spark.Type) bool { return !t.Is(spark.Ordinary &^ spark.Boolean) }):
		c.addGap(typeUnseen)
	case t.Value == evidence.SlidingRange && order.Is(spark.Byte):
		c.needs(function, "a RANGE over a tinyint", "window.range.byte.enabled")
	case order.May(spark.Byte | spark.Short):
		c.suspect(function, "the plugin runs only some windows with RANGE")
	}
}
