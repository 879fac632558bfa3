package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// shortTxBytes is a size in the journal at which a transaction's JSON is still less than a chunk.
const shortTxBytes = 2 << 10

// memoryForLookup reserves nothing for a short transaction, whose entry is dropped before any of the reply is sent.
func memoryForLookup(tx *replay.Committed, unread int) int {
	if tx.Size() <= shortTxBytes {
		return 0
	}
	return max(tx.Size()+unread, readAheadBytes)
}

// getTx serves GET /v1/tx/KEY, which returns the answer that is recorded for a key.
func (s *Server) getTx(w http.ResponseWriter, r *http.Request) error {
	key := r.PathValue("key")
	if key == "" || len(key) > world.MaxKeyBytes {
		return invalid("GET /v1/tx/KEY takes a key of 1 to %d bytes; a new transaction goes to POST /v1/tx",
			world.MaxKeyBytes)
	}
	issuedAt, err := keyDateParam(r.URL.Query(), key)
	if err != nil {
		return err
	}
	if err := s.catchUp(r); err != nil {
		return err
	}

	sh := shareOf(r)
	sh.takeTurn()
	answer, err := s.lookUpKey(key, issuedAt)
	if err != nil {
		return err
	}
	if err := sh.grow(int64(reply.MaxAnswerBytes(answer)) + chunkBytes); err != nil {
		return err
	}

	out := newObjectStream(w)
	err = s.writeRecordedAnswer(out, sh, key, answer)
	sh.endTurn()
	return out.endObject(err)
}

// keyDateParam returns a key's date in Unix seconds: the one inside it, or else the parameter issued_at, or else 0.
func keyDateParam(query url.Values, key string) (int64, error) {
	var given int64
	if query.Has("issued_at") {
		date, err := parseTime("issued_at", query.Get("issued_at"))
		if err != nil {
			return 0, err
		}
		given = max(date.Unix(), 1)
	}
	inside, _ := world.KeyDate(key)
	return cmp.Or(inside, given), nil
}

// lookUpKey returns a key's answer. It reports a key as unused only if the world cannot have forgotten it.
func (s *Server) lookUpKey(key string, issuedAt int64) (world.Answer, error) {
	rows := &rememberedKeys{committed: s.node.Committed}
	answer, found, err := world.LookupKey(rows, key)
	switch {
	case err != nil || found:
		return answer, err
	case issuedAt != 0 && issuedAt < rows.floor:
		return answer, fmt.Errorf("%w: the world has forgotten the keys dated before %s, so whether %q ever ran is unknown",
			world.ErrKeyExpired, formatTime(time.Unix(rows.floor, 0)), key)
	}
	return answer, fmt.Errorf("the key %q: %w", key, world.ErrNotFound)
}

// rememberedKeys hides the rows of forgotten keys, which each node deletes in its own time.
type rememberedKeys struct {
	committed *engine.Committed
	floor     int64 // as of the last Get
}

// Get implements [world.Cold]. It reads the floor after the row, so the floor covers any row that has been deleted.
func (r *rememberedKeys) Get(key []byte) ([]byte, error) {
	row, err := r.committed.Get(key)
	if err != nil {
		return nil, err
	}
	err = r.committed.View(func(state *replay.State) error {
		r.floor = state.World.KeyFloor()
		return nil
	})
	if len(row) > 0 && world.IsForgotten(key, row, r.floor) {
		return nil, err
	}
	return row, err
}

// writeRecordedAnswer writes an answer as an open object, with its transaction's changes if history still has them.
func (s *Server) writeRecordedAnswer(out *stream, sh *share, key string, answer world.Answer) error {
	end, _ := s.node.Committed.Position()
	cursor := &txCursor{share: sh, history: s.node.History, after: answer.Seq - 1, memoryFor: memoryForLookup}
	defer cursor.close()
	tx, err := cursor.next(end.Index)
	if errors.Is(err, errNoMemory) {
		return err
	}

	text, status := appendAnswer([]byte{'{'}, answer)
	out.text = appendStatus(text, status)
	if err == nil && tx.Seq == answer.Seq {
		out.text, err = appendCommitted(out.text, tx, out.spill)
		return err
	}
	if err != nil && !errors.Is(err, replay.ErrGone) {
		s.log.Error("cannot read a transaction's history", "seq", answer.Seq, "error", err)
	}
	out.text = jsonscan.TextMember(out.text, "key", key)
	return nil
}
