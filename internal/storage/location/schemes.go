package location

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/storage/azure"
	"github.com/gpudoctor/gpudoctor/internal/storage/dbfs"
	"github.com/gpudoctor/gpudoctor/internal/storage/gcs"
	"github.com/gpudoctor/gpudoctor/internal/storage/s3"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/storage/webhdfs"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// kinds are the stores that gpudoctor reads, beside this machine's files.
var kinds = []store.Kind{
	s3.Kind,
	gcs.Kind,
	azure.Kind,
	webhdfs.Kind,
	dbfs.Kind,
}

// workaround is how to get at a log in a store that gpudoctor does not read.
type workaround struct {
	copyCommand, alternative string
}

const defaultCopyCommand = "hadoop fs -get"

var workarounds = map[string]workaround{
	"hdfs": {alternative: ", or read it as webhdfs://NAMENODE:9870/PATH"},
}

// A scheme has two letters at least, as C:/logs is a path.
var schemePattern = lazy.Regexp(`^([a-z][a-z0-9]+):/`)

func schemeOf(name string) string {
	if m := schemePattern().FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return ""
}

// withLowerScheme is for an address such as S3://BUCKET, as a scheme's letter case does not count.
func withLowerScheme(name string) string {
	scheme, rest, found := strings.Cut(name, "://")
	if !found || schemeOf(strings.ToLower(scheme)+":/") != strings.ToLower(scheme) {
		return name
	}
	return strings.ToLower(scheme) + "://" + rest
}

func hasWebScheme(name string) bool {
	return strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://")
}

func kindOf(name string) (store.Kind, bool) {
	for _, kind := range kinds {
		if slices.Contains(kind.Schemes, schemeOf(name)) || kind.Recognize != nil && hasWebScheme(name) && kind.Recognize(name) {
			return kind, true
		}
	}
	return store.Kind{}, false
}

// Find returns the place at a path or an address, as Spark would write it. It does not look whether anything is there.
func (o *Opener) Find(name string) (Place, error) {
	name = withLowerScheme(name)
	if place, ok := LocalPlace(name); ok {
		return place, nil
	}
	kind, ok := kindOf(name)
	if !ok {
		scheme := schemeOf(name)
		known := workarounds[scheme]
		return Place{}, fmt.Errorf("%s: locations are not read directly; copy the log here with `%s %s .`%s",
			scheme, cmp.Or(known.copyCommand, defaultCopyCommand), safetext.ShellWord(name), known.alternative)
	}
	config := store.Config{Client: o.Client, Getenv: o.Getenv, SparkSetting: o.SparkSetting}
	if config.SparkSetting == nil {
		config.SparkSetting = func(string) string { return "" }
	}
	found, err := kind.Find(config, name)
	return Place{store: found.Store, prefix: found.Prefix, path: found.Path}, err
}

// LocalPlace returns the place of a path or a file: address. It is false for any other address.
func LocalPlace(name string) (Place, bool) {
	name = withLowerScheme(name)
	switch schemeOf(name) {
	case "":
	case "file":
		path := strings.TrimPrefix(strings.TrimPrefix(name, "file:"), "//localhost/")
		name = "/" + strings.TrimLeft(path, "/")
	default:
		return Place{}, false
	}
	return Place{store: localStore{}, path: filepath.ToSlash(filepath.Clean(name))}, true
}

// IsOnWeb is true of the address of a page or a download, and not of a file in a store.
func IsOnWeb(name string) bool {
	_, inStore := kindOf(name)
	return hasWebScheme(name) && !inStore
}

// WebAddress returns the address on the web that stands behind a target, if one does.
func WebAddress(name string) (*url.URL, bool) {
	if kind, ok := kindOf(name); ok && kind.Server != nil {
		return kind.Server(name)
	}
	if !hasWebScheme(name) {
		return nil, false
	}
	u, err := httpclient.Parse(name)
	return u, err == nil
}

// SchemesHelp names the stores in a sentence, as in "s3:// or webhdfs://".
func SchemesHelp() string {
	var schemes []string
	for _, kind := range kinds {
		schemes = append(schemes, kind.Schemes[0]+"://")
	}
	return human.Or(schemes)
}

// CredentialsHelp returns the stores' sections of `gpudoctor help credentials`, each after an empty line.
func CredentialsHelp() string {
	var help strings.Builder
	for _, kind := range kinds {
		if kind.CredentialsHelp != "" {
			help.WriteString("\n\n" + kind.CredentialsHelp)
		}
	}
	return help.String()
}

// FileVariables returns the environment variables that name a file which a store reads.
func FileVariables() (names []string) {
	for _, kind := range kinds {
		names = append(names, kind.FileVariables...)
	}
	return names
}
