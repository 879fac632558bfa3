package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/interest"
	"github.com/worlddb/worldd/internal/sim"
	"github.com/worlddb/worldd/internal/transport"
	"github.com/worlddb/worldd/internal/wire"
	"github.com/worlddb/worldd/world"
)

const (
	// maxBuffered is what notices may fill a stream to. It is also about the most that all else does.
	maxBuffered = interest.HighWater + wire.MaxValueBytes + 1<<10
	crowdedFor  = 500 * time.Millisecond
)

// crowding keeps notices, which cannot wait, from crowding out all that can.
type crowding struct {
	roomAt time.Duration // when that last had room
	bytes  int           // of notices since
	end    uint32        // of the last in the stream
}

func (c *crowding) relieve(link *transport.Link, room bool, now time.Duration) {
	if room {
		c.roomAt = now
	}
	if room || link.Delivered(c.end) {
		c.bytes = 0
	}
}

func (c *crowding) excessive(now time.Duration, budget int) bool {
	return now-c.roomAt > crowdedFor && c.bytes > budget/10
}

type notice struct {
	*world.Addressed
	kind sim.Published
}

func (f *frames) readNotices(w *world.World) {
	f.notices = f.notices[:0]
	for i := range f.news.Notices {
		f.notices = append(f.notices, notice{&f.news.Notices[i], *f.publisher.Type(w, f.news.Notices[i].Type)})
	}
}

func (f *frames) deliverNotices() {
	for _, n := range f.notices {
		if n.kind.Audience == sim.ForNobody {
			continue // of another release of the game
		}
		data, ok := n.kind.Value(n.Data)
		if !ok {
			continue
		}
		f.message = wire.KindNotice.With(f.message[:0], data, int64(n.kind.Index))
		toEntity := func(id int64) { f.deliver(f.byEntity[id], n.kind.Cosmetic) }
		switch n.Reach {
		case world.ToAccount:
			f.deliver(f.byAccount[n.Target], n.kind.Cosmetic)
		case world.ToGroup:
			for _, id := range n.Members {
				toEntity(id)
			}
		case world.ToAll:
			for _, c := range f.all {
				f.deliver(c, n.kind.Cosmetic)
			}
		default:
			f.scene.Hearers(n.Scope, toEntity)
		}
	}
}

func (f *frames) deliver(c *conn, cosmetic bool) {
	if c == nil {
		return
	}
	c.lock()
	defer c.mu.Unlock()
	switch {
	case c.stage != playing || c.ending != nil:
	case cosmetic && (f.scene.Load > 0 || c.link.Buffered() >= interest.HighWater || c.link.Backlog() > transport.MaxPacket/2 || f.allowance(c, f.now) < transport.MaxPacket):
		f.metrics.cosmeticsDropped.Inc()
	case c.link.Buffered()+len(f.message) > maxBuffered || c.crowding.excessive(f.now, f.budget):
		c.missed++
		f.metrics.noticesDropped.Inc()
	default:
		c.link.Write(f.message, 0)
		c.crowding.bytes, c.crowding.end = c.crowding.bytes+len(f.message), c.link.End()
	}
}
