// Package fallback works out why operators are not on the GPU. It joins plans, stages and the plugin's explain output,
// and gives the result by cause, for the checks, and by operator, for the gates and the report.
package fallback

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Cause is all the work that is on the CPU for one cause.
type Cause struct {
	Operators []string
	Reasons   []evidence.Reason
	// Expressions are the calls that have these reasons: one function, with one pattern. The operator itself has none.
	Expressions []*evidence.Expression
	// Bridged says that the operators are on the GPU, and only their Functions are not.
	Bridged   bool
	Functions []string
	// Harmless names work that belongs on the CPU, with its verb.
	Harmless string

	Entries []*verdict.Entry
	Stages  []*verdict.Stage
	// Measured says that the stages' time is the cost: the work ran, or was not needed.
	Measured bool
	Origin   evidence.Origin

	// Frees counts the operators that have no other cause, as plan coverage does. FreedStages are theirs.
	Frees       int
	FreedStages []*verdict.Stage
	// Shared has the names of the operators that have another cause too.
	Shared []string

	// ranIn and freedIn are the stages in one entry, and may repeat a group. ran and freed gather those of all entries.
	ranIn, freedIn []*StageGroup
	ran, freed     stageList
	// reasonsKey spares working out the key of a cause that has Reasons.
	reasonsKey string
}

// Causes returns the causes for which whole operators are on the CPU, but for those of OfTableFormat.
func Causes(a *verdict.Assessment) []*Cause { return withoutTableFormats(findCauses(a, false)) }

// BridgeCauses returns the causes for which GPU operators evaluate expressions on the CPU.
func BridgeCauses(a *verdict.Assessment) []*Cause { return findCauses(a, true) }

// scanKind is what a scan's name says before its table: a format, or a class such as JDBCRelation.
var scanKind = lazy.Regexp(`^(BatchScan|Scan \w+|Scan)(?:$|[ (\[])`)

// withoutTable keeps one cause in many tables from becoming as many findings, each too small to warn of.
func withoutTable(name string) string {
	if !strings.Contains(name, "Scan") {
		return name
	}
	if m := scanKind().FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return name
}

func (c *Cause) finish() {
	c.Operators = distinct(c.Operators)
	c.Shared = distinct(c.Shared)
	c.Stages = c.ran.stages
	c.FreedStages = c.freed.stages
}

func (c *Cause) tookTime() bool {
	return slices.ContainsFunc(c.ranIn, func(group *StageGroup) bool { return group.time > 0 })
}

const deltaMetadata = "Delta Lake's metadata queries run"

// finder gathers either the fallbacks or the bridged expressions.
type finder struct {
	a       *verdict.Assessment
	bridged bool
	lines   []*evidence.ExplainOp
	index   *plan.Index
	causes  []*Cause
	byKey   map[string]*Cause
	// inSomePlan has the causes that some plan has shown, harmless or not.
	inSomePlan map[string]bool
	// ofLine has the causes of each line that has the same in any plan.
	ofLine map[*evidence.ExplainOp][]*Cause
	// spare are causes that have been merged into others. Each query makes some.
	spare   []*Cause
	locator Locator
	walker  plan.Walker
}

// pluginPlanned is false where everything is on the CPU for want of the plugin. A driver whose executors failed did plan.
func pluginPlanned(a *verdict.Assessment) bool {
	return a.Plugin.Proof.Origin.Seen() || a.Ladder.Loaded.Answer == verdict.Yes
}

func newFinder(a *verdict.Assessment, bridged bool) *finder {
	f := &finder{a: a, bridged: bridged, byKey: map[string]*Cause{}, inSomePlan: map[string]bool{}, ofLine: map[*evidence.ExplainOp][]*Cause{}}
	for _, block := range slices.DeleteFunc(a.Explains(), plan.InfersSchema) {
		f.lines = append(f.lines, slices.DeleteFunc(slices.Clone(block.Operators), func(op *evidence.ExplainOp) bool { return !f.wants(op) })...)
	}
	// A plan whose block was lost would take the reason of another.
	if evidence.AnyLost(a.Explains()) {
		f.index = plan.NewIndex(nil)
	} else {
		f.index = plan.NewIndex(f.lines)
	}
	return f
}

func findCauses(a *verdict.Assessment, bridged bool) []*Cause {
	if !pluginPlanned(a) {
		return nil
	}
	f := newFinder(a, bridged)
	// An explain-only run's own plans are all CPU, so they say nothing without a prediction.
	usePlans := !a.Plugin.ExplainOnly.Origin.Seen() || a.Predicted != nil && a.Predicted.Queries != nil
	if usePlans {
		for _, e := range a.Entries {
			if !bridged || e.HasBridge || a.Predicted != nil {
				f.fromEntry(e)
			}
		}
	}
	if !a.Selected && (!usePlans || !a.Complete() || a.Predicted != nil && a.Predicted.Unknown > 0 || evidence.AnyLost(a.Explains())) {
		f.fromLogs()
	}
	if a.Predicted != nil && !usePlans {
		f.countFreedInLog(a.Predicted.Lines)
	}
	for _, c := range f.causes {
		c.finish()
	}
	return f.causes
}

// wants reports whether a line of explain output is of the kind being gathered.
func (f *finder) wants(op *evidence.ExplainOp) bool {
	return op != nil && plan.Predicted(op) == plan.CPU && (op.Mark == '*') == f.bridged
}

func (f *finder) reasons(op *evidence.ExplainOp) []evidence.Reason {
	switch {
	case op == nil:
		return nil
	case f.bridged:
		return plan.RootReasons(op.Bridges)
	}
	return plan.RootReasons(op.Reasons)
}

// add merges a cause into an equal one. The entry that shows it may be nil.
func (f *finder) add(c *Cause, e *verdict.Entry) {
	c.Bridged = f.bridged
	key := c.key()
	known := f.byKey[key]
	if known == nil {
		known = c
		f.byKey[key] = c
		f.causes = append(f.causes, c)
	} else {
		known.merge(c)
		f.spare = append(f.spare, c)
	}
	known.ran.add(c.ranIn)
	known.freed.add(c.freedIn)
	// Entries come in order.
	if e != nil {
		known.Entries = appendUnlessLast(known.Entries, e)
	}
}

func (c *Cause) merge(other *Cause) {
	c.Operators = appendUnlessLast(c.Operators, other.Operators...)
	c.Shared = appendUnlessLast(c.Shared, other.Shared...)
	c.Functions = lists.AppendNew(c.Functions, other.Functions...)
	c.Measured = c.Measured || other.Measured
	c.Frees += other.Frees
	c.addExpressions(other.Expressions)
}

// causesOf returns the causes that a line gives for a node. They are the caller's own.
func (f *finder) causesOf(line *evidence.ExplainOp, node *evidence.Node) (causes []*Cause) {
	if line == nil {
		return nil
	}
	shared, known := f.ofLine[line]
	if !known {
		reasons := f.reasons(line)
		if hasUnprovenColumns(reasons) {
			return splitReasons(withProvenColumns(reasons, node))
		}
		shared = splitReasons(reasons)
		f.ofLine[line] = shared
	}
	for _, c := range shared {
		own := f.newCause()
		own.Reasons = c.Reasons
		own.Expressions = slices.Clip(c.Expressions)
		own.reasonsKey = c.reasonsKey
		causes = append(causes, own)
	}
	return causes
}

// newCause returns an empty one, which has the room of a spare one.
func (f *finder) newCause() *Cause {
	last := len(f.spare) - 1
	if last < 0 {
		return &Cause{}
	}
	c := f.spare[last]
	f.spare = f.spare[:last]
	*c = Cause{Operators: c.Operators[:0], ranIn: c.ranIn[:0], freedIn: c.freedIn[:0]}
	return c
}

// fromLogs adds the causes that no plan accounts for. Their cost is unknown.
func (f *finder) fromLogs() {
	ofDelta := deltaLines(f.a.Explains())
	ofBatches := plan.BatchScans(f.a.Explains())
	for _, op := range f.lines {
		causes := splitReasons(f.reasons(op))
		for _, c := range causes {
			c.addOperator(plan.LineName(op), &StageGroup{}, len(causes))
			// The plugin prints an operator many times over.
			c.Frees = 0
			if !f.inSomePlan[c.key()] {
				if ofDelta[op] {
					c.Harmless = deltaMetadata
				}
				disown([]*Cause{c})
				if ofBatches[op] {
					disownBatches([]*Cause{c})
				}
				f.add(c, nil)
			}
		}
	}
	for _, block := range f.a.Explains() {
		if block.Refusal == "" || f.bridged {
			continue
		}
		c := &Cause{Operators: []string{"A whole plan"}, Reasons: []evidence.Reason{{Text: block.Refusal, Origin: block.Origin}}}
		if plan.IsDeltaRefusal(block) {
			c.Harmless = deltaMetadata
		}
		f.add(c, nil)
	}
}

// countFreedInLog takes the lines that a prediction from the driver log alone has counted.
func (f *finder) countFreedInLog(lines []*evidence.ExplainOp) {
	for _, op := range lines {
		if causes := splitReasons(f.reasons(op)); f.wants(op) && len(causes) == 1 && f.byKey[causes[0].key()] != nil {
			f.byKey[causes[0].key()].Frees += 1 + op.Alike
		}
	}
}

// addOperator takes an operator that has so many causes, this one among them.
func (c *Cause) addOperator(name string, stages *StageGroup, causes int) {
	c.Operators = appendUnlessLast(c.Operators, name)
	c.ranIn = appendUnlessLast(c.ranIn, stages)
	if causes > 1 {
		c.Shared = appendUnlessLast(c.Shared, name)
		return
	}
	c.Frees++
	c.freedIn = appendUnlessLast(c.freedIn, stages)
}

func (f *finder) fromEntry(e *verdict.Entry) {
	stages := f.plannedStages(e)
	var causes []*Cause
	var unknown []*plan.Operator
	for _, q := range e.Distinct() {
		if !f.a.Plugin.On(q) {
			continue
		}
		root := q.Plan
		lineOf := f.index.Find
		if f.a.Predicted != nil {
			root = q.FirstPlan
			lineOf = func(n *evidence.Node) *evidence.ExplainOp { return f.a.Predicted.Queries[q].Lines[n] }
		}
		operators := f.walker.Operators(root)
		found := f.inPlan(q, operators, lineOf, stages)
		harmless := harmlessKind(operators)
		for _, c := range found {
			f.inSomePlan[c.key()] = true
			c.Origin = q.Origin
			c.Harmless = harmless
			causes = append(causes, c)
		}
		disown(found)
		if e.Kind == verdict.StreamEntry {
			disownBatches(found)
		}
		for _, op := range operators {
			if op.Place == plan.Unknown {
				unknown = append(unknown, &plan.Operator{Node: op.Node, Place: op.Place})
			}
		}
	}
	if len(unknown) > 0 && !f.bridged && f.a.Predicted == nil {
		causes = append(causes, f.inStages(stages, causes, unknown)...)
	}
	for _, c := range causes {
		c.Frees *= e.Runs()
		c.Measured = c.tookTime() || e.Failure == nil && !e.Running
		f.add(c, e)
	}
}

// inPlan returns the causes in one plan. An operator that only follows its neighbours is put down to the causes of the one that it follows.
func (f *finder) inPlan(q *evidence.Query, operators []*plan.Operator, lineOf func(*evidence.Node) *evidence.ExplainOp, stages []*verdict.Stage) []*Cause {
	regions := f.regions(operators, lineOf)
	if regions == nil {
		return nil
	}
	located := f.locator.Locate(q, operators, stages)
	var causes []*Cause
	var unexplained []*Cause
	for _, region := range regions {
		var leaders, followers []*plan.Operator
		causesOf := map[*plan.Operator][]*Cause{}
		for _, op := range region {
			line := lineOf(op.Node)
			switch its := f.causesOf(line, op.Node); {
			case len(its) > 0:
				causesOf[op] = its
				causes = append(causes, its...)
				leaders = append(leaders, op)
			case line != nil && plan.OnlyFollows(line) && !f.bridged:
				followers = append(followers, op)
			}
		}
		leaderOf := leadersOf(leaders, followers)
		// An operator is named before those that follow it.
		for _, op := range append(leaders, slices.DeleteFunc(region, func(op *plan.Operator) bool { return causesOf[op] != nil })...) {
			its := causesOf[cmp.Or(leaderOf[op], op)]
			if its == nil && unexplained == nil {
				unexplained = []*Cause{f.newCause()}
			}
			if its == nil {
				its = unexplained
			}
			for _, c := range its {
				c.addOperator(plan.NodeName(op.Node), located.StagesOf(op), len(its))
				c.Functions = lists.AppendNew(c.Functions, op.Bridged()...)
			}
		}
	}
	return append(causes, unexplained...)
}

// regions groups the wanted operators that are connected in the plan, with no GPU operator between them.
func (f *finder) regions(operators []*plan.Operator, lineOf func(*evidence.Node) *evidence.ExplainOp) [][]*plan.Operator {
	var regions [][]*plan.Operator
	regionOf := map[*plan.Operator]int{}
	for _, op := range operators {
		wanted := op.Place == plan.CPU && (len(op.Bridged()) > 0) == f.bridged
		if f.a.Predicted != nil {
			wanted = f.wants(lineOf(op.Node))
		}
		i, joined := regionOf[op.Parent]
		switch {
		case wanted && (!joined || f.bridged):
			regionOf[op] = len(regions)
			regions = append(regions, []*plan.Operator{op})
		case wanted:
			regionOf[op] = i
			regions[i] = append(regions[i], op)
		case joined && op.Place == plan.Neutral && !evidence.HasGPUName(op.Name):
			regionOf[op] = i
		}
	}
	return regions
}

// inStages covers a plan that is not final, and so proves nothing: the stages' scopes still show what ran on the CPU.
func (f *finder) inStages(stages []*verdict.Stage, known []*Cause, unknown []*plan.Operator) []*Cause {
	var explained stageList
	for _, c := range known {
		explained.add(c.ranIn)
	}
	c := &Cause{}
	var ran []*verdict.Stage
	for _, stage := range stages {
		if names := plan.CPUScopes(stage.Code.Scopes); len(names) > 0 && !explained.seen.Has(stage) {
			c.Operators = append(c.Operators, names...)
			c.Origin = stage.Origin
			ran = append(ran, stage)
		}
	}
	if ran == nil {
		return nil
	}
	group := newStageGroup(ran)
	var causes []*Cause
	for _, op := range unknown {
		its := splitReasons(f.reasons(f.index.Find(op.Node)))
		for _, cause := range its {
			cause.addOperator(op.Name, group, len(its))
			cause.Origin = c.Origin
		}
		causes = append(causes, its...)
	}
	if causes == nil {
		c.Operators = distinct(c.Operators)
		c.Frees = len(c.Operators)
		c.ranIn = []*StageGroup{group}
		c.freedIn = []*StageGroup{group}
		causes = []*Cause{c}
	}
	harmless := harmlessKind(unknown)
	for _, c := range causes {
		f.inSomePlan[c.key()] = true
		c.Harmless = harmless
	}
	return causes
}

func harmlessKind(operators []*plan.Operator) string {
	if plan.IsDeltaMetadata(operators) {
		return deltaMetadata
	}
	return ""
}
