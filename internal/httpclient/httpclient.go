// Package httpclient is how gpudoctor reads from servers: with limits on time and size, a few retries, and
// credentials only for the servers that they were given for.
package httpclient

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-resty/resty/v2"
)

// maxReply is the largest reply that is held in memory. Logs are streamed, and have no limit.
const maxReply = 64 << 20

const (
	// maxObjects bounds what a reply becomes in memory: each object takes far more there than its braces.
	maxObjects = 2_000_000
	// replyTimeouts is how many timeouts a whole reply may take, even if it keeps arriving slowly. Downloads of logs
	// have no such limit.
	replyTimeouts = 4
)

// Options configure a client.
type Options struct {
	// Timeout is how long a server may be silent, however long a download takes in all.
	Timeout time.Duration
	// Named are the servers that the user named on the command line.
	Named []*url.URL
	// CAFile adds certificate authorities to the system's.
	CAFile string
	Getenv func(string) string
	// Network, if set, answers every request in the place of the real one.
	Network http.RoundTripper
}

// Client reads from any server. It only ever sends GET and HEAD.
type Client struct {
	resty   *resty.Client
	auth    *authenticator
	timeout time.Duration
}

// New returns a client, with the credentials that the environment and the user's files have.
func New(options Options) (*Client, error) {
	auth, err := newAuthenticator(options)
	if err != nil {
		return nil, err
	}
	return &Client{newResty(auth, options.Timeout), auth, options.Timeout}, nil
}

func newResty(transport http.RoundTripper, timeout time.Duration) *resty.Client {
	return resty.New().SetTransport(withRetries(transport, timeout, http.StatusTooManyRequests)).SetResponseBodyLimit(maxReply).SetHeader("User-Agent", "gpudoctor").
		SetLogger(silentLogger{}).SetRedirectPolicy(resty.RedirectPolicyFunc(checkRedirect)).
		SetRetryCount(retries).SetRetryWaitTime(firstWait).AddRetryCondition(isTruncated)
}

// withRetries adds retries to a transport, and ends replies that arrive too slowly.
func withRetries(next http.RoundTripper, timeout time.Duration, throttling ...int) http.RoundTripper {
	return retryTransport{next: minRateTransport{next: next, limit: replyTimeouts * timeout}, timeout: timeout, throttling: throttling}
}

// isTruncated reports whether a reply's body ended early. Failures before the body are retried by retryTransport.
func isTruncated(reply *resty.Response, err error) bool {
	return reply != nil && reply.RawResponse != nil && isDropped(err)
}

// silentLogger keeps resty from logging addresses, which may hold a signature.
type silentLogger struct{}

func (silentLogger) Errorf(string, ...any) {}
func (silentLogger) Warnf(string, ...any)  {}
func (silentLogger) Debugf(string, ...any) {}

// Close drops the connections that are kept for reuse.
func (c *Client) Close() {
	c.auth.anonymous.CloseIdleConnections()
	c.auth.withClientCert.CloseIdleConnections()
}

// Transport returns a transport with the client's timeouts, retries and certificate authorities, but none of its
// credentials. It is for a library that signs its own requests. throttling lists the statuses besides 429 by which that
// server asks for fewer requests.
func (c *Client) Transport(throttling ...int) http.RoundTripper {
	return withRetries(c.auth.anonymous, c.timeout, append(throttling, http.StatusTooManyRequests)...)
}

// UsesKerberos reports whether a server has asked for a ticket.
func (c *Client) UsesKerberos(server *url.URL) bool {
	_, asked := c.auth.kerberized.Load(hostPort(server))
	return asked
}

// WithTimeout returns a context that ends after so many times the client's timeout.
func (c *Client) WithTimeout(ctx context.Context, times time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, times*c.timeout, fmt.Errorf("no whole answer in %s (see --timeout)", times*c.timeout))
}

// Page returns a reply's text, and the address that it came from in the end.
func (c *Client) Page(ctx context.Context, address string) (text string, from *url.URL, err error) {
	ctx, cancel := c.WithTimeout(ctx, replyTimeouts)
	defer cancel()
	reply, err := c.resty.R().SetContext(ctx).Get(address)
	if err != nil {
		return "", nil, cmp.Or(context.Cause(ctx), Describe(err))
	}
	return string(reply.Body()), reply.RawResponse.Request.URL, statusError(reply.StatusCode(), reply.Body())
}

// ErrNotJSON is for a server that answers, but with something else. Many answer every path with 200 and a page.
var ErrNotJSON = errors.New("it answers with a page in place of data")

// JSON decodes a reply.
func (c *Client) JSON(ctx context.Context, address string, into any) error {
	text, from, err := c.Page(ctx, address)
	if err != nil {
		return err
	}
	if strings.Count(text, "{") > maxObjects {
		return fmt.Errorf("its reply has more than the limit of %d objects", maxObjects)
	}
	if json.Unmarshal([]byte(text), into) == nil {
		return nil
	}
	if signIn().MatchString(from.Path) {
		return signInError(from)
	}
	return ErrNotJSON
}

// Open starts a download. The caller closes its body. The reply is a redirect only under NoRedirects.
func (c *Client) Open(ctx context.Context, address string) (*http.Response, error) {
	return c.Send(ctx, http.MethodGet, address, nil)
}

// Send is Open for a GET or a HEAD with headers of its own. A secret among them needs NoRedirects, or a client from Signed.
func (c *Client) Send(ctx context.Context, method, address string, header map[string]string) (*http.Response, error) {
	reply, err := c.resty.R().SetContext(ctx).SetHeaders(header).SetDoNotParseResponse(true).Execute(method, address)
	if err != nil {
		return nil, Describe(err)
	}
	wantsRedirect := ctx.Value(redirectsKey{}) == NoRedirects
	if reply.StatusCode() < http.StatusMultipleChoices || wantsRedirect && reply.StatusCode() < http.StatusBadRequest {
		return reply.RawResponse, nil
	}
	defer reply.RawBody().Close()
	start, _ := io.ReadAll(io.LimitReader(reply.RawBody(), 4096))
	return nil, &StatusError{Code: reply.StatusCode(), Body: string(start), Header: reply.Header()}
}

// Parse reads a server's address as people type it, with or without a scheme.
func Parse(address string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The address is not quoted, as it may hold a password that could not be told from the rest.
		return nil, errors.New("a server's address must look like http://HOST:PORT")
	}
	return u, nil
}

// Name is the address without its credentials and query, fit to be shown and to have a path appended.
func Name(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: strings.TrimRight(u.Path, "/")}).String()
}
