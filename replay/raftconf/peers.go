package raftconf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Peers maps node names to addresses. It is the value of the --peers flag.
type Peers map[string]string

// Set implements pflag.Value. It parses "a=HOST:PORT,b=HOST:PORT".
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

// Names returns the node names, sorted.
func (p Peers) Names() []string { return slices.Sorted(maps.Keys(p)) }

// String implements pflag.Value. It sorts by name, so equal lists give equal strings.
func (p Peers) String() string {
	var pairs []string
	for _, name := range p.Names() {
		pairs = append(pairs, name+"="+p[name])
	}
	return strings.Join(pairs, ",")
}

// Type implements pflag.Value. It names the flag's value in help texts.
func (Peers) Type() string { return "list" }
