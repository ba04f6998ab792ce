package intake

import (
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// databricksGroup is the job group that Databricks gives a command: that of a task's run, or of a notebook's cell.
var databricksGroup = lazy.Regexp(`^-?\d+_-?\d+_(?:job-\d+-run-(\d+)-action-|[0-9a-f]{32}$)`)

// runIn reads a run from the job group among some tags, which is all that the REST API has of it.
func (in *Intake) runIn(tags []string) evidence.RunLabel {
	for _, tag := range tags {
		// Spark's own tags, which every query has, start with a letter.
		if tag == "" || tag[0] > '9' {
			continue
		}
		if m := databricksGroup().FindStringSubmatch(tag); m != nil {
			return in.Run(m[1], "")
		}
	}
	return evidence.RunLabel{}
}

// Run is the label of a command on Databricks, which is a notebook's if it has no run's id.
func (in *Intake) Run(id, parent string) evidence.RunLabel {
	if id == "" {
		return evidence.RunLabel{ID: evidence.Interactive}
	}
	return evidence.RunLabel{ID: in.Text(id), Parent: in.Text(parent)}
}
