package names_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/names"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

type rig struct {
	kittest.Rig
	*names.Names
}

// newRig starts a world whose table "renames" gets a row for each deed.
func newRig(t *testing.T, settings string) *rig {
	t.Parallel()
	g := worldd.NewGame(zones + "[game.names]\n" + settings)
	r := &rig{Rig: kittest.Rig{T: t}, Names: names.Add(g)}
	renames := worldd.NewTable[struct{ Name string }](g, "renames")
	rules.Of(g).OnDeed(func(tx *Tx, account string, deed rules.Deed) error {
		renames.Put(tx, fmt.Sprint(renames.Count(tx), deed.Verb), struct{ Name string }{tx.Name(account)})
		return nil
	})
	r.World = worlddtest.New(t, g)
	return r
}

func (r *rig) choose(p *Player, name, code string) {
	r.T.Helper()
	kittest.Call(r, p, r.Choose, names.Choice{Name: name}, code)
}

// claim makes an account with a name of which the module has no record.
func (r *rig) claim(account, name string) {
	r.Apply(worldd.CreateAccount{Account: account, IfMissing: true})
	r.Apply(worldd.ClaimName{Account: account, Name: name})
}

const zones = `
name = "test"
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200]}
`

type (
	Tx     = worldd.Tx
	Player = worlddtest.Player
	none   = struct{}
)
