package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/gateway"
	"github.com/worlddb/worldd/internal/players/relay"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

var cutOff = conditions{loss: 1}

func TestCommandsAnswerWithTheirEffects(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		if heard, s := a.notices(), a.Status(); !slices.Equal(heard, []string{"welcome"}) || s.Account != "alice" ||
			s.Character != "main" ||
			s.Zone != "west" {
			t.Errorf("after the login: %q, %+v", heard, s)
		}
		var balance int64
		must(t, a.Call(t.Context(), "earn", 7, &balance))
		if balance != 7 || a.gold() != 7 || !strings.Contains(a.knows(a.entity), "secret=7") {
			t.Errorf("earned %d, and has %d and %s", balance, a.gold(), a.knows(a.entity))
		}
		err := a.call("buy", nil)
		if e, _ := errors.AsType[*client.Error](
			err,
		); e == nil || e.Code != client.ErrInsufficientFunds || e.Have != 7 ||
			e.Need != 10 {
			t.Errorf("buying without the funds: %+v", err)
		}
		r.expectCode(a.call("grant", nil), client.ErrUnknownCommand)
		r.expectCode(a.call("\x00\n", nil), client.ErrUnknownCommand)
		r.expectCode(a.call("\xff", nil), client.ErrInvalidRequest)
		r.expectCode(a.call("buy", map[string]int{"price": 0}), client.ErrInvalidRequest)
		r.expectCode(a.call("earn", -5), client.ErrInvalidOp)
		r.expectCode(a.call("repeat", strings.Repeat("x", contract.MaxArgsBytes)), client.ErrTooLarge)
		r.expectCode(a.call("repeat", map[string]any{"Text": "x", "Times": contract.MaxValueBytes}), client.ErrGameFailed)
		if err := a.call("panic", nil); !errors.Is(err, client.ErrGameFailed) || strings.Contains(err.Error(), "secret") {
			t.Errorf("a panic gives %v", err)
		}
		var text string
		must(t, a.Call(t.Context(), "repeat", map[string]any{"Text": strings.Repeat("é", 4000), "Times": 2}, &text))
		if text != strings.Repeat("é", 8000) {
			t.Errorf("a message in many packets came as %d bytes", len(text))
		}
		r.do(func(tx *worldd.Tx) { tx.Do(worldd.Freeze{Account: "alice"}) })
		r.expectCode(a.call("earn", 1), client.ErrFrozen)
		if containers, _ := a.Containers(); len(containers[""].Items) > 0 || a.gold() != 7 {
			t.Errorf("refusals have left %+v", containers)
		}
		must(t, a.Close())
		if r.online("alice") || !errors.Is(a.Err(), player.ErrLoggedOut) {
			t.Errorf("after the logout: %v", a.Err())
		}
	})
}

func TestALogoutWaitsForAnswers(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 1, 1)
		results := make(chan error, 3)
		go func() { results <- a.call("earn", 1) }()
		time.Sleep(time.Millisecond)
		go func() { results <- a.Close() }()
		time.Sleep(time.Millisecond)
		r.expectCode(a.call("earn", 2), player.ErrLoggedOut)
		must(t, errors.Join(<-results, <-results))
		if r.online("alice") || !strings.Contains(r.Account("alice"), `"gold":"1"`) {
			t.Error(r.Account("alice"))
		}
	})
}

func TestASessionEndsWhileItsCharacterLingers(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		r.do(func(tx *worldd.Tx) { r.brain.Set(tx, tx.PlayerOf("alice"), "fighting") })
		must(t, a.Close())
		if !r.online("alice") || !errors.Is(a.Err(), player.ErrLoggedOut) {
			t.Fatalf("after the logout: %v", a.Err())
		}

		// The new ticket's position is no way out.
		a = r.join("alice", 300, 300)
		time.Sleep(2 * sim.MaxLinger)
		must(t, a.call("earn", 1))
		r.do(func(tx *worldd.Tx) {
			if at := tx.Position(tx.PlayerOf("alice")); at != space.Metres(100, 0, 100) {
				t.Errorf("she is at %v", at)
			}
		})

		a.set(cutOff)
		time.Sleep(sim.ResumeWindow + sim.MaxLinger/2)
		if !r.online("alice") {
			t.Fatal("she has left as her session lapsed")
		}
		time.Sleep(sim.MaxLinger)
		if r.online("alice") {
			t.Fatal("she lingers without end")
		}
	})
}

func TestTheNewestLoginWins(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		first := r.join("alice", 100, 100)
		must(t, first.call("earn", 50))
		first.Steer(space.Metres(1, 0, 0), space.Vec{})
		time.Sleep(time.Second)
		var old world.Session
		r.view(func(w *world.World) { old, _ = w.Session("alice") })
		first.set(cutOff)
		second, err := r.connect(r.ticket("alice", nil), conditions{})
		must(t, err)

		// A node that has not heard of the second login yet relays what the first asks for.
		id := sim.SessionID{Account: "alice", Generation: old.Generation}
		spend := func(number int64) engine.PlayerRequest {
			return engine.PlayerRequest{Command: &sim.PlayerCommand{SessionID: id, Number: number, Name: "buy"}}
		}
		_, err = relay.SendRequests(t.Context(), r.Node.Node, []engine.PlayerRequest{spend(1), spend(2), {Logout: &id}})
		must(t, err)
		must(
			t,
			relay.ReportPresence(
				t.Context(),
				r.Node.Node,
				&sim.PresenceReport{
					Inputs: []sim.SessionInput{{SessionID: id, Input: sim.Input{Number: 99, Steer: space.Metres(0, 0, 1)}}},
				},
			),
		)
		spent := make(chan error)
		go func() { spent <- first.call("buy", nil) }()
		time.Sleep(time.Second)
		first.set(conditions{})
		r.expectCode(<-spent, player.ErrReplaced)
		must(t, first.Close())

		if second.gold() != 50 || second.Self().Velocity != (space.Vec{}) || second.entity != first.entity ||
			second.Err() != nil ||
			!r.online("alice") {
			t.Errorf("the second has %d gold, %+v, %v", second.gold(), second.Self(), second.Err())
		}
		must(t, second.call("buy", nil))
		third := r.join("alice", 5, 5)
		<-second.Done()
		r.expectCode(second.Err(), player.ErrReplaced)
		if third.gold() != 40 {
			t.Errorf("the third has %d gold", third.gold())
		}
	})
}

func TestATicketIsGoodOnce(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		refused := func(ticket string, code client.Code, words string) {
			t.Helper()
			_, err := r.connect(ticket, conditions{})
			r.expectCode(err, code)
			if !strings.Contains(err.Error(), words) {
				t.Errorf("%v lacks %q", err, words)
			}
		}
		ticket := r.ticket("alice", nil)
		late := r.ticket("bob", nil)
		a, err := r.connect("\uFEFF\""+ticket+"\"\r\n", conditions{})
		must(t, err)
		refused(ticket, player.ErrTicketUsed, "log in again")
		must(t, a.call("earn", 1))
		must(t, a.Close())
		_, err = r.Hibernator.Hibernate(t.Context(), []string{"alice"})
		must(t, err)
		r.MustCheckpoint()
		r.crash(0)
		refused(ticket, player.ErrTicketUsed, "")

		parsed, _ := wire.ParseTicket(late)
		for i := range parsed.Claim {
			altered := parsed
			altered.Claim = slices.Clone(parsed.Claim)
			altered.Claim[i] ^= 1
			refused(altered.String(), player.ErrBadTicket, "altered")
		}
		parsed.Key[3] ^= 1
		refused(parsed.String(), player.ErrBadTicket, "not for this world")
		refused(late[:len(late)-9], player.ErrBadTicket, "cut short")
		refused(`{"ticket":"`+late+`"}`, player.ErrBadTicket, "the member ticket")
		time.Sleep(time.Minute)
		refused(late, player.ErrTicketExpired, "expired")
		future, _ := r.gateway.Ticket(t.Context(), gateway.Claim{Account: "bob", Expires: time.Now().Add(24 * time.Hour)}, "")
		refused(future, player.ErrTicketExpired, "")

		if _, err := r.connect(
			r.ticket("banned", nil),
			conditions{},
		); !strings.Contains(
			fmt.Sprintf("%#v", err),
			`Message:"until Tuesday", GameCode:"banned"`,
		) {
			t.Errorf("the game's refusal came as %#v", err)
		}
		frozen := r.ticket("bob", nil)
		r.do(func(tx *worldd.Tx) { tx.Do(worldd.Freeze{Account: "bob"}) })
		refused(frozen, client.ErrFrozen, "bob is frozen")
		if woken := r.join("alice", 1, 1); woken.gold() != 1 {
			t.Errorf("a sleeper logs in with %d gold", woken.gold())
		}
		r.do(func(tx *worldd.Tx) {
			for i := range 39 {
				tx.Do(worldd.CreateAccount{Account: fmt.Sprint(i)})
			}
		})
		for i := range 39 {
			r.Do(fmt.Sprint(i), `{"op":"join","account":"%d"}`, i)
		}
		refused(r.ticket("carol", nil), client.ErrWorldFull, "the world is full, with 40 players")
	})
}

func TestATicketOfAnotherTimelineIsRefused(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		_, err := r.connect(newRig(r.t, 1).ticket("alice", nil), conditions{})
		r.expectCode(err, player.ErrBadTicket)
	})
}

func TestASessionResumesWithinItsWindow(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		b := r.join("bob", 100, 101)
		a.Steer(space.Metres(1, 0, 0), space.Vec{})
		time.Sleep(time.Second)
		a.set(cutOff)
		earned := make(chan error)
		go func() { earned <- a.call("earn", 3) }()
		time.Sleep(sim.ResumeWindow - 5*time.Second)
		if halted := r.position(
			a.entity,
		); halted.X > 130*space.Metre || a.Status().Connected ||
			a.knows(b.entity) != "look=bob" {
			t.Errorf("while cut off it ran to %v, and has %+v and %s", halted, a.Status(), a.knows(b.entity))
		}
		a.set(conditions{})
		must(t, <-earned)
		r.within(
			time.Second,
			"it runs on, since its key is still down",
			func() bool { return a.Self().Motion.Velocity.X > 0 },
		)
		if s := a.Status(); s.Reconnects != 1 || a.gold() != 3 || len(a.notices()) != 1 {
			t.Errorf("after resuming: %+v, %d gold", s, a.gold())
		}

		// The window begins again with each leader, so players outlast a long outage.
		r.crash(80 * time.Second)
		must(t, a.call("earn", 4))
		a.set(cutOff)
		time.Sleep(sim.ResumeWindow + 3*time.Second)
		if r.online("alice") || !r.online("bob") || a.gold() != 7 {
			t.Error("just the session that has lapsed should have ended")
		}
		a.set(conditions{})
		<-a.Done()
		r.expectCode(a.Err(), player.ErrSessionEnded)
		r.Do("kick", `{"op":"leave","account":"bob"}`)
		<-b.Done()
		r.expectCode(b.Err(), player.ErrSessionEnded)
	})
}

func TestALoginWhoseWelcomeIsLostIsNotRefused(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		ticket := r.ticket("alice", nil)
		var login sync.WaitGroup
		login.Go(func() {
			if a, err := r.connect(ticket, conditions{delay: 100 * time.Millisecond}); err != nil || a.Status().Reconnects != 0 {
				t.Error(err)
			}
		})
		r.within(time.Second, "the login", func() bool { return r.online("alice") })
		r.crash(time.Second)
		login.Wait()
	})
}

func TestAClientGivesUpWithTheCause(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		config := player.Config{Ticket: r.ticket("alice", nil), DialUDP: (&path{network: r.network, conditions: cutOff}).dial}
		if _, err := player.Connect(ctx, config); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("at the deadline: %v", err)
		}
		a := r.join("alice", 1, 1)
		a.set(cutOff)
		ctx, cancel = context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		r.expectCode(a.Call(ctx, "earn", 1, nil), client.ErrOutcomeUnknown)
		<-a.Done()
		if !errors.Is(a.Err(), client.ErrUnavailable) ||
			!strings.Contains(a.Err().Error(), "cannot play at node:1: the server does not answer") {
			t.Errorf("in the end: %v", a.Err())
		}
	})
}

func TestAConnectionSurvivesAChangeOfAddress(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		for range 3 {
			a.socket.move()
			must(t, a.call("earn", 1))
		}
		if s := a.Status(); s.Reconnects != 0 || a.gold() != 3 {
			t.Errorf("%+v, %d gold", s, a.gold())
		}
	})
}
