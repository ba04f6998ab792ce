package program

import (
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Each has a field's name or number, and then how it is to be formatted.
var (
	braceField   = lazy.Regexp(`\{\{|\}\}|\{(\w*)([^{}]*)\}`)
	percentField = lazy.Regexp(`%%|%(?:\((\w+)\))?([-+#\d.]*)[sdirf]`)
)

// fill is Python's str.format, or its % operator.
func fill(template value, field lazy.Pattern, args arguments) value {
	var pieces []value
	literal := func(text string) {
		piece := template
		piece.text = text
		pieces = append(pieces, piece)
	}
	done := 0
	next := 0
	for _, m := range field().FindAllStringSubmatchIndex(template.text, -1) {
		literal(template.text[done:m[0]])
		done = m[1]
		if m[4] < 0 {
			// A doubled sign stands for one.
			literal(template.text[m[0] : m[0]+1])
			continue
		}
		name := template.text[max(m[2], 0):max(m[3], 0)]
		if name == "" {
			name = strconv.Itoa(next)
			next++
		}
		var v value
		if m[4] == m[5] && !args.spread {
			place, err := strconv.Atoi(name)
			if err != nil {
				place = len(args.positional)
			}
			v, _ = args.get(place, name)
		}
		pieces = append(pieces, v)
	}
	literal(template.text[done:])
	return concatenate(pieces)
}
