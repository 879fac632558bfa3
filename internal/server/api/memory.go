package api

import (
	"context"
	"fmt"
	"net/http"
	"runtime"
	"sync"
	"time"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// All the requests of a node share one budget of memory. A request reserves from the budget before it allocates in
// proportion to its input: for a body as that arrives, for parsed ops, for a reply, for a journal entry, and for what
// a search gathers.
//
//   - Large requests leave a quarter of the budget to small requests.
//   - One request at a time may go over the budget. So requests that each hold a part and wait for more cannot
//     deadlock.
//   - When the budget is short, the requests that hold memory while they wait for a slow caller are cut off.
const (
	memoryBudgetBytes = 256 << 20
	// maxRequestBytes bounds the one request that is over the budget.
	maxRequestBytes = 1 << 30

	// largeRequestsBudgetBytes is the part of the budget that is open to requests of more than smallRequestBytes.
	largeRequestsBudgetBytes = memoryBudgetBytes / 4 * 3
	smallRequestBytes        = 256 << 10
	// negligibleBytes is too little memory to cut a caller off for. maxRequests requests of this size fit in the
	// quarter that is left to small requests.
	negligibleBytes = 16 << 10

	// memoryWait is how long a request waits for memory. It is above maxLag, so that the wait outlasts a request that
	// holds memory and has only just stalled.
	memoryWait         = 1500 * time.Millisecond
	memoryPollInterval = 25 * time.Millisecond
)

var (
	errNoMemory      = overloaded("the memory for requests is in use")
	errTooMuchMemory = fmt.Errorf("%w: a request may take %d bytes of memory: narrow it, or read the present in pages",
		jsonscan.ErrTooLarge, maxRequestBytes)
)

// resources is the memory and the processor time that a node's requests share.
type resources struct {
	// turns holds one value for each request that is doing a long computation. There are no more turns than
	// processors, so a small request never finds a long queue in Go's scheduler.
	turns chan struct{}

	mu         sync.Mutex
	used       int64  // the bytes that all shares but overBudget hold
	overBudget *share // the one share that the budget does not count, or nil
	shares     map[*share]struct{}
	sweptAt    time.Time
}

func newResources() *resources {
	return &resources{turns: make(chan struct{}, runtime.GOMAXPROCS(0)), shares: map[*share]struct{}{}}
}

// share is what one request holds of the resources. Only that request's goroutine calls its methods.
type share struct {
	pool    *resources
	ctx     context.Context
	conn    callerConn
	hasTurn bool

	// These fields are written under pool.mu.
	held     int64    // bytes of memory
	permitOf *limiter // the limiter whose permit the request holds, or nil
	lease    *lease   // nil unless another caller may claim that permit
}

type shareKey struct{}

// openShare gives a request an empty share, and returns the request with that in its context. The caller must close
// the share.
func (pool *resources) openShare(w http.ResponseWriter, r *http.Request) (*share, *http.Request) {
	sh := &share{pool: pool, ctx: r.Context(), conn: callerConn{w: w}}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.shares[sh] = struct{}{}
	return sh, r.WithContext(context.WithValue(r.Context(), shareKey{}, sh))
}

func shareOf(r *http.Request) *share { return r.Context().Value(shareKey{}).(*share) }

// close releases everything that the share still holds.
func (sh *share) close() {
	sh.endTurn()
	if sh.permitOf != nil {
		sh.permitOf.release(1)
	}
	sh.pool.mu.Lock()
	defer sh.pool.mu.Unlock()
	sh.shrinkLocked(sh.held)
	if sh.pool.overBudget == sh {
		sh.pool.overBudget = nil
	}
	delete(sh.pool.shares, sh)
}

// tryGrow reserves memory if there is room at once. If there is not, it cuts off slow callers to make room for a
// later try.
func (sh *share) tryGrow(bytes int64) bool {
	pool := sh.pool
	pool.mu.Lock()
	defer pool.mu.Unlock()

	limit := int64(largeRequestsBudgetBytes)
	if sh.held+bytes <= smallRequestBytes {
		limit = memoryBudgetBytes
	}
	switch {
	case sh.held+bytes > maxRequestBytes:
		return false
	case pool.overBudget == sh: // the budget does not count this share
	case pool.used+bytes <= limit:
		pool.used += bytes
	case pool.overBudget == nil:
		pool.overBudget = sh
		pool.used -= sh.held
	default:
		pool.sweepLocked(func(other *share) bool { return other.held > negligibleBytes || other == pool.overBudget })
		return false
	}
	sh.held += bytes
	return true
}

// grow reserves memory, and waits up to memoryWait for room.
func (sh *share) grow(bytes int64) error {
	if sh.tryGrow(bytes) {
		return nil
	}
	if sh.held+bytes > maxRequestBytes {
		return errTooMuchMemory
	}
	if sh.hasTurn {
		sh.endTurn()
		defer sh.takeTurn()
	}
	began := time.Now()
	for time.Since(began) < memoryWait && sh.ctx.Err() == nil {
		time.Sleep(memoryPollInterval)
		if sh.tryGrow(bytes) {
			return nil
		}
	}
	return errNoMemory
}

// shrink releases memory that the share has reserved.
func (sh *share) shrink(bytes int64) {
	sh.pool.mu.Lock()
	defer sh.pool.mu.Unlock()
	sh.shrinkLocked(bytes)
}

func (sh *share) shrinkLocked(bytes int64) {
	pool := sh.pool
	sh.held -= bytes
	if pool.overBudget != sh {
		pool.used -= bytes
		return
	}
	// Once the share fits in the budget again, another request may go over it.
	if sh.held == 0 || pool.used+sh.held <= largeRequestsBudgetBytes {
		pool.overBudget = nil
		pool.used += sh.held
	}
}

// cutOffSlowRequests makes room on a node that nears maxRequests. It spares feeds and backups, which have limits of
// their own.
func (pool *resources) cutOffSlowRequests() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.sweepLocked(func(sh *share) bool { return sh.permitOf == nil && sh.held > 0 })
}

// sweepLocked calls cutOffSlowLocked at most once in each memoryPollInterval, since thousands of requests may ask.
func (pool *resources) sweepLocked(isCandidate func(*share) bool) {
	if time.Since(pool.sweptAt) >= memoryPollInterval {
		pool.sweptAt = time.Now()
		pool.cutOffSlowLocked(isCandidate)
	}
}

// cutOffSlowLocked cuts off each candidate whose caller is slow, and reports whether there was any.
func (pool *resources) cutOffSlowLocked(isCandidate func(*share) bool) (found bool) {
	for sh := range pool.shares {
		if isCandidate(sh) && sh.conn.cutOffIfSlow() {
			found = true
		}
	}
	return found
}

// takeTurn waits for a processor, before a long computation. A request gives its turn up while it waits for its
// caller or for memory, and must not have a turn while it waits for the leader or for Postgres.
func (sh *share) takeTurn() {
	if !sh.hasTurn {
		sh.pool.turns <- struct{}{}
		sh.hasTurn = true
	}
}

// endTurn gives the processor up, if the request has a turn.
func (sh *share) endTurn() {
	if sh.hasTurn {
		<-sh.pool.turns
		sh.hasTurn = false
	}
}

// transfer calls [callerConn.transfer], and gives the request's turn up meanwhile.
func (sh *share) transfer(way direction, move func() (int, error)) (int, error) {
	if sh.hasTurn {
		sh.endTurn()
		defer sh.takeTurn()
	}
	return sh.conn.transfer(way, move)
}
