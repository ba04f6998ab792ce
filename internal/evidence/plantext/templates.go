package plantext

import (
	"hash/maphash"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// templates know again a plan that differs from an earlier one only in the names of its columns. If none of that one's
// operators kept its names, the same Works do for both, and the later one need not be parsed.
type templates struct {
	works map[uint64][]*evidence.Work
	// size counts all those Works.
	size int
	// numbers has the columns of the current plan by their hashes, in the order in which they came.
	numbers map[uint64]uint64
}

// maxTemplateWorks is how many Works are kept. Past it, the templates start afresh.
const maxTemplateWorks = 50_000

func (t *templates) add(key uint64, works []*evidence.Work) {
	if t.works == nil || t.size > maxTemplateWorks {
		t.works = map[uint64][]*evidence.Work{}
		t.size = 0
	}
	t.works[key] = works
	t.size += len(works)
}

// templateKey hashes all that the current plan's operators are read from, with a number in the place of each column's name.
func (r *Reader) templateKey() (key uint64) {
	// To empty a map takes as long as it ever was large.
	const fewColumns = 256
	t := &r.templates
	if t.numbers == nil || len(t.numbers) > fewColumns {
		t.numbers = map[uint64]uint64{}
	}
	clear(t.numbers)
	for _, n := range r.needed {
		key = mix(mix(key, maphash.String(seed, n.Name)), bitsOf(n.isKept))
		for i, child := range n.Children {
			key = mix(mix(key, uint64(r.operatorBelow(r.child(n, i)).order)), bitsOf(isSubquery(child.Name))) //nolint:gosec // It is not negative.
		}
		key = t.addText(t.addText(key, string(r.textOf(n))), n.schema)
	}
	return key
}

// addText takes for a column's name a word before "#", and one before ":" at the top level of a schema.
func (t *templates) addText(key uint64, text string) uint64 {
	done := 0
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c > '>' || c < '#':
		case c == '<' && (depth > 0 || strings.HasSuffix(text[:i], "struct")):
			depth++
		case c == '>':
			depth = max(depth-1, 0)
		case c == '#', c == ':' && depth == 1:
			from := i
			for from > done && isWordByte(text[from-1]) {
				from--
			}
			if name := text[from:i]; !hasMeaning(name) {
				key = mix(mix(key, maphash.String(seed, text[done:from])), t.numberOf(name))
				done = i
			}
		}
	}
	return mix(key, maphash.String(seed, text[done:]))
}

func (t *templates) numberOf(name string) uint64 {
	hash := maphash.String(seed, name)
	number, known := t.numbers[hash]
	if !known {
		number = uint64(len(t.numbers))
		t.numbers[hash] = number
	}
	return number
}

// hasMeaning is true of the names that the parser treats unlike others: that of a Range's column, those of the files'
// metadata, of subqueries and of lambdas' variables, and any that looks like a try_ function.
func hasMeaning(name string) bool {
	if strings.Contains(name, "_") {
		return name[0] == '_' || strings.HasPrefix(name, "file_") || strings.HasPrefix(name, "lambda_") || strings.Contains(name, "try_")
	}
	return name == "" || name == "id" || name == "subquery"
}
