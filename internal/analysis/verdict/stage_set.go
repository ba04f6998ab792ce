package verdict

// StageSet is a set of one application's stages. It is a sparse set of bits, as it may hold 100,000.
type StageSet map[int]uint64

const stagesInWord = 64

// SetOf makes a set of a list.
func SetOf(stages []*Stage) StageSet {
	set := StageSet{}
	for _, s := range stages {
		set.Add(s)
	}
	return set
}

// Add reports whether the stage is new.
func (set StageSet) Add(s *Stage) bool {
	isNew := !set.Has(s)
	set[s.Index/stagesInWord] |= 1 << (s.Index % stagesInWord)
	return isNew
}

// Has reports whether the stage is in the set.
func (set StageSet) Has(s *Stage) bool {
	return set[s.Index/stagesInWord]&(1<<(s.Index%stagesInWord)) != 0
}
