package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"

	"github.com/worlddb/worldd/internal/server/metrics"
)

// peerStatsPath is where another node asks for the leader's samples. The body is the value of the parameter after.
const peerStatsPath = "/stats"

type statsReply struct {
	Node string `json:"node"`
	// Samples has each sampleReply already encoded, since a page ends at a size in bytes.
	Samples []json.RawMessage `json:"samples"`
	Next    int64             `json:"next,string,omitempty"`
}

type sampleReply struct {
	Millis         int64             `json:"millis,string"`
	Seconds        json.Number       `json:"seconds"`
	Seq            uint64            `json:"seq,string"`
	Events         uint64            `json:"events,string"`
	Transactions   uint64            `json:"transactions,string"`
	Players        int64             `json:"players,string"`
	Entities       int64             `json:"entities,string"`
	Ticks          *timingReply      `json:"ticks,omitempty"`
	Commits        *timingReply      `json:"commits,omitempty"`
	SinkLagSeconds json.Number       `json:"sink_lag_seconds,omitempty"`
	Supply         map[string]string `json:"supply"`
}

type timingReply struct {
	Count       int64       `json:"count,string"`
	MeanSeconds json.Number `json:"mean_seconds"`
	MaxSeconds  json.Number `json:"max_seconds"`
}

// getStats serves GET /v1/stats. It needs a leader only if it is asked for the leader's samples, so it can still show
// what led up to an outage.
func (s *Server) getStats(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	after, afterErr := numberParam(query, "after", 0, math.MaxInt64, 0)
	wantsLeader, leaderErr := boolParam(query, "leader")
	if err := cmp.Or(afterErr, leaderErr); err != nil {
		return err
	}
	sendOwn := func() error {
		body, err := s.encodeStats(after)
		if err != nil {
			return err
		}
		return writeReserved(w, r, body)
	}
	if !wantsLeader {
		return sendOwn()
	}
	forwarded := *r
	forwarded.URL = &url.URL{Path: peerStatsPath}
	return s.onLeader(w, &forwarded, strconv.FormatUint(after, 10), sendOwn)
}

// servePeerStats is the leader's side of getStats.
func (s *Server) servePeerStats(w http.ResponseWriter, r *http.Request) error {
	text, err := io.ReadAll(io.LimitReader(r.Body, maxShortBodyBytes))
	if err != nil {
		return err
	}
	after, err := parseNumber("after", string(text), 0, math.MaxInt64)
	if err != nil {
		return err
	}
	return s.ifLeader(r.Context(), func() error {
		body, err := s.encodeStats(after)
		if err != nil {
			return err
		}
		writeJSON(w, http.StatusOK, body)
		return nil
	})
}

// encodeStats returns the JSON of a page of this node's samples, from those that are later than afterMillis.
func (s *Server) encodeStats(afterMillis uint64) ([]byte, error) {
	self, _ := s.node.Router.Names()
	stats := statsReply{Node: self, Samples: []json.RawMessage{}}
	samples := s.node.Samples.After(int64(afterMillis))
	pageBytes := 0
	for i := range samples {
		if pageBytes > maxListPageBytes {
			stats.Next = samples[i-1].Millis
			break
		}
		line, err := encodeReply(newSampleReply(&samples[i]))
		if err != nil {
			return nil, err
		}
		stats.Samples = append(stats.Samples, bytes.TrimSpace(line))
		pageBytes += len(line)
	}
	return encodeReply(stats)
}

func newSampleReply(sample *metrics.Sample) sampleReply {
	result := sampleReply{
		Millis:       sample.Millis,
		Seconds:      formatSeconds(sample.Span.Seconds(), microsecondDecimals),
		Seq:          sample.Seq,
		Events:       sample.Events,
		Transactions: sample.Transactions,
		Players:      sample.Players,
		Entities:     sample.Entities,
		Ticks:        newTimingReply(sample.Ticks),
		Commits:      newTimingReply(sample.Commits),
		Supply:       formatAmounts(sample.Supply),
	}
	if sample.SinkKnown {
		result.SinkLagSeconds = formatSeconds(sample.SinkLagSeconds, microsecondDecimals)
	}
	return result
}

// newTimingReply returns nil if nothing was timed.
func newTimingReply(timing metrics.Timing) *timingReply {
	if timing.Count == 0 {
		return nil
	}
	return &timingReply{
		Count:       timing.Count,
		MeanSeconds: formatSeconds(timing.TotalSeconds/float64(timing.Count), microsecondDecimals),
		MaxSeconds:  formatSeconds(timing.MaxSeconds, microsecondDecimals),
	}
}
