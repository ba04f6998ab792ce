package target

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/errorkind"
)

// ErrNotYet marks what may be otherwise once the application has started.
var ErrNotYet = errors.New("it is not there yet")

// MayAppear reports whether the application's start could mend an error of Identify.
func (r *Resolver) MayAppear(err error) bool {
	// A pipe cannot be read a second time.
	if slices.Contains(r.request.Targets, "-") {
		return false
	}
	return errors.Is(err, ErrNotYet) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, logfile.ErrEmpty)
}

// Candidates returns an error of a kind that asks the user to choose one of the applications.
func Candidates(kind error, situation string, apps []string) error {
	const shown = 10
	list := strings.Join(apps[:min(shown, len(apps))], "\n  ")
	if len(apps) > shown {
		list += fmt.Sprintf("\n  and %d more", len(apps)-shown)
	}
	return errorkind.Mark(fmt.Errorf("%s; add the id of one to the command:\n  %s", situation, list), kind)
}

// SeveralApplications returns the error for logs that are not of one application.
func SeveralApplications(apps []string) error {
	return Candidates(choice.ErrSeveral, fmt.Sprintf("these are the logs of %d applications", len(apps)), apps)
}
