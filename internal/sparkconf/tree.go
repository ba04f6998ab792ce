package sparkconf

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

var (
	// Between braces YAML takes a variable's own for the start of a map, so they are hidden while it parses.
	bracedVariable = lazy.Regexp(`\$\{[^{}\n"]*\}|\{\{[^{}\n]*\}\}|\$\([^()\n"]*\)`)
	hideSyntax     = strings.NewReplacer("{", "\ue010", "}", "\ue011", ",", "\ue012", ":", "\ue013", "[", "\ue014", "]", "\ue015", "#", "\ue016", `"`, "\ue017")
	showSyntax     = strings.NewReplacer("\ue010", "{", "\ue011", "}", "\ue012", ",", "\ue013", ":", "\ue014", "[", "\ue015", "]", "\ue016", "#", "\ue017", `"`)

	// A notebook on Livy has this line before its session's JSON.
	configureMagic = lazy.Regexp(`^(\s*)%%configure(?: +-\w+)*`)

	// These are JSON, or what people leave in it, and no YAML.
	slashComment = lazy.Regexp(`(?m)(^|["\d,{}\[\]][ \t])[ \t]*//[^"\n]*$|^[ \t]*//.*$`)
	surrogate    = lazy.Regexp(`\\u[dD][89a-fA-F][0-9a-fA-F]{2}`)
	startsAsJSON = lazy.Regexp(`^(?:\s|(?://|#).*\n)*[\[{"]`)
)

// parseTrees returns the documents of a YAML or JSON text. It also takes a piece that was cut out of a JSON file.
func parseTrees(text string) ([]*yaml.Node, error) {
	// A web page has a no-break space where YAML needs a plain one.
	text = strings.ReplaceAll(text, "\u00a0", " ")
	text = configureMagic().ReplaceAllString(text, "$1")
	text = bracedVariable().ReplaceAllStringFunc(fence().ReplaceAllString(text, ""), hideSyntax.Replace)
	if !startsAsJSON().MatchString(text) {
		return decodeTrees(text)
	}
	text = slashComment().ReplaceAllString(text, "$1")
	text = surrogate().ReplaceAllString(strings.NewReplacer("\t", " ", `\\`, `\\`, `\/`, "/").Replace(text), `\ufffd`)
	roots, err := decodeTrees(text)
	if err == nil {
		return roots, nil
	}
	whole := "[" + text + "\n]"
	if strings.HasPrefix(strings.TrimSpace(text), `"`) {
		whole = "{" + text + "\n}"
	}
	if roots, stillErr := decodeTrees(whole); stillErr == nil {
		return roots, nil
	}
	return nil, err
}

func decodeTrees(text string) (roots []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var file yaml.Node
		if err := decoder.Decode(&file); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, fmt.Errorf("it is not valid JSON or YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		eachNode(&file, func(n *yaml.Node) { n.Value = showSyntax.Replace(n.Value) })
		roots = append(roots, file.Content...)
	}
}

const maxNodes = 200_000

var errTooManyNodes = fmt.Errorf("it has more than the limit of %d keys and values, with those that its aliases repeat", maxNodes)

// expandedSize counts nodes with each alias written out, up to just past the limit. Aliases can double it with each line.
func expandedSize(n *yaml.Node, known map[*yaml.Node]int) int {
	n = resolved(n)
	if size, ok := known[n]; ok {
		return size
	}
	// So it stays for a node that contains itself.
	known[n] = maxNodes + 1
	size := 1 + len(n.Value)/64
	for _, child := range n.Content {
		size = min(size+expandedSize(child, known), maxNodes+1)
	}
	known[n] = size
	return size
}

func eachNode(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		eachNode(child, visit)
	}
}

// field follows a dotted path. It returns an empty node for one that leads nowhere.
func field(n *yaml.Node, path string) *yaml.Node {
	for name := range strings.SplitSeq(path, ".") {
		next := &yaml.Node{}
		for _, pair := range pairs(n) {
			if sameName(pair.key.Value, name) {
				next = pair.value
			}
		}
		n = next
	}
	return n
}

// sameName ignores case and underscores, as an API's field is ReleaseLabel, releaseLabel or release_label by the tool.
func sameName(written, name string) bool {
	return strings.EqualFold(strings.ReplaceAll(written, "_", ""), strings.ReplaceAll(name, "_", ""))
}

func has(n *yaml.Node, path string) bool { return field(n, path).Kind != 0 }

type pair struct{ key, value *yaml.Node }

// pairs returns a map's keys and values, after those that it merges in with << and does not replace.
func pairs(n *yaml.Node) []pair { return pairsOnce(n, map[*yaml.Node]bool{}) }

func pairsOnce(n *yaml.Node, seen map[*yaml.Node]bool) (all []pair) {
	if seen[n] || n.Kind != yaml.MappingNode {
		return nil
	}
	seen[n] = true
	var own, merged []pair
	for i := 0; i+1 < len(n.Content); i += 2 {
		switch key, value := n.Content[i], resolved(n.Content[i+1]); {
		case key.Value != "<<":
			own = append(own, pair{key, value})
		case value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, pairsOnce(resolved(item), seen)...)
			}
		default:
			merged = append(merged, pairsOnce(value, seen)...)
		}
	}
	if merged == nil {
		return own
	}
	taken := map[string]bool{}
	for _, p := range own {
		taken[p.key.Value] = true
	}
	for _, p := range merged {
		if !taken[p.key.Value] {
			all = append(all, p)
			taken[p.key.Value] = true
		}
	}
	return append(all, own...)
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// valueOf is a node as a setting's value. A map, a list or a tag such as CloudFormation's !Ref is for some tool to
// turn into one.
func valueOf(n *yaml.Node) string {
	switch {
	case n.Kind == 0, n.Tag == "!!null":
		return ""
	case n.Kind != yaml.ScalarNode, n.Tag != "" && !strings.HasPrefix(n.Tag, "!!"):
		return evidence.Computed
	}
	return n.Value
}

// listOf joins a list's items with commas.
func listOf(n *yaml.Node) string {
	if n.Kind != yaml.SequenceNode {
		return valueOf(n)
	}
	var items []string
	for _, item := range n.Content {
		items = append(items, valueOf(resolved(item)))
	}
	return strings.Join(items, ",")
}

func isPlaceholder(text string) bool {
	return strings.ContainsAny(text, "$`<") || strings.Contains(text, "{{") || strings.Contains(text, "...")
}

// isJSON reports whether a map is written as JSON's are.
func isJSON(n *yaml.Node) bool {
	return n.Style&yaml.FlowStyle != 0 && len(n.Content) > 0 && n.Content[0].Style&yaml.DoubleQuotedStyle != 0
}
