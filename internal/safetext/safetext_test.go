package safetext_test

import (
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/safetext"
)

func TestMasksSecrets(t *testing.T) {
	for _, text := range []string{
		"jdbc:postgresql://etl:hunter2@db.example/sales",
		"jdbc:mysql://db.example/sales?user=etl&password=hunter2&ssl=true",
		"jdbc:sqlserver://db.example;user=etl;pwd=hunter2;",
		"jdbc:oracle:thin:etl/hunter2@db.example",
		"https://store.example/x?sv=1&sig=hunter2",
		"https://store.example/x?X-Amz-Signature=hunter2",
		"-Dfs.azure.account.key.store.example=hunter2",
		"spark.executorEnv.API_KEY=hunter2",
		"spark.executorEnv.DB_PASS=hunter2",
		"spark.ssh.passphrase=hunter2",
		"spark.hadoop.fs.azure.sas.logs.store.example=hunter2",
		"create table t using jdbc options (password 'hunter2 and more')",
		`spark.conf.set("fs.s3a.secret.key", "hunter2")`,
		`{"token":"hunter2"}`,
		`token = "hunter2"`,
		"Map(password -> hunter2)",
		"job.py --db-password hunter2",
		"job.py --use-token --api-key hunter2",
		"token= password 'hunter2'",
		"Authorization: Bearer hunter2hunter2hunter2",
	} {
		if got := safetext.Clean(text); strings.Contains(got, "hunter2") || !strings.Contains(got, "***") {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestLeavesOtherTextAlone(t *testing.T) {
	for _, text := range []string{
		"spark://CoarseGrainedScheduler@10.0.0.1:7077", "http://history.example:18080/history/app-1",
		"count tokens per document", "basic statistics", "spark.shuffle.sort.bypassMergeThreshold=200", "abfss://logs@store.example/events", "größe 名前",
	} {
		if got := safetext.Clean(text); got != text {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestStripsWhatATerminalObeys(t *testing.T) {
	got := safetext.Clean("\x1b[2J\x1b]0;title\a red\r\n\tnext\x00\u009b\u202e \xff")
	if want := "red next \ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortens(t *testing.T) {
	if got := []rune(safetext.Clean(strings.Repeat("é", 1<<20))); len(got) != 501 {
		t.Errorf("got %d characters", len(got))
	}
}

func TestSettingIsMaskedByItsKey(t *testing.T) {
	if got := safetext.Setting("spark.hadoop.fs.azure.account.key.x", "hunter2"); got != "***" {
		t.Errorf("got %q", got)
	}
	if got := safetext.Setting("spark.executor.cores", " 4 "); got != "4" {
		t.Errorf("got %q", got)
	}
}
