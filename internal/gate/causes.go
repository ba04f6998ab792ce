package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fallback"
	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/report"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// describeOperator says what is the matter with an operator that is not wholly on the GPU.
func describeOperator(op *fallback.Operator, predicted bool) report.CauseOperator {
	var text string
	switch {
	case op.Place == plan.Unknown && predicted:
		text = "is not in the driver log"
	case op.Place == plan.Unknown:
		text = "is in an adaptive plan that is not final"
	case op.Bridged():
		text = tense(predicted, "evaluates ", "would evaluate ") + nameCalls(op, op.Functions) + " on the CPU"
	default:
		text = tense(predicted, "is", "would be") + " on the CPU" + reasonClause(op)
	}
	return operatorCause(op, text)
}

func reasonClause(op *fallback.Operator) string {
	switch blamed := op.Blamed(); {
	case len(op.Python) > 0:
		return " for the Python function " + human.List(op.Python, 3)
	case len(blamed) > 0:
		return " because of " + nameCalls(op, blamed)
	case op.Follows:
		return " because a neighbour is"
	}
	return ""
}

// nameCalls lists some of an operator's classes or functions, each as the user's calls where the driver log has them.
func nameCalls(op *fallback.Operator, names []string) string {
	byClass := op.Calls()
	var texts []string
	for _, name := range names {
		known := len(texts)
		for _, class := range op.Blamed() {
			for _, call := range byClass[class] {
				if sameName(class, name) || sameName(call.Function, name) {
					texts = append(texts, call.Text)
				}
			}
		}
		if len(texts) == known {
			texts = append(texts, name)
		}
	}
	return human.List(sortedSet(texts), 3)
}

func operatorCause(op *fallback.Operator, text string) report.CauseOperator {
	name := cmp.Or(strings.TrimSpace(op.Name), op.Kind)
	c := report.CauseOperator{Name: name, Message: name + " " + text}
	for _, reason := range op.Reasons {
		c.Reasons = lists.AppendNew(c.Reasons, reason.Text)
	}
	return c
}

func tense(predicted bool, is, would string) string {
	if predicted {
		return would
	}
	return is
}

// appendOperator leaves out what has been said already.
func appendOperator(list []report.CauseOperator, c report.CauseOperator) []report.CauseOperator {
	if slices.ContainsFunc(list, func(said report.CauseOperator) bool {
		return said.Message == c.Message && slices.Equal(said.Reasons, c.Reasons)
	}) {
		return list
	}
	return append(list, c)
}

// offGPU describes the query's operators that are in any of the places and are not allowed there, causes before followers.
func (q *query) offGPU(places ...plan.Place) []report.CauseOperator {
	var list []report.CauseOperator
	times := map[string]int{}
	for _, followers := range []bool{false, true} {
		for _, op := range q.operators() {
			if op.Follows == followers && !op.Allowed && slices.Contains(places, op.Place) {
				c := describeOperator(op, q.app.predicted)
				list = appendOperator(list, c)
				times[fmt.Sprint(c)] += op.Weight()
			}
		}
	}
	for i, c := range list {
		if n := times[fmt.Sprint(c)]; n > 1 {
			list[i].Message += fmt.Sprintf(" (%d of them)", n)
		}
	}
	return list
}

// askForReasons notes what would explain a failure that comes with no reasons.
func (j *judge) askForReasons() {
	failed := slices.ContainsFunc(j.result.Results, func(g report.Gate) bool {
		return g.Outcome == report.Failed && slices.ContainsFunc(g.Causes, func(c report.Cause) bool { return c.Operators != nil })
	})
	if failed && j.anyApp(func(app *application) bool { return app.whyNoPlugin() == "" && len(app.App.Logs) == 0 }) {
		j.note("The plugin's reasons are only in the driver log: give it too.")
	}
}
