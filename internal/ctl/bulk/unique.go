package bulk

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

// keyEcho is a store that returns the key that it is asked for as the value.
type keyEcho struct{}

func (keyEcho) Get(key []byte) ([]byte, error) { return key, nil }

// nameKey returns the key under which the server stores a display name. It asks package world, so that the rule for
// when two names are equal is not written twice.
func nameKey(name string) string {
	key, _ := world.LookupName(keyEcho{}, name) // keyEcho cannot fail
	return key
}

var blankName = nameKey("")

// claimName checks that no other line of the files has a display name.
func (im *Import) claimName(at sourceLine, name string) {
	key := nameKey(name)
	first, taken := im.names[key]
	switch {
	case key == blankName:
		im.fault(at, "the name %q has no visible character", name)
	case taken:
		im.fault(at, "the name %s is also at %s: names are unique, whatever their case", name, im.where(first))
	default:
		im.names[key] = at
	}
}

// checkCaseInFiles reports a table's row that would create "Alice" beside the files' "alice", since spreadsheets add
// capitals unasked.
func (im *Import) checkCaseInFiles() {
	byLower := make(map[string]*account, len(im.accounts))
	for _, a := range im.accounts {
		other := byLower[strings.ToLower(a.id)]
		if other == nil {
			byLower[strings.ToLower(a.id)] = a
			continue
		}
		if !a.isCreatedForRow() {
			a, other = other, a
		}
		if a.isCreatedForRow() {
			im.fault(a.entries[0].sourceLine, "the new account %s differs from %s only in case: "+
				"correct it, or give both a line in a file of accounts", a.id, other.id)
		}
	}
}

// uncapitalised returns the ids that a spreadsheet may have turned into this one.
func uncapitalised(id string) []string {
	_, size := utf8.DecodeRuneInString(id)
	ids := slices.Compact([]string{strings.ToLower(id[:size]) + id[size:], strings.ToLower(id)})
	return slices.DeleteFunc(ids, func(other string) bool { return other == id })
}

// isCreatedForRow reports whether the account is to be created only because a row of a table needs it.
func (a *account) isCreatedForRow() bool {
	return len(a.entries) > 0 && a.entries[0].part == partAccount && a.entries[0].fromTable
}

// checkRename checks a display name for an account that an earlier run created. has is the account's present name.
func (im *Import) checkRename(ctx context.Context, a *account, e entry, has string) error {
	if has != "" && has != e.text {
		im.fault(e.sourceLine, "%s has the name %s already, and an import overwrites nothing", a.id, has)
		return nil
	}
	owner, err := im.client.AccountByName(ctx, e.text)
	if errors.Is(err, client.ErrNotFound) {
		return nil
	}
	if err == nil && owner != a.id {
		im.fault(e.sourceLine, "another account has the name %s", e.text)
	}
	return err
}

// checkTaken finds the new accounts whose id or name is taken. No read tells a deleted account from one that never
// existed. So it creates the accounts in transactions whose last op cannot succeed, and sees which op is refused.
func (im *Import) checkTaken(ctx context.Context) error {
	var done int64
	for rest := im.accounts; len(rest) > 0 && im.report.FaultCount < maxFaults; {
		var ops []client.Op
		var owners []int // each op's account, as an index into rest
		n := 0
		for ; n < len(rest) && len(ops)+2 < world.MaxOps; n++ {
			for _, e := range rest[n].entries {
				if !rest[n].exists && (e.part == partAccount || e.part == partName) {
					e.fromTable = false // so that the op fails if the account exists
					ops = e.appendOps(ops, rest[n].id, im.now())
					owners = append(owners, n)
				}
			}
		}
		if len(ops) == 0 {
			return nil
		}

		// The repeated first op makes the transaction fail if no earlier op does.
		_, err := im.client.Do(ctx, client.Tx{Key: undatedKey(), Reason: "import check", Ops: append(ops, ops[0])})
		refusal, ok := errors.AsType[*client.Error](err)
		if !ok || refusal.Code != client.ErrAlreadyExists || refusal.Op < 0 {
			return fmt.Errorf("look for ids and names that are taken: %w", err)
		}
		if refusal.Op < len(ops) {
			n = owners[refusal.Op] + 1
			im.fault(rest[n-1].entries[0].sourceLine, "%s", refusal.Message)
		}
		rest = rest[n:]
		im.advance("checking ids and names", &done, int64(n), int64(len(im.accounts)))
	}
	return nil
}
