package bulk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"github.com/worlddb/worldd/client"
	"golang.org/x/sync/errgroup"
)

const (
	// Readers is how many accounts are read at once.
	Readers = 16
	// listedPerRead ids can be listed in the time that it takes to read one account.
	listedPerRead = 50
)

// inParallel calls work with 0 to n-1, on a few goroutines, until one fails.
func inParallel(ctx context.Context, workers, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range workers {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				} else if err := work(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func (im *Import) checkAccounts(ctx context.Context, inWorld int64) error {
	total := int64(len(im.accounts))
	done := int64(0)
	listed := inWorld <= total*listedPerRead
	twins := map[string]bool{}
	if listed {
		for _, a := range im.accounts {
			for _, id := range uncapitalised(a.id) {
				twins[id] = false
			}
		}
		for id, err := range im.client.Accounts(ctx, "") {
			if err != nil {
				return fmt.Errorf("list the accounts: %w", err)
			}
			if a := im.byID[id]; a != nil {
				a.exists = true
			}
			if _, sought := twins[id]; sought {
				twins[id] = true
			}
		}
	}
	return inParallel(ctx, Readers, len(im.accounts), func(ctx context.Context, i int) (err error) {
		defer im.advance("checking", &done, 1, total)
		a := im.accounts[i]
		now := client.Account{}
		if a.exists || !listed {
			now, err = im.client.Account(ctx, a.id)
			a.exists = err == nil
			if err != nil && !errors.Is(err, client.ErrNotFound) {
				return fmt.Errorf("read the account %s: %w", a.id, err)
			}
		}
		if err := im.checkAccount(ctx, a, &now); err != nil || !a.madeByRow() || im.options.NoCreate {
			return err
		}
		for _, id := range uncapitalised(a.id) {
			found := twins[id]
			if im.byID[id] != nil {
				continue // checkTwins has that one
			}
			if !listed {
				_, err := im.client.Account(ctx, id)
				found = err == nil
				if !found && !errors.Is(err, client.ErrNotFound) {
					return fmt.Errorf("read the account %s: %w", id, err)
				}
			}
			if found {
				im.fault(a.entries[0].place, "the new account %s differs from the world's %s only in case: correct it, or give it a line in a file of accounts", a.id, id)
				break
			}
		}
		return nil
	})
}

// checkAccount leaves an account the entries that are still to import, in their order.
func (im *Import) checkAccount(ctx context.Context, a *account, now *client.Account) error {
	marks, err := im.readRecords(a, now.Docs)
	if err != nil {
		return err
	}
	first := a.entries[0].place
	sortEntries(a.entries)
	im.dropRepeats(a)
	im.dropImported(a, marks)
	switch line := len(a.entries) > 0 && a.entries[0].part == partAccount; {
	case line && a.exists:
		im.fault(a.entries[0].place, "the account %s exists, and this import did not make it: take the line out, or give its balances and items as CSV", a.id)
		a.entries = nil
	case !line && !a.exists && im.options.NoCreate:
		im.fault(first, "there is no account %s", a.id)
	case !line && !a.exists:
		a.entries = append(a.entries, entry{place: first, part: partAccount, row: true})
	}
	if a.exists && !im.options.Add {
		im.dropOnTop(a, now, marks)
	}
	im.checkRoom(a, now)
	sortEntries(a.entries)
	for _, e := range a.entries {
		if _, has := now.Docs[e.name]; has && e.part == partDoc {
			im.fault(e.place, "%s has a document %s already, and an import overwrites nothing", a.id, e.name)
		} else if e.part == partName && a.exists {
			if err := im.checkRename(ctx, a, e, now.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func sortEntries(entries []entry) {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.part, b.part) })
}

// dropRepeats finds what the files give twice. Equal items are no repeat, unless a table and a line both list the kind.
func (im *Import) dropRepeats(a *account) {
	if len(a.entries) == 1 {
		return
	}
	type identity struct {
		part            part
		container, name string
	}
	seen := map[identity]entry{}
	repeated := map[place]bool{}
	a.keep(func(e *entry) bool {
		id := identity{e.part, e.container, e.name}
		first, again := seen[id]
		switch {
		case repeated[e.place] && !e.row:
		case !again:
			seen[id] = *e
			return true
		case e.part == partItem && e.row == first.row:
			return true
		case e.part == partAccount:
			repeated[e.place] = true
			im.fault(e.place, "the account %s is also at %s: keep one line", a.id, im.where(first.place))
		default:
			im.fault(e.place, "the %s of %s is also at %s: give it in one place", e.label(), holder(a.id, e.container), im.where(first.place))
		}
		return false
	})
}

// countRows counts the rows that entries of one account come from.
func countRows(entries []entry) (rows int64) {
	var line int64
	for _, e := range entries {
		if !e.row {
			line = 1
		} else if e.part == partBalance || e.part == partItem {
			rows++
		}
	}
	return rows + line
}

// total adds up what is new, and checks that the world's supply has room for it.
func (im *Import) total(supply client.Amounts) {
	r := &im.report
	minted := map[string]int64{}
	made := map[string]*big.Int{}
	var quantity big.Int
	for _, a := range im.accounts {
		r.New += countRows(a.entries)
		for _, e := range a.entries {
			switch {
			case e.part == partAccount:
				r.Accounts++
			case e.part == partItem:
				if made[e.name] == nil {
					made[e.name] = new(big.Int)
				}
				made[e.name].Add(made[e.name], quantity.SetInt64(e.amount))
			case e.part != partBalance:
			case e.amount > math.MaxInt64-supply[e.name]-minted[e.name]:
				im.fault(e.place, "with %d more, the world's supply of %s would pass 2^63-1", e.amount, e.name)
			default:
				minted[e.name] += e.amount
			}
		}
	}
	if r.FaultCount == 0 {
		r.Earlier = r.Rows - r.New
	}
	for currency, n := range minted {
		r.Currencies[currency] = fmt.Sprint(n)
	}
	for kind, n := range made {
		r.Items[kind] = n.String()
	}
}
