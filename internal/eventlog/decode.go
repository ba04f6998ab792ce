package eventlog

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/storage/lines"
	"github.com/gpudoctor/gpudoctor/internal/text/quickjson"
)

// An event is a decoded line, which has yet to be folded into the evidence. The zero event is a blank line.
type event struct {
	handler *handler
	// value is what the handler decoded, and text is the line.
	value any
	text  []byte
	err   error
}

// A handler reads one kind of event in two steps. Any number of lines are decoded at once, so that step knows nothing
// of earlier events. Folding is done in order.
type handler struct {
	decode func(d *decoder, line []byte) (any, error)
	fold   func(r *Reader, e event) error
	// reuse gives a decoder the value of an event that has been folded. It is nil where decode returns no value.
	reuse func(d *decoder, e *event)
}

// A decoder is for one goroutine.
type decoder struct {
	quickjson.Decoder
	// handlers are by the whole names that have come.
	handlers map[string]*handler
	buffer   []byte
	// spare has a list of values to decode into for each type of event.
	spare []any
	// scopes are the latest ones, by their hashes.
	scopes [256]knownScope
}

var errNotAnEvent = errors.New("not an event")

func newLineDecoder() lines.Decoder[event] {
	d := &decoder{}
	return func(line lines.Line, e *event) {
		if e.value != nil {
			e.handler.reuse(d, e)
		}
		*e = d.line(line)
	}
}

func (d *decoder) line(line lines.Line) event {
	text := bytes.TrimSpace(line.Text)
	if len(text) == 0 {
		return event{}
	}
	// The lines of tasks, which are most of a log, are read only as far as needed, so a cut one has to be caught here.
	if text[0] != '{' || text[len(text)-1] != '}' || line.Unterminated && !quickjson.Valid(text) {
		return event{err: errNotAnEvent}
	}
	h := d.handlerOf(text)
	if h == nil {
		return event{err: errNotAnEvent}
	}
	value, err := h.decode(d, text)
	return event{
		handler: h,
		value:   value,
		text:    text,
		err:     err,
	}
}

// handlerOf is nil for a line that names no event.
func (d *decoder) handlerOf(line []byte) *handler {
	name := d.nameOf(line)
	if h := d.handlers[name]; h != nil {
		return h
	}
	kind := strings.TrimPrefix(name[strings.LastIndexAny(name, ".$")+1:], "SparkListener")
	if kind == "" {
		return nil
	}
	h := cmp.Or(handlers[kind], unknownEvent)
	const maxNames, maxLength = 256, 256
	if d.handlers == nil {
		d.handlers = map[string]*handler{}
	}
	if len(d.handlers) < maxNames && len(name) < maxLength {
		d.handlers[strings.Clone(name)] = h
	}
	return h
}

// nameOf returns the event's whole name, valid as long as the line is.
func (d *decoder) nameOf(line []byte) string {
	// Spark writes it first.
	rest, isFirst := strings.CutPrefix(unsafeString(line), `{"Event":"`)
	if name, _, _ := strings.Cut(rest, `"`); isFirst && !strings.Contains(name, `\`) {
		return name
	}
	var e struct{ Event string }
	_ = d.Unmarshal(line, &e) // Its handler finds the damage, if there is any.
	return e.Event
}

// handlers has every known kind of event.
var handlers = map[string]*handler{
	"LogStart":                        decoded((*Reader).logStart),
	"DBCEventLoggingListenerMetadata": decoded((*Reader).logStart),
	"ApplicationStart":                decodedOrFailing((*Reader).applicationStart),
	"ApplicationEnd":                  decoded((*Reader).applicationEnd),
	"EnvironmentUpdate":               decoded((*Reader).environment),
	"SparkRapidsBuildInfoEvent":       decoded((*Reader).pluginBuild),
	"ResourceProfileAdded":            decoded((*Reader).profileAdded),
	"ExecutorAdded":                   decoded((*Reader).executorAdded),
	"ExecutorRemoved":                 decoded((*Reader).executorRemoved),
	"JobStart":                        decoded((*Reader).jobStart),
	"JobEnd":                          decoded((*Reader).jobEnd),
	"StageSubmitted":                  decodedOrFailing((*Reader).stageSubmitted),
	"StageCompleted":                  decodedOrFailing((*Reader).stageCompleted),
	"TaskStart":                       ofTask((*Reader).taskStart),
	"TaskEnd":                         ofTask((*Reader).taskEnd),
	"SQLExecutionStart":               decodedWithRoom((*Reader).queryStart),
	"SQLAdaptiveExecutionUpdate":      decodedWithRoom((*Reader).queryUpdate),
	"SQLAdaptiveSQLMetricUpdates":     decoded((*Reader).subqueryMetrics),
	"SQLExecutionEnd":                 decoded((*Reader).queryEnd),
	"QueryStartedEvent":               decoded((*Reader).streamStart),
	"QueryProgressEvent":              decoded((*Reader).streamProgress),
	"QueryIdleEvent":                  decoded((*Reader).streamIdle),
	"QueryTerminatedEvent":            decoded((*Reader).streamEnd),

	"BlockManagerAdded": uselessEvent, "BlockManagerRemoved": uselessEvent, "BlockUpdated": uselessEvent,
	"UnpersistRDD": uselessEvent, "TaskGettingResult": uselessEvent, "StageExecutorMetrics": uselessEvent,
	"ExecutorMetricsUpdate": uselessEvent, "DriverAccumUpdates": uselessEvent, "MiscellaneousProcessAdded": uselessEvent,
}

var (
	uselessEvent = &handler{decode: validate}
	unknownEvent = &handler{decode: validate}
)

// validate is for a line that is not decoded. A tear can leave its start and the end of a later one.
func validate(_ *decoder, line []byte) (any, error) {
	if !quickjson.Valid(line) {
		return nil, errNotAnEvent
	}
	return nil, nil
}

// decoded makes the handler of an event that is decoded into a struct, which is valid only until it has been folded.
func decoded[E any](fold func(*Reader, *E)) *handler {
	return reusing(func(r *Reader, value *reused[E], _ []byte) error {
		fold(r, &value.event)
		return nil
	})
}

func decodedOrFailing[E any](fold func(r *Reader, e *E, line []byte) error) *handler {
	return reusing(func(r *Reader, value *reused[E], line []byte) error { return fold(r, &value.event, line) })
}

// decodedWithRoom is for a fold that trades the event's lists for others, and must put its room right.
func decodedWithRoom[E any](fold func(*Reader, *reused[E])) *handler {
	return reusing(func(r *Reader, value *reused[E], _ []byte) error {
		fold(r, value)
		return nil
	})
}

// A reused event has been decoded into many times, and its lists have so many bytes of room.
type reused[E any] struct {
	event E
	room  int
}

// maxSpare is how many values of one kind a decoder keeps. It gets one back for about each that it takes.
const maxSpare = 4

// spareOf returns the decoder's values of one type.
func spareOf[E any](d *decoder) *[]*reused[E] {
	for _, list := range d.spare {
		if list, ok := list.(*[]*reused[E]); ok {
			return list
		}
	}
	list := new([]*reused[E])
	d.spare = append(d.spare, list)
	return list
}

func takeSpare[E any](d *decoder) *reused[E] {
	spare := spareOf[E](d)
	last := len(*spare) - 1
	if last < 0 {
		return new(reused[E])
	}
	value := (*spare)[last]
	*spare = slices.Delete(*spare, last, last+1)
	return value
}

func reusing[E any](fold func(r *Reader, value *reused[E], line []byte) error) *handler {
	return &handler{
		decode: func(d *decoder, line []byte) (any, error) {
			value := takeSpare[E](d)
			added, err := d.Overwrite(line, &value.event)
			value.room += added
			if e, ok := any(&value.event).(interface{ decodeScopes(d *decoder) }); ok && err == nil {
				e.decodeScopes(d)
			}
			return value, err
		},
		fold: func(r *Reader, e event) error {
			return fold(r, e.value.(*reused[E]), e.text) //nolint:forcetypeassert // It is from decode.
		},
		reuse: func(d *decoder, e *event) {
			value := e.value.(*reused[E]) //nolint:forcetypeassert // It is from decode.
			// Plans of all shapes would otherwise leave each event room for any of them.
			if spare := spareOf[E](d); len(*spare) < maxSpare && value.room <= 2*len(e.text) {
				*spare = append(*spare, value)
			}
		},
	}
}

// ofTask leaves the few values of a task to the step that goes in order. Its template learns from earlier lines, and so
// which damage is seen would otherwise differ from run to run.
func ofTask(fold func(r *Reader, line []byte) error) *handler {
	return &handler{
		decode: func(d *decoder, line []byte) (any, error) {
			if holdsSecondEvent(line) {
				return validate(d, line)
			}
			return nil, nil
		},
		fold: func(r *Reader, e event) error { return fold(r, e.text) },
	}
}

func holdsSecondEvent(line []byte) bool {
	// The search for an event's first key starts at its rarest letter, which makes it several times as fast.
	_, rest, _ := bytes.Cut(line, []byte(`vent":"`))
	return bytes.Contains(rest, []byte(`vent":"`))
}
