package fallback

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/lists"
)

// splitReasons returns an operator's causes: one for each function, pattern and set of reasons, and one for the
// reasons that are about no call.
func splitReasons(reasons []evidence.Reason) []*Cause {
	var calls []*evidence.Expression
	reasonsOf := map[string][]evidence.Reason{}
	own := &Cause{}
	for _, reason := range reasons {
		if len(reason.Expressions) == 0 {
			own.Reasons = append(own.Reasons, reason)
		}
		for _, call := range reason.Expressions {
			if reasonsOf[call.Text] == nil {
				calls = append(calls, call)
			}
			reasonsOf[call.Text] = append(reasonsOf[call.Text], reason)
		}
	}
	var causes []*Cause
	byKey := map[string]*Cause{}
	for _, call := range calls {
		c := &Cause{Reasons: reasonsOf[call.Text], Expressions: []*evidence.Expression{call}}
		c.reasonsKey = c.key()
		if known := byKey[c.key()]; known != nil {
			known.addExpressions(c.Expressions)
			continue
		}
		byKey[c.key()] = c
		causes = append(causes, c)
	}
	if own.Reasons != nil {
		own.reasonsKey = own.key()
		causes = append(causes, own)
	}
	return causes
}

// maxExpressions is how many calls one cause keeps.
const maxExpressions = 100

func (c *Cause) addExpressions(calls []*evidence.Expression) {
	for _, call := range calls {
		same := func(known *evidence.Expression) bool { return known.Text == call.Text }
		if len(c.Expressions) < maxExpressions && !slices.ContainsFunc(c.Expressions, same) {
			c.Expressions = append(c.Expressions, call)
		}
	}
}

// key is the same for equal causes.
func (c *Cause) key() string {
	parts := make([]string, 0, 12)
	switch {
	case c.Harmless != "":
		return c.Harmless
	case c.reasonsKey != "":
		return c.reasonsKey
	case len(c.Reasons) > 0:
		for _, r := range c.Reasons {
			parts = append(parts, r.Subject+" "+r.Text)
		}
	case c.Bridged:
		parts = append(parts, c.Functions...)
	default:
		for _, name := range c.Operators {
			parts = lists.AppendNew(parts, withoutTable(name))
		}
	}
	slices.Sort(parts)
	if len(c.Expressions) > 0 {
		call := c.Expressions[0]
		parts = append(parts, call.Function, call.Pattern, call.Keyword)
		for _, is := range []bool{call.Ungrouped, call.Qualified, call.Windowed, call.Ordered} {
			parts = append(parts, strconv.FormatBool(is))
		}
	}
	return strings.Join(parts, " ")
}

// leadersOf gives each operator that only follows a neighbour the operator whose causes put it on the CPU. An exchange
// follows what feeds it. A broadcast, and the files of a write, follow what is above them.
func leadersOf(leaders []*plan.Operator, followers []*plan.Operator) map[*plan.Operator]*plan.Operator {
	if len(followers) == 0 {
		return nil
	}
	leaderOf := map[*plan.Operator]*plan.Operator{}
	followsChild := map[*plan.Operator]bool{}
	for _, op := range followers {
		followsChild[op] = !strings.HasPrefix(op.Name, "BroadcastExchange") && op.Name != "WriteFiles"
	}
	for _, op := range leaders {
		leaderOf[op] = op
	}
	for _, leader := range leaders {
		for op := leader.Parent; op != nil && leaderOf[op] == nil && (followsChild[op] || op.Place == plan.Neutral); op = op.Parent {
			if followsChild[op] {
				leaderOf[op] = leader
			}
		}
	}
	for _, follower := range followers {
		for op := follower.Parent; op != nil && leaderOf[follower] == nil; op = op.Parent {
			leaderOf[follower] = leaderOf[op]
		}
		if leaderOf[follower] == nil && len(leaders) > 0 {
			leaderOf[follower] = leaders[0]
		}
	}
	return leaderOf
}
