package merge

import "github.com/gpudoctor/gpudoctor/internal/evidence"

// firsts adds up the queries that are the first with their name and their plan's words. No pass can merge those away,
// and one over a log that has little else would be slow and useless.
type firsts struct {
	// keys says which names are alike, as it does in a pass.
	keys  *keys
	bytes int
	seen  map[uint64]struct{}
	// open has the bytes so far of each root that still runs.
	open map[*evidence.Query]int
}

func newFirsts(retention evidence.Retention) firsts {
	return firsts{keys: newKeys(retention), seen: map[uint64]struct{}{}, open: map[*evidence.Query]int{}}
}

// count passes over work that ends after its root, as a cancelled job does: nothing would settle that.
func (f *firsts) count(q *evidence.Query, bytes int) {
	if q != nil && q.OfStream() == "" && q.Root.End == 0 {
		f.open[q.Root] += bytes
	}
}

// settle takes a root that has ended, with its own bytes.
func (f *firsts) settle(root *evidence.Query, bytes int) {
	bytes += f.open[root]
	delete(f.open, root)
	if root.OfStream() != "" {
		return
	}
	kind := evidence.CombineHash(f.keys.name(0, root.Description), uint64(wordsHash(root.Plan)))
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
