// Package gcs reads from Google Cloud Storage through its JSON API.
package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login"
	"github.com/gpudoctor/gpudoctor/internal/login/googlelogin"
	"github.com/gpudoctor/gpudoctor/internal/storage/objects"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Kind is Google Cloud Storage.
var Kind = store.Kind{
	Schemes:         []string{"gs"},
	Find:            find,
	CredentialsHelp: googlelogin.Help,
	FileVariables:   googlelogin.FileVariables,
}

const emulatorVariable = "STORAGE_EMULATOR_HOST"

type bucket struct {
	name string
	// objects is the address of the bucket's objects.
	objects string
	api     *httpclient.Client
	// login is nil for an emulator.
	login *googlelogin.Login
}

var bucketName = lazy.Regexp(`^[a-z0-9][a-z0-9._-]*$`)

func find(config store.Config, address string) (store.Location, error) {
	name, key, _ := strings.Cut(strings.TrimPrefix(address, "gs://"), "/")
	if !bucketName().MatchString(name) {
		return store.Location{}, errors.New("an address in Google Cloud Storage must look like gs://BUCKET/NAME, with the bucket in lower case")
	}
	endpoint, user, err := endpointOf(config)
	if err != nil {
		return store.Location{}, err
	}
	return store.Location{Store: newStore(config.Client, endpoint, name, user), Prefix: "gs://" + name, Path: path.Clean("/" + key)}, nil
}

// endpointOf returns no login for an emulator.
func endpointOf(config store.Config) (endpoint *url.URL, user *googlelogin.Login, err error) {
	emulator := strings.TrimSpace(config.Getenv(emulatorVariable))
	if endpoint, err = httpclient.Parse(cmp.Or(emulator, "https://storage.googleapis.com")); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", emulatorVariable, err)
	}
	if emulator == "" {
		user = googlelogin.For(config.Client, config.Getenv)
	}
	return endpoint, user, nil
}

func newStore(client *httpclient.Client, endpoint *url.URL, name string, user *googlelogin.Login) store.Store {
	b := &bucket{name: name, objects: endpoint.Scheme + "://" + endpoint.Host + "/storage/v1/b/" + name + "/o", login: user}
	b.api = client.Signed(endpoint, b.sign, objects.Throttling...)
	return objects.NewStore(b)
}

func (b *bucket) sign(request *http.Request) error {
	if b.login == nil {
		return nil
	}
	if err := b.login.Sign(request); !errors.Is(err, login.ErrNone) {
		return err
	}
	return nil
}

func (b *bucket) explain(err error) error {
	status, ok := errors.AsType[*httpclient.StatusError](err)
	switch {
	// An error that wraps a status says more, such as the wait that was asked for.
	case !ok, errors.Unwrap(err) != nil:
		return err
	case status.Code == http.StatusNotFound:
		return fs.ErrNotExist
	case status.Code == http.StatusRequestedRangeNotSatisfiable:
		return objects.ErrPastEnd
	case status.Is(fs.ErrPermission) && b.login == nil:
		return objects.Refused(fmt.Errorf("the store at %s refused access (%d), and gets no login; `unset %[1]s` reads from Google's", emulatorVariable, status.Code))
	case status.Is(fs.ErrPermission):
		grant := "gcloud storage buckets add-iam-policy-binding gs://" + b.name
		return objects.Refused(b.login.Explain(err, "storage.objects.get and storage.objects.list", grant, "roles/storage.objectViewer"))
	case strings.Contains(strings.ToLower(status.Body), "requester pays"):
		return errors.New("the bucket bills its readers; GOOGLE_CLOUD_QUOTA_PROJECT names the project that pays")
	}
	return cmp.Or(objects.Busy(status.Code), err)
}

// object has its numbers in quotes, as they may not fit a float.
type object struct {
	Name             string
	Size, Generation json.Number
	Updated          time.Time
}

const objectFields = "name,size,generation,updated"

func (o object) entry() store.Entry {
	size, _ := o.Size.Int64()
	return store.Entry{Name: o.Name, Size: size, Modified: o.Updated, Version: o.Generation.String()}
}

func (b *bucket) Head(ctx context.Context, key string) (objects.Head, error) {
	var reply object
	if err := b.api.JSON(ctx, b.objects+"/"+url.PathEscape(key)+"?fields="+objectFields, &reply); err != nil {
		return objects.Head{}, b.explain(err)
	}
	return objects.Head{Entry: reply.entry()}, nil
}

func (b *bucket) List(ctx context.Context, prefix string, pageSize int) iter.Seq2[store.Entry, error] {
	return b.list(ctx, prefix, pageSize, false)
}

func (b *bucket) ListFlat(ctx context.Context, prefix string) iter.Seq2[store.Entry, error] {
	return b.list(ctx, prefix, 0, true)
}

func (b *bucket) list(ctx context.Context, prefix string, pageSize int, isFlat bool) iter.Seq2[store.Entry, error] {
	return objects.Pages(func(token string) ([]store.Entry, string, error) {
		query := url.Values{"prefix": {prefix}, "fields": {"nextPageToken,prefixes,items(" + objectFields + ")"}}
		if !isFlat {
			query.Set("delimiter", "/")
		}
		if token != "" {
			query.Set("pageToken", token)
		}
		if pageSize > 0 {
			query.Set("maxResults", strconv.Itoa(pageSize))
		}
		var page struct {
			Items         []object
			Prefixes      []string
			NextPageToken string
		}
		switch err := b.api.JSON(ctx, b.objects+"?"+query.Encode(), &page); {
		case errors.Is(err, fs.ErrNotExist):
			return nil, "", errors.New("there is no such bucket; `gcloud storage ls` lists yours")
		case err != nil:
			return nil, "", b.explain(err)
		}
		var entries []store.Entry
		for _, item := range page.Items {
			entries = append(entries, item.entry())
		}
		for _, folder := range page.Prefixes {
			entries = append(entries, store.Entry{Name: folder, Folder: true})
		}
		return entries, page.NextPageToken, nil
	})
}

func (b *bucket) Get(ctx context.Context, key string, offset int64) (objects.Download, error) {
	address := b.objects + "/" + url.PathEscape(key) + "?alt=media"
	header := objects.ReadHeader(offset)
	// Otherwise this store itself unpacks an object that is marked as gzip, and then serves no part of it.
	header["Accept-Encoding"] = "gzip"
	reply, err := b.api.Send(ctx, http.MethodGet, address, header) //nolint:bodyclose // The caller does.
	if err != nil {
		return objects.Download{}, b.explain(err)
	}
	return objects.Download{Body: reply.Body, Header: reply.Header, Version: reply.Header.Get("X-Goog-Generation")}, nil
}

func (b *bucket) ListCommand(prefix string) string {
	return "gcloud storage ls " + safetext.ShellWord("gs://"+b.name+"/"+prefix)
}
