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
	// A connection's first packet of a frame needs minFirstPacket bytes of its budget, and any other minLaterPacket.
	minFirstPacket = transport.MaxOverhead + wire.StateBytesWithBody + 64
	minLaterPacket = transport.MaxPacket / 2
	// A packet that is due within sendEarlyBy goes in this frame.
	sendEarlyBy = time.Millisecond
	// A connection can save up its budget for burstTime, or to minBurstBytes if that is more.
	burstTime     = 100 * time.Millisecond
	minBurstBytes = 2 * (transport.MaxPacket + ipv6HeaderBytes + udpHeaderBytes)
)

// BurstBytes returns by how much a player's bytes in any span of time can exceed its budget for that time.
func BurstBytes(budget int) int { return max(budget/int(time.Second/burstTime), minBurstBytes) }

// budgetTime returns how long a budget takes to earn so many bytes, rounded up.
func (f *frames) budgetTime(bytes int) time.Duration {
	budget := time.Duration(f.budget)
	return (time.Duration(bytes)*time.Second + budget - 1) / budget
}

// allowance returns how many bytes a connection's budget has room for.
func (f *frames) allowance(c *conn, now time.Duration) int {
	debt := max(time.Duration(c.budgetSpent)-now, 0)
	debtBytes := (debt*time.Duration(f.budget) + time.Second - 1) / time.Second
	return BurstBytes(f.budget) - int(debtBytes)
}

// makePackets writes a connection's messages, and makes the packets that are due and that its budget allows.
// It reports whether all of the player's own entity has been written.
func (w *worker) makePackets(c *conn) (isSelfWritten bool) {
	// The frame's time will not do: acknowledgements are timed from this one, and a frame can be long.
	now := w.Gateway.now()
	c.link.Settle(now, c.view.PacketLost)

	var update interest.Update
	if c.stage == playing {
		update = w.scene.BeginUpdate(&c.view, &w.scratch, c.link, now, w.elapsed)
		c.starvation.entitiesWaiting = update.HasEntitiesToWrite
		w.writeSelfAndAnswers(c, &update)
		w.writeResults(c)
		w.writeStatus(c)
		c.starvation.observe(c.link, update.HasRoom(), w.now)
	}
	// Until the client has the welcome and the tick rate, it could not read the state.
	isWelcomed := c.stage == playing && c.link.Delivered(c.rateEnd)

	// A connection with much to send saves its budget up for a larger packet, because small ones are mostly headers.
	minSize := minFirstPacket
	if c.link.Backlog()+update.TrackBits/8 > minFirstPacket {
		minSize = max(min(w.budget/10, minLaterPacket), minFirstPacket)
	}
	for {
		isLinkDue := now+sendEarlyBy >= c.link.SendAt()
		isViewDue := isWelcomed && update.Due && now >= c.link.ClearAt()
		if !isLinkDue && !isViewDue {
			break
		}
		size := min(w.allowance(c, now)-c.route.overhead(), transport.MaxPacket)
		if size < minSize {
			break
		}
		w.makePacket(c, &update, isWelcomed, size, now)
		c.link.Settle(now, c.view.PacketLost)
		minSize = minLaterPacket
	}
	return c.stage == playing && update.IsSelfWritten()
}

// makePacket makes one packet of at most size bytes, and charges it to the connection's budget.
func (w *worker) makePacket(c *conn, update *interest.Update, isWelcomed bool, size int, now time.Duration) {
	if isWelcomed {
		update.WriteSurroundings()
	}

	// The stream and the tracks share a packet evenly, unless tracks are overdue.
	room := size - transport.MaxOverhead - update.MinStateBytes()
	trackShare := room / 2
	if update.Overdue {
		trackShare = room * 3 / 4
	}
	streamRoom := room - min(update.TrackBits/8, trackShare)
	packet := c.link.Begin(w.packetBuffer(), now, streamRoom)

	sent := interest.SentState{WaitedMillis: -1}
	if isWelcomed {
		packet, sent = update.AppendState(packet, size-transport.TagBytes)
	}
	if sent.WaitedMillis >= 0 {
		delay := time.Duration(sent.WaitedMillis)*time.Millisecond + now - w.now
		w.metrics.updateDelay.Observe(delay.Seconds())
	}

	packet = c.link.Seal(packet, now, sent.NeedsAck)
	c.budgetSpent.charge(now, w.budgetTime(len(packet)+c.route.overhead()))
	w.addPacket(packet)
}

// writeSelfAndAnswers writes the player's own components, and then the answers to its commands. The holdings have gone
// before both, so a client has a command's effects by the time that it has the answer.
func (w *worker) writeSelfAndAnswers(c *conn, update *interest.Update) {
	if !c.canAnswer(update) && !c.starvation.shouldYield(w.now) {
		c.selfMessages += update.WriteSelf()
	}
	if !c.canAnswer(update) {
		return
	}
	session := world.Session{Generation: c.session.Generation}
	_ = w.node.Committed.View(func(state *replay.State) error {
		for c.lastAnswered < c.lastAnswerable && c.link.Buffered() < interest.HighWater {
			answer, found := state.World.CommandAnswer(session, c.lastAnswered+1)
			if !found {
				break // the session has ended since, or has another connection
			}
			c.lastAnswered++
			w.message = wire.KindAnswer.AppendWithBytes(w.message[:0], answer, c.lastAnswered)
			c.link.Write(w.message, 0)
		}
		return nil
	})
}

// canAnswer reports whether an answer is waiting, and all the effects of its command have been written. Components are
// written oldest change first, so one round of them is enough even if they change all the time.
func (c *conn) canAnswer(update *interest.Update) bool {
	if c.lastAnswered >= c.lastAnswerable {
		return false
	}
	return update.IsSelfWritten() || c.selfMessages > update.SelfComponentCount()
}

// writeStatus tells the client of dropped notices and of a new list of nodes, if the stream has room.
func (w *worker) writeStatus(c *conn) {
	if c.link.Buffered() >= interest.HighWater {
		return
	}
	if c.missedNotices > 0 {
		c.link.Write(wire.KindMissed.Append(w.message[:0], c.missedNotices), 0)
		c.missedNotices = 0
	}
	if c.nodesVersion != w.nodesVersion && w.isClustered {
		c.link.Write(w.nodesMessage, 0)
		c.nodesVersion = w.nodesVersion
	}
}
