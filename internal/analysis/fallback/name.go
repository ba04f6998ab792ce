package fallback

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// Name is the same for like causes in different jobs: it has a call's function, and none of its columns.
func (c *Cause) Name() string {
	const reasonLength = 100
	switch {
	case len(c.Expressions) > 0:
		call := c.Expressions[0]
		// A UDF's own name says nothing of its cure.
		if strings.HasSuffix(call.Class, "UDF") || strings.HasSuffix(call.Class, "UDAF") {
			return call.Class
		}
		if call.Class == "Cast" && call.Keyword != "" {
			return "cast to " + strings.ToLower(call.Keyword)
		}
		return call.Function
	case c.Bridged && len(c.Functions) > 0:
		return human.List(slices.Sorted(slices.Values(c.Functions)), 3)
	// The reason is the operator itself, which a plan shows too.
	case len(c.Reasons) > 0 && c.Reasons[0].Subject != "" && strings.Contains(c.Reasons[0].Text, c.Reasons[0].Subject):
		return strings.TrimSuffix(c.Reasons[0].Subject, "Exec")
	case len(c.Reasons) > 0:
		return human.Shorten(plan.ShortReason(c.Reasons[0]), reasonLength)
	}
	var operators []string
	for _, name := range c.Operators {
		operators = lists.AppendNew(operators, withoutTable(name))
	}
	slices.Sort(operators)
	return human.List(operators, 3)
}

// Name joins those of the likely causes.
func (g Guess) Name() string {
	var names []string
	for _, cause := range g.Causes {
		names = lists.AppendNew(names, cause.Name())
	}
	slices.Sort(names)
	return human.List(names, 3)
}
