package world

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// An exact request is a line of a restore list. It repeats a transaction, "the original", that a restore left out.
// Each of its ops stands for one of the original's events, and either makes that event again or is refused. So an op
// names items by id, creates them under their old ids, and has in its field "was" a fingerprint of what it expects to
// replace. The fields have the same names as in the feed.

// Limits on an exact request. They are above an ordinary request's, since one op of the original can be many events.
const (
	MaxExactOps   = 60_000
	MaxExactBytes = 8 << 20
	// MaxHeldBytes bounds the field "held", which says why a line was held back.
	MaxHeldBytes = 1000
)

// exactOps has a row for each op of an exact request.
var exactOps = []OpSpec{
	{
		Name:     "transfer",
		Required: field.SetOf(field.From, field.To, field.Currency, field.Amount),
		Optional: field.SetOf(field.Time, field.OverCap),
		check:    checkTransfer,
		run:      orFromExpiredHold(moveMoney(EventTransfer)),
	},
	{
		Name:     "mint",
		Required: field.SetOf(field.To, field.Currency, field.Amount),
		Optional: field.SetOf(field.OverCap),
		run:      moveMoney(EventMint),
	},
	{
		Name:     "burn",
		Required: field.SetOf(field.From, field.Currency, field.Amount),
		Optional: field.SetOf(field.Time),
		run:      orFromExpiredHold(moveMoney(EventBurn)),
	},
	{
		Name:     "create_item",
		Required: field.SetOf(field.To, field.Kind, field.Item, field.Quantity),
		Optional: field.SetOf(field.Attrs, field.Slot, field.TopUp, field.Number),
		check:    checkExactCreate,
		run:      (*Txn).exactCreateItem,
	},
	{
		Name:     "move_item",
		Required: field.SetOf(field.From, field.To, field.Kind, field.Item, field.Quantity),
		Optional: field.SetOf(field.Slot, field.Onto, field.NewItem, field.Was, field.Time),
		check:    checkExactMove,
		run:      orFromExpiredHold(ifUnchanged(EventMoveItem, (*Txn).exactMoveItem)),
	},
	{
		Name:     "destroy_item",
		Required: field.SetOf(field.From, field.Kind, field.Item, field.Quantity),
		Optional: field.SetOf(field.Was, field.Time),
		check:    checkExactItem,
		run:      orFromExpiredHold(ifUnchanged(EventDestroyItem, (*Txn).destroyItem)),
	},
	{
		Name:     "update_item",
		Required: field.SetOf(field.From, field.Kind, field.Item, field.Quantity, field.Attrs),
		Optional: field.SetOf(field.Was, field.Time),
		check:    checkExactItem,
		run:      orFromExpiredHold(ifUnchanged(EventUpdateItem, (*Txn).exactUpdateItem)),
	},
	{
		Name:     "hold",
		Required: field.SetOf(field.Hold, field.From, field.Time),
		Optional: field.SetOf(field.Onto),
		check:    checkExactHold,
		run:      (*Txn).exactHold,
	},
	{
		Name:     "give_back",
		Required: field.SetOf(field.From, field.To),
		Optional: field.SetOf(field.Time, field.Currency, field.Amount, field.Kind, field.Item, field.Quantity, field.Onto),
		check:    checkGiveBack,
		run:      (*Txn).giveBack,
	},
	{
		Name:     "capture",
		Required: field.SetOf(field.Hold, field.From),
		Optional: field.SetOf(field.Time),
		run:      exactEndHold(EventCapture),
	},
	{
		Name:     "release",
		Required: field.SetOf(field.Hold, field.From),
		Optional: field.SetOf(field.Time),
		run:      exactEndHold(EventRelease),
	},
	{
		Name:     "expire",
		Required: field.SetOf(field.Hold, field.From),
		Optional: field.SetOf(field.Time),
		run:      exactEndHold(EventExpire),
	},
	{
		Name:     "create_account",
		Required: field.SetOf(field.Account),
		Optional: field.SetOf(field.System, field.IfMissing),
		run:      (*Txn).createAccount,
	},
	{
		Name:     "delete_account",
		Required: field.SetOf(field.Account),
		Optional: field.SetOf(field.UpTo),
		run:      (*Txn).exactDeleteAccount,
	},
	{
		Name:     "create_container",
		Required: field.SetOf(field.Holder),
		Optional: field.SetOf(field.Capacity, field.IfMissing),
		check:    checkNamedContainer,
		run:      (*Txn).createContainer,
	},
	{
		Name:     "update_container",
		Required: field.SetOf(field.Holder),
		Optional: field.SetOf(field.Capacity, field.Was),
		run:      ifUnchanged(EventUpdateContainer, (*Txn).updateContainer),
	},
	{
		Name:     "delete_container",
		Required: field.SetOf(field.Holder),
		check:    checkNamedContainer,
		run:      (*Txn).deleteContainer,
	},
	{
		Name:     "put_doc",
		Required: field.SetOf(field.Account, field.Name, field.Value),
		Optional: field.SetOf(field.Was),
		run:      ifUnchanged(EventPutDoc, (*Txn).putDoc),
	},
	{
		Name:     "delete_doc",
		Required: field.SetOf(field.Account, field.Name),
		Optional: field.SetOf(field.Was),
		run:      ifUnchanged(EventDeleteDoc, (*Txn).deleteDoc),
	},
	{
		Name:     "put_row",
		Required: field.SetOf(field.Table, field.Key, field.Value),
		Optional: field.SetOf(field.Owner, field.Was),
		run:      ifUnchanged(EventPutRow, (*Txn).restoreRow),
	},
	{
		Name:     "delete_row",
		Required: field.SetOf(field.Table, field.Key),
		Optional: field.SetOf(field.Was),
		run:      ifUnchanged(EventDeleteRow, (*Txn).deleteStoredRow),
	},
	{
		Name:     "claim_name",
		Required: field.SetOf(field.Account, field.Name),
		Optional: field.SetOf(field.Was),
		check:    checkClaimName,
		run:      ifUnchanged(EventClaimName, (*Txn).claimName),
	},
	{
		Name:     "freeze",
		Required: field.SetOf(field.Account),
		run:      (*Txn).exactFreeze,
	},
	{
		Name:     "unfreeze",
		Required: field.SetOf(field.Account),
		run:      setFrozen(EventUnfreeze),
	},
	{
		Name:     "set_timer",
		Required: field.SetOf(field.Name, field.Kind, field.Time),
		Optional: field.SetOf(field.Account, field.Key, field.Blob, field.Tries, field.Was),
		check:    checkExactTimer,
		run:      ifUnchanged(EventSetTimer, (*Txn).exactSetTimer),
	},
	{
		Name:     "end_timer",
		Required: field.SetOf(field.Name),
		Optional: field.SetOf(field.Account, field.Key, field.Was),
		run:      ifUnchanged(EventEndTimer, (*Txn).exactEndTimer),
	},
	{
		Name:     "advance_step",
		Required: field.SetOf(field.Name, field.Quantity),
		Optional: field.SetOf(field.Table, field.Key, field.Number, field.Was),
		run:      exactStep(EventAdvanceStep),
	},
	{
		Name:     "finish_step",
		Required: field.SetOf(field.Name),
		Optional: field.SetOf(field.Number, field.Was),
		run:      exactStep(EventFinishStep),
	},
	{
		Name:     "once",
		Required: field.SetOf(field.Key),
		run:      func(t *Txn, op *field.Record) error { return t.UseOnce(op.Text[field.Key]) },
	},
	{
		Name:     "revert",
		Required: field.SetOf(field.Value),
		check:    checkExactRevert,
		run:      (*Txn).exactRevert,
	},
	{
		Name:     "answer",
		Required: field.SetOf(field.Blob),
		check:    checkAnswer,
		run:      (*Txn).repeatAnswer,
	},
	{
		Name: "none",
		run:  func(*Txn, *field.Record) error { return nil },
	},
}

// absent is the fingerprint of something that is not there, such as an item's missing attrs or a missing document.
const absent = "none"

// fingerprint returns a short hash of a value, as the field "was" has it.
func fingerprint(value string) string {
	if value == "" {
		return absent
	}
	sum := sha256.Sum256(codec.Unview(value))
	return hex.EncodeToString(sum[:12])
}

// fingerprintTarget returns the fingerprint of what an event would replace, take or destroy, and a description of that
// thing for a message. Both are empty for a kind of event that adds to whatever is there.
func (w *World) fingerprintTarget(kind EventKind, f *field.Record) (sum, what string) {
	switch kind {
	case EventMoveItem, EventDestroyItem, EventUpdateItem:
		s, _, _ := w.item(f.Int[field.Item])
		return fingerprint(s.attrs), "item " + strconv.FormatInt(s.id, 10)
	case EventPutDoc, EventDeleteDoc:
		account, _ := w.holder(f.Text[field.Account])
		row, _ := w.tables[docTable].Get(docKey(nil, account.number, f.Text[field.Name]))
		_, value := decodeDoc(row)
		return fingerprint(codec.View(value)), "the document " + f.Text[field.Name] + " of " + account.name
	case EventPutRow, EventDeleteRow:
		table := f.Text[field.Table]
		key := f.Text[field.Key]
		return fingerprint(w.rowContent(table, key)), describeRow(table, key)
	case EventClaimName:
		account, _ := w.holder(f.Text[field.Account])
		name, _ := w.displayName(account.number)
		return fingerprint(name), "the name of " + account.name
	case EventUpdateContainer:
		h, _ := w.holder(f.Text[field.Holder])
		return fingerprint(strconv.FormatInt(h.capacity, 10)), "the capacity of " + h.name
	case EventSetTimer, EventEndTimer:
		timer, set := w.Timer(timerOf(f))
		if !set {
			return absent, "the timer " + timer.Name
		}
		return fingerprint(fmt.Sprint(timer.DueMicros, " ", timer.Data)), "the timer " + timer.Name
	case EventAdvanceStep, EventFinishStep:
		return w.fingerprintStep(f.Text[field.Name]), "the progress of the deploy step " + f.Text[field.Name]
	}
	return "", ""
}

// ifUnchanged wraps an op's rules. It refuses the op unless its target is as the original transaction found it.
func ifUnchanged(kind EventKind, run func(*Txn, *field.Record) error) func(*Txn, *field.Record) error {
	return func(t *Txn, op *field.Record) error {
		if err := t.findSubject(op); err != nil {
			return err
		}
		if kind == EventSetTimer || kind == EventEndTimer {
			if err := t.LoadTimers(op.Text[field.Account]); err != nil {
				return err
			}
		}
		if op.Text[field.Was] == "" {
			return run(t, op)
		}
		sum, what := t.fingerprintTarget(kind, op)
		if sum != op.Text[field.Was] {
			return t.refuse("version_mismatch", "%s is not as the original transaction found it", what)
		}
		return run(t, op)
	}
}

// findSubject refuses an op whose holder does not exist, or does not have the op's item.
func (t *Txn) findSubject(op *field.Record) error {
	holder := cmp.Or(op.Text[field.From], op.Text[field.Account], op.Text[field.Holder])
	if holder == "" {
		return nil // a row, or a timer that has no owner
	}
	h, err := t.findHolder(holder)
	if err != nil || !op.HasInt(field.Item) {
		return err
	}
	s, err := t.findItem(h, op.Int[field.Item])
	if err != nil {
		return err
	}
	if kind := t.catalog.Items[s.kind].Name; kind != op.Text[field.Kind] {
		return t.refuse("not_holder", "item %d is of the kind %s, not %s", s.id, kind, op.Text[field.Kind])
	}
	return nil
}
