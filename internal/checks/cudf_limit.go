package checks

import (
	"cmp"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

var cudfLimit = failureKind{
	code:  "cudf-limit",
	title: "A column or a batch outgrew cuDF's limits",
	explanation: `cuDF counts in 32 bits. A column holds at most 2,147,483,647 rows or list elements, and in the plugin as many bytes of strings. A GPU with more memory does not help, though some releases report it as a lack of memory.

A scan meets the limit where a file's strings are well compressed. A join or an explode meets it where it multiplies rows, and a window or collect_list where one key has too many.`,
	symptoms: sizeLimits,
}

var sizeLimits = symptoms{
	{
		words: []string{"A single batch is required for this operation", "but cuDF only supports "},
		explain: func(s sighting) advice {
			return advice{
				message: "An operator needs a whole partition in one batch, and that is beyond cuDF's limits",
				steps:   fix.Join(fix.Intro("Make the partitions smaller:", morePartitions(s)), splitLargeKey),
			}
		},
	},
	{
		words: []string{
			"column size limit", "CudfColumnSizeOverflowException", "CUDF String column overflow", "size_type range", "exceeds size_type", "size_type max",
			"size_type overflow", "too large for cudf column", "too large for a cudf column", "not supported over 2GB", "invoked with invalid allocSize -",
			"exceeds cudf::size_type", "exceeds the maximum column size",
			"maximum cudf::size_type", "Maximum join output size exceeded", "Column size cannot be negative",
		},
		explain: columnTooLarge,
	},
}

var splitLargeKey = fix.Rewrite("If one key has most of the rows, no setting splits it: filter it out, or add a second column to the key.")

func columnTooLarge(s sighting) advice {
	const message = "A column outgrew cuDF's limit of 2.1 billion rows, or 2 GiB of strings"
	c := s.conf()
	switch {
	case s.inPython() && !s.fromPlugin():
		return advice{message: message, steps: fix.Rewrite("Give each Python task less data: repartition into more parts, or train with more workers.")}
	case s.thrownInScan():
		const defaultPartition = 128 << 20
		const defaultBatch = 1 << 30
		return advice{
			message: message + ", as a file was read",
			steps: fix.Join(
				fix.Intro("Read less at once:", fix.OneLine(
					fix.Set(spark.KeyScanPartitionSize, quarterOf(bytesOf(c, spark.KeyScanPartitionSize, defaultPartition))),
					fix.Set(spark.KeyReadBatchSize, quarterOf(min(bytesOf(c, spark.KeyReadBatchSize, defaultBatch), defaultBatch))))),
				fix.Upgrade("If one row group is that large, write the file with smaller ones, or try the newest release of the plugin, which splits more by itself.")),
		}
	}
	return advice{
		message: message,
		steps:   fix.Join(fix.Intro("Work on less at once:", fix.OneLine(fix.Set(spark.KeyBatchSize, smallerBatch(s.a)), morePartitions(s))), splitLargeKey),
	}
}

// thrownInScan looks only near the top, as a scan's frames can also lie under the operator that it feeds.
func (s sighting) thrownInScan() bool {
	const near = 6
	for _, frame := range s.Frames[:min(len(s.Frames), near)] {
		if phrases.ContainsAny(frame, "ChunkedReader", "Table.read", "MultiFile", "PartitionReader", "ParquetTableReader", "GpuInputFileName") {
			return true
		}
	}
	return false
}

func quarterOf(bytes int) string { return spark.Size(max(bytes>>22, 1)) }

func morePartitions(s sighting) fix.Steps {
	const defaultPartitions = 200
	now := cmp.Or(int(s.conf().Number(spark.KeyShufflePartitions)), defaultPartitions)
	return fix.Set(spark.KeyShufflePartitions, strconv.Itoa(2*now))
}
