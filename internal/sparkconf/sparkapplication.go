package sparkconf

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// specFields are the fields of the Kubeflow operator's SparkApplication that stand for a setting.
var specFields = [][2]string{
	{"executor.cores", "spark.executor.cores"},
	{"executor.instances", "spark.executor.instances"},
	{"executor.memory", "spark.executor.memory"},
	{"executor.memoryOverhead", spark.KeyOverhead},
	{"memoryOverheadFactor", spark.KeyPodOverheadFactor},
	{"executor.javaOptions", "spark.executor.extraJavaOptions"},
	{"driver.javaOptions", "spark.driver.extraJavaOptions"},
	{"deps.jars", "spark.jars"},
	{"deps.packages", "spark.jars.packages"},
	// This one is the Apache operator's.
	{"jars", "spark.jars"},
	{"dynamicAllocation.enabled", "spark.dynamicAllocation.enabled"},
}

var manifest = lazy.Regexp(`\bkind"?\s*:\s*["']?(?:Scheduled)?SparkApplication\b`)

func isManifest(_, text string) bool {
	return manifest().MatchString(text) && !strings.HasPrefix(text, "#!") && (startsAsTree().MatchString(text) || startsAsTree().MatchString(fence().ReplaceAllString(text, "")))
}

var errTemplate = errors.New("it is a template; lint what `helm template` makes of it")

func readManifests(name, text string) (File, error) {
	roots, err := parseTrees(text)
	switch {
	case err != nil && strings.Contains(text, "{{"):
		return File{}, fmt.Errorf("%w (%w)", errTemplate, err)
	case err != nil:
		return File{}, err
	case helmValue().MatchString(text):
		return File{}, errTemplate
	}
	file, err := readTrees(name, roots)
	if err == nil && file.Jobs == nil {
		err = errUnknownFile
	}
	return file, err
}

// helmValue is a field that only Helm can fill in. It may become a whole map.
var helmValue = lazy.Regexp(`(?m)(?:^|:)[ \t]*\{\{-?\s*(?:\.|toYaml|include|range|if|with)`)

// impliedByKind marks the master, which no field of a SparkApplication names.
const impliedByKind = "kind"

// application reads a SparkApplication of the Kubeflow operator or of the Apache one.
func (r *treeReader) application(p *position) bool {
	spec := field(p.Node, "spec")
	switch field(p.Node, "kind").Value {
	case "SparkApplication":
	case "ScheduledSparkApplication":
		spec = field(spec, "template")
	default:
		return false
	}
	d := &Document{Kind: SparkApplication, Origin: r.at(p.Node), heading: "sparkConf", inJSON: isJSON(p.Node)}
	// The Apache operator has the version in another place.
	d.SparkVersion = safetext.Clean(field(spec, "sparkVersion").Value + field(spec, "runtimeVersions.sparkVersion").Value)
	d.language = languages[strings.ToLower(field(spec, "type").Value)]
	r.putMap(d, field(spec, "sparkConf"), unchanged)
	for _, f := range specFields {
		if n := field(spec, f[0]); listOf(n) != "" {
			d.put(f[1], listOf(n), r.at(n)).option = f[0]
		}
	}
	for _, name := range []string{"sparkConfigMap", "executor.config"} {
		if n := field(spec, name); valueOf(n) != "" {
			d.markUnread(name+" may hold more settings", r.at(n))
		}
	}
	r.podGPUs(d, spec)
	d.dropOverridden()
	if d.Option("--master") == "" {
		d.put("spark.master", "k8s://", d.Origin).option = impliedByKind
	}
	r.file.Jobs = append(r.file.Jobs, d)
	return true
}

// podGPUs finds what the executors' pods are given outside Spark's own settings.
func (r *treeReader) podGPUs(d *Document, spec *yaml.Node) {
	if n := field(spec, "executor.gpu.quantity"); n.Value != "" {
		d.PodGPUs = masked(evidence.Setting{Key: field(spec, "executor.gpu.name").Value, Value: n.Value, Origin: r.at(n)})
	}
	for _, template := range []string{"executor.template", "executorSpec.podTemplateSpec"} {
		for _, container := range field(spec, template+".spec.containers").Content {
			for _, limit := range pairs(field(resolved(container), "resources.limits")) {
				if evidence.IsGPUResource(limit.key.Value) {
					d.PodGPUs = masked(evidence.Setting{Key: limit.key.Value, Value: limit.value.Value, Origin: r.at(limit.key)})
				}
			}
		}
	}
	// With NVIDIA's container runtime this variable gives a pod GPUs that it never asked for.
	for _, executor := range []string{"executor", "executorSpec"} {
		eachNode(field(spec, executor), func(n *yaml.Node) {
			if n.Value == "NVIDIA_VISIBLE_DEVICES" {
				d.Platform.Supplies = []string{"spark.executorEnv." + n.Value}
			}
		})
	}
}
