// Package support judges from an operator's text whether a release of the plugin would run it. It says yes only where it
// is sure. The tables come from the plugin's jars. What they cannot express is written here by hand, and `lab.py preview`
// holds it to the real plugin. It is a pure function of the evidence.
package support

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

// Ruling is on one operator, whatever its neighbours are. A reason about a call has its Expressions.
type Ruling struct {
	// Refusals are sure. They are worded so that the cures for the plugin's own reasons apply.
	Refusals []evidence.Reason
	// Suspects are what the plugin refuses in some cases, which the text does not tell apart.
	Suspects []evidence.Reason
	// Gaps are what the text does not show.
	Gaps []evidence.Reason
	// Bridgeable says that only calls are refused, by a release that may run those alone on the CPU.
	Bridgeable bool
}

// Place is where the operator would run.
func (r *Ruling) Place() plan.Place {
	switch {
	case len(r.Refusals) > 0:
		return plan.CPU
	case len(r.Suspects) > 0, len(r.Gaps) > 0:
		return plan.Unknown
	}
	return plan.GPU
}

// Judge rules on the operators of one application, and on each distinct one only once.
type Judge struct {
	app      *evidence.App
	release  Release
	rulings  map[question]*Ruling
	settings map[sessionState]*settings
}

type question struct {
	work     *evidence.Work
	settings *settings
}

type sessionState struct {
	session      evidence.Shared[evidence.Session]
	legacyParser evidence.Toggle
}

// NewJudge returns a judge for a release, under the application's own settings.
func NewJudge(app *evidence.App, release Release) *Judge {
	return &Judge{app: app, release: release, rulings: map[question]*Ruling{}, settings: map[sessionState]*settings{}}
}

var notRead = &Ruling{Gaps: []evidence.Reason{{Text: "the plan's text is not on record"}}}

// Rule judges a node of a query's plan. The result is shared.
func (j *Judge) Rule(q *evidence.Query, n *evidence.Node) *Ruling {
	if n.Work == nil {
		return notRead
	}
	asked := question{work: n.Work, settings: j.settingsOf(sessionState{session: q.Session, legacyParser: q.LegacyParser})}
	if j.rulings[asked] == nil {
		j.rulings[asked] = j.rule(asked)
	}
	return j.rulings[asked]
}

// rule is sure of a release between two tables only where they agree.
func (j *Judge) rule(asked question) *Ruling {
	var rulings []*Ruling
	for _, table := range j.release.tables() {
		c := &checker{table: table, release: j.release, settings: asked.settings, work: asked.work}
		c.operator()
		c.Bridgeable = j.release >= bridgeRelease && !slices.ContainsFunc(c.Refusals, isAboutOperator)
		rulings = append(rulings, &c.Ruling)
	}
	older := rulings[0]
	newer := rulings[len(rulings)-1]
	if older.Place() == newer.Place() {
		return newer
	}
	mixed := &Ruling{Suspects: slices.Concat(older.Suspects, newer.Suspects), Gaps: slices.Concat(older.Gaps, newer.Gaps)}
	for _, reason := range slices.Concat(older.Refusals, newer.Refusals) {
		reason.Text = "in a release near " + string(j.release) + ", " + reason.Text
		mixed.Suspects = append(mixed.Suspects, reason)
	}
	return mixed
}

func isAboutOperator(r evidence.Reason) bool { return len(r.Expressions) == 0 }

// The releases from which the plugin does what its tables do not show. Each is the first that the lab has seen do so.
const (
	bridgeRelease Release = "26.08"
	// modernRelease has ANSI arithmetic, zones with daylight saving time, casts of text to times, and refuses try_ functions.
	modernRelease = "26.08"
)

// settings are those of one query that matter.
type settings struct {
	conf               *evidence.Conf
	ansi, legacyParser bool
	// zone is the session's and jvmZone the driver's. Either is empty if it is not on record.
	zone, jvmZone                     string
	parquetCodec, orcCodec            string
	legacyParquet, sortsToRepartition bool
	switches                          evidence.Switches
}

func (j *Judge) settingsOf(asked sessionState) *settings {
	if known := j.settings[asked]; known != nil {
		return known
	}
	conf := j.app.Conf()
	session := asked.session.Value()
	ansi := cmp.Or(session.ANSI, conf.Get("spark.sql.ansi.enabled"))
	jvmZone := cmp.Or(j.app.JVMZone, spark.ZoneOf(conf.Get(spark.KeyDriverJavaOptions)))
	j.settings[asked] = &settings{
		conf:     conf,
		switches: session.Switches,
		ansi:     strings.EqualFold(ansi, "true") || ansi == "" && j.app.SparkVersion >= "4",
		legacyParser: asked.legacyParser == evidence.On ||
			asked.legacyParser == evidence.Unchanged && conf.Is("spark.sql.legacy.timeParserPolicy", "LEGACY"),
		zone:               spark.NormalZone(cmp.Or(session.Zone, conf.Get("spark.sql.session.timeZone"), jvmZone)),
		jvmZone:            spark.NormalZone(jvmZone),
		parquetCodec:       cmp.Or(session.ParquetCodec, conf.Get("spark.sql.parquet.compression.codec")),
		orcCodec:           cmp.Or(session.ORCCodec, conf.Get("spark.sql.orc.compression.codec")),
		legacyParquet:      strings.EqualFold(cmp.Or(session.LegacyParquet, conf.Get("spark.sql.parquet.writeLegacyFormat")), "true"),
		sortsToRepartition: !strings.EqualFold(cmp.Or(session.SortsToRepartition, conf.Get("spark.sql.execution.sortBeforeRepartition")), "false"),
	}
	return j.settings[asked]
}

// checker holds one operator to one table.
type checker struct {
	Ruling
	*settings
	table   *spark.Support
	release Release
	work    *evidence.Work
}

func (c *checker) isModern() bool { return c.table.Release >= modernRelease }

// isOlder reports whether the release is from before any table.
func (c *checker) isOlder() bool { return c.release < Release(spark.SupportTables()[0].Release) }

const keyPrefix = "spark.rapids.sql."

func (s *settings) setting(name string) string {
	return cmp.Or(s.switches.Get(keyPrefix+name), s.conf.Get(keyPrefix+name))
}

// isOn reports whether one of the plugin's switches is on. One that this release lacks holds nothing back.
func (c *checker) isOn(name string) bool {
	if value := c.setting(name); value != "" {
		return strings.EqualFold(value, "true")
	}
	on, exists := c.table.Switches[keyPrefix+name]
	return on || !exists
}

// needs refuses a call or, if that is nil, the operator unless a switch is on.
func (c *checker) needs(t *evidence.Term, what, name string) {
	switch {
	case c.isOn(name):
	case c.table.Switches[keyPrefix+name]:
		c.refuse(t, "%s has been disabled. Set %s to true", what, keyPrefix+name)
	default:
		c.refuse(t, "%s is off by default, as results can differ. Set %s to true", what, keyPrefix+name)
	}
}

// enabled heeds the state of a rule, and the setting for its class.
func (c *checker) enabled(t *evidence.Term, key string, rule *spark.Rule) {
	switch value := c.setting(key); {
	case strings.EqualFold(value, "true"):
	case value != "":
		c.refuse(t, "it has been disabled. Set %s to true", keyPrefix+key)
	case rule.State == spark.Off:
		c.refuse(t, "it is disabled by default. Set %s to true", keyPrefix+key)
	case rule.State == spark.Incompatible && !c.isOn("incompatibleOps.enabled"):
		c.refuse(t, "its results can differ from Spark's. Set %s to true", keyPrefix+key)
	}
}

func (c *checker) refuse(t *evidence.Term, format string, values ...any) {
	c.Refusals = c.with(c.Refusals, t, fmt.Sprintf(format, values...))
}

func (c *checker) suspect(t *evidence.Term, format string, values ...any) {
	c.Suspects = c.with(c.Suspects, t, fmt.Sprintf(format, values...))
}

func (c *checker) addGap(text string) { c.Gaps = c.with(c.Gaps, nil, text) }

// maxReasons is how many reasons of one sort an operator keeps.
const maxReasons = 50

func (c *checker) with(reasons []evidence.Reason, t *evidence.Term, text string) []evidence.Reason {
	reason := evidence.Reason{Subject: operatorClass(c.work), Text: text}
	if call := expressionOf(t, false); call != nil {
		reason.Subject = call.Class
		reason.Expressions = []*evidence.Expression{call}
	}
	isSame := func(known evidence.Reason) bool { return known.Text == text && Named(known) == Named(reason) }
	if len(reasons) == maxReasons || slices.ContainsFunc(reasons, isSame) {
		return reasons
	}
	return append(reasons, reason)
}

// Named returns the call that a reason is about, or "".
func Named(r evidence.Reason) string {
	if isAboutOperator(r) {
		return ""
	}
	return r.Expressions[0].Text
}
