package tests

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/world"
)

// releaseRecord is what a release reported about the world that it left in testdata/releases.
type releaseRecord struct {
	Hash, BackupHash, History, Token string
	Receipt                          uint64
	// Buyer has no timer. The other accounts change as soon as the world runs, since their auctions and letters have
	// ended.
	Buyer map[string]any
}

var purchase = client.Tx{Key: "receipt-1", Once: "store:1", Reason: "store", Ops: []client.Op{
	client.CreateAccount{Account: "Zoë"},
	client.Mint{To: "Zoë", Currency: "gems", Amount: 1<<53 + 1},
	client.CreateItem{To: "Zoë", Kind: "sword", Attrs: json.RawMessage(`{"name":"<Sting>"}`)},
	client.PutDoc{Account: "Zoë", Name: "quests", Value: json.RawMessage(`[1,2.5]`)},
	client.ClaimName{Account: "Zoë", Name: "Zoë"},
}}

const ledgerSum = `SELECT count(*),
	md5(string_agg(concat_ws(' ', seq, reason, from_account, to_account, currency, amount), ' ' ORDER BY seq))
	FROM worldd.ledger`

func playFor(t *testing.T, s *harness.Server, c *client.Client, commands ...string) {
	fleet, err := bots.New(c, get[world.Catalog](t, s, "/v1/catalog"),
		bots.Config{Scenario: "game", Count: 6, Prefix: "bot-"})
	must(t, err)
	defer fleet.Close()
	must(t, fleet.Grow(t.Context(), 6))
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan bots.Report)
	go func() { done <- fleet.Play(ctx) }()
	defer func() {
		stop()
		<-done
	}()
	for _, command := range commands {
		must(t, harness.Await(command, func() bool { return fleet.Outcomes().Done[command] > 0 }))
	}
}

// within reports whether got contains all of want. A later release may add fields.
func within(want, got any) bool {
	fields, isObject := want.(map[string]any)
	if has, is := got.(map[string]any); isObject && is {
		for name := range fields {
			if !within(fields[name], has[name]) {
				return false
			}
		}
		return true
	}
	wanted, isList := want.([]any)
	if has, is := got.([]any); isList && is && len(has) == len(wanted) {
		for i := range wanted {
			if !within(wanted[i], has[i]) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(want, got)
}

// writeRelease plays a world with sleepers in Postgres, and kills it with events after its last checkpoint.
func writeRelease(t *testing.T, dir string) {
	must(t, os.Mkdir(dir, 0o755))
	db := pgtest.Start(t)
	s := newServer(t, "data", "--world", quickRealm(t), "--postgres", db.URL(), "--archive", t.TempDir())
	must(t, s.Start())
	c := harness.Connect(s)
	defer c.Close()
	ctl := func(args ...string) string {
		out, err := binaries.Ctl(append(args, "--data", s.Dir)...)
		must(t, err)
		return strings.TrimSpace(string(out))
	}
	receipt, err := c.Do(t.Context(), purchase)
	must(t, err)
	r := releaseRecord{Receipt: receipt.Seq, Token: ctl("token", "create", "shop", "--role", "service")}
	playFor(t, s, c, "mobs.loot", "mail.send", "auction.bid", "trade.accept")
	ctl("hibernate", "Zoë", "bot-0")
	awaitSleepers(t, c, 2, 2)
	ctl("checkpoint")
	_, err = c.Do(t.Context(), client.Tx{Ops: []client.Op{client.Mint{To: "bot-1", Currency: "gold", Amount: 7}}})
	must(t, err)
	r.Buyer = get[map[string]any](t, s, "/v1/accounts/Zoë")
	delete(r.Buyer, "seq")
	ctl("backup", "--to", filepath.Join(dir, "world.backup"))
	r.BackupHash = offlineHash(t, "recover", "--from", "backup", "--backup", filepath.Join(dir, "world.backup"),
		"--dry-run")
	awaitSQL(t, db, c)
	s.Kill()
	r.Hash = offlineHash(t, "verify", "--data", s.Dir, "--postgres", db.URL())
	r.History = db.SQL(ledgerSum)
	dump, err := db.Run("", "pg_dump", "--no-owner")
	must(t, err)
	facts, err := json.MarshalIndent(r, "", " ")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "facts.json"), facts, 0o644))
	// Older versions of psql lack these two commands.
	dump = regexp.MustCompile(`(?m)^\\(un)?restrict .*`).ReplaceAllString(dump, "")
	must(t, os.WriteFile(filepath.Join(dir, "dump.sql"), []byte(dump), 0o644))
	shell(t, ".", `tar -czf "$1/data.tar.gz" --owner 0 --group 0 -C "$2" .`, dir, s.Dir)
}

// expectWhole checks that a release's world, which s is serving, is intact and can still be used.
func (r releaseRecord) expectWhole(t *testing.T, s *harness.Server) {
	c, err := client.New(client.Config{Servers: []string{s.URL()}, Token: r.Token})
	must(t, err)
	defer c.Close()
	if got := get[map[string]any](t, s, "/v1/accounts/Zoë"); !within(r.Buyer, got) {
		t.Errorf("the buyer was %v, and is %v", r.Buyer, got)
	}
	if receipt, err := c.Do(t.Context(), purchase); err != nil || !receipt.Replayed || receipt.Seq != r.Receipt {
		t.Errorf("the purchase, sent again, gives %+v, %v", receipt, err)
	}
	playFor(t, s, c, "combat.use")
}

// unpackRelease returns a release's database, and a server of its directory that has not been started.
func unpackRelease(t *testing.T, dir string) (pgtest.DB, *harness.Server) {
	db := pgtest.Start(t)
	dump, err := os.ReadFile(filepath.Join(dir, "dump.sql"))
	must(t, err)
	_, err = db.Run(string(dump), "psql", "-q", "-v", "ON_ERROR_STOP=1")
	must(t, err)
	s := newServer(t, "data", "--postgres", db.URL())
	shell(t, ".", `mkdir "$2" && tar -xzf "$1/data.tar.gz" --no-same-owner -C "$2"`, dir, s.Dir)
	return db, s
}

// expectSecondCopy serves a release whose sleepers are only in Postgres, and then loses Postgres.
func (r releaseRecord) expectSecondCopy(t *testing.T, dir string, withArchive bool) {
	db, s := unpackRelease(t, dir)
	archive := t.TempDir()
	if withArchive {
		s.Flags = append(s.Flags, "--archive", archive)
	}
	must(t, s.Start())
	c := harness.Connect(s)
	defer c.Close()
	must(t, harness.Await("the second copy", func() bool {
		status, err := c.Status(t.Context())
		packs, _ := filepath.Glob(archive + "/*/blobs/*.blobs")
		return len(packs) > 0 || err == nil && status.Accounts.InPostgres == 0
	}))
	db.Crash()
	if got := get[map[string]any](t, s, "/v1/accounts/Zoë"); !within(r.Buyer, got) {
		t.Errorf("the buyer was %v, and is %v", r.Buyer, got)
	}
	must(t, s.End(syscall.SIGTERM))
	offlineHash(t, "verify", "--data", s.Dir, "--archive", archive)
}

// WORLDD_NEW_RELEASE=NAME adds a release to testdata/releases. An existing release is never changed.
func TestWhatEachReleaseStoredOpensWhole(t *testing.T) {
	if name := os.Getenv("WORLDD_NEW_RELEASE"); name != "" {
		writeRelease(t, filepath.Join("testdata/releases", name))
	}
	releases, err := os.ReadDir("testdata/releases")
	must(t, err)
	for _, release := range releases {
		var r releaseRecord
		dir := filepath.Join("testdata/releases", release.Name())
		facts, err := os.ReadFile(filepath.Join(dir, "facts.json"))
		must(t, err)
		must(t, json.Unmarshal(facts, &r))
		t.Run(release.Name()+"/backup", func(t *testing.T) {
			s := newServer(t, "restored")
			if hash := offlineHash(t, "recover", "--from", "backup", "--backup", filepath.Join(dir, "world.backup"),
				"--into", s.Dir); hash != r.BackupHash {
				t.Errorf("the hash was %s, and is %s", r.BackupHash, hash)
			}
			must(t, s.Start())
			_, err := binaries.Ctl("token", "confirm", "shop", "--data", s.Dir)
			must(t, err)
			r.expectWhole(t, s)
		})
		t.Run(release.Name()+"/directory and dump", func(t *testing.T) {
			db, s := unpackRelease(t, dir)
			_, err := binaries.Ctl("migrate", "up", "--postgres", db.URL())
			must(t, err)
			if hash := offlineHash(t, "verify", "--data", s.Dir, "--postgres", db.URL()); hash != r.Hash {
				t.Errorf("the hash was %s, and is %s", r.Hash, hash)
			}
			db.Expect(ledgerSum, r.History)
			must(t, s.Start())
			r.expectWhole(t, s)
			c := harness.Connect(s)
			defer c.Close()
			awaitSQL(t, db, c)
			db.ExpectState(allAccounts(t, c))
			must(t, s.End(syscall.SIGTERM))
		})
		for _, secondCopy := range []string{"the archive", "the checkpoints"} {
			t.Run(release.Name()+"/sleepers get a copy in "+secondCopy, func(t *testing.T) {
				r.expectSecondCopy(t, dir, secondCopy == "the archive")
			})
		}
	}
}
