package verdict

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// describeHolders speaks of the executors that a running application has now, and otherwise of all that it had.
func describeHolders(app *evidence.App, h *Hours) string {
	present := slices.DeleteFunc(slices.Clone(h.Holders), func(e *evidence.Executor) bool { return e.Removed != 0 })
	lost := slices.DeleteFunc(slices.Clone(h.Holders), func(e *evidence.Executor) bool { return !e.IsLost() })
	var text string
	switch all := countGPUs(h.Holders); {
	case len(present) > 0 && app.MayRun():
		text = describeHolding(present, "hold")
	case 0 < h.Peak && h.Peak < all:
		text = describeHolding(h.Holders, "held") + ", at most " + human.Count(h.Peak, "GPU") + " at a time"
	case len(present) == 0 && app.MayRun(), len(lost) > 0:
		text = describeHolding(h.Holders, "held")
	default:
		text = describeHolding(h.Holders, "hold")
	}
	switch len(lost) {
	case 0:
		return text
	case 1:
		return text + "; executor " + lost[0].ID + " was lost"
	}
	return text + "; " + human.Count(len(lost), "executor") + " were lost"
}

func countGPUs(executors []*evidence.Executor) (count int) {
	for _, e := range executors {
		count += len(e.GPUs)
	}
	return count
}

func describeHolding(holders []*evidence.Executor, verb string) string {
	if len(holders) == 1 {
		if verb == "hold" {
			verb = "holds"
		}
		return "1 executor " + verb + " " + describeAddresses(holders[0].GPUs)
	}
	fewest := len(holders[0].GPUs)
	most := 0
	for _, e := range holders {
		fewest = min(fewest, len(e.GPUs))
		most = max(most, len(e.GPUs))
	}
	each := human.Count(most, "GPU")
	if fewest < most {
		each = fmt.Sprintf("%d to %s", fewest, each)
	}
	return fmt.Sprintf("%s %s %s each", human.Count(len(holders), "executor"), verb, each)
}

func describeAddresses(addresses []string) string {
	ids := make([]int, len(addresses))
	for i, address := range addresses {
		var err error
		if ids[i], err = strconv.Atoi(address); err != nil {
			return human.Count(len(addresses), "GPU")
		}
	}
	return human.IDs("GPU", ids)
}

// MostAtOnce is the most executors that the application had side by side.
func MostAtOnce(app *evidence.App) int {
	return PeakOf(app, func(*evidence.Executor) int { return 1 })
}

// PeakOf is the most of something that the executors had at any one time.
func PeakOf(app *evidence.App, amount func(*evidence.Executor) int) int {
	changes := map[evidence.Millis]int{}
	for _, e := range app.Executors {
		changes[e.Added] += amount(e)
		if e.Removed != 0 {
			changes[e.Removed] -= amount(e)
		}
	}
	return Peak(changes)
}
