package verdict

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/plan"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/phrases"
)

// Class says what kind of work a stage is.
type Class string

// The classes. A stage is Unclassified where its record is missing from the log.
const (
	GPU          Class = "gpu"
	Mixed        Class = "mixed"
	CPU          Class = "cpu"
	Library      Class = "library"
	RDD          Class = "rdd"
	Setup        Class = "setup"
	Unclassified Class = "unknown"
)

// Stage is a stage with its class.
type Stage struct {
	*evidence.Stage
	// Index is its place in AllStages.
	Index int
	Class Class
	// Device is where a Library stage ran, or the job's own code if that may have been a GPU. Its executors can differ:
	// it is then the GPU if any of them ran there.
	Device plan.Place
	// Utilization is nil unless its executors were sampled while it ran.
	Utilization *float64
	// Loads has the sampled executors of a stage that can use a GPU.
	Loads []ExecutorLoad
	// knownDevice is the device as far as it is known without samples. It is empty where the operators decide, by the Class.
	knownDevice plan.Place
	traits      *codeTraits
}

// codeTraits are what the scopes and the name of a stage's code tell. Looking at those is slow, and a stream repeats them endlessly.
type codeTraits struct {
	byScopes                   Class
	hasGPUOperator, scansFiles bool
	// byReader and byAnyWork say which calls that can infer a schema it was started by.
	byReader, byAnyWork bool
}

func traitsOf(code *evidence.StageCode) *codeTraits {
	return &codeTraits{
		byScopes:       classByScopes(code),
		hasGPUOperator: hasGPUScope(code),
		scansFiles:     slices.ContainsFunc(code.Scopes, isFileScan),
		byReader:       readerCall().MatchString(code.Name),
		byAnyWork:      anyWorkCall().MatchString(code.Name),
	}
}

// HasScope reports whether the name of one of the stage's operators has any of the texts.
func (s *Stage) HasScope(texts ...string) bool {
	return s.Code != nil && slices.ContainsFunc(s.Code.Scopes, func(scope string) bool { return phrases.ContainsAny(scope, texts...) })
}

// RunsOwnCode reports whether the stage is the job's own Python or RDD code, with no operator of the plugin. Such code
// can use a GPU with no trace in Spark's record.
func (s *Stage) RunsOwnCode() bool { return s.Class == RDD || s.Class == CPU && s.Code.Python }

// TimeOn is the task time on a device of a library's stage, or of the job's own code.
func (s *Stage) TimeOn(device plan.Place) (time evidence.Millis) {
	rest := s.Time()
	for _, e := range s.Loads {
		rest -= e.Time()
		if e.Device == device {
			time += e.Time()
		}
	}
	if device == s.knownDevice {
		time += max(rest, 0)
	}
	return time
}

// deviceOf is where one executor ran such a stage.
func (s *Stage) deviceOf(executor string) plan.Place {
	if i := slices.IndexFunc(s.Loads, func(e ExecutorLoad) bool { return e.ID == executor }); i >= 0 {
		return s.Loads[i].Device
	}
	return s.knownDevice
}

// MayUseGPU is for a stage of the plugin's, and one of a library's that is not known to be meant for the CPU.
func (s *Stage) MayUseGPU() bool {
	return s.HasGPUOperator() || s.Class == Library && s.knownDevice != plan.CPU
}

func (s *Stage) runsPython() bool { return s.Code != nil && s.Code.Python }

// HasGPUOperator reports whether the plugin made any of the stage's scopes.
func (s *Stage) HasGPUOperator() bool { return s.traits.hasGPUOperator }

// isGPUWork leaves out the filter that the plugin takes when Spark reads a CSV file's header.
func (s *Stage) isGPUWork() bool { return s.Class != Setup && s.HasGPUOperator() }

func hasGPUScope(code *evidence.StageCode) bool {
	return code != nil && slices.ContainsFunc(code.Scopes, evidence.HasGPUName)
}

func classify(app *evidence.App) []*Stage {
	stages := make([]*Stage, len(app.Stages))
	values := make([]Stage, len(stages))
	traits := map[*evidence.StageCode]*codeTraits{nil: {}}
	for i, s := range app.Stages {
		own, known := traits[s.Code]
		if !known {
			own = traitsOf(s.Code)
			traits[s.Code] = own
		}
		stage := &values[i]
		*stage = Stage{Stage: s, Index: i, Class: classOf(s, own), traits: own}
		switch {
		case stage.Class == Library:
			stage.knownDevice = libraryDevice(app, s, own.byScopes)
			stage.Device = stage.knownDevice
		case stage.RunsOwnCode() && s.Code.Python && hadGPU(app, s):
			stage.knownDevice = plan.Unknown
			stage.Device = stage.knownDevice
		case stage.RunsOwnCode():
			stage.knownDevice = plan.CPU
		}
		stages[i] = stage
	}
	return stages
}

// hadGPU reports whether the stage ran on an executor that was scheduled a GPU, or whose record is missing.
func hadGPU(app *evidence.App, s *evidence.Stage) bool {
	return slices.ContainsFunc(s.ByExecutor, func(work evidence.ExecutorWork) bool {
		e := app.Executors[work.ID]
		return e == nil || len(e.GPUs) > 0
	})
}

func classByScopes(code *evidence.StageCode) Class {
	switch {
	case !hasGPUScope(code):
		return CPU
	case len(plan.CPUScopes(code.Scopes)) > 0:
		return Mixed
	}
	return GPU
}

func classOf(s *evidence.Stage, traits *codeTraits) Class {
	byScopes := traits.byScopes
	switch {
	case s.Code.IsLibrary() && !preparesInPython(s, byScopes):
		return Library
	case s.Code == nil || s.Job == nil:
		return Unclassified
	case infersSchema(s, traits):
		return Setup
	case s.Job.InSQL:
		return byScopes
	case strings.HasPrefix(s.Job.Description, "Listing leaf files"):
		return Setup
	case s.Code.Guessed && s.Code.Caller != evidence.MLlib:
		// It could be a barrier stage.
		return Unclassified
	case byScopes != CPU:
		// Gpu operators that feed RDD code.
		return Mixed
	}
	return RDD
}

// prepares reports whether a stage that a library started only makes the input of its training stage.
func prepares(s *evidence.Stage) bool {
	return !s.Code.Barrier && s.Job != nil && (!s.Final || s.Job.InSQL)
}

// preparesInPython is for a stage such as a UDF that computes features, of which the library's log says nothing.
func preparesInPython(s *evidence.Stage, byScopes Class) bool {
	return prepares(s) && s.Code.Python && !s.Code.Guessed && byScopes == CPU
}

// libraryDevice says where a library's stage ran, as far as its nature or its log tells.
func libraryDevice(app *evidence.App, s *evidence.Stage, byScopes Class) plan.Place {
	boostedOnGPU := app.Shows(evidence.XGBoostOnGPU)
	boostedOnCPU := app.Shows(evidence.XGBoostOnCPU)
	fitted := app.Shows(evidence.CuMLFit)
	switch caller := s.Code.Caller; {
	case prepares(s) && !s.Code.Guessed:
		if byScopes == GPU {
			return plan.GPU
		}
		return plan.CPU
	case caller == evidence.CuML && s.Code.Barrier && (s.Succeeded > 0 || fitted):
		return plan.GPU
	// With both lines there were several fits, or a silent fallback, and neither says which stage is which.
	// A stage whose graph was not read may be a barrier stage, and so the training, or may only prepare it.
	case caller == evidence.XGBoost && boostedOnGPU && !boostedOnCPU && !prepares(s):
		return plan.GPU
	case caller == evidence.XGBoost && boostedOnCPU && !boostedOnGPU:
		return plan.CPU
	}
	return plan.Unknown
}

// Times is task time by class.
type Times struct {
	// Started counts the tasks that began, and Tasks those that ended.
	Started, Tasks int
	Ended, Running map[Class]evidence.Millis
	// LibraryOn splits the Library class by device, and OwnCodeOn the stages that run the job's own code.
	LibraryOn, OwnCodeOn map[plan.Place]evidence.Millis
}

func timesOf(stages []*Stage) Times {
	t := Times{
		Ended: map[Class]evidence.Millis{}, Running: map[Class]evidence.Millis{},
		LibraryOn: map[plan.Place]evidence.Millis{}, OwnCodeOn: map[plan.Place]evidence.Millis{},
	}
	for _, s := range stages {
		t.Started += s.Started
		t.Tasks += s.Ended
		t.Ended[s.Class] += s.TaskTime
		t.Running[s.Class] += s.RunningTime
		for _, device := range []plan.Place{plan.GPU, plan.CPU, plan.Unknown} {
			if s.Class == Library {
				t.LibraryOn[device] += s.TimeOn(device)
			} else if s.RunsOwnCode() {
				t.OwnCodeOn[device] += s.TimeOn(device)
			}
		}
	}
	return t
}

// OutsideSQL is the task time on a device of libraries and of the job's own code.
func (t Times) OutsideSQL(device plan.Place) evidence.Millis {
	return t.LibraryOn[device] + t.OwnCodeOn[device]
}

// Of is the class's task time, running tasks included.
func (t Times) Of(class Class) evidence.Millis { return t.Ended[class] + t.Running[class] }

// Counted is all task time but Setup, which no GPU could take.
func (t Times) Counted() evidence.Millis {
	return t.Of(GPU) + t.Of(Mixed) + t.Of(CPU) + t.Of(Library) + t.Of(RDD) + t.Of(Unclassified)
}

// Share is the percentage that some time is of the counted time.
func (t Times) Share(some evidence.Millis) float64 {
	if some == 0 || t.Counted() == 0 {
		return 0
	}
	return 100 * float64(some) / float64(t.Counted())
}

// TimeOf adds up the stages' task time.
func TimeOf(stages []*Stage) evidence.Millis {
	var sum evidence.Millis
	for _, s := range stages {
		sum += s.Time()
	}
	return sum
}

// ScansFiles reports whether one of the stage's operators reads a table or files.
func (s *Stage) ScansFiles() bool { return s.traits.scansFiles }

func isFileScan(scope string) bool {
	return strings.Contains(scope, "Scan") && !strings.Contains(scope, "TableScan") && !strings.Contains(scope, "RDD")
}
