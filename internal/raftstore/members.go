package raftstore

import (
	"github.com/hashicorp/raft"
)

// Standalone is the id and the address of a node that is not in a cluster.
const Standalone = "single"

// SoleMember returns the encoded configuration of a group of one.
func SoleMember(id, address string) []byte {
	return raft.EncodeConfiguration(raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(id), Address: raft.ServerAddress(address)}}})
}

// Members decodes a configuration. An empty one has no members.
func Members(encoded []byte) raft.Configuration {
	if len(encoded) == 0 {
		return raft.Configuration{}
	}
	return raft.DecodeConfiguration(encoded)
}

// IsSoleVoter reports whether id commits alone, so that whatever it has on disk is committed.
func IsSoleVoter(members raft.Configuration, id string) bool {
	voters, self := 0, false
	for _, s := range members.Servers {
		if s.Suffrage == raft.Voter {
			voters, self = voters+1, self || string(s.ID) == id
		}
	}
	return voters == 1 && self
}
