package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/app/lint"
	"github.com/gpudoctor/gpudoctor/internal/checks"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Logs can hold secrets, and so can a copy of the configuration.
const (
	privateFile = 0o600
	privateDir  = 0o700
)

// The files of a submission's folder.
const (
	eventsDir  = "events"
	stderrLog  = "driver.log"
	stdoutLog  = "stdout.log"
	explainLog = "explain.log"
)

// keyMark tells a job's application from others, where its manager gives spark-submit no id.
const keyMark = "spark.gpudoctor.run"

// setup is what a submission is prepared with. The hook, which is another process, reads it from the scratch folder.
type setup struct {
	// Logs is kept, and Scratch and Python, which has the hooks for PySpark, are removed at the end.
	Logs, Scratch, Python string
	Predicted             bool
	PluginJar             string
}

// submission is one start of Spark: one driver, or in cluster mode one launcher, with any number of applications.
type submission struct {
	// Dir is its folder of logs.
	Dir string
	// PID is that of its JVM, where the hook knows it.
	PID int
	// Conf is what Spark was given, with secrets masked.
	Conf map[string]string
	// Cluster says that the driver runs elsewhere, and Detached that spark-submit does not wait for it.
	Cluster, Detached bool
	// Mark is the value of keyMark, where that is the only way to tell its application.
	Mark string
	// Events is the folder of this host that the event log goes to, if there is one, and Before what was in it.
	Events string
	Before []string
	// Linted are the codes of the errors that were printed before it began.
	Linted []string
}

func (s *submission) path(name string) string { return filepath.Join(s.Dir, name) }

// prepare returns the command as it is to be run, and leaves a record of the submission in the scratch folder.
func (u setup) prepare(argv []string, command *sparkconf.Command, getenv func(string) string, pid int) ([]string, *submission, error) {
	getenv = withAssignments(getenv, argv[:command.First])
	l, err := newSubmitLine(argv, command, getenv)
	if err != nil {
		return nil, nil, fmt.Errorf("the job's configuration cannot be read: %w", err)
	}
	s := &submission{PID: pid, Cluster: l.inClusterMode(), Conf: map[string]string{}}
	number, err := u.nextNumber()
	if err != nil {
		return nil, nil, err
	}
	s.Dir = filepath.Join(u.Logs, number)
	if err := os.MkdirAll(s.path(eventsDir), privateDir); err != nil {
		return nil, nil, err
	}
	scratch := filepath.Join(u.Scratch, number)
	if !u.Predicted {
		l.observe(s.path(eventsDir))
	} else if err := l.predict(s, u.PluginJar, scratch, getenv); err != nil {
		return nil, nil, err
	}
	isNotWaiting := func(m spark.Manager) bool { return l.is(m.WaitKey, "false") }
	s.Detached = s.Cluster && slices.ContainsFunc(spark.Managers, isNotWaiting)
	mark := strconv.FormatUint(rand.Uint64(), 10)
	switch manager := spark.ManagerOf(l.conf[evidence.KeyMaster]); {
	case !s.Cluster:
	case manager.HidesAppID:
		s.Mark = mark
		s.Detached = true
		l.set(keyMark, mark)
	case manager == spark.Kubernetes:
		l.set(spark.KeyPodMark, mark)
	}
	if dir, isLocal := l.eventLogDir(); isLocal && !s.Cluster && l.is(evidence.KeyEventLog, "true") && exists(dir) {
		s.Events, _ = filepath.Abs(dir) // It exists, so the working folder does.
		s.Before = namesIn(dir)
	}
	for key, value := range l.conf {
		if value != "" {
			s.Conf[key] = safetext.Setting(key, value)
		}
	}
	target.AddManagerAddress(s.Conf, getenv)
	changed, err := l.words(scratch)
	if err != nil {
		return nil, nil, err
	}
	// What a prediction overrides is no fault of the run that it makes.
	if u.Predicted {
		argv = changed
	}
	// The program's own path can lead to defaults that the environment does not name.
	found, linted := lintNotes(argv, withAssignments(getenv, []string{"SPARK_CONF_DIR=" + l.confDir}))
	s.Linted = linted
	return changed, s, errors.Join(u.appendNotes(append(found, l.notes...)), writeJSON(filepath.Join(scratch, "submission.json"), s))
}

// lintNotes words what lint finds in a line. None of it stops the job: only Spark knows for sure.
func lintNotes(argv []string, getenv func(string) string) (notes, errorCodes []string) {
	findings, err := lint.Command(argv, getenv)
	if err != nil {
		return []string{"the line was not linted: " + safetext.Mask(err.Error())}, nil
	}
	for _, f := range findings {
		if f.Severity != checks.Info && f.CausedBy == "" {
			notes = append(notes, findingLines(f, false)...)
		}
		if f.Severity == checks.Error {
			errorCodes = append(errorCodes, f.Code)
		}
	}
	return notes, errorCodes
}

// nextNumber claims a folder of the scratch folder. Submissions can start at the same time.
func (u setup) nextNumber() (string, error) {
	for n := 1; ; n++ {
		if err := os.Mkdir(filepath.Join(u.Scratch, strconv.Itoa(n)), privateDir); !errors.Is(err, fs.ErrExist) {
			return strconv.Itoa(n), err
		}
	}
}

// submissions returns those that have been prepared so far, in order.
func (u setup) submissions() []*submission {
	var all []*submission
	for n := 1; exists(filepath.Join(u.Scratch, strconv.Itoa(n))); n++ {
		if s := new(submission); readJSON(filepath.Join(u.Scratch, strconv.Itoa(n), "submission.json"), s) == nil {
			all = append(all, s)
		}
	}
	return all
}

func (u setup) notesFile() string { return filepath.Join(u.Scratch, "notes") }

// appendNotes hands notes to the run through a file, as a test runner swallows what its children print.
func (u setup) appendNotes(notes []string) error {
	file, err := os.OpenFile(u.notesFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, privateFile)
	if err != nil {
		return err
	}
	_, err = file.WriteString(strings.Join(append(slices.Clone(notes), ""), "\n"))
	return errors.Join(err, file.Close())
}

func writeJSON(name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(name, text, privateFile)
}

func readJSON(name string, value any) error {
	text, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}
