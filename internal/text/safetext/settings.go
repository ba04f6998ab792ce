package safetext

import (
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

var (
	// textSettings take text that is known to be no secret: names, classes, paths and choices.
	textSettings = lazy.Regexp(`(?i)^spark\.(?:` + strings.Join([]string{
		`master|app\.name|plugins|serializer|jars(?:\.(?:packages|excludes|ivy))?|files|archives|submit\.(?:deployMode|pyFiles)`,
		`rapids\..*|.*\.resource\..*\.(?:amount|discoveryScript|vendor)|resources\.discoveryPlugin|worker\.resourcesFile`,
		`(?:driver|executor|yarn\.am)\.(?:cores|instances|memory\w*|host|bindAddress|(?:extra|default)(?:ClassPath|LibraryPath|JavaOptions))`,
		`task\.cpus|cores\.max|shuffle\.manager|scheduler\.mode|kryo\.(?:registrator|classesToRegister)|extraListeners|pyspark\.(?:driver\.)?python`,
		`(?:io|eventLog|sql\.\w+)\.compression\.codec|eventLog\.dir|history\.fs\.logDirectory|local\.dir|python\.(?:daemon|worker)\.module`,
		`sql\.(?:extensions|session\.timeZone|warehouse\.dir|catalogImplementation|cache\.serializer|storeAssignmentPolicy|legacy\.\w+Policy)`,
		`sql\.(?:sources\.(?:partitionOverwriteMode|useV1SourceList)|parquet\.(?:outputTimestampType|\w+RebaseModeIn\w+))`,
		`yarn\.(?:queue|tags|resourceGpuDeviceName|dist\.(?:files|jars|archives)|(?:am|executor)\.nodeLabelExpression)`,
		`kubernetes\.(?:namespace|(?:\w+\.)?container\.image(?:\.pullPolicy|\.pullSecrets)?|authenticate\.\w+\.serviceAccountName)`,
		`kubernetes\.(?:(?:\w+\.)?node\.selector\..*|\w+\.(?:podTemplateFile|pod\.name|secret(?:s|KeyRef)\..*))`,
		`(?:executorEnv|yarn\.appMasterEnv|kubernetes\.driverEnv)\.(?:TZ|LANG|LC_ALL|\w*PATH|JAVA_HOME|PYSPARK_PYTHON|(?:CUDA|NVIDIA)_VISIBLE_DEVICES|UCX_\w+|NCCL_\w+)`,
	}, "|") + `)$|^(?:user\.(?:timezone|language|country)|file\.encoding|log4j2?\.configuration(?:File)?|ai\.rapids\..*)$`)
	// These say where a secret is, or only sound like one.
	noSecret = lazy.Regexp(`(?i)credentials?\.provider(?:\.path)?|kubernetes\.\w+\.secret(?:s|KeyRef)\.|image\.pullSecrets|token-?File|tokenizer|(?:max|num|new)[_-]tokens`)

	// plainValue is a switch, a small number, a size, a duration, a day or a class.
	plainValue = lazy.Regexp(`^(?:(?i:true|false|-?\d{1,5}(?:\.\d{1,6})?(?:[kmgt]i?b?|b|ms|s|min|h|d)?)|\d{4}-\d\d-\d\d(?:T[\d:]+Z?)?|(?:com|org|io|net|ai|ml)(?:\.[a-z]\w*)+\.[A-Z]\w+)?$`)
	// Spark's own settings count bytes and rows. Elsewhere a long number can be a password.
	countSettings = lazy.Regexp(`^spark\.(?:sql|executor|driver|memory|shuffle|network|kryoserializer)\.`)
	count         = lazy.Regexp(`^\d+$`)
	// A web address is none of these: that of a webhook is its secret.
	filePath = lazy.Regexp(`^(?:(?:(?:s3[an]?|gs|hdfs|viewfs|abfss?|wasbs?|dbfs|file|local):|\.{1,2}|~|/[\w.-]+|\$\{?\w+\}?)/[\w./:@*=${}-]*` +
		`|[\w./${}-]+\.(?:jar|py|R|zip|gz|sh|sql|conf|properties|json|ya?ml|xml|csv|txt|parquet|orc|keytab|pem))$`)
	base64Text = lazy.Regexp(`^[A-Za-z\d+/]{24,}={0,2}$`)
	caseChange = lazy.Regexp(`[a-z]\d*[A-Z]|[A-Z]\d*[a-z]`)

	variablesOnly = lazy.Regexp(`^(?:"|\$(?:\w+|[@*]|\{\w+(?:\[[@*]\])?\}))+$`)
	javaProperty  = lazy.Regexp(`(-D|-javaagent:|-agentlib:|-agentpath:)([^\s=]+)=((?:"[^"]*"?|'[^']*'?)?(?:\\.|["']*[^\s"'])*)`)
)

// Setting returns the value of a configuration key for checks to read, and for a finding about that key to show. It is
// masked, and wholly so if the key names a secret. It is not shortened, as class paths and lists must stay whole.
func Setting(key, value string) string {
	if secretKey().MatchString(noSecret().ReplaceAllString(key, "")) {
		return Masked
	}
	value = strings.TrimSpace(Printable(value))
	if strings.HasSuffix(key, "JavaOptions") {
		value = JavaOptions(value)
	}
	return Mask(value)
}

// HarmlessSetting is for a key that no finding is about, or a program's option. It masks the value unless that is known
// not to be a secret.
func HarmlessSetting(key, value string) string {
	value = Setting(key, value)
	known := textSettings().MatchString(key) || countSettings().MatchString(key) && count().MatchString(value)
	if known || plainValue().MatchString(value) || filePath().MatchString(value) && !isBase64Key(value) {
		return value
	}
	return Masked
}

// JavaOptions hides the values of a JVM's properties and agents in s, but for the harmless ones.
func JavaOptions(s string) string {
	return javaProperty().ReplaceAllStringFunc(s, func(option string) string {
		m := javaProperty().FindStringSubmatch(option)
		if value := strings.Trim(m[3], `"'`); HarmlessSetting(m[2], value) == value || IsVariable(m[3]) {
			return option
		}
		return m[1] + m[2] + "=" + Masked
	})
}

// IsVariable reports whether a shell's word is made of variables alone, whose names are no secret.
func IsVariable(word string) bool { return variablesOnly().MatchString(word) }

// IsUnmasked reports whether a configuration's text has nothing in it that looks like a secret.
func IsUnmasked(text string) bool {
	text = noSecret().ReplaceAllString(text, "")
	return Mask(text) == text
}

// NamesSecret reports whether the text speaks of a password, a token or a key.
func NamesSecret(text string) bool { return secretKey().MatchString(text) }

// isBase64Key tells a Base64 key from a path. One key in 64 starts with a slash, but its letters change case more often
// than a path's.
func isBase64Key(value string) bool {
	const lettersPerChange = 9
	return base64Text().MatchString(value) && len(caseChange().FindAllString(value, -1))*lettersPerChange >= len(value)
}
