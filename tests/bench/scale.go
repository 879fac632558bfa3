package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// figure is one measured cost, which should grow no faster than the world.
type figure struct {
	name, unit string
	value      float64
}

// scale measures the large world, and one with ten times its accounts, items, keys and history.
func (b *bench) scale() error {
	defer func(ids []string) { accountIDs = ids }(accountIDs)
	var worlds [2][]figure
	for i, times := range []int{1, 10} {
		accountIDs = nameAccounts(times * accounts)
		var err error
		worlds[i], err = b.costs(times * largeWorldEvents)
		if err != nil {
			return err
		}
	}
	header("Measure", "The large world", "Ten times", "Ratio")
	for i, one := range worlds[0] {
		ten := worlds[1][i]
		row(one.name, one, ten, fmt.Sprintf("%.1f", ten.value/one.value))
	}
	return nil
}

func (f figure) String() string { return fmt.Sprintf("%.2f %s", f.value, f.unit) }

// costRecorder collects the figures of one server. After the first error, it skips the remaining steps.
type costRecorder struct {
	*bench
	server  *harness.Server
	figures []figure
	err     error
}

func (s *costRecorder) add(name, unit string, value float64) {
	s.figures = append(s.figures, figure{name, unit, value})
	note("%s: %s", name, s.figures[len(s.figures)-1])
}

// time records how long a step takes.
func (s *costRecorder) time(name string, step func() error) {
	if s.err != nil {
		return
	}
	began := time.Now()
	s.err = step()
	s.add(name, "s", time.Since(began).Seconds())
}

// timeCtl records how long a worldctl command takes, and returns its output.
func (s *costRecorder) timeCtl(name string, args ...string) (out []byte) {
	s.time(name, func() (err error) {
		out, err = s.binaries.Ctl(append(args, "--data", s.server.Dir)...)
		return err
	})
	return out
}

// medianCtl records the median time of a worldctl command that changes nothing, and so can be repeated.
func (s *costRecorder) medianCtl(name string, args ...string) {
	var times []time.Duration
	for i := 0; i < s.runs && s.err == nil; i++ {
		began := time.Now()
		_, s.err = s.binaries.Ctl(append(args, "--data", s.server.Dir)...)
		times = append(times, time.Since(began))
	}
	if s.err == nil {
		s.add(name, "s", percentile(times, 50).Seconds())
	}
}

// memory records the server's peak resident memory.
func (s *costRecorder) memory(name string) {
	if s.err == nil {
		s.add(name, "MB", float64(memory(s.server, "VmHWM"))/1e6)
	}
}

// size records the size of a file, or of all the files under a directory.
func (s *costRecorder) size(name, path string) {
	var bytes int64
	_ = filepath.WalkDir(path, func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Stat(path); err == nil && !info.IsDir() { // a running server deletes files
			bytes += info.Size()
		}
		return nil
	})
	s.add(name, "MB", float64(bytes)/1e6)
}

// costs builds a world with this many transfers in its history, and measures an operator's tasks on it.
func (b *bench) costs(history int) ([]figure, error) {
	flags, err := b.largeFlags()
	if err != nil {
		return nil, err
	}
	server := b.binaries.NewServer(b.newDir(), flags...)
	backup := b.newDir()
	restored := b.newDir()
	defer func() {
		_ = os.RemoveAll(server.Dir)
		_ = os.Remove(backup)
		_ = os.RemoveAll(restored)
	}()
	defer server.Kill()
	c := harness.Connect(server)
	defer c.Close()

	s := &costRecorder{bench: b, server: server, err: server.Start()}
	s.time("Making the world", func() error { return b.makeLarge(c, server) })
	since := time.Now().Format(time.RFC3339Nano)
	account := accountIDs[1]
	awaitProfiles := b.profile(server, b.duration)
	s.time("The transfers", func() error { return transfers(b.ctx, c, history) })
	awaitProfiles()
	s.memory("Memory under that load")

	s.timeCtl("checkpoint", "checkpoint")
	s.size("The journal", filepath.Join(server.Dir, "journal"))
	s.time("SIGKILL to /readyz", func() error {
		server.Kill()
		return server.Start()
	})
	s.memory("Memory after the restart")

	s.timeCtl("backup", "backup", "--to", backup)
	s.size("The backup's file", backup)
	s.timeCtl("recover --from backup", "recover", "--from", "backup", "--backup", backup, "--into", restored)
	s.medianCtl("history --account", "history", "--account", account)
	s.medianCtl("history --item", "history", "--item", "1")
	s.medianCtl("account --at", "account", account, "--at", since)

	planned := s.timeCtl("revert", "revert", "--account", account, "--since", since)
	plan := regexp.MustCompile(`--apply (\w+)`).FindSubmatch(planned)
	if plan == nil {
		return nil, cmp.Or(s.err, fmt.Errorf("%s has made no transfer", account))
	}
	s.timeCtl("revert --apply", "revert", "--account", account, "--since", since, "--apply", string(plan[1]))

	want, err := c.Status(b.ctx)
	s.err = cmp.Or(s.err, err)
	s.time("recover --from checkpoint, with its audit", func() error { return b.audit(server, want) })
	return s.figures, s.err
}
