package world_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/torture"
	. "github.com/worlddb/worldd/world"
)

// model is the ledger as the API's page describes it, written for clarity alone.
// It shares no code with the world, and undoes a transaction by copying everything.
type model struct {
	Accounts   map[string]*modelAccount
	Capacity   map[string]int // by holder; -1 for none
	Gold       map[string]int
	Items      []*modelItem // in id order
	LastItem   int
	LastDoc    int
	changed    map[string]bool
	gave       []modelPart
	revisionOf map[string]int
}

type modelAccount struct {
	Frozen, Deleted bool
	Name            string
	Revision        int
	Docs            map[string]int
}

type modelItem struct {
	ID, Quantity, Version    int
	Holder, Kind, Slot, Attr string
}

// modelOp is also the op's JSON.
type modelOp struct {
	Op        string             `json:"op"`
	Account   string             `json:"account,omitempty"`
	Holder    string             `json:"holder,omitempty"`
	From      string             `json:"from,omitempty"`
	To        string             `json:"to,omitempty"`
	Currency  string             `json:"currency,omitempty"`
	Kind      string             `json:"kind,omitempty"`
	Slot      string             `json:"slot,omitempty"`
	Name      string             `json:"name,omitempty"`
	Item      string             `json:"item,omitempty"`
	Onto      string             `json:"onto,omitempty"`
	Attrs     map[string]*string `json:"attrs,omitempty"`
	Value     int                `json:"value,omitempty"`
	Amount    int                `json:"amount,omitempty"`
	Quantity  int                `json:"quantity,omitempty"`
	AtLeast   int                `json:"at_least,omitempty"`
	Capacity  *int               `json:"capacity,omitempty"`
	IfVersion *int               `json:"if_version,omitempty"`
	Revision  *int               `json:"revision,omitempty"`
	UpTo      bool               `json:"up_to,omitempty"`
	TopUp     bool               `json:"top_up,omitempty"`
	IfMissing bool               `json:"if_missing,omitempty"`
}

type refusedBy string

func need(ok bool, code string) {
	if !ok {
		panic(refusedBy(code))
	}
}

func ownerOf(holder string) string { return strings.Split(holder, "/")[0] }

func (m *model) exists(holder string) {
	account := m.Accounts[ownerOf(holder)]
	need(account != nil && !account.Deleted, "unknown_account")
	_, found := m.Capacity[holder]
	need(found, "unknown_container")
}

func (m *model) touch(holders ...string) {
	for _, holder := range holders {
		m.changed[ownerOf(holder)] = true
	}
}

func (m *model) in(holder string) (items []*modelItem) {
	for _, item := range m.Items {
		if item.Holder == holder && item.Quantity > 0 {
			items = append(items, item)
		}
	}
	return items
}

func (m *model) held(holder, ref string) *modelItem {
	var id int
	if _, err := fmt.Sscanf(ref, "$%d", &id); err == nil {
		id = m.gave[id].item.ID
	} else {
		_, _ = fmt.Sscan(ref, &id)
	}
	i := slices.IndexFunc(m.in(holder), func(item *modelItem) bool { return item.ID == id })
	need(i >= 0, "not_holder")
	return m.in(holder)[i]
}

func (m *model) give(item *modelItem, quantity int) {
	if first := &m.gave[len(m.gave)-1]; first.item == nil || first.item == item {
		*first = modelPart{item, first.quantity + quantity}
	}
}

func (m *model) add(item modelItem) {
	m.LastItem++
	item.ID = m.LastItem
	item.Version = 1
	m.Items = append(m.Items, &item)
	m.give(&item, item.Quantity)
}

type modelPart struct {
	item     *modelItem
	quantity int
}

func (m *model) pick(o modelOp, onto *modelItem) (parts []modelPart) {
	if o.Item != "" {
		item := m.held(o.From, o.Item)
		need(o.Quantity <= item.Quantity, "insufficient_items")
		all := item.Quantity
		if o.Item[0] == '$' {
			all = min(all, m.gave[o.Item[1]-'0'].quantity)
		}
		return []modelPart{{item, cmp.Or(o.Quantity, all)}}
	}
	left := cmp.Or(o.Quantity, 1)
	for _, item := range m.in(o.From) {
		if left > 0 && item.Kind == o.Kind && (onto == nil || item != onto && item.Attr == onto.Attr) {
			parts = append(parts, modelPart{item, min(left, item.Quantity)})
			left -= min(left, item.Quantity)
		}
	}
	need(left == 0, "insufficient_items")
	return parts
}

var stackSize = map[string]int{"potion": 5, "sword": 1}

func orNone(p *int) int { return *cmp.Or(p, new(-1)) }

func (m *model) money(o modelOp) {
	amount := o.Amount
	if o.To != "" {
		m.exists(o.To)
	}
	if o.From != "" {
		m.exists(o.From)
		need(o.To == "" || !m.Accounts[ownerOf(o.From)].Frozen || ownerOf(o.From) == ownerOf(o.To), "frozen")
		need(o.UpTo || m.Gold[o.From] >= amount, "insufficient_funds")
		amount = min(amount, m.Gold[o.From])
	} else if o.UpTo {
		amount = min(amount, 1000-m.Gold[o.To])
	}
	need(o.To == "" || m.Gold[o.To]+amount <= 1000, "over_cap")
	if amount > 0 {
		m.Gold[o.From] -= amount
		m.Gold[o.To] += amount
		m.touch(o.From, o.To)
	}
}

func (m *model) moveItem(o modelOp) {
	m.exists(o.From)
	m.exists(o.To)
	need(!m.Accounts[ownerOf(o.From)].Frozen || ownerOf(o.From) == ownerOf(o.To), "frozen")
	m.touch(o.From, o.To)
	var onto *modelItem
	if o.Onto != "" {
		onto = m.held(o.To, o.Onto)
	}
	parts := m.pick(o, onto)
	if o.TopUp {
		m.topUp(parts, o.To)
	}
	for _, p := range parts {
		switch {
		case p.quantity == 0:
		case onto != nil:
			need(p.item != onto && p.item.Kind == onto.Kind && p.item.Attr == onto.Attr, "not_stackable")
			p.item.Quantity = p.item.Quantity - p.quantity
			onto.Quantity = onto.Quantity + p.quantity
			need(onto.Quantity <= stackSize[onto.Kind], "over_cap")
			m.give(onto, p.quantity)
		case p.quantity == p.item.Quantity:
			p.item.Holder = o.To
			p.item.Slot = o.Slot
			m.give(p.item, p.quantity)
		default:
			p.item.Quantity -= p.quantity
			m.add(modelItem{Quantity: p.quantity, Holder: o.To, Kind: p.item.Kind, Slot: o.Slot, Attr: p.item.Attr})
		}
	}
}

// topUp merges what it can of each part onto a holder's other stacks, and leaves the rest in the part.
func (m *model) topUp(parts []modelPart, holder string) {
	for i := range parts {
		p := &parts[i]
		for _, item := range m.in(holder) {
			isMoving := slices.ContainsFunc(parts, func(other modelPart) bool { return other.item == item })
			room := min(p.quantity, stackSize[item.Kind]-item.Quantity)
			if room > 0 && !isMoving && item.Kind == p.item.Kind && item.Attr == p.item.Attr {
				item.Quantity += room
				p.item.Quantity -= room
				p.quantity -= room
				m.give(item, room)
			}
		}
	}
}

func (m *model) itemOp(o modelOp) {
	attr := *cmp.Or(o.Attrs["a"], new(""))
	m.exists(cmp.Or(o.From, o.To))
	m.touch(o.From, o.To)
	switch o.Op {
	case "create_item":
		left := cmp.Or(o.Quantity, 1)
		for _, item := range m.in(o.To) {
			room := min(left, stackSize[o.Kind]-item.Quantity)
			if room > 0 && item.Kind == o.Kind && item.Attr == attr && (o.Slot == "" || o.Slot == item.Slot) {
				item.Quantity = item.Quantity + room
				left = left - room
				m.give(item, room)
			}
		}
		for ; left > 0; left -= stackSize[o.Kind] {
			m.add(modelItem{Quantity: min(left, stackSize[o.Kind]), Holder: o.To, Kind: o.Kind, Slot: o.Slot, Attr: attr})
		}
	case "destroy_item":
		for _, p := range m.pick(o, nil) {
			p.item.Quantity -= p.quantity
			m.give(p.item, p.quantity)
		}
	case "update_item":
		item := m.held(o.From, o.Item)
		need(o.IfVersion == nil || *o.IfVersion == item.Version, "version_mismatch")
		item.Attr = attr
		item.Version = item.Version + 1
		m.give(item, item.Quantity)
	}
}

func (m *model) containerOp(o modelOp) {
	m.exists(ownerOf(o.Holder))
	was, found := m.Capacity[o.Holder]
	if o.Op == "create_container" {
		need(!found || o.IfMissing, "already_exists")
		if !found {
			m.Capacity[o.Holder] = orNone(o.Capacity)
			m.touch(o.Holder)
		}
		return
	}
	m.exists(o.Holder)
	switch o.Op {
	case "update_container":
		m.Capacity[o.Holder] = orNone(o.Capacity)
		if was != orNone(o.Capacity) {
			m.touch(o.Holder)
		}
	case "delete_container":
		need(m.Gold[o.Holder] == 0 && len(m.in(o.Holder)) == 0, "not_empty")
		delete(m.Capacity, o.Holder)
		m.touch(o.Holder)
	case "expect":
		need(o.Currency == "" || m.Gold[o.Holder] >= o.AtLeast, "insufficient_funds")
		if o.Kind != "" {
			m.pick(modelOp{From: o.Holder, Kind: o.Kind, Quantity: o.AtLeast}, nil)
		}
	}
}

func (m *model) accountOp(o modelOp) {
	a := m.Accounts[o.Account]
	if o.Op == "create_account" {
		need(a == nil || o.IfMissing && !a.Deleted, "already_exists")
		if a == nil {
			m.Accounts[o.Account] = &modelAccount{Docs: map[string]int{}}
			m.Capacity[o.Account] = -1
			m.touch(o.Account)
		}
		return
	}
	m.exists(o.Account)
	need(o.IfVersion == nil || *o.IfVersion == a.Docs[o.Name], "version_mismatch")
	before := fmt.Sprint(*a)
	switch o.Op {
	case "delete_account":
		a.Deleted = true
		a.Name = ""
		for holder := range m.Capacity {
			if ownerOf(holder) == o.Account {
				m.Gold[holder] = 0
				m.Items = slices.DeleteFunc(m.Items, func(item *modelItem) bool { return item.Holder == holder })
				delete(m.Capacity, holder)
			}
		}
	case "put_doc":
		m.LastDoc++
		a.Docs[o.Name] = m.LastDoc
	case "delete_doc":
		delete(a.Docs, o.Name)
	case "claim_name":
		for _, other := range m.Accounts {
			need(other == a || !strings.EqualFold(other.Name, o.Name), "already_exists")
		}
		a.Name = o.Name
	case "expect":
		need(m.revisionOf[o.Account] == *o.Revision, "version_mismatch")
	default:
		a.Frozen = o.Op == "freeze"
	}
	if before != fmt.Sprint(*a) {
		m.touch(o.Account)
	}
}

// run returns the model after a transaction, or the code that refuses it.
func (m *model) run(ops []modelOp) (next *model, code string) {
	text, _ := json.Marshal(m)
	next = &model{changed: map[string]bool{}, revisionOf: map[string]int{}}
	_ = json.Unmarshal(text, next)
	for id, a := range m.Accounts {
		next.revisionOf[id] = a.Revision
	}
	defer func() {
		if r := recover(); r != nil {
			next = m
			code = string(r.(refusedBy))
		}
	}()
	remade := map[string]bool{}
	for _, o := range ops {
		next.gave = append(next.gave, modelPart{})
		remade[o.Holder] = remade[o.Holder] || o.Op == "delete_container"
		switch {
		case o.Amount > 0:
			next.money(o)
		case o.Op == "move_item":
			next.moveItem(o)
		case strings.HasSuffix(o.Op, "_item"):
			next.itemOp(o)
		case o.Holder != "":
			next.containerOp(o)
		default:
			next.accountOp(o)
		}
	}
	for holder, capacity := range next.Capacity {
		n := len(next.in(holder))
		need(capacity < 0 || n <= capacity || n <= len(m.in(holder)) && !remade[holder], "container_full")
	}
	slots := map[string]bool{}
	for _, item := range next.Items {
		if place := item.Holder + " " + item.Slot; item.Slot != "" && item.Quantity > 0 {
			need(!slots[place], "slot_taken")
			slots[place] = true
		}
	}
	next.Items = slices.DeleteFunc(next.Items, func(item *modelItem) bool { return item.Quantity == 0 })
	return next, ""
}

// view is an account as the API shows it.
func (m *model) view(id string) map[string]any {
	type object = map[string]any
	container := func(holder string) object {
		c := object{"balances": object{}, "items": []any{}, "capacity": nil}
		if m.Gold[holder] > 0 {
			c["balances"] = object{"gold": fmt.Sprint(m.Gold[holder])}
		}
		if m.Capacity[holder] >= 0 {
			c["capacity"] = fmt.Sprint(m.Capacity[holder])
		}
		for _, item := range m.in(holder) {
			attrs := object{}
			if item.Attr != "" {
				attrs["a"] = item.Attr
			}
			c["items"] = append(c["items"].([]any), object{
				"id": fmt.Sprint(
					item.ID,
				),
				"kind":     item.Kind,
				"quantity": fmt.Sprint(item.Quantity),
				"attrs":    attrs,
				"slot":     item.Slot,
				"version":  fmt.Sprint(item.Version),
			})
		}
		return c
	}
	a := m.Accounts[id]
	v := container(id)
	containers := object{}
	docs := object{}
	for holder := range m.Capacity {
		if name, is := strings.CutPrefix(holder, id+"/"); is {
			containers[name] = container(holder)
		}
	}
	for name, version := range a.Docs {
		docs[name] = object{"version": fmt.Sprint(version), "value": 7.0}
	}
	maps.Copy(
		v,
		object{
			"account":    id,
			"revision":   fmt.Sprint(a.Revision),
			"name":       a.Name,
			"system":     false,
			"frozen":     a.Frozen,
			"containers": containers,
			"docs":       docs,
		},
	)
	return v
}

func oneOf[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

// randomOp leans toward ops that can succeed.
func (m *model) randomOp(rng *rand.Rand, earlier []modelOp) modelOp {
	dead := 0
	for _, a := range m.Accounts {
		if a.Deleted {
			dead++
		}
	}
	account := func() string { return fmt.Sprint("p", rng.IntN(3+dead)) }
	holder := func() string {
		if len(m.Capacity) == 0 || rng.IntN(20) == 0 {
			return account() + oneOf(rng, "", "/bag")
		}
		return oneOf(rng, slices.Sorted(maps.Keys(m.Capacity))...)
	}
	item := func() (holder, id, kind string) {
		if n := len(earlier) - 1; n >= 0 && earlier[n].To != "" && earlier[n].Amount == 0 && rng.IntN(2) == 0 {
			return earlier[n].To, fmt.Sprint("$", n), "potion"
		}
		it := oneOf(rng, append(slices.Clone(m.Items), &modelItem{Holder: "p0", ID: 1, Kind: "sword"})...)
		return it.Holder, fmt.Sprint(it.ID), it.Kind
	}
	small := oneOf(rng, nil, nil, new(rng.IntN(5)))
	slot := oneOf(rng, "", "", "", "hand", "belt")
	attrs := oneOf(rng, nil, nil, map[string]*string{"a": new("x")})
	o := modelOp{
		Op: oneOf(
			rng,
			"mint",
			"mint",
			"burn",
			"transfer",
			"transfer",
			"create_item",
			"create_item",
			"move_item",
			"move_item",
			"move_item",
			"move_item",
			"destroy_item",
			"destroy_item",
			"update_item",
			"create_account",
			"create_container",
			"update_container",
			"delete_container",
			"put_doc",
			"delete_doc",
			"claim_name",
			"expect",
			oneOf(rng, "freeze", "unfreeze", "unfreeze", "unfreeze", "unfreeze", "delete_account"),
		),
	}
	switch o.Op {
	case "mint", "burn", "transfer":
		o.From = holder()
		o.To = holder()
		o.Currency = "gold"
		o.Amount = 1 + rng.IntN(400)
		o.UpTo = rng.IntN(3) == 0
		if o.Op == "burn" {
			o.To = ""
		} else if o.Op == "mint" || o.From == o.To {
			o.Op = "mint"
			o.From = ""
		}
	case "create_item":
		o.To = holder()
		o.Kind = oneOf(rng, "potion", "potion", "sword")
		o.Attrs = attrs
		o.Slot = slot
		o.Quantity = rng.IntN(2 + stackSize[o.Kind])
	case "move_item", "destroy_item":
		o.From, o.Item, o.Kind = item()
		if rng.IntN(2) == 0 {
			o.Item = ""
			o.Quantity = rng.IntN(8)
		} else {
			o.Kind = ""
			o.Quantity = rng.IntN(3)
		}
		if o.Op == "move_item" && rng.IntN(3) == 0 {
			o.To, o.Onto, _ = item()
		} else if o.Op == "move_item" {
			o.To = holder()
			o.Slot = slot
			o.TopUp = slot == "" && rng.IntN(3) > 0
		}
	case "update_item":
		o.From, o.Item, _ = item()
		o.Attrs = map[string]*string{"a": attrs["a"]}
		o.IfVersion = small
	case "create_account":
		o.Account = account()
		o.IfMissing = rng.IntN(2) == 0
	case "create_container":
		o.Holder = account() + "/bag"
		o.Capacity = small
		o.IfMissing = rng.IntN(2) == 0
	case "update_container":
		o.Holder = holder()
		o.Capacity = small
	case "delete_container":
		o.Holder = account() + "/bag"
	case "put_doc", "delete_doc":
		o.Account = ownerOf(holder())
		o.Name = oneOf(rng, "d1", "d2")
		o.IfVersion = oneOf(rng, nil, new(0), new(m.LastDoc))
		if o.Op == "put_doc" {
			o.Value = 7
		}
	case "claim_name":
		o.Account = ownerOf(holder())
		o.Name = oneOf(rng, "Ann", "ANN", "Bo", "Cy")
	case "expect":
		id := ownerOf(holder())
		o = oneOf(
			rng,
			modelOp{Op: "expect", Holder: holder(), Currency: "gold", AtLeast: 100},
			modelOp{Op: "expect", Holder: holder(), Kind: "potion", AtLeast: 3},
			modelOp{Op: "expect", Account: id, Revision: new(cmp.Or(m.Accounts[id], &modelAccount{}).Revision + rng.IntN(2))},
		)
	default:
		o.Account = ownerOf(holder())
	}
	return o
}

// compareIndexes lists the accounts in pages, and finds each item by its id.
func (m *model) compareIndexes(r *rig, limit int) {
	var listed, want []string
	for after := ""; ; after = listed[len(listed)-1] {
		page, err := r.committed.Accounts(r, "p", after, limit)
		listed = append(listed, page...)
		if err != nil || len(page) < limit {
			break
		}
	}
	for id, a := range m.Accounts {
		if !a.Deleted {
			want = append(want, id)
		}
	}
	slices.Sort(want)
	if !slices.Equal(listed, want) {
		r.t.Fatalf("listed %v, and the model has %v", listed, want)
	}
	for _, item := range m.Items {
		s, err := r.committed.FindItemSleeper(r, int64(item.ID))
		owner := ownerOf(item.Holder)
		if err != nil || (s == nil) != r.committed.IsAwake(owner) || s != nil && s.Account != owner {
			r.t.Fatalf("%s has item %d, and the world says %+v, %v", owner, item.ID, s, err)
		}
	}
}

func TestRandomTransactionsMatchTheModel(t *testing.T) {
	seeds := torture.Seeds(6, 60)
	outcomes := map[string]int{}
	ran := 0
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			ran++
			rng := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t)
			m := &model{Accounts: map[string]*modelAccount{}, Capacity: map[string]int{}, Gold: map[string]int{}}
			for range 700 {
				var ops []modelOp
				for range oneOf(rng, 1, 1, 2, 2, 3, 4) {
					ops = append(ops, m.randomOp(rng, ops))
				}
				text, _ := json.Marshal(ops)
				out := r.do("%s", text[1:len(text)-1])
				var code string
				m, code = m.run(ops)
				if out.Error.Code != code {
					t.Fatalf("%s\ngave %q (%s), and the model %q", text, out.Error.Code, out.Error.Message, code)
				}
				outcomes[code]++
				for id, a := range m.Accounts {
					if code == "" && m.changed[id] {
						a.Revision = int(out.Seq)
					}
					var got map[string]any
					err := json.Unmarshal([]byte(r.account(id)), &got)
					if (err != nil) != a.Deleted || !a.Deleted && !reflect.DeepEqual(got, m.view(id)) {
						t.Fatalf("after %s\nthe world has %v\nthe model has %v", text, got, m.view(id))
					}
				}
				m.compareIndexes(r, 1+rng.IntN(3))
				// The model knows nothing of hibernation, which must make no difference.
				if id := fmt.Sprint("p", rng.IntN(len(m.Accounts)+1)); seed%3 > 0 && rng.IntN(2) == 0 {
					_ = r.tryHibernate(id, math.MaxUint64)
					if rng.IntN(2) == 0 {
						r.store(id)
					}
				}
				oneOf(
					rng,
					r.audit,
					r.audit,
					func() { r.checkpoint() },
					func() { r.committed.Image() },
					r.restart,
					func() {},
					func() {},
					func() {},
				)()
			}
			replayed := New()
			must(t, applyAll(replayed, r.journal))
			if replayed.Hash() != r.committed.Hash() {
				t.Fatal("replay from the first event gives another hash")
			}
		})
	}
	if ran == len(seeds) && (len(outcomes) < 14 || outcomes[""] < 150*ran) {
		t.Errorf("the generator reaches too little: %v", outcomes)
	}
}
