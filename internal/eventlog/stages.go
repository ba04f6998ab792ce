package eventlog

import (
	"bytes"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
)

type jobStartEvent struct {
	ID         int             `json:"Job ID"`
	Start      evidence.Millis `json:"Submission Time"`
	Stages     []stageInfo     `json:"Stage Infos"`
	Properties jobProperties
}

type jobEndEvent struct {
	ID     int             `json:"Job ID"`
	End    evidence.Millis `json:"Completion Time"`
	Result jobResult       `json:"Job Result"`
}

type jobResult struct {
	Result    string
	Exception struct{ Message string }
}

type jobProperties struct {
	settings
	Query       string `json:"spark.sql.execution.id"`
	Description string `json:"spark.job.description"`
	Tags        string `json:"spark.job.tags"`
	Group       string `json:"spark.jobGroup.id"`
	Stream      string `json:"sql.streaming.queryId"`
	// Databricks sets these three, and they outlast a job group of the user's own. A notebook's cell has only the last.
	Run       string `json:"spark.databricks.job.runId"`
	ParentRun string `json:"spark.databricks.job.parentRunId"`
	REPL      string `json:"spark.databricks.replId"`
	// Action is set by `gpudoctor run`.
	Action string `json:"gpudoctor.action"`
}

type stageInfo struct {
	ID      int    `json:"Stage ID"`
	Name    string `json:"Stage Name"`
	Width   int    `json:"Number of Tasks"`
	Profile int    `json:"Resource Profile Id"`
	Details string
	RDDs    []rddInfo `json:"RDD Info"`
}

type rddInfo struct {
	Name string
	// Scope is JSON within a string, and scopeName is from that.
	Scope     quickjson.Raw
	scopeName string
	Barrier   bool
	Storage   struct {
		Memory bool `json:"Use Memory"`
		Disk   bool `json:"Use Disk"`
	} `json:"Storage Level"`
}

type rddScope struct{ Name string }

func (e *jobStartEvent) decodeScopes(d *decoder) {
	for i := range e.Stages {
		e.Stages[i].decodeScopes(d)
	}
}

func (info *stageInfo) decodeScopes(d *decoder) {
	for i := range info.RDDs {
		info.RDDs[i].scopeName = d.scopeName(info.RDDs[i].Scope)
	}
}

// A knownScope has been decoded. Several RDDs share one, and each job lists those of earlier stages again.
type knownScope struct {
	raw []byte
	rddScope
}

func (d *decoder) scopeName(raw quickjson.Raw) string {
	known := &d.scopes[maphash.Bytes(seed, raw)%uint64(len(d.scopes))]
	if !bytes.Equal(known.raw, raw) {
		*known = knownScope{raw: append(known.raw[:0], raw...)}
		d.buffer = raw.AppendText(d.buffer[:0])
		_ = d.Unmarshal(d.buffer, &known.rddScope) // An RDD need not have a scope.
	}
	return known.Name
}

var seed = maphash.MakeSeed()

// jobStart lists stages that will be skipped too, so they only become evidence when they are submitted.
func (r *Reader) jobStart(e *jobStartEvent) {
	job := r.newJob(&e.Properties)
	job.ID = e.ID
	job.Start = r.noteTime(e.Start)
	r.jobs[e.ID] = job
	r.ledger.jobs.begin(e.ID, job.Start)
	r.ledger.openJobs[e.ID] = job
	last := 0
	for i := range e.Stages {
		r.ledger.stages.begin(e.Stages[i].ID, job.Start)
		last = max(last, e.Stages[i].ID)
	}
	for i := range e.Stages {
		info := &e.Stages[i]
		if stage := r.stages.get(info.ID); stage == nil || !stage.Origin.Seen() {
			stage = &evidence.Stage{ID: info.ID, Job: job, Code: r.code(info), Profile: info.Profile, Width: info.Width, Final: info.ID == last}
			r.stages.set(info.ID, stage)
			job.Pending = append(job.Pending, stage)
		}
	}
}

func (r *Reader) newJob(p *jobProperties) *evidence.Job {
	var tags []string
	if p.Tags != "" || p.Group != "" {
		tags = append(strings.Split(p.Tags, ","), p.Group)
	}
	labels := r.intake.Labels(p.Description, tags)
	if p.Action != "" {
		labels.Action = evidence.Share(r.intake.CallSite(p.Action, ""))
	}
	if p.Run != "" || p.REPL != "" && labels.Run.Value().ID == "" {
		labels.Run = evidence.Share(r.intake.Run(p.Run, p.ParentRun))
	}
	if p.Stream != "" {
		labels.Stream = r.intake.Text(p.Stream)
	}
	job := &evidence.Job{Labels: r.intake.JobLabels(labels)}
	if id, err := strconv.Atoi(p.Query); err == nil {
		job.InSQL = true
		job.Query = r.queries.get(id)
		r.ledger.queries.mention(id, r.app.LastEvent)
	}
	// Before Spark 3.3 only the jobs of a query show its settings.
	if q := job.Query; q != nil {
		r.applySettings(&p.settings, q)
		if job.Stream != "" && q.Stream != job.Stream {
			r.buildPlan(q)
			q.Stream = job.Stream
			q.Plan = r.intake.Plan(q.Plan, job.Stream)
			q.FirstPlan = r.intake.FirstPlan(q.FirstPlan, job.Stream)
		}
	}
	r.app.Jobs = append(r.app.Jobs, job)
	return job
}

func (r *Reader) jobEnd(e *jobEndEvent) {
	at := r.noteTime(e.End)
	r.ledger.jobEnded(e.ID, e.Result.Exception.Message, at)
	job := r.jobs[e.ID]
	if job == nil {
		return
	}
	job.End = at
	if e.Result.Result == "JobFailed" {
		job.Fail(r.intake.JobFailure(job, e.Result.Exception.Message, r.at))
	}
	for _, stage := range job.Pending {
		if !stage.Origin.Seen() {
			r.stages.forget(stage.ID, stage)
		}
	}
	job.Pending = nil
	delete(r.jobs, e.ID)
	r.merger.JobEnded(job)
	r.mergeOldWork()
}

// stage returns the stage with the id, which the log has just shown to have been submitted.
func (r *Reader) stage(id int, at evidence.Millis) *evidence.Stage {
	stage := r.stages.get(id)
	if stage == nil {
		stage = &evidence.Stage{ID: id}
		r.stages.set(id, stage)
	}
	if !stage.Origin.Seen() {
		stage.Origin = r.at
		stage.Start = at
		r.app.Stages = append(r.app.Stages, stage)
	}
	return stage
}

type stageEvent struct {
	Info stageState `json:"Stage Info"`
}

// stageState is the little of a stage's event that is new.
type stageState struct {
	ID      *int            `json:"Stage ID"`
	Attempt int             `json:"Stage Attempt ID"`
	Width   int             `json:"Number of Tasks"`
	Start   evidence.Millis `json:"Submission Time"`
	End     evidence.Millis `json:"Completion Time"`
	Failure quickjson.Raw   `json:"Failure Reason"`
	Totals  []accumulable   `json:"Accumulables"`
}

func (s *stageState) failed() bool { return !s.Failure.IsNull() }

// stageOf returns the stage that an event is about. It decodes the stage's long description only where the start
// of its job, which has the same, is missing.
func (r *Reader) stageOf(state *stageState, line []byte) (*evidence.Stage, error) {
	if state.ID == nil {
		return nil, errNotAnEvent
	}
	stage := r.stage(*state.ID, r.noteTime(state.Start))
	if stage.Job != nil {
		return stage, nil
	}
	var e struct {
		Info       stageInfo `json:"Stage Info"`
		Properties *jobProperties
	}
	if err := r.decoder.Unmarshal(line, &e); err != nil {
		return nil, err
	}
	e.Info.decodeScopes(r.decoder)
	stage.Code = r.code(&e.Info)
	stage.Profile = e.Info.Profile
	stage.Width = e.Info.Width
	if e.Properties != nil {
		stage.Job = r.newJob(e.Properties)
		stage.Job.ID = -1
		stage.Job.Start = stage.Start
		stage.Final = true
	}
	return stage, nil
}

func (r *Reader) stageSubmitted(e *stageEvent, line []byte) error {
	state := &e.Info
	stage, err := r.stageOf(state, line)
	if err != nil {
		return err
	}
	if stage.End != 0 && state.Start > stage.End {
		stage.Pauses = append(stage.Pauses, evidence.Interval{From: stage.End, To: state.Start})
	}
	stage.End = 0
	r.ledger.stageSubmitted(stage, state)
	return nil
}

func (r *Reader) stageCompleted(e *stageEvent, line []byte) error {
	state := &e.Info
	stage, err := r.stageOf(state, line)
	if err != nil {
		return err
	}
	stage.End = r.noteTime(state.End)
	stage.Done = !state.failed()
	r.ledger.stageCompleted(stage, state)
	r.readMetrics(stage, state.Totals)
	r.tasks.of(stage).lengths.setMedian(stage)
	r.tasks.forget(stage)
	r.merger.StageEnded(stage)
	return nil
}

func (r *Reader) code(info *stageInfo) *evidence.StageCode {
	code := evidence.StageCode{Name: info.Name, Scopes: r.scopes[:0]}
	for i := range info.RDDs {
		rdd := &info.RDDs[i]
		code.Scopes = append(code.Scopes, rdd.scopeName)
		code.Barrier = code.Barrier || rdd.Barrier
		code.Cached = code.Cached || rdd.Storage.Memory || rdd.Storage.Disk
		code.Python = code.Python || rdd.Name == "PythonRDD"
	}
	r.scopes = code.Scopes
	return r.intake.Code(code, info.Details)
}
