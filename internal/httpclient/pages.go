package httpclient

import (
	"errors"
	"fmt"
)

// MaxPages is the limit for a service's list of jobs or runs.
const MaxPages = 2000

// PageTokens are those of the pages that one listing has asked for.
type PageTokens struct {
	// Limit is the most pages that the listing may have.
	Limit int
	asked map[string]bool
}

// Add takes the token of any page but the first, and fails for a listing that would never end.
func (t *PageTokens) Add(token string) error {
	switch {
	case t.asked[token]:
		return errors.New("the pages of its listing lead in a circle")
	case len(t.asked)+1 >= t.Limit:
		return fmt.Errorf("its listing has more than %d pages; name a part of it", t.Limit)
	case t.asked == nil:
		t.asked = map[string]bool{}
	}
	t.asked[token] = true
	return nil
}

// EachPage fetches up to limit pages. The first has the token "", and the last names that as its next. A page may be
// empty and still not be the last.
func EachPage(limit int, fetch func(token string) (next string, err error)) error {
	tokens := PageTokens{Limit: limit}
	for token := ""; ; {
		next, err := fetch(token)
		if err != nil || next == "" {
			return err
		}
		if err := tokens.Add(next); err != nil {
			return err
		}
		token = next
	}
}
