package nodetest

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/commit/host"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// Connect returns a Postgres connection pool that is closed when the test ends.
func Connect(t testing.TB, url string) *postgres.DB {
	db, err := postgres.Open(url)
	Must(t, err)
	t.Cleanup(db.Close)
	return db
}

// Archive is the archive directory that WithVault uses.
const Archive = "/archive"

// WithVault configures both of the stores that hibernated accounts move to: Postgres at url, and an archive.
func WithVault(t testing.TB, config *node.Config, url string) {
	config.Postgres = Connect(t, url)
	config.Archive = Archive
	config.ArchiveInterval = 100 * time.Millisecond
}

// HasAlarm reports whether an alarm is raised.
func (n *Node) HasAlarm(code string) bool {
	return slices.ContainsFunc(n.Alarms.List(), func(a host.Alarm) bool { return a.Code == code })
}

// AwaitAlarmState waits until an alarm is raised or, if raised is false, until it is cleared.
func (n *Node) AwaitAlarmState(code string, raised bool) {
	n.t.Helper()
	err := harness.Await("the alarm "+code, func() bool { return n.HasAlarm(code) == raised })
	if err != nil {
		n.t.Fatalf("%v; the alarms are %v", err, n.Alarms.List())
	}
}

// Seq returns the committed world's seq.
func (n *Node) Seq() uint64 {
	at, _ := n.Committed.Position()
	return at.Seq
}

// AwaitSink waits until the sink's status satisfies done, and returns that status.
func (n *Node) AwaitSink(done func(sink.Status) bool) (status sink.Status) {
	n.t.Helper()
	err := harness.Await("the sink", func() bool {
		status = n.Sink.Status()
		return done(status)
	})
	if err != nil {
		n.t.Fatalf("%v: %+v", err, status)
	}
	return status
}

// AwaitSQL waits until the sink has all that is committed.
func (n *Node) AwaitSQL() sink.Status {
	n.t.Helper()
	return n.AwaitSink(func(s sink.Status) bool { return s.State == sink.StateRunning && s.Seq == n.Seq() })
}

// MustHibernate hibernates the accounts, and fails the test if any of them gives an error.
func (n *Node) MustHibernate(accounts ...string) {
	n.t.Helper()
	results, err := n.Hibernator.Hibernate(n.t.Context(), accounts)
	Must(n.t, err)
	for _, result := range results {
		Must(n.t, result.Err)
	}
}

// AwaitSleepers waits until the number of sleepers is all, and the number of them in Postgres is vaulted.
func (n *Node) AwaitSleepers(all, vaulted int64) {
	n.t.Helper()
	Must(n.t, harness.Await("the sleepers", func() bool {
		gotAll, gotVaulted := n.Committed.SleeperCount()
		return gotAll == all && gotVaulted == vaulted
	}))
}

// Accounts reads every account, as a client would.
func (n *Node) Accounts() map[string]client.Account {
	n.t.Helper()
	var ids []string
	Must(n.t, n.Committed.ViewCold(func(s *replay.State, cold world.ColdIndex) (err error) {
		ids, err = s.World.Accounts(cold, "", "", 1_000_000)
		return err
	}))
	accounts := map[string]client.Account{}
	for _, id := range ids {
		var a client.Account
		if text := n.Account(id); json.Unmarshal([]byte(text), &a) != nil {
			n.t.Fatal(text)
		}
		accounts[id] = a
	}
	return accounts
}
