package checks

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var profileRefused = &Check{
	Code:     "profile-refused",
	Title:    "Spark rejected a resource profile",
	Severity: "error",
	Explanation: `A profile that asks for executors of its own needs dynamic allocation, on YARN, Kubernetes or a standalone cluster. One with only task amounts runs on the default executors, which must then have the GPUs. Its amounts follow the same rules as those in the configuration.

The refusal is an exception in the driver, and leaves nothing in the event log.`,
	Needs: needsLog,
	Run: func(a *verdict.Assessment) []Finding {
		const message = "Spark rejected a resource profile"
		if line, ok := a.App.Sign(evidence.ProfileRefused); ok {
			if strings.Contains(line.Text, "specified in the RDDs") {
				return newFinding(Error, message,
					fix.Intro("Put a shuffle between RDDs with different profiles, or take the larger of each amount:",
						fix.Set("spark.scheduler.resource.profileMergeConflicts", "true")),
					line)
			}
			if a.App.Conf().Local() {
				return newFinding(Error, message, fix.Rewrite("Local mode has no resource profiles: leave withResources out there."), line)
			}
			return newFinding(Error, message,
				fix.Join(
					fix.Intro("A profile with executor requests needs a cluster, and:",
						fix.OneLine(
							fix.Set(spark.KeyDynamicAllocation, "true"),
							fix.Set(dynamicAllocation+"shuffleTracking.enabled", "true"))),
					fix.Action("A barrier stage cannot run with those. For one, give the GPUs to the default executors, and the profile only task requests.")),
				line)
		}
		if line, ok := a.App.Sign(evidence.AmountRefused); ok && hadStarted(a.App) {
			return newFinding(Error, message,
				fix.Action("Give its tasks at most 0.5 of a GPU or a whole number, and no more than its executors have."),
				line)
		}
		return nil
	},
}
