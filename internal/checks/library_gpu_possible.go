package checks

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var libraryGPUPossible = &Check{
	Code:     "library-gpu-possible",
	Title:    "A training library ran, and nothing says on which device",
	Severity: "info",
	Explanation: `XGBoost, PyTorch and other libraries use GPUs by themselves, and their stages look the same in an event log on either device. Where a GPU was within their reach and the answer could change the verdict, the verdict is unknown.

A cuML fit always runs on the GPU. XGBoost says which device it uses in each executor's stderr. For the rest, only samples of the GPUs tell.`,
	Needs: needsEvents,
	Run: func(a *verdict.Assessment) []Finding {
		stages := slices.DeleteFunc(a.StagesOf(verdict.Library), func(s *verdict.Stage) bool {
			return s.Device != plan.Unknown && s.TimeOn(plan.Unknown) == 0 || s.Started == 0
		})
		// A build for the CPU has a finding of its own.
		if len(stages) == 0 || a.App.Shows(evidence.LibraryIsCPUBuild) {
			return nil
		}
		top := costliest(stages)
		steps := fix.Action("Sample the GPUs while it trains: check it on an executor's host, run `gpudoctor agent` or `record` on each, or watch nvidia-smi.")
		if top.Code.Caller == evidence.XGBoost {
			steps = fix.Action("Add an executor's stderr to this check: XGBoost logs its device there. It uses a GPU only with device=cuda.")
		}
		found := newFinding(Info, "Nothing says which device ran "+a.LibraryName(plan.Unknown),
			steps,
			evidence.Fact{Text: nameStages(stages) + ": " + spark.ShownCall(top.Code.Name), Origin: top.Origin})
		return withShareOfStages(found, a, stages)
	},
}
