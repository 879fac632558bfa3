package world_test

import (
	. "github.com/worlddb/worldd/world"
)

// everyStep adds the events of deploy steps. It leaves two walks, each with something new ahead of its cursor.
func everyStep(r *rig) {
	r.run(func(t *Txn) []error {
		return []error{
			t.RecordStep(StepProgress{Name: "plain", Finished: true}),
			t.RecordStep(StepProgress{Name: "accounts", Total: 9}),
			t.RecordStep(StepProgress{Name: "rows", Table: "all", Cursor: "a", Visited: 1, Total: 2}),
		}
	})
	r.ok(`{"op":"create_account","account":"newcomer"},{"op":"put_row","table":"all","key":"new","value":{}}`)
	r.audit()
}
