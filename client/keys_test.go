package client_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

const day = 24 * time.Hour

var wrongClocks = []time.Duration{-400 * day, 3 * day}

// withClock returns a new client of the rig's server, which has seen no reply and whose own clock is wrong.
func (r *rig) withClock(shift time.Duration, config client.Config) *client.Client {
	config.Servers = append(config.Servers, r.server.URL)
	config.Token = "secret"
	c, err := client.New(config)
	must(r.t, err)
	r.t.Cleanup(c.Close)
	c.ShiftClock(shift)
	return c
}

func (r *rig) countRequests() *atomic.Int64 {
	var count atomic.Int64
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		count.Add(1)
		server.ServeHTTP(w, req)
	})
	return &count
}

func wantDatedNow(t *testing.T, key string) {
	t.Helper()
	if date, isDated := world.KeyDate(key); !isDated || time.Since(time.Unix(date, 0)).Abs() > time.Hour {
		t.Fatalf("the key %s is not dated by the server's clock", key)
	}
}

func TestMadeKeysAreDatedAndCostNoRequest(t *testing.T) {
	r := newRig(t, client.Config{})
	requests := r.countRequests()
	outcomes := r.withClock(0, client.Config{}).DoBatch(t.Context(), []client.Tx{{Ops: grant}, {Ops: grant}})
	for _, outcome := range outcomes {
		must(t, outcome.Err)
		wantDatedNow(t, outcome.Key)
	}
	if requests.Load() != 1 {
		t.Errorf("the first batch took %d requests", requests.Load())
	}
	r.wantGold(2)
}

func TestAClientWithAWrongClockWorks(t *testing.T) {
	r := newRig(t, client.Config{})
	for _, shift := range wrongClocks {
		requests := r.countRequests()
		c := r.withClock(shift, client.Config{RetryFor: -1})
		for range 3 {
			receipt, err := c.Do(t.Context(), client.Tx{Ops: grant})
			must(t, err)
			wantDatedNow(t, receipt.Key)
			_, err = r.Lookup(t.Context(), receipt.Key)
			must(t, err)
		}
		// Only the first call is sent twice. The other three requests are the lookups.
		if requests.Load() != 4+3 {
			t.Errorf("with a clock that is off by %v there were %d requests", shift, requests.Load())
		}
	}
	r.wantGold(6)
}

func TestABatchKeepsItsOrderWhileKeysAreReplaced(t *testing.T) {
	r := newRig(t, client.Config{})
	for _, shift := range wrongClocks {
		// The batch is too long for one request, and some of its keys are the caller's.
		txs := make([]client.Tx, 2100)
		for i := range txs {
			txs[i].Ops = grant
		}
		for _, i := range []int{0, 2050, 2052} {
			txs[i].Key = fmt.Sprint(shift, "/", i)
		}
		var last uint64
		for i, outcome := range r.withClock(shift, client.Config{}).DoBatch(t.Context(), txs) {
			if outcome.Err != nil || outcome.Seq <= last {
				t.Fatalf("transaction %d has the seq %d, after %d: %v", i, outcome.Seq, last, outcome.Err)
			}
			last = outcome.Seq
		}
	}
	r.wantGold(4200)
}

func TestAKeyIsKeptAfterAnAttemptWithoutAnAnswer(t *testing.T) {
	r := newRig(t, client.Config{})
	var requests atomic.Int64
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if requests.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		server.ServeHTTP(w, req)
	})
	c := r.withClock(3*day, client.Config{})
	_, err := c.Do(t.Context(), client.Tx{Ops: grant})
	if !errors.Is(err, client.ErrOutcomeUnknown) || !errors.Is(err, client.ErrKeyInFuture) || requests.Load() != 2 {
		t.Fatalf("got %v after %d requests", err, requests.Load())
	}
	r.wantGold(0)
	_, err = c.Do(t.Context(), client.Tx{Ops: grant})
	must(t, err)
}

// silentServer returns the URL of a server that answers nothing. If healthDate is not empty, it does answer /healthz,
// with that date.
func silentServer(t *testing.T, healthDate string) string {
	finished := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/healthz" && healthDate != "" {
			w.Header().Set("Date", healthDate)
			return
		}
		<-finished
	}))
	t.Cleanup(server.Close)
	t.Cleanup(func() { close(finished) })
	return server.URL
}

func TestAWrongClockWorksWithASilentFirstServer(t *testing.T) {
	r := newRig(t, client.Config{})
	c := r.withClock(3*day, client.Config{Servers: []string{silentServer(t, "")}})
	receipt, err := c.Do(t.Context(), client.Tx{Ops: grant})
	must(t, err)
	wantDatedNow(t, receipt.Key)
	r.wantGold(1)
}

func TestAKeyIsKeptWhileACopyIsWithASilentServer(t *testing.T) {
	r := newRig(t, client.Config{})
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		if req.URL.Path == "/healthz" {
			panic(http.ErrAbortHandler) // so that the time comes from the other server, however slow that is
		}
		server.ServeHTTP(w, req)
	})
	future := time.Now().Add(3 * day).UTC().Format(http.TimeFormat)
	c := r.withClock(3*day, client.Config{Servers: []string{silentServer(t, future)}})
	if _, err := c.Do(t.Context(), client.Tx{Ops: grant}); !errors.Is(err, client.ErrOutcomeUnknown) {
		t.Fatalf("got %v", err)
	}
	r.wantGold(0)
}

func TestAProxyWithAWrongClockGetsUndatedKeys(t *testing.T) {
	r := newRig(t, client.Config{})
	r.set(func(w http.ResponseWriter, req *http.Request, server http.Handler) {
		w.Header().Set("Date", time.Now().Add(3*day).UTC().Format(http.TimeFormat))
		server.ServeHTTP(w, req)
	})
	r.wantGold(0)
	if _, isDated := world.KeyDate(r.do(grant...).Key); isDated {
		t.Error("the key is dated")
	}
	r.wantGold(1)
}

func TestTheCallersDateIsNeverChanged(t *testing.T) {
	r := newRig(t, client.Config{})
	now := time.Now()
	for _, key := range []string{"", "order"} {
		_, err := r.Do(t.Context(), client.Tx{Key: key, IssuedAt: now.Add(-31 * day), Ops: grant})
		if !errors.Is(err, client.ErrKeyExpired) || errors.Is(err, client.ErrOutcomeUnknown) {
			t.Errorf("an old date gave %v", err)
		}
		_, err = r.Do(t.Context(), client.Tx{Key: key, IssuedAt: now.Add(day), Ops: grant})
		if !errors.Is(err, client.ErrKeyInFuture) {
			t.Errorf("a future date gave %v", err)
		}
		receipt, err := r.Do(t.Context(), client.Tx{Key: key, IssuedAt: now.Add(-29 * day), Ops: grant})
		must(t, err)
		found, err := r.LookupDated(t.Context(), receipt.Key, now.Add(-29*day))
		if err != nil || found.Seq != receipt.Seq {
			t.Errorf("the lookup gave %+v, %v", found, err)
		}
	}
	r.wantGold(2)
}
