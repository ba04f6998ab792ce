package cli_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/storage/codec"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	nt "github.com/gpudoctor/gpudoctor/internal/testkit/nvmltest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/tmuxtest"
)

// plantedHost has a driver, an executor, its Python worker and a standalone worker, all with secrets.
func plantedHost(t *testing.T) lt.Conf {
	t.Helper()
	java := "java " + strings.ReplaceAll(eachPlanted("-D%s=%s\n"), " ", "~")
	proc := nt.NewProc(t).Start(5, 1, java+"-Dspark.worker.resource.gpu.amount=1 -Dspark.worker.resource.gpu.token=hunter60 org.apache.spark.deploy.worker.Worker spark://m:7077").
		Start(6, 1, java+"org.apache.spark.deploy.SparkSubmit "+eachPlanted("--conf %s=%s ")+plantedArguments).
		Start(10, 5, strings.Replace(nt.Executor(lt.AppID, "1"), "/usr/bin/java ", java, 1)).Start(12, 10, "python3 -m pyspark.daemon").
		Write("10/environ", "API_KEY=hunter61\x00").Write("12/environ", "PYTHON_WORKER_FACTORY_SECRET=hunter62\x00")
	scene := "gpu uuid=GPU-a util=80; proc pid=12 mib=7000 sm=80; proc pid=6 mib=300"
	return lt.Conf{"GPUDOCTOR_NVML_LIBRARY": nt.Build(t, scene).Path, "GPUDOCTOR_PROC": proc.Root}
}

func TestNoPlantedSecretLeavesAHost(t *testing.T) {
	t.Parallel()
	const token = "hunter63hunter63hunter63"
	env := plantedHost(t).With("GPUDOCTOR_AGENT_TOKEN", token)
	agent := startShell(t, env, "gpudoctor agent --listen 127.0.0.1:0")
	record := startShell(t, env, "gpudoctor record")
	node := allOutput(t, env, "json md xml", "node", "--properties-file", filepath.Join(plantedFiles(t), "spark-defaults.conf"))
	record.awaitOutput(lt.AppID)
	agent.awaitOutput("sampling")
	outputs := map[string]string{"node": node, "record": record.output()}
	for _, path := range []string{"/metrics", sample.Path + "?app=" + lt.AppID} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+regexp.MustCompile(`127[\d.:]+`).FindString(agent.output())+path, nil)
		lt.Must(t, err)
		request.Close = true
		request.Header["Authorization"] = []string{"Bearer " + token}
		agent.await(path, func() bool {
			reply, err := http.DefaultClient.Do(request)
			lt.Must(t, err)
			defer reply.Body.Close()
			decoded, err := codec.NewReader(reply.Body)
			lt.Must(t, err)
			defer decoded.Close()
			text, _ := io.ReadAll(decoded)
			outputs[path] = string(text) + agent.output()
			return strings.Contains(string(text), lt.AppID)
		})
	}
	agent.stop(passes, bySignal)
	record.stop(passes, bySignal)
	for where, text := range outputs {
		lt.Contains(t, text, lt.AppID)
		noLeak(t, where, text)
	}
}

// The job's own output and logs are the user's, and stay as they are. This job prints nothing.
func TestNoPlantedSecretIsInWhatRunSays(t *testing.T) {
	t.Parallel()
	dir := plantedFiles(t)
	submit := filepath.Join(dir, "spark-submit")
	lt.Must(t, os.WriteFile(submit, []byte("#!/bin/sh\nfor word; do case $word in spark.eventLog.dir=*) cp \"$DIR/logs/events\" \"${word#*file://}\";; esac; done\n"), 0o700))
	job := ` -- "$DIR/spark-submit" --properties-file "$DIR/spark-defaults.conf" ` + eachPlanted("--conf '%s=%s' ") + plantedArguments
	for _, flags := range []string{"", `--predicted --plugin-jar "$DIR/spark-submit"`} {
		p := startShell(t, noDriver(t).With("DIR", dir), "gpudoctor run -v --save r.json --save r.html "+flags+job)
		_ = p.Wait() // Its status is that of the findings.
		text := p.output() + lt.Text(t, filepath.Join(p.Dir, "r.json")) + lt.Text(t, filepath.Join(p.Dir, "r.html"))
		lt.Contains(t, text, "gpudoctor: set spark.eventLog.enabled=true", "password=***")
		noLeak(t, "run "+flags, text)
	}
}

func TestNoPlantedSecretIsOnTheScreen(t *testing.T) {
	t.Parallel()
	program, err := exec.LookPath("gpudoctor")
	lt.Must(t, err)
	term := tmuxtest.Start(t, program, "watch", filepath.Join(plantedFiles(t), "logs"))
	term.Tmux("resize-window", "-x", "400", "-y", "100")
	screens := term.Await(`■ ended[\s\S]*password=\*\*\*`)
	for _, pane := range "1234567" {
		for _, key := range []string{string(pane), "Enter", "Escape", "Down", "Enter"} {
			term.Press(key)
			time.Sleep(100 * time.Millisecond)
			screens += term.Tmux("capture-pane", "-p")
		}
	}
	term.Press("e")
	screens += term.Await("Wrote gpudoctor-")
	saved, _ := filepath.Glob(filepath.Join(term.Dir, "gpudoctor-*"))
	for _, name := range saved {
		screens += lt.Text(t, name)
	}
	noLeak(t, "watch", screens)
}
