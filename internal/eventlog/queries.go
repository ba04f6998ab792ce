package eventlog

import (
	"cmp"
	"maps"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

type queryEvent struct {
	ID          int  `json:"executionId"`
	Root        *int `json:"rootExecutionId"`
	Description string
	// Details is the stack of its action.
	Details  string
	Time     evidence.Millis
	Plan     planInfo `json:"sparkPlanInfo"`
	Settings settings `json:"modifiedConfigs"`
	Tags     []string `json:"jobTags"`
	Group    string   `json:"jobGroupId"`
	// PlanText has what the texts of the plan's nodes leave out.
	PlanText quickjson.Raw `json:"physicalPlanDescription"`
}

type queryEndEvent struct {
	ID   int `json:"executionId"`
	Time evidence.Millis
	// Error is nil before Spark 3.4.
	Error *string `json:"errorMessage"`
}

// settings are the session's settings that matter. The others can hold passwords, and are never decoded.
type settings struct {
	Enabled            string            `json:"spark.rapids.sql.enabled"`
	Plugins            string            `json:"spark.plugins"`
	TimeParser         string            `json:"spark.sql.legacy.timeParserPolicy"`
	ANSI               string            `json:"spark.sql.ansi.enabled"`
	Zone               string            `json:"spark.sql.session.timeZone"`
	Codec              string            `json:"spark.sql.parquet.compression.codec"`
	ORCCodec           string            `json:"spark.sql.orc.compression.codec"`
	LegacyParquet      string            `json:"spark.sql.parquet.writeLegacyFormat"`
	SortsToRepartition string            `json:"spark.sql.execution.sortBeforeRepartition"`
	Plugin             map[string]string `json:"spark.rapids.sql.*"`
}

func (r *Reader) applySettings(s *settings, q *evidence.Query) {
	switch strings.ToLower(strings.TrimSpace(s.Enabled)) {
	case "true":
		q.Enabled = evidence.On
	case "false":
		q.Enabled = evidence.Off
	}
	q.PluginSetLate = q.PluginSetLate || evidence.ListHas(s.Plugins, evidence.PluginClass)
	session := q.Session.Value()
	session.ANSI = cmp.Or(r.intake.Text(s.ANSI), session.ANSI)
	session.Zone = cmp.Or(r.intake.Text(s.Zone), session.Zone)
	session.ParquetCodec = cmp.Or(r.intake.Text(s.Codec), session.ParquetCodec)
	session.ORCCodec = cmp.Or(r.intake.Text(s.ORCCodec), session.ORCCodec)
	session.LegacyParquet = cmp.Or(r.intake.Text(s.LegacyParquet), session.LegacyParquet)
	session.SortsToRepartition = cmp.Or(r.intake.Text(s.SortsToRepartition), session.SortsToRepartition)
	if session.Switches == "" {
		session.Switches = r.switchesOf(s.Plugin)
	}
	q.Session = evidence.Share(session)
	if s.TimeParser != "" {
		q.LegacyParser = evidence.Off
	}
	if strings.EqualFold(strings.TrimSpace(s.TimeParser), "LEGACY") {
		q.LegacyParser = evidence.On
	}
}

// switchesOf is quick for settings that are as before. Each job repeats all of its session's.
func (r *Reader) switchesOf(plugin map[string]string) evidence.Switches {
	if len(plugin) == 0 {
		return ""
	}
	if !maps.Equal(plugin, r.pluginSettings) {
		r.pluginSettings = plugin
		r.switches = evidence.SwitchesOf(plugin)
	}
	return r.switches
}

func (r *Reader) queryStart(value *reused[queryEvent]) {
	e := &value.event
	q := r.query(e.ID)
	r.buildPlan(q)
	q.Labels = r.intake.Labels(e.Description, append(e.Tags, e.Group))
	q.Action = evidence.Share(r.intake.CallSite(e.Description, e.Details))
	q.Start = r.noteTime(e.Time)
	r.ledger.queries.begin(e.ID, q.Start)
	r.ledger.openQueries[e.ID] = q
	if e.Root != nil && r.queries.get(*e.Root) != nil {
		q.Root = r.queries.get(*e.Root).Root
	} else if e.Root == nil {
		q.Root = r.intake.BatchRoot(q, e.Description)
	}
	r.applySettings(&e.Settings, q)
	q.Origin = r.at
	if e.Plan.isMissing() {
		return
	}
	r.declareMetrics(q, &e.Plan)
	// A prediction is made from the first plan, so only where one may be wanted is that built at once.
	if r.app.Env != nil && !r.app.Env.Is(evidence.KeyMode, "explainOnly") {
		r.updatePlan(q, value)
		return
	}
	root := r.plan(&e.Plan, e.PlanText)
	q.Plan = r.intake.Plan(root, q.OfStream())
	q.FirstPlan = r.intake.FirstPlan(root, q.OfStream())
}

// query returns the running query with the id. Its start may be in a part of the log that is missing.
func (r *Reader) query(id int) *evidence.Query {
	q := r.queries.get(id)
	if q == nil {
		q = &evidence.Query{ID: id, Start: r.app.LastEvent}
		q.Root = q
		r.queries.set(id, q)
		r.app.Queries = append(r.app.Queries, q)
	}
	return q
}

func (r *Reader) queryUpdate(value *reused[queryEvent]) {
	e := &value.event
	if e.Plan.isMissing() {
		return
	}
	r.ledger.queries.mention(e.ID, r.app.LastEvent)
	q := r.query(e.ID)
	r.declareMetrics(q, &e.Plan)
	r.updatePlan(q, value)
	q.Origin = r.at
}

func (r *Reader) queryEnd(e *queryEndEvent) {
	at := r.noteTime(e.Time)
	failed := e.Error != nil && *e.Error != ""
	// Up to Spark 3.4, a query that fails as it is planned has only an end.
	// Before 3.4 that has no message either, and cannot be told from a lost start.
	if failed && !r.ledger.queries.seen.has(e.ID) && r.queries.get(e.ID) == nil {
		r.query(e.ID).Origin = r.at
		r.ledger.queries.begin(e.ID, at)
	}
	r.ledger.queries.mention(e.ID, at)
	delete(r.ledger.openQueries, e.ID)
	if q := r.queries.get(e.ID); q != nil {
		r.intake.EndPlan(q, func() { r.buildPlan(q) })
		q.End = at
		if metrics := r.metrics[q]; metrics != nil {
			q.NodeTimes = metrics.NodeTimes()
			delete(r.metrics, q)
		}
		if failed {
			q.Fail(r.intake.Failure(*e.Error, r.at))
		} else if e.Error != nil && !q.Failure.IsError() {
			// Adaptive execution cancels jobs that it finds it does not need.
			q.Failure = nil
		}
		r.merger.QueryEnded(q)
	}
	r.mergeOldWork()
}

type streamEvent struct{ ID, Name, Exception string }

func (r *Reader) streamEnd(e *streamEvent) {
	end := evidence.StreamEnd{At: r.app.LastEvent}
	if e.Exception != "" {
		end.Failure = r.intake.Failure(e.Exception, r.at)
	}
	r.app.StreamEnds[safetext.Clean(e.ID)] = end
}

func (r *Reader) streamStart(e *streamEvent) {
	delete(r.app.StreamEnds, safetext.Clean(e.ID))
	if e.Name != "" {
		r.app.StreamNames[safetext.Clean(e.ID)] = safetext.Clean(e.Name)
	}
}
