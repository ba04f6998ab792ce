package run

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster/yarn"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

// prepared returns a line as it would be run, with its folders as LOGS and SCRATCH, and the record of its submission.
func prepared(t *testing.T, u setup, env lt.Conf, line string) (string, *submission) {
	t.Helper()
	u.Logs = t.TempDir()
	u.Scratch = t.TempDir()
	argv := strings.Fields(line)
	command, direct := parseDirect(argv)
	if !direct {
		t.Fatalf("%s is not taken for a launcher, want it to be", line)
	}
	words, s, err := u.prepare(argv, command, env.Getenv, 0)
	if err != nil {
		t.Fatal(err)
	}
	return strings.NewReplacer(u.Logs, "LOGS", u.Scratch, "SCRATCH").Replace(strings.Join(words, " ")), s
}

func TestTheEventLogIsTurnedOnOnlyWhereItCanWork(t *testing.T) {
	const on, own = "--conf spark.eventLog.enabled=true ", "--conf spark.eventLog.dir=file://LOGS/1/events "
	here := t.TempDir()
	defaults := lt.Conf{"SPARK_CONF_DIR": lt.Folder(t, map[string]string{"spark-defaults.conf": "spark.submit.deployMode cluster\n"})}
	for _, c := range []struct {
		env            lt.Conf
		options, added string
	}{
		{nil, "", own + on},
		{nil, "-c spark.eventLog.dir=s3a://logs ", on},
		{nil, "--conf spark.eventLog.dir=file://" + here + " ", on},
		{nil, "--conf spark.eventLog.enabled=TRUE --conf spark.eventLog.dir=/on/hdfs ", ""},
		{nil, "--deploy-mode=cluster ", ""},
		{nil, "--master yarn-cluster ", ""},
		{nil, "--deploy-mode cluster --conf spark.eventLog.dir=file://" + here + " ", ""},
		{nil, "--deploy-mode cluster --conf spark.eventLog.enabled=true ", ""},
		{nil, "--deploy-mode cluster --conf spark.eventLog.dir=hdfs:///logs ", on},
		{lt.Conf{"DEPLOY_MODE": "cluster"}, "", ""},
		{defaults, "", ""},
		{defaults, "--deploy-mode client ", own + on},
	} {
		if got, _ := prepared(t, setup{}, c.env, "./spark-submit "+c.options+"job.py"); got != "./spark-submit "+c.added+c.options+"job.py" {
			t.Errorf("with %v, got %s; want %q added", c.env, got, c.added)
		}
	}
}

func TestOnlyALauncherOnThisHostIsChanged(t *testing.T) {
	for line, want := range map[string]bool{
		"timeout 10m env A=b /opt/spark/bin/spark-submit job.py": true, "uv run pyspark": true,
		"ssh gateway spark-submit job.py": false, "docker run -t image spark-submit job.py": false, "pytest": false,
	} {
		if _, got := parseDirect(strings.Fields(line)); got != want {
			t.Errorf("%s: got %v; want %v", line, got, want)
		}
	}
}

func TestTheLineIsLintedOverTheDefaultsThatItsProgramReads(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a program needs an extension there")
	}
	home := lt.Folder(t, map[string]string{"bin/spark-submit": "", "conf/spark-defaults.conf": "spark.plugins " + evidence.PluginClass})
	argv := []string{filepath.Join(home, "bin", "spark-submit"), "--conf", "spark.executor.resource.gpu.amount=4", "job.py"}
	if err := os.Chmod(argv[0], 0o700); err != nil {
		t.Fatal(err)
	}
	u := setup{Logs: t.TempDir(), Scratch: t.TempDir()}
	command, _ := parseDirect(argv)
	if _, _, err := u.prepare(argv, command, lt.Conf{}.Getenv, 0); err != nil {
		t.Fatal(err)
	}
	if notes := string(lt.Bytes(t, u.notesFile())); strings.Contains(notes, "plugin-not-configured") || !strings.Contains(notes, "gpu.amount=1") {
		t.Errorf("got %s, want the fix gpu.amount=1, and no plugin-not-configured", notes)
	}
}

func TestPredictionKeepsTheJobsOwnLogging(t *testing.T) {
	u := setup{Predicted: true, PluginJar: "/ci/plugin.jar"}
	got, _ := prepared(t, u, nil, "./spark-submit --driver-java-options -Dlog4j.configurationFile=mine.xml job.py")
	lt.Contains(t, got, `extraJavaOptions="-Dlog4j2.configurationFile=mine.xml,SCRATCH/1/log4j2.properties"`)
	if strings.Contains(got, "--driver-java-options") {
		t.Errorf("the option would beat the setting: %s; want it gone", got)
	}
	dir := lt.Folder(t, map[string]string{"log4j2.properties": "", "log4j2.properties.template": ""})
	got, _ = prepared(t, u, lt.Conf{"SPARK_CONF_DIR": dir}, "./spark-submit job.py")
	lt.Contains(t, got, filepath.ToSlash(dir)+"/log4j2.properties,SCRATCH")

	got, _ = prepared(t, u, nil, "./spark-submit --master yarn --deploy-mode cluster job.py")
	lt.Contains(t, got, "spark.jars=/ci/plugin.jar", "mode=explainOnly")
	if strings.Contains(got, "LOGS") || strings.Contains(got, "SCRATCH") {
		t.Errorf("a driver elsewhere is given a path of this host: %s; want none", got)
	}
}

func TestACopyOfAPropertiesFileMeansTheSame(t *testing.T) {
	kept := []string{"=====", "# a comment \\", "spark.a one, \\\r\n  spark.task.resource.gpu.amount", `spark.b \ud83d\ude00`, "spark.c \xe9\\\\"}
	text := strings.Join(kept, "\r\n") + "\nspark.task.resource.gpu.amount \\\n 1\nspark.executor.resource.gpu.amount=1"
	l := &submitLine{files: map[string]string{}}
	if err := l.load(filepath.Join(lt.Folder(t, map[string]string{"a.conf": text}), "a.conf")); err != nil || l.files["spark.a"] != "one, spark.task.resource.gpu.amount" {
		t.Fatalf("got %q, %v; want spark.a joined from its two lines", l.files, err)
	}
	l.drop("spark.task.resource.gpu.amount")
	l.drop("spark.executor.resource.gpu.amount")
	words, err := l.words(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if got := string(lt.Bytes(t, words[1])); got != strings.Join(kept, "\n\n")+"\n\n" {
		t.Errorf("got %q, want only the lines %q", got, kept)
	}
}

func TestWhatOutlivesTheCommandCanStillWrite(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a pipe has no deadline there")
	}
	read, screen, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	c, err := newCapture(screen, filepath.Join(t.TempDir(), stderrLog))
	if err != nil {
		t.Fatal(err)
	}
	_ = c.out.SetReadDeadline(time.Now())
	<-c.done
	_, err = c.in.WriteString("late")
	err = errors.Join(err, c.in.Close(), screen.Close())
	if got, _ := io.ReadAll(read); err != nil || string(got) != "late" {
		t.Errorf("got %q, %v; want late", got, err)
	}
}

func TestFindsTheResourceManager(t *testing.T) {
	for want, settings := range map[string]lt.Conf{
		"http://rm.example:8088":  {"hostname": "rm.example"},
		"http://rm.example:9000":  {"hostname": "rm.example", "webapp.address": "${yarn.resourcemanager.hostname}:9000"},
		"http://one.example:8088": {"ha.rm-ids": "a, b", "hostname.a": "one.example", "hostname.b": "two.example"},
		"":                        {"scheduler.class": "fair"},
	} {
		site := "<configuration>"
		for key, value := range settings {
			site += "<property><name>yarn.resourcemanager." + key + "</name><value>" + value + "</value></property>"
		}
		env := lt.Conf{"HADOOP_CONF_DIR": lt.Folder(t, map[string]string{"yarn-site.xml": site + "</configuration>"})}
		if _, s := prepared(t, setup{}, env, "./spark-submit --master yarn job.py"); s.Conf[yarn.Kind.AddressKey] != want {
			t.Errorf("%v: got %q; want %q", settings, s.Conf[yarn.Kind.AddressKey], want)
		}
	}
}

func TestAnotherJobsLogIsNotTaken(t *testing.T) {
	const earlier, own, other = "local-1767607200001", "local-1767607200002", "local-1767607200003"
	dir := lt.Folder(t, map[string]string{earlier + ".inprogress": ""})
	_, s := prepared(t, setup{}, nil, "./spark-submit --conf spark.eventLog.dir="+dir+" job.py")
	write := func(name string) {
		if err := os.WriteFile(filepath.Join(dir, name), nil, privateFile); err != nil {
			t.Fatal(err)
		}
	}
	write(earlier)
	write(own)
	if got, err := s.targets(nil); err != nil || len(got) != 1 || filepath.Base(got[0]) != own {
		t.Errorf("with one new log, got %v, %v; want %s alone", got, err, own)
	}
	write(other)
	if got, err := s.targets(nil); err == nil {
		t.Errorf("with two new logs and no id, got %v; want an error", got)
	}
	if got, err := s.targets([]string{own}); err != nil || len(got) != 1 || filepath.Base(got[0]) != own {
		t.Errorf("with the id, got %v, %v; want %s alone", got, err, own)
	}
}
