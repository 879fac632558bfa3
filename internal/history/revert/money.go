package revert

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/worlddb/worldd/internal/history"
)

// share is an amount that a holder pays or is owed. The holder "" is the supply.
type share struct {
	holder string
	amount int64
}

// add adds to the amount, which saturates instead of overflowing: an exploit can mint and spend more than an int64
// holds.
func (s *share) add(amount int64) {
	sum := s.amount + amount
	overflows := (sum > s.amount) != (amount > 0) || sum == math.MinInt64
	switch {
	case !overflows:
		s.amount = sum
	case amount > 0:
		s.amount = math.MaxInt64
	default:
		s.amount = -math.MaxInt64
	}
}

// planMoney adds the ops that return money. It nets each party's gains and losses, since one coin is as good as
// another.
func (p *planner) planMoney() error {
	owed := map[string]map[string]*share{} // by currency and party
	add := func(currency, holder string, amount int64) {
		if owed[currency] == nil {
			owed[currency] = map[string]*share{}
		}
		party := p.party(holder)
		if owed[currency][party] == nil {
			owed[currency][party] = &share{holder: holder}
		}
		owed[currency][party].add(amount)
	}
	for _, s := range p.chosen {
		if s.Currency != "" {
			add(s.Currency, s.From, s.Amount)
			add(s.Currency, s.To, -s.Amount)
		}
	}
	for _, currency := range slices.Sorted(maps.Keys(owed)) {
		if err := p.settle(currency, owed[currency]); err != nil {
			return err
		}
	}
	return nil
}

// settle plans the payments in one currency. It pays other parties first and the request's account next. Only what is
// left after that is burned.
func (p *planner) settle(currency string, owed map[string]*share) error {
	rank := func(party string) int { return slices.Index([]string{p.Account, ""}, party) } // -1 for other parties
	parties := slices.SortedFunc(maps.Keys(owed), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
	})

	var payers, payees []share
	for _, party := range parties {
		switch s := *owed[party]; {
		case s.amount > 0 && party == "":
			payees = append(payees, s)
		case s.amount > 0:
			target, err := p.returnTarget(s.holder)
			if err != nil {
				return err
			}
			if target == "" {
				p.plan.Spent = append(p.plan.Spent, Spent{To: s.holder, Currency: currency, Amount: s.amount})
			}
			payees = append(payees, share{target, s.amount})
		case s.amount < 0:
			found, err := p.collect(currency, share{s.holder, -s.amount})
			payers = append(payers, found...)
			if err != nil {
				return err
			}
		}
	}
	p.pay(currency, payers, payees)
	return nil
}

// pay adds the ops by which the payers pay the payees, in order. What a payee cannot get is reported as spent.
func (p *planner) pay(currency string, payers, payees []share) {
	for _, payee := range payees {
		for payee.amount > 0 && len(payers) > 0 {
			payer := &payers[0]
			amount := min(payee.amount, payer.amount)
			if payer.holder != payee.holder {
				op := moveOp(payer.holder, payee.holder, "mint", "burn", "transfer")
				op.Currency = currency
				op.Amount = amount
				p.plan.Ops = append(p.plan.Ops, op)
			}
			payee.amount -= amount
			payer.amount -= amount
			if payer.amount == 0 {
				payers = payers[1:]
			}
		}
		if payee.amount > 0 && payee.holder != "" {
			p.plan.Spent = append(p.plan.Spent, Spent{To: payee.holder, Currency: currency, Amount: payee.amount})
		}
	}
}

// moveOp returns the op that takes something from one holder to another. It is named create if from is empty, destroy
// if to is empty, and move otherwise.
func moveOp(from, to, create, destroy, move string) history.Change {
	if from == "" {
		move = create
	} else if to == "" {
		move = destroy
	}
	return history.Change{Op: move, From: from, To: to}
}

// collect finds the money for a debt, first in the debtor's holder and then in the party's other containers and holds.
// What it cannot find is reported as spent.
func (p *planner) collect(currency string, debt share) (found []share, _ error) {
	if debt.holder == "" {
		return []share{debt}, nil
	}
	a, err := p.account(debt.holder)
	if a != nil {
		holders := []string{debt.holder}
		for _, holder := range slices.Sorted(maps.Keys(a.Holders())) {
			if holder != debt.holder && p.party(holder) == p.party(debt.holder) {
				holders = append(holders, holder)
			}
		}
		slices.SortStableFunc(holders, func(a, b string) int { return p.reluctance(a) - p.reluctance(b) })
		for _, holder := range holders {
			if c := a.Holder(holder); c != nil && debt.amount > 0 && c.Balances[currency] > 0 {
				amount := min(debt.amount, int64(c.Balances[currency]))
				found = append(found, share{holder, amount})
				debt.amount -= amount
			}
		}
	}
	if debt.amount > 0 {
		p.plan.Spent = append(p.plan.Spent, Spent{From: p.party(debt.holder), Currency: currency, Amount: debt.amount})
	}
	return found, err
}
