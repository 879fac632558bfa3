package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/players/interest"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

// heard is one track that a player was sent: as it is encoded, and as the numbers in it.
type heard struct {
	encoded []byte
	bits    int
	symbols [8]int32
}

// coder weighs a static rANS coder against the protocol's codes, on the tracks that a player hears.
// Its tables are made from those very tracks, so no real one could do as well.
func (b *bench) coder() error {
	header("Scenario", "Tracks", "Bits each", "With rANS", "Share of the player's bytes saved", "To copy one", "To encode one")
	for _, scenario := range []string{"crowd", "game"} {
		err := b.withFleet(bots.Config{Scenario: scenario, Count: 300, Prefix: "bot-"}, func(a arena) error {
			tracks, bytes, err := a.overhear()
			if err != nil {
				return err
			}
			var plain []byte
			w := wire.NewBitWriter(nil)
			copying := timeEach(len(tracks), func() {
				w = wire.NewBitWriter(plain[:0])
				for i := range tracks {
					w.Copy(tracks[i].encoded, tracks[i].bits)
				}
				plain = w.Bytes()
			})
			var coded []uint16
			symbols := model(tracks)
			encoding := timeEach(len(tracks), func() { coded = encodeRANS(coded[:0], symbols) })
			each := func(bytes int) string { return fmt.Sprintf("%.1f", 8*float64(bytes)/float64(len(tracks))) }
			row(scenario, len(tracks), each(len(plain)), each(2*len(coded)), fmt.Sprintf("%.0f%%", 100*float64(len(plain)-2*len(coded))/float64(bytes)), copying, encoding)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func timeEach(count int, all func()) time.Duration {
	var times []time.Duration
	for range 101 {
		began := time.Now()
		all()
		times = append(times, time.Since(began)/time.Duration(count))
	}
	return percentile(times, 50)
}

// overhear has one more player stand where the first bot began, and returns its tracks and all the bytes that it received.
func (a arena) overhear() (tracks []heard, bytes int64, err error) {
	at := a.Start(0)
	_, err = a.service.Do(a.ctx, client.Tx{Ops: []client.Op{client.CreateAccount{Account: "listener"}}})
	ticket, ticketErr := a.service.Ticket(a.ctx, client.TicketRequest{Account: "listener", Position: &at})
	err = cmp.Or(err, ticketErr, a.Grow(a.ctx, 300))
	if err != nil {
		return nil, 0, err
	}
	p, err := player.Connect(a.ctx, player.Config{Ticket: ticket, Delay: -1})
	if err != nil {
		return nil, 0, err
	}
	defer p.Abandon()
	ctx, stop := context.WithTimeout(a.ctx, a.duration)
	defer stop()
	done := make(chan bots.Report)
	go func() { done <- a.Play(ctx) }()
	last := map[int64]space.Motion{}
	before := p.Status().BytesIn
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for _, e := range p.AppendEntities(nil) {
			if old, seen := last[e.ID]; seen && old != e.Motion {
				tracks = append(tracks, hear(old, e, e.Position.Near(at, interest.NearDistance)))
			}
			last[e.ID] = e.Motion
		}
	}
	<-done
	return tracks, p.Status().BytesIn - before, p.Err()
}

func hear(old space.Motion, e player.Entity, near bool) heard {
	precision := wire.Coarse
	start := e.Motion.StartMillis
	if near {
		precision = wire.Fine
	}
	s := wire.NewSample(precision, &e.Motion, e.Motion.Cruise().WithLength(space.Metre))
	w := wire.NewBitWriter(nil)
	s.Write(&w, &wire.Track{Motion: old}, start)
	off := s.Position.Sub(precision.Round(old.At(max(start, old.StartMillis))))
	bits := w.Len()
	return heard{append(w.Bytes(), 0, 0, 0), bits, [...]int32{int32(off.X), int32(off.Z), int32(s.To.X), int32(s.To.Z), int32(s.From.X), int32(s.From.Z),
		s.RampMillis + s.ForMillis<<16, int32(precision)}}
}

const scaleBits = 15

// span is a symbol's share of 1<<scaleBits.
type span struct{ start, size uint32 }

// model has a table for each field and precision.
func model(tracks []heard) (symbols []span) {
	type field struct{ index, precision int32 }
	each := func(visit func(field, int32)) {
		for _, t := range tracks {
			for i, symbol := range t.symbols[:len(t.symbols)-1] {
				visit(field{int32(i), t.symbols[len(t.symbols)-1]}, symbol)
			}
			visit(field{-1, 0}, t.symbols[len(t.symbols)-1])
		}
	}
	counts := map[field]map[int32]float64{}
	totals := map[field]float64{}
	each(func(f field, symbol int32) {
		if counts[f] == nil {
			counts[f] = map[int32]float64{}
		}
		counts[f][symbol]++
		totals[f]++
	})
	tables := map[field]map[int32]span{}
	for f := range counts {
		start := uint32(0)
		room := float64(1<<scaleBits - len(counts[f]))
		tables[f] = map[int32]span{}
		for symbol, count := range counts[f] {
			size := 1 + uint32(math.Floor(room*count/totals[f]))
			tables[f][symbol] = span{start, size}
			start = start + size
		}
	}
	each(func(f field, symbol int32) { symbols = append(symbols, tables[f][symbol]) })
	return symbols
}

func encodeRANS(out []uint16, symbols []span) []uint16 {
	state := uint64(1) << 16
	for _, s := range symbols {
		if state >= uint64(s.size)<<(32-scaleBits) {
			out = append(out, uint16(state))
			state = state >> 16
		}
		x := uint32(state)
		state = uint64(x/s.size<<scaleBits + x%s.size + s.start)
	}
	return append(out, uint16(state), uint16(state>>16))
}
