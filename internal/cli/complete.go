package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// completeValues has the shell offer what each flag takes. Left alone it offers files for all.
func completeValues(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			complete := cobra.NoFileCompletions
			switch value, usage := pflag.UnquoteUsage(flag); value {
			case "", "FILE", "JAR":
				return
			case "DIR":
				complete = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
			case "FORMAT", "SEVERITY", "VERDICT":
				complete = cobra.FixedCompletions(choicesIn(usage), cobra.ShellCompDirectiveNoFileComp)
			}
			// It fails only for a flag that is missing or has been given one.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete)
		})
	}
}

// choicesIn reads the list that ends a flag's help, as in "FORMAT of the report: text, json or html".
func choicesIn(usage string) (choices []string) {
	_, list, _ := strings.Cut(usage, ": ")
	for item := range strings.SplitSeq(strings.ReplaceAll(list, " or ", ", "), ", ") {
		choice, _, _ := strings.Cut(item, " ")
		choices = append(choices, choice)
	}
	return choices
}
