// Command manual writes gpudoctor's man pages and shell completions into a folder laid out like /usr/share.
// It is a program of its own, so that gpudoctor does not carry it.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/cli"
)

func main() {
	err := errors.New("usage: manual FOLDER YYYY-MM-DD")
	if len(os.Args) == 3 {
		err = write(os.Args[1], os.Args[2])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

func write(folder, date string) error {
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return err
	}
	root := cli.Commands(cli.Environment{})
	root.InitDefaultCompletionCmd()
	var errs []error
	create := func(name string) string {
		name = filepath.Join(folder, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(name), 0o755))
		return name
	}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		err := os.WriteFile(create("man/man1/"+pageName(cmd)+".1"), []byte(page(cmd, date)), 0o644)
		errs = append(errs, err)
	}
	err := errors.Join(
		root.GenBashCompletionFileV2(create("bash-completion/completions/gpudoctor"), true),
		root.GenZshCompletionFile(create("zsh/site-functions/_gpudoctor")),
		root.GenFishCompletionFile(create("fish/vendor_completions.d/gpudoctor.fish"), true),
		root.GenPowerShellCompletionFileWithDesc(create("gpudoctor/completion.ps1")),
	)
	return errors.Join(append(errs, err)...)
}
