package support

import (
	"cmp"
	"math/bits"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// answer is ordered, so that the least of several is that for all of them.
type answer int

const (
	no answer = iota
	maybe
	yes
)

const highestPrecision = 38

// takes says whether a signature takes a type, of which only the possible kinds count.
func takes(s *spark.Signature, t *spark.Type, possible spark.Kinds) answer {
	return takesKinds(s, s.Kinds, t, t.Kinds&possible)
}

func takesKinds(s *spark.Signature, allowed spark.Kinds, t *spark.Type, kinds spark.Kinds) answer {
	result := yes
	switch {
	case kinds == 0:
		// The text was misread.
		return maybe
	case kinds&allowed == 0:
		return no
	case kinds&^allowed != 0:
		result = maybe
	}
	inner := yes
	if kinds&spark.Decimal != 0 && s.Precision < highestPrecision {
		inner = maybe
		if t.Precision > s.Precision {
			inner = no
		} else if t.Precision > 0 {
			inner = yes
		}
	}
	if kinds&spark.Nested != 0 {
		for _, field := range t.Fields {
			inner = min(inner, takesKinds(s, s.Nested, field.Type, field.Type.Kinds))
		}
		if t.Fields == nil {
			inner = maybe
		}
	}
	if bits.OnesCount32(uint32(kinds)) > 1 {
		inner = max(inner, maybe)
	}
	return min(result, inner)
}

// takesTerm goes easy on a literal, whose text fits several types: Spark has given it the one that is needed.
func takesTerm(s *spark.Signature, t *evidence.Term, possible spark.Kinds) answer {
	if t.IsLiteral() && t.Type.May(possible&s.Kinds) {
		return yes
	}
	return takes(s, t.Type, possible)
}

const typeUnseen = "the plan does not show the type of every column"

// checkType holds what a call, or else the operator, takes or gives to a signature.
func (c *checker) checkType(call *evidence.Term, s *spark.Signature, t *evidence.Term, possible spark.Kinds, role string) {
	switch takesTerm(s, t, possible) {
	case no:
		c.refuse(call, "unsupported type %s in %s", typeName(t.Type), cmp.Or(quotedName(t), role))
	case maybe:
		c.addGap(typeUnseen)
	case yes:
		if c.isOlder() && !t.IsLiteral() && !t.Type.Is(spark.Ordinary|spark.Null) {
			c.addGap("what release " + string(c.release) + " does with nested and binary types is not known")
		}
	}
}

func quotedName(t *evidence.Term) string {
	if t.Class != evidence.ColumnClass || t.Name == "" {
		return ""
	}
	return "column " + t.Name
}

var kindNames = map[spark.Kinds]string{
	spark.Boolean: "boolean", spark.Byte: "tinyint", spark.Short: "smallint", spark.Int: "int", spark.Long: "bigint",
	spark.Float: "float", spark.Double: "double", spark.Date: "date", spark.Timestamp: "timestamp", spark.String: "string",
	spark.Decimal: "decimal", spark.Binary: "binary", spark.Array: "array", spark.Map: "map", spark.Struct: "struct",
	spark.Calendar: "interval", spark.DayTime: "interval", spark.YearMonth: "interval",
}

// typeName shows one level of an array.
func typeName(t *spark.Type) string {
	name := func(t *spark.Type) string { return cmp.Or(t.Name, kindNames[t.Kinds], hidden) }
	if t.Is(spark.Array) {
		return "array<" + name(t.Field(0)) + ">"
	}
	return name(t)
}

// hasArrayOfStructs is for the keys that the plugin can neither hash nor sort.
func hasArrayOfStructs(t *spark.Type) bool {
	for _, field := range t.Fields {
		if t.Is(spark.Array) && field.Type.Is(spark.Struct) || hasArrayOfStructs(field.Type) {
			return true
		}
	}
	return false
}
