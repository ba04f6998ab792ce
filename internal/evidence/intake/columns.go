package intake

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// sureColumns returns the columns that a node lists where no literal can stand: a scan's output, and what a GPU operator
// hands to the CPU bridge.
func sureColumns(name, text string, hasBridge bool) (columns []evidence.ColumnID) {
	var lists []string
	switch {
	case hasBridge:
		lists = strings.Split(text, "gpuInputs=[")[1:]
	case strings.Contains(name, "Scan"):
		_, list, _ := strings.Cut(text, "[")
		lists = []string{list}
	}
	for _, list := range lists {
		// A bridge's input may be a call, whose arguments prove nothing.
		if end := strings.IndexAny(list, "]("); end >= 0 {
			list = list[:end]
		}
		for column := range strings.SplitSeq(list, ",") {
			columns = append(columns, evidence.ColumnIDOf(strings.TrimSpace(column)))
		}
	}
	return columns
}
