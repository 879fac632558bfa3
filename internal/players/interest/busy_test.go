package interest

import (
	"math/rand/v2"
	"testing"

	"github.com/worlddb/worldd/internal/players/wire"
)

var implementations = map[string]func([]uint8, []entityIndex, []changeSet){
	"this machine's": markBusy,
	"portable":       markBusyPortable,
}

func randomView(rng *rand.Rand, slots int) (entities []entityIndex, changes []changeSet) {
	changes = make([]changeSet, 1+rng.IntN(2000))
	for range len(changes) / 10 {
		changes[rng.IntN(len(changes))] = 1 << rng.IntN(12)
	}
	for range slots {
		entities = append(entities, entityIndex(rng.IntN(len(changes)))|pendingBit*entityIndex(rng.IntN(10)/9))
	}
	return entities, changes
}

func TestBothImplementationsFindTheBusySlots(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for slots := range wire.MaxSlots + 1 {
		entities, changes := randomView(rng, slots)
		var want slotSet
		for i, e := range entities {
			if e < 0 || changes[e] != 0 {
				want[i/8] |= 1 << (i % 8)
			}
		}
		for name, mark := range implementations {
			var got slotSet
			mark(got[:], entities, changes)
			if got != want {
				t.Fatalf("%s, of %d slots: %x, and not %x", name, slots, got, want)
			}
		}
	}
}

func BenchmarkMarkBusy(b *testing.B) {
	entities, changes := randomView(rand.New(rand.NewPCG(1, 0)), 1000)
	for name, mark := range implementations {
		b.Run(name, func(b *testing.B) {
			for set := new(slotSet); b.Loop(); {
				mark(set[:], entities, changes)
			}
		})
	}
}
