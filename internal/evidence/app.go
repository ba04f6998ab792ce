// Package evidence is the model of one Spark application. Sources write it, from one goroutine, and make no
// judgement; everything after them only reads it. Its text has been through package safetext.
package evidence

import (
	"fmt"
	"path"
	"strings"
)

// Millis is a duration in milliseconds, or an instant as that since the Unix epoch. A zero instant is unknown.
type Millis int64

// Origin says where a fact came from. The zero Origin stands for a fact that was not seen.
type Origin struct {
	Source string
	Line   int
}

// Seen reports whether the fact was seen at all.
func (o Origin) Seen() bool { return o.Source != "" }

func (o Origin) String() string {
	if o.Line == 0 {
		return o.Source
	}
	return fmt.Sprintf("%s:%d", o.Source, o.Line)
}

// Short leaves out the folders of a file, and all of a server's address but its host.
func (o Origin) Short() string {
	if _, address, found := strings.Cut(o.Source, "://"); found && o.Line == 0 && strings.HasPrefix(o.Source, "http") {
		host, _, _ := strings.Cut(address, "/")
		return host
	}
	// A shell names a pipe by a number alone, as for <(kubectl logs POD).
	if strings.HasPrefix(o.Source, "/dev/fd/") || strings.HasPrefix(o.Source, "/proc/self/fd/") {
		return o.String()
	}
	return Origin{path.Base(o.Source), o.Line}.String()
}

// Fact is a short statement, or a quoted line, with its origin.
type Fact struct {
	Text   string
	Origin Origin
}

// App is all that is known about one attempt of one application.
type App struct {
	ID, Name, Attempt          string
	SparkVersion, ScalaVersion string
	// OnARM says that the driver ran on Linux for ARM.
	OnARM bool
	// JVMZone is the time zone of the driver's JVM, if that is on record.
	JVMZone string
	// User is who submitted it, and Start when it began.
	User  string
	Start Millis
	// OtherAttempts are those that were found and not read.
	OtherAttempts []string

	// ExpressionSites are known only under `gpudoctor run`.
	ExpressionSites []ExpressionSite

	// HasEvents says that Spark's own record was read, from an event log or the REST API. Without it there are no
	// executors, queries or stages.
	HasEvents bool
	// Live says that the running driver was asked, so that the record is up to now.
	Live bool
	// Following is zero unless the application is being watched.
	Following Following
	// Ended says that the event log reaches the application's end.
	Ended bool
	// Exit is how the driver ended, if Spark or the process that started it says so.
	Exit Exit
	// Damaged says that lines in the middle of the event log could not be read.
	Damaged bool
	// LastEvent is the latest time on record.
	LastEvent Millis
	// GapUntil is the time before which events are known to be missing, as after compaction.
	GapUntil Millis
	// MergedUntil is the end of the latest run that was merged into another, or zero.
	MergedUntil Millis

	// Env is the configuration that Spark started with, and Intended the one in the user's properties file.
	// Either is nil when it was not read.
	Env, Intended *Conf
	Surroundings
	// PluginBuild holds the plugin's version, from the event that it posts as the last step of its start-up.
	PluginBuild Fact
	// PluginJars are the file names of the plugin's jars on the driver's class path.
	PluginJars []string
	// Command is the driver's command line, whose words are joined by spaces and have lost their quotes.
	Command string
	// PluginInCommand says that the driver's command line sets spark.plugins to the plugin, to any effect or none.
	PluginInCommand bool

	Executors map[string]*Executor
	Profiles  map[int]*Profile
	// UnrecordedExecutors says that tasks ran on executors whose records are missing.
	UnrecordedExecutors bool
	// Queries, Jobs and Stages are in the order in which they began. Skipped stages are left out.
	Queries []*Query
	Jobs    []*Job
	Stages  []*Stage
	// TaskErrors are why tasks failed, whether or not a retry made that good.
	TaskErrors []*Error
	// PlansMissing says that the queries could not be read, though there may be some.
	PlansMissing bool
	// PlansFolded says that a stream had more plans of one shape than are told apart.
	PlansFolded bool
	// StreamNames maps a streaming query's id to its name.
	StreamNames map[string]string
	// StreamEnds has the streams that have ended, and not been started again.
	StreamEnds map[string]StreamEnd
	// StreamProgress has the streams of which Spark has reported any.
	StreamProgress map[string]StreamProgress

	// Cluster is nil unless the cluster manager was asked and knows the application.
	Cluster *Cluster
	// Submission is nil unless a platform was asked about the job.
	Submission *Submission
	Logs       []*Log
	// Samples is nil unless a source of GPU samples was tried.
	Samples *Samples
	Sources []Source
}

// NewApp returns an application about which nothing is known.
func NewApp() *App {
	return &App{
		Executors:      map[string]*Executor{},
		Profiles:       map[int]*Profile{},
		StreamNames:    map[string]string{},
		StreamEnds:     map[string]StreamEnd{},
		StreamProgress: map[string]StreamProgress{},
	}
}

// Executor is one executor, or the driver in local mode.
type Executor struct {
	ID, Host string
	// Profile is the id of its resource profile; 0 is the default one.
	Profile int
	Cores   int
	// GPUs are its addresses under every GPU resource name.
	GPUs           []string
	Added, Removed Millis
	// Loss is Spark's reason for its removal.
	Loss   Fact
	Origin Origin
}

// Profile is a resource profile: what its executors have, and what each task takes of that.
type Profile struct {
	// Executor and Task hold amounts by the resource's name. Cores are "cores" in the one and "cpus" in the other.
	// Executor is empty in a task-only profile, whose tasks run on the default profile's executors.
	Executor, Task map[string]float64
	Origin         Origin
}
