package collect

import (
	"context"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// Documents returns the configuration of the job that a target on a platform names.
func Documents(ctx context.Context, request Request, name string) ([]cluster.Document, error) {
	resolver, err := target.NewResolver(request.forResolver())
	if err != nil {
		return nil, err
	}
	defer resolver.Close() //nolint:errcheck // Its files have only been read from.
	return resolver.Documents(ctx, name)
}

// noteGaps marks the text logs of which a platform could give only a part. The job may be nil.
func noteGaps(app *evidence.App, job *cluster.Job) {
	if job == nil {
		return
	}
	for i := range app.Sources {
		if source := &app.Sources[i]; job.Gaps[source.Name] != "" {
			source.Notes = slices.Clone(source.Notes)
			source.Incomplete("%s", job.Gaps[source.Name])
		}
	}
	for i, log := range app.Logs {
		if job.Gaps[log.Name] != "" {
			// The next snapshot shares the log. What is missing may have been explain output.
			marked := *log
			marked.Garbled = evidence.Fact{Text: "a part of the log is missing", Origin: evidence.Origin{Source: log.Name}}
			app.Logs[i] = &marked
		}
	}
}
