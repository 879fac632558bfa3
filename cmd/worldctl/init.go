package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/realm"
)

func (a *app) initCommand() *cobra.Command {
	var withRules, onlyTypes bool
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Write a starting project: the stock game's manifest, items, mobs and maps",
		Long: "Write a starting project: the stock game's manifest, items, mobs and maps.\n\n" +
			"Without --types, it overwrites nothing. If a file of the same name differs, it writes nothing at all.",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			if args[0] == "" {
				return errors.New("the directory's name is empty")
			}
			return nil
		}),
		RunE: cli.Action(func(_ context.Context, out io.Writer, args []string) error {
			if onlyTypes {
				return a.initTypes(out, args[0])
			}
			return a.initProject(out, args[0], withRules)
		}),
	}
	cmd.Flags().BoolVar(&withRules, "rules", false, "add rules in TypeScript, with a test and the types for editors")
	cmd.Flags().BoolVar(&onlyTypes, "types", false,
		"write only the types for editors, in place of older ones, and a tsconfig.json if there is none")
	cmd.MarkFlagsMutuallyExclusive("rules", "types")
	return cmd
}

func (a *app) initProject(out io.Writer, dir string, withRules bool) error {
	files, err := readTree(realm.Files(), ".")
	next := "change them, and give that to worldd serve --world"
	if err == nil && withRules {
		err = addRules(files)
		next = "in that directory, run worldctl test, and then worldd serve --world world.toml --watch"
	}
	if err != nil {
		return err
	}
	names, err := writeProject(files, dir)
	if err != nil {
		return err
	}
	file := filepath.Join(dir, manifest.File)
	return a.print(out, map[string]any{"manifest": file, "files": names}, func(t *table) {
		t.row("wrote", fmt.Sprintf("%d files", len(names)))
		t.row("manifest", file)
		t.row("next", next)
	})
}

func (a *app) initTypes(out io.Writer, dir string) error {
	names, err := writeTypes(dir)
	if err != nil {
		return err
	}
	return a.print(out, map[string]any{"files": names}, func(t *table) {
		for _, name := range names {
			t.row("wrote", name)
		}
	})
}

// readTree returns the contents of the files in and below a folder, by their paths from there.
func readTree(tree fs.FS, folder string) (map[string][]byte, error) {
	files := map[string][]byte{}
	err := fs.WalkDir(tree, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[strings.TrimPrefix(name, folder+"/")], err = fs.ReadFile(tree, name)
		}
		return err
	})
	return files, err
}

// writeProject writes files into dir, and returns the paths that it wrote. It skips a file that is already there with
// the same content, so it can be run again. If one has other content, it writes nothing.
func writeProject(files map[string][]byte, dir string) (written []string, err error) {
	written = []string{}
	contents := map[string][]byte{}
	for _, name := range sortedKeys(files) {
		path := filepath.Join(dir, filepath.FromSlash(name))
		contents[path] = files[name]
		existing, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			written = append(written, path)
		case err != nil:
			return nil, err
		case !bytes.Equal(existing, files[name]):
			return nil, fmt.Errorf("%s is there already, and is not the stock game's: give another directory", path)
		}
	}

	for _, path := range written {
		if err := writeNew(path, contents[path]); err != nil {
			return nil, err
		}
	}
	return written, nil
}

// writeNew creates a file. On failure it removes the partial file, which the next run would take for the user's.
func writeNew(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	err = errors.Join(err, f.Close())
	if err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
