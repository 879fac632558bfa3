package world

import (
	"github.com/worlddb/worldd/world/field"
	"github.com/zeebo/xxh3"
)

// WarmTxs is how many transactions are worth warming together.
const WarmTxs = 32

// warming collects what the next transactions will look up, so that it can be brought into the CPU's cache all at once.
// A large world is far beyond that cache, and without warming most of a transfer's time goes on cache misses that wait
// for each other. Warming changes no state.
type warming struct {
	accounts []uint64 // the hashes with which their holders' keys begin
	keys     []uint32 // the hashes by which memtables index them
	sum      uint64   // keeps the reads from being optimised away
}

// maxWarmAccounts bounds the accounts that are warmed together.
const maxWarmAccounts = 8 * WarmTxs

func (w *World) queueKey(key string) {
	w.keyBuf = appendColdKey(w.keyBuf[:0], coldKey, key)
	w.warming.keys = append(w.warming.keys, hashKey(w.keyBuf))
}

func (w *World) queueHolders(f *field.Record) {
	for _, which := range field.Holders {
		if holder := f.Text[which]; holder != "" && len(w.warming.accounts) < maxWarmAccounts {
			w.warming.accounts = append(w.warming.accounts, xxh3.HashString(AccountOf(holder)))
		}
	}
}

// warm reads the queued accounts' rows and the queued keys' index slots, and empties both queues.
func (w *World) warm(memtables []*memtable) {
	queued := &w.warming
	sum := w.tables[holderTable].Warm(queued.accounts)
	for _, m := range memtables {
		if m.count == 0 {
			continue
		}
		for _, hash := range queued.keys {
			sum += uint64(m.slots[m.home(hash)].hash)
		}
	}
	queued.accounts = queued.accounts[:0]
	queued.keys = queued.keys[:0]
	queued.sum = sum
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
// It stops at a malformed transaction, which Apply will report.
func (w *World) WarmBatch(batch []byte) {
	var tx Transaction
	for i := 0; i < WarmTxs && len(batch) > 0; i++ {
		var err error
		batch, err = tx.Decode(batch)
		if err != nil {
			break
		}
		if tx.Key == "" {
			continue // the game's transactions have many events and few accounts
		}
		w.queueKey(tx.Key)
		err = tx.EachEvent(&w.event, func() error {
			w.queueHolders(&w.event.Record)
			return nil
		})
		if err != nil {
			break
		}
	}
	w.warm(w.recent[len(w.recent)-1:])
}

// Prefetch calls warm with the key of each cold row that Execute will ask for, so that the disk is read before the
// request has the working world to itself. It builds the keys in buf, and returns the buffer for the next call.
func (req *Request) Prefetch(warm func(key []byte), buf []byte) []byte {
	buf = appendColdKey(buf[:0], coldKey, req.Key)
	warm(buf)
	if req.Once != "" {
		buf = appendColdKey(buf[:0], coldOnce, req.Once)
		warm(buf)
	}
	for i := range req.Ops {
		if folded := req.Ops[i].Text[field.Folded]; folded != "" {
			buf = appendColdKey(buf[:0], coldName, folded)
			warm(buf)
		}
	}
	return buf
}
