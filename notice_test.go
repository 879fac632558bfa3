package worldd_test

import (
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

func TestANoticeToAllCanLeavePlayersOut(t *testing.T) {
	r := newRig(t)
	line := worldd.NewNotice[string](r.game, "line")
	r.start()
	ann := r.Join("ann")
	bob := r.Join("bob")
	r.Do(func(tx *Tx) {
		line.Send(tx, worldd.ToAllExcept(1<<40, bob.Entity), "first")
		line.Send(tx, worldd.ToAllExcept(), "second")
	})
	heard := []any{worlddtest.Heard(ann, line), worlddtest.Heard(bob, line)}
	r.expect("[[first second] [second]]", func(*Tx) any { return heard })
}
