package sparklog

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestEveryPhraseIsFoundWhereverItStands(t *testing.T) {
	for i, c := range phraseIndex().entries {
		if c.signature != nil && i > math.MaxUint8 {
			t.Fatalf("got a signature in place %d, want all places to fit in a byte", i)
		}
		for text, want := range map[string]bool{
			c.phrase: true, "x" + c.phrase: true, "xy" + c.phrase + "z": true, c.phrase[:3] + c.phrase: true, c.phrase[:len(c.phrase)-1]: false, c.phrase[1:]: false,
		} {
			l := line{scanned: &scanned{}}
			phraseIndex().find(l.scanned, text)
			if (l.is(c.topic) || c.signature != nil && strings.IndexByte(l.signatures, byte(i)) >= 0) != want && (want || c.signature != nil) {
				t.Errorf("%q in %q: want %v", c.phrase, text, want)
			}
		}
	}
}

func FuzzFindVerdict(f *testing.F) {
	f.Add(" GPU('will run on GPU') cannot run on GPU because it could run on GPU")
	f.Add(" a will run on GPU via CPU bridge because GPUGPU")
	f.Add("NOT EVALUATED FOR GPU YET could not block GPU acceleration")
	f.Add("run on GPU")
	f.Fuzz(func(t *testing.T, text string) {
		want := [2]int{-1, 0}
		for _, verdict := range slices.Backward(verdicts) {
			if at := strings.Index(text, verdict); at >= 0 {
				want = [2]int{at, at + len(verdict)}
			}
		}
		if from, to := findVerdict(text); [2]int{from, to} != want {
			t.Errorf("got %d to %d, want %v", from, to, want)
		}
	})
}
