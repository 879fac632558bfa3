package tests

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/history/restorelist"
	"github.com/worlddb/worldd/internal/server/api"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/recovery"
	"github.com/worlddb/worldd/world"
)

func servedHoldings(t *testing.T, s *harness.Server) string {
	accounts := map[string]client.Account{}
	for _, id := range get[struct{ Accounts []string }](t, s, "/v1/accounts?limit=10000").Accounts {
		accounts[id] = get[client.Account](t, s, "/v1/accounts/"+id)
	}
	return nodetest.Holdings(accounts)
}

// restoreUntil serves a stopped world as it was at a seq.
func restoreUntil(t *testing.T, dir string, seq uint64, flags ...string) *harness.Server {
	s := newServer(t, "restored", flags...)
	_, err := binaries.Ctl("recover", "--from", "checkpoint", "--data", dir, "--until-seq", fmt.Sprint(seq),
		"--into", s.Dir)
	must(t, err)
	must(t, s.Start())
	return s
}

func submitList(t *testing.T, s *harness.Server, name string) {
	t.Helper()
	_, err := binaries.Ctl("tx", "--data", s.Dir, filepath.Join(s.Dir, name))
	must(t, err)
}

func TestWorldctlRepeatsARandomHistory(t *testing.T) {
	config := nodetest.Config(nil)
	config.Dir = filepath.Join(t.TempDir(), "old")
	nodetest.WithTables(&config)
	n := nodetest.Start(t, config)
	history := n.NewRandomHistory(api.New(n.Node, nodetest.AdminToken, slog.New(slog.DiscardHandler)), 1, "old")
	var cut uint64
	for step := range 400 {
		if step == 100 {
			cut = n.Seq()
		}
		history.Step()
	}
	want := nodetest.Holdings(n.Accounts())
	must(t, n.Close())

	db := pgtest.Start(t)
	s := restoreUntil(t, config.Dir, cut, "--postgres", db.URL())
	for _, name := range []string{restorelist.LeftOutFile, restorelist.DeletionsFile, restorelist.LeftOutFile} {
		submitList(t, s, name)
		if got := servedHoldings(t, s); got != want {
			t.Fatalf("after %s, got\n%s\nwant\n%s", name, got, want)
		}
	}

	// History, SQL, an export and a backup all take the repeated transactions.
	c := harness.Connect(s)
	defer c.Close()
	awaitSQL(t, db, c)
	db.ExpectState(allAccounts(t, c))
	for _, command := range [][]string{
		{"history", "--account", "old-account1"},
		{"history", "--table", "guilds", "--row", "k1"},
		{"export", "accounts", "--to", filepath.Join(t.TempDir(), "world.jsonl")},
		{"backup", "--to", filepath.Join(t.TempDir(), "world.backup")},
	} {
		_, err := binaries.Ctl(append(command, "--data", s.Dir)...)
		must(t, err)
	}
}

func TestLetterOfTheStockGameIsRepeatedWithItsTimer(t *testing.T) {
	old := newServer(t, "old")
	must(t, old.Start())
	do := func(s *harness.Server, key, ops string) {
		t.Helper()
		_, err := binaries.Ctl("tx", "--data", s.Dir, fmt.Sprintf(`{"key":%q,"ops":[%s]}`, key, ops))
		must(t, err)
	}
	do(old, "set-up", `{"op":"create_account","account":"a"},{"op":"create_account","account":"b"},
		{"op":"claim_name","account":"a","name":"Ann"},{"op":"claim_name","account":"b","name":"Bob"},
		{"op":"mint","to":"a","currency":"gold","amount":500}`)
	cut := get[client.Account](t, old, "/v1/accounts/a").Seq
	for _, key := range []string{"first", "second"} {
		do(old, key, `{"op":"call","command":"mail.send","as":"a",`+
			`"args":{"to":"Bob","subject":"Hi","money":[{"currency":"gold","amount":20}]}}`)
	}
	want := servedHoldings(t, old)
	must(t, old.End(syscall.SIGTERM))

	s := restoreUntil(t, old.Dir, cut)
	submitList(t, s, restorelist.LeftOutFile)
	if got := servedHoldings(t, s); got != want {
		t.Fatalf("got\n%s\nwant\n%s", got, want)
	}
	do(s, "claim", `{"op":"call","command":"mail.claim","as":"b","args":{"id":2}}`)
	must(t, s.End(syscall.SIGTERM))
	list, err := os.ReadFile(filepath.Join(s.Dir, restorelist.LeftOutFile))
	must(t, err)
	if strings.Count(string(list), `"op":"set_timer"`) != 2 {
		t.Errorf("the letters have no timers:\n%s", list)
	}
	for flag, advice := range map[string]string{
		"--hold-timers=false": "restore again with --hold-timers",
		"--hold-timers":       "worldctl command on",
	} {
		out, err := binaries.Ctl("recover", "--from", "checkpoint", "--data", old.Dir, "--until-seq", fmt.Sprint(cut),
			"--into", t.TempDir(), flag)
		must(t, err)
		if !strings.Contains(string(out), advice) {
			t.Errorf("with %s, the report does not say %q:\n%s", flag, advice, out)
		}
	}
}

func TestPlayOfTheStockGameIsRepeatedOrHeldByName(t *testing.T) {
	old := newServer(t, "old", "--world", quickRealm(t))
	must(t, old.Start())
	c := harness.Connect(old)
	defer c.Close()
	playFor(t, old, c, "combat.use")
	cut := get[client.Account](t, old, "/v1/accounts/bot-0").Seq
	playFor(t, old, c, "mobs.loot", "mail.send", "auction.bid", "trade.accept")
	must(t, old.End(syscall.SIGTERM))

	s := newServer(t, "restored")
	out, err := binaries.Ctl("recover", "--from", "checkpoint", "--data", old.Dir, "--until-seq", fmt.Sprint(cut),
		"--into", s.Dir, "--hold-timers", "--json")
	must(t, err)
	var report recovery.Report
	must(t, json.Unmarshal(out, &report))
	left := report.LeftOut
	if left.Incomplete != "" || len(left.Unlisted) > 0 || left.Transactions == 0 || left.Held == 0 {
		t.Fatalf("%+v", left)
	}
	must(t, s.Start())
	submitList(t, s, restorelist.LeftOutFile)
	_, err = binaries.Ctl("command", "on", "--data", s.Dir, world.AllTimers)
	must(t, err)
	again := harness.Connect(s)
	defer again.Close()
	playFor(t, s, again, "combat.use")

	want := servedHoldings(t, restoreWithTimersHeld(t, old.Dir))
	whole := restoreWithTimersHeld(t, old.Dir, "--until-seq", fmt.Sprint(cut))
	submitList(t, whole, restorelist.EverythingFile)
	if got := servedHoldings(t, whole); got != want {
		t.Errorf("after %s, got\n%s\nwant\n%s", restorelist.EverythingFile, got, want)
	}
}

// restoreWithTimersHeld serves a copy of a stopped world, in which no timer changes an account.
func restoreWithTimersHeld(t *testing.T, dir string, flags ...string) *harness.Server {
	s := newServer(t, "copy")
	_, err := binaries.Ctl(
		append([]string{"recover", "--from", "checkpoint", "--data", dir, "--into", s.Dir, "--hold-timers"}, flags...)...)
	must(t, err)
	must(t, s.Start())
	return s
}

// Release 1 wrote these files. Its backup is of seq 173, when Alice had a rare sword. Then she got a plain one, and
// destroyed that.
const releaseOneRestore = "testdata/restores/1/"

func restoreReleaseOne(t *testing.T) *harness.Server {
	s := newServer(t, "restored")
	_, err := binaries.Ctl("recover", "--from", "backup", "--backup", releaseOneRestore+"monday.backup",
		"--archive", releaseOneRestore+"archive", "--until-seq", "173", "--into", s.Dir)
	must(t, err)
	must(t, s.Start())
	return s
}

func expectHoldings(t *testing.T, s *harness.Server, parts ...string) {
	t.Helper()
	got := servedHoldings(t, s)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s is not in\n%s", part, got)
		}
	}
	if strings.Contains(got, "carol") {
		t.Errorf("a deleted account is back:\n%s", got)
	}
}

func TestArchiveOfReleaseOneGivesExactLists(t *testing.T) {
	s := restoreReleaseOne(t)
	submitList(t, s, restorelist.LeftOutFile)
	expectHoldings(t, s, `"rare":true`, `"gems":500`, `"kind":"potion"`, "[1,2]")
	if swords := strings.Count(servedHoldings(t, s), `"kind":"sword"`); swords != 1 {
		t.Errorf("there are %d swords", swords)
	}
}

func TestListsOfReleaseOneAreAccepted(t *testing.T) {
	s := restoreReleaseOne(t)
	for _, name := range []string{restorelist.ReceiptsFile, restorelist.LeftOutFile, restorelist.DeletionsFile} {
		_, err := binaries.Ctl("tx", "--data", s.Dir, releaseOneRestore+name)
		must(t, err)
	}
	expectHoldings(t, s, `"gems":500`, `"kind":"potion"`, "[1,2]")
}
