package evidence_test

import (
	"reflect"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/testkit/fieldtest"
)

// shared has what a clone may share with its original, and says why that is right. A field with [] stands for the
// elements of a list or a map that is itself copied.
var shared = map[string]string{
	"App.Env": replaced, "App.Intended": replaced, "App.Cluster": replaced, "App.Samples": replaced,
	"App.Submission": replaced, "App.ExpressionSites": replaced, "App.Profiles[]": replaced, "App.Logs[]": replaced,
	"Surroundings.Site": replaced, "Surroundings.Scripts": replaced,
	"Executor.GPUs": replaced, "Labels.Tags": replaced, "Job.Labels": replaced, "Stage.Code": replaced,
	"Labels.Action": replaced, "Labels.Run": replaced, "Query.Session": replaced,
	"Query.Plan": replaced, "Query.NodeTimes": replaced, "Query.FirstPlan": replaced,
	"Query.Failure": replaced, "Job.Failure": replaced, "StreamEnd.Failure": replaced,
	"StreamProgress.Batches": replaced, "Error.Exception": replaced,
	"Periods.packed": "it only grows at its end, and only in the original",
}

const replaced = "a source may replace it, but never changes it in place"

func TestACloneSharesNothingThatChanges(t *testing.T) {
	var original evidence.App
	fieldtest.Fill(&original, 1)
	unused := map[string]bool{}
	for name := range shared {
		unused[name] = true
	}
	found := map[string]bool{}

	var compare func(name string, a, b reflect.Value)
	compare = func(name string, a, b reflect.Value) {
		kind := a.Kind()
		isReference := kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map
		switch {
		case shared[name] != "":
			delete(unused, name)
		case isReference && a.IsNil():
		case isReference && b.IsNil():
			t.Errorf("%s is nil in a clone; want a copy, made in clone.go", name)
		case isReference && a.UnsafePointer() == b.UnsafePointer():
			found[name] = true
		case kind == reflect.Pointer:
			compare(name, a.Elem(), b.Elem())
		case kind == reflect.Struct:
			for i := range a.NumField() {
				compare(a.Type().Name()+"."+a.Type().Field(i).Name, a.Field(i), b.Field(i))
			}
		case kind == reflect.Slice, kind == reflect.Array:
			compare(name+"[]", a.Index(0), b.Index(0))
		case kind == reflect.Map:
			keyA := a.MapKeys()[0]
			keyB := b.MapKeys()[0]
			compare(name+"[key]", keyA, keyB)
			compare(name+"[]", a.MapIndex(keyA), b.MapIndex(keyB))
		case !a.Equal(b):
			t.Errorf("%s is %v in a clone, want %v", name, b, a)
		}
	}
	compare("App", reflect.ValueOf(&original), reflect.ValueOf(original.Clone()))

	for name := range found {
		t.Errorf("%s is the same memory in an application and its clone, so a watch's snapshot would change while it is drawn. "+
			"Want it copied in clone.go or, if no source changes it in place, listed in `shared` in clone_test.go", name)
	}
	for name := range unused {
		t.Errorf("%s is listed in `shared`; want only fields that exist", name)
	}
}

func TestWhatPointedToOneValueStillDoesInAClone(t *testing.T) {
	app := evidence.NewApp()
	executor := &evidence.Executor{}
	query := &evidence.Query{}
	query.Root = query
	job := &evidence.Job{Query: query}
	app.Executors["1"] = executor
	app.Queries = []*evidence.Query{query}
	app.Jobs = []*evidence.Job{job}
	app.Stages = []*evidence.Stage{{Job: job, Spans: []evidence.Span{{Executor: executor}}}}

	clone := app.Clone()
	for link, holds := range map[string]bool{
		"Query.Root":    clone.Queries[0].Root == clone.Queries[0],
		"Job.Query":     clone.Jobs[0].Query == clone.Queries[0],
		"Stage.Job":     clone.Stages[0].Job == clone.Jobs[0],
		"Span.Executor": clone.Stages[0].Spans[0].Executor == clone.Executors["1"],
	} {
		if !holds {
			t.Errorf("%s points outside the clone's lists, want it inside", link)
		}
	}
}
