package worldd_test

import (
	"testing"
	"time"

	"github.com/worlddb/worldd"
)

func TestAWorldTimerOutlastsTheInstanceAndTheAccountThatSetIt(t *testing.T) {
	r := newRig(t)
	pay := worldd.NewWorldTimer(r.game, "pay", func(tx *Tx, amount int64) error {
		tx.Do(gold("bob", amount))
		return nil
	})
	r.start()
	ann := r.Join("ann")
	bob := r.Join("bob")
	r.as(ann, "", func(tx *Tx) { tx.Enter(ann.Entity, tx.OpenInstance("crypt")) })
	r.as(ann, "", func(tx *Tx) {
		pay.Set(tx, "kept", time.Minute, 1)
		pay.Set(tx, "cancelled", time.Minute, 10)
	})
	r.as(bob, "", func(tx *Tx) { pay.Cancel(tx, "cancelled") })
	r.Do(func(tx *Tx) { tx.Do(worldd.DeleteAccount{Account: "ann"}) })
	r.Step(2)
	r.Skip(time.Minute)
	r.expectGold("bob", 1)
}
