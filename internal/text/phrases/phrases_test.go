package phrases_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

func TestEachPlaceOfEachPhraseIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Few letters make many near misses. Some differ only in the bits that the table does not know.
	const letters = "abA: \x00\xe1"
	textOf := func(length int) string {
		text := make([]byte, length)
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	for range 200 {
		var list []string
		for range 1 + random.IntN(20) {
			list = append(list, textOf(phrases.Shortest+random.IntN(12)))
		}
		set := phrases.NewSet(list)
		for range 50 {
			phrase := list[random.IntN(len(list))]
			text := textOf(random.IntN(10)) + phrase[random.IntN(2):len(phrase)-random.IntN(2)] + textOf(random.IntN(3)*random.IntN(10))
			var want []int
			for i, each := range list {
				for at := range len(text) {
					if strings.HasPrefix(text[at:], each) {
						want = append(want, i)
					}
				}
			}
			got := set.AppendFound(nil, text)
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Fatalf("of %q in %q: got %v, want %v", list, text, got, want)
			}
		}
	}
}
