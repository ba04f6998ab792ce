package fallback

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

type cure struct {
	phrases []string
	steps   fix.Steps
	// jvmZone is a time zone that the JVMs need too. Setting it takes the options that they have now.
	jvmZone string
}

var cacheSerializer = fix.Set(spark.KeyCacheSerializer, "com.nvidia.spark.ParquetCachedBatchSerializer")

const (
	noGPUVersion = "GPU does not currently support the operator"
	// shownRewrites is for how many calls with one cause the rewrite is spelled out.
	shownRewrites = 3
)

var codeWins = fix.Action("If the job sets it too, on the session's builder or with spark.conf.set, change it there: that wins over --conf.")

// reasonCures are found by a phrase in the plugin's reason. They are for one that names no setting, and the first that fits counts.
var reasonCures = []cure{
	{
		phrases: []string{"ParquetCachedBatchSerializer is not being used"},
		steps:   cacheSerializer,
	},
	{
		phrases: []string{
			"Only UTC timezone", "Only UTC zone", "Not supported zone id", "UTC is only supported", "Timezone ",
			"timezones to UTC", "only supported in the UTC timezone",
		},
		steps: fix.Join(
			fix.Intro("Run in UTC, if the results may change. Add -Duser.timezone=UTC to both extraJavaOptions, and:",
				fix.Set("spark.sql.session.timeZone", "UTC")),
			codeWins),
		jvmZone: "UTC",
	},
	{
		phrases: []string{"LEGACY rebase mode"},
		steps:   fix.Action("Write without the LEGACY rebase mode, unless Spark 2 or an old Hive reads dates before 1582, or times before 1900, from these files."),
	},
	{
		phrases: []string{"LEGACY format", "timeParserPolicy"},
		steps:   fix.Join(fix.Intro("If dates may be parsed by Spark 3's rules:", correctedParser), codeWins),
	},
	{
		phrases: []string{"ANSI mode"},
		steps:   fix.Join(fix.Intro("If overflows and bad casts need not fail:", fix.Set("spark.sql.ansi.enabled", "false")), codeWins),
	},
	{
		phrases: []string{"only supports the UTF-8 charset"},
		steps:   fix.Action("Give the driver's and the executors' JVMs a UTF-8 locale, such as LANG=C.UTF-8."),
	},
	{
		phrases: []string{"Removed by cost-based optimizer"},
		steps:   fix.Set("spark.rapids.sql.optimizer.enabled", "false"),
	},
}

var withTimeZone = fix.Rewrite("The plugin has no TIMESTAMP_NTZ: use TIMESTAMP in casts, literals and the schemas that files are read with. " +
	"The values stay the same only in the time zone UTC. Parquet files that other tools wrote need no schema " +
	"if spark.sql.parquet.inferTimestampNTZ.enabled is false.").ChangingResults()

// lastResorts are for a reason that no setting, rewrite or release cures.
var lastResorts = []cure{
	{
		phrases: []string{"RapidsUDF"},
		steps:   fix.Rewrite("Replace the UDF with built-in functions."),
	},
	{
		phrases: []string{"AST is required"},
		steps: fix.Rewrite("The plugin takes this condition only in an inner join. Find the matching pairs with one, " +
			"and join those back by a unique key of the side whose rows are all kept. Results stay the same."),
	},
	{
		phrases: []string{"FullOuter currently is not supported"},
		steps:   fix.Rewrite("Use a left join, and add with UNION ALL the rows of the right side that a left anti join leaves. Results stay the same."),
	},
	{
		phrases: []string{"do not support with struct keys"},
		steps:   fix.Rewrite("Use the struct's fields in its place, and in a join compare them with <=>. A struct that is null then counts as one of nulls.").ChangingResults(),
	},
	{
		phrases: []string{"window range function"},
		steps: fix.Rewrite("Unless the window has a RANGE of its own, end it with ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW. " +
			"Results change for rows that tie in its order.").ChangingResults(),
	},
	{
		phrases: []string{"'partitionSpec': ArrayType"},
		steps: fix.Rewrite("Partition by cast(<array> AS string) in place of the array. " +
			"Results can change if it holds strings with commas, or the word null.").ChangingResults(),
	},
	{
		phrases: []string{"if it is a literal value", "to be a string literal", "must be a literal"},
		steps: fix.Rewrite("The plugin wants a literal there. If the column has few values, make the call for each, " +
			"as in CASE c WHEN 'a' THEN f(x, 'a') WHEN 'b' THEN f(x, 'b') END. A value that is left out gives null.").ChangingResults(),
	},
	{
		phrases: []string{"compression codec"},
		steps:   fix.Rewrite("Write with the option compression set to snappy or zstd. The rows stay the same."),
	},
	{
		phrases: []string{"output is not supported"},
		steps:   fix.Action("No setting cures it: the plugin writes Parquet and ORC."),
	},
	{
		phrases: []string{"Cast from StringType to TimestampNTZType"},
		steps: fix.Join(withTimeZone, fix.Intro("A cast of text then needs these, which suit ISO times with years from 0000 to 9999:", fix.Join(
			fix.Set("spark.rapids.sql.castStringToTimestamp.enabled", "true"),
			fix.Set("spark.rapids.sql.hasExtendedYearValues", "false"),
		).ChangingResults())),
	},
	{
		phrases: []string{"TimestampNTZType"},
		steps:   withTimeZone,
	},
	{
		phrases: []string{"unsupported data types", "unsupported type"},
		steps:   fix.Action("No setting cures it: drop or convert the column of that type before this operator."),
	},
}

// operatorCures are found by the start of an operator's name, and so need no driver log.
var operatorCures = []cure{
	{
		phrases: []string{"BatchEvalPython"},
		steps:   fix.Rewrite("Replace the Python UDF with built-in functions, or with a pandas UDF, whose input stays columnar."),
	},
	{
		phrases: []string{"SerializeFromObject", "DeserializeToObject", "MapElements", "MapPartitions", "MapGroups", "AppendColumns", plan.ObjectScan},
		steps:   fix.Action("No setting moves JVM objects to a GPU: use DataFrame sources and column expressions in place of RDDs and Dataset lambdas."),
	},
	{
		phrases: []string{"InMemoryTableScan", "Scan In-memory table"},
		steps:   cacheSerializer,
	},
	{
		phrases: []string{"MicroBatchScan"},
		steps:   fix.Action("There is no cure: a stream's source, such as Kafka, is read on the CPU. What follows it can still run on the GPU."),
	},
	{
		phrases: []string{
			"StateStore", "SessionWindowStateStore", "StreamingDeduplicate", "StreamingSymmetricHashJoin", "StreamingGlobalLimit",
			"FlatMapGroupsWithState", "TransformWithState", "EventTimeWatermark",
		},
		steps: fix.Action("There is no cure: a stream keeps its state and its watermark on the CPU."),
	},
	{
		phrases: cpuOnlySources,
		steps:   fix.Action("The plugin cannot read this source. If it is large, stage the data as Parquet or ORC."),
	},
}

// cpuOnlySources are the sources that no release of the plugin reads on the GPU.
var cpuOnlySources = []string{plan.ObjectScan, "Scan ExistingRDD", "Scan text", "Scan JDBCRelation", "MicroBatchScan"}

// ByDesign reports whether all of its operators are sources that no release of the plugin reads.
func (c *Cause) ByDesign() bool {
	return !slices.ContainsFunc(c.Operators, func(name string) bool {
		return !slices.ContainsFunc(cpuOnlySources, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// Cure says how to bring the work to the GPU, or how to learn why it is not there.
func (c *Cause) Cure(a *verdict.Assessment) fix.Steps {
	if c.Harmless != "" {
		return fix.Action("Nothing to change.")
	}
	if c.mayBeBatch(a.App) {
		return fix.Action("If this is the batch that a stream hands to foreachBatch, there is nothing to change: the event log, or a driver log " +
			"at level INFO, would tell. Any other RDD is read on the CPU too; if it is large, stage the data as Parquet or ORC.")
	}
	if len(c.Reasons) > 0 {
		return c.cureReasons(a)
	}
	var cures []fix.Steps
	allKnown := true
	for _, name := range c.Operators {
		steps := cureForOperator(name)
		allKnown = allKnown && steps != nil
		cures = append(cures, steps)
	}
	if !allKnown {
		cures = append(cures, c.findTheReason(a))
	}
	return joinDistinct(cures)
}

// cureOfEach is Cure for an operator's reasons, which may be those of several causes.
func (c *Cause) cureOfEach(a *verdict.Assessment) fix.Steps {
	if len(c.Reasons) == 0 || c.Harmless != "" {
		return c.Cure(a)
	}
	var cures []fix.Steps
	for _, each := range splitReasons(c.Reasons) {
		each.Operators = c.Operators
		cures = append(cures, each.Cure(a))
	}
	return joinDistinct(cures)
}

func joinDistinct(cures []fix.Steps) fix.Steps {
	var distinct []fix.Steps
	for _, steps := range cures {
		if !slices.ContainsFunc(distinct, func(known fix.Steps) bool { return slices.Equal(known, steps) }) {
			distinct = append(distinct, steps)
		}
	}
	return fix.Join(distinct...)
}

// cureReasons gives the settings that cure some reasons, and for the rest a rewrite or a release.
func (c *Cause) cureReasons(a *verdict.Assessment) fix.Steps {
	var settings []fix.Steps
	var left []evidence.Reason
	for _, reason := range c.Reasons {
		if steps := settingsFor(a.App, reason); steps != nil {
			settings = append(settings, steps)
		} else {
			left = append(left, reason)
		}
	}
	if left == nil {
		return joinDistinct(settings)
	}
	if steps := fix.Join(c.rewrite(a, left), c.release(a, left), rewriteKey(left)); steps != nil {
		return joinDistinct(append(settings, steps))
	}
	var resorts []fix.Steps
	for _, reason := range left {
		resort := c.lastResort(reason)
		// A call stays on the CPU for any one reason, so the cures of its others would gain nothing.
		if resort[0].Kind == fix.KindAction && len(c.Expressions) > 0 && IsExpression(reason.Subject) {
			return resort
		}
		resorts = append(resorts, resort)
	}
	return joinDistinct(append(settings, resorts...))
}

func (c *Cause) rewrite(a *verdict.Assessment, reasons []evidence.Reason) (steps fix.Steps) {
	conf := a.App.Conf()
	for _, call := range c.Expressions[:min(len(c.Expressions), shownRewrites)] {
		// Spark 2 reads any number of S as milliseconds.
		if letters := strings.Count(call.Pattern, "S"); letters != 0 && letters != 3 && c.hasLegacyParser(conf) {
			return nil
		}
		steps = fix.Join(steps, rewriteOf(call, reasons, a.Plugin.Version))
	}
	if more := len(c.Expressions) - shownRewrites; more > 0 && steps != nil {
		steps = fix.Join(steps, fix.Rewrite("Do the same for "+human.Count(more, "more call")+"."))
	}
	if slices.ContainsFunc(steps, parsesDate) {
		steps = fix.Join(steps, c.parserForRewrite(conf))
	}
	return steps
}

// release names the first release that has the function, and runs on the user's Spark.
func (c *Cause) release(a *verdict.Assessment, reasons []evidence.Reason) fix.Steps {
	since := spark.SupportedSince(reasons[0].Subject)
	if since == "" || len(reasons) > 1 || !phrases.ContainsAny(reasons[0].Text, notSupported...) || a.Plugin.Version >= since {
		return nil
	}
	// Of a vendor's Spark nothing is known, since it has its own list of releases.
	if !spark.ReleasesFor(a.App.SparkVersion).Contain(since) {
		return nil
	}
	// The plugin takes this function only with a lambda that it recognises.
	if reasons[0].Subject == "ArrayAggregate" {
		return fix.Action("From release " + since + " the plugin runs some forms of it, such as a sum outside ANSI mode. " +
			"To learn whether yours is one, give that release's jar to gpudoctor run --predicted.")
	}
	return fix.Upgrade(fmt.Sprintf("The plugin supports %s from release %s, which runs on Spark %s.", c.name(reasons[0]), since, a.App.SparkVersion))
}

func (c *Cause) name(reason evidence.Reason) string {
	if len(c.Expressions) > 0 {
		return c.Expressions[0].Function
	}
	return strings.TrimSuffix(reason.Subject, "Exec")
}

func (c *Cause) lastResort(reason evidence.Reason) fix.Steps {
	if steps := c.cureForPython(); steps != nil {
		return steps
	}
	if found := findCure(lastResorts, reason); found != nil {
		return found.steps
	}
	if steps := cureForOperator(c.Operators[0]); steps != nil {
		return steps
	}
	if len(c.Expressions) == 0 {
		return fix.Action("No setting is known to cure it.")
	}
	call := c.Expressions[0]
	if call.Pattern != "" {
		return fix.Action("No setting or rewrite is known to cure it: do without that part of the pattern, or apply it to fewer rows.")
	}
	return fix.Action("No setting or rewrite is known to cure it: do without " + call.Function + " here, or apply it to fewer rows.")
}

// cureForPython is for a decimal, which the plugin hands to no kind of Python UDF, nor carries past one.
func (c *Cause) cureForPython() fix.Steps {
	hasDecimal := slices.ContainsFunc(c.Reasons, func(r evidence.Reason) bool { return strings.Contains(r.Text, "DecimalType") })
	if !hasDecimal || !strings.HasSuffix(c.Operators[0], "EvalPython") {
		return nil
	}
	const decimals = "The plugin refuses a pandas UDF whose rows have a decimal column, even one that it does not read: " +
		"cast each to a string, or to a double if 15 digits will do, and repartition before the UDF, or Spark moves the casts past it."
	return fix.Join(cureForOperator(c.Operators[0]), fix.Rewrite(decimals).ChangingResults())
}

func (c *Cause) findTheReason(a *verdict.Assessment) fix.Steps {
	switch {
	case c.Bridged:
		return fix.Action("Rewrite the expression with functions that the plugin supports. The driver log, added to this check, has the reason.")
	case len(a.Explains()) > 0:
		return fix.Action("The driver log has no reason for it; it may not cover this query.")
	}
	const addLog = "Add the driver log to this check: it has each operator's reason, and the setting that cures it if there is one."
	// The plugin explains by default from 22.08 on.
	offByDefault := a.Plugin.Version != "" && a.Plugin.Version < "22.08"
	if explain := a.App.Conf().Get(evidence.KeyExplain); strings.EqualFold(explain, "NONE") || explain == "" && offByDefault {
		return fix.Intro(addLog+" The run needs:", fix.Set(evidence.KeyExplain, "NOT_ON_GPU"))
	}
	return fix.Action(addLog)
}

func cureForOperator(name string) fix.Steps {
	for _, c := range operatorCures {
		if slices.ContainsFunc(c.phrases, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return c.steps
		}
	}
	return nil
}

func findCure(cures []cure, reason evidence.Reason) *cure {
	if i := slices.IndexFunc(cures, func(c cure) bool { return phrases.ContainsAny(reason.Text, c.phrases...) }); i >= 0 {
		return &cures[i]
	}
	return nil
}

func settingsFor(app *evidence.App, reason evidence.Reason) fix.Steps {
	if strings.Contains(reason.Text, cacheScanOff) {
		return enableCacheScan(app)
	}
	if steps := namedSettings(reason.Text); steps != nil {
		return steps
	}
	if found := findCure(reasonCures, reason); found != nil {
		return fix.Join(found.steps, setJVMZone(app.Conf(), found.jvmZone), refusedNext(reason.Text))
	}
	return nil
}

// setJVMZone gives no steps without the configuration, since they would replace options that are not known.
func setJVMZone(conf *evidence.Conf, zone string) (steps fix.Steps) {
	if zone == "" || conf == nil {
		return nil
	}
	for _, key := range []string{spark.KeyDriverJavaOptions, spark.KeyExecutorJavaOptions} {
		if spark.ZoneOf(conf.Get(key)) != zone {
			steps = fix.Join(steps, fix.Set(key, spark.WithZone(conf.Get(key), zone)))
		}
	}
	return steps.Implied()
}
