package sparklog

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strings"
	"sync"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// A stream prints explain output for every micro-batch, each time with new attribute ids, so not every block can be
// kept. Past a budget, a new block is counted as a copy of an earlier one. The more a block differs from the earlier
// ones, the larger its budget. Each budget is a limit on the bytes kept for all logs together.
const (
	// These are for a block that differs from an earlier one only in its ids and numbers. Keeping more of those would
	// only slow down the search for a query's own block.
	sameTextBudget = 16 << 20
	maxSameText    = 1000
	// sameTextAlone is enough where no query will look for its own: a finding names a hundred calls at most.
	sameTextAlone = 200
	// These are for a block with different expressions, but the same operators, marks and reasons.
	sameOutcomeBudget = 20 << 20
	maxSameOutcome    = 2000
	// Past uniqueBudget, a block that resembles no earlier one is lost.
	uniqueBudget = 28 << 20
	// Every log may keep reservedBudget bytes of blocks with new text, however much the other logs have used.
	reservedBudget = 64 << 10
)

var seed = maphash.MakeSeed()

// blockStore keeps one process's distinct blocks of explain output.
type blockStore struct {
	blocks []*evidence.Explain
	// Adaptive execution prints the same block again and again. The hashes of those that are kept are never forgotten.
	kept                  map[uint64]bool
	seen                  recentSet[uint64]
	sameText, sameOutcome map[uint64]*blockGroup
	// size is roughly how many bytes this store's blocks take. shared is the total for all logs of the Reader.
	size   int
	shared *int
	// sameTextLimit is one of maxSameText and sameTextAlone.
	sameTextLimit int
	dropped       *dropped
	lost          bool
	key           []byte
	// reasons has the distinct reasons so far, and refusals counts the distinct reasons for refusing a whole plan.
	reasons  cleaner
	refusals int
}

func newBlockStore(reader *Reader, dropped *dropped) *blockStore {
	s := &blockStore{
		kept:          map[uint64]bool{},
		sameText:      map[uint64]*blockGroup{},
		sameOutcome:   map[uint64]*blockGroup{},
		reasons:       cleaner{},
		shared:        &reader.explained,
		sameTextLimit: maxSameText,
		dropped:       dropped,
	}
	if reader.Alone {
		s.sameTextLimit = sameTextAlone
	}
	return s
}

// A blockGroup stands for blocks that resemble each other: the first of them, and how many are kept.
type blockGroup struct {
	first *evidence.Explain
	kept  int
}

func (s *blockStore) add(lines []explainLine, inBatch bool) {
	exact := s.hash(lines, appendExactly)
	if s.kept[exact] || !s.seen.add(exact) {
		return
	}
	textKey := s.hash(lines, appendWithoutNumbers)
	sameText := s.sameText[textKey]
	if sameText != nil && (sameText.kept >= s.sameTextLimit || *s.shared > sameTextBudget) {
		s.countAsCopy(sameText.first, false)
		return
	}
	outcomeKey := s.hash(lines, appendOutcome)
	sameOutcome := s.sameOutcome[outcomeKey]
	switch crowded := sameOutcome != nil && sameOutcome.kept >= maxSameOutcome; {
	case sameText != nil && crowded:
		s.countAsCopy(sameText.first, false)
	case sameText == nil && sameOutcome != nil && (crowded || s.isOverBudget(sameOutcomeBudget)):
		s.countAsCopy(sameOutcome.first, true)
	case s.isOverBudget(uniqueBudget), sameOutcome == nil && len(s.reasons) >= maxCauses:
		s.markLost(lines[0].origin)
	default:
		block := buildBlock(lines, s.reasons)
		block.InBatch = inBatch
		s.keep(exact, block)
		addToGroup(s.sameText, textKey, block)
		addToGroup(s.sameOutcome, outcomeKey, block)
	}
}

func (s *blockStore) addRefusal(reason string, at evidence.Origin) {
	switch exact := maphash.String(seed, reason); {
	case s.kept[exact], !s.seen.add(exact):
	case s.refusals == maxRefusals:
		s.dropped.refusals++
	default:
		s.refusals++
		s.keep(exact, &evidence.Explain{Refusal: safetext.Clean(reason), Origin: at})
	}
}

func (s *blockStore) isOverBudget(budget int) bool {
	return *s.shared > budget && s.size > reservedBudget
}

func (s *blockStore) keep(hash uint64, block *evidence.Explain) {
	const perBlock, perOperator, perReason, perCall, perWord = 300, 180, 104, 300, 4
	size := perBlock + len(block.Refusal)
	for _, op := range block.Operators {
		size += perOperator + len(op.Class) + perWord*(len(op.Words)+len(op.Computed))
		for _, reason := range slices.Concat(op.Reasons, op.Bridges) {
			size += perReason + len(reason.Subject) + len(reason.Text)
			for _, call := range reason.Expressions {
				size += perCall + len(call.Text) + len(call.Pattern)
				if call.IfColumns != nil {
					size += perCall + len(call.IfColumns.Text)
				}
			}
		}
	}
	s.kept[hash] = true
	s.blocks = append(s.blocks, block)
	s.size += size
	*s.shared += size
}

func addToGroup(groups map[uint64]*blockGroup, key uint64, block *evidence.Explain) {
	if groups[key] == nil {
		groups[key] = &blockGroup{first: block}
	}
	groups[key].kept++
}

func (s *blockStore) countAsCopy(into *evidence.Explain, loosely bool) {
	s.dropped.foldedBlocks++
	for _, op := range into.Operators {
		op.Alike++
		op.Loosely = op.Loosely || loosely
	}
}

func (s *blockStore) markLost(at evidence.Origin) {
	s.dropped.lostBlocks++
	if !s.lost {
		s.lost = true
		s.blocks = append(s.blocks, &evidence.Explain{Lost: true, Origin: at})
	}
}

func (s *blockStore) hash(lines []explainLine, appendLine func([]byte, *explainLine) []byte) uint64 {
	s.key = s.key[:0]
	for i := range lines {
		s.key = appendLine(s.key, &lines[i])
	}
	return maphash.Bytes(seed, s.key)
}

func appendHead(key []byte, l *explainLine) []byte {
	key = append(binary.AppendUvarint(append(key, '\n', l.mark), uint64(l.indent)), l.class...)
	if l.isOperator() {
		return append(key, '>')
	}
	return append(key, ' ')
}

func appendExactly(key []byte, l *explainLine) []byte {
	text, reasons := l.split()
	key = append(appendHead(key, l), text...)
	// Only these marks have reasons. Text after any other verdict may come from another process that writes to the log.
	if l.mark == '!' || l.mark == '$' || l.mark == '^' {
		key = append(key, strings.TrimSpace(reasons)...)
	}
	return key
}

// appendOutcome appends the parts of a line that decide its operator's device and reasons. An expression on the GPU
// matters too: in a pasted fragment that starts below its operator, it is the only sign of the device.
func appendOutcome(key []byte, l *explainLine) []byte {
	switch {
	case l.mark == '!', l.mark == '$', l.mark == '^':
		return l.appendReasons(appendHead(key, l))
	case l.isOperator():
		return appendHead(key, l)
	case len(key) == 0:
		return append(appendHead(key, l), '@')
	case l.mark == '*' && key[len(key)-1] != '*':
		return append(key, '*')
	}
	return key
}

// appendWithoutNumbers leaves out ids and numeric literals, but not the digits in a name such as col1.
func appendWithoutNumbers(key []byte, l *explainLine) []byte {
	key = appendHead(appendOutcome(key, l), l)
	text, _ := l.split()
	inName := false
	for _, b := range []byte(text) {
		if inName || !isDigit(b) {
			key = append(key, b)
			inName = b == '_' || isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z'
		}
	}
	return key
}

func buildBlock(lines []explainLine, c cleaner) *evidence.Explain {
	block := &evidence.Explain{Origin: lines[0].origin}
	all := lines
	columns := sync.OnceValue(func() map[string]bool { return columnsOfBlock(all) })
	isColumn := func(text string) bool { return columns()[text] }
	for len(lines) > 0 {
		n := 1 + slices.IndexFunc(lines[1:], func(l explainLine) bool { return l.isOperator() })
		if n == 0 {
			n = len(lines)
		}
		block.Operators = append(block.Operators, buildOperator(lines[:n], c, isColumn))
		lines = lines[n:]
	}
	return block
}

func buildOperator(lines []explainLine, c cleaner, isColumn func(string) bool) *evidence.ExplainOp {
	op := &evidence.ExplainOp{Class: strings.Clone(lines[0].class), Depth: lines[0].indent, Mark: lines[0].mark}
	// A pasted fragment can start below its operator.
	if !lines[0].isOperator() {
		op.Class = ""
		op.Mark = '!'
		if slices.ContainsFunc(lines, func(l explainLine) bool { return l.mark == '*' || l.mark == '^' }) {
			op.Mark = '*'
		}
	}
	var words, computed, aliases strings.Builder
	for _, l := range lines {
		text, _ := l.split()
		words.WriteString(text + " ")
		aliases.WriteString(l.alias())
		if l.class != columnClass && l.class != literalClass {
			computed.WriteString(text + " ")
		}
	}
	op.Reasons, op.Bridges = operatorReasons(lines, c, isColumn)
	op.Words = evidence.WordsOf(words.String())
	op.Computed = evidence.WordsOf(computed.String())
	op.Defines = evidence.ColumnIDOf(aliases.String())
	op.Terms = evidence.TermsOf(computed.String())
	return op
}

// appendReasons appends the line's reasons. It leaves out attribute ids and expression text, so that the same reason
// reads the same in every plan.
func (l *explainLine) appendReasons(to []byte) []byte {
	expression, reasons := l.split()
	reasons, _, _ = strings.Cut(reasons, ". The data type of following expressions will be converted")
	reasons, _, _ = strings.Cut(reasons, " but is going to be removed because")
	// Some reasons repeat the expression, whose literals may be secrets.
	if strings.Contains(expression, "(") {
		reasons = strings.ReplaceAll(reasons, expression, "…")
	}
	// An attribute's id is as in name#12L.
	for {
		before, after, found := strings.Cut(reasons, "#")
		to = append(to, before...)
		if !found {
			return to
		}
		if reasons = strings.TrimLeft(after, digits); len(reasons) == len(after) {
			to = append(to, '#')
		} else {
			reasons = strings.TrimPrefix(reasons, "L")
		}
	}
}
