package restorelist

import (
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
)

// A restored hold can expire before its line is submitted. The exact ops allow for that, if each op that takes from a
// hold or ends it says which hold it means. A name can be used again, so the op gives the hold's expiry.

// nameHold completes an op that begins a hold, takes from it or ends it.
func (o *op) nameHold(step world.Step) {
	o.Time = &step.Hold.ExpiresMicros
	o.source = step.Hold.From
	o.Holder = ""
	o.ExpiresAt = history.Time{}
	if step.GivesBack {
		o.Op = "give_back"
		o.Was = ""
		o.OverCap = false // it ignores caps anyway
	}
}

func (o *op) concernsHold() bool { return o.source != "" || world.IsHold(o.To) }

// withoutHolds returns ops that pay from each hold's source what the given ops paid from the hold.
func withoutHolds(ops []op) (plain []op) {
	for _, o := range ops {
		if o.Hold != "" || o.Op == "give_back" || world.IsHold(o.To) {
			continue
		}
		if o.source != "" {
			o.From = o.source
			o.Time = nil
		}
		plain = append(plain, o)
	}
	return plain
}

// deleteContainersLast moves the deletion of a deleted account's containers to just before that of the account. One of
// them may have the goods of a hold that has expired, which the line has yet to burn.
func deleteContainersLast(ops []op) []op {
	if !slices.ContainsFunc(ops, func(o op) bool { return o.Op == "release" }) {
		return ops
	}
	for end, deletion := range ops {
		if deletion.Op != "delete_account" {
			continue
		}
		start := end
		for start > 0 && ops[start-1].isOfDeletion() {
			start--
		}
		slices.SortStableFunc(ops[start:end], func(a, b op) int { return a.deletionOrder() - b.deletionOrder() })
	}
	return ops
}

// isOfDeletion reports whether the op is of a sort that deleting an account makes. None of those needs a container to
// be gone.
func (o *op) isOfDeletion() bool {
	return slices.Contains(
		[]string{"burn", "destroy_item", "delete_container", "release", "delete_doc", "delete_row", "end_timer"}, o.Op)
}

func (o *op) deletionOrder() int {
	if o.Op == "delete_container" {
		return 1
	}
	return 0
}

// missingHold names a hold that a line ends and that the trial lacks, or returns "". The world accepts the release of
// such a hold, and does nothing. That would use up the line's key before the held line that makes the hold is in.
func (t *trial) missingHold(l *line) string {
	made := map[string]bool{}
	for _, o := range l.Ops {
		if o.Hold == "" {
			continue
		}
		account := history.AccountOf(o.From)
		container := world.HoldContainer(account, o.Hold)
		made[container] = made[container] || o.Op == "hold"
		if hold, _ := t.world.Hold(account, o.Hold); !made[container] && hold.ExpiresMicros != *o.Time {
			return fmt.Sprintf("%s has no hold %s", account, o.Hold)
		}
	}
	return ""
}
