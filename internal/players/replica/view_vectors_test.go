package replica

import (
	"encoding/binary"
	"encoding/hex"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/wire"
)

// The messages here are made from the words of docs/protocol.md, and not with the node's encoder.
const (
	firstPart = 1
	lastPart  = 2
	wholeList = firstPart | lastPart
)

const viewSchema = `{"components":[],"notices":[],"commands":[],` +
	`"queries":[{"name":"rank","args":{"type":"string"},"result":{"type":"integer"}}],` +
	`"views":[{"name":"top","args":{"type":"integer"},"of":"rows","row":{"type":"object"}},` +
	`{"name":"bank","args":{"type":"string"},"of":"container","row":{"type":"object"}}]}`

func newRow(text string) []byte {
	return append(binary.AppendUvarint(nil, uint64(2*len(text)+1)), text...)
}

func copyRows(start, count uint64) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(nil, 2*count), start)
}

func rowsMessage(id, flags, count, rank int64, edits ...[]byte) []byte {
	return append(wire.KindRows.Append(nil, id, flags, count, rank), slices.Concat(edits...)...)
}

func viewEnded(id int64, text string) []byte {
	return wire.KindViewEnded.AppendWithBytes(nil, []byte(text), id)
}

func result(id int64, text string) []byte {
	return wire.KindResult.AppendWithBytes(nil, []byte(text), id)
}

func texts(rows [][]byte) []string {
	all := []string{}
	for _, row := range rows {
		all = append(all, string(row))
	}
	return all
}

// viewScript is a script whose client runs queries and subscribes to views.
type viewScript struct {
	*script
	actions []object // what the client has been asked to do since its last packet
}

func (s *viewScript) query(name, args string) int64 {
	id := s.client.lastRequestID + 1
	s.client.Query(name, []byte(args), func(text []byte) {
		s.events = append(s.events, object{"result": id, "json": string(text)})
	})
	s.actions = append(s.actions, object{"query": name, "args": args, "id": id})
	return id
}

func (s *viewScript) subscribe(name, args string) int64 {
	id := s.client.lastRequestID + 1
	onRows := func(Rows) { s.events = append(s.events, object{"rows": id}) }
	onEnded := func(text []byte) { s.events = append(s.events, object{"ended": id, "json": string(text)}) }
	s.client.Subscribe(name, []byte(args), onRows, onEnded)
	s.actions = append(s.actions, object{"subscribe": name, "args": args, "id": id})
	return id
}

func (s *viewScript) unsubscribe(id int64) {
	s.client.Unsubscribe(id)
	s.actions = append(s.actions, object{"unsubscribe": id})
}

// shownViews is what a node's step has in then.
func (s *viewScript) shownViews() object {
	views := []object{}
	for _, v := range s.client.subscriptions {
		if v.hasRows {
			views = append(views, object{"id": v.ID, "count": v.shown.Count, "rank": v.shown.Rank, "rows": texts(v.shown.List)})
		}
	}
	shown := object{"views": views, "events": append([]object{}, s.events...)}
	s.events = nil
	return shown
}

// sendActions has the client send a packet, and records what it was asked to do and the messages that the node reads.
func (s *viewScript) sendActions(what string) {
	s.clientSends(what)
	messages := []string{}
	for _, message := range s.readMessages() {
		messages = append(messages, hex.EncodeToString(message))
	}
	step := s.steps[len(s.steps)-1]
	step["do"] = append([]object{}, s.actions...)
	step["messages"] = messages
	s.actions = nil
}

func (s *viewScript) readMessages() (messages [][]byte) {
	for {
		message, err := s.link.Read(wire.MaxClientMessage)
		must(s.t, err)
		if message == nil {
			return messages
		}
		messages = append(messages, slices.Clone(message))
	}
}

func (s *viewScript) nodeSends(what string, messages ...[]byte) {
	s.write(messages...)
	s.deliver(what, s.seal(1100, nil))
}

// welcome gives the client all that it needs to join.
func (s *viewScript) welcome(schema string) {
	s.write(
		wire.KindSchema.AppendWithBytes(nil, []byte(schema)),
		(&wire.Welcome{Generation: 913, Entity: 7, Rate: 20, Account: "alice", Character: "main"}).Append(nil),
		wire.KindHoldingsReset.Append(nil),
		(&wire.Holding{Amount: -1}).Append(nil),
		wire.KindHoldingsComplete.Append(nil),
		entity(wire.Entity{Flags: wire.Enters | wire.IsPlayer, ID: 7}),
	)
	state := wire.BeginState(nil, 22, &wire.Body{Track: wire.Track{Motion: motions[0]}, Speed: 6000}, 2)
	state.BeginTracks(0, 0)
	s.deliver("the schema, the welcome, the holdings and the player", s.seal(1000, state.Bytes()))
}

// joinViews returns a script whose client has joined a game with queries and views.
func joinViews(t testing.TB) *viewScript {
	s := &viewScript{script: &script{t: t}}
	s.show = s.shownViews
	s.shake()
	s.clientSends("the first sealed packet")
	s.welcome(viewSchema)
	return s
}

func playViews(t testing.TB) *viewScript {
	const (
		ann    = `{"key":"1/ann","value":{"points":"30"}}`
		bob    = `{"key":"1/bob","value":{"points":"20"}}`
		bobTop = `{"key":"1/bob","value":{"points":"9007199254740993"}}`
		zoe    = `{"key":"1/zoë","value":{"points":"10"}}`
		gold   = `{"currency":"gold","amount":"500"}`
		sword  = `{"id":"77","kind":"sword","quantity":"1","slot":"","version":"2","attrs":{"name":"Sting"}}`
		denied = `{"error":{"code":"refused","message":"you are not a member","game_code":"not_member"}}`
	)
	s := joinViews(t)
	top := s.subscribe("top", "1")
	bank := s.subscribe("bank", `"owls"`)
	empty := s.subscribe("top", "2")
	s.sendActions("three subscriptions")
	s.nodeSends("the first part of a list, which does not show yet, and two whole lists",
		rowsMessage(top, firstPart, 0, 0, newRow(ann)),
		rowsMessage(bank, wholeList, 2, 0, newRow(gold), newRow(sword)),
		rowsMessage(empty, wholeList, 0, 0),
	)
	s.nodeSends("a middle part and the last, which has the count and the rank",
		rowsMessage(top, 0, 0, 0, newRow(bob)),
		rowsMessage(top, lastPart, 5000, 1, newRow(zoe)),
	)
	s.sendActions("an acknowledgement")
	s.nodeSends("a row moves up, in two parts whose copies both come from the list that is shown",
		rowsMessage(top, firstPart, 0, 0, newRow(bobTop), copyRows(0, 1)),
		rowsMessage(top, lastPart, 5000, 1, copyRows(2, 1)),
	)
	s.nodeSends("only the count and the rank change, with a flag that is unknown",
		rowsMessage(top, wholeList|64, 5001, 4, copyRows(0, 3)),
	)

	first := s.queryRanks(9)
	s.unsubscribe(empty)
	s.sendActions("nine queries, of which the last waits, and an unsubscription")
	s.nodeSends("a result and a refusal; rows and an end for the id that was unsubscribed, which are ignored",
		result(first, `{"value":4}`),
		result(first+1, denied),
		rowsMessage(empty, wholeList, 1, 1, newRow(ann)),
		viewEnded(empty, denied),
	)
	s.sendActions("the ninth query")
	for id := first + 2; id < first+9; id++ {
		s.write(result(id, `{"value":0}`))
	}
	s.nodeSends("the other results, and a view ends in the middle of a list",
		rowsMessage(bank, firstPart, 0, 0, copyRows(0, 1)),
		viewEnded(bank, denied),
	)

	last := s.query("rank", `"ann"`)
	s.sendActions("a query")
	s.write(result(last, `{"value":5}`))
	s.deliver("a closing packet that has a result", s.closeWithStream(wire.Replaced))
	return s
}

// queryRanks asks for so many ranks, and returns the id of the first query.
func (s *viewScript) queryRanks(count int) int64 {
	first := s.client.lastRequestID + 1
	for range count {
		s.query("rank", `"bob"`)
	}
	return first
}

// closeWithStream returns a closing packet that also has a segment, which worldd's own nodes do not send.
func (s *viewScript) closeWithStream(reason *wire.Reason) []byte {
	const flagsAt, closeFlag = 5, 16
	packet := s.link.Begin(nil, s.now, 1000)
	packet[flagsAt] |= closeFlag
	return s.link.Seal(reason.Append(packet), s.now, false)
}

// editVectors gives edits, with the list that they make of the one that is shown, or nil if they are malformed.
func editVectors(t testing.TB) (vectors []object) {
	const (
		a = `{"n":"a"}`
		b = `{"n":"b"}`
		c = `{"n":"c"}`
		d = `{"n":"d"}`
	)
	long := `{"n":"` + strings.Repeat("☃", 30) + `"}`
	for _, v := range []struct {
		what  string
		edits [][]byte
		want  []string
	}{
		{"no rows", nil, []string{}},
		{"an insertion", [][]byte{copyRows(0, 1), newRow(d), copyRows(1, 2)}, []string{a, d, b, c}},
		{"a removal", [][]byte{copyRows(0, 1), copyRows(2, 1)}, []string{a, c}},
		{"copies out of order, and a row twice", [][]byte{copyRows(1, 2), copyRows(0, 2)}, []string{b, c, a, b}},
		{"a row whose length takes two bytes", [][]byte{newRow(long)}, []string{long}},
		{"a copy that ends beyond the list", [][]byte{copyRows(1, 3)}, nil},
		{"a copy that begins far beyond the list", [][]byte{copyRows(1<<63-1, 2)}, nil},
		{"a copy with no start", [][]byte{{2}}, nil},
		{"a row that is cut short", [][]byte{newRow(d)[:4]}, nil},
		{"1,002 rows", slices.Repeat([][]byte{copyRows(0, 3)}, 334), nil},
	} {
		s := joinViews(t)
		id := s.subscribe("top", "1")
		must(t, s.client.handleMessage(rowsMessage(id, wholeList, 3, 0, newRow(a), newRow(b), newRow(c)), s.now))
		var got []string
		if err := s.client.handleMessage(rowsMessage(id, wholeList, 3, 0, v.edits...), s.now); err == nil {
			got = texts(s.client.subscriptions[0].shown.List)
		}
		if !reflect.DeepEqual(got, v.want) {
			t.Errorf("%s: got %#v, want %#v", v.what, got, v.want)
		}
		edits := hex.EncodeToString(slices.Concat(v.edits...))
		vectors = append(vectors, object{"what": v.what, "shown": []string{a, b, c}, "hex": edits, "rows": v.want})
	}
	return vectors
}

// FuzzViews gives a client that has a view and a query any two messages.
func FuzzViews(f *testing.F) {
	written := playViews(f).written
	for i := 1; i < len(written); i++ {
		f.Add(written[i-1], written[i])
	}
	f.Fuzz(func(t *testing.T, first, second []byte) {
		s := joinViews(t)
		id := s.subscribe("top", "1")
		s.query("rank", `""`)
		must(t, s.client.handleMessage(rowsMessage(id, wholeList, 3, 0, newRow("{}"), newRow("{}"), newRow("{}")), s.now))
		for _, message := range [][]byte{first, second} {
			if len(message) == 0 || s.client.handleMessage(message, s.now) != nil {
				break
			}
		}
		for _, v := range s.client.subscriptions {
			if rows := max(len(v.shown.List), len(v.pending)); rows > contract.MaxViewRows {
				t.Errorf("a list has %d rows", rows)
			}
		}
	})
}
