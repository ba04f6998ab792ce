package sparkconf

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNestedDocuments bounds the here-documents in one, each of which is parsed again.
const maxNestedDocuments = 8

// hereDocuments reads those of a statement, in whatever form they are.
func (s *script) hereDocuments(stmt *syntax.Stmt) {
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc == nil || s.evalLine > 0 {
			continue
		}
		target, appends := s.outputFile(stmt)
		text := s.expandDocument(redirect)
		if strings.Count(text, "<<") > maxNestedDocuments || isForeignName(target) {
			continue
		}
		file := s.readEmbedded(text, redirect.Hdoc)
		// A printed command is most likely help, and a printed cluster is for another script to read.
		if target == "" && s.onlyPrints(stmt) {
			file = File{Jobs: slices.DeleteFunc(file.Jobs, func(d *Document) bool { return !d.IsCluster && d.Kind != SparkApplication })}
		}
		for _, d := range file.Jobs {
			// Its variables have been expanded.
			d.isExcerpt = true
			s.embedded.Jobs = append(s.embedded.Jobs, d)
			if d.Kind == Code {
				s.writesSettings = d.Origin
			}
		}
		for _, d := range file.Defaults {
			s.addDefaults(d, path.Base(target), appends)
		}
	}
}

const maxEmbedded = 1000

// readEmbedded returns nothing for what is no configuration, as most such texts are not.
func (s *script) readEmbedded(text string, at syntax.Node) File {
	s.embeddedCount++
	if s.embeddedCount > maxEmbedded {
		s.err = fmt.Errorf("it writes more than the limit of %d here-documents and lines of settings", maxEmbedded)
		return File{}
	}
	file, err := parseEmbedded(s.name, text, s.at(at).Line)
	if err != nil && startsAsTree().MatchString(text) && namesSettings().MatchString(text) {
		d := &Document{Kind: SettingsMap, Origin: s.at(at)}
		d.markUnread("A here-document with settings is not valid JSON or YAML, and was not read", d.Origin)
		return File{Jobs: []*Document{d}}
	}
	return file
}

// echoedSettings reads what echo adds to one of Spark's own files.
func (s *script) echoedSettings(stmt *syntax.Stmt) {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) != 2 || call.Args[0].Lit() != "echo" || s.evalLine > 0 {
		return
	}
	target, _ := s.outputFile(stmt)
	name := path.Base(target)
	switch {
	case name != "spark-defaults.conf" && name != "spark-env.sh":
	case s.branchDepth > 0:
		s.writesSettings = s.at(stmt)
	default:
		text, _ := s.expandAssignment(word{}, call.Args[1])
		// An echo of an echo would be parsed again and again.
		if strings.Contains(text.value, "echo") {
			return
		}
		for _, d := range s.readEmbedded(text.value, stmt).Defaults {
			s.addDefaults(d, name, true)
		}
	}
}

// addDefaults takes a file that the script writes for its jobs' defaults, if it is sure to be that.
func (s *script) addDefaults(d *Document, file string, appends bool) {
	if !slices.ContainsFunc(d.entries, func(e entry) bool { return e.Key != "" }) {
		return
	}
	if d.Kind == WorkerOptions {
		s.embedded.Defaults = append(s.embedded.Defaults, d)
		return
	}
	d.isExcerpt = true
	if i := slices.IndexFunc(d.entries, func(e entry) bool { return strings.Contains(e.Key, "$") }); i >= 0 {
		d.markUnread("A variable may hold more settings", d.entries[i].Origin)
	}
	if appends {
		d.markUnread("The file that is added to may have more settings", d.Origin)
	}
	if file == "spark-defaults.conf" && s.branchDepth == 0 {
		s.embedded.Defaults = append(s.embedded.Defaults, d)
		return
	}
	d.markUnread(elsewhere, d.Origin)
	s.embedded.Jobs = append(s.embedded.Jobs, d)
	if file == "spark-defaults.conf" {
		s.writesSettings = d.Origin
	}
}

// outputFile returns the file to which a statement writes, or "".
func (s *script) outputFile(stmt *syntax.Stmt) (file string, appends bool) {
	var words []word
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		words = s.arguments(call, &Document{})
	}
	if tee := slices.IndexFunc(words, func(w word) bool { return w.value == "tee" }); tee >= 0 {
		return words[len(words)-1].value, slices.ContainsFunc(words, func(w word) bool { return w.value == "-a" })
	}
	for _, redirect := range stmt.Redirs {
		if redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut {
			target, _ := s.expandAssignment(word{}, redirect.Word)
			return target.value, redirect.Op == syntax.AppOut
		}
	}
	return "", false
}

// onlyPrints is true of a script's help, and of a block of comments.
func (s *script) onlyPrints(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return stmt.Cmd == nil
	}
	name := call.Args[0].Lit()
	return name == ":" || name == "true" || name == "cat" && !s.captured[stmt]
}

var documentEscapes = strings.NewReplacer(`\$`, "$", `\\`, `\`, "\\`", "`")

// expandDocument puts in the variables that are known, and keeps the lines as they are.
func (s *script) expandDocument(redirect *syntax.Redirect) string {
	isLiteral := strings.ContainsAny(s.source(redirect.Word), `"'\`)
	var text strings.Builder
	for _, part := range redirect.Hdoc.Parts {
		switch literal, ok := part.(*syntax.Lit); {
		case ok && isLiteral:
			text.WriteString(literal.Value)
		case ok:
			text.WriteString(documentEscapes.Replace(literal.Value))
		default:
			value, _ := s.expandAssignment(word{}, &syntax.Word{Parts: []syntax.WordPart{part}})
			// The quotes in a command would end the string that its output goes into.
			if _, isCommand := part.(*syntax.CmdSubst); isCommand && value.unresolved && strings.ContainsAny(value.value, `"'`) && !strings.Contains(value.value, "\n") {
				value.value = "$(...)"
			}
			text.WriteString(value.value)
		}
	}
	return decodePlaceholders.Replace(text.String())
}
