package lint

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Request says what to lint.
type Request struct {
	// Files are paths, folders of configuration, or "-".
	Files []string
	// Documents are those that platforms have given.
	Documents []cluster.Document
	// Command is a program with its arguments.
	Command []string
	// SparkVersion is "" where it is to be taken from SPARK_HOME.
	SparkVersion string
	// Platform is a key of spark.Platforms, or "" where it is to be told from the settings.
	Platform string
	Stdin    io.Reader
	Getenv   func(string) string
}

// Input is all that was read.
type Input struct {
	Sources []evidence.Source
	// Paths are those of the files that were opened.
	Paths []string

	getenv       func(string) string
	spark, scala string
	platform     string
	file         sparkconf.File
	named        []evidence.Script
	jobs         []sparkconf.Layers
	// beside holds the files that were not named but looked for, or nil for those that could not be read.
	beside map[string]*sparkconf.File
}

const defaultsFile = "spark-defaults.conf"

var (
	yarnFiles = []string{"yarn-site.xml", "resource-types.xml"}
	// inFolder are the files that are read from a folder.
	inFolder = append([]string{defaultsFile, "spark-env.sh"}, yarnFiles...)
)

// maxJobs bounds the commands and SparkApplications of one run.
const maxJobs = 1000

// Read reads the files and the command, and the defaults that Spark would put under them.
func Read(request Request) (*Input, error) {
	in := &Input{getenv: request.Getenv, spark: request.SparkVersion, platform: request.Platform, beside: map[string]*sparkconf.File{}}
	for _, name := range request.Files {
		if err := in.readNamed(name, request.Stdin); err != nil {
			return nil, fmt.Errorf("%s: %w", name, location.Cause(err))
		}
	}
	for _, document := range request.Documents {
		if err := in.add(document.Name, bytes.NewReader(document.Text)); err != nil {
			return nil, fmt.Errorf("%s: %w", document.Name, err)
		}
	}
	if err := in.readCommand(request.Command); err != nil {
		return nil, err
	}
	if len(in.file.Jobs) <= maxJobs {
		in.readIncludes()
		in.file.Jobs = sparkconf.WithCommands(in.file.Jobs)
	}
	switch jobs := in.file.Jobs; {
	case len(jobs) > maxJobs:
		return nil, fmt.Errorf("there are %d commands, and the limit is %d", len(jobs), maxJobs)
	case jobs == nil && in.file.Defaults == nil:
		return nil, errors.New("there is no request to hold against those files; name a spark-submit line or a spark-defaults.conf too")
	case jobs == nil:
		// What is added belongs in a properties file, if there is one.
		slices.SortStableFunc(in.file.Defaults, func(a, b *sparkconf.Document) int { return -strings.Compare(string(a.Kind), string(b.Kind)) })
		in.jobs = []sparkconf.Layers{in.file.Defaults}
	}
	clusters := in.clustersOfJobs()
	for _, job := range in.file.Jobs {
		// A cluster with jobs is checked under each of them.
		if job.IsCluster && slices.Contains(slices.Collect(maps.Values(clusters)), job) {
			continue
		}
		own := append(slices.Clone(job.Under), job)
		layers := append(in.defaultsOf(own[0], clusters[job] != nil), own...)
		if cluster := clusters[job]; cluster != nil {
			layers = slices.Insert(layers, 0, cluster)
		}
		in.jobs = append(in.jobs, layers)
	}
	return in, nil
}

func (in *Input) readNamed(name string, stdin io.Reader) error {
	if name == "-" {
		return in.add("standard input", stdin)
	}
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		before := len(in.Sources)
		for _, file := range inFolder {
			if err := in.readNamed(filepath.Join(name, file), nil); err != nil && !errors.Is(err, os.ErrNotExist) {
				return fmt.Errorf("%s: %w", file, location.Cause(err))
			}
		}
		if len(in.Sources) == before {
			return errors.New("the folder has none of " + strings.Join(inFolder, ", "))
		}
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	in.Paths = append(in.Paths, name)
	return in.add(name, file)
}

func (in *Input) add(name string, text io.Reader) error {
	file, err := sparkconf.ReadFile(safetext.Printable(name), text)
	if err != nil {
		return err
	}
	in.list(name)
	in.file.Jobs = append(in.file.Jobs, file.Jobs...)
	in.file.Defaults = append(in.file.Defaults, file.Defaults...)
	in.file.Site = append(in.file.Site, file.Site...)
	if file.Script != nil {
		in.named = append(in.named, *file.Script)
	}
	return nil
}

func (in *Input) list(name string) {
	in.Sources = append(in.Sources, evidence.Source{Name: safetext.Printable(name), Kind: evidence.Configuration, Status: evidence.Complete})
}

var sparkCore = lazy.Regexp(`^spark-core_(2\.\d+)-(.+)\.jar$`)

func (in *Input) readCommand(argv []string) error {
	if argv == nil {
		return nil
	}
	// A whole line in quotes is read as a shell would.
	if len(argv) == 1 && strings.ContainsAny(argv[0], " \n") {
		if err := in.add(sparkconf.CommandLineSource, strings.NewReader(argv[0])); err != nil {
			return fmt.Errorf("the command: %w", err)
		}
	} else if command, ok := sparkconf.ParseCommand(argv); ok {
		in.list(sparkconf.CommandLineSource)
		in.file.Jobs = append(in.file.Jobs, command.Document)
	} else if jobs := sparkconf.ParsePlatformCommand(argv); jobs != nil {
		in.list(sparkconf.CommandLineSource)
		in.file.Jobs = append(in.file.Jobs, jobs...)
		return nil
	} else {
		return errors.New("after -- comes a spark-submit, pyspark, spark-shell or spark-sql command, or one of gcloud dataproc, aws emr or databricks")
	}
	// A script may be meant for another host, but a command is for this one.
	if home := in.getenv("SPARK_HOME"); home != "" && in.spark == "" {
		jars, _ := os.ReadDir(filepath.Join(home, "jars"))
		for _, jar := range jars {
			if m := sparkCore().FindStringSubmatch(jar.Name()); m != nil {
				in.scala = m[1]
				in.spark = safetext.Clean(m[2])
			}
		}
	}
	return nil
}
