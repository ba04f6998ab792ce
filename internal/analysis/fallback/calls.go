package fallback

import "github.com/gpudoctor/gpudoctor/internal/lists"

// Calls returns the calls for which the plugin refuses the operator, or sends a part of it over the bridge, by their class.
// A reason that names no call has the class itself as its one call.
func (op *Operator) Calls() map[string][]Call {
	calls := map[string][]Call{}
	for _, reason := range op.Reasons {
		if reason.Subject == "" {
			continue
		}
		for _, e := range reason.Expressions {
			calls[reason.Subject] = lists.AppendNew(calls[reason.Subject], Call{Function: e.Function, Text: e.Text})
		}
		if len(reason.Expressions) == 0 {
			calls[reason.Subject] = lists.AppendNew(calls[reason.Subject], Call{Function: reason.Subject, Text: reason.Subject})
		}
	}
	return calls
}

// Call is a call in the user's words: its function, and that with its arguments.
type Call struct{ Function, Text string }
