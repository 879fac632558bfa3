package tests

import (
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
)

func TestCSharpServiceWithHoldsAndDatedKeys(t *testing.T) {
	needCSharp(t)
	s := newServer(t, "data", "--world", "meadow/world.toml")
	must(t, s.Start())
	runCSharp(t, []*harness.Server{s}, nil, "Hold", "Key")
}
