package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	shellWord  = regexp.MustCompile(`('[^']*'|"[^"]*"|\S)+`)
	shellBreak = regexp.MustCompile(`\$\(|\)|\n| \| | && `)
	loneFlag   = regexp.MustCompile(`^--([a-z-]+)( [A-Z=-]+)?$`)
)

// commandLines splits a script into the words of each command, without comments and redirections.
func commandLines(script string) (lines [][]string) {
	for _, line := range shellBreak.Split(strings.ReplaceAll(script, "\\\n", " "), -1) {
		words := shellWord.FindAllString(line, -1)
		if end := slices.IndexFunc(words, func(w string) bool { return w[0] == '#' || w[0] == '>' }); end >= 0 {
			words = words[:end]
		}
		for i, word := range words {
			words[i] = strings.Trim(word, `'"[]`)
		}
		if len(words) > 0 {
			lines = append(lines, words)
		}
	}
	return lines
}

func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	cmd.InitDefaultHelpFlag()
	for _, child := range cmd.Commands() {
		all = append(all, everyCommand(child)...)
	}
	return all
}

// parseLine does all that the program does before it runs a command. A line that is
// not whole, as in a sentence, may leave out what is required and has CAPITALS for the rest.
func parseLine(words []string, whole bool) error {
	placeholder := func(word string) bool { return !whole && word == strings.ToUpper(word) }
	if len(words) > 0 && placeholder(words[0]) {
		return nil
	}
	cmd, rest, err := rootCommand().Find(words)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	args := cmd.Flags().Args()
	switch {
	case cmd.HasSubCommands() && len(args) > 0 && !placeholder(args[0]):
		return fmt.Errorf("%s has no command %s", cmd.CommandPath(), args[0])
	case whole:
		return errors.Join(cmd.ValidateArgs(args), cmd.ValidateRequiredFlags())
	case len(args) > 0 && !cmd.HasSubCommands():
		return cmd.ValidateArgs(args)
	}
	return nil
}

func checkLine(t *testing.T, words []string, whole bool) {
	t.Helper()
	switch words[0] {
	case "countersign":
		assert.NoError(t, parseLine(words[1:], whole), "%s", words)
	case "make":
		makefile := string(contentOf(t, repository, "Makefile"))
		for _, word := range words[1:] {
			if variable, _, assigns := strings.Cut(word, "="); assigns {
				assert.True(t, strings.Contains(makefile, "$("+variable+")"), "the Makefile does not use %s", variable)
			} else {
				assert.True(t, strings.Contains(makefile, "\n"+word+":"), "the Makefile has no target %s", word)
			}
		}
	}
	for _, word := range words {
		if strings.HasPrefix(word, "./") && word != "./..." || strings.HasPrefix(word, "docs/") {
			_, err := os.Stat(filepath.Join(repository, word))
			assert.NoError(t, err)
		}
	}
}

func TestManualsCommandsExist(t *testing.T) {
	root := rootCommand()
	all := everyCommand(root)
	eachPage(t, func(t *testing.T, p page) {
		for _, words := range commandLines(strings.Join(p.blocks["sh"], "\n")) {
			checkLine(t, words, true)
		}
		for _, span := range p.spans {
			if span == "countersign audit checkpoint 1" { // the first line of what a checkpoint signs
				continue
			}
			first, _, several := strings.Cut(span, " ")
			if several && slices.ContainsFunc(root.Commands(), func(c *cobra.Command) bool { return c.Name() == first }) {
				span = "countersign " + span
			}
			for _, words := range commandLines(span) {
				checkLine(t, words, false)
			}
			if flag := loneFlag.FindStringSubmatch(span); flag != nil {
				assert.True(t, slices.ContainsFunc(all, func(c *cobra.Command) bool { return c.Flag(flag[1]) != nil }), "no command has %s", span)
			}
		}
		for _, block := range p.blocks["json"] {
			var client struct {
				MCPServers map[string]struct {
					Command string   `json:"command"`
					Args    []string `json:"args"`
				} `json:"mcpServers"`
			}
			require.NoError(t, json.Unmarshal([]byte(block), &client))
			for _, server := range client.MCPServers {
				checkLine(t, append([]string{server.Command}, server.Args...), true)
			}
		}
	})
}

func TestEveryCommandIsInTheManualAndItsExamplesParse(t *testing.T) {
	listed := readPage(t, filepath.Join(repository, "docs", "reference", "commands.md")).spans
	for _, cmd := range everyCommand(rootCommand()) {
		name := strings.TrimPrefix(cmd.CommandPath(), "countersign ")
		if !cmd.HasSubCommands() && cmd.Parent().Name() != "completion" {
			assert.True(t, slices.ContainsFunc(listed, func(span string) bool { return strings.HasPrefix(span+" ", name+" ") }), "commands.md lacks %s", name)
		}
		for _, words := range commandLines(cmd.Example) {
			checkLine(t, words, true)
		}
	}
}
