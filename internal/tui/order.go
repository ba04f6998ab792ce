package tui

import (
	"cmp"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/report"
)

// natural puts node9 before node10.
func natural(a, b string) int {
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	return cmp.Or(strings.Compare(stem(a), stem(b)), len(a)-len(b), strings.Compare(a, b))
}

// descending orders rows by a figure, the largest first, and then by another.
func descending[T any, N cmp.Ordered](figure func(T) N, tie func(T) int) func(a, b T) int {
	return func(a, b T) int {
		if by := cmp.Compare(figure(b), figure(a)); by != 0 {
			return by
		}
		return tie(b) - tie(a)
	}
}

// worstFirst is a figure for descending that puts the lowest share first, and the unknown last.
func worstFirst(p *report.Percent) float64 {
	if p == nil {
		return -101
	}
	return -float64(*p)
}
