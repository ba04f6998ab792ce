package sparkconf

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf/program"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// A notebook has its cells' lines in one sequence, by which they are numbered while it is read.
type notebook struct {
	name     string
	language program.Language
	// places says where each of those lines is.
	places  []place
	sources []program.Source
	// scripts are the jobs of its shell lines, and of the files that it writes.
	scripts []*Document
	// size is that of its code.
	size int
}

// maxNotebookSize is larger than that of other files, since a notebook has its pictures and results in it.
const maxNotebookSize = 64 << 20

func hasJupyterName(name string) bool { return strings.EqualFold(filepath.Ext(name), ".ipynb") }

type place struct{ line, cell int }

var (
	jupyterStart = lazy.Regexp(`\A\s*\{`)
	jupyterCell  = lazy.Regexp(`"cell_type"\s*:`)
)

func isJupyter(name, text string) bool {
	return hasJupyterName(name) || jupyterStart().MatchString(text) && jupyterCell().MatchString(text)
}

var kernels = map[string]program.Language{"": program.Python, "python": program.Python, "pyspark": program.Python, "scala": program.Scala, "java": program.Java}

func readJupyter(name, text string) (File, error) {
	if !gjson.Valid(text) {
		return File{}, errors.New("it is a notebook whose JSON is damaged or cut short")
	}
	kernel := cmp.Or(gjson.Get(text, "metadata.language_info.name").Str, gjson.Get(text, "metadata.kernelspec.language").Str)
	n := &notebook{name: name, language: kernels[strings.TrimRight(strings.ToLower(kernel), "23")]}
	at := place{line: 1}
	counted := 0
	gjson.Get(text, "cells").ForEach(func(_, cell gjson.Result) bool {
		at.cell++
		if cell.Get("cell_type").Str != "code" {
			return true
		}
		var source strings.Builder
		var places []place
		startsLine := true
		// The source is a list of lines, or one string.
		cell.Get("source").ForEach(func(_, piece gjson.Result) bool {
			if piece.Index > counted && piece.Index <= len(text) {
				at.line += strings.Count(text[counted:piece.Index], "\n")
				counted = piece.Index
			}
			for line := range strings.Lines(lineEnds.Replace(piece.Str)) {
				if startsLine {
					places = append(places, at)
				}
				source.WriteString(line)
				startsLine = strings.HasSuffix(line, "\n")
			}
			return true
		})
		n.addCell(strings.Split(source.String(), "\n")[:len(places)], places)
		return true
	})
	return n.file()
}

var (
	databricksStart = lazy.Regexp(`\A\s*(#|//|--) Databricks notebook source`)
	databricksBreak = lazy.Regexp(`^(?:#|//|--) COMMAND -+\s*$`)
	databricksTitle = lazy.Regexp(`^(?:#|//|--) (?:DBTITLE|Databricks notebook source)`)
	databricksMagic = lazy.Regexp(`^(?:#|//|--) MAGIC ?`)
)

func isDatabricksNotebook(_, text string) bool { return databricksStart().MatchString(text) }

// readDatabricks reads a notebook that was exported as source. Its cells in other languages are comments.
func readDatabricks(name, text string) (File, error) {
	comment := databricksStart().FindStringSubmatch(text)[1]
	n := &notebook{name: name, language: map[string]program.Language{"#": program.Python, "//": program.Scala}[comment]}
	var lines []string
	var places []place
	at := place{cell: 1}
	for line := range strings.SplitSeq(text, "\n") {
		at.line++
		switch {
		case databricksBreak().MatchString(line):
			n.addCell(lines, places)
			lines = nil
			places = nil
			at.cell++
		case !databricksTitle().MatchString(line):
			lines = append(lines, databricksMagic().ReplaceAllString(line, ""))
			places = append(places, at)
		}
	}
	n.addCell(lines, places)
	return n.file()
}

var (
	// Jupyter's cell magics have two signs, and Databricks' one.
	cellMagic = lazy.Regexp(`^\s*(?:%%(\w+)|%(python|scala|sh|sql|md|r|fs)\b)(.*)`)
	// cellLanguages has the magics whose cells are code. The JSON of %%configure reads as a Python dictionary.
	cellLanguages = map[string]program.Language{
		"configure": program.Python, "init_spark": program.Python, "pyspark": program.Python, "python": program.Python, "scala": program.Scala,
	}
	// wrappingMagics run their cell in the notebook's own language.
	wrappingMagics = []string{"time", "timeit", "capture", "spark", "local", "prun"}
	setStatement   = lazy.Regexp(`(?i)^\s*SET\s+spark\.[^"\\]*$`)
)

func (n *notebook) addCell(lines []string, places []place) {
	first := len(n.places) + 1
	n.places = append(n.places, places...)
	for _, line := range lines {
		n.size += len(line) + 1
	}
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 || n.size > MaxSize {
		return
	}
	language := n.language
	if m := cellMagic().FindStringSubmatch(lines[start]); m != nil {
		magic := m[1] + m[2]
		lines[start] = ""
		switch brace := strings.Index(m[3], "{"); {
		case magic == "bash", magic == "sh", magic == "script", magic == "writefile", magic == "file":
			n.addFile(strings.Join(lines, "\n"), first)
			return
		case magic == "sql":
			n.addSQL(lines, first)
			return
		case magic == "configure" && brace >= 0:
			lines[start] = m[3][brace:]
		case m[2] != "":
			lines[start] = m[3]
		}
		if !slices.Contains(wrappingMagics, magic) {
			language = cellLanguages[magic]
		}
	}
	if language != "" {
		n.takeMagics(lines, first)
		n.sources = append(n.sources, program.Source{Text: strings.Join(lines, "\n"), Language: language, Line: first})
	}
}

// addSQL reads a cell's SET statements as the calls that they stand for.
func (n *notebook) addSQL(lines []string, first int) {
	for i, line := range lines {
		if setStatement().MatchString(line) {
			n.sources = append(n.sources, program.Source{Text: `spark.sql("` + line + `")`, Language: program.Python, Line: first + i})
		}
	}
}

// addFile reads a shell's cell, or one that is written to a file. Most have nothing of Spark's.
func (n *notebook) addFile(text string, first int) {
	file, _ := parseEmbedded(n.name, text, first)
	n.scripts = append(n.scripts, file.Jobs...)
	for _, d := range file.Defaults {
		if d.Kind != WorkerOptions || d.entries != nil {
			d.markUnread(elsewhere, d.Origin)
			n.scripts = append(n.scripts, d)
		}
	}
}

var (
	shellEscape = lazy.Regexp(`^(\s*(?:\w+ *= *)?)!([^=].*)`)
	lineMagic   = lazy.Regexp(`^(\s*)%([A-Za-z]\w*)(?: +(.*))?$`)
	envMagic    = lazy.Regexp(`^(\w+)[ =]+["']?([^"\\]*?)["']?\s*$`)
	// IPython puts the value of {expression} into a shell's line.
	pythonField = lazy.Regexp(`(^|[^$])\{[^{}]+\}`)
)

// takeMagics reads a cell's ! and % lines, and leaves Python in their place.
func (n *notebook) takeMagics(lines []string, first int) {
	for i := 0; i < len(lines); i++ {
		if m := shellEscape().FindStringSubmatch(lines[i]); m != nil {
			start := i
			command := []string{m[2]}
			for strings.HasSuffix(lines[i], `\`) && i+1 < len(lines) {
				i++
				command = append(command, lines[i])
			}
			clear(lines[start : i+1])
			lines[start] = m[1] + "None"
			text := pythonField().ReplaceAllString(strings.Join(command, "\n"), "${1}"+evidence.Computed)
			if s, err := parseScript(n.name, text); err == nil {
				n.scripts = append(n.scripts, movedDown(s.jobs(), first+start)...)
			}
		} else if m := lineMagic().FindStringSubmatch(lines[i]); m != nil {
			lines[i] = m[1] + magicAsPython(m[2], m[3])
		}
	}
}

func magicAsPython(magic, argument string) string {
	if m := envMagic().FindStringSubmatch(argument); m != nil && (magic == "env" || magic == "set_env") {
		return `os.environ["` + m[1] + `"] = "` + pythonField().ReplaceAllString(m[2], "${1}"+evidence.Computed) + `"`
	}
	if magic == "time" {
		return argument
	}
	return "None"
}

func (n *notebook) file() (File, error) {
	if n.size > MaxSize {
		return File{}, ErrTooLarge
	}
	code, err := program.Read(n.sources...)
	if err != nil {
		return File{}, err
	}
	jobs := slices.Concat(codeJobs(n.name, code), n.scripts)
	if jobs == nil {
		return File{}, errNoSettings("a notebook", code)
	}
	noteLibrary(jobs, n.name, n.sources...)
	slices.SortStableFunc(jobs, byLine)
	placeOf := func(line int) place { return n.places[min(line, len(n.places))-1] }
	cells := map[int]int{}
	for _, p := range n.places {
		if cell, seen := cells[p.line]; seen && cell != p.cell {
			// The JSON is all on one line.
			p.cell = 0
		}
		cells[p.line] = p.cell
	}
	hasParts := slices.ContainsFunc(n.scripts, func(d *Document) bool { return d.Kind != CommandLine })
	for _, job := range jobs {
		if hasParts {
			job.markUnread("Another cell may have more settings", job.Origin)
		}
		for _, d := range append(slices.Clone(job.Under), job) {
			// Several jobs may lie over one document.
			if d.cells == nil {
				d.moveLines(func(line int) int { return placeOf(line).line })
				d.cells = cells
			}
		}
	}
	return File{Jobs: jobs}, nil
}
