package managed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparklog"
	"github.com/gpudoctor/gpudoctor/internal/storage/codec"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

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
