package scan_test

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/app/scan"
	"github.com/gpudoctor/gpudoctor/internal/collect"
	"github.com/gpudoctor/gpudoctor/internal/render"
	"github.com/gpudoctor/gpudoctor/internal/storage/cache"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func idleFor(number int, hours int64) string {
	return as(number, "etl", lt.NewLog(lt.Loaded).Query(lt.GPUQuery(hour)).Wait(hours*hour).End())
}

func newCache(t *testing.T, parent string) *cache.Cache {
	t.Helper()
	c, err := cache.Open(parent, "test")
	lt.Must(t, err)
	return c
}

// asWithoutCache holds a scan to one that has no cache.
func asWithoutCache(t *testing.T, request collect.Request, options scan.Options) {
	t.Helper()
	got, err := json.MarshalIndent(run(t, request, options), "", " ")
	lt.Must(t, err)
	options.Cache = nil
	want, err := json.MarshalIndent(run(t, request, options), "", " ")
	lt.Must(t, err)
	equal(t, string(got), string(want))
}

func TestTheCacheChangesNoReport(t *testing.T) {
	dir := lt.Folder(t, map[string]string{
		id(1): idleFor(1, 2), "nightly": idleFor(2, 3), id(3): as(3, "etl", lt.NewLog(lt.Cluster).Query(lt.CPUQuery(hour)).End()),
		id(4) + ".inprogress": lt.Without(idleFor(4, 1), "ApplicationEnd"), "notes.txt": "hello",
	})
	// It lies among the logs, and is no part of the report.
	options := scan.Options{Cache: newCache(t, dir)}
	write := func(name, text string) { lt.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	for _, step := range []struct {
		name   string
		change func()
	}{
		{"empty", func() {}},
		{"filled", func() {}},
		{"a log grew", func() { write(id(4)+".inprogress", idleFor(4, 5)) }},
		{"a log changed, but not its size or time", func() {
			before, err := os.Stat(filepath.Join(dir, id(1)))
			lt.Must(t, err)
			write(id(1), idleFor(1, 7))
			lt.Must(t, os.Chtimes(filepath.Join(dir, id(1)), time.Time{}, before.ModTime()))
		}},
		{"a driver log came", func() {
			write("nightly.log", lt.Enabled+`Exception in thread "main" java.lang.IllegalStateException: no input`+"\n")
		}},
		{"another file became a log", func() { write("notes.txt", idleFor(5, 1)) }},
		{"with a price", func() { options.Price = new(2.5) }},
		{"since the middle of a run", func() { options.Since = time.UnixMilli(lt.Start + 2*hour) }},
		{"since later", func() { options.Since = time.UnixMilli(lt.Start + 5*hour) }},
		{"since ever", func() { options.Since = time.Time{} }},
		{"only GPU jobs", func() { options.GPUOnly = true }},
		{"all jobs", func() { options.GPUOnly = false }},
	} {
		step.change()
		t.Run(step.name, func(t *testing.T) { asWithoutCache(t, in(dir), options) })
	}
	equal(t, run(t, in(dir), options).OtherFiles, []string{})
}

// hdfs is a SYNTHETIC WebHDFS server with one folder.
type hdfs struct {
	files map[string]string
	opens atomic.Int32
	// send may be nil.
	send func(w http.ResponseWriter, r *http.Request, content string)
}

func (h *hdfs) start(tb testing.TB) collect.Request {
	tb.Helper()
	server := httptest.NewServer(h)
	tb.Cleanup(server.Close)
	return in(strings.Replace(server.URL, "http", "webhdfs", 1) + "/logs")
}

func (h *hdfs) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.FormValue("op") {
	case "GETFILESTATUS":
		_ = json.NewEncoder(w).Encode(lt.Object{"FileStatus": lt.Object{"type": "DIRECTORY"}})
	case "OPEN":
		h.opens.Add(1)
		offset, _ := strconv.Atoi(r.FormValue("offset"))
		content := h.files[path.Base(r.URL.Path)][offset:]
		if h.send != nil {
			h.send(w, r, content)
			return
		}
		_, _ = io.WriteString(w, content)
	default:
		var list []lt.Object
		for name, content := range h.files {
			list = append(list, lt.Object{"pathSuffix": name, "type": "FILE", "length": len(content), "modificationTime": lt.Start})
		}
		statuses := lt.Object{"FileStatuses": lt.Object{"FileStatus": list}}
		_ = json.NewEncoder(w).Encode(lt.Object{"FileStatuses": statuses["FileStatuses"], "DirectoryListing": lt.Object{"partialListing": statuses}})
	}
}

// longLog has more than is fetched ahead, and more than any look at its start takes.
func longLog(number int) string {
	log := lt.NewLog(lt.Loaded)
	random := rand.New(rand.NewPCG(1, 1))
	for range 400 {
		log.Query(lt.GPUQuery(1000 + random.Int64N(1000)))
	}
	return as(number, "etl", log.Wait(hour).End())
}

func TestARemoteLogTakesOneRequestAndThenNone(t *testing.T) {
	server := &hdfs{files: map[string]string{id(1): idleFor(1, 2), id(2): longLog(2), id(3) + ".inprogress": idleFor(3, 1), "job.py": "print()"}}
	request := server.start(t)
	options := scan.Options{Cache: newCache(t, t.TempDir())}
	first := run(t, request, options)
	equal(t, server.opens.Swap(0), int32(3))
	equal(t, ranking(first), ranking(run(t, in(lt.Folder(t, server.files)), scan.Options{})))
	// HDFS does not show that an open file has grown.
	equal(t, ranking(run(t, request, options)), ranking(first))
	equal(t, server.opens.Load(), int32(1))
}

func TestALogThatDidNotArriveWholeIsNotKept(t *testing.T) {
	log := longLog(1)
	server := &hdfs{files: map[string]string{id(1): log, id(2): idleFor(2, 1)}}
	var mended atomic.Bool
	server.send = func(w http.ResponseWriter, r *http.Request, content string) {
		switch {
		case mended.Load(), path.Base(r.URL.Path) == id(2):
			_, _ = io.WriteString(w, content)
		case content == log:
			w.Header().Set("Content-Length", strconv.Itoa(len(log)))
			_, _ = io.WriteString(w, log[:len(log)*9/10])
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}
	request := server.start(t)
	options := scan.Options{Cache: newCache(t, t.TempDir())}
	cut := run(t, request, options)
	mended.Store(true)
	if whole := run(t, request, options); whole.GPUHours.Held <= cut.GPUHours.Held {
		t.Errorf("got %v hours, want more than the %v of the log that was cut", whole.GPUHours.Held, cut.GPUHours.Held)
	}
}

func TestMoreRemoteLogsAreAskedForThanAreRead(t *testing.T) {
	const logs = 40
	server := &hdfs{files: map[string]string{}}
	for i := range logs {
		server.files[id(i)] = idleFor(i, 1)
	}
	var asked sync.WaitGroup
	asked.Add(logs)
	server.send = func(w http.ResponseWriter, _ *http.Request, content string) {
		asked.Done()
		asked.Wait()
		_, _ = io.WriteString(w, content)
	}
	equal(t, run(t, server.start(t), scan.Options{Jobs: 1}).Logs.Ranked, logs)
}

func TestApplicationsThatTakeManyRequestsAreAskedAboutSideBySide(t *testing.T) {
	const running = 4
	var apps []lt.Object
	for i := range running {
		apps = append(apps, lt.Object{"id": id(i), "attempts": []lt.Object{{}}})
	}
	var asked atomic.Int32
	together := make(chan struct{})
	server := lt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		folder, last := path.Split(r.URL.Path)
		for i, app := range apps {
			switch {
			case last == id(i):
				_ = json.NewEncoder(w).Encode(app)
				return
			case last == "logs" && path.Base(folder) == id(i):
				// No download starts until all have been asked for.
				if asked.Add(1) == running {
					close(together)
				}
				<-together
				archive := zip.NewWriter(w)
				file, _ := archive.Create(id(i))
				_, _ = io.WriteString(file, idleFor(i, 1))
				archive.Close()
				return
			}
		}
		_ = json.NewEncoder(w).Encode(apps)
	})
	equal(t, run(t, collect.Request{History: []string{server}}, scan.Options{Jobs: 1}).Logs.Ranked, running)
}

func TestTheCacheHoldsNoSecret(t *testing.T) {
	const secret = "made-up-hunter2"
	conf := lt.Loaded.With("spark.hadoop.fs.s3a.secret.key", secret, "spark.rapids.token", secret, "spark.jars", "https://u:"+secret+"@repo.example/a.jar")
	dir := lt.Folder(t, map[string]string{
		"a":     lt.NewLog(conf).Query(lt.CPUQuery(hour)).End(),
		"a.log": lt.Enabled + `Exception in thread "main" java.sql.SQLException: no driver for jdbc:x://h?password=` + secret + "\n",
	})
	parent := t.TempDir()
	run(t, in(dir), scan.Options{Cache: newCache(t, parent)})
	files, err := filepath.Glob(filepath.Join(parent, "*", "*"))
	lt.Must(t, err)
	var kept string
	for _, file := range files {
		kept += string(lt.Bytes(t, file))
	}
	lt.Contains(t, kept, lt.AppID)
	if strings.Contains(kept, secret) {
		t.Errorf("got %s, want no secret in it", kept)
	}
}

// BenchmarkScanOf2000Logs scans them from the disk, from a server that takes 50 ms for each log, and from the cache.
// Only the last includes drawing the report.
func BenchmarkScanOf2000Logs(b *testing.B) {
	log := lt.NewLog(lt.Loaded)
	for range 10 {
		log.Query(lt.GPUQuery(1000)).Query(lt.CPUQuery(1000))
	}
	text := log.End()
	server := &hdfs{files: map[string]string{}}
	for i := range 2000 {
		server.files[id(i)] = as(i, fmt.Sprint("user", i%20), text)
	}
	server.send = func(w http.ResponseWriter, _ *http.Request, content string) {
		time.Sleep(50 * time.Millisecond)
		_, _ = io.WriteString(w, content)
	}
	local := in(lt.Folder(b, server.files))
	filled, err := cache.Open(b.TempDir(), "benchmark")
	lt.Must(b, err)
	run(b, local, scan.Options{Cache: filled})
	measure := func(name string, request collect.Request, options scan.Options) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				run(b, request, options)
			}
		})
	}
	measure("local", local, scan.Options{})
	measure("remote", server.start(b), scan.Options{})
	for _, format := range []render.Format{render.AsText, render.AsJSON, render.AsHTML, render.AsCSV, render.AsPrometheus} {
		b.Run("cached/"+string(format), func(b *testing.B) {
			for b.Loop() {
				lt.Must(b, render.WriteScan(io.Discard, format, run(b, local, scan.Options{Cache: filled}), render.TextOptions{}))
			}
		})
	}
}
