// Package prometheus reads an application's GPU samples from a Prometheus server: the agents' series, or else
// dcgm-exporter's.
package prometheus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	minute evidence.Millis = 60 * 1000
	// longestRun is the most time that is read, counted back from the application's end.
	longestRun = 31 * 24 * 60 * minute
)

// errNoSeries is for a server that works, and has nothing on the application.
var errNoSeries = errors.New("it has no series of the agents for this application, and none of dcgm-exporter for its hosts or pods at that time")

// read returns the application's uses of GPUs. They can come with an error that says why some are missing.
func (s Server) read(ctx context.Context, subject sample.Subject) ([]*evidence.GPUUsage, error) {
	if subject.From == 0 {
		return nil, errors.New("only the event log says when the application ran")
	}
	to := cmp.Or(subject.To, evidence.Millis(time.Now().UnixMilli())) + minute
	r := reading{
		Server:  s,
		subject: subject,
		from:    max(subject.From-minute, to-longestRun),
		to:      to,
	}
	uses, err := r.fromAgents(ctx)
	if err == nil {
		uses, err = r.fillFromDCGM(ctx, uses)
	}
	if err == nil && subject.To == 0 {
		err = r.addStates(ctx, uses)
	}
	if err == nil && len(uses) == 0 {
		err = errNoSeries
	}
	sample.Sort(uses)
	return uses, err
}

// fillFromDCGM asks the exporter about the executors that have no agent or, as on an A100's MIG, no figure from one.
func (r reading) fillFromDCGM(ctx context.Context, uses []*evidence.GPUUsage) ([]*evidence.GPUUsage, error) {
	seen := map[string]float32{}
	told := map[string]float32{}
	for _, u := range uses {
		for _, p := range u.Points {
			seen[u.Executor] += p.Seen * float32(p.To-p.From)
			told[u.Executor] += p.Known * float32(p.To-p.From)
		}
	}
	lacks := func(e evidence.Executor) bool { return 2*told[e.ID] <= seen[e.ID] }
	if !slices.ContainsFunc(r.subject.Executors, lacks) {
		return uses, nil
	}
	more, err := r.fromDCGM(ctx, lacks)
	for _, u := range more {
		hasFigure := slices.ContainsFunc(u.Points, func(p evidence.Point) bool { return p.Known > 0 })
		if hasFigure || seen[u.Executor] == 0 {
			uses = append(slices.DeleteFunc(uses, func(old *evidence.GPUUsage) bool { return old.Executor == u.Executor }), u)
		}
	}
	return uses, err
}

type reading struct {
	Server
	subject  sample.Subject
	from, to evidence.Millis
}

type labels map[string]string

// UnmarshalJSON implements json.Unmarshaler.
func (l *labels) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*map[string]string)(l))
	for name, value := range *l {
		(*l)[name] = safetext.Printable(value)
	}
	return err
}

// get also finds a label in lower case, as Azure's service has them all, and dcgm-exporter's old namespace its UUID.
func (l labels) get(name string) string { return cmp.Or(l[name], l[strings.ToLower(name)]) }

func (l labels) key(names ...string) string {
	values := make([]string, len(names))
	for i, name := range names {
		values[i] = l.get(name)
	}
	return strings.Join(values, "\x00")
}

type series struct {
	Metric labels
	Values []value
}

// value is one scrape's, with the time of that scrape.
type value struct {
	at evidence.Millis
	n  float64
}

// isPossible is false of NaN too. No series that is read is negative, and the largest count bytes.
func (v *value) isPossible() bool { return v.n >= 0 && v.n < 1e15 }

// UnmarshalJSON implements json.Unmarshaler, for [1767607200.5,"0.25"].
func (v *value) UnmarshalJSON(data []byte) error {
	at, n, _ := strings.Cut(strings.Trim(string(data), "[]"), ",")
	seconds, err := strconv.ParseFloat(strings.TrimSpace(at), 64)
	v.at = evidence.Millis(math.Round(seconds * 1000))
	if err == nil {
		v.n, err = strconv.ParseFloat(strings.Trim(n, "\" \t\r\n"), 64)
	}
	return err
}

func (r reading) get(ctx context.Context, path string, query url.Values, data any) error {
	reply := struct {
		Status, Error string
		Data          any
	}{Data: data}
	err := r.Client.JSON(ctx, r.Base+"/api/v1/"+path+"?"+query.Encode(), &reply)
	if status, ok := errors.AsType[*httpclient.StatusError](err); ok && json.Unmarshal([]byte(status.Body), &reply) == nil && reply.Error != "" {
		return fmt.Errorf("%w: %s", err, safetext.Clean(reply.Error))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, httpclient.ErrNotJSON) || err == nil && reply.Status != "success" {
		return errors.New("it answers like no Prometheus server")
	}
	return err
}

func seconds(ms evidence.Millis) string { return strconv.FormatFloat(float64(ms)/1000, 'f', 3, 64) }

// A selector is one metric, with conditions on its labels. Google's and Azure's services take no pattern for the name.
type selector struct{ metric, matchers string }

func selectors(metrics []string, matchers string) []selector {
	all := make([]selector, len(metrics))
	for i, metric := range metrics {
		all[i] = selector{metric, matchers}
	}
	return all
}

// eachScrapeBatch calls use with the raw scrapes of one stretch of time after another, so that no reply is too large. A range query would
// repeat a value for five minutes after its target has gone.
func (r reading) eachScrapeBatch(ctx context.Context, wanted []selector, use func([]series)) error {
	stretch := min(max(1000*minute/evidence.Millis(len(r.subject.Executors)+1), minute), 120*minute)
	for from := r.from; from < r.to; from += stretch {
		replies := make([][]series, len(wanted))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(httpclient.Parallel)
		for i, s := range wanted {
			group.Go(func() (err error) {
				replies[i], err = r.scrapes(ctx, s, from, min(from+stretch, r.to))
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		use(slices.Concat(replies...))
	}
	return nil
}

func (r reading) scrapes(ctx context.Context, wanted selector, from, to evidence.Millis) ([]series, error) {
	var data struct{ Result []series }
	query := fmt.Sprintf("%s{%s}[%dms]", wanted.metric, wanted.matchers, to-from)
	if err := r.get(ctx, "query", url.Values{"query": {query}, "time": {seconds(to)}}, &data); err != nil {
		return nil, err
	}
	var found []series
	for _, s := range data.Result {
		s.Values = slices.DeleteFunc(s.Values, func(v value) bool { return v.at <= from || !v.isPossible() })
		// Azure's service answers in lower case.
		if len(s.Values) > 0 && strings.EqualFold(s.Metric["__name__"], wanted.metric) {
			s.Metric["__name__"] = wanted.metric
			found = append(found, s)
		}
	}
	return found, nil
}

// scanGPUs is eachScrapeBatch for some metrics of some GPUs, a few at a time: all would not fit into an address. A
// GPU's id can be in any of the labels.
func (r reading) scanGPUs(ctx context.Context, metrics, idLabels, uuids []string, use func([]series)) error {
	for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(uuids))), 64) {
		var wanted []selector
		for _, label := range idLabels {
			wanted = append(wanted, selectors(metrics, label+"=~"+anyOf(some))...)
		}
		if err := r.eachScrapeBatch(ctx, wanted, use); err != nil {
			return err
		}
	}
	return nil
}

// allSeries returns the labels of the metrics' series, each once.
func (r reading) allSeries(ctx context.Context, metrics ...string) ([]labels, error) {
	// Of a longer time Azure's service looks at the end alone.
	const stretch = 12 * 60 * minute
	var all []labels
	seen := map[string]bool{}
	for _, metric := range metrics {
		for from := r.from; from < r.to; from += stretch {
			var found []labels
			query := url.Values{"match[]": {metric}, "start": {seconds(from)}, "end": {seconds(min(from+stretch, r.to))}}
			if err := r.get(ctx, "series", query, &found); err != nil {
				return nil, err
			}
			for _, l := range found {
				if key := fmt.Sprint(l); !seen[key] {
					seen[key] = true
					all = append(all, l)
				}
			}
		}
	}
	return all, nil
}

// anyOf is a pattern in which the texts stay texts.
func anyOf(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = regexp.QuoteMeta(text)
	}
	return strconv.Quote(strings.Join(quoted, "|"))
}
