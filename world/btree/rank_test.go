package btree

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestRanksAndGetAllFollowWritesAndStayInAClone(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	var tree, clone Tree
	var keys, cloned []string
	check := func(tree *Tree, keys []string) {
		for range 50 {
			key := fmt.Sprintf("%06d", rng.IntN(70_000))
			want, _ := slices.BinarySearch(keys, key)
			values := make([][]byte, 2)
			tree.GetAll([][]byte{nil, []byte(key)}, values)
			if value, found := tree.Get([]byte(key)); values[0] != nil || found != (values[1] != nil) ||
				!slices.Equal(value, values[1]) {
				t.Fatalf("GetAll gives %q for %s, and Get gives %q", values, key, value)
			}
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
			tree.Append([]byte(key), []byte(strings.Repeat(key, 1+rng.IntN(16))))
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
