package merge

import "github.com/gpudoctor/gpudoctor/internal/evidence"

// firsts adds up the queries that are the first with their name and their plan's words. No pass can merge those away,
// and one over a log that has little else would be slow and useless.
type firsts struct {
	bytes int
	seen  map[uint64]struct{}
	// open has the bytes so far of each root that still runs.
	open map[*evidence.Query]int
}

func (f *firsts) count(q *evidence.Query, bytes int) {
	if q == nil || q.OfStream() != "" || q.Root != q && q.Root.End != 0 {
		return
	}
	if f.open == nil {
		f.open = map[*evidence.Query]int{}
		f.seen = map[uint64]struct{}{}
	}
	f.open[q.Root] += bytes
}

// settle takes a root that has ended.
func (f *firsts) settle(root *evidence.Query) {
	bytes, isOpen := f.open[root]
	if !isOpen {
		return
	}
	delete(f.open, root)
	kind := mix(nameHash(root.Description), uint64(wordsHash(root.Plan)))
	if _, isRepeat := f.seen[kind]; !isRepeat {
		f.seen[kind] = struct{}{}
		f.bytes += bytes
	}
}

func wordsHash(n *evidence.Node) (sum uint32) {
	if n == nil {
		return 0
	}
	for _, child := range n.Children {
		sum += wordsHash(child)
	}
	return sum + n.ShapeHash
}
