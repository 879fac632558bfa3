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
		Long: "Write the world as of one seq to a new file, with the hibernated accounts that Postgres has, " +
			"while it runs.\n" +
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
			report, err := takeBackup(ctx, s.withoutTimeout(), filepath.Clean(to), allowMissing)
			if err != nil {
				return disk.ExplainFull(err)
			}
			return a.printReport(out, report, "Wrote and verified "+to)
		}),
	}
	cmd.Flags().StringVar(&to, "to", "", "the new `file`")
	cmd.Flags().BoolVar(&allowMissing, "allow-missing-blobs", false,
		"go on without the hibernated accounts that neither Postgres nor the archive has")
	return cmd
}

// checkUnused returns an error if a file exists at path.
func checkUnused(path string) error {
	_, err := os.Lstat(path)
	if err == nil {
		return fmt.Errorf("%s exists, and a backup overwrites nothing: give --to the name of a new file", path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// takeBackup downloads a backup, verifies it by a trial restore, and only then moves it to path. It works in the
// directory PATH.partial, where the next run clears away what an interrupted run has left.
func takeBackup(ctx context.Context, s *server, path string, allowMissing bool) (report recovery.Report, err error) {
	if err := checkUnused(path); err != nil {
		return report, err
	}

	fsys := disk.OS{}
	workDir := path + ".partial"
	unverified := filepath.Join(workDir, "unverified")
	trialDir := filepath.Join(workDir, "trial")
	if err := disk.MkdirAll(fsys, workDir); err != nil {
		return report, err
	}
	lock, err := fsys.Lock(workDir)
	if err != nil {
		return report, fmt.Errorf("%s: %w", workDir, err)
	}
	defer lock.Close()
	clearWorkDir := func() error { return errors.Join(os.RemoveAll(unverified), os.RemoveAll(trialDir)) }
	defer func() {
		// If this fails, the next run cleans up.
		_ = clearWorkDir()
		_ = os.Remove(workDir)
	}()

	bar := newProgress()
	defer bar.finish()
	bar.update("copying the world", 0, 0)
	route := fmt.Sprint("/v1/backup?allow_missing_blobs=", allowMissing)
	if err := cmp.Or(clearWorkDir(), download(ctx, s, route, unverified)); err != nil {
		return report, err
	}

	trial := recovery.Request{Backup: unverified, Into: trialDir, DryRun: true}
	report, err = recovery.Recover(recovery.Options{Progress: bar.update}, trial)
	if err != nil {
		return report, err
	}
	if err := checkUnused(path); err != nil {
		return report, err
	}
	return report, cmp.Or(os.Rename(unverified, path), fsys.SyncDir(filepath.Dir(path)))
}

// download writes the reply from a route to a new file, and syncs the file.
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
