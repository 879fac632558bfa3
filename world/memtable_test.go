package world

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMergedMemtablesGiveEachKeyInOrderWithItsNewestValue(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	memtables := []*memtable{{}, {}, {}}
	want := map[string]string{}
	for i := range 9000 {
		key := []string{"K", "Ka prefix of over sixteen bytes ", "S\x00\xff"}[rng.IntN(3)] + fmt.Sprint(rng.IntN(2000))
		want[key] = fmt.Sprint(i)
		memtables[i/3000].put([]byte(key), []byte(want[key]))
	}
	var keys []string
	err := mergeMemtables(memtables, func(key, value []byte) error {
		keys = append(keys, string(key))
		if want[string(key)] != string(value) {
			return fmt.Errorf("%q has %s, and not %s", key, value, want[string(key)])
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(keys, slices.Sorted(maps.Keys(want))) {
		t.Error("the keys are not all there, or not in order")
	}
}
