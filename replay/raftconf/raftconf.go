// Package raftconf encodes the journal's configuration entries: which nodes are members of a cluster, and which vote.
//
// The encoding of a configuration is a stored format. A node's id changes with its data directory, so a node that has
// forgotten its votes is a new member.
//
// The package is no part of worldd's API promise, and may change in any release.
package raftconf

import (
	"crypto/rand"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/raft"
)

// MaxMembers bounds the size of a cluster, including the members that do not vote.
const MaxMembers = 64

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,49}$`)

// CheckName returns an error if name is not a valid name for a node.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%.60q cannot name a node: use 1 to 50 letters, digits, '-', '_' and '.'", name)
	}
	return nil
}

// CheckAddress returns an error if address is not a HOST:PORT that other nodes could dial.
func CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	number, portErr := strconv.ParseUint(port, 10, 16)
	validPort := portErr == nil && number != 0
	if err != nil || !validPort || strings.ContainsAny(host, "@ /") {
		return fmt.Errorf("%.80q is not HOST:PORT", address)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		return fmt.Errorf("%s is no address that another node can dial", address)
	}
	return nil
}

// ID identifies a node to Raft. It is the node's name, a dot, and a random part that is new with each data directory. A
// node that has lost its disk has forgotten its votes, so Raft must see it as a different member.
type ID string

// NewID returns an id for a new data directory.
func NewID(name string) ID { return ID(name + "." + strings.ToLower(rand.Text()[:10])) }

// Name returns the node's name, which is what the operator calls it.
func (id ID) Name() string {
	if i := strings.LastIndexByte(string(id), '.'); i >= 0 {
		return string(id[:i])
	}
	return string(id)
}

// Member is a node in Raft's configuration.
type Member struct {
	ID      ID     `json:"id"`
	Address string `json:"address"`
	Voter   bool   `json:"voter"`
	// WantsVote marks a member that is to become a voter once it has caught up. It stays set afterwards, so that the
	// member's route rarely changes: Raft reads a follower's route without its lock.
	WantsVote bool `json:"wants_vote"`
}

// Joining reports whether the member is still waiting to become a voter.
func (m Member) Joining() bool { return m.WantsVote && !m.Voter }

// Route returns the member as a Raft address: "id@host:port", followed by "@vote" if WantsVote is set. Raft passes the
// address to the transport, which can then check that the right node answers. And since the address is in the log,
// WantsVote survives a change of leader.
func (m Member) Route() raft.ServerAddress {
	route := string(m.ID) + "@" + m.Address
	if m.WantsVote {
		route += "@vote"
	}
	return raft.ServerAddress(route)
}

// ParseRoute parses the result of Member.Route.
func ParseRoute(route raft.ServerAddress) Member {
	id, address, _ := strings.Cut(string(route), "@")
	address, wantsVote := strings.CutSuffix(address, "@vote")
	return Member{ID: ID(id), Address: address, WantsVote: wantsVote}
}

// Members is a cluster's configuration.
type Members []Member

// MembersOf converts Raft's configuration to Members.
func MembersOf(c raft.Configuration) (members Members) {
	for _, s := range c.Servers {
		m := ParseRoute(s.Address)
		m.Voter = s.Suffrage == raft.Voter
		members = append(members, m)
	}
	return members
}

// DecodeMembers decodes the data of a configuration entry. Empty data has no members.
func DecodeMembers(encoded []byte) Members {
	if len(encoded) == 0 {
		return nil
	}
	return MembersOf(raft.DecodeConfiguration(encoded))
}

// Configuration converts the members to Raft's configuration.
func (ms Members) Configuration() (c raft.Configuration) {
	for _, m := range ms {
		s := raft.Server{ID: raft.ServerID(m.ID), Address: m.Route(), Suffrage: raft.Nonvoter}
		if m.Voter {
			s.Suffrage = raft.Voter
		}
		c.Servers = append(c.Servers, s)
	}
	return c
}

// Encode returns the data of the configuration entry for the members.
func (ms Members) Encode() []byte { return raft.EncodeConfiguration(ms.Configuration()) }

// Standalone is the only member of a world that is not in a cluster.
var Standalone = Member{ID: "single", Voter: true}

// Find returns the member with the given id.
func (ms Members) Find(id ID) (Member, bool) {
	return ms.last(func(m Member) bool { return m.ID == id })
}

// Named returns the member with the given name. While a node is being replaced two members share a name, and Named
// returns the newer.
func (ms Members) Named(name string) (Member, bool) {
	return ms.last(func(m Member) bool { return m.ID.Name() == name })
}

func (ms Members) last(match func(Member) bool) (Member, bool) {
	for _, m := range slices.Backward(ms) {
		if match(m) {
			return m, true
		}
	}
	return Member{}, false
}

// IsSoleVoter reports whether id is the only voter. Everything that such a node has on its disk is committed.
func (ms Members) IsSoleVoter(id ID) bool {
	self, _ := ms.Find(id)
	return self.Voter && !slices.ContainsFunc(ms, func(m Member) bool { return m.Voter && m.ID != id })
}

// Peers returns the members' names and addresses.
func (ms Members) Peers() Peers {
	peers := Peers{}
	for _, m := range ms {
		peers[m.ID.Name()] = m.Address
	}
	return peers
}
