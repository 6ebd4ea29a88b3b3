package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"example.com/pullet/internal/app/cli"
)

// writeManual makes the man pages and the completions from the commands themselves.
func writeManual(stage string) error {
	root := cli.Commands()
	root.DisableAutoGenTag = true
	man := filepath.Join(stage, "man")
	return errors.Join(
		os.Mkdir(man, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "pullet", Manual: "pullet"}, man),
		root.GenBashCompletionFileV2(filepath.Join(stage, "bash"), true),
		root.GenZshCompletionFile(filepath.Join(stage, "zsh")),
		root.GenFishCompletionFile(filepath.Join(stage, "fish"), true),
	)
}
