package steering

import (
	"testing"

	"github.com/worlddb/worldd/space"
)

func TestAMotionThatIsBegunAgainStillComesToRest(t *testing.T) {
	m := Toward(space.Vec{}, space.Vec{X: 3199, Z: -6549}, space.Vec{}, 20*space.Metre, 0)
	for now := range int64(m.RampMillis) {
		if again := m.From(now); again.Cruise() != (space.Vec{}) || !again.At(9000).Near(m.At(9000), 4) {
			t.Fatalf("from %d on it is %+v", now, again)
		}
	}
}
