package raftconf

import (
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/golden"
)

func TestPeerList(t *testing.T) {
	var p Peers
	if err := p.Set("b=[::1]:2, a=host.example:1,"); err != nil || p.String() != "a=host.example:1,b=[::1]:2" {
		t.Error(p, err)
	}
	for list, want := range map[string]string{
		"a=h:1,a=h:2": "node a is given twice", "a=h:1,b=h:1": "address h:1 is given twice", "h:1": "NAME=HOST:PORT",
		"a=h": "HOST:PORT", "a=0.0.0.0:1": "no address that another node can dial", "a/b=h:1": "cannot name a node",
	} {
		if err := p.Set(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", list, err)
		}
	}
}

func TestConfigurationIsPinned(t *testing.T) {
	members := Members{{ID: "a.x.1", Address: "h:1", Voter: true}, {ID: "b.2", Address: "[::1]:2", WantsVote: true}}
	golden.Check(t, "members.golden", members.Encode())
	if !slices.Equal(DecodeMembers(members.Encode()), members) || members[0].ID.Name() != "a.x" {
		t.Error(DecodeMembers(members.Encode()))
	}
}
