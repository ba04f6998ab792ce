//go:build linux

package agent_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/agent"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	nt "github.com/gpudoctor/gpudoctor/internal/testkit/nvmltest"
)

const gpus, processes = 8, 64

// BenchmarkAgent runs the real command and its child on the stand-in and the real /proc, for fifteen seconds and one
// scrape in each iteration. What NVIDIA's own library costs is not in it.
func BenchmarkAgent(b *testing.B) {
	program, err := lt.BuildProgram(b.Context(), b.TempDir())
	lt.Must(b, err)
	var scene strings.Builder
	for i := range processes {
		if i%(processes/gpus) == 0 {
			fmt.Fprintf(&scene, "gpu uuid=GPU-%036d util=80 watts=300 limit=400 celsius=60 clocks=0 ecc=0\n", i)
		}
		// A shell that waits for input, with an executor's command line.
		executor := exec.CommandContext(b.Context(), "sh")
		executor.Args = append([]string{"java", "-c", "read line"}, strings.Fields(nt.Executor(lt.AppID, fmt.Sprint(i)))...)
		_, err := executor.StdinPipe()
		lt.Must(b, err)
		lt.Must(b, executor.Start())
		b.Cleanup(func() { _ = executor.Wait() })
		fmt.Fprintf(&scene, "proc pid=%d sm=10\n", executor.Process.Pid)
	}
	socket, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	lt.Must(b, err)
	lt.Must(b, socket.Close())
	server := exec.CommandContext(b.Context(), program, "agent", "--listen", socket.Addr().String())
	server.Env = []string{"GPUDOCTOR_NVML_LIBRARY=" + nt.Build(b, scene.String()).Path}
	lt.Must(b, server.Start())
	b.Cleanup(func() { _ = server.Wait() })
	time.Sleep(3 * time.Second)

	before, _, _ := cost(b, server.Process.Pid)
	for b.Loop() {
		time.Sleep(15 * time.Second)
		request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+socket.Addr().String()+"/metrics", nil)
		lt.Must(b, err)
		reply, err := http.DefaultClient.Do(request)
		lt.Must(b, err)
		var text strings.Builder
		_, err = io.Copy(&text, reply.Body)
		lt.Must(b, err)
		lt.Must(b, reply.Body.Close())
		if n := strings.Count(text.String(), sample.ExecutorLoad+`{app_id="`+lt.AppID); n != processes {
			b.Fatalf("%d executors are served", n)
		}
	}
	after, memory, mapped := cost(b, server.Process.Pid)
	b.ReportMetric(100*(after-before)/b.Elapsed().Seconds(), "%core")
	b.ReportMetric(memory/1e6, "MB")
	b.ReportMetric(mapped/1e6, "MB-of-files")
}

// cost adds up a process and its children. Their own memory is apart from the pages of the program and its libraries,
// which they share, and which the kernel can drop.
func cost(b *testing.B, pid int) (cpuSeconds, memory, mapped float64) {
	b.Helper()
	all, err := procfs.AllProcs()
	lt.Must(b, err)
	for _, p := range all {
		if stat, err := p.Stat(); err == nil && (p.PID == pid || stat.PPID == pid) {
			maps, err := p.ProcSMapsRollup()
			lt.Must(b, err)
			status, err := p.NewStatus()
			lt.Must(b, err)
			cpuSeconds += stat.CPUTime()
			memory += float64(status.RssAnon)
			mapped += float64(maps.Pss - status.RssAnon)
		}
	}
	return cpuSeconds, memory, mapped
}

// BenchmarkWeek feeds an agent a week of ticks, with new executors every hour, and reports its heap after each day.
func BenchmarkWeek(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for b.Loop() {
		a := agent.New(4 << 20)
		for second := 1; second <= 7*86400; second++ {
			t := &sample.Tick{Time: evidence.Millis(lt.Start) + evidence.Millis(second)*1000, Span: 1000, Host: "gpu7"}
			app := fmt.Sprintf("app-20260105100000-%04d", second/3600)
			for i := range processes {
				if i%(processes/gpus) == 0 {
					t.GPUs = append(t.GPUs, sample.GPU{UUID: fmt.Sprintf("GPU-%036d", i), Percent: new(random.IntN(101)), Watts: new(random.IntN(400))})
				}
				t.Processes = append(t.Processes, sample.Process{
					PID: 1000 + i, GPU: t.GPUs[len(t.GPUs)-1].UUID, App: app, Executor: fmt.Sprint(i), Percent: new(random.IntN(13)), Memory: new(int64(i) << 27), Program: "java",
				})
			}
			lt.Must(b, a.Add(t))
			if second%86400 == 0 {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				b.ReportMetric(float64(stats.HeapAlloc)/1e6, fmt.Sprintf("MB-day%d", second/86400))
			}
		}
		_, packed := get(b, a.Handler(""), "http://localhost"+sample.Path, "")
		text, err := gzip.NewReader(strings.NewReader(packed))
		lt.Must(b, err)
		b.ReportMetric(float64(evidence.Millis(lt.Start)+7*86400*1000-sample.NewReader(text).Next().Time)/3_600_000, "hours-kept")
	}
}
