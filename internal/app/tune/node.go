package tune

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Node is the size of one worker machine. A zero field is not known. Memory is in MiB.
type Node struct {
	Cores, Memory, GPUs, GPUMemory int
}

// The keys of --node.
const (
	nodeCores     = "cores"
	nodeMemory    = "memory"
	nodeGPUs      = "gpus"
	nodeGPUMemory = "gpu-memory"
)

// NodeExample is a value of --node with every key.
const NodeExample = "cores=16,memory=64g,gpus=1,gpu-memory=16g"

// nodeKeys are in the order of the example. The bounds catch a wrong unit, or two values that are swapped.
var nodeKeys = []struct {
	name        string
	isSize      bool
	least, most int
	field       func(*Node) *int
}{
	{name: nodeCores, least: 1, most: 4096, field: func(n *Node) *int { return &n.Cores }},
	{name: nodeMemory, isSize: true, least: 1 << 10, most: 64 << 20, field: func(n *Node) *int { return &n.Memory }},
	{name: nodeGPUs, least: 1, most: 128, field: func(n *Node) *int { return &n.GPUs }},
	{name: nodeGPUMemory, isSize: true, least: 1 << 10, most: 1 << 20, field: func(n *Node) *int { return &n.GPUMemory }},
}

var (
	// A pair is ended by a comma, a semicolon or a space, but a space may stand before a unit too.
	nodePair   = lazy.Regexp(`^([a-z][a-z_-]*)\s*[=:]\s*([^\s,;=:]*(?:\s+[kmgt](?:i?b?)(?:[\s,;]|$))?)[\s,;]*`)
	sizeInUnit = lazy.Regexp(`^(\d{1,12}(?:\.\d+)?)\s*([kmgt])i?b?$`)
	unitsInMiB = map[string]float64{"k": 1.0 / (1 << 10), "m": 1, "g": 1 << 10, "t": 1 << 20}
)

// ParseNode reads the value of --node. As in Spark, every unit is a power of two.
func ParseNode(text string) (Node, error) {
	var node Node
	rest := strings.Trim(strings.ToLower(strings.Join(strings.Fields(text), " ")), " ,;\ufeff")
	if rest == "" {
		return node, errors.New("it is empty; give the size of a worker, as " + NodeExample)
	}
	for rest != "" {
		pair := nodePair().FindStringSubmatch(rest)
		if pair == nil {
			return Node{}, fmt.Errorf("%q is no KEY=VALUE; write it as %s", rest, NodeExample)
		}
		if err := node.set(strings.ReplaceAll(pair[1], "_", "-"), strings.Trim(pair[2], " ,;")); err != nil {
			return Node{}, err
		}
		rest = rest[len(pair[0]):]
	}
	if node.Cores > 0 && node.Cores < node.GPUs {
		return Node{}, fmt.Errorf("cores=%d leaves some of the %d GPUs without a core; give the cores of the whole node", node.Cores, node.GPUs)
	}
	return node, nil
}

func (n *Node) set(name, text string) error {
	for _, key := range nodeKeys {
		if key.name != name {
			continue
		}
		// What is no number stays 0, and so out of bounds.
		value, _ := strconv.Atoi(text)
		want := fmt.Sprintf("a whole number from %d to %d", key.least, key.most)
		if key.isSize {
			value = mebibytesIn(text)
			want = fmt.Sprintf("a size with its unit, from %dg to %dt", key.least>>10, key.most>>20)
		}
		switch {
		case value < key.least || value > key.most:
			return fmt.Errorf("%s takes %s, not %q", name, want, text)
		case *key.field(n) != 0:
			return fmt.Errorf("%s is given twice", name)
		}
		*key.field(n) = value
		return nil
	}
	return fmt.Errorf("there is no key %q; the keys are those of %s", name, NodeExample)
}

func mebibytesIn(text string) int {
	m := sizeInUnit().FindStringSubmatch(text)
	if m == nil {
		return 0
	}
	number, _ := strconv.ParseFloat(m[1], 64)
	return int(number * unitsInMiB[m[2]])
}

func (n Node) has(name string) bool {
	for _, key := range nodeKeys {
		if key.name == name {
			return *key.field(&n) > 0
		}
	}
	return false
}

var partOfNode = lazy.Regexp(`(?i)^,?(?:(?:cores|memory|gpus|gpu[_-]memory)=[\w.,=-]*|[kmgt]i?b(?:,[\w.,=-]*)?)$`)

// IsPartOfNode reports whether a word is what a shell splits off a value of --node that has spaces and no quotes.
func IsPartOfNode(word string) bool { return partOfNode().MatchString(word) }
