package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// slack widens the time that is asked for, as the clocks of two hosts can differ.
const slack evidence.Millis = 60 * 1000

var (
	onlyPort  = lazy.Regexp(`^(?:(https?)://)?:?(\d{1,5})$`)
	plainHost = lazy.Regexp(`^(?:[\w.-]+|\[[\da-fA-F:]+\])$`)

	errNoAgent    = errors.New("it answers like no gpudoctor agent")
	errNoToken    = errors.New("it wants a token; set GPUDOCTOR_AGENT_TOKEN")
	errWrongToken = errors.New("it refused the token in GPUDOCTOR_AGENT_TOKEN")
)

// Address is where an agent listens.
type Address struct {
	URL *url.URL
	// FromLog says that an event log named the host. Anyone can write a log, so the token goes there only if the user
	// has listed the host.
	FromLog bool
}

// Port returns the port if that is all that the user wrote, and otherwise "".
func Port(written string) string {
	if match := onlyPort().FindStringSubmatch(written); match != nil {
		return match[2]
	}
	return ""
}

// Addresses returns the agents that the user means: one by its address, or those at a port of the executors' hosts.
func Addresses(written string, app *evidence.App) ([]Address, error) {
	if Port(written) == "" {
		u, err := httpclient.Parse(written)
		if err != nil {
			return nil, err
		}
		if u.Port() == "" && !strings.Contains(written, "://") {
			u.Host = net.JoinHostPort(u.Hostname(), DefaultPort)
		}
		return []Address{{URL: u}}, nil
	}
	var hosts []string
	for _, executor := range app.Executors {
		hosts = append(hosts, executor.Host)
	}
	return OnHosts(written, hosts, !app.Live), nil
}

// OnHosts returns the agents at a port of some hosts. Port must have found one in what was written.
func OnHosts(written string, hosts []string, fromLog bool) (addresses []Address) {
	match := onlyPort().FindStringSubmatch(written)
	for _, host := range hosts {
		if ip, _ := netip.ParseAddr(host); ip.Is6() {
			host = "[" + host + "]"
		}
		// A host's name comes from a log, and must not become a path or a user.
		if plainHost().MatchString(host) {
			u := &url.URL{Scheme: cmp.Or(match[1], "http"), Host: host + ":" + match[2]}
			addresses = append(addresses, Address{URL: u, FromLog: fromLog})
		}
	}
	return addresses
}

// isListed matches the host against a list of networks, and of names with wildcards.
func (a Address) isListed(list string) bool {
	host := strings.TrimSuffix(a.URL.Host, ":"+a.URL.Port())
	ip, _ := netip.ParseAddr(a.URL.Hostname())
	return slices.ContainsFunc(strings.Fields(strings.ReplaceAll(list, ",", " ")), func(pattern string) bool {
		network, _ := netip.ParsePrefix(pattern)
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(host))
		return matches || network.Contains(ip)
	})
}

// Feed is a gpu.Feed that reads one agent, each time from where it left off.
type Feed struct {
	client *httpclient.Client
	base   string
	// name is that of its source. header has the token, where the client does not.
	name   string
	header map[string]string
	// ifRefused says what to do if the agent wants a token that it was not sent.
	ifRefused error
	ticks     sample.Fold
	after     evidence.Millis
}

// NewFeed gives the agent a client of its own, which has the agents' token or no credentials at all. It must be closed.
func NewFeed(address Address, options httpclient.Options) (*Feed, error) {
	f := &Feed{base: httpclient.Name(address.URL), name: httpclient.Name(address.URL)}
	env := map[string]string{"GPUDOCTOR_CA_FILE": options.Getenv("GPUDOCTOR_CA_FILE")}
	switch token := options.Getenv("GPUDOCTOR_AGENT_TOKEN"); {
	case token == "":
		f.ifRefused = errNoToken
	case address.FromLog && !address.isListed(options.Getenv("GPUDOCTOR_AGENT_HOSTS")):
		f.ifRefused = errors.New("it wants the token, which goes to a host that a log names only if GPUDOCTOR_AGENT_HOSTS lists it, as in *.example.com or 10.0.0.0/8")
	default:
		f.ifRefused = errWrongToken
		env["GPUDOCTOR_TOKEN"] = token
	}
	options.Named = []*url.URL{address.URL}
	options.Getenv = func(name string) string { return env[name] }
	client, err := httpclient.New(options)
	if err != nil {
		return nil, err
	}
	f.client = client
	return f, nil
}

// NewProxiedFeed is for an agent behind a platform's proxy, whose client it leaves open.
func NewProxiedFeed(name, base string, client *httpclient.Client, getenv func(string) string) *Feed {
	f := &Feed{client: client, base: base, name: name}
	f.ifRefused = errNoToken
	if token := strings.TrimSpace(getenv("GPUDOCTOR_AGENT_TOKEN")); token != "" {
		f.header = map[string]string{tokenHeader: token}
		f.ifRefused = errWrongToken
	}
	return f
}

// Close releases the feed's connections.
func (f *Feed) Close() { f.client.Close() }

// Interval implements gpu.Feed.
func (*Feed) Interval() time.Duration { return time.Second / 2 }

// Fetch implements gpu.Feed.
func (f *Feed) Fetch(ctx context.Context, subject sample.Subject) (gpu.Result, error) {
	err := f.readNewTicks(ctx, subject)
	// A proxy's refusal has words of its own.
	if errors.Is(err, fs.ErrPermission) && errors.As(err, new(*httpclient.StatusError)) {
		err = f.ifRefused
	}
	if err != nil {
		return gpu.FailedResult(f.name, f.ticks.Uses(subject), err), nil
	}
	result := gpu.NewResult(f.name, f.ticks.Uses(subject))
	result.NoteGaps(&f.ticks)
	return result, nil
}

func (f *Feed) readNewTicks(ctx context.Context, s sample.Subject) error {
	values := url.Values{"app": {s.App}, "after": {fmt.Sprint(cmp.Or(f.after, max(s.From-slack, 0)))}}
	if s.To > 0 {
		values.Set("until", fmt.Sprint(s.To+slack))
	}
	ctx, cancel := f.client.WithTimeout(httpclient.NoRedirects.In(ctx), 4)
	defer cancel()
	reply, err := f.client.Send(ctx, http.MethodGet, f.base+sample.Path+"?"+values.Encode(), f.header)
	if errors.Is(err, fs.ErrNotExist) {
		return errNoAgent
	} else if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := gzip.NewReader(reply.Body)
	if errors.Is(err, io.EOF) && reply.Header.Get("Content-Type") == "application/gzip" {
		return errors.New("it has no sample yet")
	} else if err != nil {
		return errNoAgent
	}
	f.ticks.Only = s.App
	reader := sample.NewReader(text)
	for t := reader.Next(); t != nil; t = reader.Next() {
		f.ticks.Add(t, evidence.Origin{Source: f.name})
		f.after = t.Time
	}
	return reader.ErrOrLoss()
}
