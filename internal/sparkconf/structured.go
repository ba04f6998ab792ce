package sparkconf

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	// mentionsSettings is cheap, and spares most other files the parser.
	mentionsSettings = lazy.Regexp(`(?i)spark[._-]|classification|softwareConfig|dataproc|\bspark:`)
	// namesSettings is for a file that cannot be parsed, but was plainly meant to be.
	namesSettings = lazy.Regexp(`(?mi)^[\s{\[-]*"?(?:spark_conf|classification)"?\s*:|\{\s*"spark\.|^[ \t]+"?spark\.[\w./-]+"?: `)
	startsAsTree  = lazy.Regexp(`^(?:\s|(?://|#[^!]).*\n|---)*(?:\{|\[\s*\{|(?:- )?"?\w+"?:\s)`)
)

// isStructured claims only JSON or YAML with settings in it. `spark.a: b` is a line of a properties file too, so there
// the name decides.
func isStructured(name, text string) bool {
	isProperties := hasPropertiesName(name) && !startsAsTree().MatchString(text)
	if isProperties || strings.HasPrefix(text, "#!") || !mentionsSettings().MatchString(text) {
		return false
	}
	roots, err := parseTrees(text)
	if err != nil {
		return startsAsTree().MatchString(text) && namesSettings().MatchString(text)
	}
	file, err := readTrees(name, roots)
	return err != nil || file.Jobs != nil || file.Defaults != nil
}

func readStructured(name, text string) (File, error) {
	roots, err := parseTrees(text)
	switch {
	case err != nil && (strings.Contains(text, "{{") || strings.Contains(text, "{%")):
		return File{}, fmt.Errorf("it is a template; lint what is made of it (%w)", err)
	case err != nil:
		return File{}, err
	}
	return readTrees(name, roots)
}

// isOtherTree is for JSON or YAML in which isStructured found nothing.
func isOtherTree(name, text string) bool {
	if slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))) {
		return !launcherLine().MatchString(text) || startsAsTree().MatchString(text)
	}
	if !startsAsTree().MatchString(text) || launcherLine().MatchString(text) || isAboutSettings(text) {
		return false
	}
	_, err := parseTrees(text)
	return err == nil
}

func refuseOtherTree(name, text string) (File, error) {
	if _, err := readStructured(name, text); err != nil {
		return File{}, err
	}
	syntax := "YAML"
	if startsAsJSON().MatchString(text) {
		syntax = "JSON"
	}
	return File{}, errors.New("it is " + syntax + " with no Spark configuration in it: no map of spark.* keys, no SparkApplication, " +
		"no spark-submit line, and no cluster or job of EMR, Databricks or Dataproc")
}

// A treeReader finds configurations by their shape, wherever they lie: each tool wraps them in fields of its own.
type treeReader struct {
	name string
	file File
	// maps are those of Spark's keys that belong to no platform.
	maps []*Document
	// elsewhere is a field outside those maps that may stand for a setting.
	elsewhere *yaml.Node
	// overrides is the first Databricks cluster that a bundle's target changes.
	overrides *yaml.Node
	seen      map[*yaml.Node]bool
}

// A position is a node, with the field that holds it.
type position struct {
	*yaml.Node
	// key is nil at the top. An item of a list has the list's.
	key    *yaml.Node
	parent *position
}

func (p *position) name() string { return cmp.Or(p.key, &yaml.Node{}).Value }

func (p *position) line() int { return cmp.Or(p.key, p.Node).Line }

// within reports whether any field above it has one of the names.
func (p *position) within(names ...string) bool {
	for ; p != nil; p = p.parent {
		if slices.ContainsFunc(names, func(name string) bool { return sameName(p.name(), name) }) {
			return true
		}
	}
	return false
}

func readTrees(name string, roots []*yaml.Node) (File, error) {
	r := &treeReader{name: name, seen: map[*yaml.Node]bool{}}
	if expandedSize(&yaml.Node{Content: roots}, map[*yaml.Node]int{}) > maxNodes {
		return File{}, errTooManyNodes
	}
	for _, root := range roots {
		r.visit(&position{Node: root})
	}
	for _, d := range r.file.Jobs {
		if r.overrides != nil && d.Kind == DatabricksCluster {
			d.markUnread("a bundle's targets are merged with its resources", r.at(r.overrides))
		}
	}
	if r.file.Jobs != nil || r.file.Defaults != nil {
		return r.file, nil
	}
	for _, d := range r.maps {
		switch {
		case len(r.maps) > 1:
			d.markUnread("the file's maps may be merged", d.Origin)
		case r.elsewhere != nil:
			d.markUnread(r.elsewhere.Value+" may stand for more settings", r.at(r.elsewhere))
		}
	}
	return File{Jobs: r.maps}, nil
}

func (r *treeReader) at(n *yaml.Node) evidence.Origin {
	return evidence.Origin{Source: r.name, Line: n.Line}
}

func (r *treeReader) add(d *Document) {
	d.dropOverridden()
	r.file.Jobs = append(r.file.Jobs, d)
}

var maySetMore = lazy.Regexp(`(?i)gpu|executor|rapids|plugin|jar|package|librar|core|memory|conf|propert|default|base|extend|include|master|cluster|args`)

func (r *treeReader) visit(p *position) {
	if r.seen[p.Node] {
		return
	}
	r.seen[p.Node] = true
	switch p.Kind {
	case yaml.ScalarNode:
		r.embedded(p)
	case yaml.SequenceNode:
		if r.emrConfigurations(p) || r.arguments(p) {
			return
		}
		for _, item := range p.Content {
			r.visit(&position{Node: resolved(item), key: p.key, parent: p})
		}
	case yaml.MappingNode:
		fields := pairs(p.Node)
		if r.application(p) || r.databricksCluster(p) || r.emrConfigurations(p) || r.emrJob(p) || r.dataproc(p) || r.settingsMap(p, fields) {
			return
		}
		for _, f := range fields {
			before := len(r.maps)
			r.visit(&position{Node: f.value, key: f.key, parent: p})
			if len(r.maps) == before && maySetMore().MatchString(f.key.Value) {
				r.elsewhere = cmp.Or(r.elsewhere, f.key)
			}
		}
	case yaml.DocumentNode, yaml.AliasNode:
	}
}

// embedded reads a file that is a field's value, as in a ConfigMap, or a workflow's script.
func (r *treeReader) embedded(p *position) {
	first := p.Line
	if p.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		first++
	}
	isCommand := strings.Contains(p.Value, "--") && (mentionsLauncher().MatchString(p.Value) || platformTool().MatchString(p.Value))
	// Argo Workflows has a resource in a string.
	isManifest := p.name() == "manifest" && manifest().MatchString(p.Value) && !strings.Contains(p.Value, "manifest:")
	if p.key == nil || p.name() != "spark-defaults.conf" && !isCommand && !isManifest {
		return
	}
	read := readScript
	switch {
	case p.name() == "spark-defaults.conf":
		read = readDefaults
	case !isCommand:
		read = readManifests
	}
	if file, err := read(r.name, p.Value); err == nil {
		for _, d := range movedDown(withUnder(slices.Concat(file.Jobs, file.Defaults)), first) {
			d.isExcerpt = true
		}
		r.file.add(file)
	}
}

// putMap reads a map of settings. rename gives Spark's key for one of the map's, or "" for one that is not Spark's.
func (r *treeReader) putMap(d *Document, n *yaml.Node, rename func(string) string) {
	if n.Kind != yaml.MappingNode && valueOf(n) != "" {
		d.markUnread(d.heading+" is computed, and may hold any setting", r.at(n))
	}
	for _, f := range pairs(n) {
		key := strings.TrimSpace(f.key.Value)
		value := valueOf(f.value)
		if isPlaceholder(key) || key == "" || strings.HasPrefix(key, "Fn::") || key == "Ref" {
			d.markUnread("a key of "+d.heading+" is computed, and may be any", r.at(f.key))
			d.isExcerpt = true
			continue
		}
		key = rename(key)
		d.isExcerpt = d.isExcerpt || key == "" || value == evidence.Computed
		if key != "" {
			d.put(key, value, r.at(f.key))
		}
	}
}

func unchanged(key string) string { return key }

// dottedOnly leaves out the fields of whatever tool reads a map, and keeps a misspelled key of Spark's.
func dottedOnly(key string) string {
	if !strings.Contains(key, ".") {
		return ""
	}
	return key
}

var sparkKey = lazy.Regexp(`^spark\.[\w./-]+\s*$`)

// settingsMap reads a map whose keys are Spark's own.
func (r *treeReader) settingsMap(p *position, fields []pair) bool {
	d := &Document{Kind: SettingsMap, Origin: evidence.Origin{Source: r.name, Line: p.line()}, heading: safetext.Clean(p.name())}
	d.inJSON = isJSON(cmp.Or(p.parent, p).Node) || isJSON(p.Node) && p.parent != nil && p.parent.Kind == yaml.SequenceNode
	switch {
	case p.within("labels", "annotations", "matchLabels", "selector", "nodeSelector"):
		return false
	case slices.ContainsFunc(fields, func(f pair) bool { return sparkKey().MatchString(f.key.Value) && f.value.Kind != yaml.MappingNode }):
		for _, f := range fields {
			if dottedOnly(f.key.Value) == "" && maySetMore().MatchString(f.key.Value) {
				r.elsewhere = cmp.Or(r.elsewhere, f.key)
			}
		}
		r.putMap(d, p.Node, dottedOnly)
	case slices.ContainsFunc(fields, func(f pair) bool { return strings.HasPrefix(f.key.Value, sparkPrefix+"spark.") }):
		d.Kind = DataprocProperties
		d.setDataprocCluster("", "", true)
		r.putMap(d, p.Node, withoutPrefix)
	case p.name() == "spark" && (has(p.Node, "plugins") || has(p.Node, "rapids.sql") || has(p.Node, "executor.resource")):
		d.isExcerpt = true
		d.heading = "spark, one level for each part of its key"
		r.putNested(d, "spark", p.Node)
	default:
		return false
	}
	if p.name() == "spark_conf" && p.parent.parent == nil && len(p.parent.Content) == 2 {
		d.Platform = spark.OnDatabricks
	}
	d.dropOverridden()
	r.maps = append(r.maps, d)
	return true
}

// putNested reads keys that are spread over levels, as `executor: {cores: 4}` under spark.
func (r *treeReader) putNested(d *Document, prefix string, n *yaml.Node) {
	const longestKey = 256
	for _, f := range pairs(n) {
		key := prefix + "." + f.key.Value
		switch {
		case len(key) > longestKey:
		case f.value.Kind == yaml.MappingNode:
			r.putNested(d, key, f.value)
		default:
			d.put(key, listOf(f.value), r.at(f.key))
		}
	}
}

// arguments reads a command that is written as a list, as in an EMR step or a pod's container.
func (r *treeReader) arguments(p *position) bool {
	words := r.wordsOf(p.Node)
	switch parent := cmp.Or(p.parent, p); {
	case sameName(p.name(), "command") && has(parent.Node, "args"):
		words = append(words, r.wordsOf(field(parent.Node, "args"))...)
	case sameName(p.name(), "args") && has(parent.Node, "command"):
		return false
	case sameName(p.name(), "args") && strings.EqualFold(field(parent.Node, "type").Value, "spark"), parent.name() == "spark_submit_task":
		words = slices.Insert(words, 0, literal("spark-submit", r.at(p.Node)))
	}
	d := listedCommand(words)
	if d == nil {
		return false
	}
	if p.within("HadoopJarStep", "Steps") || has(cmp.Or(p.parent, p).Node, "ActionOnFailure") {
		d.Platform = spark.OnEMRUnseen
	} else if p.within("spark_submit_task") {
		d.Platform = spark.OnDatabricks
	}
	r.file.Jobs = append(r.file.Jobs, d)
	return true
}

func (r *treeReader) wordsOf(list *yaml.Node) (words []word) {
	for _, item := range list.Content {
		words = append(words, textWord(valueOf(resolved(item)), r.at(item)))
	}
	return words
}

// listedCommand returns nil unless the words start Spark with some option.
func listedCommand(words []word) *Document {
	if len(words) > maxWords || !slices.ContainsFunc(words, func(w word) bool { return isSparkOption(w.value) }) {
		return nil
	}
	c := parseCommand(words)
	if c == nil {
		return nil
	}
	c.Document.isExcerpt = true
	return c.Document
}
