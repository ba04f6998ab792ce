package eventlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/codec"
	"github.com/gpudoctor/gpudoctor/internal/storage/lines"
)

const plainTaskEnd = `{"Event":"SparkListenerTaskEnd","Stage ID":7,"Task End Reason":{"Reason":"Success"},"Task Info":` +
	`{"Task ID":9,"Index":2,"Launch Time":1000,"Executor ID":"3","Host":"h","Finish Time":1500,"Accumulables":[]}}`

// recordings yields the first megabytes of each recorded log, and of those in GPUDOCTOR_CORPUS.
func recordings(tb testing.TB, use func(text []byte)) {
	tb.Helper()
	paths, _ := filepath.Glob("../../testdata/eventlogs/*/*.zstd")
	if corpus := os.Getenv("GPUDOCTOR_CORPUS"); corpus != "" {
		more, _ := filepath.Glob(corpus + "/*.zstd")
		paths = append(paths, more...)
	}
	for _, path := range paths {
		stored, err := os.ReadFile(path)
		if err != nil {
			tb.Fatal(err)
		}
		decoded, err := codec.NewReader(bytes.NewReader(stored))
		if err != nil {
			tb.Fatal(err)
		}
		// Some were cut off, or damaged.
		text, _ := io.ReadAll(io.LimitReader(decoded, 8<<20))
		use(bytes.Join(slices.DeleteFunc(bytes.SplitAfter(text, []byte("\n")), func(line []byte) bool { return !json.Valid(line) }), nil))
	}
}

func newTestReader() *Reader { return NewReader(evidence.NewApp(), "log", evidence.Retention{}) }

var kindDecoder decoder

// kindOf is empty for an unknown event, and any one of their names for those that are read alike.
func kindOf(line []byte) string {
	found := kindDecoder.handlerOf(line)
	for kind, h := range handlers {
		if h == found {
			return kind
		}
	}
	return ""
}

func (r *reused[E]) value() any { return &r.event }

// agrees decodes an event both ways, and reports whether it took the fast path of tasks.
func agrees(t *testing.T, r *Reader, line []byte) (fast bool) {
	t.Helper()
	var got, want any
	var err error
	switch kind := kindOf(line); kind {
	case "TaskStart", "TaskEnd":
		form := map[string]*taskTemplate{"TaskStart": &r.startTemplate, "TaskEnd": &r.endTemplate}[kind]
		e := &taskEvent{}
		fast = form.read(&taskEvent{}, unsafeString(line))
		got = e
		want = &taskEvent{}
		err = r.parseTask(e, line, kind == "TaskEnd")
		if kind == "TaskEnd" && !fast {
			var failed, wantFailed failedTaskEvent
			if r.decoder.Unmarshal(line, &failed) != nil || json.Unmarshal(line, &wantFailed) != nil || !reflect.DeepEqual(failed, wantFailed) {
				t.Fatalf("got %+v, and encoding/json %+v, for %.500s", failed, wantFailed, line)
			}
		}
	default:
		got, err = cmp.Or(handlers[kind], unknownEvent).decode(r.decoder, line)
		if got == nil {
			return false
		}
		got = got.(interface{ value() any }).value()
		want = reflect.New(reflect.TypeOf(got).Elem()).Interface()
	}
	// Only quickjson collects keys by their start.
	switch e := got.(type) {
	case *queryEvent:
		e.Settings.Plugin = nil
	case *jobStartEvent:
		e.Properties.Plugin = nil
	}
	wantErr := json.Unmarshal(line, want)
	if e, ok := want.(*jobStartEvent); ok {
		for _, stage := range e.Stages {
			for i, rdd := range stage.RDDs {
				var scope rddScope
				_ = json.Unmarshal([]byte(rdd.Scope.String()), &scope)
				stage.RDDs[i].scopeName = scope.Name
			}
		}
	}
	if err != nil || wantErr != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v (%v), and encoding/json %+v (%v), for %.500s", got, err, want, wantErr, line)
	}
	return fast
}

var hasFailed = regexp.MustCompile(`"Failed":true`)

func TestFastPathsAgreeOnEveryRecording(t *testing.T) {
	tasks := 0
	fast := 0
	recordings(t, func(text []byte) {
		r := newTestReader()
		for line := range bytes.Lines(text) {
			if agrees(t, r, line) {
				fast++
			}
			if bytes.HasPrefix(line, []byte(`{"Event":"SparkListenerTask`)) && !hasFailed.Match(line) {
				tasks++
			}
		}
	})
	if fast < 100 || fast < tasks*9/10 {
		t.Errorf("%d of %d task events took the fast path; want at least 100, and nine tenths", fast, tasks)
	}
}

// rewrite writes a value with, by chance, its keys in another order, white space, and keys that only look like Spark's.
func rewrite(out *bytes.Buffer, value any, random *rand.Rand) {
	space := func() { out.WriteString([]string{"", "", "", "", " ", "\t "}[random.IntN(6)]) }
	switch value := value.(type) {
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		random.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
		out.WriteString(`{"Decoy":` + []string{
			`0`, `"\",\"Stage ID\":1,\"Event\":\"x\",\"Launch Time\":1,\"Failure Reason\":\"\\"`, `"},[{"`, `{"Stage ID":1,"Event":"x","Index":1}`,
		}[random.IntN(4)])
		for _, key := range keys {
			out.WriteByte(',')
			rewrite(out, key, random)
			out.WriteByte(':')
			rewrite(out, value[key], random)
		}
		out.WriteByte('}')
	case []any:
		out.WriteByte('[')
		for i, item := range value {
			out.WriteString(","[:min(i, 1)])
			rewrite(out, item, random)
		}
		out.WriteByte(']')
	default:
		text, _ := json.Marshal(value)
		space()
		out.Write(text)
		space()
	}
}

func TestAnyValidFormGivesTheSameEvidence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	recordings(t, func(text []byte) {
		if len(text) > 1<<20 {
			text = text[:bytes.LastIndexByte(text[:1<<20], '\n')+1]
		}
		var rewritten bytes.Buffer
		for line := range bytes.Lines(text) {
			var event map[string]any
			decoder := json.NewDecoder(bytes.NewReader(line))
			decoder.UseNumber()
			if decoder.Decode(&event) != nil {
				t.Fatalf("not JSON: %.200s", line)
			}
			// In these, a key is a setting or a resource.
			if kind := kindOf(line); kind == "EnvironmentUpdate" || kind == "ExecutorAdded" || kind == "ResourceProfileAdded" {
				rewritten.Write(line)
				continue
			}
			rewrite(&rewritten, event, random)
			rewritten.WriteByte('\n')
		}
		want := newTestReader()
		got := newTestReader()
		if want.Read(t.Context(), "log", bytes.NewReader(text)) != nil || got.Read(t.Context(), "log", &rewritten) != nil || !reflect.DeepEqual(got.app, want.app) {
			t.Errorf("the evidence of %s differs", want.app.ID)
		}
	})
}

// Only the lines of tasks are read in part, so any other must be refused exactly if it is no JSON or has a wrong type.
func TestDamagedEventsAgreeWithEncodingJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var d decoder
	outcomes := map[bool]int{}
	recordings(t, func(text []byte) {
		for line := range bytes.Lines(text[:bytes.LastIndexByte(text[:min(len(text), 200<<10)], '\n')+1]) {
			kind := kindOf(line)
			if kind == "TaskStart" || kind == "TaskEnd" {
				continue
			}
			// The damage is after the event's name.
			from := bytes.IndexByte(line, ',') + 1
			from += random.IntN(len(line) - from)
			damaged := slices.Concat(line[:from], []byte{`"\,:{}[]1 x`[random.IntN(11)]}, line[min(from+random.IntN(9), len(line)):])
			e := d.line(lines.Line{Text: damaged})
			want := json.Valid(damaged)
			if want && e.value != nil {
				want = json.Unmarshal(damaged, reflect.New(reflect.TypeOf(e.value).Elem()).Interface()) == nil
			}
			if (e.err == nil) != want {
				t.Fatalf("got the error %v where encoding/json accepts it: %v, after byte %d of %.500s", e.err, want, from, damaged)
			}
			outcomes[want]++
		}
	})
	if outcomes[true] < 50 || outcomes[false] < 50 {
		t.Errorf("accepted and refused: %v; want at least 50 of each", outcomes)
	}
}

func TestDecodingAheadGivesTheSameEvidenceAsInStep(t *testing.T) {
	recordings(t, func(text []byte) {
		want := newTestReader()
		want.InStep = true
		got := newTestReader()
		for _, r := range []*Reader{want, got} {
			if err := r.Read(t.Context(), "log", bytes.NewReader(text)); err != nil {
				t.Fatal(err)
			}
		}
		if !reflect.DeepEqual(got.app, want.app) {
			t.Errorf("the evidence of %s differs", want.app.ID)
		}
	})
}

// plainTask takes the fields of a task from a line, after the form of another has been learnt.
func plainTask(first, line string) (e taskEvent, fast bool, err error) {
	r := newTestReader()
	_ = r.parseTask(&taskEvent{}, []byte(first), true)
	fast = r.endTemplate.read(&taskEvent{}, line)
	err = r.parseTask(&e, []byte(line), true)
	return e, fast, err
}

var taskEdits = [][2]string{
	{`":`, `" : `},
	{`{"Task ID"`, `{"Other":[],"Task ID"`},
	{`"h"`, `"[::1]"`},
	{`"h"`, `"\",\"Launch Time\":1,\"x\":\""`},
	{`"h"`, `"},"`},
	{`"Host":"h"`, `"Host":{"Launch Time":1}`},
	{`"Stage ID":7`, `"Index":99,"Stage ID":7`},
	{`"Stage ID":7`, `"Other":{},"Stage ID":7`},
	{`"3"`, `"\u0033"`},
	{`1500`, `1500 `},
}

func TestTaskEventInAnyValidForm(t *testing.T) {
	want, fast, err := plainTask(plainTaskEnd, plainTaskEnd)
	if err != nil || !fast || want.Info.Finish != 1500 || want.Stage != 7 {
		t.Fatalf("got %+v, %v, %v", want, fast, err)
	}
	for _, edit := range taskEdits {
		line := strings.ReplaceAll(plainTaskEnd, edit[0], edit[1])
		for _, first := range []string{plainTaskEnd, line} {
			if got, _, err := plainTask(first, line); err != nil || got != want {
				t.Errorf("%s: got %+v, %v; want %+v", edit[1], got, err, want)
			}
		}
	}
}

func TestAFailureIsNotReadInTheFormOfAnotherTask(t *testing.T) {
	failed := strings.Replace(plainTaskEnd, `"Success"`, `"TaskKilled"`, 1)
	reasonLast := func(line string) string {
		reason := line[strings.Index(line, `"Task End`):strings.Index(line, `"Task Info`)]
		return strings.TrimSuffix(strings.Replace(line, reason, "", 1), "}") + "," + strings.TrimSuffix(reason, ",") + "}"
	}
	for _, lines := range [][2]string{{plainTaskEnd, failed}, {reasonLast(plainTaskEnd), reasonLast(failed)}} {
		if got, _, err := plainTask(lines[0], lines[1]); err != nil || got.Outcome.Reason != "TaskKilled" {
			t.Errorf("got %+v, %v; want a killed task", got, err)
		}
	}
}

func TestTaskEventWithoutItsFieldsIsRefused(t *testing.T) {
	for _, field := range []string{`"Stage ID":7,`, `"Launch Time":1000,`} {
		if _, _, err := plainTask(plainTaskEnd, strings.Replace(plainTaskEnd, field, "", 1)); err == nil {
			t.Errorf("no error without %s; want one", field)
		}
	}
}

// repeatsAKey is for JSON that Spark never writes, and in which the fast path would take the first of the two.
func repeatsAKey(line string) bool {
	line = strings.ToLower(line)
	return strings.Contains(line, `\u`) || slices.ContainsFunc([]string{
		"stage id", "task id", "index", "executor id", "launch time", "finish time", "reason", "task info", "task end reason", "class name", "description",
	}, func(key string) bool {
		return strings.Count(line, `"`+key+`"`) != strings.Count(strings.ToLower(plainTaskEnd), `"`+key+`"`)
	})
}

func FuzzTaskEvent(f *testing.F) {
	for _, edit := range taskEdits {
		line := strings.ReplaceAll(plainTaskEnd, edit[0], edit[1])
		f.Add(plainTaskEnd, line)
		f.Add(line, line)
	}
	f.Fuzz(func(t *testing.T, first, line string) {
		got, fast, err := plainTask(first, line)
		if !fast || !json.Valid([]byte(line)) || !utf8.ValidString(line) || repeatsAKey(line) || repeatsAKey(first) {
			return
		}
		var want taskEvent
		if wantErr := json.Unmarshal([]byte(line), &want); err != nil || wantErr != nil || got != want {
			t.Errorf("got %+v (%v), and encoding/json %+v (%v)", got, err, want, wantErr)
		}
	})
}
