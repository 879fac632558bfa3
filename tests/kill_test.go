package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/torture"
)

const (
	traders   = 8
	startGold = 1000
)

func trader(i int) string { return fmt.Sprint("t", i) }

// market is a set of traders who each begin with gold and a sword, and the answers that their callers got.
type market struct {
	t      *testing.T
	client *client.Client
	count  atomic.Int64
	// pause is a caller's rest between trades.
	pause time.Duration
	// isShared is set if others make gold too. Each of their transactions has a reason, or no key.
	isShared bool

	mu      sync.Mutex
	told    map[string]client.Outcome
	balance [traders]int64
}

func openMarket(t *testing.T, servers ...*harness.Server) *market {
	m := &market{t: t, client: harness.Connect(servers...), told: map[string]client.Outcome{}}
	t.Cleanup(m.client.Close)
	for i := range traders {
		_, err := m.client.Do(t.Context(), client.Tx{Ops: []client.Op{
			client.CreateAccount{Account: trader(i)},
			client.Mint{To: trader(i), Currency: "gold", Amount: startGold},
			client.CreateItem{To: trader(i), Kind: "sword"},
		}})
		must(t, err)
		m.balance[i] = startGold
	}
	return m
}

// trade keeps callers buying swords until the function that it returns is called. No call may fail.
func (m *market) trade(seed uint64) (stop func()) {
	ctx, cancel := context.WithCancel(m.t.Context())
	var wg sync.WaitGroup
	for caller := range uint64(16) {
		wg.Go(func() {
			for rng := rand.New(rand.NewPCG(seed, caller)); ctx.Err() == nil; m.count.Add(1) {
				buyer := rng.IntN(traders)
				price := 1 + rng.Int64N(300)
				seller := (buyer + 1 + rng.IntN(traders-1)) % traders
				receipt, err := m.client.Do(m.t.Context(), client.Tx{Ops: []client.Op{
					client.Transfer{From: trader(buyer), To: trader(seller), Currency: "gold", Amount: price},
					client.MoveItem{From: trader(seller), To: trader(buyer), Kind: "sword"},
				}})
				if err != nil && !errors.Is(err, client.ErrInsufficientFunds) && !errors.Is(err, client.ErrInsufficientItems) {
					m.t.Errorf("a trade failed: %v", err)
					return
				}
				m.mu.Lock()
				m.told[receipt.Key] = (client.Outcome{Receipt: receipt, Err: err})
				if err == nil {
					m.balance[buyer], m.balance[seller] = m.balance[buyer]-price, m.balance[seller]+price
				}
				m.mu.Unlock()
				time.Sleep(m.pause)
			}
		})
	}
	stop = func() {
		cancel()
		wg.Wait()
	}
	m.t.Cleanup(stop)
	return stop
}

// awaitTrades waits until n more calls have been answered.
func (m *market) awaitTrades(n int64) {
	m.t.Helper()
	goal := m.count.Load() + n
	must(m.t, harness.Await("trades", func() bool { return m.count.Load() >= goal || m.t.Failed() }))
}

// audit compares the world with what the callers were told.
func (m *market) audit() client.Status {
	t := m.t
	ctx := m.t.Context()
	inFeed := map[string]uint64{}
	for event, err := range m.client.Events(ctx, client.Cursor{}) {
		must(t, err)
		if !m.isShared || event.Key != "" && event.Reason == "" {
			inFeed[event.Key] = event.Seq
		}
	}
	succeeded := 0
	refused := 0
	for key, told := range m.told {
		if told.Err == nil {
			succeeded++
		} else {
			refused++
		}
		if told.Err != nil && refused <= 200 { // each lookup is a request of its own
			if _, err := m.client.Lookup(ctx, key); fmt.Sprint(err) != told.Err.Error() {
				t.Fatalf("%s was told %v, and now %v", key, told.Err, err)
			}
		}
		if inFeed[key] != told.Seq {
			t.Fatalf("%s was told seq %d, and the feed has %d", key, told.Seq, inFeed[key])
		}
	}
	if len(inFeed) != succeeded+traders {
		t.Errorf("%d trades are in the feed, and %d were acknowledged", len(inFeed)-traders, succeeded)
	}
	t.Logf("audited %d answers, of which %d were trades", len(m.told), succeeded)
	return m.auditBalances()
}

// auditBalances is the part of the audit that needs no history.
func (m *market) auditBalances() client.Status {
	t := m.t
	ctx := m.t.Context()
	swords := map[client.ItemID]int{}
	for i, want := range m.balance {
		a, err := m.client.Account(ctx, trader(i))
		must(t, err)
		if a.Balances["gold"] != want {
			t.Errorf("%s has %d gold, and the answers add up to %d", trader(i), a.Balances["gold"], want)
		}
		for _, item := range a.Items {
			swords[item.ID]++
		}
	}
	status, err := m.client.Status(ctx)
	must(t, err)
	if !m.isShared && status.Supply["gold"] != traders*startGold ||
		fmt.Sprint(swords) != "map[1:1 2:1 3:1 4:1 5:1 6:1 7:1 8:1]" {
		t.Errorf("supply %v, swords %v", status.Supply, swords)
	}
	return status
}

func offlineHash(t *testing.T, args ...string) string {
	t.Helper()
	out, err := binaries.Ctl(append(args, "--json")...)
	must(t, err)
	var report struct{ Hash string }
	must(t, json.Unmarshal(out, &report))
	return report.Hash
}

func TestSIGKILLUnderLoadLosesNoAcknowledgedTrade(t *testing.T) {
	for _, seed := range torture.Seeds(1, 10) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := newServer(t, "data", "--checkpoint-events", "300")
			rng := rand.New(rand.NewPCG(seed, 99))
			must(t, s.Start())
			m := openMarket(t, s)
			stop := m.trade(seed)
			for range torture.Pick(8, 20) {
				m.awaitTrades(1 + rng.Int64N(800))
				s.Kill()
				if rng.IntN(4) == 0 {
					offlineHash(t, "recover", "--from", "checkpoint", "--data", s.Dir)
				}
				must(t, s.Start())
			}
			stop()
			status := m.audit()
			must(t, s.End(syscall.SIGTERM))
			for _, command := range []string{"verify", "recover --from journal", "recover --from checkpoint"} {
				if hash := offlineHash(t, append(strings.Fields(command), "--data", s.Dir)...); hash != status.Hash {
					t.Errorf("%s gives the hash %s, and the server had %s", command, hash, status.Hash)
				}
			}
		})
	}
}

func TestSIGTERMUnderLoadExitsCleanly(t *testing.T) {
	s := newServer(t, "data")
	must(t, s.Start())
	m := openMarket(t, s)
	stop := m.trade(0)
	for range 3 {
		m.awaitTrades(200)
		must(t, s.End(syscall.SIGTERM))
		must(t, s.Start())
	}
	stop()
	m.audit()
}
