package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/config"
)

func importCommand() *cobra.Command {
	return group("import", "Draft actions from another system's description", importMCPCommand())
}

func importMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp NAME [--url URL | -- COMMAND...]",
		Short: "Print an action for each tool of an MCP server, all needing approval",
		Example: `  countersign import mcp files
  countersign import mcp files --by leads -- mcp-server-filesystem /srv/docs
  countersign import mcp wiki --by leads --url https://wiki.example.com/mcp --token-env WIKI_TOKEN`,
	}
	path := configFlag(cmd)
	var draft config.MCPImport
	cmd.Flags().StringSliceVar(&draft.By, "by", nil, "the `ROLES` that approve (default: the configuration's admins)")
	cmd.Flags().StringVar(&draft.URL, "url", "", "the `URL` of a server that is not in the configuration")
	cmd.Flags().StringVar(&draft.TokenEnv, "token-env", "", "the `VARIABLE` that holds the bearer token for --url")
	cmd.Flags().StringSliceVar(&draft.Env, "env", nil, "`VARIABLES` to pass to the command")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash != -1 || len(args) != 1) {
			return errors.New("give one name for the server, and put its command, if any, after --")
		}
		draft.Server, draft.Command, draft.Path = args[0], args[1:], *path
		isNew := draft.URL != "" || len(draft.Command) > 0
		if !isNew && (draft.TokenEnv != "" || len(draft.Env) > 0) {
			return errors.New("--env and --token-env are for a server given by its command or --url")
		}
		var err error
		draft.Config, err = config.Load(*path, config.Options{Lenient: true})
		if err != nil && (!isNew || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		if draft.By, err = approvers(draft.By, draft.Config); err != nil {
			return err
		}
		text, err := draft.Draft(cmd.Context())
		if err != nil && draft.Config != nil {
			return errors.Join(err, missingSecrets(draft.Config, draft.Server))
		} else if err != nil {
			return err
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), text)
		return err
	}
	return cmd
}

// missingSecrets returns what the lenient load let pass about a server.
func missingSecrets(cfg *config.Config, server string) (err error) {
	for _, warning := range cfg.Warnings {
		if strings.HasPrefix(warning.Message, "mcp_servers."+server+".") {
			err = errors.Join(err, errors.New(warning.String()))
		}
	}
	return err
}

func approvers(roles []string, cfg *config.Config) ([]string, error) {
	if cfg != nil {
		for _, role := range roles {
			if _, known := cfg.Roles[role]; !known {
				return nil, fmt.Errorf("%s has no role %q", cfg.Path, role)
			}
		}
		if len(roles) == 0 {
			roles = cfg.Admins
		}
	}
	if len(roles) == 0 {
		return nil, errors.New("say who approves, as in --by leads")
	}
	return roles, nil
}
