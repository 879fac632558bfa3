package world

import "github.com/worlddb/worldd/world/field"

// exactHold makes a hold with an empty container. The ops after it move the goods in.
func (t *Txn) exactHold(op *field.Record) error {
	from, err := t.findHolder(op.Text[field.From])
	if err != nil {
		return err
	}
	hold := LiveHold{
		Account:       AccountOf(from.name),
		Name:          op.Text[field.Hold],
		From:          from.name,
		ExpiresMicros: op.Int[field.Time],
		SplitFrom:     op.Int[field.Onto],
	}
	if err := t.checkNewHold(&hold); err != nil {
		return err
	}
	return t.beginHold(&hold)
}

// exactEndHold returns the rules of the op that ends a hold with an event of a kind. The ops before it have moved the
// goods out.
func exactEndHold(kind EventKind) func(*Txn, *field.Record) error {
	return func(t *Txn, op *field.Record) error {
		hold, container, err := t.findHold(op)
		if err != nil {
			return err
		}
		if !container.isEmpty() {
			return t.refuse("not_empty", "%s holds items or currency that the original did not move", container.name)
		}
		return t.emit(t.holdEvent(kind, &hold))
	}
}
