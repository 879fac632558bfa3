package api

import (
	"encoding/json"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/postgres/sink"
)

// rebuildSink serves POST /v1/sink/rebuild. The reply has the world's seq from just before the rebuild.
func (s *Server) rebuildSink(r *http.Request, body string) (seqReply, error) {
	var options sink.RebuildOptions
	err := parseObject(body, []string{"take_over", "discard_history"}, func(scan *jsonscan.Scanner, name string) {
		switch name {
		case "take_over":
			options.TakeOver = scan.Bool()
		case "discard_history":
			options.DiscardHistory = scan.Bool()
		}
	})
	if err != nil {
		return seqReply{}, malformed(err)
	}
	position, _ := s.node.Committed.Position()
	return seqReply{Seq: position.Seq}, s.node.RebuildSink(r.Context(), options)
}

// sinkReply is the sink's part of the status.
type sinkReply struct {
	State         string `json:"state"`
	Error         string `json:"error,omitempty"`
	*sinkProgress        // nil until the node has read the sink's cursor
}

type sinkProgress struct {
	LostAccounts int64       `json:"lost_accounts,string,omitempty"`
	Seq          uint64      `json:"seq,string"`
	LagEvents    uint64      `json:"lag_events,string"`
	LagSeconds   json.Number `json:"lag_seconds"`
	Gaps         []gapReply  `json:"gaps"`
}

type gapReply struct {
	FirstSeq uint64 `json:"first_seq,string"`
	LastSeq  uint64 `json:"last_seq,string"`
}

func newSinkReply(status sink.Status) *sinkReply {
	result := &sinkReply{State: string(status.State), Error: status.Error}
	if !status.Known {
		return result
	}
	gaps := []gapReply{}
	for _, gap := range status.Gaps {
		gaps = append(gaps, gapReply{FirstSeq: gap.First, LastSeq: gap.Last})
	}
	result.sinkProgress = &sinkProgress{
		LostAccounts: status.LostAccounts,
		Seq:          status.Seq,
		LagEvents:    status.LagEvents,
		LagSeconds:   formatSeconds(status.LagSeconds, millisecondDecimals),
		Gaps:         gaps,
	}
	return result
}
