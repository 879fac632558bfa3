package names

import (
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/social"
)

// maxResting bounds the former names that rest for one account, so that nobody can reserve many by renaming itself.
const maxResting = 5

// register records the skeletons of the names that are in use, and of those that rest.
type register struct {
	// inUse has a row under each account.
	inUse        worldd.Table[nameInUse]
	inUseByShape worldd.Index[nameInUse]

	resting                       worldd.Table[restingName]
	restingByMark, restingByOwner worldd.Index[restingName]
	expiry                        social.Expiry
}

type nameInUse struct {
	Name, Skeleton string
	Since          time.Time
}

// restingName is a name that has been given up. It has no text, and so it can outlast the erasure of its account.
type restingName struct {
	Mark string
	// Account may take the name back. It is "" once that account has been deleted.
	Account string
	// Held is for how long the account had the name.
	Held  time.Duration
	Until time.Time
}

// markOf returns 28 bits of a skeleton's hash. That is enough to recognise a name, and too little to recover it, since
// countless names have each mark.
func markOf(skeleton string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(skeleton)))[:7] }

func newRegister(g *worldd.Game) *register {
	r := &register{inUse: worldd.NewTable[nameInUse](g, "names.in_use")}
	r.inUseByShape = worldd.NewIndex(r.inUse, "by_skeleton", "skeleton")
	r.resting = worldd.NewTable[restingName](g, "names.resting")
	r.restingByMark = worldd.NewIndex(r.resting, "by_mark", "mark")
	r.restingByOwner = worldd.NewIndex(r.resting, "by_account", "account", "-held", "until")
	r.expiry = social.NewExpiry(g, "names.expiry", worldd.NewIndex(r.resting, "by_until", "until"),
		func(name restingName) time.Time { return name.Until },
		func(tx *worldd.Tx, row worldd.Row[restingName]) { r.resting.Delete(tx, row.Key) })
	return r
}

// checkFree refuses a name that looks like a recorded one of another account's, whether that is in use or rests.
func (r *register) checkFree(tx *worldd.Tx, name string) error {
	skeleton := social.Skeleton(name)
	// An account has one row, so of any two rows one is another's.
	for _, row := range r.inUseByShape.Page(tx, worldd.Range{Equal: []any{skeleton}, Limit: 2}).Rows {
		if row.Key != tx.Account() {
			return refuseLookAlike()
		}
	}
	for row := range r.restingByMark.All(tx, markOf(skeleton)) {
		if row.Value.Account != tx.Account() && row.Value.Until.After(tx.Now()) {
			return worldd.Refuse("name_taken", "that name, or one like it, was given up lately, and is not free yet")
		}
	}
	return nil
}

// refuseLookAlike leaves the other name out, because a service's answer is kept for ever and a name can be erased.
func refuseLookAlike() error {
	return worldd.Refuse("name_taken", "that name looks too much like another player's")
}

// record notes the caller's present name, and lets the one that it had before rest. It reports whether there was
// another name before.
func (r *register) record(tx *worldd.Tx, rest time.Duration) (hasChanged bool) {
	account := tx.Account()
	name := tx.Name(account)
	old, found := r.inUse.Get(tx, account)
	if name == old.Name {
		return false
	}
	current := nameInUse{Name: name, Skeleton: social.Skeleton(name), Since: tx.Now()}
	if found && old.Skeleton == current.Skeleton {
		current.Since = old.Since
	} else if found {
		r.retire(tx, old, rest)
	}
	r.inUse.PutOwned(tx, account, account, current)
	return found
}

// retire lets a former name of the caller's rest. Beyond maxResting, the one that it held most briefly is set free.
func (r *register) retire(tx *worldd.Tx, old nameInUse, rest time.Duration) {
	if rest == 0 {
		return
	}
	account := tx.Account()
	name := restingName{Mark: markOf(old.Skeleton), Account: account, Until: tx.Now().Add(rest)}
	key := account + "/" + name.Mark
	earlier, _ := r.resting.Get(tx, key)
	name.Held = max(earlier.Held, tx.Now().Sub(old.Since))
	r.resting.PutOwned(tx, key, account, name)
	r.expiry.Expect(tx, name.Until)
	for row := range r.restingByOwner.All(tx, account) {
		if row.Rank > maxResting {
			r.resting.Delete(tx, row.Key)
		}
	}
}

// release lets the names of the caller, which is being deleted, rest in rows that do not mention it.
func (r *register) release(tx *worldd.Tx, rest time.Duration) {
	r.record(tx, rest)
	for row := range r.restingByOwner.All(tx, tx.Account()) {
		r.orphan(tx, row.Value.Mark, row.Value.Until)
	}
	if current, found := r.inUse.Get(tx, tx.Account()); found && rest > 0 {
		r.orphan(tx, markOf(current.Skeleton), tx.Now().Add(rest))
	}
}

// orphan lets a name rest for nobody. Its key is the mark alone, which no account's key can be.
func (r *register) orphan(tx *worldd.Tx, mark string, until time.Time) {
	if earlier, _ := r.resting.Get(tx, mark); until.After(earlier.Until) {
		r.resting.Put(tx, mark, restingName{Mark: mark, Until: until})
		r.expiry.Expect(tx, until)
	}
}
