package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// Redirects says which redirects a request follows.
type Redirects int

// By default a request follows those within its host, and those by which YARN hands an application's pages on.
const (
	_ Redirects = iota
	NoRedirects
	// AnyRedirect is for a download, which stores often hand to another host.
	AnyRedirect
)

type redirectsKey struct{}

// In returns a context whose requests follow the rule.
func (r Redirects) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, redirectsKey{}, r)
}

const maxRedirects = 5

var signIn = lazy.Regexp(`(?i)log-?in|sign[-_]?in|/sso|/oauth|/saml|/auth`)

func signInError(page *url.URL) error {
	return fmt.Errorf("it redirects to %s, perhaps to sign in; `gpudoctor help credentials` says how to", Name(page))
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	rule, _ := next.Context().Value(redirectsKey{}).(Redirects)
	first := via[0].URL
	to := next.URL
	// Go would tell the next host where the request came from, signature and all.
	next.Header.Del("Referer")
	// A standby ResourceManager sends the same path to the active one.
	handedOn := to.Path == first.Path || strings.Contains(to.Path, "/proxy/") || strings.Contains(to.Path, "/history/")
	switch {
	case rule == NoRedirects:
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return errors.New("it redirects in a loop")
	case via[len(via)-1].URL.Scheme == "https" && to.Scheme != "https":
		return fmt.Errorf("it redirects from https to %s, which is not encrypted", Name(to))
	case to.Hostname() != first.Hostname() && !handedOn && (rule != AnyRedirect || signIn().MatchString(to.Host+to.Path)):
		return signInError(to)
	}
	return nil
}
