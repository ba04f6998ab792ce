package evidence

import (
	"encoding/binary"
	"iter"
)

// Merged is on a query, a job or a stage that stands for several runs of the same work. Its counts and times are then
// their sums, and it lasts from the first one's start to the last one's end. All else is the first one's.
type Merged struct {
	// Runs has the time of each.
	Runs Periods
	// Busy has the times at which a stage had a task running, in the runs after the first.
	Busy Periods
	// Spans has a stage's spans in the runs after the first and, for an executor with no GPU, the runs that it was in.
	Spans map[*Executor]*Periods
}

// Count is the number of runs. Work that was not merged is one.
func (m *Merged) Count() int {
	if m == nil {
		return 1
	}
	return m.Runs.count
}

// Times yields the start and the end of each run, given those of the work itself.
func (m *Merged) Times(start, end Millis) iter.Seq2[Millis, Millis] {
	if m == nil {
		return func(yield func(Millis, Millis) bool) { yield(start, end) }
	}
	return m.Runs.All()
}

// First returns the start and the end of the first run, given those of the work itself.
func (m *Merged) First(start, end Millis) (from, to Millis) {
	if m != nil {
		for from, to := range m.Runs.All() {
			return from, to
		}
	}
	return start, end
}

// Last returns the start and the end of the run that began last, given those of the work itself.
func (m *Merged) Last(start, end Millis) (from, to Millis) {
	if m == nil {
		return start, end
	}
	for s, e := range m.Runs.All() {
		if s >= from {
			from = s
			to = e
		}
	}
	return from, to
}

// AllSpans yields the stage's spans in all its runs.
func (s *Stage) AllSpans(yield func(Span) bool) {
	for _, span := range s.Spans {
		if !yield(span) {
			return
		}
	}
	if s.Merged == nil {
		return
	}
	for executor, periods := range s.Merged.Spans {
		for from, to := range periods.All() {
			if !yield(Span{executor, from, to}) {
				return
			}
		}
	}
}

// Periods is a list of times in about four bytes each. It only grows at its end, so a copy stays as it is.
type Periods struct {
	packed []byte
	last   Millis
	count  int
}

// Add appends a time.
func (p *Periods) Add(from, to Millis) {
	p.packed = binary.AppendVarint(binary.AppendVarint(p.packed, int64(from-p.last)), int64(to-from))
	p.last = from
	p.count++
}

// Len is the number of times.
func (p *Periods) Len() int { return p.count }

// All yields the start and the end of each time.
func (p *Periods) All() iter.Seq2[Millis, Millis] {
	return func(yield func(Millis, Millis) bool) {
		var from Millis
		for rest := p.packed; len(rest) > 0; {
			step, n := binary.Varint(rest)
			length, m := binary.Varint(rest[n:])
			from += Millis(step)
			rest = rest[n+m:]
			if !yield(from, from+Millis(length)) {
				return
			}
		}
	}
}

// Retention is what will be asked of the evidence. Runs that it tells apart are not merged.
type Retention struct {
	// Since is an instant, and Recent a time before the last event.
	Since, Recent Millis
	// Last is how many of the latest queries and jobs may be picked.
	Last int
	// Queries are ids, or text in a description, in any case. Tags are whole.
	Queries, Tags []string
	// Name, unless nil, says under what name a description or a tag is compared with a baseline.
	Name func(string) string
	// ByRun says that the work of one of a platform's runs will be picked.
	ByRun bool
	// Reasons says that a gate depends on why each query's operators are on the CPU.
	Reasons bool
	// MergeBatches says that the older micro-batches of a stream that still runs need not wait for the Budget.
	MergeBatches bool
	// Budget is the bytes of detail that are kept before anything is merged. Zero is the default.
	Budget int
}

// RecentWindow is the time before the last event that a detailed report measures apart.
const RecentWindow Millis = 5 * 60_000
