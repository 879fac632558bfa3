package revert

import (
	"cmp"
	"context"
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

// planMoney nets each party's gains and losses, since one coin is as good as another.
func (p *planner) planMoney(context.Context) error {
	owed := map[string]map[string]*share{} // by currency and party
	add := func(currency, holder string, amount int64) {
		if owed[currency] == nil {
			owed[currency] = map[string]*share{}
		}
		s := cmp.Or(owed[currency][p.party(holder)], &share{holder: holder})
		if sum := s.amount + amount; sum > s.amount == (amount > 0) && sum != math.MinInt64 {
			s.amount = sum
		} else {
			s.amount = amount / max(amount, -amount) * math.MaxInt64 // an exploit can mint and spend more than fits
		}
		owed[currency][p.party(holder)] = s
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

// settle pays other parties first and the account next. Only what is left then is burned.
func (p *planner) settle(currency string, owed map[string]*share) error {
	rank := func(party string) int { return slices.Index([]string{p.Account, ""}, party) }
	var payers, payees []share
	for _, party := range slices.SortedFunc(maps.Keys(owed), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) }) {
		switch s := *owed[party]; {
		case s.amount > 0 && party == "":
			payees = append(payees, s)
		case s.amount > 0:
			home, err := p.home(s.holder)
			if err != nil {
				return err
			}
			if home == "" {
				p.plan.Spent = append(p.plan.Spent, Spent{To: s.holder, Currency: currency, Amount: s.amount})
			}
			payees = append(payees, share{home, s.amount})
		case s.amount < 0:
			found, err := p.collect(currency, share{s.holder, -s.amount})
			payers = append(payers, found...)
			if err != nil {
				return err
			}
		}
	}
	for _, payee := range payees {
		for payee.amount > 0 && len(payers) > 0 {
			payer := &payers[0]
			amount := min(payee.amount, payers[0].amount)
			if op := moveOp(payer.holder, payee.holder, "mint", "burn", "transfer"); payer.holder != payee.holder {
				op.Currency = currency
				op.Amount = amount
				p.plan.Ops = append(p.plan.Ops, op)
			}
			payee.amount = payee.amount - amount
			payer.amount = payer.amount - amount
			if payer.amount == 0 {
				payers = payers[1:]
			}
		}
		if payee.amount > 0 && payee.holder != "" {
			p.plan.Spent = append(p.plan.Spent, Spent{To: payee.holder, Currency: currency, Amount: payee.amount})
		}
	}
	return nil
}

func moveOp(from, to, create, destroy, move string) history.Change {
	if from == "" {
		move = create
	} else if to == "" {
		move = destroy
	}
	return history.Change{Op: move, From: from, To: to}
}

// collect finds a debt in its holder, and then in the party's other containers.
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
		for _, holder := range holders {
			if c := a.Holder(holder); c != nil && debt.amount > 0 && c.Balances[currency] > 0 {
				amount := min(debt.amount, int64(c.Balances[currency]))
				found = append(found, share{holder, amount})
				debt.amount = debt.amount - amount
			}
		}
	}
	if debt.amount > 0 {
		p.plan.Spent = append(p.plan.Spent, Spent{From: p.party(debt.holder), Currency: currency, Amount: debt.amount})
	}
	return found, err
}
