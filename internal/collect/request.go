package collect

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// Request says which application to read, where to look for it, and how to read it.
type Request struct {
	// These are as in target.Request.
	Targets                   []string
	ID                        string
	Files                     []location.File
	History, LogDirs, Current []string
	Attempt                   string
	PropertiesFile            string
	Intended                  *evidence.Conf
	Timeout                   time.Duration
	CAFile                    string
	Network                   http.RoundTripper
	Stdin                     io.Reader
	StdinName                 string
	Getenv                    func(string) string
	PlatformFlags             map[string]string
	part                      string
	onPlatform                *target.OnPlatform

	// Follow is nil for a look at the application as it is.
	Follow   *Follow
	Sampling Sampling
	// Output is nil unless the caller started the application itself.
	Output *Output
	// Retention says what must stay apart where a long log's detail is dropped.
	Retention evidence.Retention
	// Progress may be nil.
	Progress *Progress
}

// forResolver returns the part of the request that says where the application is.
func (r Request) forResolver() target.Request {
	where := target.Request{
		Targets:        r.Targets,
		ID:             r.ID,
		Files:          r.Files,
		History:        r.History,
		LogDirs:        r.LogDirs,
		Current:        r.Current,
		Attempt:        r.Attempt,
		PropertiesFile: r.PropertiesFile,
		Intended:       r.Intended,
		Timeout:        r.Timeout,
		CAFile:         r.CAFile,
		Network:        r.Network,
		Stdin:          r.Stdin,
		StdinName:      r.StdinName,
		Getenv:         r.Getenv,
		PlatformFlags:  r.PlatformFlags,
		Part:           r.part,
		OnPlatform:     r.onPlatform,
		SampleServers:  r.Sampling.Prometheus,
		SampleFiles:    r.Sampling.Files,
	}
	if r.Follow != nil {
		where.Following = true
		where.Stop = r.Follow.Stop
	}
	return where
}

// Sampling says where GPU samples come from.
type Sampling struct {
	// Files are recordings, or folders of them.
	Files []string
	// Agents are addresses, or ports to try on the executors' hosts.
	Agents     []string
	Prometheus []string
	// Local is for how long to sample this host, if the application runs and no other source is named. One that is
	// followed is sampled throughout, unless this is 0.
	Local time.Duration
}

// Progress counts stored bytes, for another goroutine to show. Total is 0 where it is not known.
type Progress struct{ Read, Total atomic.Int64 }

// DefaultInterval is a Follow's unless the user names another.
const DefaultInterval = time.Second

// Follow says how an application is followed to its end.
type Follow struct {
	// Interval is the pause between two looks at a driver or a growing log. All other pauses are multiples of it.
	Interval time.Duration
	// Stop, unless nil, ends the wait early. Each source then takes one more look, and what has been read is kept.
	Stop <-chan struct{}
	// GiveUp is how long there may be no sign of life, where nothing else could show the end. In a watch 0 is for ever.
	GiveUp time.Duration
	// WithoutCluster spares a watch the reading of the whole cluster, which asks every worker.
	WithoutCluster bool
	// SubmitExited is for a caller that has run spark-submit, and is closed when that exits. Until then the application
	// may be yet to start, and its cluster yet to learn how it ended.
	SubmitExited <-chan struct{}
}

// sleep pauses, and reports whether to go on following.
func (f Follow) sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-f.Stop:
		return false
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// wait pauses for one interval, and reports whether to go on following.
func (f Follow) wait(ctx context.Context) bool { return f.sleep(ctx, f.Interval) }

// isClosed is never true of a nil channel.
func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
