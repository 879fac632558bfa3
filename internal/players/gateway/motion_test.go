package gateway_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/space"
)

func TestThePlayerIsPredictedExactly(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.joinIn(conditions{delay: 80 * time.Millisecond}, "alice", 100, 100)
		r.do(func(tx *worldd.Tx) { tx.SetSpeed(a.entity, 6*space.Metre, 30*space.Metre) })
		time.Sleep(3 * time.Second)
		start := a.Self().Position
		a.Steer(space.Metres(1, 0, 0), space.Metres(1, 0, 0))
		time.Sleep(100 * time.Millisecond)
		if self := a.Self(); self.Position.X <= start.X || self.Facing.X != space.Metre ||
			self.Motion.Cruise() != (space.Vec{}) {
			t.Errorf("before the server can have answered: %+v", self)
		}
		a.Steer(space.Metres(-1, 0, 3), space.Vec{})
		time.Sleep(70 * time.Millisecond)
		a.Steer(space.Vec{}, space.Vec{})
		time.Sleep(2 * time.Second)
		// With a long way to the server, it comes to rest on the client before any word of that can be back.
		r.do(func(tx *worldd.Tx) { tx.SetSpeed(a.entity, 6*space.Metre, 0) })
		time.Sleep(time.Second)
		for _, way := range []space.Vec{space.Metres(3, 0, 4), space.Metres(-1, 0, 0), {}} {
			a.Steer(way, way)
			time.Sleep(60 * time.Millisecond)
		}
		predicted := a.Self().Position
		time.Sleep(time.Second)
		if !predicted.Near(r.position(a.entity), 2) || a.Self().Position != r.position(a.entity) {
			t.Errorf("it predicted %v, and is at %v", predicted, r.position(a.entity))
		}
	})
}

func TestAWrongPredictionIsCorrected(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.joinIn(conditions{delay: 80 * time.Millisecond}, "alice", 5, 100)
		a.Steer(space.Metres(-1, 0, 0), space.Vec{}) // into the world's edge
		last := a.Self().Position
		for range 600 {
			time.Sleep(5 * time.Millisecond)
			at := a.Self().Position
			if !at.Near(last, 100) {
				t.Fatalf("it jumped from %v to %v", last, at)
			}
			last = at
		}
		if last != r.position(a.entity) || last.X != 0 {
			t.Errorf("it ends at %v", last)
		}
	})
}

func TestSendingInputsFasterGivesNoSpeed(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		for i := range 2000 {
			a.Steer(space.Vec{X: 1 << 30, Z: space.Length(i % 2 << 22)}, space.Vec{})
			time.Sleep(time.Millisecond)
		}
		if x := r.position(
			a.entity,
		).X - 100*space.Metre; x > 12*space.Metre || x < 11*space.Metre ||
			r.metric("worldd_packets_dropped_total", "") > 0 {
			t.Errorf("in 2 s it went %d mm", x)
		}
	})
}

func TestOthersMoveSmoothlyAtAnyFrameRate(t *testing.T) {
	for name, frame := range map[string]time.Duration{
		"24":   time.Second / 24,
		"144":  time.Second / 144,
		"1000": time.Millisecond,
	} {
		t.Run(name, func(t *testing.T) {
			bubble(t, func(t *testing.T, r *rig) {
				a := r.joinIn(conditions{loss: 0.1, delay: 50 * time.Millisecond, jitter: 40 * time.Millisecond}, "alice", 100, 100)
				b := r.join("bob", 105, 100)
				time.Sleep(2 * time.Second)
				last, _ := a.Entity(int64(b.entity))
				var travelled space.Length
				for i := range 6 * time.Second / frame {
					if i%(400*time.Millisecond/frame) == 0 {
						b.Steer(space.Metres(r.rng.IntN(21)-10, 0, r.rng.IntN(21)-10), space.Vec{})
					}
					time.Sleep(frame)
					seen, _ := a.Entity(int64(b.entity))
					// It runs at 6 m/s. A correction after a loss adds to that, and a jump would be far beyond.
					step := seen.Position.Sub(last.Position).Length()
					travelled = travelled + step
					last = seen
					if step > space.Length(50*frame/time.Millisecond)+4 {
						t.Fatalf("in frame %d it moved %d mm", i, step)
					}
				}
				if travelled < 30*space.Metre || travelled > 50*space.Metre {
					t.Errorf("it was seen to go %d mm", travelled)
				}
			})
		})
	}
}

func TestTheInterpolationBufferRoundsNoCorner(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.joinIn(conditions{delay: 50 * time.Millisecond, jitter: 20 * time.Millisecond}, "alice", 100, 100)
		wolf := r.spawn(100, 103, "wolf")
		time.Sleep(2 * time.Second)
		var farthest, truth space.Length
		for _, way := range []int{1, -1} {
			r.do(func(tx *worldd.Tx) {
				tx.Steer(wolf, space.Metres(way, 0, 0))
				truth = tx.Position(wolf).X
			})
			for range 500 {
				time.Sleep(time.Millisecond)
				seen, _ := a.Entity(int64(wolf))
				farthest = max(farthest, seen.Position.X)
			}
		}
		if off := farthest - truth; off < -20 || off > 20 {
			t.Errorf("it turned at %d, and was seen to at %d", truth, farthest)
		}
	})
}

func TestAStraightRunnerCostsNothingAndDoesNotDrift(t *testing.T) {
	bubble(t, func(t *testing.T, r *rig) {
		a := r.join("alice", 100, 100)
		wolf := r.spawn(70, 130, "wolf")
		r.do(func(tx *worldd.Tx) {
			tx.SetSpeed(wolf, 1024, 0)
			tx.Steer(wolf, space.Vec{X: 1000, Z: -23})
		})
		time.Sleep(2 * time.Second)
		before := a.Status()
		for range 50 {
			time.Sleep(time.Second)
			seen, _ := a.Entity(int64(wolf))
			r.do(func(tx *worldd.Tx) {
				if at := seen.Motion.At(tx.Clock().Milliseconds()); !at.Near(tx.Position(wolf), 250) {
					t.Errorf("it is reckoned to be at %v, and is at %v", at, tx.Position(wolf))
				}
			})
		}
		if after := a.Status(); after.PacketsIn-before.PacketsIn > 60 || after.BytesIn-before.BytesIn > 50*80 {
			t.Errorf("50 s took %d packets of %d bytes", after.PacketsIn-before.PacketsIn, after.BytesIn-before.BytesIn)
		}
	})
}
