package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

type onceReply struct {
	Seq uint64 `json:"seq,string"`
	Key string `json:"key,omitempty"`
}

// getOnce serves GET /v1/onces/ONCE, which finds the transaction that used up a once key.
func (s *Server) getOnce(r *http.Request) (onceReply, error) {
	once := r.PathValue("once")
	if err := checkKey("the once", once); err != nil {
		return onceReply{}, err
	}
	sh := shareOf(r)
	sh.takeTurn()
	seq, found, err := world.LookupOnce(s.node.Committed, once)
	if err != nil {
		return onceReply{}, err
	}
	if !found {
		return onceReply{}, notFound("no transaction has used the once %q", once)
	}

	// The world stores only a seq in the transaction. History has the transaction's own seq, and its key.
	end, _ := s.node.Committed.Position()
	cursor := &txCursor{share: sh, history: s.node.History, after: seq - 1, memoryFor: memoryForLookup}
	defer cursor.close()
	tx, err := cursor.next(end.Index)
	switch {
	case errors.Is(err, errNoMemory):
		return onceReply{}, err
	case err == nil && slices.Contains(tx.Onces(), once):
		return onceReply{Seq: tx.Seq, Key: strings.Clone(tx.Key)}, nil
	case err != nil && !errors.Is(err, replay.ErrGone):
		s.log.Error("cannot read a transaction's history", "seq", seq, "error", err)
	}
	return onceReply{Seq: seq}, nil
}
