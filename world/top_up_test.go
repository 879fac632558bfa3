package world_test

import "testing"

func TestAMoveCanTopUpTheReceiversStacks(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"create_item","to":"b","kind":"potion","quantity":3},
		{"op":"create_item","to":"b","kind":"potion","quantity":1,"attrs":{"stale":true}},
		{"op":"create_item","to":"a","kind":"potion","quantity":10},{"op":"update_container","holder":"b","capacity":2}`)
	const move = `{"op":"move_item","from":"a","to":"b","kind":"potion","quantity":%d,"top_up":true}`
	r.refused("container_full", move, 3)
	if out := r.ok(move, 1); string(out.Results) != `[{"item":"1","items":[{"id":"1","quantity":"1"}]}]` {
		t.Fatalf("the results are %s", out.Results)
	}

	// The rest of a whole stack keeps its id.
	r.ok(`{"op":"update_container","holder":"b"}`)
	want := `[{"item":"1","items":[{"id":"1","quantity":"1"},{"id":"3","quantity":"3"},{"id":"5","quantity":"2"}]}]`
	if out := r.ok(move, 6); string(out.Results) != want {
		t.Fatalf("the results are %s", out.Results)
	}

	// Within one holder it joins two stacks, and never a stack with itself.
	r.ok(`{"op":"move_item","from":"b","to":"b","item":5,"top_up":true}`)
	r.has("b", `{"id":"3","kind":"potion","quantity":"5"`, `"quantity":"1","attrs":{"stale":true}`)
	r.refused("invalid", `{"op":"move_item","from":"a","to":"b","item":4,"top_up":true,"slot":"x"}`)
}
