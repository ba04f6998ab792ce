package evidence

import (
	"hash/crc32"
	"iter"
	"slices"
	"strings"
)

// Words is the set of words and attribute ids (name#12) in some plan text, hashed and sorted. The plugin's explain
// output names no query, so these are what ties it to one.
type Words []uint32

// attribute marks the hash of an attribute id.
const attribute = 1 << 31

// WordsOf splits text into its Words.
func WordsOf(text string) Words {
	words := make(Words, 0, 64)
	for word, rest := nextWord(text, inAttribute); word != ""; word, rest = nextWord(rest, inAttribute) {
		name, id, _ := strings.Cut(word, "#")
		if name != "" {
			words = append(words, checksum(0, name)&^attribute)
		}
		if id != "" {
			words = append(words, checksum(0, id)|attribute)
		}
	}
	slices.Sort(words)
	return append(Words(nil), slices.Compact(words)...)
}

// The kinds of word, each of which has the bytes of the one before.
const (
	// inPlainWord are letters, digits and all beyond ASCII.
	inPlainWord = 1 << iota
	// inName is "_" too, and inAttribute "#".
	inName
	inAttribute
)

// wordKinds says in what kinds of word a byte can be.
var wordKinds = func() (kinds [256]uint8) {
	for c := range kinds {
		if c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
			kinds[c] = inPlainWord | inName | inAttribute
		}
	}
	kinds['_'] = inName | inAttribute
	kinds['#'] = inAttribute
	return kinds
}()

// nextWord returns the first word of a kind, or "", and what is after it.
func nextWord(text string, kind uint8) (word, rest string) {
	start := 0
	for start < len(text) && wordKinds[text[start]]&kind == 0 {
		start++
	}
	end := start
	for end < len(text) && wordKinds[text[end]]&kind != 0 {
		end++
	}
	return text[start:end], text[end:]
}

// checksum is crc32.Update, which would copy each word to the heap.
func checksum(sum uint32, word string) uint32 {
	table := crc32.IEEETable
	sum = ^sum
	for i := range len(word) {
		sum = table[byte(sum)^word[i]] ^ sum>>8 //nolint:gosec // The low byte is meant.
	}
	return ^sum
}

// ShapeHash is a hash of a text's words, but for those that look like numbers or ids.
func ShapeHash(text string) (sum uint32) {
	for word, rest := nextWord(text, inPlainWord); word != ""; word, rest = nextWord(rest, inPlainWord) {
		if word[0]-'0' > 9 && (len(word) < 4 || !isHexadecimal(word)) {
			sum = checksum(sum, word)
		}
	}
	return sum
}

func isHexadecimal(word string) bool {
	for i := range len(word) {
		if word[i]-'0' > 9 && word[i]-'a' > 'f'-'a' {
			return false
		}
	}
	return true
}

// Attributes yields the hashes of the attribute ids.
func (w Words) Attributes() iter.Seq[uint32] {
	return slices.Values(w[len(w.Names()):])
}

// Names leaves out the attribute ids.
func (w Words) Names() Words {
	first, _ := slices.BinarySearch(w, attribute)
	return w[:first]
}

// Similarity is the share of the words in either set that are in both.
func (w Words) Similarity(other Words) float64 {
	shared := 0
	for i, j := 0, 0; i < len(w) && j < len(other); {
		switch {
		case w[i] < other[j]:
			i++
		case w[i] > other[j]:
			j++
		default:
			shared++
			i++
			j++
		}
	}
	if shared == 0 {
		return 0
	}
	return float64(shared) / float64(len(w)+len(other)-shared)
}

// Terms are hashes of two sets of words in plan text: its functions and the types that it casts to, and its columns.
type Terms struct{ Calls, Columns uint32 }

// TermsOf takes the words before "(", after a cast's "as", and before "#". Literals are not quoted in plan text, so
// they can only be left out by picking what is none.
func TermsOf(text string) Terms {
	calls := make([]uint32, 0, 32)
	columns := make([]uint32, 0, 32)
	start := 0
	for i := range len(text) {
		switch c := text[i]; {
		case wordKinds[c]&inName != 0:
			continue
		case start == i:
		case c == '#':
			columns = append(columns, ShapeHash(text[start:i]))
		case c == '(', strings.HasSuffix(text[:start], " as "):
			calls = append(calls, ShapeHash(text[start:i]))
		}
		start = i + 1
	}
	return Terms{sumOfSet(calls), sumOfSet(columns)}
}

func sumOfSet(hashes []uint32) (sum uint32) {
	slices.Sort(hashes)
	for _, hash := range slices.Compact(hashes) {
		sum += hash
	}
	return sum
}

// HasGPUName reports whether the plugin made a node or scope, be it only a transition. Only the start of a name
// tells: the rest can be the user's table.
func HasGPUName(name string) bool {
	return strings.HasPrefix(name, "Gpu") || strings.HasPrefix(name, "Execute Gpu")
}
