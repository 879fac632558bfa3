package gateway

import (
	"time"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/news"
	"github.com/worlddb/worldd/internal/players/publish"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
)

const (
	// maxBuffered is what notices may fill a stream to. It is also about the most that all else does.
	maxBuffered = interest.HighWater + contract.MaxValueBytes + 1<<10
	crowdedFor  = 500 * time.Millisecond
)

// crowding keeps what goes first in the stream from crowding the entities out.
type crowding struct {
	since  time.Duration // they have had no room, or 0
	wanted bool          // some are waiting
	bytes  int           // of notices since
	end    uint32        // of the last in the stream
}

func (c *crowding) relieve(link *transport.Link, room bool, now time.Duration) {
	if room {
		c.since = 0
	} else if c.since == 0 {
		c.since = now
	}
	if room || link.Delivered(c.end) {
		c.bytes = 0
	}
}

// yields reports whether the player's own holdings and components wait.
func (c *crowding) yields(now time.Duration) bool {
	return c.wanted && c.since != 0 && now-c.since > crowdedFor/2
}

// excessive reports whether notices, which cannot wait, are dropped.
func (c *crowding) excessive(now time.Duration, budget int) bool {
	return c.since != 0 && now-c.since > crowdedFor && c.bytes > budget/10
}

type notice struct {
	*news.Notice
	kind publish.Type
}

func (f *frames) readNotices(w *world.World) {
	f.notices = f.notices[:0]
	for i := range f.news.Notices {
		f.notices = append(f.notices, notice{&f.news.Notices[i], *f.publisher.Type(w, f.news.Notices[i].Type)})
	}
}

func (f *frames) deliverNotices() {
	for _, n := range f.notices {
		if n.kind.Audience == publish.ForNobody {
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
