package managed

import (
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Machine returns a machine of a type, with as much of its size as is known.
func Machine(name string) evidence.Machine {
	size := spark.MachineTypeOf(name)
	return evidence.Machine{Type: safetext.Clean(name), Cores: size.Cores, MemoryMB: size.Memory, GPUs: size.GPUs, GPUMemoryMB: size.GPUMemory}
}

// OneMachine returns the machine that executors with a GPU run on. Where there are several, it has only their names.
func OneMachine(workers []evidence.Machine) evidence.Machine {
	withGPUs := slices.DeleteFunc(slices.Clone(workers), func(m evidence.Machine) bool { return m.GPUs == 0 })
	if len(withGPUs) > 0 {
		workers = withGPUs
	}
	var distinct []evidence.Machine
	var names []string
	for _, m := range workers {
		if !slices.Contains(distinct, m) {
			distinct = append(distinct, m)
			names = append(names, m.Type)
		}
	}
	if len(distinct) == 1 {
		return distinct[0]
	}
	return evidence.Machine{Type: human.List(names, 5)}
}
