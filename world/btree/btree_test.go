package btree

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/torture"
)

func contents(t *testing.T, tree *Tree, from string) map[string]string {
	t.Helper()
	got := map[string]string{}
	last := ""
	tree.Ascend([]byte(from), func(k, v []byte) bool {
		if string(k) <= last || string(k) < from {
			t.Fatalf("key %q after %q, from %q", k, last, from)
		}
		last = string(k)
		got[last] = string(v)
		return true
	})
	return got
}

func TestTreeAndItsClonesBehaveAsMaps(t *testing.T) {
	for _, seed := range torture.Seeds(3, 30) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			pattern := []string{"%d", "a long shared prefix %d", "%06d\x00"}[seed%3]
			var tree, clone Tree
			model := map[string]string{}
			cloneModel := map[string]string{}
			for round := range 12 {
				for step := range 5000 {
					key := fmt.Sprintf(pattern, rng.IntN(9000))
					if round%4 == 3 {
						key = fmt.Sprintf(pattern, round/4*3000+step)
					}
					want, had := model[key]
					if got, ok := tree.Get([]byte(key)); ok != had || string(got) != want {
						t.Fatalf("Get(%q) = %q, %v", key, got, ok)
					}
					if rng.IntN(2) == 0 {
						if got, ok := tree.Seek([]byte(key)); ok != had || string(got) != want {
							t.Fatalf("Seek(%q) = %q, %v", key, got, ok)
						}
					}
					var old []byte
					var found bool
					if round%4 == 3 || rng.IntN(4) == 0 {
						old, found = tree.Delete([]byte(key), nil)
						delete(model, key)
					} else {
						model[key] = strings.Repeat(fmt.Sprint(step%10), rng.IntN(12)+9000*(rng.IntN(500)/499))
						old, found = tree.Put([]byte(key), []byte(model[key]), nil)
					}
					if found != had || string(old) != want {
						t.Fatalf("writing %q replaced %q, %v", key, old, found)
					}
				}
				if !maps.Equal(contents(t, &tree, ""), model) || !maps.Equal(contents(t, &clone, ""), cloneModel) {
					t.Fatalf("round %d: the tree or its clone differs from its map", round)
				}
				tree.Warm(
					[]uint64{0, headOf([]byte(fmt.Sprintf(pattern, 4000))), 1<<64 - 1},
				) // it only reads, and must stay in bounds
				keys := slices.Sorted(maps.Keys(model))
				if i := len(keys) / 3; len(contents(t, &tree, keys[i])) != len(keys)-i {
					t.Fatalf("Ascend from %q missed rows", keys[i])
				}
				_ = tree.Diff(&clone, func(k, v []byte, deleted bool) error {
					if was, had := cloneModel[string(k)]; !deleted && had && was == string(v) {
						t.Fatalf("Diff gave the unchanged row %q", k)
					}
					cloneModel[string(k)] = string(v)
					if deleted {
						delete(cloneModel, string(k))
					}
					return nil
				})
				if !maps.Equal(cloneModel, model) {
					t.Fatalf("round %d: clone plus Diff is not the tree", round)
				}
				clone = tree.Clone()
			}
			var loaded Tree
			for _, key := range append(slices.Sorted(maps.Keys(model)), slices.Collect(maps.Keys(model))[:9]...) {
				loaded.Append([]byte(key), []byte(model[key]))
			}
			if !maps.Equal(contents(t, &loaded, ""), model) || loaded.Len() != int64(len(model)) || clone.Len() != loaded.Len() {
				t.Fatal("Append built another tree")
			}
			for key := range model {
				tree.Delete([]byte(key), nil)
			}
			if tree.root != nil {
				t.Fatal("an emptied tree keeps nodes")
			}
		})
	}
}

func TestAFingerOutlastsNeitherACloneNorItsRow(t *testing.T) {
	var tree Tree
	key := []byte("gold")
	tree.Put(key, []byte("1"), nil)
	tree.Seek(key)
	clone := tree.Clone()
	tree.Put(key, []byte("2"), nil)
	if got, _ := clone.Get(key); string(got) != "1" {
		t.Errorf("the clone has %s", got)
	}
	if got, _ := tree.Seek(key); string(got) != "2" {
		t.Errorf("the tree has %s", got)
	}
	tree.Delete(key, nil)
	if got, found := tree.Seek(key); found {
		t.Errorf("a deleted row is %s", got)
	}
}
