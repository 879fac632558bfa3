package revert

import (
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// Held goods belong to the hold's source, and the planner reads history as if they had stayed there. So a hold that
// was released or has expired leaves nothing to undo, and a capture is a payment from the source.
//
// Only a live hold needs more. A plan releases it if its making is to be undone, or if the plan takes or changes any of
// its goods. The releases come last, since one can merge a stack that another op names.

// liveHold returns the hold that has a container now, if there is one.
func (p *planner) liveHold(container string) (world.LiveHold, bool) {
	hold, known := p.holds[container]
	if account, name, isHold := world.SplitHold(container); isHold && !known {
		// If this read fails, the plan's next read fails too.
		_ = p.ReadWorld(func(w *world.World) error {
			hold, _ = w.Hold(account, name)
			return nil
		})
		p.holds[container] = hold
	}
	return hold, hold.Name != ""
}

// followHold chooses a step that begins a hold, if that hold is still live. For a step that ends one, it may add a
// note. isNamed says whether the request names the step's transaction by its seq.
func (p *planner) followHold(s *step, isWanted, isNamed bool) {
	if s.Op == "hold" {
		hold, isLive := p.liveHold(s.Holder)
		if isWanted && isLive && hold.ExpiresMicros == s.ExpiresAt.UnixMicro() {
			p.chosen = append(p.chosen, s)
		} else if isWanted && isNamed {
			p.endedHolds[s.Holder] = true
		}
		return
	}

	account := history.AccountOf(s.From)
	if s.Op == "capture" && p.endedHolds[s.Holder] && !isWanted {
		p.note("The hold %s of %s was captured at seq %d. To undo that payment, name that seq too.",
			s.Hold, account, s.txSeq)
	}
	if s.Op != "capture" && isWanted && isNamed {
		p.note("Seq %d ended the hold %s of %s. A revert does not make a hold again.", s.txSeq, s.Hold, account)
	}
	delete(p.endedHolds, s.Holder)
}

// holdsToUnmake returns the containers of the holds whose making is to be undone.
func (p *planner) holdsToUnmake() map[string]bool {
	containers := map[string]bool{}
	for _, s := range p.chosen {
		if s.Op == "hold" {
			containers[s.Holder] = true
		}
	}
	return containers
}

// reluctance orders the containers from which a debt is collected. A hold that could stay is the last resort.
func (p *planner) reluctance(holder string) int {
	switch {
	case !world.IsHold(holder):
		return 0
	case p.releases[holder]:
		return 1
	}
	return 2
}

// planReleases adds the ops that release holds. It must come after all the ops that take money or items.
func (p *planner) planReleases() error {
	for _, op := range p.plan.Ops {
		if account, name, isHold := world.SplitHold(op.From); isHold && !p.releases[op.From] {
			p.releases[op.From] = true
			p.note("The hold %s of %s is released, since it has goods that the revert takes back or changes.", name, account)
		}
	}
	for _, container := range slices.Sorted(maps.Keys(p.releases)) {
		account, name, _ := world.SplitHold(container)
		p.plan.Ops = append(p.plan.Ops, history.Change{Op: "release", From: account, Hold: name})
		if err := p.countReturns(container); err != nil {
			return err
		}
	}
	return nil
}

// countReturns adds what the release of a hold gives back to p.returns, for the estimate of the plan's size.
func (p *planner) countReturns(container string) error {
	id := history.AccountOf(container)
	view := reply.AccountView{Containers: []string{container[len(id)+1:]}, Docs: []string{}}
	account, err := p.Source.Account(id, view)
	if account == nil || err != nil {
		return err // the world is live, so the hold may have just ended
	}
	held := account.Holder(container)
	p.returns.events += len(held.Balances) + len(held.Items)
	for _, item := range held.Items {
		p.returns.attrBytes += len(item.Attrs)
	}
	return nil
}
