package sparkconf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf/program"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Kind says what a document is.
type Kind string

// The kinds of document.
const (
	Properties       Kind = "properties"
	CommandLine      Kind = "command"
	WorkerOptions    Kind = "worker-options"
	SparkApplication Kind = "spark-application"

	SettingsMap        Kind = "map"
	EMRConfigurations  Kind = "emr-configurations"
	DatabricksCluster  Kind = "databricks-cluster"
	DatabricksPolicy   Kind = "databricks-policy"
	DatabricksDefaults Kind = "databricks-driver-defaults"
	DataprocProperties Kind = "dataproc-properties"
	Gcloud             Kind = "gcloud"

	// Code is the settings that a program or a notebook makes.
	Code Kind = "code"
	// Options are spark-submit's, without their command: pasted, or kept in a variable.
	Options Kind = "options"
	// SettingsList is an array of key=value, which a loop turns into options.
	SettingsList Kind = "list"
)

// Document is settings as their author meant them, in a form that can be corrected and written out again.
type Document struct {
	Kind   Kind
	Origin evidence.Origin
	evidence.Written
	// SparkVersion and PodGPUs are a SparkApplication's.
	SparkVersion string
	PodGPUs      evidence.Setting
	// IsCluster says that it defines a cluster, whose settings are the defaults of the jobs on it.
	IsCluster bool
	// Site is YARN's configuration on that cluster.
	Site []evidence.Setting
	// Include is the path of a file that has the cluster's definition.
	Include string
	// Edited says that an edit has changed it.
	Edited bool
	// Under is what starts the Spark that a program configures: its command, or PYSPARK_SUBMIT_ARGS.
	Under Layers

	entries []entry
	// overridden are the entries that a later entry replaced with a different value, and removed those that an edit
	// took out.
	overridden, removed []entry
	// launcherText comes before a command's options, and trailingWords after them: the application file and its
	// arguments.
	launcherText     string
	trailingWords    []word
	lacksApplication bool
	// cluster is the name of the cluster that it defines or runs on, if it has one.
	cluster string
	// heading is the field that has the settings, and inJSON says that it is not written as YAML.
	heading string
	inJSON  bool
	// keyPrefix comes before each key, and delimiter between two settings, in Dataproc's properties.
	keyPrefix, delimiter string
	// language is the application's, or "" where that is not known.
	language string
	// isTable says that an array of settings is an associative one.
	isTable bool
	// isExcerpt says that it was picked out of other text, so that only its changes can be given.
	isExcerpt bool
	// model is the setting of a program after which new ones are written.
	model program.Setting
	// namedForms has the keys that a program sets by a call or a parameter of their own.
	namedForms map[string]program.Form
	// cells has the cell of each line of a notebook.
	cells map[int]int
}

// languages has Spark's name for the type of a SparkApplication, and for the extension of an application's file.
var languages = map[string]string{"java": "java", "scala": "java", "python": "python", "r": "r", ".jar": "java", ".py": "python", ".r": "r"}

// An entry is one setting. With an empty key it is anything else that must be written out again, such as a comment or a
// switch.
type entry struct {
	evidence.Setting
	// option is the command-line option that set it, such as "--conf". In a SparkApplication it is the field outside
	// sparkConf.
	option string
	// text is how it was written, until it is edited.
	text string
	// code is how a program has it.
	code program.Form
	// unresolved says that the value still has variables for a shell to expand.
	unresolved bool
	// original is the entry as it was read, once it has been edited. added says that an edit made it.
	original *entry
	added    bool
}

func (e entry) edited() bool { return e.original != nil }

// isVariable reports whether the entry is a command's word that may hold options, or the application.
func (e entry) isVariable() bool { return e.option == "" }

// put adds a setting as it was read. The entry is valid until the next is added.
func (d *Document) put(key, value string, at evidence.Origin) *entry {
	d.entries = append(d.entries, entry{Setting: evidence.Setting{Key: key, Value: value, Origin: at}})
	return &d.entries[len(d.entries)-1]
}

func (d *Document) sets(key string) bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool { return e.Key == key })
}

// markUnread records a part that may set any key, so that none is reported as missing.
func (d *Document) markUnread(why string, at evidence.Origin) {
	d.Unread = cmp.Or(d.Unread, evidence.Fact{Text: safetext.Clean(why), Origin: at})
}

// dropOverridden drops the settings that a later one replaces. As in Spark, a dedicated option such as --master beats
// --conf wherever it stands.
func (d *Document) dropOverridden() {
	winner := map[string]int{}
	for i, e := range d.entries {
		if w, seen := winner[e.Key]; e.Key != "" && (!seen || e.option != "--conf" || d.entries[w].option == "--conf") {
			winner[e.Key] = i
		}
	}
	var kept []entry
	for i, e := range d.entries {
		won := d.entries[winner[e.Key]]
		switch {
		case e.Key == "" || winner[e.Key] == i:
			kept = append(kept, e)
		// Spark reads no other keys from a file, so those are most likely the first words of two sentences.
		case d.Kind == Properties && !strings.HasPrefix(e.Key, "spark."):
			kept = append(kept, e)
		case strings.TrimSpace(e.Value) != strings.TrimSpace(won.Value):
			d.overridden = append(d.overridden, e)
			d.Overrides = append(d.Overrides, evidence.Override{Lost: masked(e.Setting), Won: masked(won.Setting)})
		}
	}
	d.entries = kept
}

func (d *Document) addMistake(kind evidence.MistakeKind, written, meant string, at evidence.Origin) {
	d.Mistakes = append(d.Mistakes, evidence.Mistake{Kind: kind, Written: quotable(written), Meant: quotable(meant), Origin: at})
}

// Option returns the last value of one of a command's options, or "".
func (d *Document) Option(name string) string {
	for _, e := range slices.Backward(d.entries) {
		if e.option == name || e.Key != "" && e.Key == evidence.OptionKeys[name] {
			return e.Value
		}
	}
	return ""
}

// Values returns all values of an option that can be repeated, in their order.
func (d *Document) Values(name string) (values []string) {
	for _, e := range d.entries {
		if e.option == name {
			values = append(values, e.Value)
		}
	}
	return values
}

// Has reports whether a command has the switch.
func (d *Document) Has(name string) bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool { return e.option == name })
}

// Layers are documents of which the later ones override the earlier.
type Layers []*Document

// Clone returns layers that can be edited without changing these.
func (l Layers) Clone() Layers {
	var clones Layers
	for _, d := range l {
		clone := *d
		clone.entries = slices.Clone(d.entries)
		clone.removed = slices.Clone(d.removed)
		clones = append(clones, &clone)
	}
	return clones
}

// Conf merges the layers.
func (l Layers) Conf() *evidence.Conf {
	written := evidence.Written{Platform: l.Platform()}
	settings := platformSettings(written.Platform)
	for _, d := range l {
		for _, e := range d.entries {
			if e.Key != "" {
				settings = append(settings, e.Setting)
			}
		}
		written.Mistakes = append(written.Mistakes, d.Mistakes...)
		written.Overrides = append(written.Overrides, d.Overrides...)
		written.Unread = cmp.Or(written.Unread, d.Unread)
		written.HasComputedKeys = written.HasComputedKeys || d.HasComputedKeys
		written.Library = cmp.Or(written.Library, d.Library)
		written.Runtime = cmp.Or(written.Runtime, d.Runtime)
		written.LikelySpark = cmp.Or(written.LikelySpark, d.LikelySpark, sparkInPath(d.launcherText))
		written.NodeOfSeveralGPUs = cmp.Or(written.NodeOfSeveralGPUs, d.NodeOfSeveralGPUs)
		written.Photon = cmp.Or(written.Photon, d.Photon)
		written.IsSubmission = written.IsSubmission || d.Kind == CommandLine || d.Kind == Gcloud && d.keyPrefix == ""
	}
	top := l[len(l)-1]
	c := evidence.ConfOf(top.Origin, settings, written)
	if top.language == "" || c.Manager() != spark.Kubernetes || c.Is(spark.KeyDeployMode, "client") {
		return c
	}
	// Spark adds it, and sizes the pods by it.
	language := evidence.Setting{Key: spark.KeyPodLanguage, Value: top.language, Origin: top.Origin}
	return evidence.ConfOf(top.Origin, append(settings, language), written)
}

// Apply makes an edit in the layer whose value is in effect, or in the top layer if none sets the key. It reports
// whether anything changed.
func (l Layers) Apply(edit evidence.Edit) (changed bool) {
	edit = l.unmasked(edit)
	// An earlier edit may have set the right key already.
	if edit.Replaces != "" && l.Conf().Get(edit.Key) != "" {
		edit = evidence.Edit{Key: edit.Replaces}
	}
	for _, d := range slices.Backward(l) {
		i := slices.IndexFunc(d.entries, func(e entry) bool { return e.Key == cmp.Or(edit.Replaces, edit.Key) })
		switch {
		case i < 0:
		case edit.Value == "":
			d.remove(i)
			changed = true
		case d.entries[i].Key == edit.Key && d.entries[i].Value == edit.Value:
			return false
		default:
			d.replace(i, edit)
			return true
		}
	}
	if edit.Value == "" || edit.Replaces != "" {
		return changed
	}
	top := l[len(l)-1]
	if i := slices.IndexFunc(l, func(d *Document) bool { return d.Kind == WorkerOptions }); i >= 0 && strings.HasPrefix(edit.Key, "spark.worker.") {
		top = l[i]
	}
	top.set(edit)
	return true
}

func (d *Document) remove(i int) {
	if e := d.entries[i]; !e.added {
		d.removed = append(d.removed, *cmp.Or(e.original, &e))
	}
	d.entries = slices.Delete(d.entries, i, i+1)
	d.Edited = true
}

func (d *Document) replace(i int, edit evidence.Edit) {
	e := &d.entries[i]
	e.original = cmp.Or(e.original, new(*e))
	e.Key = edit.Key
	e.Value = edit.Value
	e.text = ""
	d.Edited = true
}

func (d *Document) set(edit evidence.Edit) {
	added := entry{Setting: evidence.Setting{Key: edit.Key, Value: edit.Value, Origin: d.Origin}, added: true}
	at := len(d.entries)
	if d.Kind == CommandLine || d.Kind == Options {
		// A $ from a properties file is Spark's to expand, and not the shell's.
		added.option = "--conf"
		added.unresolved = slices.ContainsFunc(d.entries, func(e entry) bool { return e.unresolved && strings.Contains(edit.Value, e.Value) })
		// What follows "$@" may be the program's.
		if i := slices.IndexFunc(d.entries, entry.isVariable); i >= 0 {
			at = i
		}
	}
	d.entries = slices.Insert(d.entries, at, added)
	d.Edited = true
}

// Override makes an edit in the job's own layers alone, and reports whether anything changed.
func (l Layers) Override(edit evidence.Edit) bool {
	top := len(l) - 1
	return l.Conf().Get(edit.Key) != edit.Value && l[top-len(l[top].Under):].Apply(l.unmasked(edit))
}
