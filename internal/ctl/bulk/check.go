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
	// listedPerRead is how many ids can be listed in the time that it takes to read one account.
	listedPerRead = 50
)

// inParallel calls work with each number from 0 to n-1, on several goroutines, until a call fails.
func inParallel(ctx context.Context, workers, n int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range workers {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := work(ctx, i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// checkAccounts compares every account of the files with the world, which has inWorld accounts.
func (im *Import) checkAccounts(ctx context.Context, inWorld int64) error {
	total := int64(len(im.accounts))
	// In a small world it is faster to list all ids than to look for each account.
	listed := inWorld <= total*listedPerRead
	var variants map[string]bool
	if listed {
		var err error
		variants, err = im.listAccounts(ctx)
		if err != nil {
			return fmt.Errorf("list the accounts: %w", err)
		}
	}
	variantExists := func(ctx context.Context, id string) (bool, error) {
		if listed {
			return variants[id], nil
		}
		_, exists, err := im.fetchAccount(ctx, id)
		return exists, err
	}

	var done int64
	return inParallel(ctx, Readers, len(im.accounts), func(ctx context.Context, i int) (err error) {
		defer im.advance("checking", &done, 1, total)
		a := im.accounts[i]
		var now client.Account
		if a.exists || !listed {
			now, a.exists, err = im.fetchAccount(ctx, a.id)
			if err != nil {
				return err
			}
		}
		if err := im.checkAccount(ctx, a, &now); err != nil {
			return err
		}
		if !a.isCreatedForRow() || im.options.NoCreate {
			return nil
		}
		return im.checkCaseInWorld(ctx, a, variantExists)
	})
}

// listAccounts lists the world's accounts, and marks the accounts of the files that exist. It returns which of their
// uncapitalised ids exist.
func (im *Import) listAccounts(ctx context.Context) (variants map[string]bool, _ error) {
	variants = map[string]bool{}
	for _, a := range im.accounts {
		for _, id := range uncapitalised(a.id) {
			variants[id] = false
		}
	}
	for id, err := range im.client.Accounts(ctx, "") {
		if err != nil {
			return nil, err
		}
		if a := im.byID[id]; a != nil {
			a.exists = true
		}
		if _, sought := variants[id]; sought {
			variants[id] = true
		}
	}
	return variants, nil
}

// fetchAccount reads an account from the world. It is not an error if the account does not exist.
func (im *Import) fetchAccount(ctx context.Context, id string) (now client.Account, exists bool, err error) {
	now, err = im.client.Account(ctx, id)
	if err != nil && !errors.Is(err, client.ErrNotFound) {
		return now, false, fmt.Errorf("read the account %s: %w", id, err)
	}
	return now, err == nil, nil
}

// checkCaseInWorld reports a new account whose id is that of an existing account with capitals added.
func (im *Import) checkCaseInWorld(
	ctx context.Context, a *account, exists func(ctx context.Context, id string) (bool, error),
) error {
	for _, id := range uncapitalised(a.id) {
		if im.byID[id] != nil {
			continue // checkCaseInFiles reports this one
		}
		found, err := exists(ctx, id)
		if err != nil {
			return err
		}
		if found {
			im.fault(a.entries[0].sourceLine, "the new account %s differs from the world's %s only in case: "+
				"correct it, or give it a line in a file of accounts", a.id, id)
			return nil
		}
	}
	return nil
}

// checkAccount compares an account's entries with its present state. It leaves a.entries with those that are still to
// be imported, in the order in which to apply them.
func (im *Import) checkAccount(ctx context.Context, a *account, now *client.Account) error {
	marks, err := im.readRecords(a, now.Docs)
	if err != nil {
		return err
	}
	first := a.entries[0].sourceLine
	sortEntries(a.entries)
	im.dropRepeats(a)
	im.dropImported(a, marks)

	hasLine := len(a.entries) > 0 && a.entries[0].part == partAccount
	switch {
	case hasLine && a.exists:
		im.fault(a.entries[0].sourceLine, "the account %s exists, and this import did not make it: "+
			"take the line out, or give its balances and items as CSV", a.id)
		a.entries = nil
	case !hasLine && !a.exists && im.options.NoCreate:
		im.fault(first, "there is no account %s", a.id)
	case !hasLine && !a.exists:
		a.entries = append(a.entries, entry{sourceLine: first, part: partAccount, fromTable: true})
	}
	if a.exists && !im.options.Add {
		im.dropOnTop(a, now, marks)
	}
	im.checkContainers(a, now)
	im.checkHolds(a, now)
	sortEntries(a.entries)
	for _, e := range a.entries {
		if _, has := now.Docs[e.name]; has && e.part == partDoc {
			im.fault(e.sourceLine, "%s has a document %s already, and an import overwrites nothing", a.id, e.name)
		} else if e.part == partName && a.exists {
			if err := im.checkRename(ctx, a, e, now.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func sortEntries(entries []entry) {
	slices.SortStableFunc(entries, func(a, b entry) int {
		stageA, holdA := a.stage()
		stageB, holdB := b.stage()
		return cmp.Or(cmp.Compare(stageA, stageB), cmp.Compare(holdA, holdB), cmp.Compare(a.part, b.part))
	})
}

// dropRepeats reports and drops what the files give twice. Equal items are not a repeat, unless a table and a line
// both list the kind.
func (im *Import) dropRepeats(a *account) {
	if len(a.entries) == 1 {
		return
	}
	type identity struct {
		part            part
		container, name string
	}
	seen := map[identity]entry{}
	repeated := map[sourceLine]bool{}
	a.keepEntries(func(e *entry) bool {
		id := identity{e.part, e.place(), e.name}
		first, again := seen[id]
		switch {
		case repeated[e.sourceLine] && !e.fromTable:
			// The rest of a repeated line has been reported with its account.
		case !again:
			seen[id] = *e
			return true
		case e.part == partItem && e.fromTable == first.fromTable:
			return true
		case e.part == partAccount:
			repeated[e.sourceLine] = true
			im.fault(e.sourceLine, "the account %s is also at %s: keep one line", a.id, im.where(first.sourceLine))
		default:
			im.fault(e.sourceLine, "the %s of %s is also at %s: give it in one place", e.label(), holder(a.id, e.place()),
				im.where(first.sourceLine))
		}
		return false
	})
}

// countRows counts the rows that some entries of one account come from. All entries from the account's line count as
// one row.
func countRows(entries []entry) (rows int64) {
	var line int64
	for _, e := range entries {
		if !e.fromTable {
			line = 1
		} else if e.part == partBalance || e.part == partItem {
			rows++
		}
	}
	return rows + line
}

// addUpTotals adds up what is new, and checks that the world's supply of each currency has room for it.
func (im *Import) addUpTotals(supply client.Amounts) {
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
			case e.part == partHold && !e.hold.expires.IsZero():
				r.Holds++
			case e.part == partRelease:
				r.Released++
			case e.part == partItem:
				if made[e.name] == nil {
					made[e.name] = new(big.Int)
				}
				made[e.name].Add(made[e.name], quantity.SetInt64(e.amount))
			case e.part != partBalance:
				// The other parts have no total.
			case e.amount > math.MaxInt64-supply[e.name]-minted[e.name]:
				im.fault(e.sourceLine, "with %d more, the world's supply of %s would pass 2^63-1", e.amount, e.name)
			default:
				minted[e.name] += e.amount
			}
		}
	}

	if r.FaultCount == 0 {
		r.Earlier = r.Rows - r.New - r.Present
	}
	for currency, n := range minted {
		r.Currencies[currency] = fmt.Sprint(n)
	}
	for kind, n := range made {
		r.Items[kind] = n.String()
	}
}
