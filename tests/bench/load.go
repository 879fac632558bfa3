package main

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/worlddb/worldd/client"
)

const (
	accounts = 100_000
	// startGems is far above what a run moves, so every transfer does its whole work.
	startGems = 1_000_000_000_000
	// batchSize is the number of transfers in each call of the batched workloads.
	batchSize = 640
)

// accountIDs lists the accounts that a benchmark creates and pays between.
var accountIDs = nameAccounts(accounts)

func nameAccounts(n int) []string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprintf("player-%06d", i)
	}
	return ids
}

// populate creates the accounts, each with startGems gems and the given number of swords.
func populate(ctx context.Context, c *client.Client, items int64) error {
	for ids := range slices.Chunk(accountIDs, accounts) {
		txs := make([]client.Tx, len(ids))
		for i, id := range ids {
			txs[i].Ops = []client.Op{
				client.CreateAccount{Account: id},
				client.Mint{To: id, Currency: "gems", Amount: startGems},
			}
			if items > 0 {
				txs[i].Ops = append(txs[i].Ops, client.CreateItem{To: id, Kind: "sword", Quantity: &items})
			}
		}
		if err := firstError(c.DoBatch(ctx, txs)); err != nil {
			return err
		}
	}
	return nil
}

func firstError(outcomes []client.Outcome) error {
	for i := range outcomes {
		if outcomes[i].Err != nil {
			return outcomes[i].Err
		}
	}
	return nil
}

// workload describes a load of transfers.
type workload struct {
	callers int  // concurrent
	batch   int  // transfers in each call
	hot     bool // one account is in every transfer
}

// transfer returns a transfer between two random accounts, with a random key. The hot account is the first.
func (w workload) transfer(rng *rand.Rand) client.Tx {
	n := len(accountIDs)
	from := 1 + rng.IntN(n-1)
	to := 0
	if !w.hot {
		to = (from + 1 + rng.IntN(n-1)) % n
	}
	var random [16]byte
	binary.LittleEndian.PutUint64(random[:], rng.Uint64())
	binary.LittleEndian.PutUint64(random[8:], rng.Uint64())
	return client.Tx{
		Key: hex.EncodeToString(random[:]),
		Ops: []client.Op{
			client.Transfer{From: accountIDs[from], To: accountIDs[to], Currency: "gems", Amount: 1 + rng.Int64N(100)},
		},
	}
}

// measure is one run's result.
type measure struct {
	count    int           // of transfers
	rate     float64       // transfers per second
	p50, p99 time.Duration // of a call
	loadCPU  float64       // cores that the load generator used
}

// drive runs the workload. Each caller makes one call at a time, for as long as more returns true for the number of
// calls that the caller has made.
func (w workload) drive(ctx context.Context, c *client.Client, more func(calls int) bool) (measure, error) {
	latencies := make([][]time.Duration, w.callers)
	errs := make([]error, w.callers)
	began := time.Now()
	cpu := ownCPU()
	var wg sync.WaitGroup
	for i := range w.callers {
		wg.Go(func() {
			rng := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
			txs := make([]client.Tx, w.batch)
			for errs[i] == nil && more(len(latencies[i])) {
				for j := range txs {
					txs[j] = w.transfer(rng)
				}
				sent := time.Now()
				if w.batch == 1 {
					_, errs[i] = c.Do(ctx, txs[0])
				} else {
					errs[i] = firstError(c.DoBatch(ctx, txs))
				}
				latencies[i] = append(latencies[i], time.Since(sent))
			}
		})
	}
	wg.Wait()

	took := time.Since(began).Seconds()
	cpu = ownCPU() - cpu
	all := slices.Concat(latencies...)
	count := len(all) * w.batch
	return measure{
		count:   count,
		rate:    float64(count) / took,
		p50:     percentile(all, 50),
		p99:     percentile(all, 99),
		loadCPU: cpu.Seconds() / took,
	}, errors.Join(errs...)
}

// transfers makes exactly n transfers. n must be a multiple of 2,000.
func transfers(ctx context.Context, c *client.Client, n int) error {
	w := workload{callers: 4, batch: 500}
	callsEach := n / (w.callers * w.batch)
	_, err := w.drive(ctx, c, func(calls int) bool { return calls < callsEach })
	return err
}
