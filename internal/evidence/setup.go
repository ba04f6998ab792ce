package evidence

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Setting is one place that gives a key a value.
type Setting struct {
	Key, Value string
	Origin     Origin
}

// Override is a key that one file or command line gives twice.
type Override struct{ Lost, Won Setting }

// Edit is a change to a configuration. With no Value it removes the Key.
type Edit struct {
	Key, Value string
	// Replaces is a wrong key, whose place this one takes.
	Replaces string
}

// Written is what the user's own files and command lines show beyond their values. Spark's record has none of it.
type Written struct {
	Mistakes  []Mistake
	Overrides []Override
	// Unread cites a part that could not be read, such as a variable. Any key that seems unset may be set there.
	Unread Fact
	// HasComputedKeys says that a program is seen to set keys which cannot be told.
	HasComputedKeys bool
	// IsSubmission says that the command that submits the job is among what was read.
	IsSubmission bool

	// IsNextStart says that they are those with which a platform would start a cluster now.
	IsNextStart bool

	// Platform is the service that the settings are written for. Its known defaults are among the values.
	Platform spark.Platform
	// Runtime is Databricks' name for its Spark, such as 13.3.x-gpu-ml-scala2.12.
	Runtime string
	// LikelySpark is a version that an image or a path suggests. It may choose a jar, and proves no fault.
	LikelySpark string
	// NodeOfSeveralGPUs cites such a type of node, on a service that gives all of a node to one executor.
	NodeOfSeveralGPUs Fact
	// Photon cites what turns on Databricks' own engine.
	Photon Fact
	// Library is one that the program imports, and that uses GPUs by itself.
	Library Import
}

// Import cites a program's import of a library.
type Import struct {
	Fact
	// NeedsBarrier says that what it imports trains in a barrier stage.
	NeedsBarrier bool
}

// ConfOf makes a configuration that knows where each key was set. Of two settings the later wins.
func ConfOf(origin Origin, settings []Setting, written Written) *Conf {
	c := &Conf{Origin: origin, Written: written, values: map[string]string{}, origins: map[string]Origin{}}
	for _, s := range settings {
		key := safetext.Printable(s.Key)
		c.values[key] = safetext.Setting(s.Key, s.Value)
		c.origins[key] = s.Origin
	}
	return c
}

// Computed stands for a value that a program works out as it runs.
const Computed = "<computed>"

var templateMark = lazy.Regexp(`\{\{|\.\.\.|…`)

// Unresolved reports whether the key's value has a variable or a template's placeholder in it.
func (c *Conf) Unresolved(key string) bool {
	return strings.ContainsAny(c.Get(key), "$`<") || templateMark().MatchString(c.Get(key))
}

// Lacks reports whether the key is certainly unset.
func (c *Conf) Lacks(key string) bool {
	return c != nil && c.Get(key) == "" && !c.Unread.Origin.Seen() && !c.Supplied(key)
}

// Supplied reports whether the key is left to the platform, which may give it a value that is not known here.
func (c *Conf) Supplied(key string) bool {
	return c != nil && c.Get(key) == "" && slices.Contains(c.Platform.Supplies, key)
}

// Mistake is a place where Spark would not read a command line or a file as its author meant.
type Mistake struct {
	Kind MistakeKind
	// Meant is empty where it cannot be guessed.
	Written, Meant string
	Origin         Origin
	// Key is that of a setting which is made too late.
	Key string
}

// MistakeKind says what is wrong.
type MistakeKind uint8

// The kinds of mistake.
const (
	UnknownOption MistakeKind = iota
	MissingValue
	ConfWithoutEquals
	MissingConfOption
	SpacedList
	UnquotedSpace
	CurlyQuotes
	NoApplication
	ScriptForShell
	MissingBackslash
	StrayBackslash
	OptionInFile
	LateOption
	// JoinedWords are two words that the shell reads as one.
	JoinedWords
	// CommaInProperty, SpacedProperties and MissingPrefix are mistakes in gcloud's --properties.
	CommaInProperty
	SpacedProperties
	MissingPrefix
	// SetTooLate is a setting that Spark reads only as it starts, made on a running session.
	SetTooLate
)

// OptionKeys has spark-submit's options that take a value, with the key that each sets, if it sets one.
var OptionKeys = map[string]string{
	"--archives": "spark.archives", "--class": "", "--conf": "", "--deploy-mode": "spark.submit.deployMode",
	"--driver-class-path": "spark.driver.extraClassPath", "--driver-cores": "spark.driver.cores",
	"--driver-default-class-path": "", "--driver-java-options": "spark.driver.extraJavaOptions",
	"--driver-library-path": "spark.driver.extraLibraryPath", "--driver-memory": "spark.driver.memory",
	"--exclude-packages": "spark.jars.excludes", "--executor-cores": "spark.executor.cores",
	"--executor-memory": "spark.executor.memory", "--extra-properties-file": "", "--files": "spark.files",
	"--jars": "spark.jars", "--keytab": "", "--kill": "", "--master": "spark.master", "--name": "spark.app.name",
	"--num-executors": "spark.executor.instances", "--packages": "spark.jars.packages", "--principal": "",
	"--properties-file": "", "--proxy-user": "", "--py-files": "spark.submit.pyFiles", "--queue": "spark.yarn.queue",
	"--remote": "spark.remote", "--repositories": "spark.jars.repositories", "--status": "",
	"--total-executor-cores": "spark.cores.max",
}

var sparksOption = lazy.Regexp(`^--(?:jars|packages|py-files|deploy-mode|num-executors|total-executor-cores|(?:driver|executor)-.*)$`)

// MeantForSpark tells an option that belongs before the application file from one of the program's own, which may
// well be called --name, --files or --conf.
func MeantForSpark(option, value string) bool {
	_, known := OptionKeys[option]
	switch option {
	case "--conf":
		return strings.HasPrefix(value, "spark.")
	case "--master":
		return spark.IsMaster(value)
	default:
		return known && sparksOption().MatchString(option)
	}
}

// Surroundings are the files around a job's own configuration.
type Surroundings struct {
	// Site is YARN's configuration, or nil.
	Site    *Conf
	Scripts []Script
	// PodGPUs is what a SparkApplication asks of Kubernetes for each executor, by the device's name.
	PodGPUs Setting
}

// Script is what a discovery script's text shows, without running it.
type Script struct {
	// File is its name without folders, and Resource the name that it prints.
	File, Resource string
	// Addresses is how many it prints, or 0 where it asks the host.
	Addresses int
	Origin    Origin
}
