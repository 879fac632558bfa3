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

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/realm"
)

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init DIR",
		Short: "Write a starting project: the stock game's manifest, items, mobs and maps",
		Long: "Write a starting project: the stock game's manifest, items, mobs and maps.\n\n" +
			"It overwrites nothing. If a file of the same name differs, it writes nothing at all.",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(_ *cobra.Command, args []string) error {
			if args[0] == "" {
				return errors.New("the directory's name is empty")
			}
			return nil
		}),
		RunE: cli.Action(func(_ context.Context, out io.Writer, args []string) error {
			names, err := writeProject(realm.Files(), args[0])
			if err != nil {
				return err
			}
			file := filepath.Join(args[0], manifest.File)
			return a.print(out, map[string]any{"manifest": file, "files": names}, func(t *table) {
				t.row("wrote", fmt.Sprintf("%d files", len(names)))
				t.row("manifest", file)
				t.row("next", "change them, and give that to worldd serve --world")
			})
		}),
	}
}

// writeProject copies files into dir, and returns the paths that it wrote. It skips a file that is already there with
// the same content, so it can be run again. If one has other content, it writes nothing.
func writeProject(files fs.FS, dir string) (written []string, err error) {
	written = []string{}
	contents := map[string][]byte{}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, filepath.FromSlash(name))
		contents[path], err = fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		existing, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			written = append(written, path)
			return nil
		}
		if err == nil && !bytes.Equal(existing, contents[path]) {
			return fmt.Errorf("%s is there already, and is not the stock game's: give another directory", path)
		}
		return err
	})
	if err != nil {
		return nil, err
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
