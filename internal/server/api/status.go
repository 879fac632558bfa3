package api

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
)

func (s *Server) getStatus(_ *http.Request, dst []byte) ([]byte, error) {
	status := s.node.Status()
	dst = jsonscan.TextMember(jsonscan.TextMember(dst, "node", status.Node), "role", status.Role)
	dst = jsonscan.IntMember(jsonscan.BoolMember(dst, "ready", s.node.Ready()), "journal_bytes", status.JournalBytes)
	dst = jsonscan.TextMember(jsonscan.BoolMember(dst, "diverged", status.Diverged), "lifecycle", s.node.Lifecycle())
	dst = jsonscan.IntMember(dst, "disk_free_bytes", status.DiskFreeBytes)
	dst = jsonscan.TextMember(dst, "history_since", status.HistorySince.UTC().Format(time.RFC3339))
	dst = jsonscan.TextMember(dst, "journal_since", status.JournalSince.UTC().Format(time.RFC3339))
	alarms, err := json.Marshal(status.Alarms)
	if err != nil {
		return nil, err
	}
	dst = append(jsonscan.Name(dst, "alarms"), alarms...)
	if s.node.Sink != nil {
		dst = appendSink(dst, s.node.Sink.Status())
	}
	if status.Checkpoint.ID != "" {
		dst = append(appendCheckpoint(append(jsonscan.Name(dst, "checkpoint"), '{'), status.Checkpoint), '}')
	}
	return s.view(dst, func(state *replay.State, dst []byte) ([]byte, error) {
		w := state.World
		dst = jsonscan.TextMember(jsonscan.TextMember(dst, "world", w.Catalog().Name), "timeline", state.Timeline)
		dst = append(jsonscan.Name(jsonscan.TextMember(dst, "hash", w.Hash()), "supply"), '{')
		supply := w.Supply()
		sleepers, vaulted := w.SleeperCount()
		for _, currency := range slices.Sorted(maps.Keys(supply)) {
			dst = jsonscan.AppendInt(jsonscan.Key(dst, currency), supply[currency])
		}
		dst = jsonscan.IntMember(append(dst, `},"accounts":{`...), "awake", w.AccountCount()-sleepers)
		dst = jsonscan.IntMember(jsonscan.IntMember(dst, "hibernated", sleepers), "in_postgres", vaulted)
		return appendPlay(append(dst, '}'), w), nil
	})
}

func appendCheckpoint(dst []byte, c storage.CheckpointInfo) []byte {
	return jsonscan.TextMember(jsonscan.IntMember(jsonscan.TextMember(dst, "checkpoint", c.ID), "seq", c.Seq), "hash", c.Hash)
}

func (s *Server) postCheckpoint(w http.ResponseWriter, _ *http.Request) error {
	// A large world's checkpoint can outlast the server's usual deadline.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{})
	c, err := s.node.Storage.Checkpoint()
	if err == nil {
		writeJSON(w, http.StatusOK, appendCheckpoint([]byte{'{'}, c))
	}
	return err
}
