package revert

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/replay"
)

// lifetime is the seqs of the transactions that created and deleted a container.
type lifetime struct{ first, last uint64 }

func (l lifetime) contains(seq uint64) bool { return l.first <= seq && seq <= l.last }

// escrowLives has, by holder, the lifetimes of the escrows that are undone as a whole. An escrow is a container of a
// system account.
type escrowLives map[string][]lifetime

func (e escrowLives) covers(holder string, seq uint64) bool {
	return slices.ContainsFunc(e[holder], func(l lifetime) bool { return l.contains(seq) })
}

// asset is a currency or a stack.
type asset struct {
	currency string
	item     int64
}

// stake is what the account has put into an escrow, less what it has taken out. It has no zero entries.
type stake map[asset]int64

func (s stake) plus(a asset, n int64) stake {
	if s == nil {
		s = stake{}
	}
	s[a] += n
	if s[a] == 0 {
		delete(s, a)
	}
	return s
}

// findScope returns the seq after which the changes to undo lie, and the closed escrows in which the account has
// gained or lost. Such an escrow is undone as a whole, or the other side's goods would be left in a container that is
// gone.
func (p *planner) findScope(ctx context.Context) (after uint64, escrows escrowLives, err error) {
	after = p.Journal.End.Seq
	for _, seq := range slices.Concat(p.Seqs, p.Except) {
		after = min(after, seq-1)
		if seq <= p.Journal.Oldest().Seq {
			return 0, nil, fmt.Errorf("%w: a revert cannot reach seq %d, since %s", replay.ErrGone, seq,
				p.Journal.WhyGone(seq, seq))
		}
	}
	if p.Account == "" {
		return after, nil, nil
	}

	s := scopeSearch{
		planner:      p,
		journalOnly:  *p.Source.Source,
		except:       setOf(p.Except),
		after:        after,
		dealings:     map[string][]uint64{},
		escrowOwners: map[string]bool{},
		escrows:      escrowLives{},
	}
	s.journalOnly.SQL = nil
	err = s.scanAccount(ctx)
	for owner := range s.escrowOwners {
		err = cmp.Or(err, s.scanEscrows(ctx, owner))
	}
	return max(s.after, p.Journal.Oldest().Seq), s.escrows, err
}

// scopeSearch is the state of findScope for a request that names an account.
type scopeSearch struct {
	*planner
	journalOnly history.Source
	except      map[uint64]bool

	after uint64
	// dealings has, for each escrow that the account dealt with, the seqs of those transactions.
	dealings     map[string][]uint64
	escrowOwners map[string]bool
	escrows      escrowLives
}

// scanAccount finds the account's first change in the period, and the escrows that it has dealt with since.
func (s *scopeSearch) scanAccount(ctx context.Context) error {
	hasChanges := false
	filter := history.Filter{Account: s.Account, HoldsAsSources: true}
	err := s.journalOnly.Scan(ctx, filter, history.Range{Since: s.Since}, func(tx *history.Transaction) error {
		if tx.Gap != nil {
			return fmt.Errorf("%w: a revert cannot reach back to that time, since %s; "+
				"the first seq that it can undo is %d", replay.ErrGone, tx.Gap.Cause, tx.Gap.Last+1)
		}
		s.after = min(s.after, tx.Seq-1)
		hasChanges = true
		if s.except[tx.Seq] {
			return nil
		}
		for _, c := range tx.Changes {
			for _, holder := range []string{c.From, c.To} {
				if owner := history.AccountOf(holder); owner != holder && owner != s.Account && s.IsSystem(owner) {
					s.dealings[holder] = append(s.dealings[holder], tx.Seq)
					s.escrowOwners[owner] = true
				}
			}
		}
		return nil
	})
	if err != nil || hasChanges {
		return err
	}

	account, err := s.account(s.Account)
	if account == nil && err == nil {
		return refused("there is no account %s, and no change to one since that time", s.Account)
	}
	return err
}

// scanEscrows finds the escrows of one system account that were closed while the account had a stake in them.
func (s *scopeSearch) scanEscrows(ctx context.Context, owner string) error {
	createdAt := map[string]uint64{}
	stakes := map[string]stake{}
	filter := history.Filter{Account: owner, WithoutRows: true, HoldsAsSources: true}
	return s.journalOnly.Scan(ctx, filter, history.Range{}, func(tx *history.Transaction) error {
		for _, c := range tx.Changes {
			switch {
			case c.Op == "create_container" && s.dealings[c.Holder] != nil:
				createdAt[c.Holder] = tx.Seq
			case c.Op == "delete_container":
				life := lifetime{first: max(createdAt[c.Holder], 1), last: tx.Seq}
				if len(stakes[c.Holder]) > 0 && slices.ContainsFunc(s.dealings[c.Holder], life.contains) {
					s.escrows[c.Holder] = append(s.escrows[c.Holder], life)
					s.after = min(s.after, life.first-1)
				}
				delete(stakes, c.Holder)
			case s.except[tx.Seq] || tx.At.Before(s.Since):
				// The change is not to be undone, so it is no part of the stake.
			case s.dealings[c.To] != nil && history.AccountOf(c.From) == s.Account:
				stakes[c.To] = stakes[c.To].plus(asset{c.Currency, c.Arrival()}, c.Amount+c.Quantity)
			case s.dealings[c.From] != nil && history.AccountOf(c.To) == s.Account:
				stakes[c.From] = stakes[c.From].plus(asset{c.Currency, c.Item}, -c.Amount-c.Quantity)
			}
		}
		return nil
	})
}
