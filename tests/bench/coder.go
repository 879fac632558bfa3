package main

import (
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

const coderBots = 300

// track is one track that a player was sent: as it is encoded, and as the numbers in it.
type track struct {
	encoded []byte
	bits    int
	symbols [8]int32 // the last is the precision
}

// coder compares a static rANS coder with the protocol's own codes, on the tracks that a player receives.
// The rANS tables are built from those same tracks, so no real coder could do as well.
func (b *bench) coder() error {
	header("Scenario", "Tracks", "Bits each", "With rANS", "Share of the player's bytes saved",
		"To copy one", "To encode one")
	for _, scenario := range []string{"crowd", "game"} {
		err := b.withFleet(fleetConfig(scenario, coderBots, 0), func(f fleetRun) error {
			tracks, received, err := f.recordTracks()
			if err != nil {
				return err
			}
			compareCoders(scenario, tracks, received)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// compareCoders prints the row of a scenario in which a player received these tracks, and this many bytes in all.
func compareCoders(scenario string, tracks []track, received int64) {
	var plain []byte
	w := wire.NewBitWriter(nil)
	copying := timePerItem(len(tracks), func() {
		w = wire.NewBitWriter(plain[:0])
		for i := range tracks {
			w.Copy(tracks[i].encoded, tracks[i].bits)
		}
		plain = w.Bytes()
	})

	var coded []uint16
	symbols := model(tracks)
	encoding := timePerItem(len(tracks), func() { coded = encodeRANS(coded[:0], symbols) })

	bitsEach := func(bytes int) string { return fmt.Sprintf("%.1f", 8*float64(bytes)/float64(len(tracks))) }
	codedBytes := 2 * len(coded)
	saved := float64(len(plain)-codedBytes) / float64(received)
	row(scenario, len(tracks), bitsEach(len(plain)), bitsEach(codedBytes), percent(saved), copying, encoding)
}

// timePerItem returns the median time for one item, given a function that handles count items.
func timePerItem(count int, all func()) time.Duration {
	var times []time.Duration
	for range 101 {
		began := time.Now()
		all()
		times = append(times, time.Since(began)/time.Duration(count))
	}
	return percentile(times, 50)
}

// recordTracks has one more player stand where the first bot began. It returns the tracks that this player received,
// and the number of bytes that it received in all.
func (f fleetRun) recordTracks() (tracks []track, bytes int64, err error) {
	at := f.Start(0)
	_, err = f.service.Do(f.ctx, client.Tx{Ops: []client.Op{client.CreateAccount{Account: "listener"}}})
	if err != nil {
		return nil, 0, err
	}
	ticket, err := f.service.Ticket(f.ctx, client.TicketRequest{Account: "listener", Position: &at})
	if err != nil {
		return nil, 0, err
	}
	if err := f.Grow(f.ctx, coderBots); err != nil {
		return nil, 0, err
	}
	p, err := player.Connect(f.ctx, player.Config{Ticket: ticket, Delay: -1})
	if err != nil {
		return nil, 0, err
	}
	defer p.Abandon()

	ctx, stop := context.WithTimeout(f.ctx, f.duration)
	defer stop()
	done := make(chan bots.Report)
	go func() { done <- f.Play(ctx) }()
	last := map[int64]space.Motion{}
	before := p.Status().BytesIn
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		for _, e := range p.AppendEntities(nil) {
			if old, seen := last[e.ID]; seen && old != e.Motion {
				tracks = append(tracks, newTrack(old, e, e.Position.Near(at, interest.NearDistance)))
			}
			last[e.ID] = e.Motion
		}
	}
	<-done
	return tracks, p.Status().BytesIn - before, p.Err()
}

// newTrack encodes the change from an entity's old motion to its current one.
func newTrack(old space.Motion, e player.Entity, near bool) track {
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
	return track{
		encoded: append(w.Bytes(), 0, 0, 0),
		bits:    bits,
		symbols: [...]int32{
			int32(off.X), int32(off.Z),
			int32(s.To.X), int32(s.To.Z),
			int32(s.From.X), int32(s.From.Z),
			s.RampMillis + s.ForMillis<<16,
			int32(precision),
		},
	}
}

// scaleBits sets the resolution of the rANS tables: the sizes in a table add up to at most 1<<scaleBits.
const scaleBits = 15

// span is a symbol's share of 1<<scaleBits.
type span struct{ start, size uint32 }

// model builds a frequency table for each field at each precision, and returns the span of each of the tracks'
// symbols.
func model(tracks []track) (symbols []span) {
	type field struct{ index, precision int32 }
	each := func(visit func(field, int32)) {
		for _, t := range tracks {
			precision := t.symbols[len(t.symbols)-1]
			for i, symbol := range t.symbols[:len(t.symbols)-1] {
				visit(field{int32(i), precision}, symbol)
			}
			visit(field{index: -1}, precision)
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
			start += size
		}
	}
	each(func(f field, symbol int32) { symbols = append(symbols, tables[f][symbol]) })
	return symbols
}

// encodeRANS appends the rANS encoding of the symbols to out, in 16-bit words.
func encodeRANS(out []uint16, symbols []span) []uint16 {
	state := uint64(1) << 16
	for _, s := range symbols {
		if state >= uint64(s.size)<<(32-scaleBits) {
			out = append(out, uint16(state))
			state >>= 16
		}
		x := uint32(state)
		state = uint64(x/s.size<<scaleBits + x%s.size + s.start)
	}
	return append(out, uint16(state), uint16(state>>16))
}
