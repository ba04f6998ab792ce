// Package azure reads from Azure Storage through the REST API of its blobs, which also serves Data Lake Storage Gen2.
package azure

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login/azurelogin"
	"github.com/gpudoctor/gpudoctor/internal/storage/objects"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Kind is Azure Storage, by the schemes of Hadoop's two connectors.
var Kind = store.Kind{
	Schemes: []string{"abfss", "abfs", "wasbs", "wasb"},
	Find:    find,
	CredentialsHelp: `Azure Storage, by the first of these:
  AZURE_STORAGE_CONNECTION_STRING       for the account that it names; it may name another endpoint
  AZURE_STORAGE_KEY                     for AZURE_STORAGE_ACCOUNT, if that is set
  AZURE_STORAGE_SAS_TOKEN               likewise
` + azurelogin.Help + `
All but the first go only to Azure's own hosts.`,
	FileVariables: azurelogin.FileVariables,
}

// apiVersion is the first that can list a name which XML cannot hold. From 2020-10-02 a listing also marks folders.
const apiVersion = "2021-02-12"

type container struct {
	account account
	name    string
	api     *httpclient.Client
}

var addressForm = lazy.Regexp(`(?s)^(\w+://([\w$-]+)@([\w.-]+))(/.*)?$`)

func find(config store.Config, address string) (store.Location, error) {
	if _, query, _ := strings.Cut(address, "?"); strings.Contains(query, "sig=") {
		return store.Location{}, errors.New("an address in Azure Storage takes no signature; put what follows its ? into AZURE_STORAGE_SAS_TOKEN")
	}
	m := addressForm().FindStringSubmatch(address)
	if m == nil {
		return store.Location{}, errors.New("an address in Azure Storage must look like abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH, " +
			"with the credentials in the environment")
	}
	found, err := findAccount(config, strings.ToLower(m[3]))
	if err != nil {
		return store.Location{}, err
	}
	return store.Location{Store: newStore(config.Client, found, m[2]), Prefix: m[1], Path: path.Clean("/" + m[4])}, nil
}

func newStore(client *httpclient.Client, found account, name string) store.Store {
	sign := func(request *http.Request) error {
		request.Header.Set("X-Ms-Version", apiVersion)
		return found.credential.sign(request)
	}
	return objects.NewStore(&container{account: found, name: name, api: client.Signed(found.endpoint, sign, objects.Throttling...)})
}

// encode writes a space as the service reads it when it checks a signature.
func encode(query url.Values) string { return strings.ReplaceAll(query.Encode(), "+", "%20") }

func (c *container) address(key string, query url.Values) string {
	u := *c.account.endpoint
	u.Path = strings.TrimSuffix(u.Path+"/"+c.name+"/"+key, "/")
	u.RawQuery = encode(query)
	return u.String()
}

var (
	codeInBody = lazy.Regexp(`<Code>(\w+)</Code>`)
	codeForm   = lazy.Regexp(`^\w+$`)
)

// errorCode is all that is shown of a reply, whose message can quote a signature.
func errorCode(status *httpclient.StatusError) string {
	if m := codeInBody().FindStringSubmatch(status.Body); m != nil {
		return m[1]
	}
	return cmp.Or(codeForm().FindString(status.Header.Get("X-Ms-Error-Code")), strconv.Itoa(status.Code))
}

func (c *container) explain(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound && lookup.Name == c.account.endpoint.Hostname() {
		return fmt.Errorf("the account's host %s was not found; `az storage account list --query '[].name'` lists yours", lookup.Name)
	}
	status, ok := errors.AsType[*httpclient.StatusError](err)
	// An error that wraps a status says more, such as the wait that was asked for.
	if !ok || errors.Unwrap(err) != nil {
		return err
	}
	switch code := errorCode(status); {
	case code == "ContainerNotFound":
		return fmt.Errorf("there is no such container; `az storage container list --account-name %s --auth-mode login` lists them", c.account.name)
	case code == "BlobArchived":
		return errors.New("it is archived; `az storage blob set-tier --tier Hot` brings it back")
	case status.Code == http.StatusNotFound:
		return fs.ErrNotExist
	case status.Code == http.StatusRequestedRangeNotSatisfiable:
		return objects.ErrPastEnd
	case status.Is(fs.ErrPermission), code == "PublicAccessNotPermitted":
		advice := c.account.credential.advice(status.Code, c.account.name, c.name)
		if code == "AuthorizationFailure" {
			advice += ". The account's firewall gives this answer too: see `az storage account network-rule list --account-name " + c.account.name + "`"
		}
		return objects.Refused(fmt.Errorf("it refused access (%s): %s", code, advice))
	default:
		return cmp.Or(objects.Busy(status.Code), fmt.Errorf("%s (%s)", err.Error(), code))
	}
}

func entryOf(name string, size int64, modified, etag string) store.Entry {
	at, _ := http.ParseTime(modified)
	// A header has an ETag in quotes, and a listing without.
	return store.Entry{Name: name, Size: size, Modified: at, Version: strings.Trim(etag, `"`)}
}

// isFolder reads the marks of an empty blob that stands for a folder: a hierarchical namespace's, and Hadoop's.
func isFolder(resourceType, hadoopMark string) bool {
	return resourceType == "directory" || strings.EqualFold(hadoopMark, "true")
}

func (c *container) Head(ctx context.Context, key string) (objects.Head, error) {
	reply, err := c.api.Send(ctx, http.MethodHead, c.address(key, nil), nil)
	if err != nil {
		return objects.Head{}, c.explain(err)
	}
	defer reply.Body.Close()
	resourceType := reply.Header.Get("X-Ms-Resource-Type")
	entry := entryOf(key, max(reply.ContentLength, 0), reply.Header.Get("Last-Modified"), reply.Header.Get("Etag"))
	entry.Folder = isFolder(resourceType, reply.Header.Get("X-Ms-Meta-Hdi_isfolder"))
	return objects.Head{Entry: entry, IsFile: resourceType == "file"}, nil
}

type listedBlob struct {
	Name struct {
		Text    string `xml:",chardata"`
		Encoded bool   `xml:",attr"`
	}
	Size         int64  `xml:"Properties>Content-Length"`
	Modified     string `xml:"Properties>Last-Modified"`
	ETag         string `xml:"Properties>Etag"`
	ResourceType string `xml:"Properties>ResourceType"`
	HadoopMark   string `xml:"Metadata>hdi_isfolder"`
}

func (b listedBlob) entry() store.Entry {
	name := b.Name.Text
	if decoded, err := url.PathUnescape(name); b.Name.Encoded && err == nil {
		name = decoded
	}
	entry := entryOf(name, b.Size, b.Modified, b.ETag)
	entry.Folder = isFolder(b.ResourceType, b.HadoopMark)
	return entry
}

func (c *container) List(ctx context.Context, prefix string, pageSize int) iter.Seq2[store.Entry, error] {
	return c.list(ctx, prefix, pageSize, false)
}

func (c *container) ListFlat(ctx context.Context, prefix string) iter.Seq2[store.Entry, error] {
	return c.list(ctx, prefix, 0, true)
}

func (c *container) list(ctx context.Context, prefix string, pageSize int, isFlat bool) iter.Seq2[store.Entry, error] {
	return objects.Pages(func(token string) ([]store.Entry, string, error) {
		query := url.Values{"restype": {"container"}, "comp": {"list"}, "include": {"metadata"}}
		if !isFlat {
			query.Set("delimiter", "/")
		}
		if prefix != "" {
			query.Set("prefix", prefix)
		}
		if token != "" {
			query.Set("marker", token)
		}
		if pageSize > 0 {
			query.Set("maxresults", strconv.Itoa(pageSize))
		}
		text, _, err := c.api.Page(ctx, c.address("", query))
		if err != nil {
			return nil, "", c.explain(err)
		}
		var page struct {
			XMLName    xml.Name     `xml:"EnumerationResults"`
			Blobs      []listedBlob `xml:"Blobs>Blob"`
			Prefixes   []listedBlob `xml:"Blobs>BlobPrefix"`
			NextMarker string
		}
		if xml.Unmarshal([]byte(text), &page) != nil {
			return nil, "", httpclient.ErrNotJSON
		}
		var entries []store.Entry
		for _, blob := range append(page.Blobs, page.Prefixes...) {
			entries = append(entries, blob.entry())
		}
		return entries, page.NextMarker, nil
	})
}

func (c *container) Get(ctx context.Context, key string, offset int64) (objects.Download, error) {
	reply, err := c.api.Send(ctx, http.MethodGet, c.address(key, nil), objects.ReadHeader(offset)) //nolint:bodyclose // The caller does.
	if err != nil {
		return objects.Download{}, c.explain(err)
	}
	return objects.Download{Body: reply.Body, Header: reply.Header, Version: reply.Header.Get("Etag")}, nil
}

func (c *container) ListCommand(prefix string) string {
	command := fmt.Sprintf("az storage blob list --account-name %s --container-name %s --auth-mode login --delimiter / --query '[].name'",
		c.account.name, safetext.ShellWord(c.name))
	if prefix != "" {
		command += " --prefix " + safetext.ShellWord(prefix)
	}
	return command
}
