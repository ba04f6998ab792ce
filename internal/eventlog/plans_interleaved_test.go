package eventlog

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/storage/lines"
)

// All events here are synthetic.

const pluginEnvironment = `{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"spark.plugins":"` + evidence.PluginClass + `"}}` + "\n"

func eventWithPlan(kind string, query int, plan string) string {
	return fmt.Sprintf(`{"Event":"SparkListenerSQL%s","executionId":%d,"time":1000,"sparkPlanInfo":%s}`+"\n", kind, query, plan)
}

func endEvent(query int) string {
	return fmt.Sprintf(`{"Event":"SparkListenerSQLExecutionEnd","executionId":%d,"time":2000}`+"\n", query)
}

// randomPlan returns the plan's JSON, and its outline.
func randomPlan(random *rand.Rand, nodes int) (text, outline string) {
	// With the plugin, only its own nodes are shared between plans.
	name := fmt.Sprint([]string{"Gpu", "Cpu"}[random.IntN(2)], random.IntN(5))
	var texts, outlines []string
	for nodes--; nodes > 0; {
		size := 1 + random.IntN(nodes)
		text, outline := randomPlan(random, size)
		texts = append(texts, text)
		outlines = append(outlines, outline)
		nodes -= size
	}
	text = fmt.Sprintf(`{"nodeName":%q,"simpleString":"%s [column#1]","children":[%s]}`, name, name, strings.Join(texts, ","))
	return text, name + "(" + strings.Join(outlines, " ") + ")"
}

func outlineOf(n *evidence.Node) string {
	if n == nil {
		return "no plan"
	}
	var children []string
	for _, child := range n.Children {
		children = append(children, outlineOf(child))
	}
	return n.Name + "(" + strings.Join(children, " ") + ")"
}

// interleavedQueries is a log in which any event of a query can be missing, come twice or come late.
type interleavedQueries struct {
	random *rand.Rand
	// latest has the outline of each query's latest plan.
	latest map[int]string
}

func (l *interleavedQueries) event(id int) string {
	kind := []string{"ExecutionStart", "AdaptiveExecutionUpdate", "ExecutionEnd"}[l.random.IntN(3)]
	if kind == "ExecutionEnd" {
		return endEvent(id)
	}
	// Some plans have more nodes than there are drafts.
	text, outline := randomPlan(l.random, 1+l.random.IntN(1<<l.random.IntN(9)))
	l.latest[id] = outline
	return eventWithPlan(kind, id, text)
}

func TestNoPlanIsWrittenOverByAnother(t *testing.T) {
	for _, atOnce := range []int{1, 4, 4 * maxUnbuiltPlans} {
		log := interleavedQueries{random: rand.New(rand.NewPCG(1, 2)), latest: map[int]string{}}
		r := newTestReader()
		wanted := map[*evidence.Query]string{}
		// The long part has more text than is read ahead. A snapshot must outlast the parts after it.
		for _, events := range []int{20, 20, 20, 5000, 20} {
			var part strings.Builder
			part.WriteString(pluginEnvironment)
			first := len(r.app.Queries)
			for i := range events {
				part.WriteString(log.event(first + i/4 + log.random.IntN(atOnce)))
			}
			if err := r.Read(t.Context(), "log", strings.NewReader(part.String())); err != nil {
				t.Fatal(err)
			}
			snapshot, err := r.Snapshot()
			if err != nil || len(snapshot.Queries) != len(log.latest) {
				t.Fatalf("%d at once: got %d queries (%v), want %d", atOnce, len(snapshot.Queries), err, len(log.latest))
			}
			for _, q := range snapshot.Queries {
				wanted[q] = log.latest[q.ID]
			}
		}
		for q, want := range wanted {
			if got := outlineOf(q.Plan); got != want {
				t.Fatalf("%d at once: query %d has %.200s, want %.200s", atOnce, q.ID, got, want)
			}
		}
	}
}

// roomIn counts the nodes for which a tree has room.
func roomIn(p *planInfo) int {
	room := cap(p.Children)
	for _, child := range p.Children[:room] {
		room += roomIn(&child)
	}
	return room
}

// A log has thousands of events ahead, and each would in time have the room of its largest plan.
func TestASmallPlanDoesNotKeepTheRoomOfALargeOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := newTestReader()
	decoders := []lines.Decoder[event]{newLineDecoder(), newLineDecoder()}
	read := func(decode lines.Decoder[event], line string) {
		var e event
		decode(lines.Line{Text: []byte(line)}, &e)
		if err := r.fold(e); err != nil {
			t.Fatal(err)
		}
		// The decoder takes the value back with its next line.
		decode(lines.Line{}, &e)
	}
	read(decoders[0], pluginEnvironment)
	for id, nodes := range []int{2, 1000, 2, 2, 2, 2} {
		decode := decoders[id%len(decoders)]
		text, _ := randomPlan(random, nodes)
		read(decode, eventWithPlan("ExecutionStart", id, text))
		if room := roomIn(&r.unbuilt[r.queries.get(id)].root); room > 20*nodes {
			t.Errorf("query %d has room for %d nodes, want about %d", id, room, nodes)
		}
		read(decode, endEvent(id))
	}
}
