package intake

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

var (
	pythonCallSite = lazy.Regexp(`^(\w+) at (.+\.py):(\d{1,9})$`)
	// These are the files of Python, of installed packages, of PySpark and py4j, and of a notebook's cells.
	// A user's own folder can be named pyspark too.
	pythonLibrary = lazy.Regexp(`(?i)(?:^|/)(?:lib(?:64)?/python\d[\d.]*t?|(?:site|dist)-packages|pyspark\.zip|py4j|\.?ipykernel(?:_\d+)?|` +
		`pyspark/(?:sql|core|ml|mllib|pandas|streaming))/|(?:^|/)pyspark/(?:rdd|context|shell|util)\.py$`)
	// A frame can start with its class loader and its module, as in "java.base/java.lang.Thread.run(Thread.java:840)".
	jvmFrame = lazy.Regexp(`^(?:\S*/)?([^\s/(]+)\.([^\s.(]+)\((.*)\)$`)
	jvmPlace = lazy.Regexp(`^([^/\\:]+\.(?:scala|java|kt|groovy)):(\d{1,9})$`)
)

// jvmLibraries are the packages of the JDK, of Spark, and of what runs on it or calls it for the user.
var jvmLibraries = []string{
	"java.", "javax.", "jdk.", "sun.", "com.sun.", "scala.", "kotlin.", "py4j.", "org.apache.", "org.sparkproject.", "sparklyr.",
	"com.nvidia.spark.", "ai.rapids.", "ml.dmlc.", "io.delta.", "io.grpc.", "io.netty.", "org.graphframes.", "com.johnsnowlabs.",
	"com.databricks.", "com.google.", "com.amazon.", "com.amazonaws.", "com.microsoft.", "org.scalatest.", "org.junit.",
	"breeze.", "com.datastax.", "com.mongodb.", "net.snowflake.", "org.elasticsearch.", "io.openlineage.",
}

// CallSite finds the user's line in what Spark records of an action: a name such as "collect at /jobs/etl.py:12", and
// the JVM's stack. The name of a JVM's call site has no package, so only the stack tells whose code it is.
func (in *Intake) CallSite(name, stack string) evidence.CallSite {
	if stack == "" && !strings.Contains(name, ".py:") {
		return evidence.CallSite{}
	}
	return in.callSites.of(maphash.Comparable(seed, [...]string{name, stack}), func() evidence.CallSite { return in.findCallSite(name, stack) })
}

func (in *Intake) findCallSite(name, stack string) evidence.CallSite {
	site := pythonSite(name)
	if !site.Known() {
		site = jvmSite(stack)
	}
	if !site.Known() {
		return evidence.CallSite{}
	}
	site.Function = in.Text(site.Function)
	site.File = in.Text(site.File)
	return site
}

func pythonSite(name string) evidence.CallSite {
	if !strings.Contains(name, ".py:") {
		return evidence.CallSite{}
	}
	m := pythonCallSite().FindStringSubmatch(name)
	if m == nil {
		return evidence.CallSite{}
	}
	file := strings.ReplaceAll(m[2], `\`, "/")
	// PySpark gives a whole path, or one with no space in it. Anything else is a description that only looks like one.
	isPath := strings.HasPrefix(file, "/") || strings.Index(file, ":/") == 1 || !strings.Contains(file, " ")
	if !isPath || pythonLibrary().MatchString(file) {
		return evidence.CallSite{}
	}
	line, _ := strconv.Atoi(m[3]) // The pattern admits only digits.
	return evidence.CallSite{Function: m[1], File: file, Line: line}
}

// jvmSite returns the innermost frame that is no library's.
func jvmSite(stack string) evidence.CallSite {
	called := ""
	for frame := range strings.Lines(stack) {
		frame = strings.TrimSpace(frame)
		if isLibraryFrame(frame) {
			called = frame
			continue
		}
		own := jvmFrame().FindStringSubmatch(frame)
		library := jvmFrame().FindStringSubmatch(called)
		if own == nil || library == nil {
			break
		}
		// A shell's lines have no file.
		place := jvmPlace().FindStringSubmatch(own[3])
		if place == nil {
			break
		}
		folders := strings.ReplaceAll(own[1][:strings.LastIndex(own[1], ".")+1], ".", "/")
		line, _ := strconv.Atoi(place[2]) // The pattern admits only digits.
		return evidence.CallSite{Function: library[2], File: folders + place[1], Line: line}
	}
	return evidence.CallSite{}
}

func isLibraryFrame(frame string) bool {
	method, _, _ := strings.Cut(frame, "(")
	method = method[strings.LastIndex(method, "/")+1:]
	return slices.ContainsFunc(jvmLibraries, func(prefix string) bool { return strings.HasPrefix(method, prefix) })
}
