package world_test

import (
	"slices"
	"testing"

	. "github.com/worlddb/worldd/world"
)

func TestRecountNamesTheChangesThatRebuildAnAccount(t *testing.T) {
	r := newRig(t, "alice")
	r.ok(`{"op":"mint","to":"alice","currency":"gold","amount":5},{"op":"create_item","to":"alice","kind":"sword"}`)
	var ops []string
	must(t, r.committed.EachStateChange(r, r.fetch, nil, func(c *Change) error {
		ops = append(ops, c.Op)
		return nil
	}))
	if want := []string{"create_account", "mint", "create_item"}; !slices.Equal(ops, want) {
		t.Errorf("got %q, want %q", ops, want)
	}
}
