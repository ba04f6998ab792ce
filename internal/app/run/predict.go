package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// The settings that a prediction cannot do without. Plugins 24.04 to 25.04 look at the device even in explain-only mode.
var explainOnly = [][2]string{{evidence.KeyMode, "explainOnly"}, {evidence.KeyExplain, "ALL"}, {evidence.KeySkipDeviceCheck, "true"}}

// needsGPU matches the settings, as key=value, with which Spark would wait for a GPU or fail for the lack of one. Python
// reads the same pattern.
var needsGPU = lazy.Regexp(`(?i)^(?:spark\.(?:yarn\.)?(?:executor|task|driver|am)\.resource\.(?:[^=]*gpu|(?:[^=]*/)?mig)[^=]*=` +
	`|spark\.shuffle\.manager=.*RapidsShuffleManager|spark\.resources\.discoveryPlugin=.*com\.nvidia\.)`)

func isPluginJar(text string) bool {
	_, found := evidence.FindPluginJar(text)
	return found
}

// predict makes the line one for the plugin's explain-only mode, on machines with no GPU.
func (l *submitLine) predict(s *submission, jar, scratch string, getenv func(string) string) error {
	for _, key := range slices.Sorted(maps.Keys(l.conf)) {
		if needsGPU().MatchString(key + "=" + l.conf[key]) {
			l.drop(key)
		}
	}
	l.addToList(evidence.KeyPlugins, evidence.PluginClass)
	for _, setting := range explainOnly {
		l.set(setting[0], setting[1])
	}
	if strings.HasSuffix(l.conf[spark.KeySerializer], "KryoSerializer") {
		l.addToList(evidence.KeyRegistrator, evidence.KryoRegistrator)
	}
	l.usePluginJar(jar, getenv)
	if l.inClusterMode() {
		l.logEvents("")
		return nil
	}
	l.set(evidence.KeyEventLog, "true")
	l.set(evidence.KeyEventLogDir, fileURL(s.path(eventsDir)))
	return l.logExplains(s.path(explainLog), scratch)
}

func (l *submitLine) addToList(key, item string) {
	if !evidence.ListHas(l.conf[key], item) {
		l.set(key, strings.TrimPrefix(l.conf[key]+","+item, ","))
	}
}

// usePluginJar puts the jar in the place of any that the configuration names, which may exist only in production.
func (l *submitLine) usePluginJar(jar string, getenv func(string) string) {
	lists := [][2]string{
		{spark.KeyJars, ","},
		{spark.KeyPackages, ","},
		{spark.KeyDriverClassPath, string(os.PathListSeparator)},
		{spark.KeyExecutorClassPath, string(os.PathListSeparator)},
	}
	if jar == "" {
		named := slices.ContainsFunc(lists, func(list [2]string) bool { return isPluginJar(l.conf[list[0]]) })
		installed := getenv("SPARK_HOME") != "" && slices.ContainsFunc(namesIn(filepath.Join(getenv("SPARK_HOME"), "jars")), isPluginJar)
		if !named && !installed && !isPluginJar(getenv("SPARK_DIST_CLASSPATH")) {
			l.note("found no jar of the plugin in the configuration: if Spark finds none either, name it with --plugin-jar")
		}
		return
	}
	// Spark copies what is in spark.jars for each executor, and this jar is most of a gigabyte.
	home := spark.KeyJars
	if master := l.conf[evidence.KeyMaster]; master == "" || spark.IsLocal(master) {
		home = spark.KeyDriverClassPath
	}
	for _, list := range lists {
		key := list[0]
		separator := list[1]
		items := slices.DeleteFunc(strings.Split(l.conf[key], separator), func(item string) bool { return item == "" || isPluginJar(item) || item == jar })
		if key == home {
			items = append(items, jar)
		}
		if len(items) > 0 {
			l.set(key, strings.Join(items, separator))
		} else if l.conf[key] != "" {
			l.drop(key)
		}
	}
}

var log4jOption = lazy.Regexp(`-Dlog4j2?\.configurationFile=([^\s"']+)`)

// explainAppender is merged into the job's own log4j configuration. With a level of its own the logger outlasts
// setLogLevel("ERROR"), which test suites are fond of.
const explainAppender = `appender.gpudoctor.type = File
appender.gpudoctor.name = gpudoctor
appender.gpudoctor.fileName = %s
appender.gpudoctor.layout.type = PatternLayout
appender.gpudoctor.layout.charset = UTF-8
appender.gpudoctor.layout.pattern = %%d{yy/MM/dd HH:mm:ss} %%p %%c{1}: %%m%%n
logger.gpudoctor.name = com.nvidia.spark.rapids.GpuOverrides
logger.gpudoctor.level = warn
logger.gpudoctor.additivity = false
logger.gpudoctor.appenderRef.file.ref = gpudoctor
`

// logExplains sends the explain output to a file. Spark before 3.3 has log4j 1, and leaves it on standard error.
func (l *submitLine) logExplains(file, scratch string) error {
	base := "classpath:org/apache/spark/log4j2-defaults.properties"
	if m := log4jOption().FindStringSubmatch(l.conf[spark.KeyDriverJavaOptions]); m != nil {
		base = m[1]
	} else if i := slices.IndexFunc(namesIn(l.confDir), log4jFile().MatchString); i >= 0 {
		base = filepath.Join(l.confDir, namesIn(l.confDir)[i])
	}
	added := filepath.Join(scratch, "log4j2.properties")
	l.note("sent the plugin's explain output to %s", file)
	l.setSilently(spark.KeyDriverJavaOptions, strings.TrimSpace(fmt.Sprintf(`%s "-Dlog4j2.configurationFile=%s,%s"`,
		log4jOption().ReplaceAllString(l.conf[spark.KeyDriverJavaOptions], ""), filepath.ToSlash(base), filepath.ToSlash(added))))
	return os.WriteFile(added, fmt.Appendf(nil, explainAppender, escapedForJava(filepath.ToSlash(file))), privateFile)
}

var log4jFile = lazy.Regexp(`^log4j2\.(?:properties|xml|json|ya?ml)$`)

// escapedForJava writes text for a properties file that is read as Latin-1.
func escapedForJava(text string) string {
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < 0x80 {
			escaped.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.String()
}
