package lists_test

import (
	"slices"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/lists"
)

func TestAppendNewKeepsTheFirstOfEach(t *testing.T) {
	if got, want := lists.AppendNew([]int{2, 1}, 3, 1, 3), []int{2, 1, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
