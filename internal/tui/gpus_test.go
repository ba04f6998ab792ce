package tui

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/app/demo"
	"github.com/gpudoctor/gpudoctor/internal/app/watch"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/report"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
	"github.com/gpudoctor/gpudoctor/internal/testkit/nvmltest"
)

// onScreen is the smallest common terminal, showing synthetic logs.
func onScreen(t *testing.T, logs ...string) *screen {
	t.Helper()
	return newScreen(Options{}, 80, 24).send(watch.Update{Report: lt.Check(t, logs...)})
}

func recording() *nvmltest.Recording { return nvmltest.Record(lt.AppID, "1", lt.Start) }

func TestTheMeanIsThatOfTheChartAndDoesNotJumpAtTheEnd(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Wait(300_000).Query(lt.GPUQuery(100_000))
	samples := recording().For(300, 0).For(100, 100).String()
	for _, text := range []string{log.String(), log.End()} {
		s := onScreen(t, text, samples)
		shows(t, s.View(), `GPU 0 .* mean  25%`)
		shows(t, s.press("2"), `mean 25% over the whole run; 100% in its tasks`)
		shows(t, s.press("z"), `mean 33% over the last 5m`)
	}
}

func TestTheCardAsItIsNow(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(20_000)).String()
	card := func(t *sample.Tick) {
		t.GPUs[0].MemoryFree = new(int64(19 << 29))
		t.GPUs[0].Celsius = new(84)
	}
	crowded := recording().For(10, 0).For(1, 0, nvmltest.Faulty("xid-31")).For(9, 40, card, nvmltest.Beside("", "", 30), nvmltest.Faulty(evidence.Thermal))
	s := onScreen(t, log, crowded.String())
	shows(t, s.View(), `GPU 0 +now +40% .* 70\.5/80G`)
	shows(t, s.press("2"), `▶ host1 +GPU 0 .* 40% .* 70\.5/80G +180W +84°C +! \+1`)
	lt.Contains(t, s.View(), "40% now (the card: 70%)", "10.0 ours, 60.0 others', 9.5 free, of 80.0 GiB", "180 of 400 W", "throttled by heat, Xid 31")
	shows(t, s.View(), `200 +jupyter +30% +60\.0 GiB +neighbour \(analyst\)\n +100 +python3 +40% +10\.0 GiB +executor 1`)

	// What has passed is not shown as present, but for a fault that outlasts its moment.
	s = onScreen(t, log, crowded.For(1, 0).String())
	shows(t, s.press("2"), `faults +Xid 31`)
	lt.Lacks(t, s.View(), "heat", "jupyter")
}

func TestAnExecutorThatHasLeftItsGPUHasNoUse(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(20_000))
	samples := recording().For(18, 90).For(2, 0, func(t *sample.Tick) { t.Processes = nil }).String()
	shows(t, onScreen(t, log.String(), samples).View(), `GPU 0 +now gone`)
	shows(t, onScreen(t, log.Remove("1", "exit 137").String(), samples).press("2"), `released +- `)
}

func TestAnExecutorWhoseWorkersHaveClosedTheGPUIsIdle(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Query(lt.GPUQuery(40_000)).String()
	samples := recording().For(10, 0, nvmltest.Unopened).For(10, 100).For(20, 0, nvmltest.Unopened).String()
	shows(t, onScreen(t, log, samples).View(), `GPU 0 +now idle +_+[▁-▇]+_+ mean  25%`)
}

func TestTheSmallOverviewHasEachGPU(t *testing.T) {
	for gpus, want := range map[int]string{3: `GPU 2 +now +12%`, 12: `GPU 0 18% +GPU 1 19% +GPU 2 20% +GPU 3 21%`, 64: `64 GPUs.*\n +[▁-▇]{64}$`} {
		u := replayed(t, demo.Showpiece, 87)
		first := u.Report.Sampling.GPUs[0]
		u.Report.Sampling.GPUs = nil
		u.Report.Executors = nil
		for i := range gpus {
			g := first
			g.Executor = strconv.Itoa(i)
			g.Host = fmt.Sprint("node", i/4)
			g.Label = fmt.Sprint("GPU ", i%4)
			g.Now = new(*first.Now)
			g.Now.Utilization = new(report.Percent(10 + i))
			u.Report.Sampling.GPUs = append(u.Report.Sampling.GPUs, g)
		}
		shows(t, newScreen(Options{}, 80, 24).send(u).View(), want)
	}
}

func TestPythonOnTheGPUReadsTheSameInEachView(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Job("train", lt.Stage{Python: true, Millis: 60_000}).End()
	s := onScreen(t, log, recording().For(60, 87).String())
	shows(t, s.View(), `100% on GPU\n +▚ own code on the GPU 100%`)
	shows(t, s.press("3"), `train .* 100% ■`)
	shows(t, s.press("4"), `▚ own gpu +train`)

	s = onScreen(t, log, recording().For(60, 0).String())
	shows(t, s.View(), ` 0% on GPU\n +░ rdd 100%`)
	shows(t, s.press("4"), `░ rdd +train`)
}

func TestIdleTimeComesWithItsShare(t *testing.T) {
	log := lt.NewLog(lt.Loaded).Wait(165_000).Query(lt.GPUQuery(100_000)).End()
	lt.Contains(t, strings.Join(strings.Fields(onScreen(t, log).View()), " "), "(4.4 GPU-minutes); 2.8 GPU-minutes idle (62%)")
}
