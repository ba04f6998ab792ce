package intake

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// operatorName cleans the name of a node or a scope. That of a JDBC scan goes on with the user's SQL.
func (in *Intake) operatorName(name string) string {
	if strings.HasPrefix(name, "Scan ") {
		name, _, _ = strings.Cut(name, "(")
	}
	if strings.Contains(name, "#") || strings.Contains(name, "@") {
		name = serialNumber().ReplaceAllString(name, "$1")
	}
	return in.Text(name)
}

// serialNumber is the version in the name of Delta Lake's own state, or the batch's time in that of a DStream's scope.
var serialNumber = lazy.Regexp(`(Delta Table (?:State|Checkpoint)[\w ]*?) #\d+|\s@ [\d/:. ]+$`)

var bridgedFunction = lazy.Regexp(`^.*?cpuExpression=\(*([A-Za-z_][\w.]*)\(`)

// Node makes a plan node from its name, its text and, for a scan, the location of its files. One that is made within EndPlan
// is valid only until that returns.
func (in *Intake) Node(name, text, location string, children []*evidence.Node) *evidence.Node {
	// Words serve only to join the plugin's explain output to a plan.
	words := in.app.Env == nil || in.HasPlugin()
	hash := hashOf(name)*prime + hashOf(text)
	hash ^= maphash.Comparable(seed, [...]bool{words, namesDeltaLog(location)})
	n := in.drafts.take()
	*n = in.nodes.of(hash, func() evidence.Node { return in.newNode(name, text, location, words) })
	n.Children = children
	return n
}

func (in *Intake) newNode(name, text, location string, words bool) evidence.Node {
	n := evidence.Node{Name: in.operatorName(name), Terms: termsOf(name, text)}
	lists := evidence.NodeLists{Python: in.pythonFunctions(n.Name, text)}
	switch {
	case n.Name == "AdaptiveSparkPlan":
		n.Provisional = strings.Contains(text, "isFinalPlan=false")
	case strings.HasPrefix(n.Name, "Gpu"):
		lists.Bridged = in.bridgedFunctions(text)
		words = words && lists.Bridged != nil
	case strings.HasPrefix(n.Name, "Scan"):
		n.DeltaLog = namesDeltaLog(location) || namesDeltaLog(text) ||
			strings.Contains(n.Name, "Delta Table State") || strings.Contains(n.Name, "Delta Table Checkpoint")
	}
	if words {
		n.Words = evidence.WordsOf(text)
		lists.Columns = sureColumns(n.Name, text, lists.Bridged != nil)
		n.ShapeHash = evidence.ShapeHash(text)
	}
	if len(lists.Columns)+len(lists.Bridged)+len(lists.Python) > 0 {
		n.Lists = new(lists)
	}
	return n
}

func (in *Intake) bridgedFunctions(text string) (functions []string) {
	const bridgeStart = "GpuCpuBridge("
	_, bridges, found := strings.Cut(text, bridgeStart)
	if !found {
		return nil
	}
	for bridge := range strings.SplitSeq(bridges, bridgeStart) {
		function := "an expression"
		if m := bridgedFunction().FindStringSubmatch(bridge); m != nil {
			function = in.Text(m[1])
		}
		if !slices.Contains(functions, function) {
			functions = append(functions, function)
		}
	}
	return functions
}

func namesDeltaLog(text string) bool {
	return strings.Contains(text, "_delta_log") || strings.Contains(text, "DeltaLogFileIndex")
}

// pythonNode matches the operators that hand rows to Python, on either device. A Python data source is a scan.
var pythonNode = lazy.Regexp(`^\w*(?:Python|InPandas|InArrow|InPySpark|ArrowEval)\w*$`)

// callsPython reports whether a plan node or a scope of that name is such an operator.
func callsPython(name string) bool {
	// The pattern is slow, and few names come this far.
	likely := strings.Contains(name, "Py") || strings.Contains(name, "Pandas") || strings.Contains(name, "Arrow")
	return likely && pythonNode().MatchString(name)
}

// pythonFunctions returns a name for each call in the text of a Python operator, such as
// "BatchEvalPython [clean(lower(a#1))#5, <lambda>(b#2)#6], [pythonUDF0#7, pythonUDF1#8]". Only outermost calls count:
// an argument such as sum(x)#3 looks just the same.
func (in *Intake) pythonFunctions(name, text string) []string {
	if !callsPython(name) {
		return nil
	}
	var functions []string
	depth := 0
	start := 0
	for i, c := range text {
		switch {
		case c == '(':
			depth++
			if depth == 1 && i > start {
				functions = append(functions, in.Text(text[start:i]))
			}
		case c == ')':
			depth = max(depth-1, 0)
			start = i + 1
		case depth == 0 && strings.ContainsRune("[], ", c):
			start = i + 1
		}
	}
	if functions == nil {
		return []string{name}
	}
	return functions
}
