package api

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"
)

// budget is an amount that requests share. It refuses rather than queues.
type budget struct {
	used  atomic.Int64
	limit int64
}

func (b *budget) take(n int64) bool {
	if b.used.Add(n) > b.limit {
		b.give(n)
		return false
	}
	return true
}

func (b *budget) give(n int64) { b.used.Add(-n) }

// takeSlot makes the request one of a limited number, until it ends. If they are all taken, it cuts off the slow
// callers among them, and waits a moment if there were any.
func (sh *share) takeSlot(slots *budget, what string) error {
	all := sh.all
	taken := slots.take(1)
	if !taken {
		all.mu.Lock()
		madeRoom := all.cutOffSlow(func(other *share) bool { return other.slot == slots })
		all.mu.Unlock()
		for began := time.Now(); madeRoom && !taken && time.Since(began) < memoryWait; {
			time.Sleep(memoryPoll)
			taken = slots.take(1)
		}
	}
	if !taken {
		return overloaded(what)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	sh.slot = slots
	return nil
}

var errDisplaced = overloaded("this token had more than its share of the feeds or searches, and another needed one")

// stay is a request that may keep its slot for any time, as a feed or a search does.
type stay struct {
	token uint64 // 0 for the data directory's
	since time.Time
	end   context.CancelCauseFunc
}

// takeSlotForStay is takeSlot for a stay. One token may have all the slots while no other wants any.
// The request that it returns is cancelled if another token claims its slot.
func takeSlotForStay(r *http.Request, slots *budget, what string) (*http.Request, error) {
	ctx, end := context.WithCancelCause(r.Context()) // which ends with the request
	own := &stay{since: time.Now(), end: end}
	if token := callerOf(r); token != nil {
		own.token = token.ID
	}
	sh := shareOf(r)
	if !sh.claimSlot(slots, own.token) {
		if err := sh.takeSlot(slots, what); err != nil {
			return nil, err
		}
	}
	sh.all.mu.Lock()
	defer sh.all.mu.Unlock()
	sh.stay = own
	return r.WithContext(ctx), nil
}

// claimSlot ends the newest stay of the token that has the most slots, if none is free and that makes the shares more even.
// It takes the slot before that stay has ended, or the other token's next request could take it first.
func (sh *share) claimSlot(slots *budget, token uint64) bool {
	if slots.used.Load() < slots.limit {
		return false
	}
	sh.all.mu.Lock()
	defer sh.all.mu.Unlock()
	counts := map[uint64]int{}
	newest := map[uint64]*share{}
	greediest := token
	for other := range sh.all.shares {
		if other.slot != slots || other.stay == nil {
			continue
		}
		owner := other.stay.token
		counts[owner]++
		if newest[owner] == nil || other.stay.since.After(newest[owner].stay.since) {
			newest[owner] = other
		}
		if counts[owner] > counts[greediest] {
			greediest = owner
		}
	}
	if counts[greediest] <= counts[token]+1 {
		return false
	}
	newest[greediest].stay.end(errDisplaced)
	newest[greediest].stay = nil
	slots.used.Add(1)
	sh.slot = slots
	return true
}

// whyCancelled returns the error with which a stay ends once its context has been cancelled.
func whyCancelled(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), errDisplaced) {
		return errDisplaced
	}
	return errBrokenOff // its caller has gone
}
