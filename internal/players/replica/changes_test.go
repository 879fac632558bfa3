package replica

import (
	"slices"
	"testing"

	"github.com/worlddb/worldd/internal/players/wire"
)

// A node under load can complete the view while the rest of a distant entity still waits.
func TestAnEntityThatIsHalfResentOutlastsTheCompleteView(t *testing.T) {
	s, _ := play(t)
	c := s.client
	var reported Reported
	reported.Update(&c.World, func(Change) {})

	c.beginConnection()
	var left []int64
	for _, message := range [][]byte{
		entity(wire.Entity{Slot: 3, Flags: wire.Enters | wire.Partial, ID: 9}),
		wire.KindViewComplete.Append(nil),
		entity(wire.Entity{Slot: 3}, wire.AppendComponent(nil, 0, encode(t, int32(2)), false)),
	} {
		must(t, c.handleMessage(message, s.now))
		reported.Update(&c.World, func(change Change) {
			if change.Kind != Left {
				t.Errorf("entity %d has a change of kind %d", change.Entity.ID, change.Kind)
			}
			left = append(left, change.Entity.ID)
		})
	}
	if !slices.Equal(left, []int64{1 << 60}) {
		t.Errorf("these have left: %v", left)
	}
}
