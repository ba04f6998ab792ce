package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// In roff a backslash starts an escape, and the others can be typeset as marks that a shell would not take.
var escape = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`).Replace

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// page is a command's help as a man page. Cobra's own generator reads help as Markdown, which runs its tables
// together, and leaves out the names of the flags' values.
func page(cmd *cobra.Command, date string) string {
	cmd.InitDefaultHelpFlag()
	var b strings.Builder
	fmt.Fprintf(&b, ".TH %s 1 %s gpudoctor \"User Commands\"\n.nh\n.ad l\n", strings.ToUpper(pageName(cmd)), date)
	fmt.Fprintf(&b, ".SH NAME\n%s \\- %s\n", escape(pageName(cmd)), escape(cmd.Short))
	if !cmd.IsAdditionalHelpTopicCommand() {
		fmt.Fprintf(&b, ".SH SYNOPSIS\n\\fB%s\\fR%s\n", cmd.CommandPath(), escape(arguments(cmd)))
	}
	b.WriteString(".SH DESCRIPTION\n" + paragraphs(cmp.Or(cmd.Long, cmd.Short+".")))
	if cmd.HasSubCommands() {
		b.WriteString(".SH COMMANDS\n")
		for _, sub := range cmd.Commands() {
			name := `\fB` + sub.Name() + `\fR`
			if !cmd.HasParent() {
				name = `\fB` + escape(pageName(sub)) + `\fR(1)`
			}
			fmt.Fprintf(&b, ".TP\n%s\n%s\n", name, escape(sub.Short))
		}
	}
	if cmd.Runnable() {
		b.WriteString(".SH OPTIONS\n")
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { b.WriteString(option(flag)) })
	}
	if cmd.HasExample() {
		b.WriteString(".SH EXAMPLES\n" + paragraphs(cmd.Example))
	}
	if cmd.HasParent() {
		b.WriteString(".SH SEE ALSO\n\\fBgpudoctor\\fR(1)\n")
	} else {
		b.WriteString(".SH SEE ALSO\nThe manual in \\fIshare/doc/gpudoctor\\fR, under \\fI/usr\\fR or wherever the archive was unpacked.\n")
	}
	return b.String()
}

func arguments(cmd *cobra.Command) string {
	if cmd.HasSubCommands() {
		return " COMMAND"
	}
	return strings.TrimPrefix(cmd.UseLine(), cmd.CommandPath())
}

// paragraphs lets man fill the prose, and keeps indented lines as they are.
func paragraphs(text string) string {
	var b strings.Builder
	for i, paragraph := range strings.Split(strings.Trim(text, "\n"), "\n\n") {
		if i > 0 {
			b.WriteString(".PP\n")
		}
		kept := false
		for line := range strings.SplitSeq(paragraph, "\n") {
			if indented := strings.HasPrefix(line, " "); indented != kept {
				kept = indented
				b.WriteString(map[bool]string{true: ".nf\n", false: ".fi\n"}[kept])
			}
			// Without the empty mark, a line that starts with a dot would be a request.
			b.WriteString(`\&` + escape(line) + "\n")
		}
		if kept {
			b.WriteString(".fi\n")
		}
	}
	return b.String()
}

func option(flag *pflag.Flag) string {
	if flag.Hidden {
		return ""
	}
	head := `\fB` + escape("--"+flag.Name) + `\fR`
	if flag.Shorthand != "" {
		head = `\fB\-` + flag.Shorthand + `\fR, ` + head
	}
	value, usage := pflag.UnquoteUsage(flag)
	if value != "" {
		head += ` \fI` + strings.ToUpper(value) + `\fR`
	}
	switch {
	case flag.Name == "jobs":
		// Its default would be that of the machine that builds the release.
		usage += " (default: one for each core)"
	case !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue):
		usage += " (default " + flag.DefValue + ")"
	}
	return ".TP\n" + head + "\n" + paragraphs(usage)
}
