package api

import (
	"cmp"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/server/metrics"
)

// statsPath is where another node asks for the leader's samples. The body is the cursor.
const statsPath = "/stats"

// getStats needs no leader unless it is asked for that one's, so it still tells what led up to an outage.
func (s *Server) getStats(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	after, afterErr := numberParam(query, "after", 0, math.MaxInt64, 0)
	leader, leaderErr := boolParam(query, "leader")
	if err := cmp.Or(afterErr, leaderErr); err != nil {
		return err
	}
	if !leader {
		return writePaid(w, r, s.spellStats(after))
	}
	relayed := *r
	relayed.URL = &url.URL{Path: statsPath}
	return s.onLeader(w, &relayed, strconv.FormatUint(after, 10), func() error { return writePaid(w, r, s.spellStats(after)) })
}

func (s *Server) relayStats(w http.ResponseWriter, r *http.Request) {
	cursor, readErr := io.ReadAll(io.LimitReader(r.Body, maxChangeBytes))
	after, err := number("after", string(cursor), 0, math.MaxInt64)
	err = cmp.Or(readErr, err)
	if err == nil {
		local := func() error {
			writeJSON(w, http.StatusOK, s.spellStats(after))
			return nil
		}
		err = s.node.Router.OnLeader(r.Context(), "", "", local, nil)
	}
	if err != nil {
		s.writeError(w, err)
	}
}

func (s *Server) spellStats(after uint64) []byte {
	self, _ := s.node.Router.Names()
	dst := append(jsonscan.Name(jsonscan.TextMember([]byte{'{'}, "node", self), "samples"), '[')
	samples := s.node.Samples.After(int64(after))
	sent := 0
	for ; sent < len(samples) && len(dst) <= largeReadBytes; sent++ {
		dst = append(appendSample(append(jsonscan.Comma(dst), '{'), &samples[sent]), '}')
	}
	dst = append(dst, ']')
	if sent < len(samples) {
		dst = jsonscan.IntMember(dst, "next", samples[sent-1].Millis)
	}
	return dst
}

func appendSample(dst []byte, s *metrics.Sample) []byte {
	dst = secondsMember(jsonscan.IntMember(dst, "millis", s.Millis), "seconds", s.Span.Seconds())
	dst = jsonscan.IntMember(jsonscan.IntMember(jsonscan.IntMember(dst, "seq", s.Seq), "events", s.Events), "transactions", s.Transactions)
	dst = jsonscan.IntMember(jsonscan.IntMember(dst, "players", s.Players), "entities", s.Entities)
	dst = timingMember(timingMember(dst, "ticks", s.Ticks), "commits", s.Commits)
	if s.SinkKnown {
		dst = secondsMember(dst, "sink_lag_seconds", s.SinkLagSeconds)
	}
	dst = append(jsonscan.Name(dst, "supply"), '{')
	for _, currency := range slices.Sorted(maps.Keys(s.Supply)) {
		dst = jsonscan.AppendInt(jsonscan.Key(dst, currency), s.Supply[currency])
	}
	return append(dst, '}')
}

func timingMember(dst []byte, name string, t metrics.Timing) []byte {
	if t.Count == 0 {
		return dst
	}
	dst = jsonscan.IntMember(append(jsonscan.Name(dst, name), '{'), "count", t.Count)
	return append(secondsMember(secondsMember(dst, "mean_seconds", t.TotalSeconds/float64(t.Count)), "max_seconds", t.MaxSeconds), '}')
}

func secondsMember(dst []byte, name string, seconds float64) []byte {
	return strconv.AppendFloat(jsonscan.Name(dst, name), seconds, 'f', 6, 64)
}
