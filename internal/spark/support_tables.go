package spark

import (
	"embed"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"
)

// supportFiles has one table for each release of the plugin that the lab has. `lab.py support` writes them. Their lines:
//
//	types KINDS NESTED-KINDS LITERAL-KINDS PRECISION   a Signature, which other lines give by its number, from 0
//	expression CLASS STATE
//	call CLASS CONTEXT RESULT PARAMETER...             each as GPU/SPARK, and with * if it repeats
//	cast FROM TO
//	operator CLASS STATE COLUMNS NAME=KEYS...
//	partitioning CLASS PARAMETER...
//	format NAME OPERATION COLUMNS
//	date PATTERN                                       one that the plugin has checked against Spark
//	switch KEY DEFAULT
//	function CLASS TYPE NAMES                          one of Spark's expressions, supported or not
//	daylight ZONE...
//
//go:embed support/*.txt
var supportFiles embed.FS

// Signature is the types that something takes.
type Signature struct {
	// Kinds are those of the type itself, and Nested those that may be in it.
	Kinds, Nested Kinds
	// Literal are the kinds that it takes only as a literal.
	Literal Kinds
	// Precision is the greatest of a decimal.
	Precision int
}

// Parameter has what the plugin takes for one argument or gives as a result, and what Spark does.
type Parameter struct {
	GPU, Spark *Signature
	Repeats    bool
}

// Call is how the plugin runs an expression in one context.
type Call struct {
	Result     Parameter
	Parameters []Parameter
}

// State says whether the plugin uses the code that it has.
type State string

// The states. Incompatible code is on unless spark.rapids.sql.incompatibleOps.enabled is false.
const (
	On           State = "on"
	Off          State = "off"
	Incompatible State = "incompatible"
)

// Rule is the plugin's support for one class of expression or operator.
type Rule struct {
	State State
	// Calls are an expression's, by context: project, aggregation, reduction, window or ast.
	Calls map[string]Call
	// Columns is what an operator takes and gives, and Keys what it takes as keys, by the plugin's name for them.
	Columns *Signature
	Keys    map[string]*Signature
}

// Support is what one release of the plugin supports, on the version of Spark that it was asked on.
type Support struct {
	// Release has no patch number, as 25.04.
	Release      string
	Expressions  map[string]*Rule
	Operators    map[string]*Rule
	Partitioning map[string][]Parameter
	// Casts has the types that each kind can be cast to.
	Casts map[Kinds]*Signature
	// Formats are by name and operation, as "parquet read".
	Formats      map[string]*Signature
	DatePatterns map[string]bool
	Switches     map[string]bool
	// Functions has each of Spark's expressions, with its type if that is always the same, and else nil.
	Functions map[string]*Type
	// Daylight has the time zones with daylight saving time.
	Daylight map[string]bool

	signatures []*Signature
	classes    map[string]string
	names      map[string]string
}

// SupportTables returns the tables, the oldest first.
var SupportTables = sync.OnceValue(func() (tables []*Support) {
	names, _ := fs.Glob(supportFiles, "support/*.txt")
	for _, name := range names {
		text, _ := supportFiles.ReadFile(name)
		tables = append(tables, parseSupport(strings.TrimSuffix(path.Base(name), ".txt"), string(text)))
	}
	return tables
})

func parseSupport(release, text string) *Support {
	s := &Support{
		Release:      release,
		Expressions:  map[string]*Rule{},
		Operators:    map[string]*Rule{},
		Partitioning: map[string][]Parameter{},
		Casts:        map[Kinds]*Signature{},
		Formats:      map[string]*Signature{},
		DatePatterns: map[string]bool{},
		Switches:     map[string]bool{},
		Functions:    map[string]*Type{},
		Daylight:     map[string]bool{},
		classes:      map[string]string{},
		names:        map[string]string{},
	}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		s.add(words[0], words[1:])
	}
	return s
}

func (s *Support) add(kind string, words []string) {
	name := words[0]
	switch kind {
	case "types":
		precision, _ := strconv.Atoi(words[3])
		signature := &Signature{Kinds: parseKinds(name), Nested: parseKinds(words[1]), Literal: parseKinds(words[2]), Precision: precision}
		s.signatures = append(s.signatures, signature)
	case "expression":
		s.Expressions[name] = &Rule{State: State(words[1]), Calls: map[string]Call{}}
	case "call":
		parameters := s.parameters(words[2:])
		s.Expressions[name].Calls[words[1]] = Call{Result: parameters[0], Parameters: parameters[1:]}
	case "cast":
		s.Casts[parseKinds(name)] = s.signature(words[1])
	case "operator":
		s.Operators[name] = &Rule{State: State(words[1]), Columns: s.signature(words[2]), Keys: map[string]*Signature{}}
		for _, word := range words[3:] {
			key, number, _ := strings.Cut(word, "=")
			s.Operators[name].Keys[key] = s.signature(number)
		}
	case "partitioning":
		s.Partitioning[name] = s.parameters(words[1:])
	case "format":
		s.Formats[name+" "+words[1]] = s.signature(words[2])
	case "date":
		s.DatePatterns[strings.Join(words, " ")] = true
	case "switch":
		s.Switches[name] = words[1] == "true"
	case "function":
		s.addFunction(name, words[1], words[2])
	case "daylight":
		for _, zone := range words {
			s.Daylight[zone] = true
		}
	}
}

// addFunction lets a name of SQL win over a class of the same name: log is not Log, but Logarithm.
func (s *Support) addFunction(class, result, names string) {
	s.Functions[class] = nil
	if result != "-" {
		s.Functions[class] = ParseType(strings.ReplaceAll(result, "+", " "))
	}
	if s.classes[strings.ToLower(class)] == "" {
		s.classes[strings.ToLower(class)] = class
	}
	s.names[class] = strings.ToLower(class)
	for name := range strings.SplitSeq(names, ",") {
		s.classes[name] = class
		// A class of one word is named for its function, and the table has only the aliases, as sha for Sha1.
		if name != "-" && innerCapital().MatchString(class) {
			s.names[class] = strings.ReplaceAll(names, ",", "/")
		}
	}
}

func parseKinds(list string) (kinds Kinds) {
	for name := range strings.SplitSeq(list, ",") {
		kinds |= kindsByName[name]
	}
	return kinds
}

func (s *Support) signature(number string) *Signature {
	i, _ := strconv.Atoi(number)
	return s.signatures[i]
}

func (s *Support) parameters(words []string) (parameters []Parameter) {
	for _, word := range words {
		word, repeats := strings.CutSuffix(word, "*")
		gpu, spark, _ := strings.Cut(word, "/")
		parameters = append(parameters, Parameter{GPU: s.signature(gpu), Spark: s.signature(spark), Repeats: repeats})
	}
	return parameters
}

// ClassOf returns the class of the expression that a plan prints under a name, or "" if Spark has none.
func ClassOf(name string) string {
	name = strings.ToLower(name)
	for _, table := range SupportTables() {
		if class := table.classes[name]; class != "" {
			return class
		}
	}
	return ""
}

// ResultOf returns the type of an expression whose arguments make no difference to it, or else nil.
func ResultOf(class string) *Type {
	for _, table := range SupportTables() {
		if t := table.Functions[class]; t != nil {
			return t
		}
	}
	return nil
}
