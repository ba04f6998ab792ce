// Package sparkconf reads what users write to configure Spark: properties files, command lines, shell scripts, programs,
// notebooks, SparkApplications, platforms' clusters and jobs, and YARN's files. It runs nothing.
package sparkconf

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// MaxSize is that of the largest file that is read.
const MaxSize = 4 << 20

// ErrTooLarge is for a larger one.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB for a configuration", MaxSize>>20)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func readText(name string, in io.Reader) (string, error) {
	limit := MaxSize
	tooLarge := ErrTooLarge
	if hasJupyterName(name) {
		limit = maxNotebookSize
		tooLarge = fmt.Errorf("it is larger than the limit of %d MiB for a notebook; clear its outputs", limit>>20)
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder())), int64(limit)+1))
	if len(data) > limit {
		return "", tooLarge
	}
	return lineEnds.Replace(string(data)), err
}

// Read parses a file such as spark-defaults.conf, as Java does: ${...} is left alone.
func Read(name string, in io.Reader) (*evidence.Conf, error) {
	d, err := ReadProperties(name, in)
	if err != nil {
		return nil, err
	}
	conf := Layers{d}.Conf()
	if len(conf.Keys("spark.")) == 0 {
		return nil, errors.New("it sets no spark.* key; a properties file has lines such as `spark.plugins com.nvidia.spark.SQLPlugin`")
	}
	return conf, nil
}

// ReadProperties is Read for a file that is to be corrected, and may be empty.
func ReadProperties(name string, in io.Reader) (*Document, error) {
	text, err := readText(name, in)
	if err != nil {
		return nil, err
	}
	return parseProperties(name, text)
}

var confInFile = lazy.Regexp(`^\s*--conf\s+["']?(spark\.\S*?=.*?)["']?[\s\\]*$`)

// SetsNothing reports whether a line is blank, a comment, or has no key, like a row of equals signs. Java accepts such
// a line, but the properties library fails on it and leaks a goroutine.
func SetsNothing(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || strings.ContainsAny(line[:1], "#!=:")
}

// parseProperties hands the library one logical line at a time, as it keeps neither line numbers nor repeated keys.
func parseProperties(name, text string) (*Document, error) {
	d := &Document{Kind: Properties, Origin: evidence.Origin{Source: name}}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	lines := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		first := i
		at := evidence.Origin{Source: name, Line: i + 1}
		if SetsNothing(lines[i]) {
			d.entries = append(d.entries, entry{text: lines[i]})
			continue
		}
		if ellipsis().MatchString(strings.TrimSpace(lines[i])) {
			d.markUnread(strings.TrimSpace(lines[i])+" may stand for more settings", at)
			d.entries = append(d.entries, entry{text: lines[i]})
			continue
		}
		if m := confInFile().FindStringSubmatch(lines[i]); m != nil {
			key, value, _ := strings.Cut(m[1], "=")
			d.addMistake(evidence.OptionInFile, "--conf "+m[1], key+" "+value, at)
			d.put(key, value, at)
			continue
		}
		for i+1 < len(lines) && (len(lines[i])-len(strings.TrimRight(lines[i], `\`)))%2 == 1 {
			i++
		}
		parsed, err := loader.LoadBytes([]byte(strings.Join(lines[first:i+1], "\n") + "\n"))
		if err != nil {
			return nil, fmt.Errorf("line %d is no setting: %w", at.Line, err)
		}
		for key, value := range parsed.Map() {
			e := d.put(key, value, at)
			if i == first {
				e.text = lines[i]
			}
		}
	}
	d.dropOverridden()
	return d, nil
}

// DefaultsPath returns where spark-submit would look for spark-defaults.conf, or "".
func DefaultsPath(getenv func(string) string) string {
	if dir := getenv("SPARK_CONF_DIR"); dir != "" {
		return filepath.Join(dir, "spark-defaults.conf")
	}
	if home := getenv("SPARK_HOME"); home != "" {
		return filepath.Join(home, "conf", "spark-defaults.conf")
	}
	return ""
}
