package restorelist

import (
	"errors"
	"fmt"

	"github.com/worlddb/worldd/world"
)

// trial is a copy of the restored world to which a list is submitted as it is written. So a line is in a list only if
// the restored world will accept it there.
type trial struct {
	world *world.World
	cold  world.Cold
	batch []byte // scratch space
}

// fork returns a trial that continues from this one without changing it.
func (t *trial) fork() *trial { return &trial{world: t.world.Working(), cold: t.cold} }

// submit executes a line. It returns why the world refused the line, or "" if the world accepted it.
func (t *trial) submit(l *line) string {
	req := l.parsed
	if req.RepeatsRefusal() {
		return "" // it needs nothing, and changes only its key
	}
	if missing := t.missingHold(l); missing != "" {
		return missing
	}
	if !l.awaited {
		req.Key = "" // or the trial would keep every key in memory
	}
	for {
		var err error
		t.batch, _, err = t.world.Execute(&req, t.cold, t.batch[:0])
		if asleep, ok := errors.AsType[*world.Asleep](err); ok {
			err = t.wake(asleep.Account)
			if err == nil {
				continue
			}
		}
		if err != nil {
			return err.Error()
		}
		return ""
	}
}

func (t *trial) wake(account string) error {
	sleeper, err := t.world.FindSleeper(t.cold, account)
	if err != nil {
		return err
	}
	if sleeper == nil {
		return fmt.Errorf("the hibernated account %s cannot be found", account)
	}
	t.batch, err = t.world.ExecuteWake(sleeper, t.batch[:0])
	return err
}
