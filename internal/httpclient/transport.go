package httpclient

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"
)

// Parallel is the most requests that should be under way to one server.
const Parallel = 6

// ParallelToStore is the same for a file system or an object store, which is built for many.
const ParallelToStore = 64

func newTransport(options Options) (*http.Transport, error) {
	config := &tls.Config{}
	if name := cmp.Or(options.CAFile, options.Getenv("GPUDOCTOR_CA_FILE")); name != "" {
		pem, err := readCAFile(name)
		if err != nil {
			return nil, fmt.Errorf("the CA file: %w", err)
		}
		system, _ := x509.SystemCertPool()
		if config.RootCAs = cmp.Or(system, x509.NewCertPool()); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the CA file %s has no certificate in PEM form", name)
		}
	}
	dialer := net.Dialer{Timeout: options.Timeout}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, MaxIdleConnsPerHost: ParallelToStore,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return idleTimeoutConn{conn, options.Timeout}, nil
		},
	}
	if options.Network != nil {
		transport.RegisterProtocol("http", options.Network)
		transport.RegisterProtocol("https", options.Network)
	}
	return transport, nil
}

// readCAFile limits how much it reads. The limit is far above a system's whole bundle, which has about 200 KiB.
func readCAFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxReply))
}

// idleTimeoutConn fails once the other side has been silent for the timeout.
type idleTimeoutConn struct {
	net.Conn
	timeout time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = fmt.Errorf("no answer for %s (see --timeout)", c.timeout)
	}
	return n, err
}

// Write starts the wait afresh: a connection that was kept for reuse has had a Read waiting on it all along.
func (c idleTimeoutConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// minProgress is how many bytes of a reply must arrive within each period of replyTimeouts timeouts.
const minProgress = 64 << 10

// minRateTransport ends a reply that is never silent for a whole timeout, but hardly makes progress.
type minRateTransport struct {
	next  http.RoundTripper
	limit time.Duration
}

func (g minRateTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	timer := time.AfterFunc(g.limit, func() {
		cancel(fmt.Errorf("it sent less than %d KiB in %s (see --timeout)", minProgress>>10, g.limit))
	})
	reply, err := g.next.RoundTrip(request.WithContext(ctx))
	timer.Stop()
	if err != nil {
		defer cancel(nil)
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	reply.Body = &minRateBody{ReadCloser: reply.Body, ctx: ctx, cancel: cancel, timer: timer, limit: g.limit}
	return reply, nil
}

// minRateBody counts only the time in which it waits for the server, and not that which its reader takes.
type minRateBody struct {
	io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
	// waited and arrived count from the start of the current period.
	waited  time.Duration
	arrived int
}

func (b *minRateBody) Read(p []byte) (int, error) {
	began := time.Now()
	b.timer.Reset(b.limit - b.waited)
	n, err := b.ReadCloser.Read(p)
	b.timer.Stop()
	b.waited += time.Since(began)
	b.arrived += n
	if b.arrived >= minProgress {
		b.waited = 0
		b.arrived = 0
	}
	// The transport may say only that the connection was closed.
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or(context.Cause(b.ctx), err)
	}
	return n, err
}

func (b *minRateBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}

// Dial connects as the client does: the connection fails once the other side has been silent for the timeout.
func (c *Client) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.auth.anonymous.DialContext(ctx, network, address)
}
