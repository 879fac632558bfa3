package replica

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/shape"
	"github.com/worlddb/worldd/internal/geo/ground"
	"github.com/worlddb/worldd/internal/geo/steering"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/space"
)

type object = map[string]any

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func vec(v space.Vec) [3]space.Length { return [3]space.Length{v.X, v.Y, v.Z} }

func motion(m space.Motion) object {
	return object{
		"position":     vec(m.Position),
		"velocity":     vec(m.Velocity),
		"acceleration": vec(m.Acceleration),
		"ramp":         m.RampMillis,
		"for":          m.ForMillis,
		"start":        m.StartMillis,
	}
}

func track(t wire.Track) object { return object{"motion": motion(t.Motion), "facing": vec(t.Facing)} }

var motions = []space.Motion{
	{Position: space.Vec{X: 250_004, Z: 99_995}, StartMillis: 1000},
	{Position: space.Vec{X: 250_025, Z: 100_000}, Velocity: space.Vec{X: 2121, Z: -2121}, StartMillis: 1050},
	steering.Toward(
		space.Vec{X: 252_146, Z: 97_879},
		space.Vec{X: 2121, Z: -2121},
		space.Vec{Z: 5999},
		20*space.Metre,
		2050,
	),
	steering.Toward(space.Vec{X: -7, Y: -1234, Z: -249_999_999}, space.Vec{X: -333, Z: 7}, space.Vec{}, 100, 2100),
	{
		Position:     space.Vec{X: -25, Y: 1500},
		Velocity:     space.Metres(-900, 5, 0),
		Acceleration: space.Vec{Y: -9810},
		RampMillis:   1019,
		ForMillis:    1019,
		StartMillis:  4_000_000_000_000,
	},
}

type gear struct {
	Name  string   `json:"name"`
	Level uint8    `json:"level"`
	Owner int64    `json:"owner"`
	Bonus [2]int16 `json:"bonus"`
	Luck  float32  `json:"luck"`
	Runes []struct {
		Lit bool `json:"lit"`
	} `json:"runes"`
}

func shapeOf[T any](t testing.TB) *shape.Shape {
	s, err := shape.Of(reflect.TypeFor[T]())
	must(t, err)
	return s
}

func encode[T any](t testing.TB, value T) []byte {
	return shapeOf[T](t).Append(nil, unsafe.Pointer(&value))
}

func formatValue(kind *contract.Declaration, data []byte) json.RawMessage {
	r := codec.NewReader(data)
	return kind.Shape.AppendJSON(nil, &r)
}

func pureVectors(t testing.TB) (codes, courses, samples []object) {
	for _, c := range [][2]uint64{
		{0, 0}, {1, 0}, {2, 0}, {0, 1}, {5, 1}, {63, 6}, {64, 6}, {1000, 8}, {1<<32 + 5, 0}, {1 << 42, 1},
	} {
		w := wire.NewBitWriter(nil)
		w.Code(c[0], uint(c[1]))
		codes = append(codes, object{"value": c[0], "order": c[1], "bits": w.Len(), "hex": hex.EncodeToString(w.Bytes())})
	}
	var baseline wire.Track
	for i, m := range motions {
		var at []object
		for _, after := range []int64{0, 1, 333, 1019, 5000, 86_400_000} {
			at = append(
				at,
				object{
					"time":     m.StartMillis + after,
					"position": vec(m.At(m.StartMillis + after)),
					"velocity": vec(m.From(m.StartMillis + after).Velocity),
				},
			)
		}
		courses = append(courses, object{"motion": motion(m), "at": at})
		for _, p := range []wire.Precision{wire.Coarse, wire.Fine} {
			for _, base := range []*wire.Track{nil, &baseline} {
				sample := wire.NewSample(
					p,
					&m,
					[]space.Vec{{X: -600, Y: 28, Z: 799}, m.Cruise().WithLength(space.Metre)}[i%2*int(p)],
				)
				w := wire.NewBitWriter(nil)
				sample.Write(&w, base, m.StartMillis)
				vector := object{
					"baseline": track(baseline),
					"start":    m.StartMillis,
					"bits":     w.Len(),
					"hex":      hex.EncodeToString(w.Bytes()),
				}
				r := wire.NewBitReader(w.Bytes())
				u := wire.TrackUpdate{StartMillis: m.StartMillis}
				u.Read(&r)
				must(t, r.Err())
				if u.After(&baseline) != sample.Track(m.StartMillis) {
					t.Errorf("%v is read as %+v", vector, u)
				}
				vector["track"], samples = track(sample.Track(m.StartMillis)), append(samples, vector)
			}
		}
		sample := wire.NewSample(wire.Precision(i%2), &m, space.Vec{Z: 1000})
		baseline = sample.Track(m.StartMillis)
	}
	return codes, courses, samples
}

// chunks returns a whole chunk, and its coarse form.
func chunks() [2][]byte {
	cells := make([]ground.Cell, ground.Side*ground.Side)
	for i := range 40 {
		cells[i] = ground.Cell{
			Kind:   "grass",
			Height: -250,
			Tiles:  []ground.Tile{{ID: 1}, {Layer: 2, ID: 0xa0000007}}[:1+i/39],
		}
	}
	cells[255] = ground.Cell{Kind: "hütte", Wall: true, Edited: true, Built: true}
	return [2][]byte{ground.Encode(cells), ground.Encode(ground.Coarsen(cells))}
}

// viewChunks gives the cells of each chunk where they differ from the one before.
func viewChunks(l *LoadedGround) []object {
	all := []object{}
	for _, at := range slices.SortedFunc(maps.Keys(l.Chunks), ground.Point.Compare) {
		cells, _ := ground.Decode(l.Chunks[at].Data)
		runs := object{}
		for i, c := range cells {
			if i == 0 || !reflect.DeepEqual(c, cells[i-1]) {
				tiles := []object{}
				for _, t := range c.Tiles {
					tiles = append(tiles, object{"layer": t.Layer, "id": t.ID})
				}
				runs[fmt.Sprint(i)] = object{
					"kind":   c.Kind,
					"height": c.Height,
					"wall":   c.Wall,
					"edited": c.Edited,
					"built":  c.Built,
					"tiles":  tiles,
				}
			}
		}
		all = append(all, object{"x": at.X, "z": at.Z, "count": len(cells), "cells": runs})
	}
	return all
}

// script plays a node to a real client, and records all that passes.
type script struct {
	t       testing.TB
	client  *Client
	link    *transport.Link
	now     time.Duration
	steps   []object
	events  []object
	written [][]byte
	// show returns what the client must show after a packet from the node.
	show func() object
}

func (s *script) view() object {
	c := s.client
	entities := []object{}
	holdings := []object{}
	for e := range c.Entities {
		components := object{}
		for _, component := range e.Components {
			components[component.Kind.Name] = formatValue(component.Kind, component.Data)
		}
		entity := object{"id": fmt.Sprint(e.ID), "parent": fmt.Sprint(e.Parent), "player": e.Player, "components": components}
		entities = append(entities, entity)
		if e.Tracked {
			entity["track"] = track(e.Track())
		}
	}
	for _, h := range slices.SortedFunc(c.Holdings, func(a, b wire.Holding) int {
		return cmp.Or(cmp.Compare(a.Item, b.Item), cmp.Compare(a.Container, b.Container), cmp.Compare(a.Currency, b.Currency))
	}) {
		holdings = append(holdings, object{
			"item": fmt.Sprint(h.Item), "container": h.Container, "currency": h.Currency, "amount": fmt.Sprint(h.Amount),
			"version": fmt.Sprint(h.Version), "kind": h.Kind, "slot": h.Slot, "attrs": h.Attrs,
		})
	}
	view := object{
		"tick":     c.Tick,
		"zone":     c.Zone,
		"entities": entities,
		"holdings": holdings,
		"chunks":   viewChunks(&c.Ground),
		"events":   append([]object{}, s.events...),
	}
	if b := c.Body; c.hasBody {
		view["body"] = object{
			"track":        track(b.Track),
			"steer":        vec(b.Steer),
			"speed":        b.Speed,
			"acceleration": b.Acceleration,
			"flying":       b.Flying,
			"input":        b.Input,
		}
	}
	s.events = nil
	return view
}

func (s *script) deliver(what string, packet []byte) {
	step := object{"what": what, "from": "node", "time": s.now.Milliseconds(), "packet": hex.EncodeToString(packet)}
	if reason := s.client.Receive(slices.Clone(packet), s.now); reason != nil {
		s.events = append(s.events, object{"closed": reason.Code, "message": reason.Message, "retry": reason.Retry})
	}
	step["then"] = s.show()
	s.steps = append(s.steps, step)
}

func (s *script) write(messages ...[]byte) {
	for _, m := range messages {
		s.link.Write(m, 0)
		s.written = append(s.written, m)
	}
}

func (s *script) seal(room int, state []byte) []byte {
	s.link.Settle(s.now, func(uint32) {})
	return s.link.Seal(append(s.link.Begin(nil, s.now, room), state...), s.now, len(state) > 0)
}

func (s *script) clientSends(what string) []byte {
	s.now += 50 * time.Millisecond
	packet, _ := s.client.Poll(nil, s.now)
	step := object{"what": what, "from": "client", "time": s.now.Milliseconds(), "packet": hex.EncodeToString(packet)}
	s.steps = append(s.steps, step)
	if s.link != nil {
		counter, plain, err := s.link.Authenticate(slices.Clone(packet))
		must(s.t, err)
		step["plaintext"] = hex.EncodeToString(plain)
		_, _, err = s.link.Receive(counter, plain, s.now)
		must(s.t, err)
	}
	return packet
}

func random(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func (s *script) shake() object {
	private := random(1, 32)
	own := random(2, 16+8+32)
	nodes := random(3, 32)
	acceptor, err := transport.NewAcceptor(private)
	must(s.t, err)
	ticket := wire.Ticket{
		Key:   acceptor.PublicKey(),
		Nodes: []wire.Node{{UDP: "[::1]:7701", WebSocket: "ws://[::1]:7700/connect"}},
		Claim: random(4, 50),
	}
	s.client = New(ticket, 3, 0)
	s.client.Random = bytes.NewReader(own)
	acceptor.Random = bytes.NewReader(nodes)
	must(s.t, s.client.Dial(0))
	hello := s.clientSends("the hello, with no cookie")
	s.deliver(
		"a cookie",
		append(acceptor.Challenge(netip.AddrPort{}, transport.Token(hello[2:]), 0)[:9], random(5, 16)...),
	)
	answer, link, err := acceptor.Accept(
		s.clientSends("the hello again"),
		s.now,
		func([]byte) (uint32, *wire.Reason) { return 0xa1b2c3d4, nil },
	)
	must(s.t, err)
	s.deliver("the acceptance", answer)
	s.link = link
	h := hex.EncodeToString
	return object{
		"ticket":     ticket.String(),
		"public_key": h(ticket.Key[:]),
		"claim":      h(ticket.Claim),
		"udp":        ticket.Nodes[0].UDP,
		"websocket":  ticket.Nodes[0].WebSocket,
		"assets":     3,
		"secret": h(
			own[:16],
		),
		"token":            h(own[16:24]),
		"client_ephemeral": h(own[24:]),
		"node_private_key": h(private),
		"node_ephemeral":   h(nodes),
		"connection_id":    0xa1b2c3d4,
	}
}

func sampled(p wire.Precision, m space.Motion, baseline *wire.Track, w *wire.BitWriter) wire.Track {
	sample := wire.NewSample(p, &m, space.Vec{X: 707, Z: -707})
	sample.Write(w, baseline, m.StartMillis)
	return sample.Track(m.StartMillis)
}

func entity(m wire.Entity, components ...[]byte) []byte {
	return slices.Concat(append([][]byte{m.Append(nil, len(components))}, components...)...)
}

func play(t testing.TB) (*script, object) {
	s := &script{t: t}
	s.show = s.view
	session := s.shake()
	s.client.OnNotice = func(kind *contract.Declaration, data []byte) {
		s.events = append(s.events, object{"notice": kind.Name, "value": formatValue(kind, data)})
	}
	s.client.OnAnswer = func(number int64, text []byte) {
		s.events = append(s.events, object{"answer": number, "json": string(text)})
	}
	s.client.OnMissed = func(count int64) { s.events = append(s.events, object{"missed": count}) }
	s.clientSends("the first sealed packet")

	schema, _ := json.Marshal(contract.Schema{
		Components: []contract.Declaration{
			{Name: "health", Version: 1, Audience: "nearby", Shape: shapeOf[int32](t)},
			{Name: "gear", Version: 2, Audience: "owner", Shape: shapeOf[gear](t)},
		},
		Notices: []contract.Declaration{{Name: "say", Version: 1, Shape: shapeOf[string](t)}},
		Commands: []contract.CommandSchema{
			{
				Name:   "buy",
				Args:   shape.JSONSchema(reflect.TypeFor[struct{ Kind string }]()),
				Result: map[string]any{"type": "integer"},
			},
		},
	})
	health := func(n int32) []byte { return wire.AppendComponent(nil, 0, encode(t, n), false) }
	sword := gear{Name: "Zoë's <b>", Level: 200, Owner: -1<<62 - 1, Bonus: [2]int16{-300, 0}, Luck: 0.25}
	sword.Runes = slices.Grow(sword.Runes, 2)[:2]
	sword.Runes[1].Lit = true
	s.write(
		wire.KindSchema.AppendWithBytes(nil, schema),
		[]byte{62},
		(&wire.Welcome{Generation: 912, Entity: 7, Rate: 20, Account: "alice", Character: "main"}).Append(nil),
		wire.KindHoldingsReset.Append(nil),
	)
	for _, h := range []wire.Holding{
		{Amount: -1},
		{Currency: "gold", Amount: 1<<53 + 1},
		{Container: "bag", Amount: 9},
		{Container: "bag", Item: 77, Amount: 20, Version: 2, Kind: "potion", Slot: "1", Attrs: `{"a":1}`},
	} {
		s.write(h.Append(nil))
	}
	s.write(
		wire.KindHoldingsComplete.Append(nil),
		wire.KindZone.AppendWithBytes(nil, []byte("west")),
		wire.AppendNodes(wire.KindNodes.Append(nil), s.client.Nodes),
		entity(
			wire.Entity{Flags: wire.Enters | wire.IsPlayer, ID: 7},
			health(-5),
			wire.AppendComponent(nil, 1, encode(t, sword), false),
		),
		[]byte{63, 1, 2, 3},
	)
	first := s.seal(300, nil)
	s.deliver("the start of the schema", first)
	overtaken := s.seal(100, nil)
	s.deliver("a segment after a gap, which is ignored", s.seal(100, nil))
	s.deliver("the packet that was overtaken, which is dropped", overtaken)
	s.clientSends("an acknowledgement, with the gap")
	s.deliver("the rest: the welcome, the holdings, the player, and a message of an unknown kind", s.seal(1100, nil))
	s.clientSends("an acknowledgement")

	bits := wire.NewBitWriter(nil)
	wolf := sampled(wire.Coarse, motions[1], nil, &bits)
	s.write(
		entity(
			wire.Entity{Slot: 1, Flags: wire.Enters | wire.Tracked, ID: 1 << 60, Tick: 21, Sample: bits.Bytes()},
			health(30),
		),
		entity(wire.Entity{Slot: 2, Flags: wire.Enters | wire.IsPlayer, ID: 8}, health(1)),
		entity(
			wire.Entity{
				Slot:   900,
				Flags:  wire.Enters | wire.Tracked | wire.Partial,
				ID:     9,
				Parent: 7,
				Offset: space.Vec{Y: -1},
				Tick:   21,
				Sample: bits.Bytes(),
			},
		),
	)
	body := wire.Body{Track: wire.Track{Motion: motions[0], Facing: space.Vec{Z: 1000}}, Speed: 6000, Acceleration: 20_000}
	w := wire.BeginState(nil, 22, &body, 2)
	w.BeginTracks(0, 0)
	s.deliver("the body, and three entities: one away, and one not whole yet", s.seal(1000, w.Bytes()))
	s.client.Steer(space.Vec{X: -600, Z: 800}, space.Vec{X: 1000}, s.now)
	s.client.Command("buy", []byte(`{"Kind":"sword"}`))
	s.client.Target(1 << 60)
	s.clientSends(
		`a command, buy {"Kind":"sword"}; the target 2^60; and an input that steers to -600, 0, 800 and faces 1000, 0, 0`,
	)

	s.write(
		entity(wire.Entity{Slot: 900}, health(2)),
		wire.KindViewComplete.Append(nil),
		(&wire.Holding{Item: 77, Gone: true}).Append(nil),
	)
	s.deliver("the third is whole; an item is gone, which does not show yet", s.seal(1000, nil))
	s.clientSends("an acknowledgement")
	s.write(
		(&wire.Holding{Currency: "gold", Gone: true}).Append(nil),
		wire.KindHoldingsComplete.Append(nil),
		wire.KindNotice.AppendWithBytes(nil, encode(t, "hi ☃"), 0),
		wire.KindMissed.Append(nil, 2),
		wire.KindAnswer.AppendWithBytes(
			nil,
			[]byte(`{"value":3}`),
			1,
		),
		wire.KindLeave.Append(nil, 2),
		entity(wire.Entity{Slot: 1}, wire.AppendComponent(nil, 0, nil, true)),
	)
	body.Motion = motions[2]
	body.Steer = space.Vec{X: -600, Z: 800}
	body.Input = 1
	w = wire.BeginState(nil, 42, &body, 1)
	w.BeginTracks(2, 7)
	w.BeginTrack(1, 1)
	sampled(wire.Fine, motions[2], &wolf, &w.BitWriter)
	w.BeginTrack(900, 0)
	sampled(wire.Coarse, motions[3], nil, &w.BitWriter)
	s.deliver(
		"holdings, a notice, an answer, a leaving and a removal; the body, a delta and a whole track",
		s.seal(1000, w.Bytes()),
	)
	centre := func(x, z int32) []byte {
		return wire.AppendPoint(wire.KindCentre.Append(nil), ground.Point{X: x, Z: z})
	}
	s.write(
		(&wire.Ground{
			CellSize: 500,
			Name:     "#1",
			Legend:   []byte(`{"layers":["a","b","c"],"tilesets":[{"name":"land","firstgid":1}]}`),
		}).Append(nil),
		centre(0, 0),
		wire.AppendChunk(
			nil,
			ground.Point{X: -1, Z: 2},
			chunks()[0],
		),
		wire.AppendChunk(nil, ground.Point{X: -10}, chunks()[1]),
		wire.AppendChunk(nil, ground.Point{Z: 9}, chunks()[1]),
		wire.KindGroundComplete.Append(nil),
	)
	s.deliver("the ground: a whole chunk, and two coarse ones", s.seal(1000, nil))
	s.write(centre(2, 0), wire.AppendChunk(nil, ground.Point{Z: 9}, nil))
	s.deliver("a centre that leaves one chunk behind, and another has become bare", s.seal(1000, nil))
	s.deliver("a replay", first)
	s.client.LogOut()
	s.clientSends("the logout")
	s.deliver("the close", s.link.Close(nil, s.now, wire.LoggedOut))
	return s, session
}

// The vectors are for the clients in other languages. docs/protocol.md says how to use them.
func TestVectorsArePinned(t *testing.T) {
	s, session := play(t)
	codes, courses, samples := pureVectors(t)
	var text bytes.Buffer
	line := func(v any) []byte {
		data, err := json.Marshal(v)
		must(t, err)
		return data
	}
	fmt.Fprintf(&text, "{\n\"version\": %d,\n\"session\": %s", transport.Version, line(session))
	names := []string{"codes", "motions", "samples", "steps", "edits", "view_steps", "deployment_steps"}
	lists := [][]object{codes, courses, samples, s.steps, editVectors(t), playViews(t).steps, playDeployments(t).steps}
	for i, list := range lists {
		fmt.Fprintf(&text, ",\n%q: [", names[i])
		for j, vector := range list {
			fmt.Fprintf(&text, "%s\n  %s", ","[:min(j, 1)], line(vector))
		}
		text.WriteString("\n]")
	}
	golden.CheckFile(t, "../../../sdk/vectors.json", append(text.Bytes(), "\n}\n"...))
	if c := s.client; c.Entity(8) != nil || len(c.Entity(1<<60).Components) > 0 || c.Entity(9) == nil ||
		len(c.holdings) != 2 ||
		len(c.commands)+len(c.inputs) > 0 ||
		!c.Joined ||
		len(c.Ground.Chunks) != 1 {
		t.Errorf("in the end: %s", line(s.view()))
	}
}

// FuzzClient gives a client that is playing any message and any state.
func FuzzClient(f *testing.F) {
	seeds, _ := play(f)
	w := wire.BeginState(nil, 50, &wire.Body{Flying: true}, 1)
	w.BeginTracks(1, 0)
	w.BeginTrack(1, 0)
	sampled(wire.Fine, motions[2], &wire.Track{}, &w.BitWriter)
	for _, message := range slices.Concat(seeds.written, playDeployments(f).written) {
		f.Add(message, w.Bytes())
	}
	f.Fuzz(func(t *testing.T, message, state []byte) {
		s, _ := play(t)
		c := s.client
		if len(message) > 0 && c.handleMessage(message, s.now) != nil || c.handleState(state, s.now, 0) != nil {
			return
		}
		c.Steer(space.Vec{X: 1}, space.Vec{}, s.now)
		for e := range c.Entities {
			c.Pose(e, s.now+time.Second)
			for _, component := range e.Components {
				if !json.Valid(formatValue(component.Kind, component.Data)) {
					t.Fatalf("%x is no JSON", component.Data)
				}
				_ = component.Kind.Shape.Decode(component.Data, new(gear))
			}
		}
	})
}
