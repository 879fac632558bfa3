package api

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd/internal/commit/node"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/world"
)

// heldMemory returns the bytes that the requests under way have reserved.
func (r *rig) heldMemory() (held int64) {
	pool := r.api.resources
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.overBudget != nil {
		held = pool.overBudget.held
	}
	return held + pool.used
}

func (r *rig) awaitMemory(what string, done func(held int64) bool) {
	r.t.Helper()
	must(r.t, harness.Await("the memory for requests: "+what, func() bool { return done(r.heldMemory()) }))
}

// takeMemory simulates busy requests, which hold some of the budget and the one place over it.
func (r *rig) takeMemory(bytes int64) (free func()) {
	pool := r.api.resources
	set := func(change int64, overBudget *share) {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		pool.used += change
		pool.overBudget = overBudget
	}
	r.awaitMemory("earlier requests to end", func(held int64) bool { return held == 0 })
	set(bytes, &share{})
	return func() { set(-bytes, nil) }
}

// awaitWaiting returns once count requests are waiting for their callers.
func (r *rig) awaitWaiting(count int, way direction) {
	r.t.Helper()
	pool := r.api.resources
	must(r.t, harness.Await(fmt.Sprint(count, " requests to wait for their callers"), func() bool {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		waiting := 0
		for sh := range pool.shares {
			sh.conn.mu.Lock()
			if sh.conn.way == way {
				waiting++
			}
			sh.conn.mu.Unlock()
		}
		return waiting == count
	}))
}

// stall begins a request, such as "GET /v1/events", whose caller then neither sends nor reads.
func (r *rig) stall(request string, declared int, sent string) net.Conn {
	r.t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.url, "http://"))
	must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer secret\r\nContent-Length: %d\r\n\r\n%s",
		request, declared, sent)
	must(r.t, err)
	return conn
}

// status makes a request, and drops its reply. Any goroutine may call it.
func (r *rig) status(method, path, body string) int {
	resp := r.open(method, path, strings.NewReader(body), r.token)
	defer resp.Body.Close()
	if _, err := io.Copy(io.Discard, resp.Body); err != nil {
		r.t.Error(err)
	}
	return resp.StatusCode
}

// insist repeats a request while it gets 429, as a client does, and then needs 200.
func (r *rig) insist(method, path, body string) {
	r.t.Helper()
	var status int
	must(r.t, harness.Await(path+" to be let in", func() bool {
		status = r.status(method, path, body)
		return status != http.StatusTooManyRequests
	}))
	if status != http.StatusOK {
		r.t.Fatalf("%s gave %d", path, status)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a pool keeps its values through one collection
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// newLoadRig has the accounts of setUp, and a journal that suits large transactions.
func newLoadRig(t *testing.T) *rig {
	r := newRig(t, func(c *node.Config) {
		c.SegmentBytes = 16 << 20
		c.StallTimeout = time.Minute
	})
	r.node.Do("set-up", setUp)
	return r
}

// heavySwords is an op that gives alice up to 250 swords, with 16 KB of attrs each. The mark tells them from others.
func heavySwords(count, mark int) string {
	return fmt.Sprintf(`{"op":"create_item","to":"alice","kind":"sword","quantity":%d,"attrs":{"text":"%016000d"}}`, count,
		mark)
}

func TestABatchIsBoundedInBytesOfState(t *testing.T) {
	r := newLoadRig(t)
	var txs []string
	for i := range 12 {
		txs = append(txs, tx(fmt.Sprint("heavy-", i), heavySwords(250, i)))
	}
	type reply struct {
		Status   int
		Replayed bool
	}
	send := func() []reply {
		return decode[struct{ Replies []reply }](
			t,
			r.expect("POST /v1/batch", `{"txs":[`+strings.Join(txs, ",")+`]}`, 200),
		).Replies
	}
	// Nine of them are the first to pass 32 MiB.
	const done, replayed, sentAway = "{200 false} ", "{200 true} ", "{429 false} "
	for _, want := range []string{
		strings.Repeat(done, 9) + strings.Repeat(sentAway, 3),
		strings.Repeat(replayed, 9) + strings.Repeat(done, 3),
	} {
		if got := strings.Trim(fmt.Sprint(send()), "[]"); got+" " != want {
			t.Fatalf("the replies are %s\nwant %s", got, want)
		}
	}
}

func TestHeavyCallersTakeTurnsAndBystandersAreServed(t *testing.T) {
	r := newLoadRig(t)
	r.node.Do("hoard", `{"op":"create_item","to":"alice","kind":"sword","quantity":49000}`)
	const refusedAtLast = `{"op":"move_item","from":"alice","to":"shop","kind":"sword","quantity":49000},
		{"op":"burn","from":"alice","currency":"gold","amount":999}`
	epoch := r.node.Epoch()
	var callers sync.WaitGroup
	for i := range 16 {
		callers.Go(func() {
			status := r.status("POST", "/v1/tx", tx(fmt.Sprint("heavy-", i), refusedAtLast))
			if status != 422 && status != 429 {
				t.Errorf("a heavy caller got %d", status)
			}
		})
	}
	for i := range 20 {
		r.expect("POST /v1/tx", tx(fmt.Sprint("bystander-", i), mint), 200)
	}
	callers.Wait()
	must(t, epoch.Cause())
}

func TestStalledReadersHoldNoWholeReply(t *testing.T) {
	r := newLoadRig(t)
	// A name that JSON must escape makes the reply larger than its transaction, and than a socket's buffers.
	bag := "alice/" + strings.Repeat(`\"`, 100)
	r.node.Do("hoard",
		`{"op":"create_container","holder":"%s"},{"op":"create_item","to":"%[1]s","kind":"sword","quantity":30000}`, bag)
	for i := range 2 {
		r.node.Do(fmt.Sprint("heavy-", i), "%s", heavySwords(250, i))
	}
	r.node.MustCheckpoint() // or one in the background could grow the heap while that is measured
	const readers = maxLargeReads
	for _, path := range []string{"/v1/events?after=0", "/v1/tx/hoard", "/v1/accounts/alice"} {
		resp := r.open("GET", path, nil, r.token)
		whole, err := io.Copy(io.Discard, resp.Body)
		must(t, errors.Join(err, resp.Body.Close()))
		r.awaitMemory("the whole read to end", func(held int64) bool { return held == 0 })

		before := liveHeap()
		var stalled []net.Conn
		for range readers {
			stalled = append(stalled, r.stall("GET "+path, 0, ""))
		}
		r.awaitWaiting(readers, sending)
		each := (liveHeap() - before) / readers
		paid := r.heldMemory() / readers
		if unpaid := each - paid; unpaid > readAheadBytes || each >= whole {
			t.Errorf("%s is %d bytes; each reader holds %d, and has paid for %d", path, whole, each, paid)
		}
		r.expect("POST /v1/tx", tx(path, mint), 200)
		r.expect("GET /v1/accounts/shop", "", 200)
		for _, conn := range stalled {
			must(t, conn.Close())
		}
		r.awaitWaiting(0, sending)
	}
}

func TestAStalledReaderMakesWayAndSeesThatItsReplyBrokeOff(t *testing.T) {
	r := newLoadRig(t)
	for i := range 4 {
		r.node.Do(fmt.Sprint("heavy-", i), "%s", heavySwords(250, i))
	}
	for path, slots := range map[string]*limiter{
		"/v1/events?after=0":        &r.api.feeds,
		"/v1/history?account=alice": &r.api.searches,
		"/v1/accounts/alice":        &r.api.largeReads,
	} {
		slots.used.Add(slots.limit - 1)
		stalled := r.stall("GET "+path, 0, "")
		r.awaitWaiting(1, sending)
		r.insist("GET", path, "")
		resp, err := http.ReadResponse(bufio.NewReader(stalled), nil)
		must(t, err)
		_, err = io.Copy(io.Discard, resp.Body)
		_ = resp.Body.Close()
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("the stalled reader of %s met the error %v", path, err)
		}
		r.awaitMemory("all of it to be given back", func(held int64) bool { return held == 0 })
	}
}

func TestAnUploadIsChargedForWhatHasArrived(t *testing.T) {
	r := newLoadRig(t)
	const uploads = 40
	for range uploads {
		r.stall("POST /v1/batch", maxBatchBytes-1, "{")
	}
	r.awaitWaiting(uploads, receiving)
	if held := r.heldMemory(); held > uploads*negligibleBytes {
		t.Errorf("%d uploads of one byte hold %d bytes", uploads, held)
	}
	r.expect("POST /v1/tx", tx("small", mint), 200)
	r.expect("POST /v1/batch", `{"txs":[`+tx("large", mint)+strings.Repeat(" ", 4<<20)+`]}`, 200, `"status":200`)
}

func TestLargeRequestsLeaveRoomForSmallOnes(t *testing.T) {
	r := newLoadRig(t)
	large := tx("large", mint) + strings.Repeat(" ", world.MaxTxBytes/2)
	free := r.takeMemory(largeRequestsBudgetBytes)
	r.expect("POST /v1/tx", tx("small", mint), 200)
	r.expect("GET /v1/accounts/alice", "", 200)
	r.expect("GET /v1/tx/small", "", 200, `"changes"`)
	r.expect("GET /v1/events", "", 200, `"key":"small"`)
	r.expect("POST /v1/tx", large, 429, "the memory for requests is in use")
	free()
	r.expect("POST /v1/tx", large, 200, `"replayed":false`)
}

func TestAStalledUploadMakesWayWhenMemoryIsShort(t *testing.T) {
	r := newLoadRig(t)
	padding := strings.Repeat(" ", 3<<20)
	stalled := r.stall("POST /v1/batch", maxBatchBytes, padding)
	r.awaitMemory("the upload to arrive", func(held int64) bool { return held > 3<<20 })
	pool := r.api.resources
	pool.mu.Lock()
	pool.used = largeRequestsBudgetBytes
	pool.overBudget = &share{}
	pool.mu.Unlock()

	r.insist("POST", "/v1/tx", tx("large", mint)+padding[:world.MaxTxBytes/2])
	resp, err := http.ReadResponse(bufio.NewReader(stalled), nil)
	must(t, err)
	defer resp.Body.Close()
	if resp.StatusCode != 429 {
		t.Errorf("the stalled upload got %d", resp.StatusCode)
	}
}

func TestStalledStrangersMakeWayForThePage(t *testing.T) {
	r := newPageRig(t, withZone, AllGuests)
	r.api.anonymousRequests.used.Add(maxPageRequests - 1)
	r.stall("POST /play/guest", 100, "{")
	r.awaitWaiting(1, receiving)
	r.insist("GET", "/play/", "")
}
