package nodetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/request"
)

// AdminToken is the token that Post sends. The API that is given to a RandomHistory must accept it.
const AdminToken = "secret"

// RandomHistory commits transactions of every kind that the ledger knows: keyed and keyless ones, with
// and without onces and dates, holds, deletions, reverts and hibernation. It also expires holds and forgets keys.
type RandomHistory struct {
	// Onces lists the once keys that its transactions have used up.
	Onces []string
	// SeqOf has the seq of each keyed transaction, by key.
	SeqOf map[string]uint64
	// Sent has the ops of each keyed transaction, by key, as Try took them. It lacks the keys that are forgotten.
	Sent map[string]string
	// Results has the answer to each keyed transaction, by key, without the seq.
	Results map[string]string

	n     *Node
	api   http.Handler
	rng   *rand.Rand
	churn *Churn
	label string
	count int      // names made so far
	seqs  []uint64 // of the committed transactions, from which reverts choose
}

// NewRandomHistory returns a history that continues with the node's accounts, and adds accounts until there are
// three. The label is the prefix of each key, once key and new account. If the world has tables, they must be those
// of WithTables, and the history changes their rows too.
func (n *Node) NewRandomHistory(api http.Handler, seed uint64, label string) *RandomHistory {
	rng := rand.New(rand.NewPCG(seed, 1))
	h := &RandomHistory{
		SeqOf:   map[string]uint64{},
		Sent:    map[string]string{},
		Results: map[string]string{},
		n:       n,
		api:     api,
		rng:     rng,
		label:   label,
	}
	h.churn = &Churn{n: n, rng: rng, accounts: slices.Sorted(maps.Keys(n.Accounts())), Details: true, Holds: 30}
	if len(n.catalog().Tables) > 0 {
		h.churn.Rows = 35
	}
	for len(h.churn.accounts) < 3 {
		h.addAccount()
	}
	return h
}

// Step commits at most one change to the ledger.
func (h *RandomHistory) Step() {
	switch roll := h.rng.IntN(100); {
	case roll < 4:
		h.addAccount()
	case roll < 7 && len(h.churn.accounts) > 3:
		h.deleteAccount()
	case roll < 10:
		h.n.MustHibernate(pick(h.rng, h.churn.accounts...))
	case roll < 16 && len(h.seqs) > 0:
		recent := h.seqs[max(len(h.seqs)-8, 0):]
		if Revert(h.api, fmt.Sprintf(`"seqs":[%d]`, pick(h.rng, recent...))) {
			h.seqs = append(h.seqs, h.n.Seq())
		}
	case roll < 19:
		if live := h.n.LiveHolds(); len(live) > 0 {
			h.n.MustExpire(pick(h.rng, live...))
			h.seqs = append(h.seqs, h.n.Seq())
		}
	case roll < 21:
		h.useAndForgetKey()
	case roll < 25:
		h.addHold()
	case roll < 31:
		h.keyed(h.churn.holdOp())
	case roll < 50:
		h.keyless(h.ops())
	default:
		h.keyed(h.ops()...)
	}
}

// name returns a new, unique name for a key, once key or account.
func (h *RandomHistory) name(kind string) string {
	h.count++
	return fmt.Sprint(h.label, "-", kind, h.count)
}

// ops returns a few of Churn's random ops, and sometimes an op of a form that Churn never makes.
func (h *RandomHistory) ops() (ops []string) {
	for range 1 + h.rng.IntN(3) {
		ops = append(ops, h.churn.op())
	}
	from, item := h.churn.stack()
	to, _ := h.churn.stack()
	add := func(format string, args ...any) { ops = append(ops, fmt.Sprintf(format, args...)) }
	switch h.rng.IntN(10) {
	case 0:
		add(`{"op":"create_item","to":%q,"kind":"sword","quantity":3,"attrs":{"mark":null,"by":"<é>"}}`, to)
	case 1:
		add(`{"op":"move_item","from":%q,"to":%q,"kind":"potion","quantity":%d}`, from, to, 1+h.rng.IntN(25))
	case 2:
		add(`{"op":"destroy_item","from":%q,"kind":"sword"}`, from)
	case 3:
		add(`{"op":"update_item","from":%q,"item":%d,"attrs":{"mark":null,"by":null,"edge":null}}`, from, item.ID)
	}
	return ops
}

func (h *RandomHistory) addAccount() {
	id := h.name("account")
	h.keyed(fmt.Sprintf(`{"op":"create_account","account":%q},{"op":"create_container","holder":"%[1]s/bag"}`, id))
	h.churn.accounts = append(h.churn.accounts, id)
}

func (h *RandomHistory) deleteAccount() {
	id := pick(h.rng, h.churn.accounts...)
	h.keyed(fmt.Sprintf(`{"op":"delete_account","account":%q}`, id))
	h.churn.accounts = slices.DeleteFunc(h.churn.accounts, func(other string) bool { return other == id })
}

// addHold makes a hold that is seldom refused, unlike Churn's, since it first makes the goods.
func (h *RandomHistory) addHold() {
	account := pick(h.rng, h.churn.accounts...)
	holder := account + pick(h.rng, "", "/bag")
	goods := pick(h.rng, `"currency":"gold","amount"`, `"kind":"potion","quantity"`)
	create := "create_item"
	if strings.Contains(goods, "gold") {
		create = "mint"
	}
	h.keyed(
		fmt.Sprintf(`{"op":"unfreeze","account":%q},{"op":%q,"to":%q,%s:9}`, account, create, holder, goods),
		fmt.Sprintf(`{"op":"hold","hold":%q,"from":%q,"expires_in":86400,%s:5}`, h.name("hold"), holder, goods))
}

// useAndForgetKey tries an op under a key of the oldest day that is still open, and then has that day forgotten.
func (h *RandomHistory) useAndForgetKey() {
	const day = 24 * time.Hour
	date := time.Now().Add(-(world.DefaultKeyDays - 1) * day)
	if floor := h.n.KeyFloor(); floor.After(date) {
		date = floor
	}
	if time.Since(date) < 3*day {
		return // the other keys must stay
	}
	key := h.name("key")
	out := h.n.Try(key, "%s", Dated(h.churn.op(), date))
	Must(h.n.t, out.Err)
	h.SeqOf[key] = out.Seq
	h.n.MustForgetKeys(date)
}

// keyed tries the ops under a new key, sometimes with a once or a date, and records the transaction if it commits.
func (h *RandomHistory) keyed(ops ...string) {
	key := h.name("key")
	if h.rng.IntN(3) == 0 {
		key = fmt.Sprintf("dk1_%d_%016s", time.Now().Unix(), key)
	}
	list := strings.Join(ops, ",")
	var onces []string
	switch h.rng.IntN(4) {
	case 0:
		onces = append(onces, h.name("once"))
		// Try puts the list between brackets. This closes the ops early, and leaves the last bracket to close meta.
		list += fmt.Sprintf(`],"once":%q,"meta":["sku"`, onces[0])
	case 1:
		list = Dated(list, time.Now())
	}
	out := h.n.Try(key, "%s", list)
	Must(h.n.t, out.Err)
	if !out.Refused() {
		h.SeqOf[key] = out.Seq
		h.Sent[key] = list
		h.Results[key] = string(reply.AppendAnswer([]byte("{"), out.Answer))
		h.seqs = append(h.seqs, out.Seq)
		h.Onces = append(h.Onces, onces...)
	}
}

// keyless tries the ops without a key, as a player's command or a system does.
func (h *RandomHistory) keyless(ops []string) {
	var onces []string
	for range pick(h.rng, 0, 0, 1, 3) {
		onces = append(onces, h.name("once"))
	}
	err := h.n.Run("play", "player/someone", func(_ *sim.Sim, t *world.Txn) error {
		for _, text := range ops {
			op, err := new(request.Parser).ParseOp(text)
			Must(h.n.t, err)
			if _, err := t.RunOp(&op); err != nil {
				return err
			}
		}
		for _, once := range onces {
			Must(h.n.t, t.UseOnce(once))
		}
		return nil
	})
	if err == nil { // many random ops are refused
		h.seqs = append(h.seqs, h.n.Seq())
		h.Onces = append(h.Onces, onces...)
	}
}

// Post sends a request to an API with the admin's token, and returns the response.
func Post(api http.Handler, path, body string) *httptest.ResponseRecorder {
	req := httptest.NewRequest("POST", path, strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+AdminToken)
	reply := httptest.NewRecorder()
	api.ServeHTTP(reply, req)
	return reply
}

// Revert plans and applies a revert, and reports whether it undid anything. The request is a JSON object without its
// braces.
func Revert(api http.Handler, request string) bool {
	var plan struct{ Plan, Transactions string }
	planned := Post(api, "/v1/revert", "{"+request+"}")
	if planned.Code != http.StatusOK || json.Unmarshal(planned.Body.Bytes(), &plan) != nil || plan.Transactions == "0" {
		return false
	}
	return Post(api, "/v1/revert", fmt.Sprintf(`{%s,"plan":%q}`, request, plan.Plan)).Code == http.StatusOK
}

// Holdings formats everything that the accounts have, down to ids, slots and items' versions. It leaves out seqs and
// documents' versions, which differ between timelines.
func Holdings(accounts map[string]client.Account) string {
	var lines []string
	for id, a := range accounts {
		a.Seq = 0
		a.Revision = 0
		for name, doc := range a.Docs {
			a.Docs[name] = client.Doc{Value: doc.Value}
		}
		text, _ := json.Marshal(a) // it was read from JSON
		lines = append(lines, id+" "+string(text))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
