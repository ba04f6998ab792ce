package httpclient

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func TestEachPageEndsEveryListing(t *testing.T) {
	const limit = 5
	upTo := func(last int) func(int) string {
		return func(page int) string {
			if page == last {
				return ""
			}
			return strconv.Itoa(page)
		}
	}
	for name, c := range map[string]struct {
		next  func(page int) string
		pages int
		err   string
	}{
		"one page":       {next: upTo(1), pages: 1, err: "<nil>"},
		"at the limit":   {next: upTo(limit), pages: limit, err: "<nil>"},
		"past the limit": {next: upTo(limit + 1), pages: limit, err: "more than 5 pages"},
		"a circle":       {next: func(page int) string { return strconv.Itoa(page % 2) }, pages: 3, err: "in a circle"},
	} {
		pages := 0
		wanted := ""
		err := EachPage(limit, func(token string) (string, error) {
			if token != wanted {
				t.Errorf("%s: got the token %q, want %q", name, token, wanted)
			}
			pages++
			wanted = c.next(pages)
			return wanted, nil
		})
		if pages != c.pages || !strings.Contains(fmt.Sprint(err), c.err) {
			t.Errorf("%s: got %v after %d pages, want %s after %d", name, err, pages, c.err, c.pages)
		}
	}
}
