package paged

import (
	"slices"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/worlddtest"
)

func TestPagesAreFullAndSkipAndRepeatNothing(t *testing.T) {
	w := worlddtest.New(t, worldd.NewGame(`name = "test"`))
	s := List[goods.Number]{Account: "a", Name: "list"}
	w.Do(func(tx *worldd.Tx) { tx.Do(worldd.CreateAccount{Account: "a"}) })
	var newestFirst []goods.Number
	for range idsPerPage/20 + 2 {
		w.Do(func(tx *worldd.Tx) {
			for range 20 {
				id := s.Add(tx)
				s.Put(tx, id, id)
				newestFirst = slices.Insert(newestFirst, 0, id)
			}
		})
	}
	for _, c := range []struct {
		name   string
		wanted func(goods.Number) bool
		sizes  []int
	}{
		{"all", func(goods.Number) bool { return true }, slices.Repeat([]int{20}, 14)},
		{"every third", func(id goods.Number) bool { return id%3 == 0 }, []int{20, 20, 20, 20, 13}},
		{"a page and one", func(id goods.Number) bool { return id >= 260 }, []int{20, 1, 0}},
		{"too few to fill a scan", func(id goods.Number) bool { return id%20 == 0 }, []int{10, 4}},
	} {
		var got []goods.Number
		var sizes []int
		for before, more := goods.Number(0), true; more && len(sizes) <= len(c.sizes); more = before != 0 {
			var page []goods.Number
			w.Do(func(tx *worldd.Tx) { page, before = s.Browse(tx, before, c.wanted) })
			got = append(got, page...)
			sizes = append(sizes, len(page))
		}
		want := slices.DeleteFunc(slices.Clone(newestFirst), func(id goods.Number) bool { return !c.wanted(id) })
		if !slices.Equal(got, want) || !slices.Equal(sizes, c.sizes) {
			t.Errorf("%s: pages of %v with %v, want %v with %v", c.name, sizes, got, c.sizes, want)
		}
	}
}
