package collect

import (
	"context"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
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
