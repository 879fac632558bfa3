package tests

import (
	"testing"

	"github.com/worlddb/worldd/internal/testing/harness"
)

func TestCSharpServiceWithHoldsKeysAndQueries(t *testing.T) {
	needCSharp(t)
	s, _ := startViewsGame(t)
	runCSharp(t, []*harness.Server{s}, nil, "Hold", "Key", "GameQuery")
}
