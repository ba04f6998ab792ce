package spark

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// functionNames has the classes of Catalyst whose text in a plan does not start with the function that users call.
var functionNames = map[string]string{
	"GetTimestamp":           "to_timestamp",
	"Like":                   "like",
	"RLike":                  "rlike",
	"In":                     "in",
	"InSet":                  "in",
	"CaseWhen":               "when",
	"If":                     "if",
	"Contains":               "contains",
	"StartsWith":             "startswith",
	"EndsWith":               "endswith",
	"StringSplitSQL":         "split_part",
	"KnownNotContainsNull":   "array_compact",
	"TryEval":                "try",
	"ToPrettyString":         "show",
	"GetArrayItem":           "getItem",
	"GetMapValue":            "getItem",
	"GetStructField":         "getField",
	"GetArrayStructFields":   "getField",
	"YearOfWeek":             "extract",
	"SecondWithFraction":     "extract",
	"UnaryMinus":             "negative",
	"Not":                    "not",
	"Add":                    "+",
	"TimeAdd":                "+",
	"TimestampAddInterval":   "+",
	"TimestampAddYMInterval": "+",
	"DateAddInterval":        "+",
	"DateAddYMInterval":      "+",
	"Subtract":               "-",
	"SubtractDates":          "-",
	"SubtractTimestamps":     "-",
	"Multiply":               "*",
	"Divide":                 "/",
	"Remainder":              "%",
	"IntegralDivide":         "div",
	"EqualTo":                "=",
	"EqualNullSafe":          "<=>",
	"LessThan":               "<",
	"LessThanOrEqual":        "<=",
	"GreaterThan":            ">",
	"GreaterThanOrEqual":     ">=",
}

// FunctionOf returns the function or operator of SQL that a class stands for, or "" where a plan's text names it.
func FunctionOf(class string) string { return functionNames[class] }

// wrapperClasses are the parts of an operator that no user calls.
var wrapperClasses = []string{
	"AttributeReference", "Literal", "Alias", "SortOrder", "AggregateExpression", "WindowExpression", "WindowSpecDefinition",
	"SpecifiedWindowFrame", "LambdaFunction", "NamedLambdaVariable", "BoundReference", "HashPartitioning", "RangePartitioning",
	"Murmur3Hash", "CollationAwareMurmur3Hash", "KnownFloatingPointNormalized", "NormalizeNaNAndZero", "KnownNotNull",
}

// IsWrapper reports whether a class is a part of an operator that no user calls.
func IsWrapper(class string) bool { return slices.Contains(wrapperClasses, class) }

// CallOf names a class of which no call is at hand as users write it. One that stands for no one function keeps its name.
func CallOf(class string) string {
	switch {
	case class == "GetTimestamp":
		return "to_date/to_timestamp"
	case functionNames[class] != "":
		return functionNames[class]
	case IsWrapper(class), strings.HasSuffix(class, "Invoke"), strings.Contains(class, "UD"):
		return class
	}
	for _, table := range SupportTables() {
		if name := table.names[class]; name != "" {
			return name
		}
	}
	return class
}

// methodNames has the functions that Spark implements with a method of another name.
var methodNames = map[string]string{
	"Base64.encode":                         "base64",
	"StructsToJson.StructsToJson":           "to_json",
	"JsonExpressionUtils.lengthOfJsonArray": "json_array_length",
	"JsonExpressionUtils.jsonObjectKeys":    "json_object_keys",
	"UrlCodec.encode":                       "url_encode",
	"UrlCodec.decode":                       "url_decode",
}

var innerCapital = lazy.Regexp(`([a-z\d])([A-Z])`)

// FunctionOfMethod returns the function of SQL for which a plan shows the call of a static method, such as aesEncrypt.
func FunctionOfMethod(class, method string) string {
	return cmp.Or(methodNames[class+"."+method], strings.ToLower(innerCapital().ReplaceAllString(method, "${1}_$2")))
}

// functionAliases has the other functions that Spark turns into one.
var functionAliases = map[string][]string{
	"to_date":           {"to_timestamp"},
	"to_timestamp":      {"to_date", "try_to_timestamp"},
	"cast":              {"astype", "to_date", "to_timestamp"},
	"rlike":             {"regexp", "regexp_like"},
	"in":                {"isin"},
	"locate":            {"position"},
	"upper":             {"ucase"},
	"lower":             {"lcase"},
	"sha1":              {"sha"},
	"avg":               {"mean"},
	"stddev_samp":       {"stddev", "std"},
	"array_insert":      {"array_append", "array_prepend"},
	"try":               {"try_add", "try_subtract", "try_multiply", "try_divide"},
	"weekofyear":        {"date_part", "datepart", "extract"},
	"extract":           {"date_part", "datepart"},
	"timestampdiff":     {"timestamp_diff", "datediff", "date_diff"},
	"timestampadd":      {"timestamp_add", "dateadd", "date_add"},
	"format_string":     {"printf"},
	"variance":          {"var_samp"},
	"percentile_approx": {"approx_percentile"},
}

// AliasesOf returns the other functions that the user may have written for one that a plan shows.
func AliasesOf(function string) []string { return functionAliases[function] }
