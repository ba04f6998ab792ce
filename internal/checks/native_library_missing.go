package checks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/verdict"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/fix"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

var nativeLibraryMissing = failureKind{
	code:     "native-library-missing",
	title:    "A native library is missing, or does not fit the host",
	severity: warnedSeverity,
	explanation: `The plugin and libraries such as XGBoost, PyTorch and ONNX Runtime load native code. It must be built for the host's processor, its C library and its GPU, and most of it needs one major version of CUDA or cuDNN: libcublas.so.12 does not stand in for libcublas.so.11. The CUDA version in nvidia-smi is only the newest that the driver can run, and says nothing of what is installed.

A jar unpacks its native code into java.io.tmpdir, which must be writable and not mounted noexec.

TensorFlow, ONNX Runtime and PyTorch can also print a warning and go on with the CPU. That counts too.`,
	followsFrom: []string{"processor-mismatch"},
	symptoms:    loadFailures,
	describe:    describeLoadFailure,
	fromConf:    loggedLoadFailure,
}

var loadFailures = symptoms{
	{words: []string{"Could not locate native dependency "}, explain: noLibraryInPluginJar},
	{
		words:   []string{"wrong ELF class", "-bit .so on a ", "architecture word width mismatch", "Exec format error"},
		when:    func(s sighting) bool { return s.says(".so", ".dylib", ".dll") },
		explain: builtForOtherProcessor,
	},
	{words: []string{" was not found inside JAR"}, explain: notInJar},
	{words: []string{"failed to map segment from shared object"}, explain: unusableTempFolder},
	{
		words: []string{"Read-only file system", "No space left on device", "Permission denied"},
		when: func(s sighting) bool {
			return s.passedThrough("NativeDepsLoader.", "NativeLibLoader.") || s.says("Could not load cudf jni")
		},
		explain: unusableTempFolder,
	},
	{words: []string{"version `GLIBC", "version `CXXABI"}, explain: oldSystemLibrary},
	{words: missingFileWords, explain: missingFile},
	{
		words: []string{
			"no kernel image is available", "cudaErrorNoKernelImageForDevice", "CUDA_ERROR_NO_BINARY_FOR_GPU", "device kernel image is invalid",
			"cudaErrorInvalidDeviceFunction", "invalid device function", "This program was not compiled for SM", "UnsupportedCUDAError",
		},
		explain: builtForOtherGPU,
	},
	{
		words: []string{
			"PTX was compiled with an unsupported toolchain", "cudaErrorUnsupportedPtxVersion", "CUDA_ERROR_UNSUPPORTED_PTX_VERSION", "cudaErrorCallRequiresNewerDriver", "status == cudaDriverEntryPointSuccess",
			"CUDA_ERROR_INVALID_PTX", "cudaErrorInvalidPtx",
		},
		explain: oldDriver,
	},
	{
		words: []string{"driver on your system is too old", "driver version is insufficient", "cudaErrorInsufficientDriver", "forward compatibility was attempted"},
		// The plugin's own is cuda-unavailable.
		when:    func(s sighting) bool { return !s.fromPlugin() },
		explain: oldDriver,
	},
	{
		words: []string{
			"undefined symbol: ", "with link time reference", "Loaded runtime CuDNN library", "cuDNN version incompatibility", "SUBLIBRARY_VERSION_MISMATCH", "SUBLIBRARY_LOADING_FAILED",
			"compiled with different CUDA", "DNN library initialization failed", "DNN library is not found", "libdevice not found",
		},
		explain: mixedVersions,
	},
	{
		words: []string{"No OpenCL device found"},
		explain: func(s sighting) advice {
			return advice{
				message: "LightGBM found no OpenCL device",
				steps: fix.Join(
					fix.Action("Containers often lack the file that names NVIDIA's OpenCL driver. On "+s.place()+", put the line libnvidia-opencl.so.1 into /etc/OpenCL/vendors/nvidia.icd."),
					makeGPUVisible(s)),
			}
		},
	},
	{
		words: []string{
			"Failed to find CUDA shared provider", "CUDA wasn't able to be loaded", "Failed to create CUDAExecutionProvider", "Cannot dlopen some GPU libraries",
			"Failed to import CuPy", "CuPy is not correctly installed",
		},
		explain: func(s sighting) advice {
			return advice{
				message: s.thrownBySubject() + " cannot load its CUDA libraries",
				steps: fix.Join(
					fix.Action("Install the versions of CUDA and cuDNN that this release of "+s.thrownByObject()+" is built for on "+s.place()+"."),
					onLibraryPath(s)),
			}
		},
	},
	{
		words: []string{"UnsatisfiedLinkError", "XGBoost Library (", "Failed to load NCCL"},
		explain: func(s sighting) advice {
			return advice{
				message: s.thrownBySubject() + " cannot load its native code",
				steps: fix.Action("The reason is in the first error of this process, often one that it only logged: add its whole log to this check. " +
					"If there is none, two versions of the jar are on the class path."),
			}
		},
	},
}

var missingFileWords = []string{
	"cannot open shared object file", "in java.library.path", "not found in the system path", "Unable to load any of {", "Could not load library lib",
}

// describeLoadFailure looks past the gravest fault. A loader logs the reason once, and what fails later says only that
// a method is missing.
func describeLoadFailure(a *verdict.Assessment, fault *verdict.Fault) (string, fix.Steps, []evidence.Fact) {
	if i, _ := loadFailures.find(a, fault); i == len(loadFailures)-1 {
		for _, other := range a.Faults {
			if j, _ := loadFailures.find(a, other); j >= 0 && j < i {
				return loadFailures.describe(a, other)
			}
		}
	}
	return loadFailures.describe(a, fault)
}

// loggedLoadFailure is for what no task is known to have failed of.
func loggedLoadFailure(a *verdict.Assessment) []Finding {
	for _, fault := range a.Faults {
		i, s := loadFailures.find(a, fault)
		// A cluster's driver loads cuDF too, and needs none of it.
		if i < 0 || !s.fromPlugin() || !s.whileStarting() && fault.Actor != evidence.InExecutor && !isLocal(a) && !a.App.Shows(evidence.OtherProcessor) {
			continue
		}
		message, steps, facts := loadFailures.describe(a, fault)
		return newFinding(severityOfFailedStart(a), message, steps, facts...)
	}
	if s := loggedSighting(a, evidence.CuDNNAborted); s != nil {
		d := missingFile(*s)
		return newFinding(Error, d.message, d.steps, s.line)
	}
	s := loggedSighting(a, evidence.LibraryLacksCUDA)
	if s == nil {
		return nil
	}
	if file := a.App.FirstSign(evidence.CUDAFileMissing); file.Text != "" {
		s.Messages = append(s.Messages, file.Text)
	}
	i, seen := loadFailures.find(a, s.Fault)
	if i < 0 {
		return nil
	}
	d := loadFailures[i].explain(seen)
	d.message += ", and went on with the CPU"
	d.facts = append(d.facts, a.App.FirstSign(evidence.CUDAFileMissing))
	return wentOnWithCPU(s, d)
}

var bundledLibrary = regexp.MustCompile(`native dependency (\w+)/([^/]+)/(\S+)`)

func noLibraryInPluginJar(s sighting) advice {
	m := bundledLibrary.FindStringSubmatch(s.line.Text)
	switch {
	case m != nil && m[2] != "Linux":
		return advice{
			message: "The plugin has no native libraries for " + m[2],
			steps:   fix.Action("Run the executors on Linux, or on Windows in WSL 2."),
		}
	case m == nil || !hasAnyPrefix(m[3], "libcudf", "libnvcomp", "librmm"):
		return advice{
			message: "A native library is in none of the jars",
			steps:   fix.Action("Build the jar that should have it on a host with the executors' processor, and put it on the executors' class path."),
		}
	case m[1] != "aarch64" && m[1] != "amd64":
		return advice{message: "The plugin has no native libraries for " + m[1], steps: fix.Action("Run the executors on x86-64 or on ARM.")}
	}
	return advice{message: "The plugin's jar has no " + m[3] + " for " + m[1], steps: jarForProcessor(s.a, m[1] == "aarch64")}
}

var pathInJar = regexp.MustCompile(`(\S+) was not found inside JAR`)

func notInJar(s sighting) advice {
	path := "the native library for this host"
	if m := pathInJar.FindStringSubmatch(s.line.Text); m != nil {
		path = m[1]
	}
	return advice{
		message: "The jar of " + s.thrownByObject() + " lacks " + path,
		steps:   fix.Upgrade("Use a released jar that is built for the processor or the CUDA version in that path. `jar tf` lists what one has."),
	}
}

func builtForOtherProcessor(s sighting) advice {
	return advice{
		message: s.thrownBySubject() + " is built for another processor",
		steps:   fix.Upgrade("Use a build of " + s.thrownByObject() + " for the processor that `uname -m` shows on " + s.place() + "."),
	}
}

func unusableTempFolder(s sighting) advice {
	key := "spark." + s.role() + ".extraJavaOptions"
	options := strings.TrimSpace(s.conf().Get(key) + " -Djava.io.tmpdir=<folder>")
	return advice{
		message: s.thrownBySubject() + " cannot unpack or run its native code in the temporary folder",
		steps: fix.Intro("Give the JVM one that is writable, has 2 GB free and is not mounted noexec. In a pod, mount an emptyDir at /tmp. Elsewhere:",
			fix.Set(key, options)),
	}
}

var symbolVersion = regexp.MustCompile("version `((GLIBCXX|CXXABI|GLIBC)_[\\d.]+)")

func oldSystemLibrary(s sighting) advice {
	m := symbolVersion.FindStringSubmatch(s.line.Text)
	if m == nil || m[2] == "GLIBC" {
		return advice{
			message: s.thrownBySubject() + " needs a newer glibc than the host has",
			steps:   fix.Upgrade("Run it on a newer Linux or container image, or use an older release of " + s.thrownByObject() + "."),
		}
	}
	return advice{
		message: s.thrownBySubject() + " needs a libstdc++ with " + m[1] + ", and the host's is older",
		steps: fix.Intro("Install a newer one on "+s.place()+", such as conda-forge's libstdcxx-ng, and have it found first:",
			fix.Set(libraryPathKey(s), "<its folder>")),
	}
}

var missingFileName = regexp.MustCompile(`([\w+.-]+\.so[\d.]*): cannot open shared|(?:any of \{|load library |[ :]no )([\w+.-]*\w)(?:[,}]|\. | in java\.library)|(lib\w+\.so)\S* not found in`)

// missingFileIn returns the last that a message names, since a loader puts the file that needs it first. It may be "".
func missingFileIn(message string) string {
	all := missingFileName.FindAllStringSubmatch(message, -1)
	if all == nil {
		return ""
	}
	// Only one of the groups has matched.
	return strings.Join(all[len(all)-1][1:], "")
}

// failsForOtherThanCUDA reports whether cuDF's loader failed for a reason that is no part of NVIDIA's software.
func failsForOtherThanCUDA(a *verdict.Assessment, line evidence.Fact) bool {
	return slices.ContainsFunc(a.Faults, func(fault *verdict.Fault) bool {
		i, s := loadFailures.find(a, fault)
		return i >= 0 && i < len(loadFailures)-1 && quotes(fault, line) && spark.SharedObjectOf(missingFileIn(s.line.Text)).Product == ""
	})
}

func missingFile(s sighting) advice {
	file := cmp.Or(missingFileIn(s.line.Text), "a native library")
	object := spark.SharedObjectOf(file)
	d := advice{message: s.thrownBySubject() + " cannot load " + file}
	switch {
	case object.InDriver:
		d.message += ", which comes with NVIDIA's driver"
		d.steps = fix.Action("Install the driver on " + s.place() + ". A container gets the file only if it is given a GPU, by NVIDIA's container runtime.")
		if s.Actor == evidence.InDriver && !isLocal(s.a) {
			d.steps = makeGPUVisible(s)
		}
	case object.Product == "":
		d.steps = fix.Join(fix.Action("Install the package that has it on "+s.place()+"."), onLibraryPath(s))
	default:
		d.message += ", which is part of " + object.Product
		install := "Install " + object.Product + " on " + s.place() + ", or use a build of " + s.thrownByObject() + " for the version that is there."
		if object.Wheel != "" && s.inPython() {
			install += " PyPI has the file in " + object.Wheel + "."
		}
		d.steps = fix.Join(fix.Action(install), onLibraryPath(s))
	}
	return d
}

func libraryPathKey(s sighting) string { return "spark." + s.role() + ".extraLibraryPath" }

func onLibraryPath(s sighting) fix.Steps {
	path := strings.TrimPrefix(s.conf().Get(libraryPathKey(s))+":<its folder>", ":")
	return fix.Intro("If it is installed already, have it found:", fix.Set(libraryPathKey(s), path))
}

func builtForOtherGPU(s sighting) advice {
	return advice{
		message: s.thrownBySubject() + " has no code for this model of GPU",
		steps: fix.Join(
			fix.Upgrade("Use a build of "+s.thrownByObject()+" that lists the GPU's compute capability: a newer one for a new card, an older one for an old card. This prints it:"),
			fix.Command("nvidia-smi --query-gpu=name,compute_cap --format=csv")),
	}
}

func oldDriver(s sighting) advice {
	d := advice{
		message: s.thrownBySubject() + " is built for a newer CUDA than NVIDIA's driver can run",
		steps: fix.Upgrade("Upgrade the driver on " + s.place() + ": CUDA 12 needs 525, and CUDA 13 needs 580. Or use a build of " + s.thrownByObject() +
			" for the CUDA version that nvidia-smi shows."),
	}
	if s.says("nsufficient") {
		d.message += ", or the host has no such driver"
		d.steps = fix.Join(makeGPUVisible(s), fix.Intro("If there is a GPU:", d.steps))
	}
	return d
}

func mixedVersions(s sighting) advice {
	return advice{
		message: s.thrownBySubject() + " does not match the version of a native library that it loaded",
		steps: fix.Action("Install " + s.thrownByObject() + " and the libraries that it needs together, into a new environment. " +
			"Take any other CUDA or cuDNN out of LD_LIBRARY_PATH and " + libraryPathKey(s) + ", where it is found first."),
	}
}
