package sink_test

import (
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

func (r *rig) startAt(url string) {
	r.config.Postgres = nodetest.Connect(r.t, url)
	r.Node = nodetest.Start(r.t, r.config)
}

func TestEverythingWorksThroughPgBouncerWithAnOrdinaryURL(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	log := r.captureLog()
	r.startAt(r.StartPooler())
	for range 3 {
		r.play(100)
		r.check(0)
	}
	r.do(`{"op":"create_account","account":"sleeper"},{"op":"mint","to":"sleeper","currency":"gold","amount":5}`)
	r.MustHibernate("sleeper")
	r.AwaitSleepersInVault()
	r.do(`{"op":"burn","from":"sleeper","currency":"gold","amount":5}`)
	must(t, r.RebuildSink(t.Context(), sink.RebuildOptions{}))
	r.check(0)

	r.Expect("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'", "0")
	r.Expect("SELECT count(*) > 1 FROM pg_stat_activity WHERE application_name = 'worldd'", "t")
	if text := log(); strings.Contains(text, "SQLSTATE") {
		t.Fatalf("something had to be tried again:\n%s", text)
	}
}

func TestAURLWithTwoHostsFindsThePrimary(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first := r.DB
	second := first.StartStandby()
	r.startAt(pgtest.URLOf(first, second))
	r.play(100)
	r.check(0)

	// The first host fails, and comes back as a standby.
	first.Crash()
	first.StartAsStandby()
	r.play(50)
	r.AwaitAlarmState("sink_failing", true)
	second.Promote()
	r.DB = second
	r.play(50)
	r.check(0)
	r.AwaitAlarmState("sink_failing", false)
}

func TestAConnectionThatRefusesWritesIsNotKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.SQL("ALTER DATABASE postgres SET default_transaction_read_only = on")
	r.start(true)
	r.play(50)
	r.AwaitSink(is(sink.StateFailing))
	// Only a new connection sees this, as only a new one follows a name that now leads to the primary.
	r.SQL("SET transaction_read_only = off; ALTER DATABASE postgres RESET default_transaction_read_only")
	r.check(0)
}
