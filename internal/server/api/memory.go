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

// All the requests of a node share one budget of memory. Each takes from it before it allocates in proportion to its
// input: for a body as that arrives, for parsed ops, for a reply, for a journal entry, for what a search gathers.
//
//   - Large requests leave a quarter of the budget to the small ones.
//   - One request at a time may go beyond the budget. So requests that each hold a part and wait for more cannot block each other.
//   - When the budget is short, the requests that hold it while they wait for a slow caller are cut off.
const (
	MaxCallerBytes = 256 << 20
	// MaxRequestBytes bounds the one request that is beyond the budget.
	MaxRequestBytes = 1 << 30

	largeRequestsBytes = MaxCallerBytes / 4 * 3
	smallRequestBytes  = 256 << 10
	// trifleBytes is too little to cut a caller off for. MaxRequests of that size fit in the small requests' quarter.
	trifleBytes = 16 << 10

	// memoryWait is how long a request waits for memory. It is above maxLag, so that it outlasts a holder who has just stalled.
	memoryWait = 1500 * time.Millisecond
	memoryPoll = 25 * time.Millisecond
)

var (
	errNoMemory      = overloaded("the memory for requests is in use")
	errTooMuchMemory = fmt.Errorf("%w: a request may take %d bytes of memory: narrow it, or read the present in pages", jsonscan.ErrTooLarge, MaxRequestBytes)
)

// resources is the memory and the processor time that requests share.
type resources struct {
	// turns has a value for each request that is doing a long computation. With no more of those than
	// processors, a small request never finds a long queue in Go's scheduler.
	turns chan struct{}

	mu      sync.Mutex
	used    int64  // by all but beyond
	beyond  *share // the one that the budget does not count, or nil
	shares  map[*share]struct{}
	sweptAt time.Time
}

func newResources() *resources {
	return &resources{turns: make(chan struct{}, runtime.GOMAXPROCS(0)), shares: map[*share]struct{}{}}
}

// share is what one request holds of the resources. Only that request's goroutine calls its methods.
type share struct {
	all     *resources
	ctx     context.Context
	peer    peer
	hasTurn bool

	// These are written under all.mu.
	held int64
	slot *budget // the limited count that the request is one of, or nil
	stay *stay   // nil unless another caller may claim that slot
}

type shareKey struct{}

// open gives a request its share, which the caller closes.
func (all *resources) open(w http.ResponseWriter, r *http.Request) (*share, *http.Request) {
	sh := &share{all: all, ctx: r.Context()}
	sh.peer.w = w
	all.mu.Lock()
	defer all.mu.Unlock()
	all.shares[sh] = struct{}{}
	return sh, r.WithContext(context.WithValue(r.Context(), shareKey{}, sh))
}

func shareOf(r *http.Request) *share { return r.Context().Value(shareKey{}).(*share) }

func (sh *share) close() {
	sh.endTurn()
	if sh.slot != nil {
		sh.slot.give(1)
	}
	sh.all.mu.Lock()
	defer sh.all.mu.Unlock()
	sh.giveBack(sh.held)
	if sh.all.beyond == sh {
		sh.all.beyond = nil
	}
	delete(sh.all.shares, sh)
}

// tryGrow takes memory if there is room now. If there is not, it makes room for a later try.
func (sh *share) tryGrow(bytes int64) bool {
	all := sh.all
	all.mu.Lock()
	defer all.mu.Unlock()
	limit := int64(largeRequestsBytes)
	if sh.held+bytes <= smallRequestBytes {
		limit = MaxCallerBytes
	}
	switch {
	case sh.held+bytes > MaxRequestBytes:
		return false
	case all.beyond == sh:
	case all.used+bytes <= limit:
		all.used += bytes
	case all.beyond == nil:
		all.beyond = sh
		all.used -= sh.held
	default:
		all.sweep(func(other *share) bool { return other.held > trifleBytes || other == all.beyond })
		return false
	}
	sh.held += bytes
	return true
}

// grow takes memory, and waits a moment for it if it must.
func (sh *share) grow(bytes int64) error {
	if sh.tryGrow(bytes) {
		return nil
	}
	if sh.held+bytes > MaxRequestBytes {
		return errTooMuchMemory
	}
	if sh.hasTurn {
		sh.endTurn()
		defer sh.takeTurn()
	}
	for began := time.Now(); time.Since(began) < memoryWait && sh.ctx.Err() == nil; {
		time.Sleep(memoryPoll)
		if sh.tryGrow(bytes) {
			return nil
		}
	}
	return errNoMemory
}

func (sh *share) shrink(bytes int64) {
	sh.all.mu.Lock()
	defer sh.all.mu.Unlock()
	sh.giveBack(bytes)
}

// giveBack needs all.mu.
func (sh *share) giveBack(bytes int64) {
	all := sh.all
	sh.held -= bytes
	if all.beyond != sh {
		all.used -= bytes
	} else if sh.held == 0 || all.used+sh.held <= largeRequestsBytes {
		all.beyond = nil
		all.used += sh.held
	}
}

// cutOffSlowRequests is for a node that nears MaxRequests. It spares feeds and backups, which have limits of their own.
func (all *resources) cutOffSlowRequests() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.sweep(func(sh *share) bool { return sh.slot == nil && sh.held > 0 })
}

// sweep is cutOffSlow for callers that may come by the thousand. It needs all.mu.
func (all *resources) sweep(among func(*share) bool) {
	if time.Since(all.sweptAt) >= memoryPoll {
		all.sweptAt = time.Now()
		all.cutOffSlow(among)
	}
}

// cutOffSlow reports whether any of the requests is ending for its slowness. It needs all.mu.
func (all *resources) cutOffSlow(among func(*share) bool) (found bool) {
	for sh := range all.shares {
		if among(sh) && sh.peer.cutOffIfSlow() {
			found = true
		}
	}
	return found
}

// takeTurn waits for a processor. A request gives its turn up while it waits for its caller or for memory,
// and must not have one while it waits for the leader or for Postgres.
func (sh *share) takeTurn() {
	if !sh.hasTurn {
		sh.all.turns <- struct{}{}
		sh.hasTurn = true
	}
}

func (sh *share) endTurn() {
	if sh.hasTurn {
		<-sh.all.turns
		sh.hasTurn = false
	}
}

// transfer is peer.transfer, without the request's turn.
func (sh *share) transfer(way direction, move func() (int, error)) (int, error) {
	if sh.hasTurn {
		sh.endTurn()
		defer sh.takeTurn()
	}
	return sh.peer.transfer(way, move)
}
