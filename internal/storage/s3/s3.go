// Package s3 reads from Amazon S3, and from any store that speaks its protocol.
package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login/awslogin"
	"github.com/gpudoctor/gpudoctor/internal/storage/objects"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Kind is S3, by its own scheme or by those of Hadoop's connectors.
var Kind = store.Kind{
	Schemes:         []string{"s3", "s3a", "s3n"},
	Find:            find,
	CredentialsHelp: awslogin.Help,
	FileVariables:   awslogin.FileVariables,
}

type bucket struct {
	endpoint, name string
	login          *awslogin.Login
	options        minio.Options
	current        atomic.Pointer[regionalClient]
}

type regionalClient struct {
	*minio.Client
	region string
}

// bucketKey lets all the addresses in a bucket share what has been learned of its region.
type bucketKey struct{ endpoint, name string }

func find(config store.Config, address string) (store.Location, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	name, key, _ := strings.Cut(rest, "/")
	if name == "" || strings.Contains(name, "@") {
		return store.Location{}, errors.New("an address in S3 must look like s3://BUCKET/KEY, with the credentials in the environment")
	}
	getenv := config.Getenv
	user := awslogin.For(config.Client, getenv)
	server := cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"), config.SparkSetting("spark.hadoop.fs.s3a.endpoint"),
		user.Endpoint("S3"), "s3.amazonaws.com")
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	endpoint, err := httpclient.Parse(server)
	if err != nil {
		return store.Location{}, fmt.Errorf("the S3 endpoint: %w", err)
	}
	b := httpclient.Shared(config.Client, bucketKey{endpoint: server, name: name}, func() *bucket {
		return &bucket{endpoint: endpoint.Host, name: name, login: user, options: minio.Options{
			Creds:     credentials.New(keys{login: user}),
			Secure:    endpoint.Scheme == "https",
			Transport: pageGuard{next: config.Client.Transport(objects.Throttling...)},
			// The library's own retries would wait out the timeout again and again.
			MaxRetries: 1,
		}}
	})
	if b.current.Load() == nil {
		err = b.useRegion(user.Region())
	}
	return store.Location{Store: objects.NewStore(b), Prefix: scheme + "://" + name, Path: path.Clean("/" + key)}, err
}

func (b *bucket) useRegion(region string) error {
	options := b.options
	options.Region = region
	client, err := minio.New(b.endpoint, &options)
	if err == nil {
		b.current.Store(&regionalClient{Client: client, region: region})
	}
	return err
}

// A region becomes part of a host's name.
var regionName = lazy.Regexp(`^[a-zA-Z0-9-]+$`)

// inRegion makes a call, and makes it again if the store answers that the bucket is in another region.
func (b *bucket) inRegion(call func(*minio.Client) error) error {
	client := b.current.Load()
	err := call(client.Client)
	if region := minio.ToErrorResponse(err).Region; region != client.region && regionName().MatchString(region) && isMisdirected(err) {
		if err := b.useRegion(region); err != nil {
			return err
		}
		err = call(b.current.Load().Client)
	}
	return err
}

// isMisdirected is true of the replies that a request to the wrong region can get: a redirect, or a refused signature.
func isMisdirected(err error) bool {
	status := minio.ToErrorResponse(err).StatusCode
	return status >= http.StatusMultipleChoices && status <= http.StatusForbidden
}

func (b *bucket) explain(err error) error {
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return httpclient.Describe(urlErr)
	}
	reply := minio.ToErrorResponse(err)
	// A refusal does not say which of the two is missing, nor whether the key exists.
	arn := "arn:aws:s3:::" + b.name
	refusal := b.login.Refusal(reply.Code, []string{"s3:GetObject", "s3:ListBucket"}, arn, arn+"/*")
	switch {
	case refusal != nil:
		return objects.Refused(refusal)
	case reply.Code == "NoSuchBucket":
		return errors.New("there is no such bucket; `aws s3 ls` lists yours")
	case reply.StatusCode == http.StatusNotFound:
		return fs.ErrNotExist
	case reply.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return objects.ErrPastEnd
	case reply.Code == "InvalidObjectState":
		return errors.New("it is archived; `aws s3api restore-object` brings it back")
	case reply.StatusCode == http.StatusForbidden:
		return objects.Refused(fmt.Errorf("it refused access (%s); `gpudoctor help credentials` says how to sign in", reply.Code))
	}
	return cmp.Or(objects.Busy(reply.StatusCode), err)
}

func entryOf(info minio.ObjectInfo) store.Entry {
	return store.Entry{Name: info.Key, Size: info.Size, Modified: info.LastModified, Version: strings.Trim(info.ETag, `"`)}
}

func (b *bucket) Head(ctx context.Context, key string) (objects.Head, error) {
	var info minio.ObjectInfo
	head := func(client *minio.Client) (err error) {
		info, err = client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
		return err
	}
	err := b.inRegion(head)
	// The reply to a HEAD has no body. That to a listing names the right region, or else says what is wrong.
	if status := minio.ToErrorResponse(err).StatusCode; isMisdirected(err) && status != http.StatusForbidden {
		for _, err := range b.List(ctx, key+"/", 1) {
			if err != nil {
				return objects.Head{}, err
			}
			break
		}
		err = b.inRegion(head)
	}
	if err != nil {
		return objects.Head{}, b.explain(err)
	}
	return objects.Head{Entry: entryOf(info)}, nil
}

func (b *bucket) List(ctx context.Context, prefix string, pageSize int) iter.Seq2[store.Entry, error] {
	return b.list(ctx, prefix, pageSize, false)
}

func (b *bucket) ListFlat(ctx context.Context, prefix string) iter.Seq2[store.Entry, error] {
	return b.list(ctx, prefix, 0, true)
}

func (b *bucket) list(ctx context.Context, prefix string, pageSize int, isFlat bool) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		err := b.inRegion(func(client *minio.Client) error {
			ctx := context.WithValue(ctx, tokensKey{}, &httpclient.PageTokens{Limit: objects.MaxPages})
			for object := range client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: pageSize, Recursive: isFlat}) {
				if object.Err != nil || !yield(entryOf(object), nil) {
					return object.Err
				}
			}
			return ctx.Err()
		})
		if err != nil {
			yield(store.Entry{}, b.explain(err))
		}
	}
}

func (b *bucket) Get(ctx context.Context, key string, offset int64) (objects.Download, error) {
	var options minio.GetObjectOptions
	for name, value := range objects.ReadHeader(offset) {
		options.Set(name, value)
	}
	var download objects.Download
	err := b.inRegion(func(client *minio.Client) error {
		body, info, header, err := minio.Core{Client: client}.GetObject(ctx, b.name, key, options)
		download = objects.Download{Body: body, Header: header, Version: info.ETag}
		return err
	})
	if err != nil {
		return objects.Download{}, b.explain(err)
	}
	return download, nil
}

func (b *bucket) ListCommand(prefix string) string {
	return "aws s3 ls " + safetext.ShellWord("s3://"+b.name+"/"+prefix)
}
