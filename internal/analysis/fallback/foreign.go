package fallback

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// deltaCode is for what Delta Lake adds to the user's plans, as to count the rows of a MERGE.
const deltaCode = "Delta Lake's own code runs"

const streamParts = "A stream's source, state and sink run"

const deltaPackage = "org.apache.spark.sql.delta."

// disown marks those of one plan's causes that lie in a table format's code or a stream's, which the user cannot rewrite. Such causes
// become one.
func disown(causes []*Cause) {
	scansDelta := slices.ContainsFunc(causes, func(c *Cause) bool { return c.blames(spark.DeltaLake.Refusal) })
	for _, c := range causes {
		format := slices.IndexFunc(spark.TableFormats, func(f *spark.TableFormat) bool { return c.blames(f.Refusal) })
		switch {
		case c.Harmless != "":
		case format >= 0:
			c.Harmless = spark.TableFormats[format].Name
		// Delta Lake asks for each row's file, which the plugin cannot give after a scan on the CPU.
		case scansDelta && c.blamesOnly("incorrect file name"):
			c.Harmless = spark.DeltaLake.Name
		case c.blamesOnly(deltaPackage), c.isOnlyIn(isMergeSource):
			c.Harmless = deltaCode
		case c.isOnlyIn(plan.IsStreamOperator):
			c.Harmless = streamParts
		}
	}
}

// disownBatches is for a stream's plans. Spark hands each batch to the function of a foreachBatch as an RDD.
func disownBatches(causes []*Cause) {
	for _, c := range causes {
		if c.Harmless == "" && c.isOnlyIn(isRDDScan) {
			c.Harmless = streamParts
		}
	}
}

func isRDDScan(operator string) bool { return operator == "Scan ExistingRDD" }

// mayBeBatch is true of the scan of an RDD where the evidence would not show a stream.
func (c *Cause) mayBeBatch(app *evidence.App) bool {
	return !app.HasEvents && c.isOnlyIn(isRDDScan) && !app.Shows(evidence.JobBegan)
}

// deltaLines returns the operators of the blocks that are of Delta Lake's metadata queries.
func deltaLines(blocks []*evidence.Explain) map[*evidence.ExplainOp]bool {
	lines := map[*evidence.ExplainOp]bool{}
	for _, block := range blocks {
		if !plan.ExplainsDeltaMetadata(block) {
			continue
		}
		for _, op := range block.Operators {
			lines[op] = true
		}
	}
	return lines
}

func (c *Cause) blames(phrase string) bool {
	return slices.ContainsFunc(c.Reasons, func(r evidence.Reason) bool { return strings.Contains(r.Text, phrase) })
}

func (c *Cause) blamesOnly(phrase string) bool {
	return len(c.Reasons) > 0 && !slices.ContainsFunc(c.Reasons, func(r evidence.Reason) bool { return !strings.Contains(r.Text, phrase) })
}

// isOnlyIn lets exchanges pass, as they follow their neighbours.
func (c *Cause) isOnlyIn(is func(operator string) bool) bool {
	isOther := func(name string) bool { return !is(name) && KindOf(name) != ExchangeKind }
	return slices.ContainsFunc(c.Operators, is) && !slices.ContainsFunc(c.Operators, isOther)
}

// isMergeSource is for the copy that Delta Lake makes of what a MERGE reads.
func isMergeSource(operator string) bool {
	return operator == "Scan ExistingRDD mergeMaterializedSource"
}

// OfTableFormat joins the causes that come of the plugin's having no code for a table format. It is nil if there are none.
func OfTableFormat(a *verdict.Assessment, format *spark.TableFormat) *Cause {
	causes := findCauses(a, false)
	i := slices.IndexFunc(causes, func(c *Cause) bool { return c.Harmless == format.Name })
	if i < 0 {
		return nil
	}
	joined := *causes[i]
	joined.Harmless = ""
	var ran stageList
	for _, c := range causes {
		// With code for Delta Lake, the plugin replaces its commands too.
		if c.Harmless == format.Name || c.Harmless == deltaCode && format == spark.DeltaLake {
			ran.add([]*StageGroup{{Stages: c.Stages}})
		}
	}
	joined.Stages = ran.stages
	// Code for the format cures them all at once.
	joined.FreedStages = joined.Stages
	joined.Shared = nil
	return &joined
}

// withoutTableFormats leaves out the causes that OfTableFormat joins.
func withoutTableFormats(causes []*Cause) []*Cause {
	joined := map[string]bool{}
	for _, format := range spark.TableFormats {
		joined[format.Name] = slices.ContainsFunc(causes, func(c *Cause) bool { return c.Harmless == format.Name })
	}
	joined[deltaCode] = joined[spark.DeltaLake.Name]
	return slices.DeleteFunc(causes, func(c *Cause) bool { return joined[c.Harmless] })
}
