package sparkconf

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// File is what one file holds.
type File struct {
	// Jobs are its command lines and SparkApplications, and Defaults what applies to any job.
	Jobs, Defaults []*Document
	// Site is YARN's configuration.
	Site []evidence.Setting
	// Script is nil unless the file is a discovery script.
	Script *evidence.Script
}

// errUnknownFile is for a file in which nothing configures Spark.
var errUnknownFile = errors.New("it has no spark-submit, pyspark or spark-shell line, and is no program, notebook, spark-defaults.conf, " +
	"spark-env.sh, SparkApplication, YARN configuration or discovery script")

var (
	propertyLine     = lazy.Regexp(`(?mi)^[ \t]*(?:--conf[ \t]+)?spark\.[\w./-]+(?:[ \t=:]|$)`)
	launcherLine     = lazy.Regexp(`(?m)^[^#\n]*?(?:^|[\s/"'(])(?:` + submitters + `|pyspark[23]?|` + servers + `|\$\{?\w*SPARK_SUBMIT\w*\}?)(?:\.cmd)?(?:["'\s\\\x{a0}]|$)`)
	mentionsLauncher = lazy.Regexp(submitters + `|pyspark[23]?\s+[-\\]`)
	hiddenCommand    = lazy.Regexp(`(?m)^[^#\n]*(?:` + submitters + `|bin/pyspark)[\s\\]+--`)
	printedName      = lazy.Regexp(`\\?"name\\?"\s*:\s*\\?"([\w./-]+)\\?"\s*,\s*\\?"addresses\\?"\s*:\s*(?:\[([^\]$]*)\])?`)
	// shellSyntax is a here-document, or the start of an array or a string of options.
	shellSyntax = lazy.Regexp(`(?m)^[^#\n]*<<-? *["']?[A-Za-z_]+["']?(?:$| [>|])|^[ \t]*(?:export |local |declare -a )?[A-Za-z_]\w*\+?=[("'][\s\\"']*--|^[^#\n]* \\\n\s*--conf `)
	// cmd continues a line with a caret, and PowerShell with a backquote.
	windowsLine   = lazy.Regexp(`(?mi)^@echo off|^[^#\n\x60]*(?:` + submitters + `|pyspark[23]?)(?:\.cmd)?"?[ \t](?:[^\n\x60]*[ \t])?[\^\x60][ \t]*$`)
	hadoopSetting = lazy.Regexp(`(?s)^\s*<.*<configuration`)
)

// add joins another file's content to this one's.
func (f *File) add(other File) {
	f.Jobs = append(f.Jobs, other.Jobs...)
	f.Defaults = append(f.Defaults, other.Defaults...)
	f.Site = append(f.Site, other.Site...)
	f.Script = cmp.Or(f.Script, other.Script)
}

func isData(_, text string) bool {
	return strings.Contains(text, "\x00") || strings.HasPrefix(text, `{"Event"`)
}

// isEmpty is false for Spark's own files, which may be.
func isEmpty(name, text string) bool {
	return strings.TrimSpace(text) == "" && !slices.Contains([]string{"spark-defaults.conf", "spark-env.sh"}, filepath.Base(name))
}

func isWindowsScript(_, text string) bool { return windowsLine().MatchString(text) }

func isSite(_, text string) bool {
	return hadoopSetting().MatchString(text) || strings.HasPrefix(strings.TrimSpace(text), "<configuration")
}

func isProperties(name, text string) bool {
	if filepath.Base(name) == "spark-defaults.conf" || hasOnlyComments(text) {
		return true
	}
	isScript := strings.HasPrefix(text, "#!") || platformTool().MatchString(text) || shellSyntax().MatchString(text) || launcherLine().MatchString(propertyLines().ReplaceAllString(text, ""))
	// In a text of no such name, --conf lines alone are pasted options.
	hasSettings := propertyLine().MatchString(text) && (hasPropertiesName(name) || propertyLine().MatchString(confLines().ReplaceAllString(text, "")))
	return hasSettings && !isScript && !isAboutSettings(text)
}

func readDefaults(name, text string) (File, error) {
	d, err := parseProperties(name, text)
	return File{Defaults: []*Document{d}}, err
}

// hasOnlyComments is true of what tune writes for a job that needs no setting.
func hasOnlyComments(text string) bool {
	return strings.HasPrefix(text, "# ") && !slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool { return !SetsNothing(line) })
}

var (
	propertyLines = lazy.Regexp(`(?m)^[ \t]*spark\..*$`)
	confLines     = lazy.Regexp(`(?m)^[ \t]*--conf.*$`)
)

func hasPropertiesName(name string) bool {
	return strings.HasSuffix(name, ".conf") || strings.HasSuffix(name, ".properties")
}

func readScript(name, text string) (File, error) {
	file := File{Script: discoveryScript(name, text)}
	s, err := parseScript(name, text)
	// A command is often pasted with the sentences around it, whose apostrophes are quotes to a shell.
	if s == nil && !isNamedScript(name, text) {
		if without, problem := parseScript(name, sentenceLines().ReplaceAllString(text, "")); problem == nil && without.jobs() != nil {
			s = without
			err = nil
		}
	}
	switch {
	case s == nil && file.Script != nil:
		return file, nil
	case s == nil:
		return file, whyUnread(name, text, err)
	case err != nil:
		return file, err
	}
	file.Jobs = s.jobs()
	file.Defaults = s.embedded.Defaults
	switch {
	case s.worker != nil:
		file.Defaults = append(file.Defaults, s.worker)
	case file.Jobs != nil || file.Defaults != nil:
	case filepath.Base(name) != "spark-env.sh" && hiddenCommand().MatchString(text):
		return file, cmp.Or(foreignRefusal(name, text), errors.New("its Spark command is inside a string, or is only printed; lint that command by itself"))
	case s.setsSpark || filepath.Base(name) == "spark-env.sh":
		file.Defaults = []*Document{{Kind: WorkerOptions, Origin: evidence.Origin{Source: name}}}
	case file.Script == nil:
		return file, cmp.Or(foreignRefusal(name, text), errUnknownFile)
	}
	return file, nil
}

func isNamedScript(name, text string) bool {
	return strings.HasPrefix(text, "#!") || filepath.Ext(name) == ".sh"
}

// whyUnread gives a shell's complaint only of what is likely to be a script for Spark.
func whyUnread(name, text string, syntaxError error) error {
	switch {
	case !strings.Contains(text, "SPARK_") && !strings.Contains(text, "--conf") && !mentionsLauncher().MatchString(text):
		return cmp.Or(foreignRefusal(name, text), errUnknownFile)
	case isNamedScript(name, text):
		return syntaxError
	}
	return cmp.Or(foreignRefusal(name, text), syntaxError)
}

// discoveryScript finds the JSON that a discovery script prints. It skips comments, where such scripts often have an
// example of their output.
func discoveryScript(name, text string) *evidence.Script {
	for i, line := range strings.Split(text, "\n") {
		if m := printedName().FindStringSubmatch(line); m != nil && !strings.HasPrefix(strings.TrimSpace(line), "#") {
			script := &evidence.Script{File: safetext.Clean(filepath.Base(name)), Resource: m[1], Origin: evidence.Origin{Source: name, Line: i + 1}}
			if strings.TrimSpace(m[2]) != "" {
				script.Addresses = strings.Count(m[2], ",") + 1
			}
			return script
		}
	}
	return nil
}

// readSite reads one of Hadoop's files.
func readSite(name, text string) (File, error) {
	var settings []evidence.Setting
	decoder := xml.NewDecoder(strings.NewReader(text))
	// The text has been decoded, whatever its declaration says.
	decoder.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return File{Site: settings}, nil
		} else if err != nil {
			return File{}, err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "property" {
			line, _ := decoder.InputPos()
			var property struct {
				Name  string `xml:"name"`
				Value string `xml:"value"`
			}
			if err := decoder.DecodeElement(&property, &start); err != nil {
				return File{}, err
			}
			settings = append(settings, evidence.Setting{Key: strings.TrimSpace(property.Name), Value: property.Value, Origin: evidence.Origin{Source: name, Line: line}})
		}
	}
}
