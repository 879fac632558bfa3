package gateway_test

import (
	"testing"
	"time"
)

func TestAConnectionAtRestGivesUpItsBuffer(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		g := r.join("alice", 1, 1)
		time.Sleep(time.Second)
		// The answer's buffer is small enough for a busy connection to keep.
		must(t, g.call("repeat", map[string]any{"Text": "x", "Times": 2000}))
		if held := r.gateway.HeldByStreams(); held < 2000 {
			t.Fatalf("before the answer is acknowledged, the stream holds %d bytes", held)
		}
		time.Sleep(2 * time.Second)
		if held := r.gateway.HeldByStreams(); held > 512 {
			t.Errorf("at rest, the stream holds %d bytes", held)
		}
	})
}
