package run

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	//go:embed hook.bash
	bashHook []byte
	//go:embed sitecustomize.py
	pythonHook []byte
	//go:embed user_lines.py
	linesHook []byte
)

// installBashHook returns the variables with which every spark-submit below a command calls Hook.
func (u setup) installBashHook(getenv func(string) string) ([]string, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if getenv("GPUDOCTOR_RUN_SCRATCH") != "" {
		return nil, errors.New("this is already under `gpudoctor run`")
	}
	script := filepath.Join(u.Scratch, "hook.bash")
	variables := []string{
		"BASH_ENV=" + script, "GPUDOCTOR_RUN_BASH_ENV=" + getenv("BASH_ENV"), "GPUDOCTOR_RUN_PROGRAM=" + program, "GPUDOCTOR_RUN_SCRATCH=" + u.Scratch,
	}
	return variables, errors.Join(os.WriteFile(script, bashHook, privateFile), writeJSON(filepath.Join(u.Scratch, "setup.json"), u))
}

// newPythonDir prefers the user's cache folder. YARN hands PYTHONPATH on to other hosts, where anyone could make a
// folder of that name under /tmp, and so run code in the job.
func newPythonDir(scratch string) (string, error) {
	if cache, err := os.UserCacheDir(); err == nil && os.MkdirAll(cache, privateDir) == nil {
		if dir, err := os.MkdirTemp(cache, "gpudoctor-python-"); err == nil {
			return dir, nil
		}
	}
	return os.MkdirTemp(scratch, "python-")
}

// installPythonHook returns the variable with which PySpark programs note their lines, if that is wanted, and leave the
// overrides of a prediction alone.
func (u setup) installPythonHook(getenv func(string) string, lines bool) (string, error) {
	dir := u.Python
	errs := []error{os.WriteFile(filepath.Join(dir, "sitecustomize.py"), pythonHook, privateFile)}
	if lines {
		errs = append(errs, os.WriteFile(filepath.Join(dir, "user_lines.py"), linesHook, privateFile))
	}
	if u.Predicted {
		errs = append(errs, writeJSON(filepath.Join(dir, "overrides.json"), u.overrides()))
	}
	path := strings.TrimSuffix(dir+string(os.PathListSeparator)+getenv("PYTHONPATH"), string(os.PathListSeparator))
	return "PYTHONPATH=" + path, errors.Join(errs...)
}

// overrides tells sitecustomize.py which of a program's settings a prediction cannot have.
func (u setup) overrides() map[string]any {
	fixed := map[string]string{evidence.KeyEventLog: "true", evidence.KeyEventLogDir: ""}
	for _, setting := range explainOnly {
		fixed[setting[0]] = setting[1]
	}
	dropped := needsGPU().String()
	if u.PluginJar != "" {
		// Where the plugin's jar is all that it lists.
		dropped += `|^spark\.jars(?:\.packages)?=[^,]*(?:rapids-4-spark|cudf-spark)_[^,]*$`
	}
	return map[string]any{
		"fixed": fixed, "dropped": dropped, "lists": map[string]string{evidence.KeyPlugins: evidence.PluginClass}, "notes": u.notesFile(),
	}
}

// Hook is called by hook.bash with a pid and the arguments of a spark-submit. It returns, as shell words, the file for
// that one's standard error and then the arguments to use.
func Hook(scratch string, args []string, getenv func(string) string) (string, error) {
	var u setup
	if err := readJSON(filepath.Join(scratch, "setup.json"), &u); err != nil || len(args) == 0 {
		return "", fmt.Errorf("the `gpudoctor run` that this was started under has ended: %w", err)
	}
	pid, _ := strconv.Atoi(args[0]) // It serves only to cut a wait short.
	argv := append([]string{"spark-submit"}, args[1:]...)
	log := os.DevNull
	if command, _ := sparkconf.ParseCommand(argv); command.StartsApplication() {
		changed, s, err := u.prepare(argv, command, getenv, pid)
		if err != nil {
			return "", errors.Join(err, u.appendNotes([]string{err.Error()}))
		}
		argv = changed
		log = s.path(stderrLog)
	}
	words := append([]string{log}, argv[1:]...)
	for i, word := range words {
		words[i] = safetext.ShellWord(word)
	}
	return strings.Join(words, " "), nil
}
