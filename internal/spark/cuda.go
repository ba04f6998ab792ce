package spark

import (
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// cudaErrorName matches the names that CUDA's runtime, its driver and its libraries give their errors.
var cudaErrorName = lazy.Regexp(`\b(?:cudaError[A-Z]\w+|CUDA_ERROR_[A-Z_]+|CU(?:BLAS|DNN|RAND|SOLVER|SPARSE)_STATUS_[A-Z_]+)`)

// cudaErrorTexts are for libraries such as PyTorch, which print an error's description and not its name.
var cudaErrorTexts = []struct{ text, name string }{
	{"an illegal memory access was encountered", "cudaErrorIllegalAddress"},
	{"an illegal instruction was encountered", "cudaErrorIllegalInstruction"},
	{"misaligned address", "cudaErrorMisalignedAddress"},
	{"unspecified launch failure", "cudaErrorLaunchFailure"},
	{"device-side assert triggered", "cudaErrorAssert"},
	{"uncorrectable ECC error", "cudaErrorECCUncorrectable"},
	{"uncorrectable NVLink error", "cudaErrorNvlinkUncorrectable"},
	{"invalid device ordinal", "cudaErrorInvalidDevice"},
	{"busy or unavailable", "cudaErrorDevicesUnavailable"},
	{"system not yet initialized", "cudaErrorSystemNotReady"},
	{"unsupported display driver / cuda driver combination", "cudaErrorSystemDriverMismatch"},
	{"the launch timed out and was terminated", "cudaErrorLaunchTimeout"},
}

var (
	lackOfMemory = []string{"cudaErrorMemoryAllocation", "CUDA_ERROR_OUT_OF_MEMORY", "_ALLOC_FAILED", "ALLOCATION_FAILED"}
	// namedBy starts the text of a CUDA error, or of one in a library that wraps it.
	namedBy = []string{"CUDA", "cuda", "Cuda", "thrust", "XGBoost"}
)

// CUDAErrorIn returns the name of the CUDA error in a message, or "" if it has none but lack of memory.
// After a fatal error every allocation fails too, so one can stand beside std::bad_alloc.
func CUDAErrorIn(message string) string {
	has := func(text string) bool { return strings.Contains(message, text) }
	if !slices.ContainsFunc(namedBy, has) && !has("_STATUS_") {
		return ""
	}
	for _, name := range cudaErrorName().FindAllString(message, -1) {
		if !slices.ContainsFunc(lackOfMemory, func(end string) bool { return strings.HasSuffix(name, end) }) {
			return name
		}
	}
	for _, row := range cudaErrorTexts {
		if has(row.text) {
			return row.name
		}
	}
	return ""
}

// A SharedObject is a native library, with what supplies it.
type SharedObject struct {
	// Product is as "CUDA 11", or "" for a file that is not NVIDIA's.
	Product string
	// Wheel is the package on PyPI that has it, where the file's name tells.
	Wheel string
	// InDriver says that it comes with NVIDIA's driver, and not with CUDA.
	InDriver bool
}

// cudaWheels has the libraries whose number is CUDA's own. Those of cuFFT, cuRAND, cuSOLVER and cuSPARSE are not.
var cudaWheels = map[string]string{
	"cudart": "cuda-runtime", "cublas": "cublas", "cublasLt": "cublas", "nvrtc": "cuda-nvrtc", "nvJitLink": "nvjitlink", "cupti": "cuda-cupti",
}

var (
	sharedObjectName = lazy.Regexp(`^lib([\w-]+)\.so(?:\.(\d+))?`)
	otherCUDAParts   = []string{"cufft", "curand", "cusolver", "cusparse", "cufile", "nvToolsExt", "nvvm", "nvjpeg"}
)

// SharedObjectOf says what supplies a file, such as libcublasLt.so.11.
func SharedObjectOf(file string) SharedObject {
	var object SharedObject
	m := sharedObjectName().FindStringSubmatch(file)
	if m == nil {
		return object
	}
	switch name, major := m[1], m[2]; {
	case name == "cuda", strings.HasPrefix(name, "nvidia-"):
		object.Product = "NVIDIA's driver"
		object.InDriver = true
	case cudaWheels[name] != "":
		object.Product = strings.TrimSpace("CUDA " + major)
		if major == "11" || major == "12" {
			object.Wheel = "nvidia-" + cudaWheels[name] + "-cu" + major
		}
	case strings.HasPrefix(name, "cudnn"):
		object.Product = strings.TrimSpace("cuDNN " + major)
	case strings.HasPrefix(name, "nvinfer"):
		object.Product = strings.TrimSpace("TensorRT " + major)
	case name == "nccl":
		object.Product = "NCCL"
	case slices.Contains(otherCUDAParts, name):
		object.Product = "the CUDA toolkit"
	}
	return object
}
