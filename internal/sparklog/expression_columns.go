package sparklog

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// In the text of an expression, the string literal 'name#12' looks like a column. This file tells them apart.

var (
	columnLike = lazy.Regexp(`[\pL\d_]*#\d+L?`)
	// otherText has a lambda's variables, and the empty default of split_part.
	otherText = lazy.Regexp(`\blambda \w+#\d+L?|Some\(\)`)
	// A reason can name the class of an argument, and a cast of a literal would have been folded.
	provenColumn = lazy.Regexp(`(?:expression AttributeReference |\bcast\()([\pL\d_]+#\d+L?) (?:as |\(|produces )`)
	// columnlessCall is as rand(7), uuid(Some(7)) and input_file_name().
	columnlessCall = lazy.Regexp(`\w\((?:-?\d+)?\)`)
)

// unfoldedClasses are parts of the names of classes that Spark keeps even if all their arguments are literals.
var unfoldedClasses = []string{literalClass, "UD", "RaiseError", "Reflect", "Invoke"}

// leadingNonStrings has, for some classes, how many of the first arguments cannot be strings.
var leadingNonStrings = map[string]int{
	"Add": 2, "Subtract": 2, "Multiply": 2, "Divide": 2, "Atan2": 2, "AddMonths": 2, "MakeDate": 3, "WidthBucket": 4, "BitwiseGet": 2,
	"DateFormatClass": 1, "FromUnixTime": 1, "FromUTCTimestamp": 1, "ToUTCTimestamp": 1, "NextDay": 1,
	"TimestampDiff": 2, "TimestampAdd": 2, "SubtractDates": 2, "SubtractTimestamps": 2, "MakeTimestamp": 6, "Sequence": 2, "ArrayInsert": 2, "Elt": 1,
}

// sureColumns returns what an operator's lines prove to be columns. Spark folds a call on literals alone, so where a
// call has only one thing that looks like a column, that is one.
func sureColumns(lines []explainLine, nodes []expressionNode) map[string]bool {
	sure := map[string]bool{}
	only := map[string]bool{}
	for i := range lines {
		n := &nodes[i]
		if n.class == columnClass {
			sure[n.text] = true
			continue
		}
		if n.class != literalClass {
			for _, m := range provenColumn().FindAllStringSubmatch(lines[i].rest, -1) {
				sure[m[1]] = true
			}
		}
		text := otherText().ReplaceAllString(n.text, hidden)
		names := slices.Compact(columnLike().FindAllString(text, -1))
		if len(names) != 1 {
			continue
		}
		if phrases.ContainsAny(n.class, unfoldedClasses...) {
			only[names[0]] = false
		} else if _, known := only[names[0]]; !known && isKnownByText(&lines[i], n) && !columnlessCall().MatchString(text) {
			only[names[0]] = true
		}
	}
	for name, isColumn := range only {
		sure[name] = sure[name] || isColumn
	}
	return sure
}

// doubt marks the arguments, taken from text, that may be literals. It reports whether a sure column is among them.
func (n *expressionNode) doubt(isSureColumn func(text string) bool) (readsColumn bool) {
	for i, child := range n.children {
		isSure := child.doubt(isSureColumn) || child.class == columnClass && (isSureColumn(child.text) || i < leadingNonStrings[n.class])
		child.doubtful = !isSure || child.mayBeTwoLiterals()
		readsColumn = readsColumn || isSure
	}
	return readsColumn
}

// appendUnproven appends the doubtful arguments, at any depth, that look like columns.
func (n *expressionNode) appendUnproven(columns []evidence.ColumnID) []evidence.ColumnID {
	if n.doubtful && n.class == columnClass {
		return append(columns, evidence.ColumnIDOf(n.text))
	}
	for _, child := range n.children {
		columns = child.appendUnproven(columns)
	}
	return columns
}

// columnsOfBlock returns the columns that have a line of their own anywhere in a plan, or that such a line defines.
func columnsOfBlock(lines []explainLine) map[string]bool {
	columns := map[string]bool{}
	for i := range lines {
		text, _ := lines[i].split()
		if lines[i].class != columnClass {
			text = lines[i].alias()
		}
		columns[text] = text != ""
	}
	return columns
}

// alias returns the column that a line defines, with its id, or "".
func (l *explainLine) alias() string {
	if l.class != "Alias" {
		return ""
	}
	text, _ := l.split()
	if at := strings.LastIndex(text, " AS "); at >= 0 {
		return text[at+len(" AS "):]
	}
	return ""
}

// mayBeTwoLiterals is for a call that starts and ends with a literal, which is how concat('name(x', a, 'y)') reads.
func (n *expressionNode) mayBeTwoLiterals() bool {
	if n.class != "" || len(n.children) < 2 {
		return false
	}
	endsInLiteral := n.children[len(n.children)-1].class == literalClass || strings.HasSuffix(n.text, ", )")
	return n.children[0].class == literalClass && endsInLiteral
}
