package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// Platform resolves the targets of one scheme into sources. It is a row of target.Platforms.
type Platform struct {
	// Scheme starts its targets, as "emr://" does. Forms shows them to a user, as "emr://CLUSTER-ID[/STEP-ID]".
	Scheme, Forms string
	// Flags are its own, on every command that takes a target.
	Flags []Flag
	// CredentialsHelp is its section of `gpudoctor help credentials`, or "".
	CredentialsHelp string
	// IfEmpty is what a scan says of a place that lists no job.
	IfEmpty string
	// MinPause is the least time between two questions about a job that is followed.
	MinPause time.Duration
	// Delivers says that it copies logs to a store now and then, so that a report waits for a job's end and then reads them.
	Delivers bool
	// Open takes what follows the scheme. It refuses a malformed name, and need not ask any server.
	Open func(ctx context.Context, access Access, name string) (Scope, error)
	// Submitted returns the target of a job that spark-submit has started with a configuration, or "" if that is for
	// another platform. It may be nil.
	Submitted func(conf *evidence.Conf, id string) string
}

// Flag is a command-line flag with a text for its value.
type Flag struct{ Name, Usage string }

// Access is what a platform may use to reach its servers.
type Access struct {
	// Client has none of the platform's credentials. See its Transport and WithTransport.
	Client *httpclient.Client
	// NewOpener returns an opener of files in any store, which the caller must close.
	NewOpener func() *location.Opener
	Getenv    func(string) string
	// Flags has the values of those that were given, by name.
	Flags map[string]string
	// Following says that a job will be asked about until its end.
	Following bool
	// Submitted is the job's configuration if this process has started it, and otherwise nil.
	Submitted *evidence.Conf
	// Scan, unless nil, says that each job will be asked about once, and that executors' logs are wanted only where it failed.
	Scan *Scan
}

// Scope is what a target names: one job, or a place with many. Several goroutines may call it at once. One that has
// Manager's method Cluster also serves `gpudoctor cluster`, and one that has a method Close() has it called at the end.
type Scope interface {
	// Job tells the present state of the job that the target names, and is called again while that is followed. id is ""
	// or what the user added to the target: an application's id, or that of a Listing. With "" and a place of many jobs
	// it fails with ErrManyJobs. An error for which errors.Is(err, fs.ErrNotExist) is waited out by a watch.
	Job(ctx context.Context, id string) (*Job, error)
	// Jobs lists those that it has, oldest first. With ErrSomeUnlisted it also returns the others.
	Jobs(ctx context.Context) ([]Listing, error)
}

// Configured is a Scope that gives lint its configuration itself, as a cluster can that has no job yet.
type Configured interface {
	Documents(ctx context.Context) ([]Document, error)
}

// ErrManyJobs is for a question about one job to a target that names a place with many.
var ErrManyJobs = errors.New("it names no single job")

// ErrSomeUnlisted is for a list of jobs that may lack some.
var ErrSomeUnlisted = errors.New("some jobs may be missing")

// Listing is one job of a Scope.
type Listing struct {
	// ID is what Scope.Job takes. It need not be Spark's.
	ID, Name string
	// Target names this job alone, or is "" if only the scope's target and ID together do.
	Target string
	State  evidence.AppState
	// Age is how long it ran or has run, and GPUs how many it holds. Both are 0 where that is not known.
	Age  evidence.Millis
	GPUs int
	// Ended is zero unless it is known to have ended then.
	Ended time.Time
	// PartOf is nil unless this is one of several applications that a job started.
	PartOf *Listing
}

// Job is the sources on one job. Any field may be zero, and all text has been through package safetext.
type Job struct {
	// ID is Spark's id of its application. With "", Logs and Files must hold the logs of one application only.
	ID string
	// Submission is the platform's own word on the job.
	Submission evidence.Submission
	// Conf is the configuration that it was submitted with.
	Conf *evidence.Conf
	// PodGPUs is as in evidence.Surroundings.
	PodGPUs evidence.Setting
	// Documents are the same for lint, in a form that package sparkconf reads.
	Documents []Document

	// NotBefore, unless zero, says that an event log which began earlier is of another run with the same id.
	NotBefore time.Time
	// Gaps says, by the name of a text log, why a part of that is missing.
	Gaps map[string]string

	// Logs are files and folders, in any store, with its event log or its text logs.
	Logs []Log
	// Files are logs that the platform lists or streams itself. Each is read again whenever its Size has changed, so a
	// stream of unknown length gives any number that changes as it grows. None is Named.
	Files []location.File
	// Delivered are the parts of its event log, on a platform that Delivers. All are read again when one has changed.
	Delivered []location.File
	// AmongOthers says that a text log which names no application may be another's.
	AmongOthers bool
	// Parts has an id for each application of a job that has several. The rest of the Job is then about one of them.
	Parts []string
	// EventLogDirs hold the event logs of many applications, and are searched for ID.
	EventLogDirs []string

	// Driver is the address before /api/v1 of its running driver, and DriverClient signs the requests to that.
	Driver       string
	DriverClient *httpclient.Client
	// Servers are cluster managers and history servers that are asked about ID, in turn, until one has its record. They
	// get none of the user's credentials.
	Servers []string
	// Manager is asked about ID at each look.
	Manager Manager

	// In a scan, a Job may be an outline, with no more than an ID, EventLogDirs and these. Version changes with all else that
	// Complete would say, with the logs that the platform streams itself. It is repeatable unless a request failed.
	Complete func(ctx context.Context) (job *Job, isRepeatable bool)
	Version  string

	// Sources lists what was read, and what was refused or does not exist, each with the step that would supply it.
	Sources []evidence.Source
}

// IsMissingEventLog reports whether a source is the platform's word that it has no event log to give.
func (j *Job) IsMissingEventLog(source evidence.Source) bool {
	isSame := func(own evidence.Source) bool { return own.Name == source.Name && own.Kind == source.Kind }
	return source.Kind == evidence.EventLog && source.Status == evidence.Failed && slices.ContainsFunc(j.Sources, isSame)
}

// Log is the address of a file or a folder of logs.
type Log struct {
	Address string
	// Kind is what it is listed as if it cannot be read. One that does not exist is not listed.
	Kind evidence.SourceKind
}

// Document is a configuration as its platform writes it.
type Document struct {
	Name string
	Text []byte
}
