package gateway

import (
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

// maxBuffered is how far notices may fill a stream. It is also about the most that all other messages fill it to.
const maxBuffered = interest.HighWater + contract.MaxValueBytes + 1<<10

// notice is one of the frame's notices, with how its type is sent.
type notice struct {
	*news.Notice
	kind publish.Type
}

// readNotices looks up the types of the frame's notices, so that deliverNotices does not need the world. Each
// goes by the deployment under which it was sent.
func (f *frames) readNotices(w *world.World) {
	f.notices = f.notices[:0]
	publisher := f.served.publisher
	next := 0
	for i := range f.news.Notices {
		for next < len(f.coming) && f.news.Deployments[next].NoticesBefore <= i {
			publisher = f.coming[next].publisher
			next++
		}
		n := &f.news.Notices[i]
		f.notices = append(f.notices, notice{Notice: n, kind: *publisher.Type(w, n.Type)})
	}
}

// deliverNotices writes each notice to the connections of its recipients.
func (f *frames) deliverNotices(notices []notice) {
	for _, n := range notices {
		if n.kind.Audience == publish.ForNobody {
			continue // it is from another release of the game
		}
		data, ok := n.kind.Value(n.Data)
		if !ok {
			continue
		}
		f.message = wire.KindNotice.AppendWithBytes(f.message[:0], data, int64(n.kind.Index))

		deliverToEntity := func(id int64) { f.deliverNotice(f.byEntity[id], n.kind.Cosmetic) }
		switch n.Reach {
		case world.ToAccount:
			f.deliverNotice(f.byAccount[n.Target], n.kind.Cosmetic)
		case world.ToGroup:
			for _, id := range n.Members {
				deliverToEntity(id)
			}
		case world.ToAll:
			excepted := map[*conn]bool{}
			for id := range n.Excepted() {
				excepted[f.byEntity[id]] = true
			}
			for _, c := range f.all {
				if !excepted[c] {
					f.deliverNotice(c, n.kind.Cosmetic)
				}
			}
		default:
			f.scene.EachRecipient(n.Scope, deliverToEntity)
		}
	}
}

// deliverNotice writes the notice in f.message to a connection, or drops it if there is no room.
// c is nil for a recipient that is not connected to this node.
func (f *frames) deliverNotice(c *conn, isCosmetic bool) {
	if c == nil {
		return
	}
	c.lockAndWake()
	defer c.mu.Unlock()
	if c.stage != playing || c.closeReason != nil {
		return
	}
	switch {
	case isCosmetic && !f.hasRoomForCosmetics(c):
		f.metrics.cosmeticsDropped.Inc()
	case c.link.Buffered()+len(f.message) > maxBuffered || c.starvation.shouldDropNotices(f.now, f.budget):
		c.missedNotices++
		f.metrics.noticesDropped.Inc()
	default:
		c.link.Write(f.message, 0)
		c.starvation.noticeBytes += len(f.message)
		c.starvation.lastNoticeEnd = c.link.End()
	}
}

// hasRoomForCosmetics reports whether the node, the stream and the budget all have capacity to spare.
func (f *frames) hasRoomForCosmetics(c *conn) bool {
	streamHasRoom := c.link.Buffered() < interest.HighWater && c.link.Backlog() <= transport.MaxPacket/2
	return f.scene.Load == 0 && streamHasRoom && f.allowance(c, f.now) >= transport.MaxPacket
}
