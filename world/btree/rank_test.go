package btree

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRanksFollowWritesAndStayInAClone(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var tree, clone Tree
	var keys, cloned []string
	check := func(tree *Tree, keys []string) {
		for range 50 {
			key := fmt.Sprintf("%06d", rng.IntN(70_000))
			want, _ := slices.BinarySearch(keys, key)
			var got []string
			tree.AscendFromRank(int64(want), func(key, _ []byte) bool {
				got = append(got, string(key))
				return len(got) < 100
			})
			if rank := tree.Rank([]byte(key)); rank != int64(want) || !slices.Equal(got, keys[want:min(want+100, len(keys))]) {
				t.Fatalf("%s has the rank %d, not %d, or the wrong rows follow", key, rank, want)
			}
		}
	}
	for step := range 60_000 {
		key := fmt.Sprintf("%06d", rng.IntN(20_000))
		isDeletion := step > 25_000 && rng.IntN(10) > 0
		switch {
		case step < 6000:
			key = fmt.Sprintf("%06d", step)
		case isDeletion && len(keys) > 0:
			key = keys[rng.IntN(len(keys))]
		}
		i, found := slices.BinarySearch(keys, key)
		if isDeletion && found {
			tree.Delete([]byte(key), nil)
			keys = slices.Delete(keys, i, i+1)
		} else {
			tree.Append([]byte(key), make([]byte, rng.IntN(100)))
			if !found {
				keys = slices.Insert(keys, i, key)
			}
		}
		if step%1500 == 0 {
			check(&tree, keys)
			check(&clone, cloned)
			clone = tree.Clone()
			cloned = slices.Clone(keys)
		}
	}
}
