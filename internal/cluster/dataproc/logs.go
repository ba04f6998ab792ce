package dataproc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/gcs"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// addOutput adds what the driver printed. Dataproc cuts that into numbered files, also in the middle of a line.
func (s *scope) addOutput(ctx context.Context, job *cluster.Job, w *workload) {
	at := strings.LastIndex(w.output, "/")
	if !strings.HasPrefix(w.output, "gs://") {
		managed.Lack(job, "the driver's output", evidence.DriverLog, "Dataproc names no file of it; it may have gone to Cloud Logging alone")
		return
	}
	folder := w.output[:at]
	files, err := managed.FilesIn(ctx, s.access, folder, s.id == "" && path.Base(path.Dir(folder)) == "jobs")
	files = slices.DeleteFunc(files, func(file location.File) bool {
		number, isOwn := strings.CutPrefix(path.Base(file.Name), w.output[at+1:]+".")
		return !isOwn || len(number) != 9 || strings.Trim(number, "0123456789") != ""
	})
	switch {
	case err != nil:
		managed.Lack(job, w.output, evidence.DriverLog, err.Error())
		return
	case len(files) == 0 && w.hasEnded():
		managed.Lack(job, w.output, evidence.DriverLog, "it is not there: the driver printed nothing, or the staging bucket has been emptied")
		return
	}
	file := location.File{Name: safetext.Clean(w.output)}
	var parts []location.Place
	for _, part := range files {
		// The last is often empty.
		if part.Size > 0 {
			parts = append(parts, *part.Place)
			file.Size += part.Size
			file.Version += part.Fingerprint()
		}
	}
	// A scan fetches ahead what has a place. A watch would look only there for more.
	if s.access.Scan != nil && len(parts) == 1 {
		file.Place = &parts[0]
	}
	file.Open = func() (io.ReadCloser, error) { return &joinedFile{ctx: ctx, parts: parts}, nil }
	if file.Size > 0 {
		job.Files = []location.File{file}
	}
}

// joinedFile reads files one after another, and opens each only when its turn comes.
type joinedFile struct {
	ctx   context.Context
	parts []location.Place
	open  io.ReadCloser
}

func (f *joinedFile) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 {
		if f.open == nil {
			if len(f.parts) == 0 {
				return 0, io.EOF
			}
			if f.open, err = f.parts[0].OpenAt(f.ctx, 0); err != nil {
				return 0, err
			}
			f.parts = f.parts[1:]
		}
		if n, err = f.open.Read(p); errors.Is(err, io.EOF) {
			err = f.Close()
		}
		if err != nil {
			break
		}
	}
	return n, err
}

func (f *joinedFile) Close() error {
	open := f.open
	f.open = nil
	if open == nil {
		return nil
	}
	return open.Close()
}

// readIDs is what was read from an output when that had a size.
type readIDs struct {
	ids  []string
	size int64
}

// appIDsOf returns a workload's applications, as Dataproc lists them and as its output shows. The list is in beta, and
// need not have them all.
func (s *scope) appIDsOf(ctx context.Context, w *workload, output []location.File) ([]string, error) {
	if len(output) == 0 {
		return w.appIDs, nil
	}
	file := output[0]
	if known, ok := s.appIDs.Load(file.Name); ok && known.(readIDs).size == file.Size {
		return inOrder(known.(readIDs).ids, w.appIDs), nil
	}
	ids, err := managed.AppIDsIn(ctx, s.access.Scan, file)
	if err != nil && len(w.appIDs) > 0 {
		// The output's reader reports it.
		return w.appIDs, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	s.appIDs.Store(file.Name, readIDs{ids: ids, size: file.Size})
	return inOrder(ids, w.appIDs), nil
}

const howToKeep = "to keep the next run's, add spark.eventLog.dir=gs://BUCKET/spark-events to its --properties"

// addEventLog says where the job's event log is, or how to have one. The cluster's record may be nil.
func (s *scope) addEventLog(ctx context.Context, job *cluster.Job, w *workload, record *clusterRecord) {
	dir := job.Conf.Get(evidence.KeyEventLogDir)
	var err error
	switch {
	case job.Conf.Is(evidence.KeyEventLog, "false"):
		err = errors.New("spark.eventLog.enabled is false; set it to true")
	case job.ID == "" && !w.isBatch:
		err = errors.New("neither Dataproc nor the driver's output names a Spark application of the job; if you know its id, add it to the command")
	case dir != "" && !managed.IsInStore(dir):
		err = fmt.Errorf("it is in %s, on the cluster. While that exists, add --history with its history server, at port 18080 of the master; %s", dir, howToKeep)
	case dir != "":
	case record != nil && record.Config.TempBucket != "":
		dir = historyFolder(record.Config.TempBucket, w.uuid)
	default:
		dir, err = s.findHistoryFolder(ctx, w)
	}
	if err == nil && w.isBatch {
		err = s.addBatchLog(ctx, job, w, dir)
	} else if err == nil {
		job.EventLogDirs = []string{dir}
	}
	if err != nil {
		managed.Lack(job, managed.TheEventLog, evidence.EventLog, err.Error())
	}
}

func historyFolder(bucket, uuid string) string {
	return "gs://" + bucket + "/" + uuid + "/spark-job-history"
}

// findHistoryFolder is for a batch or a deleted cluster, of which no record names the bucket. A folder with the UUID
// in its name is theirs alone.
func (s *scope) findHistoryFolder(ctx context.Context, w *workload) (string, error) {
	if w.uuid == "" {
		return "", errors.New("no record says where it is: add --log-dir DIR")
	}
	buckets, listErr := s.tempBuckets.Get(ctx)
	if staging, ok := strings.CutPrefix(w.output, "gs://"); ok {
		staging, _, _ = strings.Cut(staging, "/")
		buckets = append(slices.Clip(buckets), staging)
	}
	var refusal error
	for _, bucket := range buckets {
		_, entries, err := managed.List(ctx, s.access, historyFolder(bucket, w.uuid))
		if len(entries) > 0 {
			return historyFolder(bucket, w.uuid), nil
		} else if err != nil && refusal == nil {
			refusal = fmt.Errorf("gs://%s: %w", bucket, err)
		}
	}
	name := "--log-dir " + historyFolder("TEMP-BUCKET", w.uuid)
	if w.isBatch {
		name = historyFolder("TEMP-BUCKET", w.uuid) + " as a target"
	}
	switch {
	case listErr != nil:
		return "", fmt.Errorf("no record names its bucket, and the project's could not be listed: %w. Or add %s", listErr, name)
	case refusal != nil:
		return "", refusal
	case !w.hasEnded():
		return "", errors.New("none of the project's temp buckets has it yet")
	}
	return "", fmt.Errorf("none of the project's temp buckets has it, and those keep it for 90 days. If it went to a bucket of your own, add %s; %s", name, howToKeep)
}

// listTempBuckets returns those that Dataproc has made for the project in the region.
func (s *scope) listTempBuckets(ctx context.Context) ([]string, time.Time, error) {
	prefix := "dataproc-temp-" + s.region + "-"
	// The buckets of the global region are named for the zone's.
	if s.region == "global" {
		prefix = "dataproc-temp-"
	}
	buckets, err := gcs.Buckets(ctx, store.Config{Client: s.access.Client, Getenv: s.access.Getenv}, s.project, prefix)
	return buckets, time.Now().Add(time.Hour), err
}

// addBatchLog takes a folder or a log that has the batch's UUID in its name. Newer runtimes make the application's id of that.
func (s *scope) addBatchLog(ctx context.Context, job *cluster.Job, w *workload, dir string) error {
	folder, entries, err := managed.List(ctx, s.access, dir)
	if err != nil {
		return fmt.Errorf("%s: %w", dir, err)
	}
	isFound := false
	for _, entry := range entries {
		// Spark's connector appends to a log through files whose names start with an underscore.
		if w.uuid == "" || strings.HasPrefix(entry.Name, "_") || !strings.Contains(dir, w.uuid) && !strings.Contains(entry.Name, w.uuid) {
			continue
		}
		isFound = true
		place := folder.Join(entry.Name)
		if entry.Folder {
			job.Logs = append(job.Logs, cluster.Log{Address: place.String(), Kind: evidence.EventLog})
		} else {
			job.Files = append(job.Files, place.File(ctx, entry))
		}
	}
	switch {
	case isFound:
	case job.ID != "":
		job.EventLogDirs = []string{dir}
	default:
		return fmt.Errorf("no log in %s is named for the batch, and the driver's output names no application; if you know its id, add it to the command", dir)
	}
	return nil
}
