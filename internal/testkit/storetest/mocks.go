package storetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// BucketName is that of the one bucket or container in a mock.
const BucketName = "logs"

// mockPage is small, so that every listing has pages.
const mockPage = 3

// Bucket is the content of a SYNTHETIC store. Its methods serve that in each vendor's protocol, and check no login.
type Bucket struct {
	// PageSize is the length of a listing's pages, if that is not to be small.
	PageSize int

	mutex   sync.Mutex
	objects map[string]object
	// keys are in order.
	keys   []string
	writes int
}

type object struct {
	key, content string
	version      int
	modified     time.Time
	// isPrefix is for a line of a listing that stands for the keys under it.
	isPrefix bool
}

// Put writes an object.
func (b *Bucket) Put(key, content string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.objects == nil {
		b.objects = map[string]object{}
	}
	if at, exists := slices.BinarySearch(b.keys, key); !exists {
		b.keys = slices.Insert(b.keys, at, key)
	}
	b.writes++
	b.objects[key] = object{key: key, content: content, version: b.writes, modified: time.Now().UTC()}
}

func (b *Bucket) get(key string) (object, bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	found, ok := b.objects[key]
	return found, ok
}

func (b *Bucket) under(prefix string, isFlat bool) []object {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	var all []object
	first, _ := slices.BinarySearch(b.keys, prefix)
	for _, key := range b.keys[first:] {
		rest, isUnder := strings.CutPrefix(key, prefix)
		folder, _, isDeeper := strings.Cut(rest, "/")
		switch {
		case !isUnder:
			return all
		case !isDeeper, isFlat:
			all = append(all, b.objects[key])
		case len(all) == 0 || all[len(all)-1].key != prefix+folder+"/":
			all = append(all, object{key: prefix + folder + "/", isPrefix: true})
		}
	}
	return all
}

// page makes the second page of each listing empty, as the real stores may any.
func (b *Bucket) page(r *http.Request, token string) (page []object, next string) {
	all := b.under(r.FormValue("prefix"), r.FormValue("delimiter") == "")
	size := cmp.Or(b.PageSize, mockPage)
	if token == "gap" {
		return nil, strconv.Itoa(size)
	}
	from, _ := strconv.Atoi(token)
	to := min(from+size, len(all))
	switch {
	case to == len(all):
	case token == "":
		next = "gap"
	default:
		next = strconv.Itoa(to)
	}
	return all[from:to], next
}

func (o object) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Etag", fmt.Sprintf(`"%d"`, o.version))
	w.Header().Set("X-Goog-Generation", strconv.Itoa(o.version))
	http.ServeContent(w, r, "", o.modified, strings.NewReader(o.content))
}

// Refuse answers with an error as S3 and Azure write it.
func Refuse(w http.ResponseWriter, status int, code string) {
	w.Header().Set("X-Ms-Error-Code", code)
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%[1]s</Message></Error>", code)
}

// S3 is for AWS_ENDPOINT_URL.
func (b *Bucket) S3(w http.ResponseWriter, r *http.Request) {
	name, key, _ := strings.Cut(r.URL.Path[1:], "/")
	found, exists := b.get(key)
	switch {
	case name != BucketName:
		Refuse(w, http.StatusNotFound, "NoSuchBucket")
	case r.URL.Query().Has("location"):
		fmt.Fprint(w, "<LocationConstraint/>")
	case key == "":
		page, next := b.page(r, r.FormValue("continuation-token"))
		fmt.Fprintf(w, "<ListBucketResult><EncodingType>url</EncodingType><IsTruncated>%t</IsTruncated><NextContinuationToken>%s</NextContinuationToken>", next != "", next)
		for _, o := range page {
			if o.isPrefix {
				fmt.Fprintf(w, "<CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes>", url.QueryEscape(o.key))
				continue
			}
			fmt.Fprintf(w, `<Contents><Key>%s</Key><Size>%d</Size><ETag>"%d"</ETag><LastModified>%s</LastModified></Contents>`,
				url.QueryEscape(o.key), len(o.content), o.version, o.modified.Format(time.RFC3339))
		}
		fmt.Fprint(w, "</ListBucketResult>")
	case exists:
		found.serve(w, r)
	default:
		Refuse(w, http.StatusNotFound, "NoSuchKey")
	}
}

// GCS is for STORAGE_EMULATOR_HOST.
func (b *Bucket) GCS(w http.ResponseWriter, r *http.Request) {
	describe := func(o object) lt.Object {
		return lt.Object{"name": o.key, "size": strconv.Itoa(len(o.content)), "generation": strconv.Itoa(o.version), "updated": o.modified}
	}
	rest, inBucket := strings.CutPrefix(r.URL.Path, "/storage/v1/b/"+BucketName+"/o")
	found, exists := b.get(strings.TrimPrefix(rest, "/"))
	switch {
	case inBucket && rest == "":
		page, next := b.page(r, r.FormValue("pageToken"))
		var items []lt.Object
		var prefixes []string
		for _, o := range page {
			if o.isPrefix {
				prefixes = append(prefixes, o.key)
			} else {
				items = append(items, describe(o))
			}
		}
		_ = json.NewEncoder(w).Encode(lt.Object{"items": items, "prefixes": prefixes, "nextPageToken": next})
	case !inBucket, !exists:
		http.Error(w, `{"error": {"code": 404}}`, http.StatusNotFound)
	case r.FormValue("alt") == "media":
		found.serve(w, r)
	default:
		_ = json.NewEncoder(w).Encode(describe(found))
	}
}

// Azure is for a BlobEndpoint with no path. An empty blob whose name ends in "folder" is marked as one.
func (b *Bucket) Azure(w http.ResponseWriter, r *http.Request) {
	isMarked := func(o object) bool { return o.content == "" && strings.HasSuffix(o.key, "folder") }
	name, key, _ := strings.Cut(r.URL.Path[1:], "/")
	found, exists := b.get(key)
	switch {
	case name != BucketName:
		Refuse(w, http.StatusNotFound, "ContainerNotFound")
	case r.FormValue("comp") == "list":
		page, next := b.page(r, r.FormValue("marker"))
		fmt.Fprint(w, "\ufeff<?xml version=\"1.0\" encoding=\"utf-8\"?><EnumerationResults><Blobs>")
		for _, o := range page {
			if o.isPrefix {
				fmt.Fprintf(w, `<BlobPrefix><Name Encoded="true">%s</Name></BlobPrefix>`, html.EscapeString(url.PathEscape(o.key)))
				continue
			}
			fmt.Fprintf(w, "<Blob><Name>%s</Name><Properties><Content-Length>%d</Content-Length><Etag>%d</Etag><Last-Modified>%s</Last-Modified></Properties>"+
				"<Metadata><hdi_isfolder>%t</hdi_isfolder></Metadata></Blob>",
				html.EscapeString(o.key), len(o.content), o.version, o.modified.Format(http.TimeFormat), isMarked(o))
		}
		fmt.Fprintf(w, "</Blobs><NextMarker>%s</NextMarker></EnumerationResults>", next)
	case exists:
		w.Header().Set("X-Ms-Meta-Hdi_isfolder", strconv.FormatBool(isMarked(found)))
		found.serve(w, r)
	default:
		Refuse(w, http.StatusNotFound, "BlobNotFound")
	}
}

// WebHDFS answers as a gateway does, which serves the data itself.
func (b *Bucket) WebHDFS(w http.ResponseWriter, r *http.Request) {
	key := strings.TrimPrefix(r.URL.Path, "/webhdfs/v1/"+BucketName+"/")
	describe := func(o object) lt.Object {
		kind := map[bool]string{true: "DIRECTORY", false: "FILE"}[o.isPrefix]
		name := strings.Trim(strings.TrimPrefix(o.key, key), "/")
		return lt.Object{"pathSuffix": name, "type": kind, "length": len(o.content), "modificationTime": o.modified.UnixMilli()}
	}
	found, exists := b.get(key)
	children := b.under(key+"/", false)
	found.isPrefix = len(children) > 0
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	switch operation := r.FormValue("op"); {
	case !exists && !found.isPrefix:
		http.Error(w, "FileNotFoundException", http.StatusNotFound)
	case operation == "GETFILESTATUS":
		_ = json.NewEncoder(w).Encode(lt.Object{"FileStatus": describe(found)})
	case operation == "LISTSTATUS":
		var all []lt.Object
		for _, child := range children {
			all = append(all, describe(child))
		}
		_ = json.NewEncoder(w).Encode(lt.Object{"FileStatuses": lt.Object{"FileStatus": all}})
	case offset > len(found.content):
		http.Error(w, "EOFException", http.StatusForbidden)
	default:
		fmt.Fprint(w, found.content[offset:])
	}
}
