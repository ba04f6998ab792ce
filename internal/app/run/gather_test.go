package run

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestHandingAJobOverIsNoSuccess(t *testing.T) {
	r := &run{setup: setup{Logs: t.TempDir(), Scratch: t.TempDir()}}
	argv := strings.Fields("./spark-submit --master yarn --deploy-mode cluster job.py")
	command, _ := parseDirect(argv)
	_, s, err := r.prepare(argv, command, lt.Conf{}.Getenv, 0)
	lt.Must(t, err)
	const printed = "26/01/05 10:00:00 WARN NativeCodeLoader: Unable to load native-hadoop library for your platform\n"
	lt.Must(t, os.WriteFile(s.path(stderrLog), []byte(printed), privateFile))
	apps, err := r.gather(t.Context(), nil, nil, 0)
	if !errors.Is(err, errNotFollowed) || slices.ContainsFunc(apps, func(app *evidence.App) bool { return app.Exit.Succeeded() }) {
		t.Errorf("got %v and %v, want no success, and the reason", apps, err)
	}
}

func TestALaterApplicationOfTheSameJVMIsTheJobsThoughItIsNotNamed(t *testing.T) {
	const named, silent, others, unreadable = "local-1767607200001", "eventlog_v2_local-1767607200002", "local-1767607200003", "local-1767607200004"
	submitted := func(at string) string { return lt.NewLog(lt.Conf{"spark.app.submitTime": at}).End() }
	folder := lt.Folder(t, map[string]string{
		named: submitted("100"), silent + "/appstatus_x": "", silent + "/events_1_x": submitted("100"), others: submitted("200"), unreadable: "",
	})
	if got := ownLogs(folder, []string{named, silent, others, unreadable}, []string{named}); !slices.Equal(got, []string{named, silent}) {
		t.Errorf("got %q, want %s and %s", got, named, silent)
	}
}
