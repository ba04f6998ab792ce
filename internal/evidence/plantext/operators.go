package plantext

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// source is all from which an operator is read.
type source struct {
	name string
	nodeText
	children, subqueries []*operator
}

// parser reads one operator.
type parser struct {
	source
	*scope
	*evidence.Work
	below []*evidence.Term
}

// otherColumns stands for columns of which nothing is known.
var otherColumns = &evidence.Term{Class: evidence.ColumnClass, Type: spark.AnyType}

func (s source) parse() *operator {
	p := &parser{source: s, Work: &evidence.Work{Operator: operatorName(s.name)}}
	for _, child := range s.children {
		if len(s.children) == 1 {
			p.Input = child.work.Output
		} else {
			p.Input = append(p.Input, child.work.Output...)
		}
		p.below = child.below
	}
	p.scope = newScope(p.Input, p.below)
	p.subquery = either(p.subqueryTypes()...)
	p.Output = p.Input
	p.read()
	if len(p.Output) == 0 && len(s.children) == 0 && p.Incomplete {
		p.Output = []*evidence.Term{otherColumns}
	}
	return &operator{work: p.Work, below: p.below}
}

// operatorName is the first word of a node's name.
func operatorName(name string) string {
	for i := range len(name) {
		if name[i] == ' ' || name[i] == '(' {
			return name[:i]
		}
	}
	return name
}

// plainOperators have no expressions, and give the rows that they take.
var plainOperators = []string{
	"BroadcastExchange", "Coalesce", "LocalLimit", "GlobalLimit", "CollectLimit", "Sample", "WriteFiles", "ReusedSubquery",
}

func (p *parser) read() {
	rest := strings.TrimPrefix(strings.TrimPrefix(p.text, p.name), " ")
	switch name := p.Operator; {
	case strings.Contains(p.text, fieldSeparator) && strings.HasSuffix(name, "Scan"):
		p.fileScan()
	case name == "Project", name == "GpuProject":
		p.project(between(rest, "[", "]"))
	case evidence.HasGPUName(name):
		p.plugins(rest)
	case p.text == "" && !slices.Contains(plainOperators, name):
		p.giveUp()
	default:
		p.sparks(rest)
	}
}

// sparks reads one of Spark's own operators, from the text after its name.
func (p *parser) sparks(rest string) {
	switch name := p.Operator; {
	case name == "Filter":
		p.Terms = p.terms(p.prepare(rest))
	case name == "Sort", name == "WindowGroupLimit":
		p.lists(rest)
	case name == "Exchange":
		p.exchange(rest)
	case strings.HasSuffix(name, "Aggregate"):
		p.aggregate()
	case strings.HasSuffix(name, "Join"), name == "CartesianProduct":
		p.join(rest)
	case name == "Window":
		p.windows(rest)
	case name == "TakeOrderedAndProject":
		p.topN()
	case name == "Expand":
		p.expand(rest)
	case name == "Generate":
		p.generate(rest)
	case name == "Union":
		p.union()
	case name == "Range":
		p.Output = []*evidence.Term{newColumn("id#L", longType)}
	case p.name == "Execute InsertIntoHadoopFsRelationCommand":
		p.write()
	case strings.HasSuffix(name, "EvalPython"):
		p.python(rest)
	case name == "ReusedExchange":
		p.rename(p.parts(rest)[0])
	case name == "InMemoryTableScan", strings.HasPrefix(p.name, "Scan In-memory"):
		p.Operator = "InMemoryTableScan"
		p.pick(between(strings.SplitAfter(rest, "]")[0], "[", "]"))
	case slices.Contains(plainOperators, name):
	default:
		p.other(rest)
	}
}

func (p *parser) giveUp() {
	p.Incomplete = true
	// A chain of such operators would otherwise add one at each level.
	if last := len(p.Output) - 1; last < 0 || p.Output[last] != otherColumns {
		p.Output = append(slices.Clip(p.Output), otherColumns)
	}
}

// parts cuts an operator's text at its commas. It gives at least one.
func (p *parser) parts(text string) []string {
	parts, _ := split(p.prepare(text), ", ")
	if len(parts) == 0 {
		p.giveUp()
		return []string{""}
	}
	return parts
}

func inBrackets(text string) (string, bool) {
	inside, opens := strings.CutPrefix(text, "[")
	inside, closes := strings.CutSuffix(inside, "]")
	return inside, opens && closes
}

// named reads a list of columns and of "expression AS column", and adds the expressions to the Terms.
func (p *parser) named(list string) (columns []*evidence.Term) {
	items, ok := splitNamed(list)
	for _, item := range items {
		at := strings.Index(outline(item), " AS ")
		switch name, isColumn := columnName(item); {
		case isColumn && isWord(name):
			columns = append(columns, p.column(item))
		case isColumn && at >= 0:
			t := p.term(item[:at])
			if t.Class != evidence.ColumnClass && !t.IsLiteral() {
				p.Terms = append(p.Terms, t)
			}
			columns = append(columns, p.define(item[at+len(" AS "):], settled(t)))
		case isColumn:
			// A column that no operator below has named, or an expression without a name.
			p.Terms = append(p.Terms, p.term(item))
			columns = append(columns, p.define(item, spark.AnyType))
		default:
			ok = false
		}
	}
	if !ok {
		p.Incomplete = true
		// Most of what was cut off is only handed on.
		return slices.Concat(columns, p.Input, []*evidence.Term{otherColumns})
	}
	return columns
}

func (p *parser) project(list string) {
	if strings.HasPrefix(p.name, "Gpu") {
		list, _, _ = strings.Cut(list, "], true")
	}
	p.Output = p.named(p.prepare(list))
	p.below = nil
}

// plugins is for the plugin's operators, of which only the columns are of use. Most hand on those that they take.
func (p *parser) plugins(text string) {
	if strings.HasSuffix(p.Operator, "Aggregate") {
		keys, _, _ := strings.Cut(between(text, "keys=[", ""), "]")
		p.Output = p.named(p.prepare(keys))
	}
}

// lists reads an operator that has keys or orders in brackets.
func (p *parser) lists(text string) {
	for _, argument := range p.parts(text) {
		if list, ok := inBrackets(argument); ok {
			p.Terms = append(p.Terms, p.list(list)...)
		}
	}
}

func (p *parser) exchange(text string) {
	partitioning := p.parts(text)[0]
	name, keys, _ := strings.Cut(partitioning, "(")
	p.Variant = safetext.Clean(strings.ToLower(name))
	if last := strings.LastIndex(keys, ", "); last >= 0 {
		p.Keys = p.list(keys[:last])
	}
}

func (p *parser) aggregate() {
	lists := strings.Split(p.text, fieldSeparator)
	p.Keys = p.named(p.prepare(lists[0]))
	p.Output = p.Keys
	p.below = slices.Concat(p.Input, p.below)
	if len(lists) < 2 {
		p.giveUp()
		return
	}
	var results []*evidence.Term
	for _, function := range p.list(p.prepare(lists[1])) {
		if function.Class != "AggregateExpression" {
			function = newCall("AggregateExpression", "", function)
		}
		p.Terms = append(p.Terms, function)
		results = append(results, function)
	}
	switch {
	case isPartial(lists[1]):
		return
	case len(lists) < 4:
		p.giveUp()
		return
	}
	names, _ := splitNamed(lists[2])
	for i := range min(len(names), len(results)) {
		results[i] = newColumn(names[i], results[i].Type)
	}
	p.scope = newScope(p.Keys, results[:min(len(names), len(results))])
	p.subquery = either(p.subqueryTypes()...)
	p.Output = p.named(p.prepare(lists[3]))
	if lists[1] != "" {
		p.below = nil
	}
}

func (p *parser) subqueryTypes() (types []*spark.Type) {
	for _, subquery := range p.subqueries {
		types = append(types, typesOf(subquery.work.Output)...)
	}
	return types
}

var joinTypes = []string{"Inner", "Cross", "LeftOuter", "RightOuter", "FullOuter", "LeftSemi", "LeftAnti", "LeftSingle", "ExistenceJoin"}

func (p *parser) join(text string) {
	p.below = nil
	p.Variant = "Inner"
	if text == "" {
		return
	}
	var condition []string
	for _, argument := range p.parts(text) {
		name, flag, _ := strings.Cut(argument, "(")
		list, isList := inBrackets(argument)
		switch i := slices.Index(joinTypes, name); {
		case condition == nil && isList && outline(list) != "":
			p.Keys = append(p.Keys, p.list(list)...)
		case condition == nil && i >= 0:
			p.Variant = joinTypes[i]
			p.keepLeft(strings.TrimSuffix(flag, ")"))
		case argument == "BuildLeft":
			p.BuildsLeft = true
		case !slices.Contains([]string{"BuildRight", "true", "false"}, argument):
			condition = append(condition, argument)
		}
	}
	if condition != nil {
		p.Condition = p.term(strings.Join(condition, ", "))
	}
}

// keepLeft is for the joins that give only the rows of their left side, perhaps with a flag.
func (p *parser) keepLeft(flag string) {
	if len(p.children) == 0 || p.Variant != "LeftSemi" && p.Variant != "LeftAnti" && flag == "" {
		return
	}
	p.Output = slices.Clip(p.children[0].work.Output)
	if flag != "" {
		p.Output = append(p.Output, newColumn(flag, &spark.Type{Kinds: spark.Boolean}))
	}
}

func (p *parser) windows(text string) {
	list, _ := inBrackets(p.parts(text)[0])
	p.Output = slices.Concat(p.Input, p.named(list))
}

func (p *parser) topN() {
	arguments := p.parts(p.text)
	if len(arguments) < 3 {
		p.giveUp()
		return
	}
	order, _ := inBrackets(arguments[1])
	output, _ := inBrackets(arguments[2])
	p.Terms = p.list(order)
	p.Output = p.named(output)
}

func (p *parser) expand(text string) {
	arguments := p.parts(text)
	projections, _ := inBrackets(arguments[0])
	rows, _ := split(projections, ", ")
	names, _ := splitNamed(between(arguments[len(arguments)-1], "[", "]"))
	values := make([][]*evidence.Term, len(names))
	for _, row := range rows {
		// Before Spark 3.2 a row is List(...) or ArrayBuffer(...).
		terms := p.list(row[strings.IndexAny(row, "[(")+1 : max(len(row)-1, strings.IndexAny(row, "[(")+1)])
		if len(terms) != len(names) || strings.Contains(text, cutShort) {
			p.giveUp()
			return
		}
		for i, t := range terms {
			values[i] = append(values[i], t)
			if t.Class != evidence.ColumnClass && !t.IsLiteral() {
				p.Terms = append(p.Terms, t)
			}
		}
	}
	p.Output = nil
	for i, name := range names {
		p.Output = append(p.Output, p.define(name, common(values[i])))
	}
}

func (p *parser) generate(text string) {
	arguments := p.parts(text)
	generator := p.term(arguments[0])
	p.Terms = []*evidence.Term{generator}
	if slices.Contains(arguments, "true") {
		p.Variant = "outer"
	}
	p.Output = nil
	if kept, ok := inBrackets(arguments[min(1, len(arguments)-1)]); ok {
		p.Output = p.named(kept)
	}
	names, _ := splitNamed(between(arguments[len(arguments)-1], "[", "]"))
	types := generatedTypes(generator, len(names))
	for i, name := range names {
		p.Output = append(p.Output, p.define(name, spark.Nest(spark.Struct, types...).Field(i)))
	}
	p.Terms[0] = withType(generator, spark.Nest(spark.Array, spark.Nest(spark.Struct, types...)))
}

func generatedTypes(generator *evidence.Term, columns int) (types []*spark.Type) {
	over := typeAt(generator.Arguments, 0)
	switch generator.Class {
	case "Explode", "PosExplode":
		if generator.Class == "PosExplode" {
			types = append(types, intType)
		}
		return append(types, over.Field(0), over.Field(1))[:min(columns, len(types)+2)]
	case "Inline":
		for _, f := range over.Field(0).Fields {
			types = append(types, f.Type)
		}
		return types
	case "JsonTuple":
		return slices.Repeat([]*spark.Type{stringType}, columns)
	case "Stack", "ReplicateRows":
		return slices.Repeat([]*spark.Type{either(typesOf(generator.Arguments[min(1, len(generator.Arguments)):])...)}, columns)
	}
	return []*spark.Type{spark.AnyType}
}

// union takes each column's type from the side that shows it best.
func (p *parser) union() {
	if len(p.children) == 0 {
		return
	}
	p.below = nil
	p.Output = slices.Clone(p.children[0].work.Output)
	for _, child := range p.children[1:] {
		if other := child.work.Output; len(other) == len(p.Output) {
			for i, column := range p.Output {
				p.Output[i] = withType(column, common([]*evidence.Term{column, other[i]}))
			}
		}
	}
}

// rename gives the columns of a reused exchange the names that they have here.
func (p *parser) rename(list string) {
	names, _ := splitNamed(between(list, "[", "]"))
	if len(names) != len(p.Input) || strings.HasSuffix(list, cutShort+"]") {
		return
	}
	p.Output = nil
	for i, name := range names {
		p.Output = append(p.Output, p.define(name, p.Input[i].Type))
	}
}

// pick is for the scan of a cache, whose child is the plan that filled it.
func (p *parser) pick(list string) {
	if !strings.HasSuffix(list, cutShort) {
		p.Output = p.named(p.prepare(list))
	}
	p.Input = nil
	p.below = nil
}

func (p *parser) python(text string) {
	arguments := p.parts(text)
	calls, _ := split(between(arguments[0], "[", "]"), ", ")
	for _, text := range calls {
		text, _ = columnName(text)
		name, inside, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
		t := newCall("PythonUDF", "", p.list(inside)...)
		if isWord(name) || name == "<lambda>" {
			t.Name = ownName(name, t.Arguments)
		}
		p.Terms = append(p.Terms, t)
	}
	names, _ := splitNamed(between(arguments[min(1, len(arguments)-1)], "[", "]"))
	p.Output = slices.Clip(p.Input)
	for _, name := range names {
		p.Output = append(p.Output, newColumn(name, spark.AnyType))
	}
}

// scanKind is as "Scan ExistingRDD". The scan of an RDD of objects is called just "Scan".
var scanKind = lazy.Regexp(`^Scan \w*`)

// other is for an operator whose text has no form that is known. A leaf lists its columns, and perhaps a schema.
func (p *parser) other(text string) {
	if len(p.children) > 0 {
		p.giveUp()
		return
	}
	if p.Operator == "Scan" {
		p.Operator = scanKind().FindString(p.name + " RDD")
	}
	p.Incomplete = true
	_, schema, _ := strings.Cut(text, "ReadSchema: ")
	p.Output = columnsOf(anyColumn().FindAllString(strings.SplitAfter(text, "]")[0], -1), spark.ParseType(schema), spark.AnyType)
}

// columnsOf finds columns in a schema. Those that it lacks get the given type.
func columnsOf(names []string, schema, otherwise *spark.Type) (columns []*evidence.Term) {
	types := map[string]*spark.Type{}
	for _, f := range schema.Fields {
		types[f.Name] = f.Type
		if f.Type == spark.AnyType {
			// The schema was cut short.
			otherwise = spark.AnyType
		}
	}
	for _, text := range names {
		name, _ := columnName(text)
		column := newColumn(text, otherwise)
		if t := types[strings.ReplaceAll(name, plainHash, "#")]; t != nil {
			column.Type = t
			if column.Name != name {
				column.Name = safetext.Clean(name)
			}
		}
		columns = append(columns, column)
	}
	return columns
}

var (
	// plainIndexes list a folder of files. A table format's index stands for more than its files.
	plainIndexes = []string{"InMemoryFileIndex", "CatalogFileIndex", "PrunedInMemoryFileIndex", "MetadataLogFileIndex"}
	// spaceAfterColumns makes the list of a scan like any other.
	spaceAfterColumns = strings.NewReplacer("#,", "#, ", "#L,", "#L, ")
	// fileMetadata are the columns of _metadata, which a scan lists as it does those of partitions.
	fileMetadata = lazy.Regexp(`\b(?:file_(?:path|name|size|block_start|block_length|modification_time)|_tmp_metadata_\w+|_metadata)#`)
)

// fileScan has the columns of the files as its Input. Its Output has those of the partitions too.
func (p *parser) fileScan() {
	parts := strings.Split(p.text, fieldSeparator)
	if len(parts) != 3 {
		p.giveUp()
		return
	}
	words := strings.Fields(p.name)
	p.Variant = words[min(1, len(words)-1)]
	if !slices.Contains(plainIndexes, parts[1]) {
		p.Variant = "table"
	}
	if p.schema == "" {
		p.schema = strings.Clone(parts[2])
	}
	schema := spark.ParseType(p.schema)
	names, _ := splitNamed(spaceAfterColumns.Replace(strings.ReplaceAll(parts[0], ", ", ",")))
	p.Incomplete = strings.HasSuffix(parts[0], cutShort)
	if p.Incomplete {
		names = nil
		for _, f := range schema.Fields {
			names = append(names, f.Name+"#")
		}
	}
	partitions := ordinaryType
	if !schema.Is(spark.Struct) {
		partitions = spark.AnyType
	}
	p.Output = columnsOf(names, schema, partitions)
	for i, column := range p.Output {
		if slices.ContainsFunc(schema.Fields, func(f spark.Field) bool { return f.Type == column.Type }) {
			p.Input = append(p.Input, column)
		} else if strings.Contains(names[i], "_") && fileMetadata().MatchString(names[i]) {
			p.Incomplete = true
		}
	}
}

var (
	writeFormat = lazy.Regexp(`(?:^|, )(Parquet|ORC|CSV|JSON|Text|Avro), (?:\[|Map\()`)
	writeCodec  = lazy.Regexp(`(?i)[\[( ](?:\w+\.)?compress(?:ion)?(?:=| -> )(\w{1,12})\b`)
	// writeExtras are what the plugin refuses in some cases: buckets, bloom filters and encryption.
	writeExtras = lazy.Regexp(`\d buckets, |bloom\.filter|encrypt|RebaseMode|block\.size|stripe\.size`)
)

func (p *parser) write() {
	p.Operator = "Write"
	m := writeFormat().FindStringSubmatch(p.text)
	p.Incomplete = m == nil || writeExtras().MatchString(p.text)
	if m != nil {
		p.Variant = strings.ToLower(m[1])
	}
	if m := writeCodec().FindStringSubmatch(p.text); m != nil {
		p.Codec = strings.Clone(strings.ToLower(m[1]))
	}
}
