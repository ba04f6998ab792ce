package checks

import (
	"fmt"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var inputBound = &Check{
	Code:     "input-bound",
	Title:    "GPU stages spend their time reading files",
	Severity: boundSeverity,
	Explanation: `Before the GPU can decode a file, the CPU must fetch its footer, pick its row groups and copy them into memory. A faster GPU shortens none of that. On object stores the time is mostly latency, which more requests at once hide, and fewer, larger files avoid.

The time is the scans' own metrics. Choosing row groups is timed only with spark.rapids.sql.metrics.level=DEBUG, so the share can be higher than it shows.`,
	Needs: needsEvents,
	OnTime: func(a *verdict.Assessment, t *timing.Timing) []Finding {
		return boundByFinding(a, t, timing.Input, "reading input", func(worst *verdict.Stage) fix.Steps { return readFaster(a, worst) })
	},
}

func readFaster(a *verdict.Assessment, s *verdict.Stage) fix.Steps {
	const (
		keyReader      = "spark.rapids.sql.format.parquet.reader.type"
		defaultThreads = 20
		// These follow the advice of NVIDIA's AutoTuner for cloud storage.
		mostThreads    = 80
		threadsPerCore = 5
	)
	c := a.App.Conf()
	less := "Read less: select fewer columns, filter on partition columns, and compact small files."
	if s.InputBytes > 0 && s.Ended > 0 {
		less = fmt.Sprintf("A task reads %s. Select fewer columns, filter on partitions, compact small files.", human.Bytes(s.InputBytes/int64(s.Ended)))
	}
	switch {
	case s.HasScope("GpuScan csv", "GpuScan json"):
		return fix.Rewrite("Store the data as Parquet or ORC, of which only the columns and row groups in use are read.")
	case !s.HasScope("GpuScan", "GpuBatchScan"):
		return fix.Join(fix.Action("The scan itself is on the CPU: cure that fallback first."), fix.Rewrite(less))
	}
	var settings fix.Steps
	if c.Is(keyReader, "PERFILE") {
		settings = fix.Set(keyReader, "AUTO")
	}
	// Before 22.08 each format had a key of its own.
	if !olderThan(a, "22.08") {
		cores := verdict.ShapeOf(verdict.Shapes(a.App), s.Profile).Cores
		settings = fix.OneLine(settings, raise(c, spark.KeyFileThreads, max(defaultThreads, cores), min(max(threadsPerCore*cores, defaultThreads), mostThreads)))
	}
	if settings == nil {
		return fix.Rewrite(less)
	}
	return fix.Join(fix.Intro("Fetch more files at once:", settings), fix.Rewrite(less))
}
