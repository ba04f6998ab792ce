// Package errorkind lets an error stand for another under errors.Is, and keep its own message.
package errorkind

// Mark returns an error with the message of err, for which errors.Is is also true of kind.
func Mark(err, kind error) error { return marked{error: err, kind: kind} }

type marked struct {
	error
	kind error
}

func (m marked) Unwrap() []error { return []error{m.error, m.kind} }
