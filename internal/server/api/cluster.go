package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay/raftconf"
)

type clusterReply struct {
	Node    string        `json:"node"`
	Leader  string        `json:"leader"`
	Members []memberReply `json:"members"`
}

// memberReply describes one member. It has the member's state if the member answered, and otherwise an error.
type memberReply struct {
	Node    string `json:"node"`
	Address string `json:"address"`
	Voter   bool   `json:"voter"`
	Joining bool   `json:"joining"`
	Error   string `json:"error,omitempty"`
	*memberState
}

type memberState struct {
	Ready    bool   `json:"ready"`
	Diverged bool   `json:"diverged"`
	Seq      uint64 `json:"seq,string"`
	Hash     string `json:"hash"`
	Format   uint64 `json:"format,string"`
}

// getCluster serves GET /v1/cluster.
func (s *Server) getCluster(w http.ResponseWriter, r *http.Request) error {
	members, err := s.node.Members.ProbeMembers(r.Context())
	if err != nil {
		return err
	}
	self, leader := s.node.Router.Names()
	cluster := clusterReply{Node: self, Leader: leader, Members: []memberReply{}}
	for _, m := range members {
		member := memberReply{Node: m.ID.Name(), Address: m.Address, Voter: m.Voter, Joining: m.Joining()}
		if answer := m.Answer; answer.Err != nil {
			member.Error = strings.ToValidUTF8(answer.Err.Error(), "?")
		} else {
			member.memberState = &memberState{
				Ready:    answer.Ready,
				Diverged: answer.Diverged,
				Seq:      answer.Seq,
				Hash:     answer.Hash,
				Format:   answer.Format,
			}
		}
		cluster.Members = append(cluster.Members, member)
	}
	return writeReply(w, http.StatusOK, cluster)
}

// clusterChange is the body of a request to change the cluster.
type clusterChange struct {
	node, address string
	isReplica     bool
}

// parseClusterChange parses a body that may have the given fields.
func parseClusterChange(body string, fields ...string) (change clusterChange, err error) {
	err = parseObject(body, fields, func(scan *jsonscan.Scanner, name string) {
		switch name {
		case "node":
			change.node = scan.Text()
		case "address":
			change.address = scan.Text()
		case "replica":
			change.isReplica = scan.Bool()
		}
	})
	return change, err
}

// addMember serves POST /v1/cluster/add.
func (s *Server) addMember(r *http.Request, body string) (emptyReply, error) {
	change, err := parseClusterChange(body, "node", "address", "replica")
	if err != nil {
		return emptyReply{}, malformed(err)
	}
	if err := errors.Join(raftconf.CheckName(change.node), raftconf.CheckAddress(change.address)); err != nil {
		return emptyReply{}, malformed(err)
	}
	return emptyReply{}, s.node.Members.Add(r.Context(), change.node, change.address, !change.isReplica)
}

// removeMember serves POST /v1/cluster/remove.
func (s *Server) removeMember(r *http.Request, body string) (emptyReply, error) {
	change, err := parseClusterChange(body, "node")
	if err := cmp.Or(err, raftconf.CheckName(change.node)); err != nil {
		return emptyReply{}, malformed(err)
	}
	return emptyReply{}, s.node.Members.Remove(r.Context(), change.node)
}

// postTransfer serves POST /v1/cluster/transfer. The body need not name the new leader.
func (s *Server) postTransfer(w http.ResponseWriter, r *http.Request) error {
	buf := smallBuffers.Get().(*buffers)
	defer s.releaseBuffers(buf)
	body, err := buf.readBody(r, maxShortBodyBytes)
	if err != nil {
		return err
	}
	successor, err := parseSuccessor(strings.Clone(body))
	if err != nil {
		return malformed(err)
	}

	_, oldLeader := s.node.Router.Names()
	err = s.onLeader(w, r, body, func() error {
		if err := s.node.Members.HandOver(r.Context(), successor); err != nil {
			return err
		}
		return writeReply(w, http.StatusOK, emptyReply{})
	})
	// A follower cancels its requests to a leader that has been replaced, which is just what this request asks for.
	if errors.Is(err, engine.ErrOutcomeUnknown) && s.hasHandedOver(r.Context(), oldLeader, successor) {
		return writeReply(w, http.StatusOK, emptyReply{})
	}
	return err
}

// parseSuccessor returns the name of the node that is to lead, or "" for any.
func parseSuccessor(body string) (string, error) {
	change, err := parseClusterChange(body, "node")
	if err != nil || change.node == "" {
		return "", err
	}
	return change.node, raftconf.CheckName(change.node)
}

// hasHandedOver waits out an election, and reports whether the successor leads, or with none named another node.
func (s *Server) hasHandedOver(ctx context.Context, oldLeader, successor string) bool {
	if s.node.Router.CatchUp(ctx) != nil {
		return false
	}
	_, leader := s.node.Router.Names()
	if successor != "" {
		return leader == successor
	}
	return leader != "" && oldLeader != "" && leader != oldLeader
}
