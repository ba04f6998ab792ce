package labtest_test

import (
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/testkit/labtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/tmuxtest"
)

func TestWatchSeesTheStagesAdvance(t *testing.T) {
	lab := labtest.Start(t, "--spark", "4.1", "standalone")
	steps := labtest.Steps(t.TempDir())
	term := tmuxtest.Start(t, programPath(t), "watch", "--master", lab.MasterUI, "--log-dir", lab.Events)
	term.Await("Nothing is running")

	job := lab.Submit(t, oneGPUEach, "paced.py", string(steps))
	term.Await(job.ID + `.*● running[\s\S]*Python code, which was not sampled[\s\S]*stage 0 .* 0/2`)
	term.Press("2")
	term.Await(`(127\.0\.0\.\d +GPU \d +[01] +0 rdd +\?[\s\S]*){2}`)
	term.Press("6")
	term.Await(`2 of \d+ GPUs held[\s\S]*this job: GPU`)

	term.Press("4")
	steps.Allow(t, "0")
	term.Await(`0 +░ rdd +first job .* 1/2`)
	steps.Allow(t, "1")
	term.Await(`1 +░ rdd +second job .* 0/2.*\n +0 +░ rdd +first job .* 2 `)

	for _, step := range []string{"2", "3", "stop"} {
		steps.Allow(t, step)
	}
	lt.Must(t, job.Wait())
	term.Press("1")
	term.Await(`■ ended[\s\S]*Task time ─+ 4 tasks`)
	term.Press("q")
	lt.Contains(t, term.Exits(0), "No SQL ran on a GPU", job.ID, "plugin-not-configured")
}
