package timing

import (
	"math/rand/v2"
	"testing"
)

func TestALoneStageTakesAsLongAsInTheScheduler(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var tasks []batch
		for range random.IntN(4) {
			tasks = append(tasks, batch{count: 1 + random.IntN(4), length: float64(random.IntN(1000))})
		}
		p := &phase{stages: []*recordedStage{{tasks: tasks}}, nodes: loneNode}
		step := capacityStep{slots: 1 + random.IntN(12)}
		// A second step changes nothing, but leaves the phase to the scheduler.
		want := p.replay(capacity{step, step}, recordedTasks)
		if got := p.replay(capacity{step}, recordedTasks); got != want {
			t.Fatalf("%+v on %d slots: got %v, want %v", tasks, step.slots, got, want)
		}
	}
}
