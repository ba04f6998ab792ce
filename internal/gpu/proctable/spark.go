package proctable

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// JVM is an executor, a driver or a standalone worker.
type JVM struct {
	PID int
	// Executor is "driver" for a driver, and empty for a worker. App can be empty for a driver.
	App, Executor string
	// Host is what an executor calls its host.
	Host string
	// Renumbered says that it may count GPUs its own way.
	Renumbered bool
	// Ports are those on which a driver with no App listens.
	Ports []int
	// Settings are a worker's spark.worker.resource properties, and Master its master's address.
	Master   string
	Settings map[string]string

	// gateway marks a driver that Python started, and named one whose command line gives its application.
	gateway, named bool
}

var (
	// Standalone, YARN and Kubernetes each have a class of their own.
	executorClass = lazy.Regexp(`^org\.apache\.spark\.[\w.]*ExecutorBackend$`)
	driverClasses = []string{
		"org.apache.spark.deploy.SparkSubmit", "org.apache.spark.deploy.yarn.ApplicationMaster",
		"org.apache.spark.deploy.worker.DriverWrapper", "com.databricks.backend.daemon.driver.DriverDaemon",
	}
)

const (
	workerClass = "org.apache.spark.deploy.worker.Worker"
	keyLogDir   = "spark.yarn.app.container.log.dir"
)

// readJVM matches whole arguments of java alone: the shells and launchers above a JVM have the same words.
func (t *Table) readJVM(pid int) *JVM {
	process, err := t.fs.Proc(pid)
	if err != nil {
		return nil
	}
	args, _ := process.CmdLine()
	if len(args) == 0 || args[0] != "java" && !strings.HasSuffix(args[0], "/java") || slices.Contains(args, "org.apache.spark.launcher.Main") {
		return nil
	}
	jvm := &JVM{PID: pid}
	for i, arg := range args {
		switch {
		case executorClass().MatchString(arg):
			jvm.App = option(args[i:], "--app-id")
			jvm.Executor = option(args[i:], "--executor-id")
			jvm.Host = option(args[i:], "--hostname")
			if jvm.App == "" || jvm.Executor == "" {
				return nil
			}
			_, container := t.placeOf(pid)
			// Another user's environment cannot be read, and may hold anything.
			environment, err := process.Environ()
			jvm.Renumbered = container != "" || err != nil || slices.ContainsFunc(environment, func(s string) bool { return strings.HasPrefix(s, "CUDA_VISIBLE_DEVICES=") })
		case slices.Contains(driverClasses, arg):
			jvm.App = evidence.FindAppID(properties(args[:i], keyLogDir)[keyLogDir])
			jvm.Executor = evidence.DriverID
			jvm.gateway = slices.Contains(args[i:], "pyspark-shell")
			jvm.named = jvm.App != ""
		case arg == workerClass:
			jvm.Settings = properties(args[:i], "spark.worker.resource")
			if strings.HasPrefix(args[len(args)-1], "spark://") {
				jvm.Master = args[len(args)-1]
			}
		default:
			continue
		}
		return jvm
	}
	return nil
}

func option(args []string, name string) string {
	if i := slices.Index(args, name); i >= 0 && i+1 < len(args) {
		return args[i+1]
	}
	return ""
}

// properties returns the system properties whose names have the prefix.
func properties(args []string, prefix string) map[string]string {
	found := map[string]string{}
	for _, arg := range args {
		if key, value, _ := strings.Cut(arg, "="); strings.HasPrefix(key, "-D"+prefix) {
			found[key[len("-D"):]] = value
		}
	}
	return found
}

// openEventLog is a log that is being written, in one file or rolled.
var openEventLog = lazy.Regexp(`/(?:events_\d+_(` + spark.AppIDPattern + `)[^/]*|(` + spark.AppIDPattern + `)[^/]*\.inprogress)$`)

// identifyDriver looks at a driver's open files, which only its own user and root may. An event log on a local disk
// names the application; otherwise its ports can be held against spark.driver.port later.
func (t *Table) identifyDriver(jvm *JVM) {
	process, err := t.fs.Proc(jvm.PID)
	if err != nil || jvm.named {
		return
	}
	files, _ := process.FileDescriptorTargets()
	jvm.App = ""
	jvm.Ports = nil
	for _, file := range files {
		if m := openEventLog().FindStringSubmatch(file); m != nil {
			jvm.App = m[1] + m[2]
			return
		}
	}
	for _, socket := range t.listeners(jvm.PID) {
		if slices.Contains(files, "socket:["+strconv.FormatUint(socket.inode, 10)+"]") {
			jvm.Ports = append(jvm.Ports, socket.port)
		}
	}
	slices.Sort(jvm.Ports)
}
