package evidence

import "github.com/gpudoctor/gpudoctor/internal/spark"

// Submission is a job as the platform that it was submitted to tells of it.
type Submission struct {
	// Name is the platform's for the job.
	Name string
	// Operator is nil unless the job is a SparkApplication.
	Operator *spark.Operator
	// State is "" where the platform does not say.
	State AppState
	// Exit is zero unless the platform saw how the job ended.
	Exit Exit
	// Cancelled says that it was stopped from outside, which is no failure.
	Cancelled bool
	// MachinesAreGone says that those which it ran on have been given back, whatever its log ends with.
	MachinesAreGone bool
	// Machine is the size of the machines that its executors run on.
	Machine Machine
	// LogsToCome says that it has ended, and that the platform has yet to deliver the last of its logs.
	LogsToCome bool
	// IsDelivered says that its application has ended, and that all of its log has come, though that may show no end.
	IsDelivered bool
	// Doubt is why what was read may not be all that the job did or was meant to do, or "".
	Doubt string
	// Work is nil unless the job is a run that need not be all of its application.
	Work   *SubmittedWork
	Origin Origin
}

// Machine is the size of one machine. A zero field is not known.
type Machine struct {
	// Type is the platform's name for it, as g5.4xlarge.
	Type                               string
	Cores, MemoryMB, GPUs, GPUMemoryMB int
}
