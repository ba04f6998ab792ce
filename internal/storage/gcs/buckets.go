package gcs

import (
	"context"
	"net/url"

	"github.com/gpudoctor/gpudoctor/internal/storage/objects"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Buckets lists the first page, of up to a thousand, of a project's buckets whose names have a prefix.
func Buckets(ctx context.Context, config store.Config, project, prefix string) (names []string, err error) {
	endpoint, user, err := endpointOf(config)
	if err != nil {
		return nil, err
	}
	api := config.Client.Signed(endpoint, (&bucket{login: user}).sign, objects.Throttling...)
	query := url.Values{"project": {project}, "prefix": {prefix}, "fields": {"items(name)"}}
	var page struct{ Items []struct{ Name string } }
	err = api.JSON(ctx, endpoint.Scheme+"://"+endpoint.Host+"/storage/v1/b?"+query.Encode(), &page)
	if err != nil && user != nil {
		err = user.Explain(err, "storage.buckets.list", "gcloud projects add-iam-policy-binding "+safetext.ShellWord(project), "roles/storage.bucketViewer")
	}
	for _, item := range page.Items {
		if bucketName().MatchString(item.Name) {
			names = append(names, item.Name)
		}
	}
	return names, err
}
