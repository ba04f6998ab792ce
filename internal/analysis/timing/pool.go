package timing

import (
	"math"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// A pool is the executors that a phase had, from the launch of its first task.
type pool struct {
	sizes       []poolSize
	perExecutor float64
	// slots are those that it had.
	slots capacity
}

// pools lets phases in a row share one, as most have the same.
type pools struct {
	latest *pool
	room   [1]poolSize
}

func (all *pools) share(p pool) *pool {
	if all.latest == nil || all.latest.perExecutor != p.perExecutor || !slices.Equal(all.latest.sizes, p.sizes) {
		all.latest = &pool{sizes: slices.Clone(p.sizes), perExecutor: p.perExecutor}
		all.latest.slots = all.latest.resized(func(executors float64) float64 { return executors })
	}
	return all.latest
}

type poolSize struct{ from, executors float64 }

// capacity is how many tasks can run at once. The first step is from 0, and the last has no end.
type capacity []capacityStep

type capacityStep struct {
	from  float64
	slots int
}

func (c capacity) peak() (slots int) {
	for _, step := range c {
		slots = max(slots, step.slots)
	}
	return slots
}

func (p *pool) resized(resize func(executors float64) float64) (c capacity) {
	for _, size := range p.sizes {
		c = append(c, capacityStep{from: size.from, slots: max(int(math.Round(resize(size.executors)*p.perExecutor)), 1)})
	}
	return c
}

// poolOf takes the times at which the stages had tasks running, the time of those tasks, and room for the sizes.
func (t *Timing) poolOf(stages []*recordedStage, busy evidence.Intervals, work float64, room []poolSize) pool {
	length := float64(busy.Length())
	var executors, slots float64
	var profiles []int
	for _, s := range stages {
		if profile := t.executorProfile(s.Stage); !slices.Contains(profiles, profile) {
			profiles = append(profiles, profile)
			mean := float64(t.executorsOf(profile).sumOver(busy)) / length
			executors += mean
			slots += mean * float64(t.slotsPerExecutor(s.Stage))
		}
	}
	if executors == 0 {
		return pool{sizes: append(room, poolSize{executors: 1}), perExecutor: work / length}
	}
	// It had at least the slots that it kept busy, whatever the configuration says.
	p := pool{sizes: room, perExecutor: max(slots, work/length) / executors}
	if len(profiles) == 1 && stages[0].Merged == nil {
		p.sizes = t.appendSizes(p.sizes, t.executorsOf(profiles[0]), evidence.Interval{From: busy[0].From, To: busy[len(busy)-1].To})
	} else {
		p.sizes = append(p.sizes, poolSize{executors: executors})
	}
	return p
}

func (t *Timing) appendSizes(sizes []poolSize, executors levels, time evidence.Interval) []poolSize {
	for i, step := range executors.during(time) {
		size := poolSize{from: float64(step.From - time.From), executors: float64(step.count)}
		if i == 0 {
			size.from = 0
		}
		// Executors that were released for want of work would have stayed for more.
		if i == 0 || !t.elastic || size.executors > sizes[len(sizes)-1].executors {
			sizes = append(sizes, size)
		}
	}
	return sizes
}

func (t *Timing) executorProfile(s *verdict.Stage) int {
	return verdict.ShapeOf(t.shapes, s.Profile).ExecutorProfile()
}

func (t *Timing) executorsOf(profile int) levels { return t.executors()[profile] }

func (t *Timing) countExecutors() map[int]levels {
	byProfile := map[int][]*evidence.Executor{}
	for _, e := range t.assessment.App.Executors {
		byProfile[e.Profile] = append(byProfile[e.Profile], e)
	}
	counts := map[int]levels{}
	for profile, executors := range byProfile {
		counts[profile] = levelsOf(slices.Values(executors), t.assessment.App.LastEvent, func(*evidence.Executor) int { return 1 })
	}
	return counts
}

// isElastic says whether the number of executors follows the work.
func isElastic(conf *evidence.Conf) bool {
	return conf.Is("spark.dynamicAllocation.enabled", "true") || conf.Is("spark.databricks.clusterUsageTags.clusterScalingType", "autoscaling")
}
