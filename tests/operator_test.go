package tests

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/testing/harness"
)

func TestOperatorWorksThroughAFollower(t *testing.T) {
	archive := t.TempDir()
	c := newCluster(t, binaries, "a", "b", "c")
	c.SetPeers("--world", harness.FlatWorldManifest(), "--archive", archive, "--archive-interval", "50ms")
	must(t, c.Start())
	node := c.followers()[0]
	admin := harness.Connect(c.Servers()...)
	defer admin.Close()
	ctl := func(args ...string) string {
		t.Helper()
		out, err := binaries.Ctl(append(args, "--data", node.Dir)...)
		must(t, err)
		return strings.TrimSpace(string(out))
	}
	p := logIn(t, admin, client.TicketRequest{Account: "mallory"}, player.Config{})
	ctl("backup", "--to", archive+"/first")

	shop, err := client.New(
		client.Config{Servers: []string{c.followers()[1].URL()}, Token: ctl("token", "create", "shop", "--role", "service")})
	must(t, err)
	defer shop.Close()
	paid, err := shop.Do(t.Context(),
		client.Tx{Ops: []client.Op{client.Mint{To: "mallory", Currency: "gold", Amount: 900}}})
	must(t, err)
	mentions(t, ctl("history", "--account", "mallory"), "by token/shop")
	ctl("token", "revoke", "shop")
	mint := client.Tx{Ops: []client.Op{client.Mint{To: "mallory", Currency: "gold", Amount: 1}}}
	if _, err := shop.Do(t.Context(), mint); !errors.Is(err, client.ErrUnauthenticated) {
		t.Errorf("a revoked token got %v", err)
	}

	ctl("broadcast", "<b>Back in five</b>")
	var said struct {
		Text string `json:"text"`
	}
	select {
	case notice := <-p.Notices():
		must(t, notice.Decode(&said))
		if notice.Name() != "worldd.broadcast" || said.Text != "<b>Back in five</b>" {
			t.Errorf("%s: %+v", notice.Name(), said)
		}
	case <-time.After(time.Minute):
		t.Fatal("the player heard nothing")
	}
	ctl("freeze", "mallory")
	must(t, harness.Await("the session to end", func() bool { return p.Err() != nil }))
	seq := fmt.Sprint(paid.Seq)
	plan := regexp.MustCompile(`--apply (\w+)`).FindStringSubmatch(ctl("revert", "--seq", seq))[1]
	mentions(t, ctl("revert", "--seq", seq, "--apply", plan), "Reverted 1 transaction")
	must(t, c.AwaitAgreement())

	// All three nodes have written to the one archive.
	last := node.Local()
	for _, n := range c.Nodes {
		must(t, n.End(syscall.SIGTERM))
	}
	dryRun := ctl("recover", "--from", "backup", "--backup", archive+"/first", "--archive", archive,
		"--until-seq", last.Seq, "--dry-run")
	mentions(t, dryRun, "hash "+last.Hash, "0 gold")
}

func TestAnUnusableArchiveStopsAStart(t *testing.T) {
	t.Parallel()
	archive := t.TempDir()
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	refusesToServe(t, 1, "--archive "+file+" cannot be used", "--archive", file)

	s := newServer(t, "data", "--archive", archive)
	must(t, s.Start())
	must(t, s.End(syscall.SIGTERM))
	timelines, _ := filepath.Glob(archive + "/*")
	if len(timelines) != 1 {
		t.Fatalf("the archive has %q", timelines)
	}
	must(t, errors.Join(os.RemoveAll(timelines[0]), os.Rename(file, timelines[0])))
	if s.Start() == nil {
		t.Fatal("it serves, and its timeline's directory is a file")
	}
	mentions(t, s.Log(), "--archive "+archive+" cannot be used", timelines[0]+": not a directory")
}
