package sparkconf

import (
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// quoted is a string for JSON, and so for YAML too.
func quoted(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	// A string can always be encoded.
	_ = encoder.Encode(text)
	return strings.TrimSpace(out.String())
}

var plainKey = lazy.Regexp(`^[\w./-]+(?::[\w./-]+)?$`)

// writeField writes a setting as a field of a JSON or YAML map.
func writeField(d *Document, e entry) string {
	key := d.keyPrefix + e.Key
	if d.inJSON {
		return quoted(key) + ": " + quoted(e.Value)
	}
	return quotedUnlessPlain(key) + ": " + quoted(e.Value)
}

// writeFields writes the map of settings under its heading, which is all that a correction changes of the file.
func writeFields(d *Document) string {
	return d.inItsSyntax(underHeading(d.heading, d.lines()))
}

func writeClassification(d *Document) string {
	name := "Classification"
	// EMR on EKS takes no capitals.
	if !strings.HasSuffix(d.heading, "Properties") {
		name = "classification"
	}
	return d.inItsSyntax(name + ": \"spark-defaults\"\n" + underHeading(d.heading, d.lines()))
}

func underHeading(heading string, lines []string) string {
	switch {
	case heading == "":
		return strings.Join(lines, "\n")
	case lines == nil:
		return quotedUnlessPlain(heading) + ": {}"
	}
	return quotedUnlessPlain(heading) + ":\n  " + strings.Join(lines, "\n  ")
}

func quotedUnlessPlain(key string) string {
	if plainKey().MatchString(key) {
		return key
	}
	return quoted(key)
}

// inItsSyntax turns YAML into JSON for a document that was written in that.
func (d *Document) inItsSyntax(text string) string {
	if !d.inJSON {
		return text
	}
	roots, err := decodeTrees(text)
	if err != nil || roots == nil {
		return text
	}
	return asJSON(roots[0], "")
}

// asJSON keeps the fields' order, which a Go map would lose.
func asJSON(n *yaml.Node, indent string) string {
	var items []string
	switch {
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			items = append(items, asJSON(item, indent))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case n.Kind == yaml.MappingNode:
		for _, f := range pairs(n) {
			items = append(items, "\n  "+indent+quoted(f.key.Value)+": "+asJSON(f.value, indent+"  "))
		}
		return "{" + strings.Join(items, ",") + "\n" + indent + "}"
	case n.Tag == "!!int":
		return n.Value
	}
	return quoted(n.Value)
}
