package interest

import (
	"math/rand/v2"
	"testing"

	"github.com/worlddb/worldd/internal/players/wire"
)

var twins = map[string]func([]uint8, []index, []changeSet){"this machine's": markBusy, "portable": markBusyPortable}

func randomView(rng *rand.Rand, slots int) (entities []index, all []changeSet) {
	all = make([]changeSet, 1+rng.IntN(2000))
	for range len(all) / 10 {
		all[rng.IntN(len(all))] = 1 << rng.IntN(12)
	}
	for range slots {
		entities = append(entities, index(rng.IntN(len(all)))|pendingBit*index(rng.IntN(10)/9))
	}
	return entities, all
}

func TestBothTwinsFindTheBusySlots(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for slots := range wire.MaxSlots + 1 {
		entities, all := randomView(rng, slots)
		var want slotSet
		for i, e := range entities {
			if e < 0 || all[e] != 0 {
				want[i/8] |= 1 << (i % 8)
			}
		}
		for name, mark := range twins {
			var got slotSet
			mark(got[:], entities, all)
			if got != want {
				t.Fatalf("%s, of %d slots: %x, and not %x", name, slots, got, want)
			}
		}
	}
}

func BenchmarkMarkBusy(b *testing.B) {
	entities, all := randomView(rand.New(rand.NewPCG(1, 0)), 1000)
	for name, mark := range twins {
		b.Run(name, func(b *testing.B) {
			for set := new(slotSet); b.Loop(); {
				mark(set[:], entities, all)
			}
		})
	}
}
