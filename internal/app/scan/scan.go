// Package scan checks many applications at once. It reads each into a Summary (summary.go), and makes its report from
// those alone (tally.go).
package scan

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/storage/cache"
)

// Options say what to count, and how.
type Options struct {
	// Since is the instant from which hours count. Price is that of a GPU-hour. Either may be left out.
	Since time.Time
	Price *float64
	// GPUOnly reads no more than the start of a log that cannot have GPUs.
	GPUOnly bool
	// Jobs is how many logs are read at once.
	Jobs int
	// Cache and Progress may be nil.
	Cache    *cache.Cache
	Progress *Progress
}

// Progress counts logs, for another goroutine to show.
type Progress struct{ Done, Total atomic.Int64 }

// Run scans the request's Targets and History. It fails where a place cannot be listed, or no log could be read.
func Run(ctx context.Context, request collect.Request, options Options) (result *report.Scan, err error) {
	request.Retention = verdict.Selection{Since: options.Since}.Retention()
	fleet, err := collect.OpenFleet(ctx, request, options.Cache)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, fleet.Close()) }()
	summaries, err := readAll(ctx, fleet, options)
	if err != nil {
		return nil, err
	}
	return Report(summaries, options)
}
