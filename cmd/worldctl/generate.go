package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/bindings"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/realm"
)

// maxProjectFileBytes bounds the manifest and each file that it names, as the server does.
const maxProjectFileBytes = 256 << 20

// generation holds the flags of "worldctl generate".
type generation struct {
	bindings.Options
	language, out, manifest string
	check                   bool
}

func (a *app) generateCommand() *cobra.Command {
	var g generation
	cmd := &cobra.Command{
		Use:   "generate --lang LANGUAGE --out PATH",
		Short: "Write typed bindings for the world's commands, queries, views, components, notices and tables",
		Long: "Write typed bindings for the world's commands, queries, views, components, notices and tables.\n\n" +
			"It asks the running server. With --world it needs none, and takes the stock game's rules with that\n" +
			"manifest and its scripts. It overwrites only a file that it has written.",
		Example: "  worldctl generate --lang typescript --out src/bindings.ts\n" +
			"  worldctl generate --lang csharp --out Assets/Game --players-only --world world.toml --check",
		Args: cobra.MatchAll(cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return g.checkFlags(cmd) }),
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error { return a.generate(ctx, out, g) }),
	}
	f := cmd.Flags()
	f.StringVar(&g.language, "lang", "", "the `language`: typescript, csharp or go")
	f.StringVar(&g.out, "out", "", "the `path` of the file, or of a directory for it")
	f.StringVar(&g.manifest, "world", "", "read this manifest `file`, and ask no server")
	f.StringVar(&g.Package, "package", "", "the `name` of the Go package or the C# namespace")
	f.BoolVar(&g.PlayersOnly, "players-only", false, "leave out the tables, and what only services can call")
	f.BoolVar(&g.check, "check", false, "write nothing, and exit with 1 if the file is out of date")
	return cmd
}

func (g *generation) checkFlags(cmd *cobra.Command) error {
	_, isKnown := bindings.Languages[g.language]
	switch {
	case !isKnown:
		return fmt.Errorf("--lang must be typescript, csharp or go, and is %q", g.language)
	case g.out == "":
		return errors.New("--out must name a file or a directory")
	case cmd.Flags().Changed("world") && g.manifest == "":
		return errors.New("--world is empty")
	case g.manifest != "" && cmd.Flags().Changed("server"):
		return errors.New("give --world or --server, and not both")
	case g.Package != "" && g.language == "typescript":
		return errors.New("--package is for Go and C#")
	}
	return nil
}

func (a *app) generate(ctx context.Context, out io.Writer, g generation) error {
	schema, err := a.serviceSchema(ctx, g.manifest)
	if err != nil {
		return err
	}
	language := bindings.Languages[g.language]
	file := language.File(g.out)
	g.Package = cmp.Or(g.Package, bindings.DefaultPackage(file))
	code, err := language.Generate(schema, g.Options)
	if err != nil {
		return err
	}

	isCurrent, err := bindings.IsCurrent(file, code)
	if err != nil {
		return err
	}
	outcome := "up to date"
	if !isCurrent {
		if g.check {
			return fmt.Errorf("%s is out of date: run the same command without --check", file)
		}
		if err := bindings.Save(file, code); err != nil {
			return err
		}
		outcome = "wrote"
	}
	return a.print(out, map[string]any{"file": file, "written": !isCurrent}, func(t *table) { t.row(outcome, file) })
}

// serviceSchema returns the schema of the running server, or that of the stock game with a manifest.
func (a *app) serviceSchema(ctx context.Context, manifest string) ([]byte, error) {
	if manifest == "" {
		return a.call(ctx, "GET", "/v1/schema/services", nil)
	}
	rules := (*sim.Rules)(realm.New())
	readFile := func(path string) ([]byte, error) { return cli.ReadFile(path, maxProjectFileBytes) }
	catalog, err := rules.ReadManifest(readFile, manifest)
	if err != nil {
		return nil, err
	}
	return publish.ServiceSchema(rules, catalog)
}
