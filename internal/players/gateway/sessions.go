package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

// loginTimeout is how long after its handshake a connection may wait for its session.
const loginTimeout = 8 * time.Second

// resolveLogin gives a connection its session once the committed world has that, or ends the connection. It reports
// whether the connection's wait is over.
//
// Because the world decides this and not the leader's reply, a resume needs no leader, and a player is sent the notices
// of its own login.
func (f *frames) resolveLogin(w *world.World, c *conn) bool {
	c.lockAndWake()
	defer c.mu.Unlock()
	session, found := w.Session(c.login.Account)
	found = found && !session.Lingers
	isOwn := found && session.Proof == c.login.Proof
	// The world has passed the login, and does not have its session any more.
	isOver := !isOwn && c.loginSeq != 0 && w.Seq() >= c.loginSeq
	// A node that is behind may not have run all the commands whose answers the client has.
	hasCaughtUp := c.lastAnswered <= session.Commands

	switch {
	case c.closeReason != nil:
	case isOwn && c.lastAnswered < session.Heard:
		c.end(wire.Violation)
	case isOwn && hasCaughtUp && f.node.Ready() && !f.isCutOff:
		f.welcome(w, c, session)
	case isOver && found:
		c.end(wire.Replaced)
	case isOver:
		c.end(wire.SessionEnded)
	case f.now-c.handshakeAt > loginTimeout || f.isCutOff:
		c.end(wire.Unavailable)
	default:
		return false
	}
	return true
}

// welcome makes c the connection of a session, and begins its stream. The caller holds c's lock.
func (f *frames) welcome(w *world.World, c *conn, session world.Session) {
	account := c.login.Account
	if earlier := f.byAccount[account]; earlier != nil {
		earlier.lockAndEnd(wire.Superseded)
	}
	player, _ := w.Player(account)

	c.stage = playing
	c.login = nil
	c.session.Account = account
	c.session.Generation = session.Generation
	c.entity = player.Entity
	c.view = f.scene.NewView(c.entity, f.budget)
	f.byAccount[account] = c
	f.byEntity[c.entity] = c

	// The client sends every unanswered command again, even one that has run.
	c.lastReceived = c.lastAnswered
	c.lastAnswerable = c.lastAnswered
	c.lastRun = session.Commands
	c.retryAt = 0

	// If this frame has a deployment, the player is told of it afterwards like all the others.
	served := f.served
	if c.schemaSum != served.schema.sum {
		c.link.WriteShared(served.schema.framed)
	}
	message := wire.Welcome{
		Generation: int64(session.Generation),
		Entity:     c.entity,
		Rate:       served.message.Rate,
		Account:    account,
		Character:  player.Character,
	}
	c.link.Write(message.Append(f.message[:0]), 0)
	c.rateEnd = c.link.End()
	c.link.Write(served.message.Append(f.message[:0]), 0)

	c.holdings.restart()
	f.markBehind(c)
	f.metrics.connections(c.route).Inc()
}

// followSession is called when the session of a playing connection's account has run a command, begun or ended.
func (f *frames) followSession(w *world.World, c *conn) {
	c.lockAndWake()
	defer c.mu.Unlock()
	session, found := w.Session(c.session.Account)
	switch {
	case found && session.Generation == c.session.Generation:
		c.setLastRun(session.Commands)
		f.markBehind(c)
	case found && !session.Lingers:
		c.end(wire.Replaced)
	case c.wantsLogout:
		c.end(wire.LoggedOut)
	default:
		c.end(wire.SessionEnded)
	}
}
