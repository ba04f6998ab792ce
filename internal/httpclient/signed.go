package httpclient

import (
	"errors"
	"net/http"
	"net/url"
	"sync"
)

// Signed returns a client for one service that has a login of its own. It has c's limits and connections, and none of
// its credentials. It reaches no other server, so nothing that sign adds can go astray. throttling is as for Transport.
func (c *Client) Signed(server *url.URL, sign func(*http.Request) error, throttling ...int) *Client {
	signer := signingTransport{next: c.auth.anonymous, server: server, sign: sign}
	signed := c.WithTransport(signer)
	signed.resty.SetTransport(withRetries(signer, c.timeout, append(throttling, http.StatusTooManyRequests)...))
	return signed
}

// WithTransport returns a client with the same limits and retries, and none of the user's credentials. All its requests
// go through a transport that signs them, and that must see to it that its credentials reach only their own server.
func (c *Client) WithTransport(signing http.RoundTripper) *Client {
	return &Client{resty: newResty(signing, c.timeout), auth: c.auth, timeout: c.timeout}
}

type signingTransport struct {
	next   http.RoundTripper
	server *url.URL
	sign   func(*http.Request) error
}

func (s signingTransport) RoundTrip(original *http.Request) (*http.Response, error) {
	if original.URL.Scheme != s.server.Scheme || hostPort(original.URL) != hostPort(s.server) {
		return nil, errors.New("it leads to " + original.URL.Host + ", which its login is not for")
	}
	request := original.Clone(original.Context())
	if err := s.sign(request); err != nil {
		return nil, err
	}
	reply, err := s.next.RoundTrip(request)
	if err == nil {
		// The signed address may hold a secret.
		reply.Request = original
	}
	return reply, err
}

// Shared returns the value that a client keeps under a key, and makes it the first time. A store and a platform thereby
// use one login.
func Shared[T any](c *Client, key any, create func() T) T {
	once, _ := c.auth.shared.LoadOrStore(key, sync.OnceValue(create))
	return once.(func() T)()
}
