package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// A frame's first packet goes if the budget has room for leastPacket, and any other for half a full one.
	leastPacket = transport.MaxOverhead + wire.StateBytes + 64
	// What is due within earlyBy goes in this frame.
	earlyBy = time.Millisecond
	// A budget can be saved up for a tenth of a second, or for two packets if that is more.
	savedBudget  = 100 * time.Millisecond
	savedPackets = 2 * (transport.MaxPacket + 48)
)

// BurstBytes returns by how much a player's bytes in any span of time can exceed its budget for that time.
func BurstBytes(budget int) int { return max(budget/int(time.Second/savedBudget), savedPackets) }

// serve writes a connection's messages, and makes the packets that are due. It reports whether the client has all of its own entity.
func (s *server) serve(c *conn) (caughtUp bool) {
	// Its own time, since acknowledgements are timed from it, and a frame can be long.
	now := s.Gateway.now()
	c.link.Settle(now, c.view.Lost)
	var turn interest.Turn
	if c.stage == playing {
		turn = s.scene.Begin(&c.view, &s.desk, c.link, now, s.elapsed)
		c.crowding.wanted = turn.ToDescribe
		s.writeOwn(c, &turn)
		s.writeExtras(c)
		c.crowding.relieve(c.link, turn.HasRoom(), s.now)
	}
	// Until the client has the welcome, it could not read the state.
	welcomed := c.stage == playing && c.link.Delivered(c.welcomeEnd)
	// A connection that is short of budget saves up, since small packets are mostly headers.
	least := leastPacket
	if c.link.Backlog()+turn.WantedBits/8 > leastPacket {
		least = max(min(s.budget/10, transport.MaxPacket/2), leastPacket)
	}
	for ; now+earlyBy >= c.link.SendAt() || welcomed && turn.Due && now >= c.link.ClearAt(); least = transport.MaxPacket / 2 {
		size := min(s.allowance(c, now)-c.route.overhead(), transport.MaxPacket)
		if size < least {
			break
		}
		if welcomed {
			turn.Write()
		}
		// The lanes share a packet evenly, unless motion is overdue.
		room := size - transport.MaxOverhead - turn.StateBytes()
		share := room / 2
		if turn.Overdue {
			share = room * 3 / 4
		}
		packet := c.link.Begin(s.buffer(), now, room-min(turn.WantedBits/8, share))
		sent := interest.Sent{WaitedMillis: -1}
		if welcomed {
			packet, sent = turn.AppendState(packet, size-transport.TagBytes)
		}
		if sent.WaitedMillis >= 0 {
			s.metrics.delay.Observe((time.Duration(sent.WaitedMillis)*time.Millisecond + now - s.now).Seconds())
		}
		packet = c.link.Seal(packet, now, sent.Matters)
		c.spent.charge(now, s.cost(len(packet)+c.route.overhead()))
		s.keep(packet)
		c.link.Settle(now, c.view.Lost)
	}
	return c.stage == playing && turn.HasOwn()
}

func (f *frames) cost(bytes int) time.Duration {
	return (time.Duration(bytes)*time.Second + time.Duration(f.budget) - 1) / time.Duration(f.budget)
}

// allowance returns the bytes that the budget has room for.
func (f *frames) allowance(c *conn, now time.Duration) int {
	owed := max(time.Duration(c.spent)-now, 0)
	return BurstBytes(f.budget) - int((owed*time.Duration(f.budget)+time.Second-1)/time.Second)
}

// writeOwn has answers follow the holdings and the player's own components, so that a client has a command's
// effects by its answer. Components are written in turn, so a round of them is enough even if they never rest.
func (s *server) writeOwn(c *conn, turn *interest.Turn) {
	ready := func() bool { return c.answered < c.shown && (turn.HasOwn() || c.ownWritten > turn.OwnComponents()) }
	if !ready() && !c.crowding.yields(s.now) {
		c.ownWritten += turn.WriteOwn()
	}
	if !ready() {
		return
	}
	_ = s.node.Committed.View(func(state *replay.State) error {
		for c.answered < c.shown && c.link.Buffered() < interest.HighWater {
			answer, found := state.World.CommandAnswer(world.Session{Generation: c.session.Generation}, c.answered+1)
			if !found {
				break // the session has ended since, or has another connection
			}
			c.answered++
			s.message = wire.KindAnswer.With(s.message[:0], answer, c.answered)
			c.link.Write(s.message, 0)
		}
		return nil
	})
}

func (s *server) writeExtras(c *conn) {
	if c.link.Buffered() >= interest.HighWater {
		return
	}
	if c.missed > 0 {
		c.link.Write(wire.KindMissed.Begin(s.message[:0], c.missed), 0)
		c.missed = 0
	}
	if c.nodesSeen != s.nodesVersion && s.clustered {
		c.link.Write(s.nodes, 0)
		c.nodesSeen = s.nodesVersion
	}
}
