package recovery

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/world"
)

// op is one of a request.
type op struct {
	history.Change
	Item      string `json:"item,omitempty"`
	IfMissing bool   `json:"if_missing,omitempty"`
	IfVersion *int64 `json:"if_version,string,omitempty"`
}

type request struct {
	Key    string          `json:"key"`
	Once   string          `json:"once,omitempty"`
	Reason string          `json:"reason,omitempty"`
	Meta   json.RawMessage `json:"meta,omitempty"`
	Ops    []op            `json:"ops"`
}

// line returns nil for a request that the server would not take.
func (r request) line(ops []op) []byte {
	r.Ops = ops
	line, err := json.Marshal(r)
	if err != nil || new(world.Parser).Parse(string(line))[0].Err != nil {
		return nil
	}
	return line
}

// recipients returns the creations of the accounts and containers that changes give to, and that the restored world lacks.
// A receipt is submitted without the lines before it, and a refusal would use up its key.
func (s *lister) recipients(changes []history.Change) (creations []history.Change) {
	made := map[string]bool{}
	for _, c := range changes {
		target := c.To + c.Account + c.Holder
		if c.Op == "create_account" || c.Op == "create_container" {
			made[target] = true
		}
		for _, holder := range []string{history.AccountOf(target), target} {
			if creation, isNew := s.opened[holder]; isNew && !made[holder] {
				creations, made[holder] = append(creations, creation), true
			}
		}
	}
	return creations
}

// opsOf returns the ops that do the same again. The restored world never issues the ids of later items,
// so those go by the op that made them, or else by kind. The first op on each target expects its version.
func (s *lister) opsOf(changes []history.Change, versions map[target]int64) (ops []op) {
	lastItem, madeBy, unmet := s.restored.LastIDs().Item, map[int64]int{}, maps.Clone(versions)
	for _, c := range changes {
		o := op{Change: c, IfMissing: c.Op == "create_account" || c.Op == "create_container"}
		if o.NewItem, o.Version, o.TopUp = 0, 0, false; c.Onto > lastItem {
			o.Onto = 0
		}
		if version, first := unmet[targetOf(&c)]; first {
			o.IfVersion = &version
			delete(unmet, targetOf(&c))
		}
		maker, made := madeBy[c.Item]
		switch last := len(ops) - 1; {
		case c.Op == "create_item" && last >= 0 && ops[last].Op == c.Op && ops[last].To == c.To && ops[last].Kind == c.Kind && ops[last].Slot == c.Slot && slices.Equal(ops[last].Attrs, c.Attrs):
			ops[last].Quantity += c.Quantity
			continue
		case c.Op == "create_item" || c.Item == 0:
		case made:
			o.Item, o.Kind = fmt.Sprint("$", maker), ""
		case c.Item <= lastItem || c.Op == "update_item":
			o.Item, o.Kind = fmt.Sprint(c.Item), ""
		}
		if c.Op == "update_item" {
			if o.Quantity = 0; o.Attrs == nil {
				o.Attrs = json.RawMessage("{}")
			}
		} else if c.Arrival() > lastItem && c.To != "" {
			madeBy[c.Arrival()] = len(ops)
		}
		ops = append(ops, o)
	}
	return ops
}
