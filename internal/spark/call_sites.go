package spark

import "github.com/gpudoctor/gpudoctor/internal/text/lazy"

// Spark has no line for what PySpark calls by reflection, and describes it as "count at NativeMethodAccessorImpl.java:0".
var reflectedCall = lazy.Regexp(`^(\w+) at (?:\w+AccessorImpl\.java|DirectMethodHandleAccessor\.java|<unknown>):\d+$`)

// ShownCall is the name of a query or a stage for people to read: without a place that is only Java's reflection.
func ShownCall(name string) string {
	return reflectedCall().ReplaceAllString(name, "$1")
}
