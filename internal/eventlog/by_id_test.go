package eventlog

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestByIDAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var got byID[int]
	want := map[int]*int{}
	for range 20_000 {
		id := []int{0, -40, math.MaxInt - 80}[random.IntN(3)] + random.IntN(80)
		switch random.IntN(4) {
		case 0:
			want[id] = new(id)
			got.set(id, want[id])
		case 1:
			got.forget(id, want[id])
			delete(want, id)
		case 2:
			got.forget(id, new(id))
		}
		if got.get(id) != want[id] {
			t.Fatalf("for the id %d, got %v, want %v", id, got.get(id), want[id])
		}
	}
	for id, value := range want {
		got.forget(id, value)
	}
	if len(got.pages) != 0 {
		t.Errorf("%d pages are left with no id", len(got.pages))
	}
}
