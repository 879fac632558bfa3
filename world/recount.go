package world

import (
	"errors"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/geo/ground"
)

// EachStateChange calls fn with a series of changes that would bring an empty projection to the world's state, sleepers
// included. fetch is as for EachSleeper. lost is called for each sleeper whose blob is damaged, and that account is
// then reported with no holdings.
func (w *World) EachStateChange(
	cold ColdIndex,
	fetch func([]*Sleeper) error,
	lost func(account string, err error),
	fn func(*Change) error,
) (err error) {
	var c Change
	report := func(kind EventKind, change Change) {
		c = change
		c.Op = kind.String()
		if err == nil {
			err = fn(&c)
		}
	}
	reportDeleted := func(account string) error {
		report(EventCreateAccount, Change{Account: account})
		report(EventDeleteAccount, Change{Account: account})
		return err
	}

	if err := w.eachBuried(cold, reportDeleted); err != nil {
		return err
	}
	w.scan(holderTable, nil, func(key, value []byte) bool {
		if h := decodeHolder(codec.View(key[holderHashBytes:]), value); h.flags&flagDeleted != 0 {
			err = reportDeleted(h.name)
		} else if !isContainer(h.name) {
			w.recountAccount(h.name, w.readAccountData(h), report)
		}
		return err == nil
	})
	w.recountGround(report)
	for _, table := range w.catalog.Tables {
		_ = w.EachRow(table.Name, "", func(row Row) bool { // the table exists
			report(EventPutRow, Change{
				Table:   table.Name,
				Key:     row.Key,
				Owner:   row.Owner,
				Version: row.Version,
				Value:   row.Value,
			})
			return err == nil
		})
	}
	if err != nil {
		return err
	}

	return w.EachSleeper(cold, fetch, func(s *Sleeper) error {
		data, openErr := w.openBlob(s)
		if errors.Is(openErr, ErrBlobDamaged) {
			data = &accountData{}
			lost(s.Account, openErr)
		} else if openErr != nil {
			return openErr
		}
		w.recountAccount(s.Account, data, report)
		report(EventHibernate, Change{Account: s.Account})
		return err
	})
}

// recountAccount reports the changes that would create an account and all that it has.
func (w *World) recountAccount(id string, data *accountData, report func(EventKind, Change)) {
	report(EventCreateAccount, Change{Account: id, System: data.flags&flagSystem != 0})
	if data.flags&flagFrozen != 0 {
		report(EventFreeze, Change{Account: id})
	}
	if data.name != "" {
		report(EventClaimName, Change{Account: id, Name: data.name})
	}
	for _, d := range data.docs {
		report(EventPutDoc, Change{Account: id, Name: d.name, Version: d.version, Value: d.value})
	}

	for _, stored := range data.characters {
		c := decodeCharacter(codec.Unview(stored.row))
		at := c.Body.Motion.Position
		report(EventLeave, Change{Account: id, Name: stored.name, Entity: c.Entity, Zone: c.Zone, Position: at})
	}
	if p, online := w.Player(id); online {
		e, _ := w.Entity(p.Entity)
		at := e.Body.At(w.clockMillis)
		report(EventJoin, Change{Account: id, Name: p.Character, Entity: e.ID, Zone: e.Zone, Position: at})
	}

	w.EachHold(id, func(h LiveHold) bool {
		report(EventHold, Change{
			From:          h.From,
			Holder:        h.Container(),
			Name:          h.Name,
			Onto:          h.SplitFrom,
			ExpiresMicros: h.ExpiresMicros,
		})
		return true
	})
	for _, c := range data.containers {
		holder := c.holder(id)
		for _, held := range c.balances {
			report(EventMint, Change{To: holder, Currency: w.catalog.Currencies[held.currency].Name, Amount: held.amount})
		}
		for _, s := range c.stacks {
			report(EventCreateItem, Change{
				To:       holder,
				Item:     s.id,
				Kind:     w.catalog.Items[s.kind].Name,
				Quantity: s.quantity,
				Slot:     s.slot,
				Attrs:    s.attrs,
			})
		}
	}
}

// recountGround reports the changes that would make the open world's edits, and all structures.
func (w *World) recountGround(report func(EventKind, Change)) {
	w.scan(cellTable, placeKey(""), func(key, row []byte) bool {
		if _, at, layer := readCellKey(key); layer == editLayer {
			r := codec.NewReader(row)
			account := r.Text()
			plot := Plot{First: at, Width: 1, Depth: 1, Cell: ground.ReadCell(&r)}
			report(EventEditCell, Change{Account: account, Plot: &plot})
		}
		return true
	})
	w.scan(structureTable, nil, func(key, _ []byte) bool {
		s, _ := w.Structure(readNumberKey(key))
		report(EventBuild, Change{Entity: readNumberKey(key), Zone: s.Place, Account: s.Account, Plot: &s.Plot})
		return true
	})
}
