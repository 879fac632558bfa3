package api

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/commit/blobs"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/players/relay"
)

type forwardedKey struct{}

// isForwarded reports whether another node has sent the request on behalf of its caller.
func isForwarded(r *http.Request) bool { return r.Context().Value(forwardedKey{}) != nil }

// ForPeers returns the handler for requests from other nodes. It asks for no token: the sending node has checked its
// caller's, and the connection has proved that it has the cluster key.
func (s *Server) ForPeers() http.Handler { return http.HandlerFunc(s.servePeer) }

func (s *Server) servePeer(w http.ResponseWriter, r *http.Request) {
	var err error
	switch r.URL.Path {
	case forward.BarrierPath:
		s.servePeerBarrier(w)
	case blobs.Path:
		s.node.Blobs.ServeHTTP(w, r)
	case storage.CheckpointPath:
		s.node.Storage.ServeCheckpoint(w)
	case relay.Path:
		err = s.servePeerRelay(w, r)
	case peerRevertPath:
		err = s.servePeerRevert(w, r)
	case peerStatsPath:
		err = s.servePeerStats(w, r)
	case peerGuestPath, peerLoginPath:
		err = s.servePeerSignUp(r)
	default:
		ctx := context.WithValue(r.Context(), forwardedKey{}, true)
		s.mux.ServeHTTP(w, r.WithContext(ctx))
	}
	if err != nil {
		s.writeError(w, err)
	}
}

// servePeerBarrier tells a follower the seq that it must reach before it serves a read.
func (s *Server) servePeerBarrier(w http.ResponseWriter) {
	seq, err := s.node.Members.Barrier()
	if err != nil {
		w.WriteHeader(forward.NotLeaderStatus)
		return
	}
	write(w, http.StatusOK, "text/plain", strconv.AppendUint(nil, seq, 10))
}

// servePeerRelay takes what another node relays for its players.
func (s *Server) servePeerRelay(w http.ResponseWriter, r *http.Request) error {
	reply, err := relay.Serve(s.node, r.Body)
	if err != nil {
		return err
	}
	write(w, http.StatusOK, "application/json", reply)
	return nil
}

// ifLeader calls local if this node leads. It never forwards, so it suits a request that another node has sent.
func (s *Server) ifLeader(ctx context.Context, local func() error) error {
	return s.node.Router.OnLeader(ctx, "", "", local, nil)
}

// onLeader calls local if this node leads. Otherwise it forwards the request, and relays the leader's reply.
func (s *Server) onLeader(w http.ResponseWriter, r *http.Request, body string, local func() error) error {
	if isForwarded(r) {
		return s.ifLeader(r.Context(), local)
	}
	relayReply := func(resp *http.Response) error { return s.relayLeaderReply(w, r, resp) }
	return s.node.Router.OnLeader(r.Context(), forwardPath(r), body, local, relayReply)
}

// relayLeaderReply reads the leader's whole reply before it sends any of it, so that the caller gets a clean error if
// the leader dies halfway.
func (s *Server) relayLeaderReply(w http.ResponseWriter, r *http.Request, resp *http.Response) error {
	const endBytes = int64(len("}\n")) // every reply ends so
	size := max(resp.ContentLength, endBytes)
	if size > negligibleBytes && shareOf(r).grow(size) != nil {
		return errNoRoomForReply
	}
	reply := make([]byte, size)
	if _, err := io.ReadFull(resp.Body, reply); err != nil {
		return leaderReplyBrokeOff(err)
	}
	_, leader := s.node.Router.Names()
	w.Header().Set("Worldd-Leader", leader)
	// Clients date their keys by this header, and it is the leader's clock that judges them.
	if date := resp.Header.Get("Date"); date != "" {
		w.Header().Set("Date", date)
	}
	writeJSON(w, resp.StatusCode, closeObject(reply[:size-endBytes]))
	return nil
}

func leaderReplyBrokeOff(cause error) error {
	return fmt.Errorf("%w: the leader's reply broke off: %w", engine.ErrOutcomeUnknown, cause)
}

// leaderAction returns the handler for an operator's request that the leader carries out. It reads a body of up to
// limit bytes, has the leader call act with that, and sends the reply struct that act returns.
func leaderAction[Reply any](limit int64, act func(s *Server, r *http.Request, body string) (Reply, error)) handler {
	return func(s *Server, w http.ResponseWriter, r *http.Request) error {
		buf := smallBuffers.Get().(*buffers)
		defer s.releaseBuffers(buf)
		body, err := buf.readBody(r, limit)
		if err != nil {
			return err
		}
		body = strings.Clone(body) // strings that are parsed from it can outlive the buffers
		return s.onLeader(w, r, body, func() error {
			reply, err := act(s, r, body)
			if err != nil {
				return err
			}
			return writeReply(w, http.StatusOK, reply)
		})
	}
}
