package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/commit/blobs"
	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/commit/forward"
	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/commit/storage"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/players/relay"
	"github.com/worlddb/worldd/replay/raftconf"
	"github.com/worlddb/worldd/world"
)

const maxChangeBytes = 4 << 10

type forwardedKey struct{}

func isForwarded(r *http.Request) bool { return r.Context().Value(forwardedKey{}) != nil }

// ForPeers returns the handler for requests that other nodes forward. They have
// checked the caller's token, and their connection has shown the cluster key.
func (s *Server) ForPeers() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case forward.BarrierPath:
			if seq, err := s.node.Members.Barrier(); err != nil {
				w.WriteHeader(forward.NotLeaderStatus)
			} else {
				write(w, http.StatusOK, "text/plain", strconv.AppendUint(nil, seq, 10))
			}
		case revertPath:
			s.serveDeed(w, r)
		case relay.Path:
			if reply, err := relay.Serve(s.node, r.Body); err != nil {
				s.writeError(w, err)
			} else {
				write(w, http.StatusOK, "application/json", reply)
			}
		case blobs.Path:
			s.node.Blobs.ServeHTTP(w, r)
		case storage.CheckpointPath:
			s.node.Storage.ServeCheckpoint(w)
		case statsPath:
			s.relayStats(w, r)
		case admitGuestPath, admitLoginPath:
			account, err := io.ReadAll(io.LimitReader(r.Body, world.MaxNameBytes))
			if err == nil {
				err = s.node.Router.OnLeader(r.Context(), "", "", func() error { return s.createNewcomer(r.URL.Path, string(account)) }, nil)
			}
			if err != nil {
				s.writeError(w, err)
			}
		default:
			s.mux.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), forwardedKey{}, true)))
		}
	})
}

// onLeader calls local if this node leads, and otherwise relays the leader's reply to the same request.
func (s *Server) onLeader(w http.ResponseWriter, r *http.Request, body string, local func() error) error {
	if isForwarded(r) {
		return s.node.Router.OnLeader(r.Context(), "", "", local, nil)
	}
	return s.node.Router.OnLeader(r.Context(), forwardPath(r), body, local, func(resp *http.Response) error {
		// The whole reply is read first, so that a leader that dies in it still gives the caller a clean error.
		size := max(resp.ContentLength, 2)
		if size > trifleBytes && shareOf(r).grow(size) != nil {
			return errNoRoomForReply
		}
		reply := make([]byte, size)
		if _, err := io.ReadFull(resp.Body, reply); err != nil {
			return fmt.Errorf("%w: the leader's reply broke off: %w", engine.ErrOutcomeUnknown, err)
		}
		_, leader := s.node.Router.Names()
		w.Header().Set("Worldd-Leader", leader)
		writeJSON(w, resp.StatusCode, reply[:len(reply)-len("}\n")])
		return nil
	})
}

func (s *Server) getCluster(w http.ResponseWriter, r *http.Request) error {
	members, err := s.node.Members.Ask(r.Context())
	if err != nil {
		return err
	}
	self, leader := s.node.Router.Names()
	dst := append(jsonscan.Name(jsonscan.TextMember(jsonscan.TextMember([]byte{'{'}, "node", self), "leader", leader), "members"), '[')
	for _, m := range members {
		dst = jsonscan.TextMember(jsonscan.TextMember(append(jsonscan.Comma(dst), '{'), "node", m.ID.Name()), "address", m.Address)
		dst = jsonscan.BoolMember(jsonscan.BoolMember(dst, "voter", m.Voter), "joining", m.Joining())
		if a := m.Answer; a.Err != nil {
			dst = jsonscan.TextMember(dst, "error", strings.ToValidUTF8(a.Err.Error(), "?"))
		} else {
			dst = jsonscan.BoolMember(jsonscan.BoolMember(dst, "ready", a.Ready), "diverged", a.Diverged)
			dst = jsonscan.IntMember(jsonscan.TextMember(jsonscan.IntMember(dst, "seq", a.Seq), "hash", a.Hash), "format", a.Format)
		}
		dst = append(dst, '}')
	}
	writeJSON(w, http.StatusOK, append(dst, ']'))
	return nil
}

// change is the body of a request to change the cluster.
type change struct {
	node, address string
	replica       bool
}

func parseChange(body string, known ...string) (c change, err error) {
	err = parseObject(body, known, func(s *jsonscan.Scanner, name string) {
		switch name {
		case "node":
			c.node = s.Text()
		case "address":
			c.address = s.Text()
		default:
			c.replica = s.Bool()
		}
	})
	return c, err
}

// changeCluster makes a handler that has the leader run do, on a request with the known fields that check accepts.
func changeCluster(check func(change) error, do func(context.Context, *node.Node, change) error, known ...string) func(*Server, http.ResponseWriter, *http.Request) error {
	return order(maxChangeBytes, func(s *Server, r *http.Request, body string, dst []byte) ([]byte, error) {
		c, err := parseChange(body, known...)
		err = cmp.Or(err, check(c))
		if err != nil {
			return nil, malformed(err)
		}
		return dst, do(r.Context(), s.node, c)
	})
}

var (
	postAdd = changeCluster(
		func(c change) error { return errors.Join(raftconf.CheckName(c.node), raftconf.CheckAddress(c.address)) },
		func(ctx context.Context, n *node.Node, c change) error {
			return n.Members.Add(ctx, c.node, c.address, !c.replica)
		},
		"node", "address", "replica")
	postRemove = changeCluster(
		func(c change) error { return raftconf.CheckName(c.node) },
		func(ctx context.Context, n *node.Node, c change) error { return n.Members.Remove(ctx, c.node) },
		"node")
	postTransfer = changeCluster(
		func(c change) error { return raftconf.CheckName(cmp.Or(c.node, "any")) },
		func(ctx context.Context, n *node.Node, c change) error { return n.Members.HandOver(ctx, c.node) },
		"node")
)
