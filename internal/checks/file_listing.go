package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// listingShare is the percentage of the wall time from which set-up work matters.
const listingShare = 10

var fileListing = &Check{
	Code:  "file-listing",
	Title: "Listing files and inferring schemas takes much of the time",
	Severity: fmt.Sprintf("from %d%% of the wall time and %s: warning while GPUs are held; otherwise info. %s. %s",
		listingShare, human.Duration(leastSaving), belowThreshold, unlessUnfinished),
	Explanation: `Each spark.read of a path lists all the folders under it and, unless it is given a schema, reads files to find one: a footer for Parquet and ORC, and all the data for JSON or for CSV with inferSchema. No GPU takes part.

Only the listing that Spark runs as a job counts here, which it does above 32 paths. What the driver lists by itself is part of driver-bound.`,
	Needs: needsEvents,
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		setup := t.Wall[timing.Setup]
		if setup == 0 {
			return nil
		}
		stages := a.StagesOf(verdict.Setup)
		listings := stagesWhere(stages, listsFiles)
		inferences := stagesWhere(stages, func(s *verdict.Stage) bool { return !listsFiles(s) })
		listing := timing.BusyTimes(listings).Within(t.Times[timing.Setup]).Length()
		var parts []string
		var facts []evidence.Fact
		var steps fix.Steps
		if 10*listing >= setup {
			worst := costliest(listings)
			parts = append(parts, "listing files")
			text := fmt.Sprintf("%s listing in %s; stage %d has %s", human.Duration(listing), human.Count(runsOf(listings), "job"), worst.ID,
				human.Count(worst.Width/worst.Merged.Count(), "task"))
			facts = append(facts, evidence.Fact{Text: text, Origin: worst.Origin})
			steps = fix.Rewrite("Read only the tables and folders that are used, or keep partitions in a catalog, Delta Lake or Iceberg.")
		}
		if inference := setup - listing; 10*inference >= setup {
			worst := costliest(inferences)
			parts = append(parts, "inferring schemas")
			text := fmt.Sprintf("%s inferring in %s, such as %s", human.Duration(inference), human.Count(runsOf(inferences), "job"), spark.ShownCall(worst.Code.Name))
			facts = append(facts, evidence.Fact{Text: text, Origin: worst.Origin})
			steps = fix.Join(steps, fix.Rewrite("Give each reader its schema, as in spark.read.schema(...)."))
		}
		// A small screen has room for only the first.
		if 2*listing < setup {
			slices.Reverse(facts)
			slices.Reverse(steps)
		}
		severity := Info
		if 2*t.WhileHeld[timing.Setup] >= setup || a.Hours == nil {
			severity = severityOfWaste(a, t)
		}
		message := fmt.Sprintf("%s took %s of the time", human.Capitalized(strings.Join(parts, " and ")), human.Percent(percentOf(setup, t.Wall.Total())))
		found := withIdle(withSaving(newFinding(severity, message, steps, facts...), setup), t.Times[timing.Setup])
		return minorUnless(isWorthSaving(setup, t.Wall.Total(), listingShare), found)
	},
}

func listsFiles(s *verdict.Stage) bool {
	return strings.HasPrefix(s.Job.Description, "Listing leaf files")
}
