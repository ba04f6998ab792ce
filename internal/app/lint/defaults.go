package lint

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// lookFor reads a file that the user did not name, or returns nil. Only a plain file will do: a pipe could block.
func (in *Input) lookFor(path string, read func(string, io.Reader) (sparkconf.File, error)) *sparkconf.File {
	if file, tried := in.beside[path]; tried {
		return file
	}
	in.beside[path] = nil
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	in.Paths = append(in.Paths, path)
	text, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer text.Close()
	if file, err := read(safetext.Printable(path), text); err == nil {
		in.beside[path] = &file
		in.list(path)
	}
	return in.beside[path]
}

// lookNear tries a path from the working folder, and then from that of the file that names it.
func (in *Input) lookNear(path string, from evidence.Origin, read func(string, io.Reader) (sparkconf.File, error)) *sparkconf.File {
	file := in.lookFor(path, read)
	if file == nil && !filepath.IsAbs(path) {
		file = in.lookFor(filepath.Join(filepath.Dir(from.Source), path), read)
	}
	return file
}

func readProperties(name string, text io.Reader) (sparkconf.File, error) {
	d, err := sparkconf.ReadProperties(name, text)
	return sparkconf.File{Defaults: []*sparkconf.Document{d}}, err
}

const (
	propertiesFile      = "--properties-file"
	extraPropertiesFile = "--extra-properties-file"
)

// defaultsOf returns what lies under a job: the files that were named with it, and those that Spark would read.
func (in *Input) defaultsOf(job *sparkconf.Document, hasCluster bool) sparkconf.Layers {
	var worker, named, own sparkconf.Layers
	for _, d := range in.file.Defaults {
		if d.Kind == sparkconf.Properties {
			named = append(named, d)
		} else {
			worker = append(worker, d)
		}
	}
	read := func(option, path string) bool {
		d := in.propertiesAt(path, job, named)
		if d != nil {
			own = append(own, d)
		} else if path != "" {
			job.Unread = evidence.Fact{Text: safetext.Clean(option + " " + path + " could not be read here"), Origin: job.Origin}
		}
		return d != nil
	}
	path := job.Option(propertiesFile)
	hasOwn := read(propertiesFile, path)
	for _, extra := range job.Values(extraPropertiesFile) {
		read(extraPropertiesFile, extra)
	}
	// Spark reads that file in place of the defaults.
	if hasOwn && !job.Has("--load-spark-defaults") {
		return slices.Concat(worker, own)
	}
	named = slices.DeleteFunc(named, func(d *sparkconf.Document) bool {
		return slices.Contains(own, d) || filepath.Base(d.Origin.Source) != defaultsFile && in.isSomeJobsOwn(d)
	})
	runsHere := job.Kind == sparkconf.CommandLine && !hasCluster && job.Platform.Service.Title == ""
	if defaults := sparkconf.DefaultsPath(in.getenv); defaults != "" && len(named) == 0 && runsHere && (path == "" || job.Has("--load-spark-defaults")) {
		if file := in.lookFor(defaults, readProperties); file != nil {
			named = file.Defaults
		}
	}
	return slices.Concat(worker, named, own)
}

func (in *Input) isSomeJobsOwn(d *sparkconf.Document) bool {
	return slices.ContainsFunc(in.file.Jobs, func(job *sparkconf.Document) bool {
		return slices.ContainsFunc(append(job.Values(extraPropertiesFile), job.Option(propertiesFile)), func(path string) bool { return isNamed(d, path) })
	})
}

func isNamed(d *sparkconf.Document, path string) bool {
	return path != "" && filepath.Base(d.Origin.Source) == filepath.Base(path)
}

// propertiesAt returns a properties file that a job names, or nil.
func (in *Input) propertiesAt(path string, job *sparkconf.Document, named sparkconf.Layers) *sparkconf.Document {
	same := slices.DeleteFunc(slices.Clone(named), func(d *sparkconf.Document) bool { return !isNamed(d, path) })
	if len(same) != 1 && path != "" {
		if file := in.lookNear(path, job.Origin, readProperties); file != nil {
			return file.Defaults[0]
		}
	}
	if len(same) == 0 {
		return nil
	}
	return same[0]
}

// yarnSite returns YARN's configuration: the files that were named and the cluster's definition, or else the client's own.
func (in *Input) yarnSite(layers sparkconf.Layers) *evidence.Conf {
	settings := in.file.Site
	for _, d := range layers {
		settings = slices.Concat(settings, d.Site)
	}
	for _, variable := range []string{"HADOOP_CONF_DIR", "YARN_CONF_DIR"} {
		if folder := in.getenv(variable); folder != "" && settings == nil && !slices.ContainsFunc(layers, isCluster) {
			for _, name := range yarnFiles {
				if file := in.lookFor(filepath.Join(folder, name), sparkconf.ReadFile); file != nil {
					settings = append(settings, file.Site...)
				}
			}
		}
	}
	if settings == nil {
		return nil
	}
	return evidence.ConfOf(evidence.Origin{Source: settings[0].Origin.Source}, settings, evidence.Written{})
}

// scripts returns the discovery scripts that were named, and those of the job's that lie on this host.
func (in *Input) scripts(layers sparkconf.Layers) []evidence.Script {
	scripts := slices.Clone(in.named)
	c := layers.Conf()
	for _, key := range c.Keys("spark.") {
		if !strings.HasSuffix(key, ".discoveryScript") {
			continue
		}
		// YARN runs the copy that --files ships.
		path := c.Get(key)
		for shipped := range strings.SplitSeq(c.Get("spark.files"), ",") {
			shipped, alias, _ := strings.Cut(shipped, "#")
			if cmp.Or(alias, filepath.Base(shipped)) == filepath.Base(path) {
				path = strings.TrimPrefix(shipped, "file://")
			}
		}
		if file := in.lookNear(path, c.Fact(key).Origin, sparkconf.ReadFile); file != nil && file.Script != nil {
			scripts = append(scripts, *file.Script)
		}
	}
	return scripts
}
