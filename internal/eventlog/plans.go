package eventlog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/evidence/intake"
	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
)

type planInfo struct {
	Name     string `json:"nodeName"`
	Text     string `json:"simpleString"`
	Children []planInfo
	Metrics  []intake.SQLMetric
	Metadata struct{ Location, ReadSchema string }
}

// isMissing is true of the empty plan too, which Spark 4 writes for a query that fails before it is planned.
func (p *planInfo) isMissing() bool { return p.Name == "" && len(p.Children) == 0 }

// An unbuiltPlan is a running query's latest. Adaptive execution writes the whole plan again after each stage, and only
// the last is kept, so its nodes are made when they are needed. That is mostly at the query's end.
type unbuiltPlan struct {
	root        planInfo
	description quickjson.Raw
	// room is that of root's lists, in bytes.
	room int
}

// maxUnbuiltPlans bounds their memory in a log that has lost the ends of its queries.
const maxUnbuiltPlans = 16

func (r *Reader) updatePlan(q *evidence.Query, value *reused[queryEvent]) {
	e := &value.event
	latest, isUnbuilt := r.unbuilt[q]
	// Each plan of a stream counts among its variants.
	if q.OfStream() != "" || q.End != 0 || !isUnbuilt && len(r.unbuilt) == maxUnbuiltPlans {
		delete(r.unbuilt, q)
		q.Plan = r.intake.Plan(r.plan(&e.Plan, e.PlanText), q.OfStream())
		return
	}
	if !isUnbuilt {
		latest = r.sparePlan
		if latest == nil {
			latest = &unbuiltPlan{}
		}
		r.sparePlan = nil
		r.unbuilt[q] = latest
	}
	// The event is used again, and must not write over the plan that is kept.
	latest.root, e.Plan = e.Plan, latest.root
	latest.room, value.room = value.room, latest.room
	latest.description = append(latest.description[:0], e.PlanText...)
}

// buildPlan comes before any use of the query's Plan.
func (r *Reader) buildPlan(q *evidence.Query) {
	if latest, isUnbuilt := r.unbuilt[q]; isUnbuilt {
		q.Plan = r.plan(&latest.root, latest.description)
		delete(r.unbuilt, q)
		r.sparePlan = latest
	}
}

// buildPlans goes in order, since only the first plans of a log keep the names of their columns.
func (r *Reader) buildPlans() {
	for _, q := range slices.SortedFunc(maps.Keys(r.unbuilt), func(a, b *evidence.Query) int { return cmp.Compare(a.ID, b.ID) }) {
		r.buildPlan(q)
	}
}

func (r *Reader) plan(info *planInfo, description quickjson.Raw) *evidence.Node {
	root := r.node(info)
	// With the plugin, a plan that is not final says nothing of what stays on the CPU.
	r.planTexts.Read(description.String, r.intake.HasPlugin())
	return root
}

func (r *Reader) node(info *planInfo) *evidence.Node {
	children := slices.Grow([]*evidence.Node(nil), len(info.Children))
	for i := range info.Children {
		if child := &info.Children[i]; !child.isMissing() {
			children = append(children, r.node(child))
		}
	}
	n := r.intake.Node(info.Name, info.Text, info.Metadata.Location, children)
	r.planTexts.Note(n, info.Text, info.Metadata.ReadSchema)
	return n
}
