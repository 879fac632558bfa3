package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/recovery"
)

func (a *app) backupCommand() *cobra.Command {
	var to string
	var allowMissing bool
	cmd := &cobra.Command{
		Use:   "backup --to PATH",
		Short: "Write the whole world to one file, and prove it by restoring it",
		Long: "Write the world as of one seq to a new file, with the hibernated accounts that Postgres has, while it runs.\n" +
			"The file gets its name only after it has been restored beside it and audited.",
		Example: "  worldctl backup --to /backups/world-$(date +%F).backup",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if _, name := filepath.Split(to); name == "" {
				return errors.New("give --to PATH, a file that does not exist yet, and not a directory")
			}
			return nil
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			s, err := a.connect()
			if err != nil {
				return err
			}
			report, err := takeBackup(ctx, s.patient(), filepath.Clean(to), allowMissing)
			if err != nil {
				return disk.Explain(err)
			}
			return a.printReport(out, report, "Wrote and verified "+to)
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "the new `file`")
	cmd.Flags().BoolVar(&allowMissing, "allow-missing-blobs", false, "go on without the hibernated accounts that neither Postgres nor the archive has")
	return cmd
}

func checkUnused(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and a backup overwrites nothing: give --to the name of a new file", path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// takeBackup works in PATH.partial, where the next run clears away what an interrupted one has left.
func takeBackup(ctx context.Context, s *server, path string, allowMissing bool) (report recovery.Report, err error) {
	work := path + ".partial"
	fsys := disk.OS{}
	file := filepath.Join(work, "unverified")
	trial := filepath.Join(work, "trial")
	if err := checkUnused(path); err != nil {
		return report, err
	} else if err := disk.MkdirAll(fsys, work); err != nil {
		return report, err
	}
	lock, err := fsys.Lock(work)
	if err != nil {
		return report, fmt.Errorf("%s: %w", work, err)
	}
	defer lock.Close()
	tidy := func() error { return errors.Join(os.RemoveAll(file), os.RemoveAll(trial)) }
	defer func() {
		_ = tidy()
		_ = os.Remove(work)
	}() // the next run would do it
	bar := newProgress()
	defer bar.finish()
	bar.update("copying the world", 0, 0)
	if err := cmp.Or(tidy(), download(ctx, s, fmt.Sprint("/v1/backup?allow_missing_blobs=", allowMissing), file)); err != nil {
		return report, err
	}
	report, err = recovery.Recover(recovery.Options{Progress: bar.update}, recovery.Request{Backup: file, Into: trial, DryRun: true})
	if err != nil {
		return report, err
	}
	if err := checkUnused(path); err != nil {
		return report, err
	}
	return report, cmp.Or(os.Rename(file, path), fsys.SyncDir(filepath.Dir(path)))
}

func download(ctx context.Context, s *server, route, path string) error {
	body, err := s.open(ctx, "GET", route, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, body)
	if err != nil {
		err = fmt.Errorf("the backup broke off, and it is safe to run this again: %w", err)
	}
	return cmp.Or(err, f.Sync(), f.Close())
}
