package checks

import (
	"fmt"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

func describePodGPUs(pod evidence.Setting) evidence.Fact {
	return evidence.Fact{Text: "each executor's pod gets " + pod.Value + " of " + pod.Key, Origin: pod.Origin}
}

func describeShape(s verdict.Shape) evidence.Fact {
	text := fmt.Sprintf("%s and %s per executor, %s and %s of a GPU per task", human.Count(s.Cores, "core"), human.Count(int(s.GPUs), "GPU"),
		human.Count(s.TaskCPUs, "core"), formatAmount(s.TaskGPUs))
	if s.Profile != 0 {
		text = fmt.Sprintf("profile %d: %s", s.Profile, text)
	}
	return evidence.Fact{Text: text, Origin: s.Origin}
}

func nameStages(stages []*verdict.Stage) string {
	ids := make([]int, len(stages))
	for i, s := range stages {
		ids[i] = s.ID
	}
	if merged := runsOf(stages) - len(stages); merged > 0 {
		return human.IDs("stage", ids) + " and " + human.Count(merged, "later run")
	}
	return human.IDs("stage", ids)
}

func nameEntries(entries []*verdict.Entry) string { return verdict.NameEntries(entries, 2) }

func describeHeldGPUs(e *evidence.Executor) evidence.Fact {
	return evidence.Fact{Text: "executor " + e.ID + " holds " + human.List(e.GPUs, 4), Origin: e.Origin}
}

// withShare gives a finding its percentage of task time, and ends its message with that.
func withShare(found []Finding, share float64) []Finding {
	found[0].Message += " (" + human.Percent(share) + " of task time)"
	found[0].Share = &share
	return found
}

// withShareOfStages is withShare for the time of some stages. It adds nothing where no task ran.
func withShareOfStages(found []Finding, a *verdict.Assessment, stages []*verdict.Stage) []Finding {
	found[0].stages = stages
	if a.Time.Counted() == 0 {
		return found
	}
	return withShare(found, a.Time.Share(verdict.TimeOf(stages)))
}

const factsShown = 8

func firstFacts(facts []evidence.Fact) []evidence.Fact { return facts[:min(len(facts), factsShown)] }

// describeNaming cites one item of a setting, whose whole value can be long.
func describeNaming(c *evidence.Conf, key, item string) evidence.Fact {
	return evidence.Fact{Text: key + " names " + item, Origin: c.Fact(key).Origin}
}

func describeIdlest(h *verdict.Hours) evidence.Fact {
	return evidence.Fact{Text: "executor " + h.Idlest.ID + " had no task for " + human.Duration(h.LongestNoTask), Origin: h.Idlest.Origin}
}

func describeScript(s evidence.Script) evidence.Fact {
	return evidence.Fact{Text: s.File + " prints " + strconv.Itoa(s.Addresses), Origin: s.Origin}
}
