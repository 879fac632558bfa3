package replica

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/players/transport"
	"github.com/worlddb/worldd/internal/players/wire"
)

// olderSchema is that of a release which has no queries or views.
const olderSchema = `{"components":[],"notices":[],"commands":[]}`

// reconnect takes the client through the handshake of a new connection, up to the welcome.
func (s *viewScript) reconnect() {
	acceptor, err := transport.NewAcceptor(random(1, 32))
	must(s.t, err)
	s.client.Random = nil
	s.link = nil
	must(s.t, s.client.Dial(s.now))
	admit := func([]byte) (uint32, *wire.Reason) { return 2, nil }
	answer, link, err := acceptor.Accept(s.clientSends("the hello"), s.now, admit)
	must(s.t, err)
	s.deliver("the acceptance", answer)
	s.link = link
	s.clientSends("the first sealed packet")
}

// expectSent checks the kind and the id of each message that the client sends next.
func (s *viewScript) expectSent(want string) {
	s.t.Helper()
	s.link.Write([]byte{63}, 0) // a segment makes the client send a packet, even if it has nothing to say
	s.deliver("a message of an unknown kind", s.seal(1000, nil))
	s.clientSends("its messages")
	var got []string
	for _, message := range s.readMessages() {
		r := codec.NewReader(message[1:])
		got = append(got, fmt.Sprint(message[0], ":", r.Int()))
	}
	if fmt.Sprint(got) != want {
		s.t.Errorf("the client sends %v, want %s", got, want)
	}
}

// expectShown checks the views and the events after the node's last packet.
func (s *viewScript) expectShown(want string) {
	s.t.Helper()
	got, err := json.Marshal(s.steps[len(s.steps)-1]["then"])
	must(s.t, err)
	if string(got) != want {
		s.t.Errorf("the client shows\n%s, want\n%s", got, want)
	}
}

func TestSubscriptionsResumeAndKeepTheirRowsMeanwhile(t *testing.T) {
	s := joinViews(t)
	same := s.subscribe("top", "1")
	changed := s.subscribe("top", "2")
	closed := s.subscribe("top", "3")
	s.expectSent("[68:1 68:2 68:3]")
	s.nodeSends("two lists, and the start of another",
		rowsMessage(same, wholeList, 1, 1, newRow("1")),
		rowsMessage(changed, wholeList, 1, 1, newRow("2")),
		rowsMessage(changed, firstPart, 0, 0, newRow("3")),
	)

	s.client.HangUp()
	s.unsubscribe(closed)
	s.subscribe("bank", `"owls"`)
	s.reconnect()
	s.welcome(viewSchema)
	s.expectShown(`{"events":[],"views":[{"count":1,"id":1,"rank":1,"rows":["1"]},` +
		`{"count":1,"id":2,"rank":1,"rows":["2"]}]}`)
	s.expectSent("[68:1 68:2 68:4]")
	if err := s.client.handleMessage(rowsMessage(changed, lastPart, 1, 1), s.now); err == nil {
		t.Error("a list from the last connection has been completed on this one")
	}
	s.nodeSends("the same rows, and different ones",
		rowsMessage(same, wholeList, 1, 1, newRow("1")),
		rowsMessage(changed, wholeList, 1, 1, newRow("4")),
	)
	s.expectShown(`{"events":[{"rows":2}],"views":[{"count":1,"id":1,"rank":1,"rows":["1"]},` +
		`{"count":1,"id":2,"rank":1,"rows":["4"]}]}`)
}

func TestQueriesWaitForTheWindowAndResume(t *testing.T) {
	s := joinViews(t)
	s.queryRanks(11)
	s.client.CancelQuery(1)
	s.client.CancelQuery(3)
	s.client.CancelQuery(9)
	s.expectSent("[67:1 67:2 67:3 67:4 67:5 67:6 67:7 67:8]")
	s.nodeSends("the result of a query that was cancelled", result(1, "1"))
	s.expectShown(`{"events":[],"views":[]}`)
	s.expectSent("[67:10]")

	s.reconnect()
	s.welcome(viewSchema)
	s.expectSent("[67:2 67:4 67:5 67:6 67:7 67:8 67:10 67:11]")
	s.nodeSends("a result", result(2, "2"))
	s.expectShown(`{"events":[{"json":"2","result":2}],"views":[]}`)
	if err := s.client.handleMessage(result(5, "5"), s.now); err == nil {
		t.Error("a result that is out of order has been taken")
	}
}

func TestAnOlderNodeIsSentNoQueryOrSubscription(t *testing.T) {
	expectUnknown := func(events []object) {
		t.Helper()
		var codes []string
		for _, event := range events {
			var answer struct{ Error struct{ Code string } }
			must(t, json.Unmarshal([]byte(event["json"].(string)), &answer))
			codes = append(codes, answer.Error.Code)
		}
		if !slices.Equal(codes, []string{"unknown_view", "unknown_query"}) {
			t.Errorf("the events are %v", events)
		}
	}
	s := joinViews(t)
	s.subscribe("top", "1")
	s.query("rank", `"ann"`)
	s.reconnect()
	s.welcome(olderSchema)
	expectUnknown(s.steps[len(s.steps)-1]["then"].(object)["events"].([]object))

	s.subscribe("top", "1")
	s.query("rank", `"ann"`)
	expectUnknown(s.events)
	s.expectSent("[]")
}

func TestNothingFollowsTheLogout(t *testing.T) {
	s := joinViews(t)
	id := s.subscribe("top", "1")
	s.client.LogOut()
	s.unsubscribe(id)
	s.subscribe("top", "2")
	s.query("rank", `"ann"`)
	s.expectSent("[68:1 66:0]")
}
