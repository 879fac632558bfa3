package views_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/players/views"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/request"
)

const manifest = `
name = "views"
[currencies.gold]
[items.sword]
[tables.members]
fields = {club = "text", points = "int", motto = "text", secret = "text"}
indexes = {top = ["club", "-points"]}
[tables.bans]
fields = {why = "text"}
`

// rig is a committed world with a hub, and no node.
type rig struct {
	t                  testing.TB
	rules              *sim.Rules
	working, committed *world.World
	hub                views.Hub
	writes             world.WriteLog
	keys               int
	// runs counts the runs of the views' functions.
	runs int
	// The clock moves before each frame, by a microsecond when it is read, and by runCost for each run of a function.
	now, runCost time.Duration
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRig makes a game in which a club's members see its roster and its bank, unless they are banned or the club has a
// document that says that it is closed.
func newRig(t testing.TB) *rig {
	r := &rig{t: t, committed: world.New()}
	game := worldd.NewGame(manifest)
	type member struct {
		Club, Motto string
		Points      int64
	}
	members := worldd.UseTable[member](game, "members")
	bans := worldd.UseTable[struct{ Why string }](game, "bans")
	clubOf := func(tx *worldd.Tx, _ struct{}) (string, error) {
		r.runs++
		r.now += r.runCost
		own, found := members.Get(tx, tx.Account())
		if !found || bans.Has(tx, tx.Account()) {
			return "", worldd.Refuse("not_member", "")
		}
		tx.Allow(own.Club)
		if tx.Doc(own.Club, "closed", new(bool)) != 0 {
			return "", worldd.Refuse("closed", "")
		}
		return own.Club, nil
	}
	top := worldd.UseIndex(members, "top")
	shown := worldd.Show{Fields: []string{"points", "motto"}, Key: true}
	worldd.NewView(game, "roster", top, shown, func(tx *worldd.Tx, none struct{}) (worldd.Range, error) {
		club, err := clubOf(tx, none)
		return worldd.Range{Equal: []any{club}, Limit: 1000}, err
	})
	worldd.NewView(game, "near", top, worldd.Show{Rank: true}, func(tx *worldd.Tx, none struct{}) (worldd.Range, error) {
		club, err := clubOf(tx, none)
		return worldd.Range{Equal: []any{club}, Around: tx.Account(), Limit: 3}, err
	})
	worldd.NewContainerView(game, "bank", nil, clubOf)

	r.rules = (*sim.Rules)(game)
	declared, err := r.rules.StarterCatalog()
	must(t, err)
	r.working = r.committed.Working()
	catalog, _, err := r.working.Catalog().Revise(declared)
	must(t, err)
	r.commit(r.working.ExecuteCatalog(catalog, nil))
	r.do(`{"op":"create_account","account":"red"},{"op":"create_account","account":"blue"}`)
	return r
}

func (r *rig) commit(batch []byte, err error) {
	must(r.t, err)
	for len(batch) > 0 {
		var tx world.Transaction
		batch, err = tx.Decode(batch)
		must(r.t, errors.Join(err, r.committed.Apply(&tx)))
	}
}

// Get implements world.Cold. No row leaves memory here.
func (r *rig) Get([]byte) ([]byte, error) { return nil, nil }

func (r *rig) FindSleeper(account string) (*world.Sleeper, error) {
	return r.committed.FindSleeper(r, account)
}

func (r *rig) Fetch(*world.Sleeper) error { return errors.New("there is no vault") }

// do runs some ops, which may be refused.
func (r *rig) do(ops string, args ...any) {
	r.keys++
	req := new(request.Parser).Parse(fmt.Sprintf(`{"key":"%d","ops":[%s]}`, r.keys, fmt.Sprintf(ops, args...)))[0]
	must(r.t, req.Err)
	for account := range req.Accounts() {
		if sleeper, _ := r.FindSleeper(account); sleeper != nil {
			r.commit(r.working.ExecuteWake(sleeper, nil))
		}
	}
	batch, _, err := r.working.Execute(&req, r, nil)
	r.commit(batch, err)
}

func (r *rig) enrol(account, club string, points int, motto string) {
	r.do(`{"op":"put_row","table":"members","key":%q,"value":{"club":%q,"points":%d,"motto":%q,"secret":"hidden"}}`,
		account, club, points, motto)
}

func (r *rig) reader() *sim.Reader {
	txn := r.committed.Snapshot().Read(r)
	game, err := r.rules.Prepare(txn.World)
	must(r.t, err)
	onFault := func(f *sim.Fault) { r.t.Error(f.Cause, f.Stack) }
	return game.NewReader(txn, sim.Env{Now: time.Now, OnFault: onFault, Watch: &sim.Watch{}})
}

// frame updates the hub, for about so many evaluations.
func (r *rig) frame(evaluations int) {
	r.committed.TakeWrites(&r.writes)
	r.hub.NoteWrites(&r.writes)
	r.now += 50 * time.Millisecond
	readClock := func() time.Duration {
		r.now += time.Microsecond
		return r.now
	}
	const readingsEach = 3
	r.hub.Update(r.reader(), readClock, r.now+readingsEach*time.Duration(evaluations)*time.Microsecond)
	r.hub.EachSending(func(v *views.Viewer) { v.Conn.(*client).read(r) })
}

// truth evaluates a view afresh. It returns "" if the viewer may not see it.
func (r *rig) truth(account, name string) string {
	reader := r.reader()
	runs := r.runs
	now := r.now
	view, selection, err := reader.Select(name, account, "", nil)
	r.runs = runs
	r.now = now
	if err != nil {
		return ""
	}
	list, err := reader.List(view, selection, nil)
	must(r.t, err)
	return fmt.Sprint(list.Count, list.Rank, list.Rows)
}

// client reads a viewer's messages, as a player's client does.
type client struct {
	views.Viewer
	subscriptions map[int64]*subscription
	lastID        int64
	// room is how many messages it takes in a frame.
	room, bytes int
}

type subscription struct {
	name, state, ending string
	shown, pending      [][]byte
}

func newClient(account string) *client {
	c := &client{Viewer: views.Viewer{Account: account}, subscriptions: map[int64]*subscription{}, room: 1 << 20}
	c.Conn = c
	return c
}

func (c *client) subscribe(r *rig, name string) *subscription {
	c.lastID++
	c.subscriptions[c.lastID] = &subscription{name: name}
	if r.hub.Subscribe(&c.Viewer, wire.Request{ID: c.lastID, Name: name}) != nil {
		r.t.Fatal("the subscription broke the protocol")
	}
	return c.subscriptions[c.lastID]
}

func (c *client) read(r *rig) {
	for range c.room {
		message, found := c.AppendMessage(nil)
		if !found {
			return
		}
		c.bytes += len(message)
		in := codec.NewReader(message[1:])
		if wire.Kind(message[0]) == wire.KindViewEnded {
			ended := c.subscriptions[in.Int()]
			ended.ending = in.Text()
			continue
		}
		part := wire.ReadRowsPart(&in)
		s := c.subscriptions[part.ID]
		if s.ending != "" || r.truth(c.Account, s.name) == "" || strings.Contains(string(message), "hidden") {
			r.t.Fatalf("%s was sent what it may not see of %s: %q", c.Account, s.name, message)
		}
		var err error
		s.pending, err = part.Apply(s.shown, s.pending)
		must(r.t, err)
		if part.Flags&wire.LastPart != 0 {
			s.shown = s.pending
			s.state = fmt.Sprintf("%d %d %s", part.Count, part.Rank, s.shown)
		}
	}
}

func TestRandomChangesReachEachViewerThatMaySeeThem(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 19))
			r := newRig(t)
			var clients []*client
			for i := range 6 {
				clients = append(clients, newClient(fmt.Sprint("p", i)))
			}
			live := 0
			for step := range 400 {
				r.changeAtRandom(rng, clients[rng.IntN(len(clients))])
				if step%20 < 19 {
					r.frame(rng.IntN(8))
					continue
				}
				// With time and room, every client must catch up.
				for _, c := range clients {
					c.room = 1 << 20
				}
				r.frame(1 << 20)
				for _, c := range clients {
					for _, s := range c.subscriptions {
						if want := r.truth(c.Account, s.name); s.ending == "" && (s.state != want || want == "") {
							t.Fatalf("at step %d, %s shows of %s:\n%.400s\nwant:\n%.400s", step, c.Account, s.name, s.state, want)
						}
					}
				}
				live += r.hub.Subscriptions()
			}
			if live < 20 {
				t.Fatalf("only %d live subscriptions were compared", live)
			}
		})
	}
}

func (r *rig) changeAtRandom(rng *rand.Rand, c *client) {
	club := []string{"red", "blue"}[rng.IntN(2)]
	switch rng.IntN(24) {
	case 0:
		r.do(`{"op":"delete_row","table":"members","key":%q}`, c.Account)
	case 1:
		r.do(`{"op":"put_row","table":"bans","key":%q,"value":{}}`, c.Account)
		r.frame(rng.IntN(8))
		r.do(`{"op":"delete_row","table":"bans","key":%q}`, c.Account)
	case 2:
		// The account sleeps before and after, so only the writes show that it has changed.
		r.commit(r.working.ExecuteHibernate(club, r.working.Seq(), r, nil))
		r.frame(1 << 20)
		r.do(`{"op":"put_doc","account":%q,"name":"closed","value":true}`, club)
		r.commit(r.working.ExecuteHibernate(club, r.working.Seq(), r, nil))
		r.frame(rng.IntN(8))
		r.do(`{"op":"delete_doc","account":%q,"name":"closed"}`, club)
	case 3, 4:
		r.do(`{"op":"mint","to":%q,"currency":"gold","amount":1},{"op":"create_item","to":%[1]q,"kind":"sword"}`, club)
	case 5:
		r.do(`{"op":"destroy_item","from":%q,"kind":"sword"}`, club)
	case 6:
		r.commit(r.working.ExecuteHibernate(club, r.working.Seq(), r, nil))
	case 7, 8:
		motto := strings.Repeat("m", rng.IntN(2000))
		r.do(`{"op":"update_row","table":"members","key":%q,"set":{"motto":%q}}`, c.Account, motto)
	case 9, 10:
		r.do(`{"op":"update_row","table":"members","key":%q,"add":{"points":%d}}`, c.Account, rng.IntN(9)-4)
	case 11, 12, 13:
		c.room = rng.IntN(3)
	case 14:
		id := c.lastID - rng.Int64N(3)
		if s := c.subscriptions[id]; s != nil {
			r.hub.Unsubscribe(&c.Viewer, id)
			s.ending = "closed"
		}
	case 15, 16, 17, 18:
		r.enrol(c.Account, club, rng.IntN(5), strings.Repeat("m", rng.IntN(900)))
	default:
		c.subscribe(r, []string{"roster", "near", "bank"}[rng.IntN(3)])
	}
}

func TestAChangeCostsOnlyItsRowAndRunsOnlyItsReaders(t *testing.T) {
	r := newRig(t)
	var clients []*client
	for i := range 50 {
		c := newClient(fmt.Sprint("p", i))
		r.enrol(c.Account, "red", i, "a motto")
		c.subscribe(r, "roster")
		clients = append(clients, c)
	}
	r.frame(1 << 20)
	r.runs = 0
	before := clients[0].bytes

	r.enrol("p7", "red", 99, "moves to the top")
	r.enrol("stranger", "blue", 1, "")
	r.frame(1 << 20)
	if sent := clients[0].bytes - before; r.runs != 1 || sent > 100 {
		t.Fatalf("%d functions ran, and a viewer was sent %d bytes", r.runs, sent)
	}
	if got := clients[0].subscriptions[1].state; got != r.truth("p0", "roster") {
		t.Fatalf("the roster is %s", got)
	}
}

func TestASlowClientSkipsToTheNewestList(t *testing.T) {
	r := newRig(t)
	c := newClient("p")
	c.room = 0
	r.enrol("p", "red", 0, "")
	roster := c.subscribe(r, "roster")
	for points := range 500 {
		r.enrol("p", "red", points, "")
		r.frame(1 << 20)
	}
	c.room = 1
	r.frame(1 << 20)
	if roster.state != r.truth("p", "roster") {
		t.Fatalf("after one message, the client shows %s", roster.state)
	}
}

func TestAListIsCutAtItsLimitsAndCountsTheRest(t *testing.T) {
	r := newRig(t)
	c := newClient("p")
	r.enrol("p", "red", 0, "")
	for i := range 30 {
		r.enrol(fmt.Sprint(i), "red", 1, strings.Repeat("m", 15_000))
	}
	r.do(`{"op":"create_item","to":"red","kind":"sword","quantity":1200}`)
	roster := c.subscribe(r, "roster")
	bank := c.subscribe(r, "bank")
	r.frame(1 << 20)

	size := len(slices.Concat(roster.shown...))
	if size > contract.MaxViewBytes || !strings.HasPrefix(roster.state, "31 ") {
		t.Errorf("the roster has %d bytes: %.20s", size, roster.state)
	}
	if len(bank.shown) != contract.MaxViewRows || !strings.HasPrefix(bank.state, "1200 ") {
		t.Errorf("the bank has %d rows: %.20s", len(bank.shown), bank.state)
	}
}

func TestBadSubscriptionsAreRefusedByName(t *testing.T) {
	r := newRig(t)
	c := newClient("p")
	r.enrol("p", "red", 0, "")
	unknown := c.subscribe(r, "secrets")
	r.frame(1 << 20)
	for range contract.MaxViews {
		c.subscribe(r, "roster")
	}
	extra := c.subscribe(r, "roster")
	r.frame(1 << 20)
	if !strings.Contains(unknown.ending, `"unknown_view"`) || !strings.Contains(extra.ending, `"too_many_views"`) {
		t.Fatalf("got %s and %s", unknown.ending, extra.ending)
	}
	if r.hub.Subscribe(&c.Viewer, wire.Request{ID: 2, Name: "roster"}) != wire.Violation {
		t.Fatal("an id was taken twice")
	}
	r.hub.Drop(&c.Viewer)
	if r.hub.Subscriptions() != 0 {
		t.Fatalf("%d subscriptions are left", r.hub.Subscriptions())
	}
}

func TestAViewerWithCostlyViewsDelaysOnlyItself(t *testing.T) {
	r := newRig(t)
	r.runCost = time.Millisecond
	const tenMillis = 3333 // in the unit of rig.frame
	greedy := newClient("greedy")
	modest := newClient("modest")
	r.enrol("modest", "blue", 0, "")
	r.enrol("greedy", "red", 0, "")
	roster := modest.subscribe(r, "roster")
	for range contract.MaxViews {
		greedy.subscribe(r, "roster")
	}
	late := 0
	for points := range 200 {
		r.enrol("greedy", "red", points, "")
		r.enrol(fmt.Sprint("other", points%2), "blue", points, "")
		r.frame(tenMillis)
		if points >= 100 && roster.state != r.truth("modest", "roster") {
			late++
		}
	}
	if late > 0 {
		t.Fatalf("the modest viewer was behind in %d frames of 100", late)
	}
	for range 100 {
		r.frame(tenMillis)
	}
	if got := greedy.subscriptions[1].state; got != r.truth("greedy", "roster") {
		t.Fatalf("the greedy viewer never caught up: %s", got)
	}
}
