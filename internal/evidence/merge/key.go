package merge

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// keys hashes all that a verdict, a finding or a gate could tell two runs apart by, but for their numbers.
type keys struct {
	retention evidence.Retention
	seed      maphash.Seed
}

func newKeys(retention evidence.Retention) *keys {
	retention.Queries = slices.Clone(retention.Queries)
	for i, text := range retention.Queries {
		retention.Queries[i] = strings.ToLower(text)
	}
	return &keys{retention, maphash.MakeSeed()}
}

// hashAdd adds a value to a hash.
func hashAdd[T comparable](k *keys, sum uint64, value T) uint64 {
	return evidence.CombineHash(sum, maphash.Comparable(k.seed, value))
}

// of puts the run's jobs and stages, which can begin in any order, into one that depends only on what they are.
func (k *keys) of(r *run) uint64 {
	sum := hashAdd(k, 0, r.end < k.retention.Since)
	for _, q := range r.queries {
		sum = k.query(sum, q)
	}
	query := -1
	for _, j := range r.jobs {
		// A job is most likely of the same query as the one before it, or of a later one.
		if i := slices.Index(r.queries[max(query, 0):], j.Query); i >= 0 {
			query = max(query, 0) + i
		} else {
			query = slices.Index(r.queries, j.Query)
		}
		j.key = k.job(j, query)
	}
	slices.SortStableFunc(r.jobs, func(a, b *job) int { return cmp.Compare(a.key, b.key) })
	for _, j := range r.jobs {
		sum = hashAdd(k, sum, j.key)
	}
	return sum
}

func (k *keys) query(sum uint64, q *evidence.Query) uint64 {
	sum = k.labels(hashAdd(k, hashAdd(k, sum, [...]evidence.Toggle{q.Enabled, q.LegacyParser}), q.PluginSetLate), &q.Labels)
	sum = k.failure(hashAdd(k, sum, q.Session.Value()), q.Failure)
	for i, text := range k.retention.Queries {
		if id, err := strconv.Atoi(text); err == nil && id == q.ID {
			sum = hashAdd(k, sum, i)
		}
	}
	if q.OfStream() != "" {
		// A stream's coverage counts each of its shared plans once, and its name is not that of a micro-batch.
		return hashAdd(k, sum, [...]*evidence.Node{q.Plan, q.FirstPlan})
	}
	if q.Root == q {
		sum = k.name(sum, q.Description)
	}
	return k.plan(sum, q.Plan)
}

func (k *keys) failure(sum uint64, f *evidence.Failure) uint64 {
	if f == nil {
		return hashAdd(k, sum, -1)
	}
	// The rest of a message can quote any value.
	exception, _, _ := strings.Cut(f.Cause.Text, ":")
	return hashAdd(k, hashAdd(k, sum, f.Kind), evidence.ShapeHash(exception))
}

func (k *keys) plan(sum uint64, n *evidence.Node) uint64 {
	if n == nil {
		return hashAdd(k, sum, -1)
	}
	// A struct with a string or with padding is hashed field by field, which takes longer.
	sum = hashAdd(k, hashAdd(k, sum, n.Name), [...]int{int(n.ShapeHash), len(n.Children)})
	if n.Provisional || n.DeltaLog {
		sum = hashAdd(k, sum, [...]bool{n.Provisional, n.DeltaLog})
	}
	if n.Work != nil {
		sum = hashAdd(k, sum, n.Work.Shape)
	}
	for _, function := range slices.Concat(n.Bridged(), n.Python()) {
		sum = hashAdd(k, sum, function)
	}
	for _, child := range n.Children {
		sum = k.plan(sum, child)
	}
	return sum
}

// jobName is how much of a job's description counts. That of a file listing goes on with the paths.
const jobName = 48

func (k *keys) job(j *job, query int) uint64 {
	sum := k.labels(hashAdd(k, hashAdd(k, 0, query), j.InSQL), j.Labels)
	sum = k.failure(sum, j.Failure)
	if j.Query == nil {
		sum = hashAdd(k, sum, evidence.ShapeHash(j.Description[:min(len(j.Description), jobName)]))
	}
	type kind struct {
		code                                    *evidence.StageCode
		profile                                 int
		final, done, began, succeeded, measured bool
	}
	for _, s := range j.stages {
		s.key = hashAdd(k, 0, kind{
			code:      s.Code,
			profile:   s.Profile,
			final:     s.Final,
			done:      s.Done,
			began:     s.Started > 0,
			succeeded: s.Succeeded > 0,
			measured:  s.Cost != nil,
		})
	}
	slices.SortStableFunc(j.stages, func(a, b *stage) int { return cmp.Compare(a.key, b.key) })
	for _, s := range j.stages {
		sum = hashAdd(k, sum, s.key)
	}
	return sum
}

func (k *keys) labels(sum uint64, labels *evidence.Labels) uint64 {
	sum = hashAdd(k, hashAdd(k, sum, labels.Stream), labels.Action.Value())
	sum = hashAdd(k, sum, labels.User)
	if k.retention.ByRun {
		sum = hashAdd(k, sum, labels.Run.Value())
	}
	for _, tag := range labels.Tags {
		sum = hashAdd(k, k.name(sum, tag), slices.Index(k.retention.Tags, tag))
	}
	for _, text := range k.retention.Queries {
		sum = hashAdd(k, sum, strings.Contains(strings.ToLower(labels.Searchable()), text))
	}
	return sum
}

func (k *keys) name(sum uint64, text string) uint64 {
	if k.retention.Name != nil {
		return hashAdd(k, sum, k.retention.Name(text))
	}
	return hashAdd(k, sum, nameHash(text))
}

// nameHash leaves out what is in single quotes too: a server describes a query by its SQL.
func nameHash(text string) (sum uint64) {
	quoted := false
	for part := range strings.SplitSeq(text, "'") {
		if !quoted {
			sum = evidence.CombineHash(sum, uint64(evidence.ShapeHash(part))+1)
		}
		quoted = !quoted
	}
	return sum
}
