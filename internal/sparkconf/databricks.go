package sparkconf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	databricksRuntime = lazy.Regexp(`^\d+\.(?:\d+\.)?x-`)
	clusterFields     = []string{"node_type_id", "instance_pool_id", "policy_id", "data_security_mode", "autotermination_minutes", "init_scripts", "spark_env_vars"}
)

// databricksCluster reads a cluster, alone or in a job, a pipeline or a bundle.
func (r *treeReader) databricksCluster(p *position) bool {
	hasField := func(name string) bool { return has(p.Node, name) }
	runtime := field(p.Node, "spark_version").Value
	isCluster := p.name() == "new_cluster" || databricksRuntime().MatchString(runtime) || hasField("node_type_id") ||
		hasField("spark_conf") && (slices.ContainsFunc(clusterFields, hasField) || hasField("num_workers") || hasField("autoscale") || p.within("resources"))
	if !isCluster {
		return r.databricksPolicy(p)
	}
	// Such a piece is only there to be merged into clusters.
	if p.Anchor != "" && !hasField("spark_conf") {
		return true
	}
	d := &Document{Kind: DatabricksCluster, Origin: r.at(p.Node), Written: evidence.Written{Platform: spark.OnDatabricks}, IsCluster: true, heading: "spark_conf"}
	d.Runtime = safetext.Clean(runtime)
	d.inJSON = isJSON(p.Node)
	if engine := field(p.Node, "runtime_engine"); spark.IsPhoton(engine.Value, "") {
		d.Photon = evidence.Fact{Text: "runtime_engine is PHOTON", Origin: r.at(engine)}
	} else if spark.IsPhoton("", runtime) {
		d.Photon = evidence.Fact{Text: "spark_version is " + d.Runtime, Origin: r.at(field(p.Node, "spark_version"))}
	}
	r.putMap(d, field(p.Node, "spark_conf"), unchanged)
	if policy := field(p.Node, "policy_id"); valueOf(policy) != "" {
		d.markUnread("the cluster's policy may hold more settings", r.at(policy))
	}
	if p.within("targets", "environments") && p.within("resources") {
		r.overrides = cmp.Or(r.overrides, p.Node)
	}
	node := field(p.Node, "node_type_id")
	c := Layers{d}.Conf()
	switch {
	case strings.EqualFold(field(p.Node, "is_single_node").Value, "true"):
		d.Platform = d.Platform.With(evidence.KeyMaster, "local[*]")
	case c.Local(), c.Unread.Origin.Seen(), !c.Lists(evidence.KeyPlugins, evidence.PluginClass):
	case spark.HasSeveralGPUs(node.Value):
		d.NodeOfSeveralGPUs = evidence.Fact{Text: "node_type_id is " + node.Value, Origin: r.at(node)}
	case spark.HasOneGPU(node.Value):
		d.Platform = d.Platform.With(spark.ExecutorResourceKey("gpu", "amount"), "1").With(spark.TaskAmountKey("gpu"), "1")
	}
	r.add(d)
	return true
}

// databricksPolicy reads the settings that a cluster policy fixes or proposes.
func (r *treeReader) databricksPolicy(p *position) bool {
	d := &Document{Kind: DatabricksPolicy, Origin: r.at(p.Node), Written: evidence.Written{Platform: spark.OnDatabricks}, inJSON: isJSON(p.Node)}
	for _, f := range pairs(p.Node) {
		if key, ok := strings.CutPrefix(f.key.Value, "spark_conf."); ok {
			d.put(key, cmp.Or(valueOf(field(f.value, "value")), valueOf(field(f.value, "defaultValue")), evidence.Computed), r.at(f.key))
		}
	}
	if d.entries == nil {
		return false
	}
	d.markUnread("a cluster adds its own settings to a policy's", d.Origin)
	r.add(d)
	return true
}

func writePolicyRule(_ *Document, e entry) string {
	return quoted("spark_conf."+e.Key) + `: {"type": "fixed", "value": ` + quoted(e.Value) + "}"
}

var (
	driverSection = lazy.Regexp(`^(?:\s|(?:#|//).*\n)*\[(?:driver|all)\]\s*\{`)
	// The file is HOCON. Databricks' own examples keep to one setting a line.
	driverSetting = lazy.Regexp(`^("[^"]+"|[\w./-]+)\s*[=:]\s*("(?:[^"\\]|\\.)*"|[^"\s,}][^",}]*?|\$\{\w+\})\s*(?:,|$|\}|\s(?:#|//).*)`)
	driverSyntax  = lazy.Regexp(`^(?:\[\w+\]\s*\{|\}|(?:#|//).*)`)
)

func isDriverDefaults(_, text string) bool { return driverSection().MatchString(text) }

// readDriverDefaults reads a file of /databricks/driver/conf, which an init script writes.
func readDriverDefaults(name, text string) (File, error) {
	d := &Document{Kind: DatabricksDefaults, Origin: evidence.Origin{Source: name}, Written: evidence.Written{Platform: spark.OnDatabricks}}
	for i, line := range strings.Split(text, "\n") {
		at := evidence.Origin{Source: name, Line: i + 1}
		for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
			if syntax := driverSyntax().FindString(line); syntax != "" {
				line = line[len(syntax):]
				continue
			}
			m := driverSetting().FindStringSubmatch(line)
			switch {
			case m != nil:
				d.put(hoconText(m[1]), hoconText(m[2]), at)
				line = line[len(m[0]):]
			case isPlaceholder(line):
				d.markUnread("a line is computed, and may hold any setting", at)
				d.isExcerpt = true
				line = ""
			default:
				return File{}, fmt.Errorf(`line %d of Databricks' driver defaults is not "key" = "value"`, at.Line)
			}
		}
	}
	d.dropOverridden()
	return File{Defaults: []*Document{d}}, nil
}

func hoconText(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return strings.Trim(text, `"`)
}

func writeDriverSetting(_ *Document, e entry) string { return quoted(e.Key) + " = " + quoted(e.Value) }

func writeDriverDefaults(d *Document) string {
	return strings.Join(append([]string{"[driver] {"}, d.lines()...), "\n  ") + "\n}"
}
