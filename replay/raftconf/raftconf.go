// Package raftconf is the log's configuration entries: who the members of a cluster are, and which of them vote.
//
// The encoding of a configuration is a stored format. A node's id changes with its data directory, so a node that has
// forgotten its votes is a new member.
//
// The package is no part of worldd's API promise, and may change in any release.
package raftconf

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/raft"
)

// MaxMembers bounds a cluster, replicas included.
const MaxMembers = 64

var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,49}$`)

// CheckName says why a text cannot name a node.
func CheckName(name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%.60q cannot name a node: use 1 to 50 letters, digits, '-', '_' and '.'", name)
	}
	return nil
}

// CheckAddress says why other nodes could not dial an address.
func CheckAddress(address string) error {
	host, port, err := net.SplitHostPort(address)
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 || strings.ContainsAny(host, "@ /") {
		return fmt.Errorf("%.80q is not HOST:PORT", address)
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		return fmt.Errorf("%s is no address that another node can dial", address)
	}
	return nil
}

// ID names one life of a node: its name, and a part that is new with each data directory.
// A node that has lost its disk has forgotten its votes, so to Raft it must be somebody else.
type ID string

// NewID returns an id for a new data directory.
func NewID(name string) ID { return ID(name + "." + strings.ToLower(rand.Text()[:10])) }

// Name returns what the operator calls the node.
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
	// WantsVote marks a member that was added to vote once it has caught up. The mark stays
	// afterwards, since Raft reads a follower's route without its lock, and should see it change rarely.
	WantsVote bool `json:"wants_vote"`
}

// Joining reports whether the member waits for its vote.
func (m Member) Joining() bool { return m.WantsVote && !m.Voter }

// Route is the member as Raft's address: "id@host:port", and "@vote" if it wants one.
// Raft hands that to the transport, which can then check who answers; and the wish
// for a vote is in the log, so it outlasts a change of leader.
func (m Member) Route() raft.ServerAddress {
	route := string(m.ID) + "@" + m.Address
	if m.WantsVote {
		route += "@vote"
	}
	return raft.ServerAddress(route)
}

// ParseRoute reads what Member.Route wrote.
func ParseRoute(route raft.ServerAddress) Member {
	id, address, _ := strings.Cut(string(route), "@")
	address, wantsVote := strings.CutSuffix(address, "@vote")
	return Member{ID: ID(id), Address: address, WantsVote: wantsVote}
}

// Members is a configuration.
type Members []Member

// MembersOf reads Raft's configuration.
func MembersOf(c raft.Configuration) (members Members) {
	for _, s := range c.Servers {
		m := ParseRoute(s.Address)
		m.Voter = s.Suffrage == raft.Voter
		members = append(members, m)
	}
	return members
}

// DecodeMembers reads a configuration entry. An empty one has no members.
func DecodeMembers(encoded []byte) Members {
	if len(encoded) == 0 {
		return nil
	}
	return MembersOf(raft.DecodeConfiguration(encoded))
}

// Configuration returns the members as Raft has them.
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

// Encode returns the members' configuration entry.
func (ms Members) Encode() []byte { return raft.EncodeConfiguration(ms.Configuration()) }

// Standalone is the only member of a world that is not in a cluster.
var Standalone = Member{ID: "single", Voter: true}

// Find returns the member with an id.
func (ms Members) Find(id ID) (Member, bool) {
	return ms.last(func(m Member) bool { return m.ID == id })
}

// Named returns the member with a name. While one replaces another, that is the newer.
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

// IsSoleVoter reports whether id commits alone, so that whatever it has on disk is committed.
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

// Peers are addresses by node name, as --peers gives them.
type Peers map[string]string

// Set reads "a=HOST:PORT,b=HOST:PORT".
func (p *Peers) Set(text string) error {
	peers := Peers{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		name, address, paired := strings.Cut(pair, "=")
		if !paired {
			return fmt.Errorf("%.80q is not NAME=HOST:PORT", pair)
		}
		if err := cmp.Or(CheckName(name), CheckAddress(address)); err != nil {
			return err
		}
		if peers[name] != "" {
			return fmt.Errorf("the node %s is given twice", name)
		}
		if slices.Contains(slices.Collect(maps.Values(peers)), address) {
			return fmt.Errorf("the address %s is given twice", address)
		}
		peers[name] = address
		if len(peers) > MaxMembers {
			return fmt.Errorf("a cluster has at most %d nodes", MaxMembers)
		}
	}
	*p = peers
	return nil
}

// Names returns the names in order.
func (p Peers) Names() []string { return slices.Sorted(maps.Keys(p)) }

// String spells equal lists the same.
func (p Peers) String() string {
	var pairs []string
	for _, name := range p.Names() {
		pairs = append(pairs, name+"="+p[name])
	}
	return strings.Join(pairs, ",")
}

// Type names the flag's value in help.
func (Peers) Type() string { return "list" }
