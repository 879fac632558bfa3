package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
)

const (
	feedPulse = time.Second
	// feedTurnBytes of transactions are passed over before the other requests get a turn.
	feedTurnBytes = 64 << 10
)

// feed is one reader of /v1/events.
type feed struct {
	out    *stream
	cursor *cursor
	left   uint64 // lines
	// heartbeat has empty lines tell a quiet world, or a long search, from a server that is gone.
	heartbeat bool
	beatAt    time.Time
}

// feedCost leaves ordinary entries to MaxFeeds, so that a shortage of memory does not hold an ordinary feed up.
func feedCost(tx *replay.Committed, unread int) int {
	if size := tx.Size() + unread; size > readAheadBytes {
		return size
	}
	return 0
}

func (s *Server) getEvents(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	follow, followErr := boolParam(query, "follow")
	heartbeat, heartbeatErr := boolParam(query, "heartbeat")
	after, afterErr := numberParam(query, "after", 0, math.MaxInt64, 0)
	limit, limitErr := numberParam(query, "limit", 1, math.MaxInt64, math.MaxInt64)
	if err := cmp.Or(followErr, heartbeatErr, afterErr, limitErr, s.catchUp(r)); err != nil {
		return err
	}
	r, err := takeSlotForStay(r, &s.feeds, "open feeds")
	if err != nil {
		return err
	}
	sh := shareOf(r)
	history := s.node.History()
	if timeline := query.Get("timeline"); timeline != "" && timeline != history.End.Timeline {
		return &problem{http.StatusGone, "cursor_gone", fmt.Sprintf("the cursor is of the timeline %.40q, and this world is on %q", timeline, history.End.Timeline)}
	}
	stale, _ := boolParam(query, "stale")
	if after > history.End.Seq && !stale {
		return &problem{http.StatusGone, "cursor_gone", fmt.Sprintf("the cursor is beyond the last seq, %d, so it is of another history", history.End.Seq)}
	}
	sh.takeTurn() // finding a place in the journal reads whole entries
	if !query.Has("after") {
		after = history.Oldest().Seq
	}
	c := &cursor{share: sh, history: s.node.History, after: after, cost: feedCost}
	if err := c.open(); err != nil {
		return fmt.Errorf("%w: the oldest cursor is after=%d", err, history.Oldest().Seq)
	}
	defer c.close()
	w.Header().Set("Worldd-Timeline", history.End.Timeline)

	f := &feed{out: newLineStream(w), cursor: c, left: limit, heartbeat: heartbeat, beatAt: time.Now()}
	err = f.send(r.Context(), history.End.Index)
	if err == nil && follow {
		err = s.follow(r, f, stale)
	}
	return s.endLines(f.out, err)
}

// follow sends each transaction as it is committed, until the caller or the server has had enough.
func (s *Server) follow(r *http.Request, f *feed, stale bool) error {
	pulse := time.NewTicker(feedPulse)
	defer pulse.Stop()
	for f.left > 0 {
		at, changed := s.node.Committed.Watch()
		if err := s.recheck(r); err != nil {
			return err
		}
		if err := f.send(r.Context(), at.Index); err != nil || f.left == 0 {
			return err
		}
		select {
		case <-changed:
		case <-pulse.C:
			// A node that is cut off would otherwise look like a quiet world.
			if stale || s.node.Ready() {
				continue
			}
			if err := s.node.Router.CatchUp(r.Context()); err != nil {
				return err
			}
		case <-r.Context().Done():
			return whyCancelled(r.Context())
		case <-s.streams.Done():
			return nil
		}
	}
	return nil
}

// send writes the transactions up to the entry at index end.
func (f *feed) send(ctx context.Context, end uint64) error {
	sh := f.cursor.share
	sh.takeTurn()
	defer sh.endTurn()
	for readInTurn := 0; f.left > 0; {
		if ctx.Err() != nil {
			return whyCancelled(ctx)
		}
		if err := f.beat(); err != nil {
			return err
		}
		if readInTurn >= feedTurnBytes { // a long run of motion writes nothing, and so would never let go
			sh.endTurn()
			sh.takeTurn()
			readInTurn = 0
		}
		tx, err := f.cursor.next(end)
		if errors.Is(err, io.EOF) {
			break
		}
		if errors.Is(err, errNoMemory) {
			err = f.out.flush() // the feed waits, as it does for a commit
		} else if err == nil {
			readInTurn += tx.Size()
			err = f.writeLine(tx)
		}
		if err != nil {
			return err
		}
	}
	sh.endTurn()
	return f.out.flush()
}

func (f *feed) beat() error {
	if !f.heartbeat || time.Since(f.beatAt) < feedPulse {
		return nil
	}
	f.beatAt = time.Now()
	f.out.text = append(f.out.text, '\n')
	return f.out.flush()
}

func (f *feed) writeLine(tx *replay.Committed) (err error) {
	if !tx.InFeed() {
		return nil
	}
	f.out.text = jsonscan.IntMember(append(f.out.text, '{'), "seq", tx.Seq)
	f.out.text, err = appendCommitted(f.out.text, tx, f.out.spill)
	if err != nil {
		return err
	}
	f.left--
	return f.out.endLine()
}
