package sparkconf

import (
	"cmp"
	"encoding/csv"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

var (
	platformTool = lazy.Regexp(`(?m)^[^#\n]*\b(?:gcloud (?:\S+ ){0,4}dataproc|aws (?:\S+ ){0,4}emr(?:-\w+)?|databricks (?:clusters|jobs|runs))\s`)
	// The AWS CLI's short form of a step, and what it and Databricks' put before a file's path.
	stepArguments = lazy.Regexp(`(?s)\bArgs=\[(.*)\]`)
	fileMark      = lazy.Regexp(`^(?:file://|@)`)
	// fileFlags take JSON, or the name of a file of it.
	fileFlags = []string{"--configurations", "--cli-input-json", "--cli-input-yaml", "--configuration-overrides", "--json", "--json-file"}
)

// ParsePlatformCommand returns the clusters and jobs in the arguments of gcloud, aws or databricks, or nil.
func ParsePlatformCommand(argv []string) []*Document {
	s := &script{name: CommandLineSource}
	s.platformCommand(argumentWords(argv), nil)
	return s.commands
}

// toolAt returns the index of the word that starts a platform's own tool, or -1.
func toolAt(words []word) int {
	at := slices.IndexFunc(words, func(w word) bool {
		return !wrapper().MatchString(path.Base(w.value)) && !assigns().MatchString(w.value)
	})
	if at < 0 {
		return -1
	}
	isEMR := func(w word) bool { return w.value == "emr" || strings.HasPrefix(w.value, "emr-") }
	if tool := path.Base(words[at].value); tool == "gcloud" || tool == "databricks" || tool == "curl" || tool == "aws" && slices.ContainsFunc(words, isEMR) {
		return at
	}
	return -1
}

// platformCommand reads a command of such a tool, with the mistakes in its lines, and reports whether it configures Spark.
func (s *script) platformCommand(words []word, mistakes []evidence.Mistake) bool {
	at := toolAt(words)
	if at < 0 {
		return false
	}
	words = words[at:]
	before := len(s.commands)
	switch tool := path.Base(words[0].value); {
	case len(words) > maxWords:
		s.err = errTooManyWords(words[0].at)
	case tool == "gcloud":
		if d := readGcloud(words); d != nil {
			s.commands = append(s.commands, d)
		}
	default:
		s.jsonArguments(words, tool)
	}
	if len(s.commands) == before {
		return false
	}
	first := s.commands[before]
	first.Mistakes = append(mistakes, first.Mistakes...)
	// Only gcloud's command is written out again.
	first.isExcerpt = first.isExcerpt || len(mistakes) > 0 && first.Kind != Gcloud
	return true
}

// jsonArguments reads a tool's arguments as the fields of one request.
func (s *script) jsonArguments(words []word, tool string) {
	request := &yaml.Node{Kind: yaml.MappingNode}
	flag := ""
	hasVariables := false
	for _, w := range words {
		if name, _, joined := strings.Cut(w.value, "="); strings.HasPrefix(name, "-") {
			flag = name
			if !joined {
				continue
			}
			w = w.tail(len(name) + 1)
		}
		value := strings.TrimSpace(w.value)
		switch step := stepArguments().FindStringSubmatch(value); {
		case strings.HasPrefix(value, "{"), strings.HasPrefix(value, "["):
			// A word of several lines does not keep its text.
			hasVariables = hasVariables || strings.Contains(w.text, "$") || strings.Contains(w.value, "\n")
			roots, _ := parseTrees(w.value)
			for _, root := range roots {
				eachNode(root, func(n *yaml.Node) { n.Line += w.at.Line - 1 })
				request.Content = append(request.Content, &yaml.Node{Value: strings.TrimLeft(flag, "-"), Line: w.at.Line}, root)
			}
			if roots == nil && tool != "curl" && slices.Contains(fileFlags, flag) {
				s.namedElsewhere(flag, w, tool)
			}
		case flag == "--steps" && step != nil:
			s.shortStep(w, step[1])
		case tool != "curl" && slices.Contains(fileFlags, flag):
			s.namedElsewhere(flag, w, tool)
			flag = ""
		}
	}
	file, err := readTrees(s.name, []*yaml.Node{request})
	for _, d := range file.Jobs {
		// To write the map out again would put values in place of the script's variables.
		d.isExcerpt = d.isExcerpt || hasVariables
	}
	s.commands = append(s.commands, file.Jobs...)
	s.err = cmp.Or(s.err, err)
}

// namedElsewhere stands for a cluster whose definition is in a file or a variable.
func (s *script) namedElsewhere(flag string, value word, tool string) {
	d := &Document{Kind: EMRConfigurations, Origin: value.at, Written: evidence.Written{Platform: spark.OnEMRUnseen}, IsCluster: true, isExcerpt: true, inJSON: true}
	if tool == "databricks" {
		d.Kind = DatabricksCluster
		d.Platform = spark.OnDatabricks
	}
	d.Include = fileMark().ReplaceAllString(value.value, "")
	d.Unread = evidence.Fact{Text: "What " + flag + " names could not be read here", Origin: value.at}
	s.commands = append(s.commands, d)
}

var sparkStep = lazy.Regexp(`(?i)\bType=["']?spark\b`)

// shortStep reads a step such as Type=Spark,Args=[--conf,spark.a=b,job.py].
func (s *script) shortStep(step word, list string) {
	reader := csv.NewReader(strings.NewReader(strings.NewReplacer("'", `"`, "\n", " ").Replace(list)))
	reader.LazyQuotes = true
	reader.TrimLeadingSpace = true
	arguments, err := reader.Read()
	if err != nil {
		return
	}
	if sparkStep().MatchString(step.value) {
		arguments = slices.Insert(arguments, 0, "spark-submit")
	}
	var words []word
	for _, argument := range arguments {
		words = append(words, textWord(strings.TrimSpace(argument), step.at))
	}
	if d := listedCommand(words); d != nil {
		d.Platform = spark.OnEMRUnseen
		s.commands = append(s.commands, d)
	}
}
