package api

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"
)

// limiter bounds how many requests of one kind run at once. Each such request holds one of its permits. When no
// permit is free, it refuses rather than queues.
type limiter struct {
	used  atomic.Int64
	limit int64
}

func (l *limiter) tryAcquire(n int64) bool {
	if l.used.Add(n) > l.limit {
		l.release(n)
		return false
	}
	return true
}

func (l *limiter) release(n int64) { l.used.Add(-n) }

// acquirePermit takes a permit, which the request keeps until it ends. If no permit is free, it cuts off the slow
// callers that hold one, and waits a moment if there were any. kind names such requests in the error.
func (sh *share) acquirePermit(permits *limiter, kind string) error {
	if !permits.tryAcquire(1) && !sh.pool.acquireFromSlowCallers(permits) {
		return overloaded(kind)
	}
	sh.pool.mu.Lock()
	defer sh.pool.mu.Unlock()
	sh.permitOf = permits
	return nil
}

// acquireFromSlowCallers cuts off the slow callers that hold a permit, and reports whether it then got a permit.
func (pool *resources) acquireFromSlowCallers(permits *limiter) bool {
	pool.mu.Lock()
	foundSlow := pool.cutOffSlowLocked(func(other *share) bool { return other.permitOf == permits })
	pool.mu.Unlock()
	if !foundSlow {
		return false
	}
	began := time.Now()
	for time.Since(began) < memoryWait {
		time.Sleep(memoryPollInterval)
		if permits.tryAcquire(1) {
			return true
		}
	}
	return false
}

var errPreempted = overloaded("this token had more than its share of the feeds or searches, and another needed one")

// lease records who holds a permit that may be kept for any length of time, as by a feed or a search. One token may
// hold all of a limiter's permits while no other token wants any, so a lease can be preempted.
type lease struct {
	token  uint64 // the id of the caller's named token, or 0 for the admin token
	since  time.Time
	cancel context.CancelCauseFunc
}

// acquireLease is acquirePermit for a request that may run for any length of time. The request that it returns is
// cancelled if another token preempts the lease.
func acquireLease(r *http.Request, permits *limiter, kind string) (*http.Request, error) {
	ctx, cancel := context.WithCancelCause(r.Context()) // released when the request ends
	own := &lease{since: time.Now(), cancel: cancel}
	if token := namedToken(r); token != nil {
		own.token = token.ID
	}

	sh := shareOf(r)
	if !sh.preemptLease(permits, own.token) {
		if err := sh.acquirePermit(permits, kind); err != nil {
			return nil, err
		}
	}
	sh.pool.mu.Lock()
	defer sh.pool.mu.Unlock()
	sh.lease = own
	return r.WithContext(ctx), nil
}

// preemptLease takes over the newest lease of the token that holds the most, if no permit is free and that makes the
// split between tokens more even. It reports whether it did.
func (sh *share) preemptLease(permits *limiter, token uint64) bool {
	if permits.used.Load() < permits.limit {
		return false
	}
	sh.pool.mu.Lock()
	defer sh.pool.mu.Unlock()

	counts := map[uint64]int{}
	newest := map[uint64]*share{}
	greediest := token
	for other := range sh.pool.shares {
		if other.permitOf != permits || other.lease == nil {
			continue
		}
		owner := other.lease.token
		counts[owner]++
		if newest[owner] == nil || other.lease.since.After(newest[owner].lease.since) {
			newest[owner] = other
		}
		if counts[owner] > counts[greediest] {
			greediest = owner
		}
	}
	if counts[greediest] <= counts[token]+1 {
		return false
	}

	preempted := newest[greediest]
	preempted.lease.cancel(errPreempted)
	preempted.lease = nil
	// Take the permit before the preempted request has ended, or that token's next request could take it first.
	permits.used.Add(1)
	sh.permitOf = permits
	return true
}

// whyCancelled returns the error with which a request that has a lease ends, once its context has been cancelled.
func whyCancelled(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), errPreempted) {
		return errPreempted
	}
	return errReplyAborted // the caller has gone
}
