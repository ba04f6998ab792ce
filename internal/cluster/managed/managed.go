// Package managed has what the services share that run Spark on a cloud's machines, and keep its logs in a store.
package managed

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/sparklog"
	"github.com/gpudoctor/gpudoctor/internal/storage/codec"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	// MinPause keeps a watch far below the services' limits on requests.
	MinPause = 10 * time.Second
	// MaxPages ends a listing whose pages lead in a circle.
	MaxPages = 2000
)

// ErrTooManyPages is for more than MaxPages.
var ErrTooManyPages = fmt.Errorf("its list has more than the limit of %d pages", MaxPages)

// Document writes a part of a service's answer for package sparkconf.
func Document(name string, value any) cluster.Document {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	// It was decoded from JSON.
	_ = encoder.Encode(value)
	return cluster.Document{Name: name, Text: []byte(text.String())}
}

// Configure gives a job the documents that have settings in them, of which the later override the earlier.
func Configure(job *cluster.Job, documents ...cluster.Document) {
	var layers sparkconf.Layers
	for _, document := range documents {
		file, err := sparkconf.ReadFile(document.Name, strings.NewReader(string(document.Text)))
		if err == nil && len(file.Jobs) == 1 {
			layers = append(layers, file.Jobs[0])
			job.Documents = append(job.Documents, document)
		}
	}
	if layers != nil {
		job.Conf = layers.Conf()
	}
}

// Lack lists evidence that a job does not have, with the step that would supply it.
func Lack(job *cluster.Job, name string, kind evidence.SourceKind, why string) {
	job.Sources = append(job.Sources, evidence.FailedSource(safetext.Clean(name), kind, errors.New(why)))
}

// TheEventLog names one whose place is not known.
const TheEventLog = "the event log"

var cloudScheme = regexp.MustCompile(`^(?:s3[an]?|gs|abfss?|wasbs?)://`)

// IsInStore is false of a place on the cluster itself, which a path with no scheme is too.
func IsInStore(address string) bool { return cloudScheme.MatchString(address) }

// List returns a folder's entries, which are the caller's own, and none if it does not exist.
func List(ctx context.Context, access cluster.Access, address string) (location.Place, []store.Entry, error) {
	opener := access.NewOpener()
	defer opener.Close() //nolint:errcheck // It has only listed.
	folder, err := opener.Find(address)
	if err != nil {
		return folder, nil, err
	}
	entries, err := cluster.Once(access.Scan, "entries of "+address, func() ([]store.Entry, error) { return folder.List(ctx) })
	if errors.Is(err, fs.ErrNotExist) {
		return folder, nil, nil
	}
	return folder, slices.Clone(entries), location.Cause(err)
}

// IsAppID tells Spark's id from a service's own.
func IsAppID(id string) bool { return id != "" && evidence.FindAppID(id) == id }

// AppIDsIn returns the applications that a driver's output shows to be its own, in order. One that it only mentions, as
// in a path, is not among them. The scan may be nil.
func AppIDsIn(ctx context.Context, scan *cluster.Scan, output location.File) ([]string, error) {
	return cluster.Learn(scan, "applications", output, func(output location.File) ([]string, error) { return readAppIDs(ctx, output) })
}

func readAppIDs(ctx context.Context, output location.File) (ids []string, err error) {
	stored, err := output.Open()
	if err != nil {
		return nil, location.Cause(err)
	}
	defer stored.Close()
	text, err := codec.NewReader(stored)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	logs, _, err := sparklog.Read(ctx, output.Name, text)
	if errors.Is(err, sparklog.ErrForeign) {
		return nil, nil
	}
	for _, log := range logs {
		ids = AddIDs(ids, log.AppIDs...)
	}
	return ids, err
}

// AddIDs adds those to a list that are new, and are applications' ids.
func AddIDs(ids []string, more ...string) []string {
	for _, id := range more {
		if IsAppID(id) && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Pick makes a job that of one of the applications that it started: the wanted one or, for "", the last. The job must
// have its Submission, whose end is that of the last application alone.
func Pick(job *cluster.Job, ids []string, wanted string) error {
	if len(ids) == 0 {
		job.ID = wanted
		return nil
	}
	last := ids[len(ids)-1]
	job.ID = cmp.Or(wanted, last)
	switch {
	case !slices.Contains(ids, job.ID):
		return fmt.Errorf("it did not start %s, but %s", safetext.Clean(wanted), human.List(ids, 10))
	case job.ID != last:
		job.Submission.State = ""
		job.Submission.Exit = evidence.Exit{}
		job.Submission.Cancelled = false
	case wanted == "" && len(ids) > 1:
		job.Parts = ids
		note := "the job started them too; add the id of one to the command"
		others := evidence.Source{Name: human.List(ids[:len(ids)-1], 10), Kind: evidence.EventLog, Status: evidence.Skipped, Notes: []string{note}}
		job.Sources = append(job.Sources, others)
	}
	return nil
}

// Listings returns a job's listing or, if it started several applications, one for each.
func Listings(job cluster.Listing, ids []string) (each []cluster.Listing) {
	if len(ids) < 2 {
		return []cluster.Listing{job}
	}
	for i, id := range ids {
		one := cluster.Listing{ID: id, Name: job.Name, Target: job.Target + " " + id, State: evidence.Finished, Ended: job.Ended, PartOf: &job}
		if i == len(ids)-1 {
			one.State = job.State
		}
		each = append(each, one)
	}
	return each
}

// Age is how long something ran or has run. end is zero while it runs.
func Age(start, end time.Time) evidence.Millis {
	if start.IsZero() {
		return 0
	}
	if end.IsZero() {
		end = time.Now()
	}
	return evidence.Millis(max(end.Sub(start).Milliseconds(), 0))
}

// Machine returns a machine of a type, with as much of its size as is known.
func Machine(name string) evidence.Machine {
	size := spark.MachineTypeOf(name)
	return evidence.Machine{Type: safetext.Clean(name), Cores: size.Cores, MemoryMB: size.Memory, GPUs: size.GPUs, GPUMemoryMB: size.GPUMemory}
}

// OneMachine returns the machine that executors with a GPU run on. Where there are several, it has only their names.
func OneMachine(workers []evidence.Machine) evidence.Machine {
	withGPUs := slices.DeleteFunc(slices.Clone(workers), func(m evidence.Machine) bool { return m.GPUs == 0 })
	if len(withGPUs) > 0 {
		workers = withGPUs
	}
	var distinct []evidence.Machine
	var names []string
	for _, m := range workers {
		if !slices.Contains(distinct, m) {
			distinct = append(distinct, m)
			names = append(names, m.Type)
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	return evidence.Machine{Type: human.List(names, 5)}
}

// Failure is the exit of a job that its service lists as failed. The reason may be "".
func Failure(statement, reason string, origin evidence.Origin) evidence.Exit {
	if reason = strings.Join(strings.Fields(reason), " "); reason != "" {
		statement += ": " + strings.TrimSuffix(safetext.Clean(reason), ".")
	}
	return evidence.Exit{Failed: true, Fact: evidence.Fact{Text: statement, Origin: origin}}
}

// WaitsForSpark is false where spark-submit exits once YARN has the application, so that its end says nothing.
func WaitsForSpark(conf *evidence.Conf) bool {
	return !conf.Is(spark.KeyDeployMode, "cluster") || !conf.Is(spark.YARN.WaitKey, "false")
}
