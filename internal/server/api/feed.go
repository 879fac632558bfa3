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
	// heartbeatInterval is how often a feed sends a heartbeat, and checks that its node is not cut off.
	heartbeatInterval = time.Second
	// feedTurnBytes is how many bytes of transactions a feed reads before it lets other requests have a turn.
	feedTurnBytes = 64 << 10
)

// feed sends committed transactions to one caller of /v1/events.
type feed struct {
	out       *stream
	cursor    *txCursor
	linesLeft uint64
	// wantsHeartbeat asks for empty lines, by which the caller tells a quiet world or a long search from a dead server.
	wantsHeartbeat bool
	lastHeartbeat  time.Time
}

// memoryForFeed reserves nothing for an entry of ordinary size, so that a shortage of memory does not hold up an
// ordinary feed. maxFeeds bounds the memory of such entries.
func memoryForFeed(tx *replay.Committed, unread int) int {
	if size := tx.Size() + unread; size > readAheadBytes {
		return size
	}
	return 0
}

// getEvents serves GET /v1/events.
func (s *Server) getEvents(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	follow, followErr := boolParam(query, "follow")
	heartbeat, heartbeatErr := boolParam(query, "heartbeat")
	after, afterErr := numberParam(query, "after", 0, math.MaxInt64, 0)
	limit, limitErr := numberParam(query, "limit", 1, math.MaxInt64, math.MaxInt64)
	allowsStale, _ := boolParam(query, "stale") // catchUp reports a bad value
	if err := cmp.Or(followErr, heartbeatErr, afterErr, limitErr, s.catchUp(r)); err != nil {
		return err
	}
	r, err := acquireLease(r, &s.feeds, "open feeds")
	if err != nil {
		return err
	}

	history := s.node.History()
	if timeline := query.Get("timeline"); timeline != "" && timeline != history.End.Timeline {
		return cursorGone("the cursor is of the timeline %.40q, and this world is on %q", timeline, history.End.Timeline)
	}
	if after > history.End.Seq && !allowsStale {
		return cursorGone("the cursor is beyond the last seq, %d, so it is of another history", history.End.Seq)
	}

	sh := shareOf(r)
	sh.takeTurn() // finding a place in the journal reads whole entries
	if !query.Has("after") {
		after = history.Oldest().Seq
	}
	cursor := &txCursor{share: sh, history: s.node.History, after: after, memoryFor: memoryForFeed}
	if err := cursor.open(); err != nil {
		return fmt.Errorf("%w: the oldest cursor is after=%d", err, history.Oldest().Seq)
	}
	defer cursor.close()

	w.Header().Set("Worldd-Timeline", history.End.Timeline)
	f := &feed{
		out:            newLineStream(w),
		cursor:         cursor,
		linesLeft:      limit,
		wantsHeartbeat: heartbeat,
		lastHeartbeat:  time.Now(),
	}
	err = f.sendUpTo(r.Context(), history.End.Index)
	if err == nil && follow {
		err = s.follow(r, f, allowsStale)
	}
	return s.endLines(f.out, err)
}

// follow sends each transaction as it is committed, until the feed reaches its limit, the caller goes, or the server
// drains.
func (s *Server) follow(r *http.Request, f *feed, allowsStale bool) error {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for f.linesLeft > 0 {
		position, changed := s.node.Committed.Watch()
		if err := s.recheckToken(r); err != nil {
			return err
		}
		if err := f.sendUpTo(r.Context(), position.Index); err != nil || f.linesLeft == 0 {
			return err
		}
		select {
		case <-changed:
		case <-ticker.C:
			if allowsStale || s.node.Ready() {
				continue
			}
			// A node that is cut off from its cluster must fail, or it would look like a quiet world.
			if err := s.node.Router.CatchUp(r.Context()); err != nil {
				return err
			}
		case <-r.Context().Done():
			return whyCancelled(r.Context())
		case <-s.draining.Done():
			return nil
		}
	}
	return nil
}

// sendUpTo sends the transactions up to the journal entry whose index is end.
func (f *feed) sendUpTo(ctx context.Context, end uint64) error {
	sh := f.cursor.share
	sh.takeTurn()
	defer sh.endTurn()

	bytesInTurn := 0
	for f.linesLeft > 0 {
		if ctx.Err() != nil {
			return whyCancelled(ctx)
		}
		if err := f.sendHeartbeatIfDue(); err != nil {
			return err
		}
		// A write gives the turn up, but a long run of motion writes nothing.
		if bytesInTurn >= feedTurnBytes {
			sh.endTurn()
			sh.takeTurn()
			bytesInTurn = 0
		}

		tx, err := f.cursor.next(end)
		if errors.Is(err, io.EOF) {
			break
		}
		if errors.Is(err, errNoMemory) {
			err = f.out.flush() // and try again: the feed waits for memory as it waits for a commit
		} else if err == nil {
			bytesInTurn += tx.Size()
			err = f.writeLine(tx)
		}
		if err != nil {
			return err
		}
	}
	sh.endTurn()
	return f.out.flush()
}

func (f *feed) sendHeartbeatIfDue() error {
	if !f.wantsHeartbeat || time.Since(f.lastHeartbeat) < heartbeatInterval {
		return nil
	}
	f.lastHeartbeat = time.Now()
	f.out.text = append(f.out.text, '\n')
	return f.out.flush()
}

// writeLine writes a transaction's line, if the transaction belongs in the feed.
func (f *feed) writeLine(tx *replay.Committed) (err error) {
	if !tx.InFeed() {
		return nil
	}
	f.out.text = append(f.out.text, '{')
	f.out.text = jsonscan.IntMember(f.out.text, "seq", tx.Seq)
	f.out.text, err = appendCommitted(f.out.text, tx, f.out.spill)
	if err != nil {
		return err
	}
	f.linesLeft--
	return f.out.endLine()
}
