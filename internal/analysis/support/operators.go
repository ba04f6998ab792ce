package support

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var operatorClasses = map[string]string{
	"Exchange": "ShuffleExchangeExec",
	"Scan":     "FileSourceScanExec",
	"Write":    "DataWritingCommandExec",
}

func operatorClass(w *evidence.Work) string {
	return cmp.Or(operatorClasses[w.Operator], w.Operator+"Exec")
}

// cpuOnly start the names of operators that no release has. One that is in no table need not be among them: the plugin
// loads more for Hive, Delta Lake and Iceberg, and vendors have their own.
var cpuOnly = []string{
	"BatchEvalPython", "SerializeFromObject", "DeserializeToObject", "MapElements", "MapPartitions", "MapGroups", "AppendColumns",
	"CoGroup", "Scan ExistingRDD", "Scan JDBCRelation", "Scan RDD", "MicroBatchScan", "StateStore", "SessionWindowStateStore",
	"Streaming", "FlatMapGroupsWithState", "TransformWithState", "EventTimeWatermark", "CollectMetrics", "ScriptTransformation",
	"MergingSessions", "UpdatingSessions",
}

func (c *checker) operator() {
	w := c.work
	rule := c.table.Operators[operatorClass(w)]
	switch {
	case slices.ContainsFunc(cpuOnly, func(prefix string) bool { return strings.HasPrefix(w.Operator, prefix) }):
		c.cpuOnly()
		return
	case w.Operator == "InMemoryTableScan":
		c.cache()
		return
	case rule == nil, w.Operator == "BatchScan":
		c.addGap("the plugin's tables do not cover such an operator")
		return
	case w.Incomplete:
		c.addGap(notUnderstood)
	}
	c.enabled(nil, "exec."+operatorClass(w), rule)
	context := project
	switch name := w.Operator; {
	case name == "Scan":
		c.scan()
	case name == "Write":
		c.write()
	case name == "Exchange":
		c.exchange()
	case name == "WindowGroupLimit" && c.release < "24.04", name == "WriteFiles" && c.release < "23.06":
		c.refuse(nil, noGPUVersion)
	case strings.HasSuffix(name, "Aggregate"):
		context = c.grouping()
	case strings.HasSuffix(name, "Join"), name == "CartesianProduct":
		c.join(rule)
	}
	for _, t := range w.Terms {
		if t.Class == "AggregateExpression" {
			c.term(t, context)
		} else {
			c.term(t, project)
		}
	}
	c.columns(rule.Columns)
}

func (c *checker) cpuOnly() {
	if len(c.work.Terms) == 0 {
		c.refuse(nil, noGPUVersion)
	}
	for _, udf := range c.work.Terms {
		c.refuse(udf, "a plain Python UDF takes one row at a time")
	}
}

func (c *checker) columns(s *spark.Signature) {
	for _, column := range slices.Concat(c.work.Input, c.work.Output) {
		c.checkType(nil, s, column, spark.AnyKind, "a column")
	}
}

func (c *checker) cache() {
	if strings.HasSuffix(c.conf.Get(spark.KeyCacheSerializer), "ParquetCachedBatchSerializer") {
		c.suspect(nil, "whether the plugin reads a cache depends on the version of Spark")
	} else {
		c.refuse(nil, "a cache is read on the CPU while ParquetCachedBatchSerializer is not being used")
	}
}

func (c *checker) exchange() {
	w := c.work
	switch w.Variant {
	case "hashpartitioning", "rangepartitioning":
		class := map[string]string{"hashpartitioning": "HashPartitioning", "rangepartitioning": "RangePartitioning"}[w.Variant]
		for _, key := range w.Keys {
			c.key(c.table.Partitioning[class][0].GPU, key)
		}
	case "roundrobinpartitioning":
		if c.sortsToRepartition {
			c.sortedRows()
		}
	case "singlepartition":
	default:
		c.addGap(notUnderstood)
	}
}

// sortedRows is for repartition(n), whose rows Spark sorts first so that a retry gives the same partitions.
func (c *checker) sortedRows() {
	sortable := &spark.Signature{Kinds: spark.Ordinary | spark.Array | spark.Struct, Nested: spark.Ordinary, Precision: highestPrecision}
	for _, column := range c.work.Input {
		if column.Type.Holds(spark.Map | spark.Binary) {
			c.refuse(nil, "repartition(n) cannot sort maps and binary columns. To run it on the GPU set spark.sql.execution.sortBeforeRepartition to false")
		} else if takes(sortable, column.Type, spark.AnyKind) != yes {
			c.suspect(nil, "repartition(n) sorts its rows, which the plugin does for only some types")
		}
	}
}

// key checks one that is hashed or compared.
func (c *checker) key(s *spark.Signature, key *evidence.Term) {
	c.term(key, project)
	if key.Class == "SortOrder" {
		return
	}
	c.checkType(nil, s, key, spark.AnyKind, "a key")
	if hasArrayOfStructs(key.Type) {
		c.refuse(nil, "unsupported type: an array of structs can be neither sorted nor hashed")
	}
}

// grouping returns the context of an aggregate's functions.
func (c *checker) grouping() string {
	for _, key := range c.work.Keys {
		switch {
		case hasArrayOfStructs(key.Type):
			c.refuse(nil, "unsupported type: an array of structs can be neither sorted nor hashed")
		case key.Type.Holds(spark.Map | spark.Binary), key.Type.Is(spark.Struct) && key.Type.Holds(spark.Array):
			c.suspect(nil, "the plugin groups by only some types")
		}
	}
	if len(c.work.Keys) == 0 {
		return reduction
	}
	return aggregation
}

// joinSwitches are by the type of join.
var joinSwitches = map[string]string{
	"Inner": "inner", "Cross": "cross", "LeftOuter": "leftOuter", "RightOuter": "rightOuter", "FullOuter": "fullOuter",
	"LeftSemi": "leftSemi", "LeftAnti": "leftAnti", "ExistenceJoin": "existence",
}

func (c *checker) join(rule *spark.Rule) {
	w := c.work
	if joinSwitches[w.Variant] == "" {
		c.suspect(nil, "the plugin may lack this type of join")
		return
	}
	c.needs(nil, "this type of join", "join."+joinSwitches[w.Variant]+".enabled")
	if w.Operator == "SortMergeJoin" {
		c.needs(nil, "replacing a sort-merge join", "replaceSortMergeJoin.enabled")
	}
	c.joinKeys(rule)
	isInner := w.Variant == "Inner" || w.Variant == "Cross"
	switch {
	case w.Operator == "BroadcastNestedLoopJoin" && w.Variant == "FullOuter":
		c.refuse(nil, "a full outer join needs an equality in its condition")
	case w.Operator == "BroadcastNestedLoopJoin" && !isInner && w.BuildsLeft != (w.Variant == "RightOuter"):
		c.suspect(nil, "without an equality, the plugin cannot broadcast the side that an outer join keeps")
	case w.Operator == "ShuffledHashJoin" && (w.Variant == "LeftOuter" && w.BuildsLeft || w.Variant == "RightOuter" && !w.BuildsLeft):
		c.suspect(nil, "the plugin may refuse to hash the side that an outer join keeps")
	}
	if w.Condition == nil {
		return
	}
	before := len(c.Refusals)
	c.term(w.Condition, project)
	// The condition of an inner join can be a filter after it.
	if !isInner && len(c.Refusals) == before {
		c.condition(w.Condition)
	}
}

func (c *checker) joinKeys(rule *spark.Rule) {
	w := c.work
	for _, key := range w.Keys {
		c.key(cmp.Or(rule.Keys["leftKeys"], rule.Columns), key)
		if w.Variant == "FullOuter" && key.Type.Is(spark.Struct) {
			c.refuse(nil, "unsupported type: a full outer join cannot have a struct as a key")
		} else if key.Type.Is(spark.Struct) && c.isModern() {
			c.suspect(nil, "the plugin refuses structs as keys whose fields have other names on the other side")
		}
	}
}

// condition checks what must run inside a join, where the plugin has few functions and types.
func (c *checker) condition(t *evidence.Term) {
	if t.Class == evidence.ColumnClass || t.IsLiteral() {
		return
	}
	fits := no
	if rule := c.ruleOf(t.Class); rule == nil {
		fits = maybe
	} else if call, found := rule.Calls[ast]; found {
		fits = yes
		for i, argument := range t.Arguments {
			if p, found := parameterAt(call.Parameters, i); found {
				fits = min(fits, takesTerm(p.GPU, argument, p.Spark.Kinds))
			}
		}
	}
	if c.ansi && slices.Contains([]string{"Add", "Subtract", "Multiply", "UnaryMinus", "Abs"}, t.Class) {
		fits = min(fits, maybe)
	}
	// A later release, and any for a join with no keys, first works out what reads only one side.
	movesOut := c.isModern() || len(c.work.Keys) == 0
	comparesColumns := len(t.Arguments) == 2 && t.Arguments[0].Class == evidence.ColumnClass && t.Arguments[1].Class == evidence.ColumnClass
	switch {
	case fits == no && (!movesOut || comparesColumns):
		c.refuse(t, "the plugin cannot run it on these types in the condition of an outer, semi or anti join")
	case fits != yes:
		c.suspect(t, "the plugin has few functions and types in the condition of an outer, semi or anti join")
	default:
		for _, argument := range t.Arguments {
			c.condition(argument)
		}
	}
}
