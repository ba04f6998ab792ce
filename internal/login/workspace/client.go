// Package workspace is a client of the REST API of a Databricks workspace, with the login that the user already has.
package workspace

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Client reads from one workspace. Several goroutines may call it at once.
type Client struct {
	// HTTP signs its requests, and reaches no other server.
	HTTP     *httpclient.Client
	settings settings
	signer   *signer
}

// New finds the user's workspace and login. It makes no request.
func New(base *httpclient.Client, getenv func(string) string) (*Client, error) {
	found, err := findSettings(getenv)
	if err != nil {
		return nil, err
	}
	if err := found.check(); err != nil {
		return nil, err
	}
	server, err := url.Parse(found.host)
	if err != nil {
		return nil, err
	}
	// A watch opens the store anew at every look, and must not sign in each time.
	return httpclient.Shared(base, found, func() *Client {
		s := &signer{settings: found, server: server, base: base, getenv: getenv}
		s.bearer.Fetch = s.fetch
		return &Client{HTTP: base.Signed(server, s.sign), settings: found, signer: s}
	}), nil
}

// Host is the workspace's address, with no path.
func (c *Client) Host() string { return c.settings.host }

var azureHost = lazy.Regexp(`^https://adb-(\d+)\.`)

// WorkspaceID is "" where the user's settings do not tell it.
func (c *Client) WorkspaceID() string {
	if m := azureHost().FindStringSubmatch(c.settings.host); m != nil {
		return cmp.Or(c.settings.workspaceID, m[1])
	}
	return c.settings.workspaceID
}

// Command writes a command of Databricks' own tool for the same workspace, in backquotes.
func (c *Client) Command(args string) string {
	if c.settings.profile != "" {
		args += " --profile " + safetext.ShellWord(c.settings.profile)
	}
	return "`databricks " + args + "`"
}

// Address returns that of a path under /api.
func (c *Client) Address(path string, query url.Values) string {
	return c.settings.host + (&url.URL{Path: "/api/" + path, RawQuery: query.Encode()}).String()
}

// Get decodes the reply to a path under /api. Its errors have been through Explain.
func (c *Client) Get(ctx context.Context, path string, query url.Values, into any) error {
	return c.Explain(c.HTTP.JSON(ctx, c.Address(path, query), into))
}

// Paged is part of a reply that may be followed by another.
type Paged struct {
	NextPage string `json:"next_page_token"`
}

func (p Paged) nextPage() string { return p.NextPage }

// Pages is Get for a reply that comes in pages.
func Pages[Page interface{ nextPage() string }](ctx context.Context, c *Client, path string, query url.Values, use func(Page) error) error {
	return httpclient.EachPage(httpclient.MaxPages, func(token string) (string, error) {
		if token != "" {
			query.Set("page_token", token)
		}
		var page Page
		if err := c.Get(ctx, path, query, &page); err != nil {
			return "", err
		}
		return page.nextPage(), use(page)
	})
}

// Error is the workspace's refusal of a request from a user whom it knows. It is fs.ErrNotExist or fs.ErrPermission where
// that is the cause.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"error_code"`
	Message string `json:"message"`
}

func (e *Error) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("Databricks answered %d %s: %s", e.Status, cmp.Or(e.Code, http.StatusText(e.Status)), e.Message), ": ")
}

var (
	// A cluster or a run that does not exist is an invalid parameter, with the status 400.
	saysMissing = lazy.Regexp(`does not exist|doesn't exist`)
	// A bad token has the status 401 or 403.
	saysBadLogin = lazy.Regexp(`(?i)invalid (?:access )?token|token (?:is |has )?expired|credential was not sent`)
)

// Is implements errors.Is.
func (e *Error) Is(target error) bool {
	isMissing := e.Status == http.StatusNotFound || e.Status == http.StatusBadRequest && (e.Code == "RESOURCE_DOES_NOT_EXIST" || saysMissing().MatchString(e.Message))
	return target == fs.ErrNotExist && isMissing || target == fs.ErrPermission && (e.Status == http.StatusForbidden || e.Code == "PERMISSION_DENIED")
}

// Explain turns the error of a request into an *Error, or says how to mend the login.
func (c *Client) Explain(err error) error {
	if errors.Is(err, httpclient.ErrNotJSON) {
		return fmt.Errorf("%s answers with a page in place of data: check that %s is the workspace's address", c.settings.host, c.settings.where("host"))
	}
	status, answered := errors.AsType[*httpclient.StatusError](err)
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(loginError)):
		return err
	case !answered, status.Code == http.StatusTooManyRequests:
		return fmt.Errorf("%s: %w", c.settings.host, err)
	case status.Code == http.StatusUnauthorized, status.Code == http.StatusForbidden && saysBadLogin().MatchString(status.Body):
		return fmt.Errorf("%s does not accept the login, which may have expired: %s", c.settings.host, c.settings.renewal())
	}
	refusal := &Error{Status: status.Code}
	// Whatever stands before the workspace answers in a form of its own, and the status is then all that is known.
	_ = json.Unmarshal([]byte(status.Body), refusal)
	refusal.Code = safetext.Clean(refusal.Code)
	refusal.Message = strings.TrimSuffix(human.Shorten(safetext.Clean(c.signer.withoutToken(refusal.Message)), 200), ".")
	return refusal
}
