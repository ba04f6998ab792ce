package phrases

import (
	"slices"
	"strings"
)

// ContainsAny is for a few phrases, which need no Set.
func ContainsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
