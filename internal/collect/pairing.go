package collect

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
)

// pairing picks an application's own logs out of text files. Another's log would give a wrong verdict.
type pairing struct {
	app *evidence.App
	// id and attempt are those that were asked for, if any.
	id, attempt string
}

// addAll adds the logs to the application, and lists their files among its sources.
func (p pairing) addAll(texts textLogs, eventLogs []*logfile.EventLog) error {
	inheritIDs(texts.files)
	files, err := p.pickRuns(texts.files)
	if err != nil {
		return err
	}
	var logs []*evidence.Log
	for _, text := range files {
		logs = append(logs, text.logs...)
	}
	if err := p.identify(logs); err != nil {
		return err
	}
	amongOthers := texts.amongOthers || slices.ContainsFunc(logs, p.isOthers) ||
		slices.ContainsFunc(eventLogs, func(log *logfile.EventLog) bool { return log.ID != p.app.ID })
	for _, text := range files {
		if err := p.add(text, amongOthers); err != nil {
			return err
		}
	}
	return nil
}

// inheritIDs gives a rotated log the identity of the file before it: a process names itself only as it starts.
func inheritIDs(files []*textLog) {
	for i, text := range files {
		first := text.logs[0]
		if i == 0 || startsAnew(first) || unrotatedName(files[i-1].file.Name) != unrotatedName(text.file.Name) {
			continue
		}
		before := files[i-1].logs[len(files[i-1].logs)-1]
		if n := len(before.AppIDs); n > 0 {
			first.AppIDs = before.AppIDs[n-1:]
			first.Attempt = before.Attempt
		}
	}
}

func startsAnew(log *evidence.Log) bool {
	return log.AppIDs != nil || log.AppName != "" || log.Has(evidence.Banner) || log.Has(evidence.ContextFailed)
}

// identify settles which application and attempt the evidence is about, where no event log has.
func (p pairing) identify(logs []*evidence.Log) (err error) {
	if p.app.HasEvents {
		return nil
	}
	p.app.Name = p.app.InCluster().Name
	p.app.ID = p.id
	if p.id == "" {
		if p.app.ID, err = onlyApplication(logs); err != nil {
			return err
		}
	}
	var attempts []string
	for _, log := range logs {
		if log.Attempt != "" && !p.isOthers(log) {
			attempts = append(attempts, log.Attempt)
		}
	}
	if attempts == nil {
		return nil
	}
	slices.SortFunc(attempts, func(a, b string) int { return target.AttemptNumber(b) - target.AttemptNumber(a) })
	at, others, err := target.PickAttempt(p.attempt, attempts)
	p.app.Attempt = attempts[at]
	for _, other := range others {
		if !slices.Contains(p.app.OtherAttempts, other) {
			p.app.OtherAttempts = append(p.app.OtherAttempts, other)
		}
	}
	return err
}

func (p pairing) isOthers(log *evidence.Log) bool {
	return p.app.ID != "" && log.AppIDs != nil && !slices.Contains(log.AppIDs, p.app.ID)
}

// isOtherAttempts is never true in YARN's client mode, where one driver with no attempt id outlives all attempts.
func (p pairing) isOtherAttempts(log *evidence.Log) bool {
	return p.app.Attempt != "" && log.Attempt != "" && target.AttemptNumber(log.Attempt) != target.AttemptNumber(p.app.Attempt)
}

// add adds what is the application's own of one file.
func (p pairing) add(text *textLog, amongOthers bool) error {
	own := slices.DeleteFunc(slices.Clone(text.logs), func(log *evidence.Log) bool { return p.isOthers(log) || p.isOtherAttempts(log) })
	source := text.source
	otherRun := ""
	var doubt error
	pathNamesApp := strings.Contains(text.file.Name, p.app.ID)
	// A platform knows which logs are its job's.
	if !pathNamesApp && (text.file.Named || p.app.Submission == nil) {
		otherRun = noteOnOtherRun(p.app, own)
		doubt = refuseDoubtfulDeath(p.app, text.file.Name, own)
	}
	switch first := text.logs[0]; {
	case len(own) == 0 && !text.file.Named:
		return nil
	case len(own) == 0 && p.isOthers(first):
		return fmt.Errorf("%s is a log of %s, not of %s", text.file.Name, human.List(first.AppIDs, 3), p.app.ID)
	case len(own) == 0:
		source.Status = evidence.Skipped
		source.Notes = []string{"it is a log of attempt " + first.Attempt}
	case otherRun != "":
		source.Status = evidence.Skipped
		source.Notes = []string{otherRun}
	case amongOthers && !text.file.Named && own[0].AppIDs == nil && !pathNamesApp:
		source.Status = evidence.Skipped
		source.Notes = []string{"it names no application, and lies among the logs of several; name the file to have it read"}
	case doubt != nil:
		return doubt
	default:
		addLogs(p.app, own)
	}
	p.app.Sources = append(p.app.Sources, source)
	return nil
}

// onlyApplication returns the application that text logs are about. One process may run several in turn, as a test
// suite does; its last then stands for them.
func onlyApplication(logs []*evidence.Log) (string, error) {
	var ids, longest []string
	for _, log := range logs {
		ids = append(ids, log.AppIDs...)
		if len(log.AppIDs) > len(longest) {
			longest = log.AppIDs
		}
	}
	slices.Sort(ids)
	switch ids = slices.Compact(ids); {
	case len(ids) > len(longest):
		return "", target.SeveralApplications(ids)
	case len(ids) == 0:
		return "", nil
	}
	return longest[len(longest)-1], nil
}

// pickRuns narrows each file that was appended to, and so holds several runs, to the application's own. Judged as one,
// a failed start would be blamed on a good run. It changes no file that it is given, as their source keeps those.
func (p pairing) pickRuns(files []*textLog) ([]*textLog, error) {
	var picked []*textLog
	for _, text := range files {
		switch narrowed, err := pickRun(text, cmp.Or(p.app.ID, p.id)); {
		case err == nil:
			picked = append(picked, narrowed)
		case text.file.Named, !p.app.HasEvents && p.id == "":
			return nil, fmt.Errorf("%s: %w", text.file.Name, err)
		default:
			skipped := evidence.Source{Name: text.file.Name, Kind: text.source.Kind, Status: evidence.Skipped, Notes: []string{err.Error()}}
			p.app.Sources = append(p.app.Sources, skipped)
		}
	}
	return picked, nil
}

func pickRun(text *textLog, id string) (*textLog, error) {
	runs := runsIn(text.logs)
	if len(runs) < 2 {
		return text, nil
	}
	own := slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return !slices.Contains(r.ids, id) })
	switch allNamed := !slices.ContainsFunc(runs, func(r run) bool { return r.ids == nil }); {
	case len(own) == 0 && id != "" && allNamed:
		// Pairing says whose it is.
		return text, nil
	case len(own) == 0:
		return nil, severalRuns(runs, id)
	}
	// Attempts share their id, and the newest is read.
	start := own[len(own)-1].start
	narrowed := *text
	narrowed.logs = slices.DeleteFunc(slices.Clone(text.logs), func(log *evidence.Log) bool { return log.RunStart != start })
	note := fmt.Sprintf("it holds %d runs, and only the one from line %d was read", len(runs), max(start, 1))
	narrowed.source.Notes = append(slices.Clone(text.source.Notes), note)
	return &narrowed, nil
}

// A run is one driver's part of a file.
type run struct {
	start int
	ids   []string
}

func runsIn(logs []*evidence.Log) []run {
	var runs []run
	for _, log := range logs {
		if log.Kind == evidence.ExecutorLog {
			continue
		}
		if len(runs) == 0 || runs[len(runs)-1].start != log.RunStart {
			runs = append(runs, run{start: log.RunStart})
		}
		last := &runs[len(runs)-1]
		last.ids = append(last.ids, log.AppIDs...)
	}
	return runs
}

func severalRuns(runs []run, id string) error {
	var starts, ids []string
	for _, r := range runs {
		starts = append(starts, strconv.Itoa(max(r.start, 1)))
		ids = append(ids, r.ids...)
	}
	const shown = 5
	situation := fmt.Sprintf("it holds %d runs, which start at lines %s (`tail -n +%s` gives the last)", len(runs), human.List(starts, shown), starts[len(starts)-1])
	if ids == nil || id != "" {
		return fmt.Errorf("%s: give the lines of one", situation)
	}
	return target.Candidates(choice.ErrSeveral, situation, ids)
}
