package plantext

import (
	"hash/maphash"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// mix is a short name, as its calls nest.
func mix(sum, value uint64) uint64 { return evidence.CombineHash(sum, value) }

func bitsOf(flags ...bool) (set uint64) {
	for i, flag := range flags {
		if flag {
			set |= 1 << i
		}
	}
	return set
}

// A detail is how much a hash takes in.
type detail int

const (
	onlyShape detail = iota
	allButColumnNames
	everything
)

func hashWork(w *evidence.Work, of detail) uint64 {
	sum := mix(mix(maphash.String(seed, w.Operator), maphash.String(seed, w.Variant)), maphash.String(seed, w.Codec))
	sum = mix(sum, bitsOf(w.Incomplete, w.BuildsLeft))
	for _, terms := range [][]*evidence.Term{w.Input, w.Output, w.Terms, w.Keys} {
		sum = mix(sum, hashTerms(terms, of))
	}
	if w.Condition != nil {
		sum = mix(sum, hashTerm(w.Condition, of))
	}
	return sum
}

// hashTerms takes their shape as a set: a loop may add a column in each round.
func hashTerms(terms []*evidence.Term, of detail) (sum uint64) {
	if of != onlyShape {
		for _, t := range terms {
			sum = mix(sum, hashTerm(t, of))
		}
		return sum
	}
	hashes := make([]uint64, 0, 32)
	for _, t := range terms {
		hashes = append(hashes, hashTerm(t, of))
	}
	slices.Sort(hashes)
	for _, hash := range slices.Compact(hashes) {
		sum += hash
	}
	return sum
}

func hashTerm(t *evidence.Term, of detail) uint64 {
	sum := mix(maphash.String(seed, t.Class), bitsOf(t.Unsure, t.Unusual, t.Qualified))
	switch {
	case of == allButColumnNames && t.Class == evidence.ColumnClass:
		sum = mix(sum, hashType(t.Type, true))
	case of != onlyShape:
		sum = mix(mix(mix(sum, maphash.String(seed, t.Name)), maphash.String(seed, t.Value)), hashType(t.Type, true))
	case t.IsLiteral():
	case t.Class == evidence.ColumnClass:
		sum = mix(sum, hashType(t.Type, false))
	default:
		sum = mix(mix(sum, maphash.String(seed, t.Value)), hashType(t.Type, false))
	}
	for _, argument := range t.Arguments {
		sum = mix(sum, hashTerm(argument, of))
		if of != onlyShape || !argument.IsLiteral() {
			continue
		}
		if spark.PatternOf(t.Class).Kind == spark.Regexp {
			sum = mix(sum, punctuationOf(argument.Value))
		} else {
			sum = mix(sum, maphash.String(seed, argument.Value))
		}
	}
	return sum
}

func hashType(t *spark.Type, names bool) uint64 {
	sum := mix(uint64(t.Kinds), uint64(t.Precision)) //nolint:gosec // It is not negative.
	if names {
		sum = mix(sum, maphash.String(seed, t.Name))
	}
	for _, field := range t.Fields {
		sum = mix(sum, hashType(field.Type, names))
		if names {
			sum = mix(sum, maphash.String(seed, field.Name))
		}
	}
	return sum
}

// punctuationOf hashes the syntax of a regular expression. Its words can come from the data.
func punctuationOf(pattern string) (sum uint64) {
	for i := range len(pattern) {
		c := pattern[i]
		if !isWordByte(c) || i > 0 && (pattern[i-1] == '\\' || pattern[i-1] == '?') {
			sum = mix(sum, uint64(c))
		}
	}
	return sum
}
