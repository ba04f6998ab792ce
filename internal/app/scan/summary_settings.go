package scan

import (
	"fmt"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fleet"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// startSettings has those that can change how a job runs.
func startSettings(conf *evidence.Conf) string {
	values := map[string]string{}
	for _, key := range conf.Keys("spark.") {
		if spark.ShapesRun(key) && !strings.Contains(key, "=") {
			values[key] = conf.Get(key)
		}
	}
	return settingLines(values)
}

// sessionSettings has the last value of those that the program set itself, as far as the evidence keeps them.
func sessionSettings(queries []*evidence.Query) string {
	values := map[string]string{}
	before := &evidence.Query{}
	for _, q := range queries {
		if q.Session == before.Session && q.Enabled == before.Enabled {
			continue
		}
		before = q
		session := q.Session.Value()
		set := maps.Collect(settingsIn(string(session.Switches)))
		set["spark.sql.ansi.enabled"] = session.ANSI
		set["spark.sql.session.timeZone"] = session.Zone
		if q.Enabled != evidence.Unchanged {
			set[evidence.KeyEnabled] = strconv.FormatBool(q.Enabled == evidence.On)
		}
		maps.DeleteFunc(set, func(_, value string) bool { return value == "" })
		maps.Copy(values, set)
	}
	return settingLines(values)
}

// settingLines writes a line of KEY=VALUE for each. One text is far quicker to load than a map.
func settingLines(values map[string]string) string {
	const longest = 200
	var lines strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		value := values[key]
		if strings.HasSuffix(key, "JavaOptions") {
			value = spark.WithoutOwnJavaOptions(value)
		}
		value = safetext.HarmlessSetting(key, value)
		// A list with the plugin's classes stays whole, as a fix gives the rest of it.
		if len(value) > longest && !slices.ContainsFunc(strings.Split(value, ","), isPluginsClass) {
			// The sum keeps a change in the rest from going unseen.
			value = fleet.WithoutDates(value)
			value = fmt.Sprintf("%s (sum %d)", human.Shorten(value, longest), crc32.ChecksumIEEE([]byte(value))%1000)
		}
		if value != "" {
			lines.WriteString(key + "=" + value + "\n")
		}
	}
	return lines.String()
}

func settingsIn(lines string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for line := range strings.SplitSeq(lines, "\n") {
			if key, value, ok := strings.Cut(line, "="); ok && !yield(key, value) {
				return
			}
		}
	}
}
