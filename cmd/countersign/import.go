package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-dev/countersign/internal/admin/importer"
	"github.com/countersign-dev/countersign/internal/config"
)

func importCommand() *cobra.Command {
	return group("import", "Draft actions from another system's description", importOpenAPICommand(), importMCPCommand())
}

func importOpenAPICommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "openapi NAME --spec FILE",
		Short: "Print a file with a service and an action for each operation of an HTTP API",
		Example: `  countersign import openapi gitea --spec swagger.v1.json --by leads > teams/gitea.yaml
  countersign import openapi gitea --spec swagger.v1.json --only 'org*' --except 'DELETE *' --descriptions --reads`,
	}
	var source importer.OpenAPI
	path := importFlags(cmd, &source.Options, "operation IDs, tags or 'METHOD /path'", "each GET")
	spec := cmd.Flags().String("spec", "", "the OpenAPI 3 or Swagger 2 `FILE`, in JSON or YAML")
	cmd.Flags().StringVar(&source.URL, "url", "", "the service's `URL`; one without a path keeps the specification's path")
	cmd.Flags().StringVar(&source.Auth, "auth", "", "the specification's security `SCHEME` to use")
	cmd.Flags().StringVar(&source.TokenEnv, "token-env", "", "the `VARIABLE` that holds a bearer token, in place of a security scheme")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || *spec == "" {
			return errors.New("give one name for the service, and its specification, as in `import openapi gitea --spec swagger.json`")
		}
		if strings.Contains(*spec, "://") {
			return errors.New("--spec takes a file; download the specification first")
		}
		data, err := os.ReadFile(*spec)
		if err != nil {
			return err
		}
		source.Name, source.Path = args[0], *path
		if err := loadForImport(cmd, &source.Options, true); err != nil {
			return err
		}
		draft, err := source.Draft(*spec, data)
		if err != nil {
			return err
		}
		return printDraft(cmd, draft)
	}
	return cmd
}

func importMCPCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp NAME [--url URL | -- COMMAND...]",
		Short: "Print a file with an action for each tool of an MCP server",
		Example: `  countersign import mcp files
  countersign import mcp files --by leads -- mcp-server-filesystem /srv/docs
  countersign import mcp wiki --by leads --url https://wiki.example.com/mcp --token-env WIKI_TOKEN`,
	}
	var source importer.MCP
	path := importFlags(cmd, &source.Options, "names of tools", "each tool that the server calls read-only")
	cmd.Flags().StringVar(&source.URL, "url", "", "the `URL` of a server that is not in the configuration")
	cmd.Flags().StringVar(&source.TokenEnv, "token-env", "", "the `VARIABLE` that holds the bearer token for --url")
	cmd.Flags().StringSliceVar(&source.Env, "env", nil, "`VARIABLES` to pass to the command")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if dash := cmd.ArgsLenAtDash(); dash != 1 && (dash != -1 || len(args) != 1) {
			return errors.New("give one name for the server, and put its command, if any, after --")
		}
		source.Name, source.Command, source.Path = args[0], args[1:], *path
		isNew := source.URL != "" || len(source.Command) > 0
		if !isNew && (source.TokenEnv != "" || len(source.Env) > 0) {
			return errors.New("--env and --token-env are for a server given by its command or --url")
		}
		if err := loadForImport(cmd, &source.Options, isNew); err != nil {
			return err
		}
		draft, err := source.Draft(cmd.Context())
		if err != nil && source.Config != nil {
			return errors.Join(err, missingSecrets(source.Config, source.Name))
		} else if err != nil {
			return err
		}
		return printDraft(cmd, draft)
	}
	return cmd
}

// importFlags adds the flags of every import, and returns the configuration's path.
func importFlags(cmd *cobra.Command, o *importer.Options, labels, reads string) *string {
	cmd.Flags().StringSliceVar(&o.By, "by", nil, "the `ROLES` that approve (default: the configuration's admins)")
	cmd.Flags().StringSliceVar(&o.Filter.Only, "only", nil, "import only what matches these `PATTERNS`: "+labels+", with * for any text")
	cmd.Flags().StringSliceVar(&o.Filter.Except, "except", nil, "leave out what matches these `PATTERNS`")
	cmd.Flags().BoolVar(&o.Descriptions, "descriptions", false, "give the source's descriptions to the agent")
	cmd.Flags().BoolVar(&o.Reads, "reads", false, "mark "+reads+" as a read, which needs no approval")
	return configFlag(cmd)
}

// loadForImport finds the configuration and who approves. A source that stands alone can do
// without a configuration that loads: an agent may list actions of the file that the shell has just emptied.
func loadForImport(cmd *cobra.Command, o *importer.Options, standsAlone bool) (err error) {
	o.Config, err = config.Load(o.Path, config.Options{Lenient: true, Importing: true})
	switch {
	case err == nil, standsAlone && errors.Is(err, fs.ErrNotExist):
	case !standsAlone:
		return err
	case len(o.By) == 0:
		cmd.PrintErrf("%s does not load. To import without it, say who approves, as in --by leads.\n", o.Path)
		return err
	default:
		cmd.PrintErrf("Warning: %s does not load, so its roles and names were not checked. Run `countersign check` afterwards.\n", o.Path)
	}
	o.By, err = approvers(o.By, o.Config)
	return err
}

// printDraft keeps the notices out of the file.
func printDraft(cmd *cobra.Command, draft importer.Draft) error {
	if _, err := fmt.Fprint(cmd.OutOrStdout(), draft.Text); err != nil {
		return err
	}
	cmd.PrintErrln(strings.Join(draft.Notices, "\n"))
	return nil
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
