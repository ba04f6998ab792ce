package emr

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/process/crash"
)

// Jobs implements cluster.Scope. Beside the steps, a cluster has the applications that were started from a shell or a notebook.
func (s *scope) Jobs(ctx context.Context) (jobs []cluster.Listing, err error) {
	d, err := s.description.Get(ctx)
	if err != nil {
		return nil, err
	}
	steps, err := s.ownSteps(ctx)
	if err != nil {
		return nil, err
	}
	idsOfSteps, err := s.appIDsOfAll(ctx, d, steps)
	if err != nil {
		return nil, err
	}
	started := map[string]bool{}
	for i, one := range steps {
		for _, id := range idsOfSteps[i] {
			started[id] = true
			s.owners.Store(id, one.id)
		}
		neverRan := one.start.IsZero() && !one.state().Active() && len(idsOfSteps[i]) == 0
		if s.stepID != "" || !neverRan && !one.runsOtherEngine() && (one.runsSpark() || len(idsOfSteps[i]) > 0) {
			listing := cluster.Listing{ID: one.id, Name: one.name, Target: s.stepName(one.id), State: one.state(), Ended: one.end}
			listing.Age = managed.Age(one.start, one.end)
			jobs = append(jobs, managed.Listings(listing, idsOfSteps[i])...)
		}
	}
	if s.stepID != "" {
		return jobs, nil
	}
	var others []cluster.Listing
	for _, id := range s.loggedAppIDs(ctx, d) {
		if !started[id] {
			s.owners.Store(id, "")
			others = append(others, cluster.Listing{ID: id, State: stateWithoutStep(d)})
		}
	}
	return slices.Concat(others, jobs), nil
}

func stateWithoutStep(d *description) evidence.AppState {
	if d.hasEnded() {
		return evidence.Finished
	}
	return ""
}

func (s *scope) ownSteps(ctx context.Context) ([]*step, error) {
	if s.stepID == "" {
		return s.steps(ctx)
	}
	one, err := s.step(ctx, s.stepID)
	return []*step{one}, err
}

func (s *scope) appIDsOfAll(ctx context.Context, d *description, steps []*step) ([][]string, error) {
	ids := make([][]string, len(steps))
	var group errgroup.Group
	group.SetLimit(httpclient.ParallelToStore)
	for i, one := range steps {
		if ids[i] = one.appIDs; len(ids[i]) > 0 || one.state() == evidence.Waiting {
			continue
		}
		if known, ok := s.appIDs.Load(one.id); ok && known.(readIDs).isFinal {
			ids[i] = known.(readIDs).ids
			continue
		}
		group.Go(func() error {
			return crash.AsError(func() error {
				// What fails here is reported when that step is read.
				ids[i], _ = s.appIDsOf(ctx, one, s.outputOf(ctx, d, one))
				return ctx.Err()
			})
		})
	}
	return ids, group.Wait()
}

// loggedAppIDs are those whose containers' logs have reached S3.
func (s *scope) loggedAppIDs(ctx context.Context, d *description) (ids []string) {
	if d.logFolder() == "" {
		return nil
	}
	// A store that refuses is reported with each job's logs.
	_, entries, _ := managed.List(ctx, s.access, d.logFolder()+"/containers")
	for _, entry := range entries {
		if managed.IsAppID(entry.Name) {
			ids = append(ids, entry.Name)
		}
	}
	return ids
}
