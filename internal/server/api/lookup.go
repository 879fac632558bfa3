package api

import (
	"errors"
	"fmt"
	"net/http"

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
	if err := s.catchUp(r); err != nil {
		return err
	}

	sh := shareOf(r)
	sh.takeTurn()
	answer, found, err := world.LookupKey(s.node.Committed, key)
	if err != nil {
		return err
	}
	if !found {
		return fmt.Errorf("the key %q: %w", key, world.ErrNotFound)
	}
	if err := sh.grow(int64(reply.MaxAnswerBytes(answer)) + chunkBytes); err != nil {
		return err
	}

	out := newObjectStream(w)
	err = s.writeRecordedAnswer(out, sh, key, answer)
	sh.endTurn()
	return out.endObject(err)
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
