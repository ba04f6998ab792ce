package run

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// observe turns on what the report needs, wherever the user has not chosen otherwise.
func (l *submitLine) observe(ownDir string) {
	// A spark.rapids key on a job without the plugin would read as a wish for it. Releases before 22.08 need it.
	if _, chosen := l.conf[evidence.KeyExplain]; !chosen && l.mayHavePlugin() {
		l.set(evidence.KeyExplain, "NOT_ON_GPU")
	} else if l.is(evidence.KeyExplain, "NONE") {
		l.note("left %s=NONE, so fallbacks will have no reasons", evidence.KeyExplain)
	}
	l.logEvents(ownDir)
}

func (l *submitLine) mayHavePlugin() bool {
	for key, value := range l.conf {
		if strings.HasPrefix(key, "spark.rapids.") || strings.Contains(value, "com.nvidia.spark") || isPluginJar(value) {
			return true
		}
	}
	return false
}

func (l *submitLine) logEvents(ownDir string) {
	dir, isLocal := l.eventLogDir()
	chosen := l.conf[evidence.KeyEventLog] != ""
	hasDir := l.conf[evidence.KeyEventLogDir] != ""
	switch {
	case chosen && !l.is(evidence.KeyEventLog, "true"):
		l.note("left %s, so the report will lack plans and tasks", maskedSetting(evidence.KeyEventLog, l.conf[evidence.KeyEventLog]))
	case l.inClusterMode() && !chosen && isLocal:
		l.note("left the event log off: in cluster mode it needs a %s that both the driver and this host can reach", evidence.KeyEventLogDir)
	case l.inClusterMode(), hasDir && (chosen || !isLocal || exists(dir)), chosen && exists(dir):
		l.set(evidence.KeyEventLog, "true")
	default:
		l.set(evidence.KeyEventLog, "true")
		l.set(evidence.KeyEventLogDir, fileURL(ownDir))
	}
}

// eventLogDir returns the folder that Spark is to log to, if it may be one of this host. With no scheme it may also be
// one of Hadoop's default file system.
func (l *submitLine) eventLogDir() (dir string, isLocal bool) {
	address := cmp.Or(l.conf[evidence.KeyEventLogDir], evidence.DefaultEventLogDir)
	if filepath.IsAbs(address) {
		return address, true
	}
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "" && u.Scheme != "file" {
		return "", false
	}
	if runtime.GOOS == "windows" {
		return strings.TrimPrefix(u.Path, "/"), true
	}
	return u.Path, true
}

// fileURL leaves spaces as they are, as both Hadoop's paths and Spark's reading of them do.
func fileURL(path string) string { return "file:///" + strings.TrimPrefix(filepath.ToSlash(path), "/") }

func namesIn(dir string) []string {
	entries, _ := os.ReadDir(dir) // Spark reports a folder that cannot be used.
	var names []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
}
