package dataproc

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Jobs implements cluster.Scope.
func (s *scope) Jobs(ctx context.Context) (jobs []cluster.Listing, err error) {
	all, err := s.workloads(ctx)
	if errors.Is(err, fs.ErrNotExist) && s.id == "" {
		return nil, errors.New("there is no such project or region; `gcloud projects list` and `gcloud compute regions list` list them")
	} else if err != nil {
		return nil, err
	}
	now := time.Now()
	began := func(w *workload) time.Time { return cmp.Or(w.start, w.end, now) }
	slices.SortStableFunc(all, func(a, b *workload) int { return began(a).Compare(began(b)) })
	for _, w := range all {
		if !w.isSpark || w.start.IsZero() && w.state == "CANCELLED" && s.id == "" {
			continue
		}
		for _, id := range w.appIDs {
			s.owners.Store(id, w.key())
		}
		listing := cluster.Listing{ID: safetext.Clean(w.key()), Name: w.name, Target: s.targetOf(w), State: w.appState(), Ended: w.end}
		listing.Age = managed.Age(w.start, w.end)
		jobs = append(jobs, managed.Listings(listing, w.appIDs)...)
	}
	return jobs, nil
}

func (s *scope) workloads(ctx context.Context) ([]*workload, error) {
	if s.id != "" {
		w, err := s.sparkWorkload(ctx, s.id)
		return []*workload{w}, err
	}
	if s.clusterName != "" {
		return s.list(ctx, "jobs", url.Values{"clusterName": {s.clusterName}})
	}
	jobs, err := s.list(ctx, "jobs", url.Values{})
	// Batches run in no global region.
	if err != nil || s.region == "global" {
		return jobs, err
	}
	batches, err := s.list(ctx, "batches", url.Values{})
	return append(jobs, batches...), err
}

func (s *scope) list(ctx context.Context, collection string, query url.Values) (all []*workload, err error) {
	query.Set("pageSize", "200")
	err = httpclient.EachPage(httpclient.MaxPages, func(token string) (string, error) {
		if token != "" {
			query.Set("pageToken", token)
		}
		var page struct {
			Jobs          []jobRecord
			Batches       []batchRecord
			NextPageToken string
		}
		if err := s.get(ctx, collection, "", query, &page); err != nil {
			return "", err
		}
		for _, record := range page.Jobs {
			all = append(all, record.workload())
		}
		for _, record := range page.Batches {
			all = append(all, record.workload())
		}
		return page.NextPageToken, nil
	})
	if err != nil {
		return nil, err
	}
	for _, w := range all {
		if _, err := s.remember(w, nil); err != nil {
			return nil, err
		}
	}
	return all, nil
}
