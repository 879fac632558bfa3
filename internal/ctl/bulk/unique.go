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

// keyEcho is a store that answers with the key it was asked for.
type keyEcho struct{}

func (keyEcho) Get(key []byte) ([]byte, error) { return key, nil }

// nameKey returns the key under which the server keeps a display name, so that its rule of uniqueness is not written twice.
func nameKey(name string) string {
	key, _ := world.LookupName(keyEcho{}, name) // keyEcho cannot fail
	return key
}

var blankName = nameKey("")

// claim checks that a display name is the only one of its kind in the files.
func (im *Import) claim(at place, name string) {
	key := nameKey(name)
	if first, taken := im.names[key]; key == blankName {
		im.fault(at, "the name %q has no visible character", name)
	} else if taken {
		im.fault(at, "the name %s is also at %s: names are unique, whatever their case", name, im.where(first))
	} else {
		im.names[key] = at
	}
}

// checkTwins refuses a table's row that would make "Alice" beside the files' "alice", since spreadsheets put capitals in unasked.
func (im *Import) checkTwins() {
	byLower := make(map[string]*account, len(im.accounts))
	for _, a := range im.accounts {
		twin := byLower[strings.ToLower(a.id)]
		if twin == nil {
			byLower[strings.ToLower(a.id)] = a
			continue
		}
		if !a.madeByRow() {
			a, twin = twin, a
		}
		if a.madeByRow() {
			im.fault(a.entries[0].place, "the new account %s differs from %s only in case: correct it, or give both a line in a file of accounts", a.id, twin.id)
		}
	}
}

// uncapitalised returns the ids that a spreadsheet may have turned into this one.
func uncapitalised(id string) []string {
	_, size := utf8.DecodeRuneInString(id)
	ids := slices.Compact([]string{strings.ToLower(id[:size]) + id[size:], strings.ToLower(id)})
	return slices.DeleteFunc(ids, func(other string) bool { return other == id })
}

func (a *account) madeByRow() bool {
	return len(a.entries) > 0 && a.entries[0].part == partAccount && a.entries[0].row
}

// checkRename checks a name for an account that an earlier run made.
func (im *Import) checkRename(ctx context.Context, a *account, e entry, has string) error {
	if has != "" && has != e.text {
		im.fault(e.place, "%s has the name %s already, and an import overwrites nothing", a.id, has)
		return nil
	}
	owner, err := im.client.AccountByName(ctx, e.text)
	if errors.Is(err, client.ErrNotFound) {
		return nil
	}
	if err == nil && owner != a.id {
		im.fault(e.place, "another account has the name %s", e.text)
	}
	return err
}

// rehearse finds the new accounts whose id or name is taken. No read tells a deleted account from one that
// never was, so it makes them in transactions whose last op cannot succeed, and sees which op is refused.
func (im *Import) rehearse(ctx context.Context) error {
	var done int64
	for rest := im.accounts; len(rest) > 0 && im.report.FaultCount < MaxFaults; {
		var ops []client.Op
		var owners []int // of each op, as a position in rest
		n := 0
		for ; n < len(rest) && len(ops)+2 < world.MaxOps; n++ {
			for _, e := range rest[n].entries {
				if !rest[n].exists && (e.part == partAccount || e.part == partName) {
					e.row = false
					ops = e.appendOps(ops, rest[n].id)
					owners = append(owners, n)
				}
			}
		}
		if len(ops) == 0 {
			return nil
		}
		_, err := im.client.Do(ctx, client.Tx{Reason: "import check", Ops: append(ops, ops[0])})
		refusal, is := errors.AsType[*client.Error](err)
		if !is || refusal.Code != client.ErrAlreadyExists || refusal.Op < 0 {
			return fmt.Errorf("look for ids and names that are taken: %w", err)
		}
		if refusal.Op < len(ops) {
			n = owners[refusal.Op] + 1
			im.fault(rest[n-1].entries[0].place, "%s", refusal.Message)
		}
		rest = rest[n:]
		im.advance("checking ids and names", &done, int64(n), int64(len(im.accounts)))
	}
	return nil
}
