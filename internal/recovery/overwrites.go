package recovery

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/world"
)

// target is what a change sets whole: a document, or an item's attrs.
type target struct {
	account, doc string
	item         int64
}

// targetOf returns the zero target for any other change.
func targetOf(c *history.Change) target {
	switch c.Op {
	case "put_doc", "delete_doc":
		return target{account: c.Account, doc: c.Name}
	case "update_item":
		return target{item: c.Item}
	}
	return target{}
}

// overwrites keeps a line from writing over what it was not made from.
type overwrites struct {
	restored *world.World
	cold     world.Cold
	// first has the transaction that first set each target after the point.
	first map[target]uint64
}

func (o *overwrites) note(c *world.Change, tx uint64) {
	t := targetOf(&history.Change{Op: c.Op, Account: c.Account, Name: c.Name, Item: c.Item})
	if _, seen := o.first[t]; !seen && t != (target{}) {
		o.first[target{strings.Clone(t.account), strings.Clone(t.doc), t.item}] = tx
	}
}

// versions returns the version at which the restored world has each target of a transaction. It is not safe
// if another set one of them after the point: the value then builds on a change that the restored world lacks.
func (o *overwrites) versions(changes []history.Change, tx uint64) (_ map[target]int64, safe bool) {
	versions := map[target]int64{}
	for _, c := range changes {
		t := targetOf(&c)
		switch _, seen := versions[t]; {
		case seen || t == target{} || t.item > o.restored.LastIDs().Item:
		case o.first[t] != tx:
			return nil, false
		case t.item != 0:
			versions[t] = c.Version - 1
		default:
			version, err := o.docVersion(t)
			if err != nil {
				return nil, false // as for a blob that is missing
			}
			versions[t] = version
		}
	}
	return versions, true
}

func (o *overwrites) docVersion(t target) (int64, error) {
	w := o.restored
	sleeper, err := w.FindSleeper(o.cold, t.account)
	if sleeper != nil && err == nil {
		w = w.Blank()
		err = w.Show(sleeper)
	}
	if err != nil {
		return 0, err
	}
	text, err := w.AppendAccountJSON([]byte{'{'}, t.account, world.AccountView{Containers: []string{}, Docs: []string{t.doc}})
	if errors.Is(err, world.ErrNotFound) {
		return 0, nil
	}
	var account history.Account
	if err == nil {
		err = json.Unmarshal(append(text, '}'), &account)
	}
	return account.Docs[t.doc].Version, err
}
