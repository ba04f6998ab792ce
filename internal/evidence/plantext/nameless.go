package plantext

import "github.com/gpudoctor/gpudoctor/internal/evidence"

// A program that goes through thousands of columns or tables makes as many operators that differ only in names. A finding
// names a hundred calls at most. So past namedOperators in all, and namedAlike of one Shape, they are kept without their
// columns' names, and are then mostly equal.
const (
	namedOperators = 5000
	namedAlike     = 200
)

// A workStore decides what the evidence keeps of each distinct operator.
type workStore struct {
	named   int
	byShape map[uint64]int
	// nameless has those without names, by their hashes.
	nameless map[uint64]*evidence.Work
}

func (s *workStore) isFull() bool { return s.named >= namedOperators }

func (s *workStore) keep(w *evidence.Work) *evidence.Work {
	if s.byShape == nil {
		s.byShape = map[uint64]int{}
	}
	if !s.isFull() || s.byShape[w.Shape] < namedAlike {
		s.named++
		s.byShape[w.Shape]++
		return w
	}
	if s.nameless == nil || len(s.nameless) == maxRemembered {
		s.nameless = map[uint64]*evidence.Work{}
	}
	hash := hashWork(w, allButColumnNames)
	if s.nameless[hash] == nil {
		s.nameless[hash] = withoutNames(w)
	}
	return s.nameless[hash]
}

func withoutNames(w *evidence.Work) *evidence.Work {
	w = new(*w)
	w.Input = termsWithoutNames(w.Input)
	w.Output = termsWithoutNames(w.Output)
	w.Terms = termsWithoutNames(w.Terms)
	w.Keys = termsWithoutNames(w.Keys)
	if w.Condition != nil {
		w.Condition = termWithoutNames(w.Condition)
	}
	return w
}

func termsWithoutNames(terms []*evidence.Term) (nameless []*evidence.Term) {
	for _, t := range terms {
		nameless = append(nameless, termWithoutNames(t))
	}
	return nameless
}

func termWithoutNames(t *evidence.Term) *evidence.Term {
	t = new(*t)
	t.Arguments = termsWithoutNames(t.Arguments)
	if t.Class == evidence.ColumnClass {
		t.Name = ""
		t.Value = ""
	}
	return t
}
