package sparklog

import "strings"

// A stream logs the first two around each micro-batch, at level INFO.
const (
	batchBegins = "Committed offsets for batch "
	batchEnds   = "Streaming query made progress"
	streamDies  = "] terminated with error"
	streamStops = "] was stopped"
)

// openBatches counts the micro-batches that are running. Their lines do not say whose they are.
type openBatches int

func (n *openBatches) line(text string) {
	if strings.Contains(text, batchBegins) {
		*n++
	} else {
		*n = max(*n-1, 0)
	}
}
