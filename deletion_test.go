package worldd_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
)

func TestNoHookPreventsADeletion(t *testing.T) {
	r := newRig(t)
	bequeath := func(tx *Tx, amount int64) {
		tx.Allow("heir")
		tx.Do(worldd.Transfer{From: tx.Account(), To: "heir", Currency: "gold", Amount: amount})
	}
	for _, fail := range []func(*Tx) error{
		func(*Tx) error { return worldd.Refuse("stay", "please stay") },
		func(*Tx) error { return errors.New("a bug") },
		func(*Tx) error { panic("a worse bug") },
		func(tx *Tx) error { return fmt.Errorf("it read %d", tx.Balance("stranger", "gold")) },
	} {
		r.game.OnDelete(func(tx *Tx) error {
			bequeath(tx, 1)
			return fail(tx)
		})
	}
	r.game.OnDelete(func(tx *Tx) error {
		bequeath(tx, tx.Balance(tx.Account(), "gold")/2)
		return nil
	})
	r.start().Join("heir")
	r.Join("alice").Leave()
	r.Do(func(tx *Tx) {
		tx.Do(gold("alice", 100))
		tx.Do(worldd.Freeze{Account: "alice"})
	})
	r.Hibernate("alice")

	r.Do(func(tx *Tx) { tx.Do(worldd.DeleteAccount{Account: "alice"}) })
	r.expectFailures("delete hook", "please stay", "a bug", "a worse bug", "may not use the account stranger")
	r.Crash()
	r.expectGold("heir", 50)
	r.expect(false, func(tx *Tx) any { return tx.Exists("alice") })
}

func TestADeletionHookIsUndoneWithTheDeletion(t *testing.T) {
	r := newRig(t)
	r.game.OnDelete(func(tx *Tx) error {
		tx.Allow("heir")
		tx.Do(gold("heir", 1))
		tx.Do(worldd.DeleteAccount{Account: tx.Account()}) // this must not run the hook again
		return nil
	})
	r.start().Join("heir")
	alice := r.Join("alice")
	r.as(alice, "insufficient_funds", func(tx *Tx) {
		tx.Do(worldd.DeleteAccount{Account: "alice"})
		tx.Allow("heir")
		tx.Do(worldd.Burn{From: "heir", Currency: "gold", Amount: 2})
	})
	r.as(alice, "", func(tx *Tx) { tx.Do(worldd.DeleteAccount{Account: "alice"}) })
	r.expectGold("heir", 1)
}

func TestAHookThatDoesTooMuchCannotPreventADeletion(t *testing.T) {
	r := newRig(t)
	r.game.OnDelete(func(tx *Tx) error {
		for {
			tx.Do(worldd.PutDoc{Account: tx.Account(), Name: "note", Value: make([]byte, 100_000)})
		}
	})
	r.start().Join("alice")
	r.Do(func(tx *Tx) { tx.Do(worldd.DeleteAccount{Account: "alice"}) })
	r.expectFailures("delete hook")
	r.expect(false, func(tx *Tx) any { return tx.Exists("alice") })
}
