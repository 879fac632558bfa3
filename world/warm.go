package world

import (
	"github.com/worlddb/worldd/world/field"
	"github.com/zeebo/xxh3"
)

// WarmTxs is how many transactions are worth warming together.
const WarmTxs = 32

// warming gathers what the next transactions will look up. A large world is far
// beyond the CPU's cache, and misses that wait for each other were most of a
// transfer's time. Warming changes no state.
type warming struct {
	accounts []uint64
	keys     []uint32
	sum      uint64 // keeps the reads from being optimised away
}

func (w *World) queueKey(key string) {
	w.keyBuf = appendColdKey(w.keyBuf[:0], coldKey, key)
	w.warming.keys = append(w.warming.keys, hashKey(w.keyBuf))
}

func (w *World) queueHolders(f *field.Record) {
	for _, which := range field.Holders {
		if holder := f.Text[which]; holder != "" && len(w.warming.accounts) < 8*WarmTxs {
			w.warming.accounts = append(w.warming.accounts, xxh3.HashString(AccountOf(holder)))
		}
	}
}

func (w *World) warm(generations []*memtable) {
	want := &w.warming
	sum := w.tables[holderTable].Warm(want.accounts)
	for _, g := range generations {
		for i := 0; i < len(want.keys) && g.count > 0; i++ {
			sum += uint64(g.slots[g.home(want.keys[i])].hash)
		}
	}
	want.accounts = want.accounts[:0]
	want.keys = want.keys[:0]
	want.sum = sum
}

// WarmRequests makes executing the first WarmTxs of the requests faster.
func (w *World) WarmRequests(requests []Request) {
	for i := range requests[:min(len(requests), WarmTxs)] {
		w.queueKey(requests[i].Key)
		for j := range requests[i].Ops {
			w.queueHolders(&requests[i].Ops[j].Record)
		}
	}
	w.warm(w.recent)
}

// WarmBatch makes applying the first WarmTxs transactions of a batch faster.
func (w *World) WarmBatch(batch []byte) {
	var tx Tx
	var err error
	for i := 0; i < WarmTxs && len(batch) > 0 && err == nil; i++ {
		batch, err = tx.Decode(batch)
		if err == nil {
			if tx.Key == "" {
				continue // the game's, with many events and few accounts
			}
			w.queueKey(tx.Key)
			err = tx.EachEvent(&w.event, func() error {
				w.queueHolders(&w.event.Record)
				return nil
			})
		}
	}
	w.warm(w.recent[len(w.recent)-1:]) // Apply meets any error again
}
