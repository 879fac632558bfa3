package main

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/worlddb/worldd/internal/harness"
)

// operations times an operator's commands on the large world, after as many transfers as it has other events.
func (b *bench) operations() error {
	s, backup, restored := b.binaries.NewServer(b.newDir()), b.newDir(), b.newDir()
	defer func() { _, _, _ = os.RemoveAll(s.Dir), os.Remove(backup), os.RemoveAll(restored) }()
	defer s.Kill()
	c := harness.Connect(s)
	defer c.Close()
	if err := cmp.Or(s.Start(), populate(b.ctx, c, itemsEach)); err != nil {
		return err
	}
	since, account := time.Now().Format(time.RFC3339Nano), accountIDs[1]
	err := transfers(b.ctx, c, largeWorldEvents)
	header("worldctl", "Time")
	timed := func(name string, args ...string) (out string) {
		if began := time.Now(); err == nil {
			var text []byte
			text, err = b.binaries.Ctl(append(args, "--data", s.Dir)...)
			row(name, time.Since(began).Round(10*time.Millisecond))
			out = string(text)
		}
		return out
	}
	timed("backup", "backup", "--to", backup)
	timed("recover --from backup", "recover", "--from", "backup", "--backup", backup, "--into", restored)
	timed("history --account", "history", "--account", account)
	timed("history --item", "history", "--item", "1")
	timed("account --at", "account", account, "--at", since)
	plan := regexp.MustCompile(`--apply (\w+)`).FindStringSubmatch(timed("revert", "revert", "--account", account, "--since", since))
	if plan == nil {
		return cmp.Or(err, fmt.Errorf("%s has made no transfer", account))
	}
	timed("revert --apply", "revert", "--account", account, "--since", since, "--apply", plan[1])
	if info, missing := os.Stat(backup); missing == nil {
		note("the backup has %d bytes", info.Size())
	}
	return err
}
