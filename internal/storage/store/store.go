// Package store says what gpudoctor asks of a place where files are kept. Each store is a package beside this one, and
// package location has the table of them.
package store

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
)

// Store is a file system or a bucket. Paths have forward slashes, and what is not there is fs.ErrNotExist. Several
// goroutines may call at once.
type Store interface {
	Stat(ctx context.Context, path string) (Entry, error)
	List(ctx context.Context, path string) ([]Entry, error)
	// Open reads a file from an offset up to its present end. Past that end it reads nothing, and does not fail.
	Open(ctx context.Context, path string, offset int64) (io.ReadCloser, error)
}

// DeepLister is a Store that can list what lies in a folder's subfolders too, without a request for each.
type DeepLister interface {
	// ListDeep names its entries by their paths within the folder. A folder among them is yet to be listed.
	ListDeep(ctx context.Context, path string) ([]Entry, error)
}

// Entry is a file or a folder.
type Entry struct {
	Name   string
	Size   int64
	Folder bool
	// Modified is zero where it is not known.
	Modified time.Time
	// Version changes with the file's content. It is "" where the store has none.
	Version string
	// Special is for a pipe or a device.
	Special bool
}

// Kind says how to reach the stores of one kind.
type Kind struct {
	// Schemes start its addresses. Help shows the first.
	Schemes []string
	// Find takes an address apart. It makes no request.
	Find func(config Config, address string) (Location, error)

	// Recognize, unless nil, reports whether an http or https address is in such a store.
	Recognize func(address string) bool
	// Server, unless nil, returns the web server behind an address. The credentials for web servers may go to it.
	Server func(address string) (*url.URL, bool)

	// CredentialsHelp is its section of `gpudoctor help credentials`, if it has credentials of its own.
	CredentialsHelp string
	// FileVariables are the environment variables that name a file which it reads. No report is written over those.
	FileVariables []string
}

// Config is what a store may need to reach its server.
type Config struct {
	// Client has the limits and the retries, and chooses credentials by host.
	Client *httpclient.Client
	Getenv func(string) string
	// SparkSetting looks a key up in the Spark configuration that named the address. It gives "" if none did.
	SparkSetting func(key string) string
}

// Location is a path in a store.
type Location struct {
	Store Store
	// Prefix stands before the path in its address, as that is shown.
	Prefix, Path string
}

// MaxListed is the most files and folders that a folder of many applications may hold. It also ends a listing whose
// pages lead in a circle.
const MaxListed = 2_000_000

// ErrTooManyListed is for more than MaxListed.
var ErrTooManyListed = fmt.Errorf("it holds more than %d files and folders; name a part of it", MaxListed)
