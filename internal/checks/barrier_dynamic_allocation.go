package checks

import (
	"regexp"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var barrierDynamicAllocation = failureKind{
	code:     "barrier-dynamic-allocation",
	title:    "A barrier stage cannot run under dynamic allocation",
	severity: "error; warning where the job got past it, or where only a platform's default or a running job's settings show it",
	explanation: `XGBoost from 1.6.1, cuML and TorchDistributor train in a barrier stage, whose tasks must all start together. Spark refuses such a stage while spark.dynamicAllocation.enabled is true, however many executors there are. EMR and Dataproc turn that on by default, and it cannot be changed in a running session.

The job fails only when it gets to the training. A configuration shows it sooner, if it names such a library's jar or settings, and so does a program that imports one. A job that only predicts is not affected, and can silence the finding.`,
	symptoms:    barrierRefusals,
	evenIfNoted: true,
	fromConf:    barrierLibraryInConf,
}

var barrierRefusal = []string{"BarrierJobRunWithDynamicAllocationException", "Barrier execution mode does not support dynamic resource allocation"}

var barrierRefusals = symptoms{{
	words: barrierRefusal,
	explain: func(s sighting) advice {
		d := advice{message: "Spark refused a barrier stage, because dynamic allocation is on", steps: fixedExecutors(s.a)}
		if s.conf().Get(spark.KeyDynamicAllocation) != "" {
			d.facts = []evidence.Fact{s.conf().Fact(spark.KeyDynamicAllocation)}
		}
		return d
	},
}}

// fixedExecutors also says how many, since YARN and Kubernetes would start only two.
func fixedExecutors(a *verdict.Assessment) fix.Steps {
	c := a.App.Conf()
	off := autoFix(fix.Set(spark.KeyDynamicAllocation, "false"))
	if managerOf(a).LimitsByCores || c.Get(spark.KeyInstances) != "" {
		return off
	}
	return fix.Join(off, fix.Intro("Ask for an executor for each of the training's workers:", fix.Set(spark.KeyInstances, "<workers>")))
}

var (
	barrierLibrary = regexp.MustCompile(`xgboost4j-spark[\w.:-]*|rapids[_-](?:4-spark-)?ml[\w.:-]*`)
	// XGBoost started its workers in an ordinary stage up to 1.6.0.
	xgboostWithoutBarrier = regexp.MustCompile(`^xgboost4j-spark.*[-:](?:0\.\d|1\.[0-5]\.|1\.6\.0)`)
)

func barrierLibraryInConf(a *verdict.Assessment) []Finding {
	c := a.App.Conf()
	// A run that got to its end, or to its training, has shown that it is not affected.
	if c == nil || c.Local() || a.App.Ended || slices.ContainsFunc(a.App.Stages, (*evidence.Stage).IsBarrier) {
		return nil
	}
	library := namedBarrierLibrary(c)
	setting := c.Fact(spark.KeyDynamicAllocation)
	const message = "The job's library trains in a barrier stage, which Spark refuses under dynamic allocation"
	switch service := c.Service(); {
	case !library.Origin.Seen():
	case c.Is(spark.KeyDynamicAllocation, "true") && notYetStarted(a):
		return newFinding(Error, message, fixedExecutors(a), setting, library)
	case c.Is(spark.KeyDynamicAllocation, "true"):
		return newFinding(Warning, message, fixedExecutors(a), setting, library)
	case service.AllocatesDynamically && c.Manager() == spark.YARN && c.Lacks(spark.KeyDynamicAllocation) && notYetStarted(a):
		return newFinding(Warning, message+", and "+service.Title+" turns that on by default", fixedExecutors(a), setting, library)
	}
	return nil
}

func namedBarrierLibrary(c *evidence.Conf) evidence.Fact {
	if c.Library.NeedsBarrier {
		return c.Library.Fact
	}
	for _, key := range slices.Concat(spark.JarKeys, []string{"spark.submit.pyFiles"}) {
		if name := barrierLibrary.FindString(c.Get(key)); name != "" && !xgboostWithoutBarrier.MatchString(name) {
			return describeNaming(c, key, name)
		}
	}
	if keys := slices.Concat(c.Keys("spark.rapids.ml."), c.Keys("spark.scheduler.barrier."), c.Keys("spark.barrier.")); keys != nil {
		return c.Fact(keys[0])
	}
	return evidence.Fact{}
}
