package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/verdict"
)

// gpuEstimators are the MLlib estimators for which spark-rapids-ml has a counterpart.
var gpuEstimators = []string{
	"KMeans", "LinearRegression", "LogisticRegression", "PCA", "RandomForestClassifier", "RandomForestRegressor",
}

var rddWorkload = &Check{
	Code:     "rdd-workload",
	Title:    "Much of the job is RDD code, which the plugin cannot accelerate",
	Severity: fmt.Sprintf("from %d%% of task time: warning where the plugin is configured or executors ask for GPUs; otherwise info", rddShare),
	Explanation: `The plugin replaces SQL and DataFrame operators, and nothing else. RDD code runs on the CPU whatever is configured, and so does MLlib, which is RDD code behind a DataFrame interface.

File listing and schema inference are set-up, and are not counted.`,
	Needs: needsEvents,
	Run: func(a *verdict.Assessment) []Finding {
		stages := a.StagesOf(verdict.RDD)
		share := a.Time.Share(verdict.TimeOf(stages))
		if share < rddShare {
			return nil
		}
		severity := Info
		if a.Plugin.Configured.Origin.Seen() || a.App.Conf().GPURequest("executor") != "" {
			severity = Warning
		}
		top := costliest(stages)
		what, fix := top.Code.Name, "Rewrite it with DataFrames, or run it on executors with no GPU."
		if top.Code.Caller == evidence.MLlib {
			estimator := top.Code.Estimator
			for _, s := range stages {
				estimator = cmp.Or(estimator, s.Code.Estimator)
			}
			what += ", in MLlib"
			fix = "MLlib never uses a GPU. See whether spark-rapids-ml or XGBoost has the algorithm, or run it on executors with no GPU."
			if estimator != "" {
				what += " " + estimator
			}
			if slices.Contains(gpuEstimators, estimator) {
				fix = "spark-rapids-ml has a GPU " + estimator + " for PySpark, with the same interface."
			}
		}
		return costing(one(severity, "The plugin cannot help with RDD code", fix, evidence.Fact{Text: nameStages(stages) + ": " + what, Origin: top.Origin}), share)
	},
}
