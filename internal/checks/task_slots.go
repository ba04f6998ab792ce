package checks

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/timing"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

var taskSlots = &Check{
	Code:     "task-slots",
	Title:    "The GPU amounts allow fewer tasks than the cores do",
	Severity: "warning; info for training, which often wants one task to a GPU, and for a program with computed keys",
	Explanation: `An executor runs as many tasks as both its cores and its GPUs allow: cores divided by spark.task.cpus, and GPUs times 1/amount, rounded down. So 0.167 gives five slots, not six. With the plugin, tasks also read, decompress and shuffle on the CPU, so every core should have one; the plugin itself limits how many are on the GPU.

Where spark.rapids.sql.concurrentGpuTasks is above the number of slots, up to 4 it calls for more cores. Beyond that it is itself too high: the plugin would start with no more than 4.

Each resource profile is worked out by itself. With spark.executor.cores unset an executor has one core on YARN and Kubernetes, and all of its worker's in standalone mode. A job whose own GPU library fails, or warns, is not told to run more tasks on a GPU.`,
	Needs:       needsConfOrLog,
	FollowsFrom: []string{"multi-gpu-executor"},
	OnTime: func(a *verdict.Assessment, t *timing.Timing) (found []Finding) {
		if libraryInTrouble(a) {
			return nil
		}
		found = wholeGPUOnPlatform(a)
		shapes := verdict.Shapes(a.App)
		for _, shape := range shapes {
			stages := stagesOfProfile(a, shape.Profile)
			// A task-only profile is there to run fewer tasks than the cores allow.
			if shape.Slots() == 0 || len(stages) == 0 && (shape.Profile != 0 || len(a.Stages) > 0) {
				continue
			}
			severity := Warning
			if shape.TaskOnly || hasTraining(a, stages) || shape.TaskGPUs >= 1 && leavesGPUToLibrary(a) {
				severity = Info
			}
			ofShape := tooFewSlots(a, shape, severity)
			// Where a stage ran there are events, and so a timing.
			if ofShape != nil && severity == Warning && verdict.TimeOf(stages) > 0 {
				ofShape[0].Saves = savedOnMoreSlots(a, t, shape, stages)
			}
			found = append(found, ofShape...)
		}
		if line, ok := a.App.Sign(evidence.SlotsLimitedByGPU); ok && !a.App.HasEvents && defaultShape(a).Slots() == 0 {
			return loggedSlots(a, line)
		}
		return found
	},
}

// leavesGPUToLibrary reports whether a job that has yet to run turns the plugin's pool off, as the recipes for training do.
func leavesGPUToLibrary(a *verdict.Assessment) bool {
	c := a.App.Conf()
	return notYetStarted(a) && (c.Is(spark.KeyGPUPool, "NONE") || c.Is(spark.KeyOldGPUPooling, "false"))
}

// wholeGPUOnPlatform is for a service that gives an executor all of a node's cores, which are not known but several.
func wholeGPUOnPlatform(a *verdict.Assessment) []Finding {
	c := a.App.Conf()
	key := spark.TaskAmountKey("gpu")
	if !c.Service().SizesExecutors || !c.Supplied(spark.KeyCores) || c.Number(key) != 1 || c.Number(spark.KeyTaskCPUs) > 1 || c.Local() || !pluginExecutes(a) {
		return nil
	}
	const message = "All cores of an executor but one sit idle: a task GPU amount of 1 allows 1 task at a time"
	// Any amount up to one over the cores will do.
	share := fix.Set(key, "0.001")
	if hasTraining(a, nil) || leavesGPUToLibrary(a) {
		return newFinding(Info, message, fix.Intro("That suits training. If the job is mostly SQL:", share.Optional()), c.Fact(key))
	}
	return newFinding(Warning, message, autoFix(share), c.Fact(key))
}

func tooFewSlots(a *verdict.Assessment, s verdict.Shape, severity Severity) []Finding {
	c := a.App.Conf()
	concurrent := int(c.Number(spark.KeyConcurrentTasks))
	switch {
	case s.Slots() < s.CPUSlots():
		right := taskAmount(s.GPUs, s.CPUSlots())
		message := fmt.Sprintf("%d of %d cores per executor sit idle: a task GPU amount of %s allows %s at a time",
			s.Cores-s.Slots()*s.TaskCPUs, s.Cores, formatAmount(s.TaskGPUs), human.Count(s.Slots(), "task"))
		coresMayBeTaken := c.Get(spark.KeyTaskCPUs) == "" && c.Unread.Origin.Seen()
		if coresMayBeTaken {
			message = "Unless " + spark.KeyTaskCPUs + " is set elsewhere, " + message
		}
		switch {
		case coresMayBeTaken && c.HasComputedKeys:
			return newFinding(Info, message,
				fix.Intro("If no computed key gives a task more cores:", fix.Set(spark.TaskAmountKey(s.Resource), right).Optional()),
				describeShape(s))
		case s.Profile != 0:
			return newFinding(severity, message,
				fix.Rewrite(fmt.Sprintf("Unless each task needs that much of a GPU, ask for resource(%q, %s) in the profile's TaskResourceRequests.", s.Resource, right)),
				describeShape(s))
		case severity == Info:
			return newFinding(Info, message,
				fix.Intro("That suits training. If the job is mostly SQL:", fix.Set(spark.TaskAmountKey(s.Resource), right).Optional()),
				describeShape(s))
		}
		return newFinding(severity, message, autoFix(fix.Set(spark.TaskAmountKey(s.Resource), right)), describeShape(s))
	case s.Slots() < concurrent && s.Profile == 0 && a.Plugin.Configured.Origin.Seen() && !c.Local():
		message := fmt.Sprintf("An executor runs %s at a time, fewer than the %d that may be on its GPU", human.Count(s.Slots(), "task"), concurrent)
		if concurrent > spark.MostConcurrentTasks {
			fewer := strconv.Itoa(min(s.Slots(), spark.MostConcurrentTasks))
			return newFinding(severity, message,
				fix.Intro("Tasks on a GPU share its memory, so let fewer in:", autoFix(fix.Set(spark.KeyConcurrentTasks, fewer))),
				c.Fact(spark.KeyConcurrentTasks), describeShape(s))
		}
		steps := fix.Set(spark.KeyCores, strconv.Itoa(concurrent*s.TaskCPUs))
		if s.TaskGPUs > 0 {
			steps = fix.OneLine(steps, fix.Set(spark.TaskAmountKey(s.Resource), taskAmount(s.GPUs, concurrent)))
		}
		return newFinding(severity, message,
			fix.Intro("Give it more cores, if the hosts have them:", steps.Optional()),
			c.Fact(spark.KeyConcurrentTasks), describeShape(s))
	}
	return nil
}

// savedOnMoreSlots is nil where the fix adds no slot, or the record does not say when tasks ran.
func savedOnMoreSlots(a *verdict.Assessment, t *timing.Timing, s verdict.Shape, stages []*verdict.Stage) *evidence.Millis {
	slots := s.CPUSlots()
	if concurrent := int(a.App.Conf().Number(spark.KeyConcurrentTasks)); slots == s.Slots() && concurrent <= spark.MostConcurrentTasks {
		slots = concurrent
	}
	if _, known := wholeStages(stages).roughSaving(t); !known || slots <= s.Slots() {
		return nil
	}
	return new(t.SavedOnMoreSlots(verdict.SetOf(stages).Has, float64(slots)/float64(s.Slots())))
}

var wastedCores = regexp.MustCompile(`runnable tasks = (\d+)\).* resource (\S+) limiting .* to: (\d+)`)

func loggedSlots(a *verdict.Assessment, line evidence.Fact) []Finding {
	m := wastedCores.FindStringSubmatch(line.Text)
	if m == nil {
		return nil
	}
	slots, _ := strconv.Atoi(m[1])
	severity := Warning
	share := fix.Set(spark.TaskAmountKey(m[2]), taskAmount(1, max(slots, 1)))
	if hasTraining(a, nil) {
		severity = Info
		share = share.Optional()
	}
	return newFinding(severity, "The GPU amounts allow "+m[3]+" of the "+m[1]+" tasks that an executor's cores would",
		fix.Intro("Unless the job trains a model, with one GPU for each executor:", share),
		line)
}
