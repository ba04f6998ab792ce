package plantext

import (
	"bufio"
	"compress/gzip"
	"encoding/json"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

type testPlan struct {
	NodeName, SimpleString string
	Metadata               struct{ ReadSchema string }
	Children               []testPlan
}

type testQuery struct {
	SparkPlanInfo           testPlan
	PhysicalPlanDescription string
}

// recordedQueries are some hundred that real Spark has planned, as JSON.
func recordedQueries(t *testing.T) (lines []string) {
	t.Helper()
	file, err := os.Open("../../../testdata/preview/26.08.1/events.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	scanner := bufio.NewScanner(text)
	scanner.Buffer(nil, 1<<20)
	for scanner.Scan() {
		if strings.Contains(scanner.Text(), "SQLExecutionStart") {
			lines = append(lines, scanner.Text())
		}
	}
	return lines
}

// withoutColumnNames returns a hash of each Work in a query.
func withoutColumnNames(t *testing.T, r *Reader, q testQuery) (hashes []uint64) {
	t.Helper()
	var nodes []*evidence.Node
	var note func(p testPlan) *evidence.Node
	note = func(p testPlan) *evidence.Node {
		n := &evidence.Node{Name: p.NodeName}
		for _, child := range p.Children {
			n.Children = append(n.Children, note(child))
		}
		r.Note(n, p.SimpleString, p.Metadata.ReadSchema)
		nodes = append(nodes, n)
		return n
	}
	note(q.SparkPlanInfo)
	r.Read(func() string { return q.PhysicalPlanDescription }, false)
	for _, n := range nodes {
		if n.Work != nil {
			hashes = append(hashes, hashWork(n.Work, allButColumnNames))
		}
	}
	return hashes
}

func (p testPlan) edited(edit func(string) string) testPlan {
	p.SimpleString = edit(p.SimpleString)
	p.Metadata.ReadSchema = edit(p.Metadata.ReadSchema)
	p.Children = slices.Clone(p.Children)
	for i, child := range p.Children {
		p.Children[i] = child.edited(edit)
	}
	return p
}

// pastTheLimit returns a reader that keeps no more names for a query's operators.
func pastTheLimit(t *testing.T, q testQuery) *Reader {
	t.Helper()
	first := &Reader{}
	withoutColumnNames(t, first, q)
	for shape := range first.works.byShape {
		first.works.byShape[shape] = namedAlike
	}
	return &Reader{works: workStore{named: namedOperators, byShape: first.works.byShape}}
}

func TestATemplateGivesWhatParsingWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	column := regexp.MustCompile(`(\w+)#\d`)
	awkward := []string{"plain", "id", "file_path", "_metadata", "try_add", "subquery", "lambda_x", "upper", "string", "AS", "7", "L"}
	spared := 0
	for _, line := range recordedQueries(t) {
		var q testQuery
		if err := json.Unmarshal([]byte(line), &q); err != nil {
			t.Fatal(err)
		}
		columns := column.FindAllStringSubmatch(line, -1)
		if columns == nil {
			continue
		}
		r := pastTheLimit(t, q)
		withoutColumnNames(t, r, q)
		for _, name := range append(awkward, columns[random.IntN(len(columns))][1]) {
			// A name that changes in the text and not in the schema is another column.
			after := []string{"[#:]", "[#:]", "#"}[random.IntN(3)]
			old := regexp.MustCompile(`\b` + columns[random.IntN(len(columns))][1] + "(" + after + ")")
			edit := func(text string) string { return old.ReplaceAllString(text, name+"$1") }
			other := testQuery{SparkPlanInfo: q.SparkPlanInfo.edited(edit), PhysicalPlanDescription: edit(q.PhysicalPlanDescription)}
			parsed := len(r.byText)
			if got, want := withoutColumnNames(t, r, other), withoutColumnNames(t, &Reader{}, other); !slices.Equal(got, want) {
				t.Errorf("with %s for %s: got the operators %v, want %v, in %+v", name, old, got, want, other.SparkPlanInfo)
			}
			if len(r.byText) == parsed {
				spared++
			}
		}
	}
	if spared < 1000 {
		t.Errorf("%d plans were not parsed again, want at least 1,000", spared)
	}
}
