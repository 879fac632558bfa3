package sink_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/ticker"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/relay"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

// newTown returns a rig whose world has a zone. Its ticks are stepped by hand, so only what the test asks is committed.
func newTown(t *testing.T) *rig {
	r := newRig(t)
	r.config.Starter.Zones = []world.ZoneSpec{{Name: "town", Max: space.Metres(9, 0, 9)}}
	r.config.Starter.Start = "town"
	r.config.Stepper = &ticker.Stepper{Now: time.Now, OnFault: func(f *sim.Fault) { t.Error(f) }}
	return r
}

func (r *rig) logIn(account string, x int) *world.Refusal {
	r.keys++
	login := &sim.Login{
		Account:   account,
		Character: "main",
		Place:     new(space.Metres(x, 0, 0)),
		Proof:     [16]byte{byte(r.keys), byte(r.keys >> 8)},
	}
	login.Ticket = world.Ticket{ID: login.Proof, ExpiresUnix: r.Now().Add(time.Minute).Unix()}
	verdicts, err := relay.SendRequests(r.t.Context(), r.Node.Node, []engine.PlayerRequest{{Login: login}})
	must(r.t, err)
	return verdicts.Refusals[0]
}

func TestCharactersAndSessionsComeThroughAGap(t *testing.T) {
	r := newTown(t)
	r.forget()
	r.start(true)
	r.do(
		`{"op":"create_account","account":"a"},{"op":"create_account","account":"b"},{"op":"create_account","account":"c"}`,
	)
	if refusal := r.logIn("a", 1); refusal != nil {
		t.Fatal(refusal)
	}
	r.AwaitSQL()
	r.start(false)
	r.do(`{"op":"leave","account":"a"}`)
	if refusal := r.logIn("b", 2); refusal != nil {
		t.Fatal(refusal)
	}
	r.MustHibernate("a")
	r.play(300)
	r.MustCheckpoint()
	if refusal := r.logIn("c", 3); refusal != nil {
		t.Fatal(refusal)
	}
	r.start(true)
	r.AwaitSleepersInVault()
	r.AwaitSQL()
	r.Expect("SELECT count(*) FROM worldd.gaps", "1")
	r.Expect(
		"SELECT account, online, x, seen_at IS NULL FROM worldd.characters ORDER BY 1",
		"a|f|1000|t",
		"b|t|2000|t",
		"c|t|3000|t",
	)
	r.Expect("SELECT account, ended_at IS NULL FROM worldd.sessions ORDER BY seq", "a|f", "c|t")
}

func TestWithoutPostgresAndTheArchiveOnlyTheirSleepersCannotLogIn(t *testing.T) {
	r := newTown(t)
	r.start(true)
	r.do(`{"op":"create_account","account":"a"},{"op":"create_account","account":"b"}`)
	r.MustHibernate("a")
	r.AwaitSleepersInVault()
	r.proxy.SetFates(func([]byte) pgtest.Fate { return pgtest.LoseRequest })
	r.config.Archive = ""
	r.start(true)
	if refused := r.logIn("a", 1); refused == nil || refused.Code != "unavailable" || r.logIn("b", 1) != nil {
		t.Errorf("the sleeper is told %v", refused)
	}
	r.proxy.SetFates(nil)
	must(t, harness.Await("the sleeper's login", func() bool { return r.logIn("a", 1) == nil }))
}
