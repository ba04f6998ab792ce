package sample

// The names of the agent's series that are read back from Prometheus. They are as public as the recording's fields.
const (
	executorSeries = "gpudoctor_executor_"
	SeenSeconds    = executorSeries + "seen_seconds_total"
	KnownSeconds   = executorSeries + "sampled_seconds_total"
	ActiveSeconds  = executorSeries + "active_seconds_total"
	SpinSeconds    = executorSeries + "spinning_seconds_total"
	BusySeconds    = executorSeries + "busy_seconds_total"
	ExecutorLoad   = executorSeries + "utilization_ratio"
	ExecutorMemory = executorSeries + "memory_bytes"
	HolderMemory   = "gpudoctor_holder_memory_bytes"
	GPUInfo        = "gpudoctor_gpu_info"
	FaultSeconds   = "gpudoctor_gpu_fault_seconds_total"
	GPUMemory      = "gpudoctor_gpu_memory_total_bytes"
	GPUFreeMemory  = "gpudoctor_gpu_memory_free_bytes"
	GPULoad        = "gpudoctor_gpu_utilization_ratio"
	GPUPower       = "gpudoctor_gpu_power_watts"
	GPUHeat        = "gpudoctor_gpu_temperature_celsius"
)

// Path is where an agent serves its recent ticks.
const Path = "/v1/samples"
