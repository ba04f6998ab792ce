package spark

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// startupKeys are the SparkContext's own, those that Spark SQL calls static, and those by which the plugin sets an
// executor up. The list has only what bears on GPU jobs.
var startupKeys = lazy.Regexp(`^spark\.(?:` + strings.Join([]string{
	`plugins|master|jars(?:\.packages)?|serializer|kryo\.registrator|shuffle\.manager|cores\.max|locality\.wait|dynamicAllocation\.\w+`,
	`(?:driver|executor)\.(?:cores|instances|memory\w*|extra(?:ClassPath|LibraryPath|JavaOptions))`,
	`(?:driver|executor|task)\.resource\..+|task\.cpus|sql\.(?:extensions|cache\.serializer)|python\.daemon\.module`,
	`rapids\.memory\.(?:gpu\.(?:(?:alloc|minAlloc|maxAlloc)Fraction|pool|reserve)|pinnedPool\.size|host\.(?:spillStorageSize|offHeapLimit\.\w+))`,
	`rapids\.(?:gpu\.resourceName|shuffle\.mode|shims-provider-override)`,
}, "|") + `)$`)

// IsReadAtStart reports whether a key is known to count only if it is set before the application starts.
func IsReadAtStart(key string) bool { return startupKeys().MatchString(key) }
