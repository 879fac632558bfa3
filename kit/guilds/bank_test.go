package guilds_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/guilds"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

func (r *rig) bankItems(p *Player) []worldd.Item {
	r.T.Helper()
	contents, err := worlddtest.Look(p, r.Bank, none{})
	r.Expect(err, nil)
	return contents.Items
}

func TestTheBankMergesStacksAndKeepsAttributes(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	ore := r.give(ann, "ore", 5, nil)
	for range 4 {
		kittest.Call(r, ann, r.Deposit, some(ore, 1), "")
	}
	sword := r.give(ann, "steel_sword", 1, map[string]int{"plus": 9})
	kittest.Call(r, ann, r.Deposit, some(sword, 1), "")
	r.Expect(len(r.bankItems(ann)), 2)
	r.Expect(ask(r, ann, r.Inspect, guilds.Inspection{Item: goods.Number(sword)}).Attrs, `{"plus":9}`)

	for _, item := range r.bankItems(ann) {
		kittest.Call(r, ann, r.Withdraw, some(item.ID, goods.Number(item.Quantity)), "")
	}
	r.Do(func(tx *Tx) {
		bag := tx.Items(ann.Account)
		r.Expect([]any{len(bag), bag[0].Quantity, string(bag[1].Attrs)}, `[2 5 {"plus":9}]`)
	})
}

func TestTheBankRefusesWhatCannotMove(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	for _, command := range []worldd.Command[goods.Pick, none]{r.Deposit, r.Withdraw} {
		kittest.Call(r, ann, command, goods.Pick{}, "nothing")
		kittest.Call(r, ann, command, gold(0), "bad_quantity")
		kittest.Call(r, ann, command, gold(-5), "bad_quantity")
		kittest.Call(r, ann, command, gold(math.MaxInt64), "missing")
	}
	bob := r.enrol(ann, "Bob", "recruit")
	kittest.Call(r, bob, r.Deposit, gold(1), "low_rank")
	kittest.Call(r, ann, r.Withdraw, some(r.give(bob, "ore", 1, nil), 1), "missing")
	kittest.Call(r, ann, r.Deposit, some(r.give(ann, "steel_sword", 1, map[string]bool{"bound": true}), 1), "bound")

	for _, code := range []string{"", "", "", "bank_full"} {
		kittest.Call(r, ann, r.Deposit, some(r.give(ann, "steel_sword", 1, nil), 1), code)
	}
	r.Apply(worldd.UpdateContainer{Holder: ann.Account, Capacity: new(int64(2))})
	sword := some(r.bankItems(ann)[0].ID, 1)
	kittest.Call(r, ann, r.Withdraw, sword, "bag_full")
	r.Apply(worldd.UpdateContainer{Holder: ann.Account}, worldd.Mint{To: r.bankOf(ann), Currency: "gold", Amount: 5000})
	kittest.Call(r, ann, r.Deposit, gold(1), "bank_full")
	kittest.Call(r, ann, r.Withdraw, gold(5000), "bag_full")

	r.deploy("bank_stacks = 3", "bank_stacks = 1")
	kittest.Call(r, ann, r.Withdraw, sword, "")
	kittest.Call(r, ann, r.Deposit, sword, "bank_full")
}

func TestRejoiningDoesNotRenewADailyLimit(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	kittest.Call(r, ann, r.Deposit, gold(900), "")
	ore := r.give(ann, "ore", 20, nil)
	kittest.Call(r, ann, r.Deposit, some(ore, 20), "")
	kittest.Call(r, bob, r.Withdraw, gold(70), "")
	kittest.Call(r, bob, r.Withdraw, some(ore, 11), "over_limit")
	kittest.Call(r, bob, r.Withdraw, some(ore, 10), "")
	kittest.Call(r, bob, r.Deposit, gold(70), "")

	kittest.Call(r, bob, r.Leave, none{}, "")
	kittest.Call(r, bob, r.Accept, r.invite(ann, "Bob"), "")
	r.setRank(ann, bob, "officer", "")
	r.Crash()
	r.Expect(ask(r, bob, r.Allowance, none{}), "{false [{gold 30}] 0 0}")
	kittest.Call(r, bob, r.Withdraw, some(ore, 1), "over_limit")
	kittest.Call(r, bob, r.Withdraw, gold(31), "over_limit")
	kittest.Call(r, bob, r.Withdraw, gold(30), "")

	r.Skip(12*time.Hour - time.Second) // the tests begin at noon
	kittest.Call(r, bob, r.Withdraw, gold(1), "over_limit")
	r.Skip(time.Second)
	kittest.Call(r, bob, r.Withdraw, gold(100), "")
}

func TestAccomplicesWaitAndShareOneLimit(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	kittest.Call(r, ann, r.Deposit, gold(900), "")
	cy := r.enrol(bob, "Cy", "veteran")
	di := r.enrol(bob, "Di", "recruit")
	kittest.Call(r, cy, r.Withdraw, gold(1), "probation")
	r.Skip(day)
	r.setRank(bob, di, "veteran", "")
	kittest.Call(r, di, r.Withdraw, gold(1), "probation")
	r.Expect(ask(r, di, r.Allowance, none{}).ProbationSeconds, 86400)

	r.Skip(day)
	kittest.Call(r, bob, r.Withdraw, gold(100), "")
	kittest.Call(r, cy, r.Withdraw, gold(40), "")
	r.Apply(worldd.DeleteAccount{Account: cy.Account})
	r.Expect(ask(r, di, r.Allowance, none{}).Money, "[{gold 10}]")
	kittest.Call(r, di, r.Withdraw, gold(11), "over_guild_limit")
	kittest.Call(r, di, r.Withdraw, gold(10), "")
	kittest.Call(r, ann, r.Withdraw, gold(750), "")
}

func TestAThiefCannotFlushTheLog(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bob := r.enrol(ann, "Bob", "officer")
	kittest.Call(r, ann, r.Deposit, gold(900), "")
	kittest.Call(r, bob, r.Withdraw, gold(90), "")
	for range 10 {
		kittest.Call(r, bob, r.Withdraw, gold(1), "")
	}
	for _, name := range []string{"Cy", "Di", "Eve"} {
		kittest.Call(r, r.enrol(bob, name, "recruit"), r.Leave, none{}, "")
	}
	r.expectLog(ann, "Eve left, Eve joined, Di left, Di joined, Bob withdrew 100 gold")

	r.deploy("log_entries = 4", "log_entries = 1")
	r.Skip(day)
	kittest.Call(r, bob, r.Withdraw, gold(2), "")
	kittest.Call(r, bob, r.Deposit, gold(3), "")
	r.expectLog(ann, "Bob deposited 3 gold, Bob withdrew 2 gold")
}

func TestAGuildSurvivesTheLossOfItsContainer(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Foxes")
	bank := r.bankOf(ann)
	r.Apply(worldd.DeleteContainer{Holder: bank})
	kittest.Call(r, ann, r.Deposit, gold(5), "")
	r.ExpectGoods(bank, "gold:5")
}

func TestTheBankShowsNoPrivateAttribute(t *testing.T) {
	r := newRig(t, "[game.guilds]", "[game.privacy]\nprivate_attrs = ['serial']\n[game.guilds]")
	ann := r.founder("Ann", "Owls")
	sword := r.give(ann, "steel_sword", 1, map[string]int{"plus": 9, "serial": 1})
	kittest.Call(r, ann, r.Deposit, some(sword, 1), "")
	r.Expect(ask(r, ann, r.Inspect, guilds.Inspection{Item: goods.Number(sword)}).Attrs, `{"plus":9}`)
}

func TestAWithdrawalStaysInTheLogWithoutItsDeletedThief(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Owls")
	kittest.Call(r, ann, r.Deposit, gold(100), "")
	thief := r.enrol(ann, "Thief", "officer")
	kittest.Call(r, thief, r.Withdraw, gold(60), "")
	kittest.Call(r, thief, r.Leave, none{}, "")
	r.Apply(worldd.DeleteAccount{Account: thief.Account})
	r.Crash()
	r.expectLog(ann, "left, withdrew 60 gold, ranked officer, joined, Ann deposited 100 gold")
	r.Do(func(tx *Tx) {
		for row := range r.LogTable().ByKey().All(tx) {
			r.Expect(strings.Contains(fmt.Sprint(row), "Thief"), false)
		}
	})
}

func TestTheEntriesThatNameOnePlayerAreBoundedAndWithdrawalsKeepTheNameLongest(t *testing.T) {
	r := newRig(t)
	ann := r.founder("Ann", "Owls")
	thief := r.enrol(ann, "Thief", "officer")
	kittest.Call(r, ann, r.Deposit, gold(100), "")
	kittest.Call(r, thief, r.Withdraw, gold(60), "")
	r.Do(func(tx *Tx) {
		for elsewhere := range int64(1999) {
			r.Record(tx, guilds.Member{Account: thief.Account, Guild: -1 - elsewhere}, guilds.Entry{Action: "joined"})
		}
	})
	r.expectLog(ann, "Thief withdrew 60 gold, Ann deposited 100 gold, ranked officer, joined, Ann founded")
	r.Apply(worldd.DeleteAccount{Account: thief.Account})
	r.expectLog(ann, "withdrew 60 gold, Ann deposited 100 gold, ranked officer, joined, Ann founded")
}
