package main

import "github.com/spf13/cobra"

// addCompletions has shells offer YAML files for --config, and no files to a command
// that takes no arguments. Cobra's own `completion` command writes the scripts.
func addCompletions(cmd *cobra.Command) {
	if cmd.Flags().Lookup("config") != nil {
		_ = cmd.MarkFlagFilename("config", "yaml", "yml") // fails only without the flag
	}
	if cmd.Args != nil && cmd.Args(cmd, []string{"x"}) != nil && cmd.Args(cmd, nil) == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}

// addCompletionCommand makes Cobra's command behave as a [group], or a misspelt shell
// would leave a page of help in someone's completion script.
func addCompletionCommand(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"}) // it has just been added
	cmd.RunE = showHelp
}
