package location

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
)

// s3 is one bucket of any store that speaks S3.
type s3 struct {
	client *minio.Client
	bucket string
}

func (o *Opener) findInS3(name string) (Place, error) {
	scheme, rest, _ := strings.Cut(name, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if bucket == "" || strings.Contains(bucket, "@") {
		return Place{}, errors.New("an address in S3 must look like s3://BUCKET/KEY, with the credentials in the environment")
	}
	address := cmp.Or(o.Getenv("AWS_ENDPOINT_URL_S3"), o.Getenv("AWS_ENDPOINT_URL"), o.S3Endpoint, "s3.amazonaws.com")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	endpoint, err := httpclient.Parse(address)
	if err != nil {
		return Place{}, fmt.Errorf("the S3 endpoint: %w", err)
	}
	keys, err := o.s3Credentials()
	if err != nil {
		return Place{}, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", Region: cmp.Or(o.Getenv("AWS_REGION"), o.Getenv("AWS_DEFAULT_REGION")),
		// Its own retries would wait out the timeout again and again.
		Transport: o.Client.Transport(), MaxRetries: 1,
	})
	return Place{s3{client, bucket}, scheme + "://" + bucket, path.Clean("/" + key)}, err
}

// s3Credentials looks where the AWS command does. With none, requests are not signed.
func (o *Opener) s3Credentials() (*credentials.Credentials, error) {
	if id := o.Getenv("AWS_ACCESS_KEY_ID"); id != "" {
		return credentials.NewStaticV4(id, o.Getenv("AWS_SECRET_ACCESS_KEY"), o.Getenv("AWS_SESSION_TOKEN")), nil
	}
	// Asking the machine for its role means a request that nobody named, so it takes the user's word.
	if o.Getenv("GPUDOCTOR_AWS_MACHINE_ROLE") == "1" {
		return credentials.NewIAM(o.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT")), nil
	}
	profile := o.Getenv("AWS_PROFILE")
	file := cmp.Or(o.Getenv("AWS_SHARED_CREDENTIALS_FILE"), filepath.Join(o.Getenv("HOME"), ".aws", "credentials"))
	keys := credentials.NewFileAWSCredentials(file, cmp.Or(profile, "default"))
	switch value, err := keys.GetWithContext(nil); {
	case err == nil && value.AccessKeyID != "":
		return keys, nil
	case profile != "":
		return nil, fmt.Errorf("%s has no keys for AWS_PROFILE=%s; `aws configure export-credentials --format env` gives those of any profile", file, profile)
	}
	return credentials.NewStaticV4("", "", ""), nil
}

func s3Error(err error) error {
	switch reply := minio.ToErrorResponse(err); {
	case reply.StatusCode == http.StatusNotFound && reply.Code != "NoSuchBucket":
		return fs.ErrNotExist
	case reply.StatusCode == http.StatusForbidden:
		return fmt.Errorf("the store refused access (%s); `gpudoctor help credentials` says how to sign in", reply.Code)
	}
	return err
}

func (s s3) stat(ctx context.Context, at string) (Entry, error) {
	if at != "/" {
		info, err := s.client.StatObject(ctx, s.bucket, at[1:], minio.StatObjectOptions{})
		// Some stores answer for a folder as for an empty file.
		if err = s3Error(err); err == nil && info.Size > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Entry{Size: info.Size}, err
		} else if entries, _ := s.list(ctx, at); len(entries) == 0 {
			return Entry{}, err
		}
	}
	return Entry{Folder: true}, nil
}

func (s s3) list(ctx context.Context, at string) ([]Entry, error) {
	prefix := strings.TrimPrefix(strings.TrimSuffix(at, "/")+"/", "/")
	var entries []Entry
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, s3Error(object.Err)
		}
		if len(entries) == maxListed {
			return nil, errTooManyListed
		}
		name, folder := strings.CutSuffix(strings.TrimPrefix(object.Key, prefix), "/")
		entries = append(entries, Entry{Name: name, Size: object.Size, Modified: object.LastModified, Folder: folder})
	}
	return entries, ctx.Err()
}

func (s s3) open(ctx context.Context, at string, offset int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	if offset > 0 {
		options.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, at[1:], options)
	if minio.ToErrorResponse(err).StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return http.NoBody, nil
	}
	return body, s3Error(err)
}
