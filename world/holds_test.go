package world_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	. "github.com/worlddb/worldd/world"
)

// pass moves the clock on, and expires the holds that are due, as a leader does.
func (r *rig) pass(d time.Duration) {
	r.t.Helper()
	r.now = r.now.Add(d)
	for {
		hold, found := r.working.NextExpiredHold(r.now.UnixMicro(), nil)
		if !found {
			return
		}
		batch, err := r.working.Run("hold", "worldd", r, nil, func(t *Txn) error { return t.Expire(hold) })
		if asleep, is := errors.AsType[*Asleep](err); is {
			err = r.wake(asleep.Account)
		}
		must(r.t, err)
		r.commit(batch)
	}
}

// gold returns a holder's balance, or -1 if it is not in memory.
func (r *rig) gold(holder string) (gold int64) {
	h, found := r.committed.Holder(holder)
	if !found {
		return -1
	}
	h.EachBalance(func(_ string, amount int64) { gold = amount })
	return gold
}

func (r *rig) wantGold(want map[string]int64) {
	r.t.Helper()
	for holder, amount := range want {
		if got := r.gold(holder); got != amount {
			r.t.Fatalf("%s has %d gold, want %d", holder, got, amount)
		}
	}
	r.audit()
}

const holdGold = `{"op":"hold","hold":%q,"from":%q,"currency":"gold","amount":%d,"expires_in":60}`

func TestHeldMoneyIsCapturedInPartAndTheRestGoesBack(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"create_container","holder":"a/bag"},{"op":"mint","to":"a/bag","currency":"gold","amount":100}`)
	r.refused("insufficient_funds", holdGold, "bid", "a/bag", 101)
	r.ok(holdGold, "bid", "a/bag", 70)
	r.wantGold(map[string]int64{"a/bag": 30, "a/hold/bid": 70})
	r.refused("already_exists", holdGold, "bid", "a/bag", 1)
	r.refused("insufficient_funds", `{"op":"capture","hold":"bid","from":"a","to":"b","amount":71}`)
	r.refused("unknown_hold", `{"op":"capture","hold":"bid","from":"b","to":"b"}`)

	out := r.ok(`{"op":"capture","hold":"bid","from":"a","to":"b","amount":45}`)
	if string(out.Results) != `[{"amount":"45"}]` {
		t.Fatalf("the results are %s", out.Results)
	}
	r.wantGold(map[string]int64{"a/bag": 55, "a/hold/bid": -1, "b": 45})
	r.refused("unknown_hold", `{"op":"release","hold":"bid","from":"a"}`)
	r.ok(holdGold, "bid", "a/bag", 1)
}

func TestNoOrdinaryOpReachesAHold(t *testing.T) {
	r := newRig(t, "a")
	r.ok(`{"op":"mint","to":"a","currency":"gold","amount":9},`+holdGold, "x", "a", 9)
	for _, op := range []string{
		`{"op":"transfer","from":"a/hold/x","to":"a","currency":"gold","amount":1}`,
		`{"op":"mint","to":"a/hold/x","currency":"gold","amount":1}`,
		`{"op":"update_container","holder":"a/hold/x"}`,
		`{"op":"create_container","holder":"a/hold/y"}`,
		`{"op":"capture","hold":"x","from":"a","to":"a/hold/x"}`,
	} {
		if out := r.refused("invalid", "%s", op); !strings.Contains(out.Error.Message, "is a hold") {
			t.Errorf("%s: %s", op, out.Error.Message)
		}
	}
	// A container that is called "hold" is an ordinary one.
	r.ok(`{"op":"create_container","holder":"a/hold"},{"op":"delete_container","holder":"a/hold"}`)
}

func TestMalformedHoldsAreRefused(t *testing.T) {
	r := newRig(t, "a")
	for _, fields := range []string{
		`"currency":"gold","amount":1`,
		`"currency":"gold","amount":1,"expires_in":0`,
		`"currency":"gold","amount":1,"expires_in":31622401`,
		`"currency":"gold","expires_in":1`,
		`"currency":"gold","amount":1,"item":1,"expires_in":1`,
		`"item":1,"amount":1,"expires_in":1`,
		`"quantity":1,"expires_in":1`,
		`"expires_in":1`,
	} {
		r.refused("invalid", `{"op":"hold","hold":"x","from":"a",%s}`, fields)
	}
}

func TestGoodsComeBackWhateverHasHappenedToTheirSource(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"create_container","holder":"a/bag","capacity":1},{"op":"create_container","holder":"a/purse"},
		{"op":"mint","to":"a/purse","currency":"gold","amount":600},{"op":"create_item","to":"a/bag","kind":"sword"},
		{"op":"hold","hold":"sword","from":"a/bag","item":"$3","expires_in":60},`+holdGold, "gold", "a/purse", 600)
	r.ok(`{"op":"delete_container","holder":"a/purse"},{"op":"mint","to":"a","currency":"gold","amount":1000},
		{"op":"mint","to":"b","currency":"gold","amount":500},{"op":"create_item","to":"a/bag","kind":"sword"}`)
	r.refused("over_cap", `{"op":"capture","hold":"gold","from":"a","to":"b"}`)
	// Only the returning stack is excused.
	r.refused("container_full",
		`{"op":"create_item","to":"a/bag","kind":"sword"},{"op":"release","hold":"sword","from":"a"}`)
	r.ok(`{"op":"destroy_item","from":"a/bag","kind":"sword"},{"op":"release","hold":"sword","from":"a"},
		{"op":"create_item","to":"a/bag","kind":"sword"},{"op":"freeze","account":"a"}`)
	r.refused("frozen", `{"op":"capture","hold":"gold","from":"a","to":"a/bag","amount":1}`)
	r.refused("frozen", holdGold, "more", "a", 1)

	r.hibernate("a")
	r.restart()
	r.audit()
	r.pass(59 * time.Second)
	r.wantGold(map[string]int64{"a": -1})
	r.pass(time.Second)
	r.wantGold(map[string]int64{"a": 1600})
}

func TestAHoldCannotBeCapturedAfterItsExpiry(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"mint","to":"a","currency":"gold","amount":9},`+holdGold, "x", "a", 9)
	r.now = r.now.Add(time.Minute)
	r.refused("unknown_hold", `{"op":"capture","hold":"x","from":"a","to":"b"}`)
}

func TestAPartOfAStackRejoinsIt(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"create_item","to":"a","kind":"potion","quantity":5,"slot":"belt"},
		{"op":"hold","hold":"x","from":"a","item":"$0","quantity":3,"expires_in":60}`)
	r.ok(`{"op":"capture","hold":"x","from":"a","to":"b","amount":1}`)
	r.has("a", `"items":[{"id":"1","kind":"potion","quantity":"4","attrs":{},"slot":"belt","version":"1"}]`)
	r.has("b", `"quantity":"1"`)
	r.audit()
}

func TestDeletingAnAccountEndsItsHolds(t *testing.T) {
	r := newRig(t, "a", "b")
	r.ok(`{"op":"mint","to":"a","currency":"gold","amount":9},`+holdGold, "x", "a", 9)
	r.ok(`{"op":"delete_account","account":"a"}`)
	r.refused("unknown_hold", `{"op":"capture","hold":"x","from":"a","to":"b"}`)
	if supply := r.committed.Supply()["gold"]; supply != 0 {
		t.Fatalf("%d gold is left", supply)
	}
}

func TestAnAccountsHoldsAreLimited(t *testing.T) {
	r := newRig(t, "a", "ab")
	r.ok(`{"op":"mint","to":"a","currency":"gems","amount":5000},{"op":"mint","to":"ab","currency":"gems","amount":1}`)
	const hold = `{"op":"hold","hold":"%d","from":%q,"currency":"gems","amount":1,"expires_in":60}`
	for i := range MaxHolds {
		r.ok(hold, i, "a")
	}
	r.refused("over_cap", hold, MaxHolds, "a")
	r.ok(hold, 0, "ab")
}

func TestRandomHoldsMatchAModel(t *testing.T) {
	type modelHold struct {
		amount int64
		expiry time.Time
	}
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 19))
			accounts := []string{"a", "b", "c"}
			r := newRig(t, accounts...)
			free := map[string]int64{}
			holds := map[string]modelHold{}
			for _, account := range accounts {
				r.ok(`{"op":"mint","to":%q,"currency":"gold","amount":100}`, account)
				free[account] = 100
			}
			for range 200 {
				from := oneOf(rng, accounts...)
				to := oneOf(rng, accounts...)
				name := oneOf(rng, "x", "y")
				container := HoldContainer(from, name)
				amount := 1 + rng.Int64N(50)
				hold, isLive := holds[container]
				var out outcome
				var succeeds bool
				switch rng.IntN(7) {
				case 0, 1:
					out = r.do(holdGold, name, from, amount)
					succeeds = !isLive && amount <= free[from]
					if succeeds {
						free[from] -= amount
						holds[container] = modelHold{amount: amount, expiry: r.now.Add(time.Minute)}
					}
				case 2, 3:
					out = r.do(`{"op":"capture","hold":%q,"from":%q,"to":%q,"amount":%d}`, name, from, to, amount)
					succeeds = isLive && amount <= hold.amount
					if succeeds {
						free[to] += amount
						free[from] += hold.amount - amount
						delete(holds, container)
					}
				case 4:
					out = r.do(`{"op":"release","hold":%q,"from":%q}`, name, from)
					succeeds = isLive
					free[from] += hold.amount
					delete(holds, container)
				case 5:
					r.pass(time.Duration(amount) * time.Second)
					for container, hold := range holds {
						if !hold.expiry.After(r.now) {
							free[AccountOf(container)] += hold.amount
							delete(holds, container)
						}
					}
					continue
				default:
					r.hibernate(from)
					r.restart()
					r.audit()
					continue
				}
				if succeeds != (out.Error.Code == "") {
					t.Fatalf("the model says %v, and the world %+v", succeeds, out)
				}
			}
			for _, account := range accounts {
				r.ok(`{"op":"unfreeze","account":%q}`, account) // wakes it
			}
			for container, hold := range holds {
				free[container] = hold.amount
			}
			r.wantGold(free)
		})
	}
}
