package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// submitLine is a spark-submit line that can be changed. Its settings are unmasked, and must not be shown as they are.
type submitLine struct {
	head, options, tail []string
	// conf is all that Spark will read, and files the part of it that properties files give.
	conf, files map[string]string
	// fileLines are those of the files as they were written, so that a copy means the same to Spark.
	fileLines []fileLine
	// filesChanged says that a key was dropped from them, which no option can do.
	filesChanged bool
	confDir      string
	notes        []string
}

type fileLine struct {
	key     string
	written []byte
}

func newSubmitLine(argv []string, command *sparkconf.Command, getenv func(string) string) (*submitLine, error) {
	l := &submitLine{
		head: argv[:command.First:command.First], options: slices.Clone(argv[command.First:command.Application]), tail: argv[command.Application:],
		files: map[string]string{}, confDir: confDir(argv[command.First-1], getenv),
	}
	named := command.Option("--properties-file")
	if l.confDir != "" && (named == "" || slices.Contains(l.options, "--load-spark-defaults")) {
		if err := l.load(filepath.Join(l.confDir, "spark-defaults.conf")); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	names := []string{named}
	l.filterOptions(func(option, value string) bool {
		if option == "--extra-properties-file" {
			names = append(names, value)
		}
		return true
	})
	for _, name := range names {
		if err := l.load(name); name != "" && err != nil {
			return nil, err
		}
	}
	l.conf = maps.Clone(l.files)
	maps.Copy(l.conf, command.Conf())
	l.conf[evidence.KeyMaster] = cmp.Or(l.conf[evidence.KeyMaster], getenv("MASTER"))
	l.conf[spark.KeyDeployMode] = cmp.Or(l.conf[spark.KeyDeployMode], getenv("DEPLOY_MODE"))
	return l, nil
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func readStart(name string, size int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, size))
}

// logicalLine matches a line of a properties file with those that continue it. A comment has none.
var logicalLine = lazy.Regexp(`[ \t\f]*[#!][^\r\n]*|(?:\\\r\n|\\[\s\S]|[^\\\r\n])+`)

// load reads each line alone, as Java takes some that the library refuses, such as a rule of equals signs.
func (l *submitLine) load(name string) error {
	text, err := readStart(name, sparkconf.MaxSize+1)
	if err != nil {
		return err
	} else if len(text) > sparkconf.MaxSize {
		return fmt.Errorf("%s: %w", name, sparkconf.ErrTooLarge)
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	for _, written := range logicalLine().FindAll(text, -1) {
		var key string
		// The library ends a continued line at a CRLF.
		text := strings.ReplaceAll(string(written), "\r\n", "\n") + "\n"
		if sparkconf.SetsNothing(text) {
			text = ""
		}
		if read, err := loader.LoadBytes([]byte(text)); err == nil && read.Len() > 0 {
			key = read.Keys()[0]
			l.files[key] = strings.TrimSpace(read.Map()[key])
		}
		l.fileLines = append(l.fileLines, fileLine{key, written})
	}
	return nil
}

// filterOptions calls keep with each option and its value, and drops those for which it returns false.
func (l *submitLine) filterOptions(keep func(option, value string) bool) {
	var kept []string
	for rest := l.options; len(rest) > 0; {
		n := 1
		option, value, joined := strings.Cut(rest[0], "=")
		if option == "-c" {
			option = "--conf"
		}
		if _, takesValue := evidence.OptionKeys[option]; takesValue && !joined && len(rest) > 1 {
			value = rest[1]
			n = 2
		}
		if keep(option, value) {
			kept = append(kept, rest[:n]...)
		}
		rest = rest[n:]
	}
	l.options = kept
}

func (l *submitLine) dropOptions(key string) {
	l.filterOptions(func(option, value string) bool {
		return evidence.OptionKeys[option] != key && (option != "--conf" || !strings.HasPrefix(value, key+"="))
	})
}

// setSilently sets a key, and tells the user nothing. The option goes first, where no mistake in the rest of the line can swallow it.
func (l *submitLine) setSilently(key, value string) {
	l.dropOptions(key)
	l.options = append([]string{"--conf", key + "=" + value}, l.options...)
	l.conf[key] = value
}

// set sets a key, and notes it unless it had that value.
func (l *submitLine) set(key, value string) {
	was := l.conf[key]
	switch {
	case strings.EqualFold(was, value):
		return
	case was == "":
		l.note("set %s", maskedSetting(key, value))
	default:
		l.note("set %s, in the place of %s", maskedSetting(key, value), safetext.Setting(key, was))
	}
	l.setSilently(key, value)
}

func (l *submitLine) drop(key string) {
	l.note("dropped %s", maskedSetting(key, l.conf[key]))
	l.dropOptions(key)
	if _, inFile := l.files[key]; inFile {
		l.filesChanged = true
	}
	l.fileLines = slices.DeleteFunc(l.fileLines, func(f fileLine) bool { return f.key == key })
	delete(l.files, key)
	delete(l.conf, key)
}

func maskedSetting(key, value string) string {
	return safetext.Printable(key) + "=" + safetext.Setting(key, value)
}

func (l *submitLine) note(format string, args ...any) {
	l.notes = append(l.notes, fmt.Sprintf(format, args...))
}

// words returns the line as it now is. The properties files give way to a copy in the folder, if they have to.
func (l *submitLine) words(scratch string) ([]string, error) {
	if l.filesChanged {
		var text []byte
		for _, kept := range l.fileLines {
			text = append(append(text, kept.written...), "\n\n"...)
		}
		name := filepath.Join(scratch, "spark.properties")
		if err := os.WriteFile(name, text, privateFile); err != nil {
			return nil, err
		}
		l.filterOptions(func(option, _ string) bool {
			return option != "--properties-file" && option != "--extra-properties-file" && option != "--load-spark-defaults"
		})
		l.options = append([]string{"--properties-file", name}, l.options...)
	}
	return slices.Concat(l.head, l.options, l.tail), nil
}

func (l *submitLine) is(key, value string) bool { return strings.EqualFold(l.conf[key], value) }

func (l *submitLine) inClusterMode() bool {
	return l.is(spark.KeyDeployMode, "cluster") || l.is(evidence.KeyMaster, "yarn-cluster")
}

// sameHost matches what may stand before the program and still run it here, unlike ssh or docker.
var sameHost = lazy.Regexp(`^(?:(?:.*/)?(?:env|time|nice|nohup|timeout|stdbuf|uv|poetry|pipenv)|run|\w+=.*|-\w+|\d+[smhd]?)$`)

// parseDirect reads a command that is itself one of Spark's launchers.
func parseDirect(argv []string) (*sparkconf.Command, bool) {
	command, ok := sparkconf.ParseCommand(argv)
	return command, ok && !command.IsServer() && !slices.ContainsFunc(argv[:command.First-1], func(word string) bool { return !sameHost().MatchString(word) })
}

// withAssignments adds the variables that env sets before the program.
func withAssignments(getenv func(string) string, words []string) func(string) string {
	return func(name string) string {
		for _, word := range slices.Backward(words) {
			if value, found := strings.CutPrefix(word, name+"="); found {
				return value
			}
		}
		return getenv(name)
	}
}

// confDir is where the program will look for spark-defaults.conf, as far as can be told without running it.
func confDir(program string, getenv func(string) string) string {
	if defaults := sparkconf.DefaultsPath(getenv); defaults != "" {
		return filepath.Dir(defaults)
	}
	path, err := exec.LookPath(program)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return ""
	}
	// Where Spark comes as a system package, the program on the path is a wrapper.
	for _, dir := range []string{filepath.Join(filepath.Dir(path), "..", "conf"), "/etc/spark/conf"} {
		if exists(dir) {
			return dir
		}
	}
	return ""
}
