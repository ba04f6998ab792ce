package labtest_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/testkit/labtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/nvmltest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/tmuxtest"
)

// heldJava starts an executor's JVM only once a file is there. A sampler would not notice an exec that keeps the name.
const heldJava = `#!/bin/sh
for _ in $(seq 1500); do [ -e %q ] && break; sleep 0.2; done
%q "$@"
exit $?
`

// phases is jobs/phases.py on two executors of one host, with SYNTHETIC GPUs and a watch in a terminal.
type phases struct {
	*testing.T
	lab   *labtest.Lab
	steps labtest.Steps
	gpus  *nvmltest.Library
	term  *tmuxtest.Terminal
	job   *labtest.Job
	// recording is that of the GPUs, which ends with stopRecording.
	recording     string
	stopRecording func()
}

// TestWatchNamesEachPhase logs, under -v, how long after each change the screen showed it.
func TestWatchNamesEachPhase(t *testing.T) {
	for _, version := range []string{"3.5", "4.1"} {
		t.Run(version, func(t *testing.T) {
			p := startPhases(t, version)
			p.train()
			p.pause()
			p.prepareAndStraggle()
			p.readAndStream()
			p.loseEverything()
			p.agreeWithCheck()
		})
	}
}

func startPhases(t *testing.T, version string) *phases {
	t.Helper()
	p := &phases{T: t, lab: labtest.Start(t, "--spark", version, "standalone", "--worker", `{"addresses": ["0", "1"], "cores": 2}`)}
	p.steps = labtest.Steps(t.TempDir())
	p.gpus = nvmltest.Build(t, "")
	p.play("", "")
	// The agent does not know that Spark calls this host 127.0.0.2.
	env := lt.Conf{"GPUDOCTOR_NVML_LIBRARY": p.gpus.Path}
	agent := "127.0.0.1:" + freePort(t)
	inBackground(t, env, "agent", "--listen", agent)
	p.recording = filepath.Join(t.TempDir(), "samples.jsonl")
	p.stopRecording = inBackground(t, env, "record", "--output", p.recording)

	java, err := exec.LookPath("java")
	lt.Must(t, err)
	home := t.TempDir()
	lt.Must(t, os.Mkdir(filepath.Join(home, "bin"), 0o700))
	script := fmt.Sprintf(heldJava, filepath.Join(string(p.steps), "executors"), java)
	lt.Must(t, os.WriteFile(filepath.Join(home, "bin", "java"), []byte(script), 0o700)) //nolint:gosec // It is a program.

	program := programPath(t)
	p.job = p.lab.Submit(t, oneGPUEach.With("spark.executorEnv.JAVA_HOME", home), "phases.py", string(p.steps))
	p.term = tmuxtest.Start(t, program, "watch", p.job.ID, "--master", p.lab.MasterUI, "--log-dir", p.lab.Events, "--agent", agent,
		"--format", "json", "--output", "last.json")
	return p
}

// play gives each of the two GPUs its settings and processes.
func (p *phases) play(first, second string) {
	p.gpus.Play(p.T, fmt.Sprintf("gpu uuid=GPU-a %s; gpu uuid=GPU-b %s", first, second))
}

func working(pid, percent int) string {
	return fmt.Sprintf("util=%d; proc pid=%d mib=9000 sm=%[1]d", percent, pid)
}

// pids waits for the job to write a file of process ids.
func (p *phases) pids(name string) (ids []int) {
	p.steps.Await(p.T, name)
	for _, field := range strings.Fields(lt.Text(p.T, filepath.Join(string(p.steps), name))) {
		id, err := strconv.Atoi(field)
		lt.Must(p.T, err)
		ids = append(ids, id)
	}
	return ids
}

// signal is only for the job's own processes.
func (p *phases) signal(name string, pid int) {
	lt.Must(p.T, exec.CommandContext(p.Context(), "kill", "-"+name, strconv.Itoa(pid)).Run())
}

// now waits for the line, which may wrap at any space, and logs how long that took.
func (p *phases) now(change, pattern string) {
	p.Helper()
	began := time.Now()
	screen := p.term.Await(`^ ?Now  ` + strings.ReplaceAll(pattern, " ", `\s+`))
	p.Logf("%4.1f s  %-18s %s", time.Since(began).Seconds(), change, regexp.MustCompile(`Now  .*`).FindString(screen))
}

func (p *phases) train() {
	p.term.Await(`Now  `)
	p.now("no executor", `No task for .*: stage 0 waits for executors`)
	p.steps.Allow(p.T, "executors")
	first := p.pids("train-0")[0]
	second := p.pids("train-1")[0]
	p.now("CPU work", `2 GPUs idle for .*: stage 0 runs Python code on the CPU`)
	p.play(working(first, 90), working(second, 90))
	p.now("GPU work", `GPU work for .*: stage 0 runs at 90% utilisation`)
	time.Sleep(3 * time.Second)
	p.play(working(first, 90), fmt.Sprintf("util=95; proc pid=%d mib=9000 sm=10; proc pid=%d mib=20000 sm=85", second, os.Getpid()))
	p.now("a neighbour", `GPU 1 shared for .*: a neighbour, .* takes 85% of it, and stage 0 gets 10%`)

	driver := p.pids("driver")[0]
	p.signal("STOP", driver)
	p.now("a driver that hangs", `Unknown for .*: the driver does not answer`)
	p.play(working(first, 63), working(second, 63))
	p.term.Await(`GPU 1 .* 63%`)
	p.signal("CONT", driver)
	p.now("it answers again", `GPU work for`)
	p.play(working(first, 0), working(second, 0))
	p.now("CPU work again", `2 GPUs idle for .*: stage 0 runs Python code on the CPU`)
	p.steps.Allow(p.T, "train-done")
}

func (p *phases) pause() {
	p.steps.Await(p.T, "pause")
	p.now("the driver", `2 GPUs idle for .*: the driver runs its own code`)
	p.play("", "")
	r := check(p.T, nil, p.job.ID, "--master", p.lab.MasterUI, "--log-dir", p.lab.Events)
	if r.Now == nil || r.Now.Cause != "driver" || strings.Contains(fmt.Sprint(r.Sources), "cut off") {
		p.Errorf("check says %+v from %v; want the driver as the cause, and no log called cut off", r.Now, r.Sources)
	}
	p.steps.Allow(p.T, "pause-done")
}

func (p *phases) prepareAndStraggle() {
	p.pids("setup-0")
	p.now("set-up", `.*: stage 1 is set-up`)
	p.steps.Allow(p.T, "setup-done")
	p.steps.Await(p.T, "straggler-alone")
	p.now("a straggler", `.*: stage 2 waits for one task, running \S+ against a median of`)
	p.steps.Allow(p.T, "straggler-done")
}

func (p *phases) readAndStream() {
	p.steps.Await(p.T, "input")
	p.now("input", `.*: stage \d+ spends \d+% of its task time on input`)
	p.steps.Allow(p.T, "input-done")
	p.steps.Await(p.T, "stream")
	p.now("a stream", `.*: stream ticks is between batches`)

	// With no event log, all of this is the driver's word.
	var stream report.Query
	var r *report.Report
	labtest.Eventually(p.T, "the stream's input rate", func() bool {
		r = check(p.T, nil, p.job.ID, "--master", p.lab.MasterUI, "-v", "--log-dir", p.TempDir())
		stream = r.Queries[len(r.Queries)-1]
		return stream.Stream != nil && stream.Stream.InputRate != nil && *stream.Stream.InputRate > 0
	})
	runs := 0
	for _, s := range stream.Stages {
		runs += s.Runs
	}
	if stream.Status != "running" || stream.Batches > runs+2 || stream.Stream.LastBatch == 0 {
		p.Errorf("got %+v with %+v, want a running stream with about one batch for each of %d stages, and its time", stream, stream.Stream, runs)
	}
	if failed := r.Queries[len(r.Queries)-2]; failed.Status != "failed" || failed.Stages[0].FailedTasks != 4 {
		p.Errorf("got %+v, want a failed job with 4 failed tasks", failed)
	}
	p.steps.Allow(p.T, "stream-done")
}

func (p *phases) loseEverything() {
	first := p.pids("last-0")
	second := p.pids("last-1")
	p.play(working(first[0], 90), working(second[0], 90))
	p.now("GPU work again", `GPU work for`)
	lt.Must(p.T, os.Remove(filepath.Join(string(p.steps), "executors")))
	p.signal("KILL", first[1])
	p.signal("KILL", second[1])
	p.play("", "")
	p.now("executors killed", `No task for .*: stage \d+ waits for executors: executor \d was lost`)

	// What the driver has told the watch and not yet written would be lost to check.
	labtest.Eventually(p.T, "the lost tasks in the event log", func() bool {
		queries := check(p.T, nil, p.job.ID, "--log-dir", p.lab.Events).Queries
		stages := queries[len(queries)-1].Stages
		return len(stages) > 0 && stages[0].FailedTasks == 2
	})
	p.signal("KILL", p.pids("driver")[0])
	began := time.Now()
	screen := p.term.Await(`■ ended`)
	p.Logf("%4.1f s  the driver killed", time.Since(began).Seconds())
	if strings.Contains(screen, "Running") || strings.Contains(screen, "Now  ") {
		p.Errorf("want nothing running once the driver is dead, got:\n%s", screen)
	}
	p.steps.Allow(p.T, "last-done")
}

func (p *phases) agreeWithCheck() {
	p.stopRecording()
	r := check(p.T, nil, p.job.ID, "--master", p.lab.MasterUI, "--log-dir", p.lab.Events, "--samples", p.recording, "-v")
	p.term.Await(strings.ReplaceAll(regexp.QuoteMeta(r.Headline), " ", `\s+`))
	p.term.Press("3")
	stream := r.Queries[len(r.Queries)-2]
	p.term.Await(`ticks +` + stream.Repeats())
	p.term.Await(`✗ failing`)
	p.term.Press("q")
	p.term.Await(`exited with \d+, modes`)
	var last report.Report
	lt.Must(p.T, json.Unmarshal(lt.Bytes(p.T, filepath.Join(p.term.Dir, "last.json")), &last))
	gist := func(r *report.Report) string {
		return fmt.Sprint(r.Verdict, " ", r.Outcome, " ", r.Ladder, r.Operators, r.Tasks, " ", r.LadderDetails.Scheduled)
	}
	p.Logf("check: %s: %s", r.Headline, gist(r))
	if gist(&last) != gist(r) {
		p.Errorf("watch ended with %s; want %s, as check has from the log and the recording", gist(&last), gist(r))
	}
}
