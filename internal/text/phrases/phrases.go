// Package phrases finds which of some hundred phrases a text has, in one pass over it.
//
// Each phrase has an anchor, which is its rarest few bytes. The pass is a shift-or search on every other pair of bytes.
// Anchors are put into eight groups, and a table says for each pair which groups it rules out from ending at each of the
// next eight places. The few places that are left are looked at in full.
package phrases

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
)

// Shortest is the least length of a phrase.
const Shortest = 4

const (
	groups = 8
	// reach is how many bytes an anchor has, if its phrase is as long.
	reach = 8
	// A pair is known by its first byte, and the low bits of its second.
	pairs = 1 << 13
	slots = 1 << 12
)

// Set is safe for any number of goroutines.
type Set struct {
	// rulesOut has a byte for each place, and in that a bit for each group.
	rulesOut [pairs]uint64
	// slots has places in buckets, by a hash of an anchor's last bytes.
	slots   [slots]uint16
	buckets [][]entry
}

type entry struct {
	phrase           string
	index, anchorEnd int
}

// NewSet panics on a phrase that is too short.
func NewSet(phrases []string) *Set {
	s := &Set{buckets: [][]entry{nil}}
	var anchors []string
	for i, phrase := range phrases {
		end := anchorEnd(phrase)
		slot := &s.slots[slotOf(phrase[:end])]
		if *slot == 0 {
			*slot = uint16(len(s.buckets)) //nolint:gosec // There are no more buckets than slots.
			s.buckets = append(s.buckets, nil)
		}
		s.buckets[*slot] = append(s.buckets[*slot], entry{phrase: phrase, index: i, anchorEnd: end})
		anchors = append(anchors, phrase[max(end-reach, 0):end])
	}
	// Like anchors let less pass in one group than unlike ones do.
	slices.Sort(anchors)
	anchors = slices.Compact(anchors)
	var allows [pairs]uint64
	var allowsAny uint64
	for i, anchor := range anchors {
		group := 2 + i*(groups-2)/len(anchors)
		// A short anchor lets more pass, so those have two groups to themselves.
		if len(anchor) < reach {
			group = min(len(anchor)-Shortest, 1)
		}
		allowsAny |= allow(&allows, anchor, group)
	}
	for pair := range s.rulesOut {
		s.rulesOut[pair] = ^(allows[pair] | allowsAny)
	}
	return s
}

// commonBytes are those of English text, the most common first.
const commonBytes = " etaoinsrlcdupmhgkfb"

// anchorEnd passes over what stands before ": ". In a log, that is a logger's name, which many other lines have.
func anchorEnd(phrase string) int {
	best := len(phrase)
	most := -1
	for end := max(strings.Index(phrase, ": "), 0) + reach; end <= len(phrase); end++ {
		rarity := 0
		for _, c := range strings.ToLower(phrase[end-reach : end]) {
			rarity += cmp.Or(strings.IndexRune(commonBytes, c)+1, len(commonBytes))
		}
		if rarity > most {
			best = end
			most = rarity
		}
	}
	return best
}

// allow marks the pairs that can stand at each distance from an anchor's end. It returns the marks that hold for any pair.
func allow(allows *[pairs]uint64, phrase string, group int) (forAny uint64) {
	for distance := range reach {
		mark := uint64(1) << (groups*distance + group)
		switch at := len(phrase) - 1 - distance; {
		case at < -1:
			forAny |= mark
		case at == -1:
			for first := range 256 {
				allows[(first|int(phrase[0])<<8)%pairs] |= mark
			}
		case distance == 0:
			for second := range pairs >> 8 {
				allows[int(phrase[at])|second<<8] |= mark
			}
		default:
			allows[(int(phrase[at])|int(phrase[at+1])<<8)%pairs] |= mark
		}
	}
	return forAny
}

func slotOf(text string) uint32 {
	const golden = 0x9E3779B1
	end := text[len(text)-Shortest:]
	return (uint32(end[0]) | uint32(end[1])<<8 | uint32(end[2])<<16 | uint32(end[3])<<24) * golden >> 20
}

// AppendFound appends the index of a phrase for each place at which the text has one.
func (s *Set) AppendFound(found []int, text string) []int {
	// No anchor ends at the first few places.
	carried := uint64(1)<<(groups*(Shortest-1)) - 1
	for at := 0; at < len(text); at += 8 {
		var word uint64
		if rest := text[at:]; len(rest) >= 8 {
			word = firstWord(rest)
		} else {
			word = lastWord(text, len(rest))
		}
		a := s.rulesOut[word%pairs]
		b := s.rulesOut[word>>16%pairs]
		c := s.rulesOut[word>>32%pairs]
		d := s.rulesOut[word>>48%pairs]
		possible := ^(carried | a | b<<16 | c<<32 | d<<48)
		carried = b>>48 | c>>32 | d>>16
		if possible != 0 {
			found = s.appendEndingAt(found, text, at, possible)
		}
	}
	return found
}

func firstWord(t string) uint64 {
	_ = t[7]
	return uint64(t[0]) | uint64(t[1])<<8 | uint64(t[2])<<16 | uint64(t[3])<<24 | uint64(t[4])<<32 | uint64(t[5])<<40 | uint64(t[6])<<48 | uint64(t[7])<<56
}

// lastWord has so many of the text's last bytes, and zeros after them.
func lastWord(text string, count int) (word uint64) {
	if len(text) >= 8 {
		return firstWord(text[len(text)-8:]) >> (8 * (8 - count))
	}
	for i := range len(text) {
		word |= uint64(text[i]) << (8 * i)
	}
	return word
}

func (s *Set) appendEndingAt(found []int, text string, at int, possible uint64) []int {
	for possible != 0 {
		place := bits.TrailingZeros64(possible) / groups
		possible &^= 0xff << (groups * place)
		end := at + place + 1
		if end > len(text) {
			continue
		}
		for _, e := range s.buckets[s.slots[slotOf(text[:end])]] {
			if end >= e.anchorEnd && strings.HasPrefix(text[end-e.anchorEnd:], e.phrase) {
				found = append(found, e.index)
			}
		}
	}
	return found
}
