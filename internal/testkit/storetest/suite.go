package storetest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/testkit/cloudtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// Subject is a store for Suite: a mock, or a proxy to an emulator.
type Subject struct {
	Handler http.HandlerFunc
	// Reach returns what a user sets and types to get at the store's top folder, given the address that serves Handler.
	Reach func(server *url.URL) (env lt.Conf, root string)
	// Put writes or replaces a file, by its path under that folder.
	Put func(path, content string)
	// IsBucket says that it is built on package objects. It then has versions, and folders only as prefixes and markers.
	IsBucket bool
	// IsURL says that a name in its addresses is escaped as in a URL.
	IsURL bool
	// Many is a number of files that takes several pages, if 10 does not.
	Many int
}

// Suite holds a store to what every command expects of one. Its faults are made between the client and the Handler.
func Suite(t *testing.T, subject Subject) {
	t.Helper()
	for _, test := range []struct {
		name         string
		run          func(*trial)
		isForBuckets bool
	}{
		{name: "tree", run: readsATree},
		{name: "names", run: readsAnyName},
		{name: "pages", run: listsEveryPage},
		{name: "deep", run: walksAsItLists},
		{name: "missing", run: saysWhatIsMissing},
		{name: "growing", run: followsAGrowingFile},
		{name: "throttled", run: waitsAsAsked},
		{name: "failing", run: takesNoFailureForAnAnswer},
		{name: "cut", run: resumesACutRead},
		{name: "grown", run: resumesAFileThatGrew},
		{name: "replaced", run: mixesNoTwoFiles},
		{name: "versions", run: givesVersions, isForBuckets: true},
		{name: "markers", run: takesMarkersForFolders, isForBuckets: true},
		{name: "requests", run: asksLittle, isForBuckets: true},
		{name: "circle", run: endsAnEndlessListing, isForBuckets: true},
	} {
		if test.isForBuckets && !subject.IsBucket {
			continue
		}
		t.Run(test.name, func(t *testing.T) { test.run(newTrial(t, subject, test.name)) })
	}
}

// trial is one case, with a folder and a client of its own.
type trial struct {
	*testing.T
	subject      Subject
	root, folder string
	opener       *location.Opener
	// fault, once set, answers in the place of the store.
	fault atomic.Pointer[http.HandlerFunc]
}

func newTrial(t *testing.T, subject Subject, folder string) *trial {
	t.Helper()
	tr := &trial{T: t, subject: subject, folder: folder}
	server, err := url.Parse(lt.Serve(t, func(w http.ResponseWriter, r *http.Request) { (*cmp.Or(tr.fault.Load(), &subject.Handler))(w, r) }))
	lt.Must(t, err)
	own, root := subject.Reach(server)
	env := cloudtest.Env(t)
	for name, value := range own {
		env[name] = value
	}
	tr.root = root
	tr.opener = NewOpener(t, env)
	return tr
}

// walksAsItLists holds the one listing of a bucket's whole tree to those of its folders.
func walksAsItLists(t *trial) {
	names := []string{"a", "b/c", "b/d/e", "b/.crc", ".hidden/f", "b-1/empty", "__MACOSX/g"}
	for _, name := range names {
		t.put(name, strings.TrimSuffix(path.Base(name), "empty"))
	}
	describe := func(files []location.File) (lines []string) {
		for _, file := range files {
			lines = append(lines, file.Fingerprint()+file.Name)
		}
		slices.Sort(lines)
		return lines
	}
	walked, err := t.place("").Walk(t.Context())
	lt.Must(t.T, err)
	if got, want := describe(walked), describe(t.files("")); !slices.Equal(got, want) || len(got) != 4 {
		t.Errorf("got %q, want the four of %q", got, want)
	}
}

func (t *trial) put(name, content string) { t.subject.Put(t.folder+"/"+name, content) }

func (t *trial) intercept(fault http.HandlerFunc) { t.fault.Store(&fault) }

func (t *trial) place(name string) location.Place {
	t.Helper()
	if t.subject.IsURL {
		name = (&url.URL{Path: name}).EscapedPath()
	}
	place, err := t.opener.Find(t.root + "/" + t.folder + "/" + name)
	lt.Must(t, err)
	return place
}

func (t *trial) files(name string) []location.File {
	t.Helper()
	files, err := t.opener.Files(t.Context(), t.place(name))
	lt.Must(t, err)
	return files
}

func (t *trial) read(name string, offset int) (string, error) {
	in, err := t.place(name).OpenAt(t.Context(), int64(offset))
	if err != nil {
		return "", err
	}
	defer in.Close()
	text, err := io.ReadAll(in)
	return string(text), err
}

func (t *trial) wantText(name string, offset int, want string) {
	t.Helper()
	if got, err := t.read(name, offset); got != want || err != nil {
		t.Errorf("%s from %d: got %d bytes %.30q and %v, want %d bytes %.30q", name, offset, len(got), got, err, len(want), want)
	}
}

// wantFiles takes each as NAME=CONTENT.
func (t *trial) wantFiles(name string, want ...string) {
	t.Helper()
	var got []string
	for _, file := range t.files(name) {
		text := FirstText([]location.File{file}, nil)
		got = append(got, strings.TrimPrefix(file.Name, t.place("").String()+"/")+"="+text)
		if file.Size != int64(len(text)) || file.Modified.IsZero() {
			t.Errorf("%s: got the size %d and the time %v, want %d and a time", file.Name, file.Size, file.Modified, len(text))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("%q: got %q, want %q", name, got, want)
	}
}

func readsATree(t *trial) {
	for name, content := range map[string]string{"app/events": "1", "app/deep/er/log": "22", "app/empty": "", "app/.events.crc": "x", "app-2/events": "333"} {
		t.put(name, content)
	}
	t.wantFiles("app", "app/events=1", "app/deep/er/log=22", "app/empty=")
	t.wantFiles("app-2/", "app-2/events=333")
	t.wantFiles("app/events", "app/events=1")
	t.wantFiles("app/empty", "app/empty=")
}

func readsAnyName(t *trial) {
	var want []string
	for _, name := range []string{"a b/c d", "a+b/1+1", "100%/%2F", "größe/名前", "a&b/x=y#z?"} {
		t.put(name, name)
		t.wantFiles(name, name+"="+name)
		want = append(want, name+"="+name)
	}
	t.wantFiles("", want...)
}

func listsEveryPage(t *trial) {
	want := cmp.Or(t.subject.Many, 10)
	for i := range want - 1 {
		t.put(fmt.Sprint(i), "x")
	}
	t.put("5-folder/log", "x")
	names := map[string]bool{}
	files := t.files("")
	for _, file := range files {
		names[file.Name] = true
	}
	if len(files) != want || len(names) != want {
		t.Errorf("got %d files of %d names, want %d", len(files), len(names), want)
	}
}

func saysWhatIsMissing(t *trial) {
	t.put("events-1", "x")
	_, statErr := t.opener.Files(t.Context(), t.place("events"))
	_, openErr := t.read("events", 0)
	if !errors.Is(statErr, fs.ErrNotExist) || !errors.Is(openErr, fs.ErrNotExist) {
		t.Errorf("got %v and %v, want that it does not exist", statErr, openErr)
	}
	if t.subject.IsBucket {
		lt.Contains(t, fmt.Sprint(statErr), "missing/` shows what is there")
	}
}

func followsAGrowingFile(t *trial) {
	t.put("log", "one ")
	t.wantText("log", 4, "")
	t.wantText("log", 40, "")
	t.put("log", "one two")
	t.wantText("log", 4, "two")
}

func waitsAsAsked(t *trial) {
	t.put("log", Content)
	var refusedAt atomic.Pointer[time.Time]
	t.intercept(func(w http.ResponseWriter, r *http.Request) {
		if refusedAt.CompareAndSwap(nil, new(time.Now())) {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		if waited := time.Since(*refusedAt.Load()); waited < time.Second {
			t.Errorf("got the next request after %s, want a second at least", waited)
		}
		t.subject.Handler(w, r)
	})
	t.wantText("log", 0, Content)
}

func takesNoFailureForAnAnswer(t *trial) {
	t.put("app/log", Content)
	t.wantText("app/log", 0, Content)
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusUnauthorized, http.StatusForbidden} {
		t.intercept(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(status)
		})
		_, statErr := t.opener.Files(t.Context(), t.place("app"))
		_, listErr := t.place("app").List(t.Context())
		_, openErr := t.read("app/log", 0)
		for _, err := range []error{statErr, listErr, openErr} {
			if err == nil || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("%d: got %v, want a failure that is no missing file", status, err)
			}
		}
	}
}

// longText has no part that repeats, and is far longer than any reply that holds no data.
func longText(word string) string {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, "%s %d\n", word, i)
	}
	return text.String()
}

// cutOnce drops the connection in the middle of the first long reply, just after it has called meanwhile.
func (t *trial) cutOnce(meanwhile func()) {
	const after = 10_000
	var wasCut atomic.Bool
	t.intercept(func(w http.ResponseWriter, r *http.Request) {
		if !wasCut.Load() {
			w = &watchedWriter{ResponseWriter: lt.CutAfter(w, after), left: after, passed: func() {
				wasCut.Store(true)
				meanwhile()
			}}
		}
		t.subject.Handler(w, r)
	})
	t.Cleanup(func() {
		if !wasCut.Load() {
			t.Error("got no reply long enough to cut, want one")
		}
	})
}

type watchedWriter struct {
	http.ResponseWriter
	left   int
	passed func()
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	if w.left -= len(p); w.left < 0 {
		w.passed()
	}
	return w.ResponseWriter.Write(p)
}

func resumesACutRead(t *trial) {
	text := longText("line")
	t.put("log", text)
	t.cutOnce(func() {})
	t.wantText("log", 7, text[7:])
}

func resumesAFileThatGrew(t *trial) {
	text := longText("line")
	t.put("log", text)
	t.cutOnce(func() { t.put("log", text+"more") })
	t.wantText("log", 7, text[7:]+"more")
}

func mixesNoTwoFiles(t *trial) {
	for _, next := range []string{longText("next"), "short"} {
		t.put("log", longText("line"))
		t.cutOnce(func() { t.put("log", next) })
		got, err := t.read("log", 0)
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, fs.ErrNotExist) || err == nil && got != next {
			t.Errorf("got %d bytes %.10q and %v, want the new file whole, or an error that is no cut or missing log", len(got), got, err)
		}
	}
}

func givesVersions(t *trial) {
	t.put("log", "old")
	listed := t.files("")[0].Version
	named := t.files("log")[0].Version
	t.put("log", "new")
	if changed := t.files("")[0].Version; listed == "" || named != listed || changed == listed {
		t.Errorf("got %q in a listing, %q by name and %q after a change, want the first two equal and the last another", listed, named, changed)
	}
}

func takesMarkersForFolders(t *trial) {
	for _, marker := range []string{"a", "b/", "c_$folder$"} {
		t.put(marker, "")
		t.put(marker[:1]+"/log", "x")
	}
	t.wantFiles("", "a/log=x", "b/log=x", "c/log=x")
	t.wantFiles("a", "a/log=x")
}

func asksLittle(t *trial) {
	const count = 5
	for i := range count {
		t.put(fmt.Sprint(i), longText("line"))
	}
	files := t.files("")
	var mutex sync.Mutex
	var clients []string
	t.intercept(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		clients = append(clients, r.RemoteAddr)
		mutex.Unlock()
		t.subject.Handler(w, r)
	})
	for _, file := range files {
		in, err := file.Open()
		lt.Must(t, err)
		_, err = in.Read(make([]byte, 10))
		lt.Must(t, errors.Join(err, in.Close()))
	}
	mutex.Lock()
	defer mutex.Unlock()
	// On a busy machine the wait for a reply's rest can run out, which costs its connection.
	if connections := slices.Compact(slices.Clone(clients)); len(clients) != count || len(connections) == count {
		t.Errorf("got %d requests on %d connections for the starts of %d files, want one each, on connections that are used again", len(clients), len(connections), count)
	}
}

func endsAnEndlessListing(t *trial) {
	t.intercept(func(w http.ResponseWriter, r *http.Request) {
		switch query := r.URL.Query(); {
		case query.Has("list-type"):
			fmt.Fprint(w, "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>again</NextContinuationToken></ListBucketResult>")
		case query.Has("comp"):
			fmt.Fprint(w, "<EnumerationResults><NextMarker>again</NextMarker></EnumerationResults>")
		case query.Has("prefix"):
			fmt.Fprint(w, `{"nextPageToken": "again"}`)
		default:
			t.subject.Handler(w, r)
		}
	})
	_, err := t.place("").List(t.Context())
	lt.Contains(t, fmt.Sprint(err), "lead in a circle")
}
