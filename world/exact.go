package world

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/world/field"
)

// An exact request repeats a transaction that a restore left out. Each of its ops stands for an event, and makes
// that event again or is refused: it names items by id, makes them under their old ids, and says in "was" what
// it expects to replace. The fields are spelled as in the feed.

// Limits on an exact request. They are above those of others, since one op of the original can be many events.
const (
	MaxExactOps   = 60_000
	MaxExactBytes = 8 << 20
	// MaxHeldBytes bounds the words that say why a line was held back.
	MaxHeldBytes = 1000
)

var exactOps = []OpSpec{
	{"transfer", field.SetOf(field.From, field.To, field.Currency, field.Amount), 0, checkTransfer, moveMoney(EventTransfer)},
	{"mint", field.SetOf(field.To, field.Currency, field.Amount), 0, nil, moveMoney(EventMint)},
	{"burn", field.SetOf(field.From, field.Currency, field.Amount), 0, nil, moveMoney(EventBurn)},
	{"create_item", field.SetOf(field.To, field.Kind, field.Item, field.Quantity), field.SetOf(field.Attrs, field.Slot, field.TopUp, field.Number), checkExactCreate, (*Txn).exactCreateItem},
	{"move_item", field.SetOf(field.From, field.To, field.Kind, field.Item, field.Quantity), field.SetOf(field.Slot, field.Onto, field.NewItem, field.Was), checkExactMove, ifUnchanged(EventMoveItem, (*Txn).exactMoveItem)},
	{"destroy_item", field.SetOf(field.From, field.Kind, field.Item, field.Quantity), field.SetOf(field.Was), checkExactItem, ifUnchanged(EventDestroyItem, (*Txn).destroyItem)},
	{"update_item", field.SetOf(field.From, field.Kind, field.Item, field.Quantity, field.Attrs), field.SetOf(field.Was), checkExactItem, ifUnchanged(EventUpdateItem, (*Txn).exactUpdateItem)},
	{"create_account", field.SetOf(field.Account), field.SetOf(field.System, field.IfMissing), nil, (*Txn).createAccount},
	{"delete_account", field.SetOf(field.Account), field.SetOf(field.UpTo), nil, (*Txn).exactDeleteAccount},
	{"create_container", field.SetOf(field.Holder), field.SetOf(field.Capacity, field.IfMissing), checkNamedContainer, (*Txn).createContainer},
	{"update_container", field.SetOf(field.Holder), field.SetOf(field.Capacity, field.Was), nil, ifUnchanged(EventUpdateContainer, (*Txn).updateContainer)},
	{"delete_container", field.SetOf(field.Holder), 0, checkNamedContainer, (*Txn).deleteContainer},
	{"put_doc", field.SetOf(field.Account, field.Name, field.Value), field.SetOf(field.Was), nil, ifUnchanged(EventPutDoc, (*Txn).putDoc)},
	{"delete_doc", field.SetOf(field.Account, field.Name), field.SetOf(field.Was), nil, ifUnchanged(EventDeleteDoc, (*Txn).deleteDoc)},
	{"claim_name", field.SetOf(field.Account, field.Name), field.SetOf(field.Was), checkClaimName, ifUnchanged(EventClaimName, (*Txn).claimName)},
	{"freeze", field.SetOf(field.Account), 0, nil, (*Txn).exactFreeze},
	{"unfreeze", field.SetOf(field.Account), 0, nil, setFrozen(EventUnfreeze)},
	{"set_timer", field.SetOf(field.Name, field.Kind, field.Time), field.SetOf(field.Account, field.Key, field.Blob, field.Tries, field.Was), checkExactTimer, ifUnchanged(EventSetTimer, (*Txn).exactSetTimer)},
	{"end_timer", field.SetOf(field.Name), field.SetOf(field.Account, field.Key, field.Was), nil, ifUnchanged(EventEndTimer, (*Txn).exactEndTimer)},
	{"once", field.SetOf(field.Key), 0, nil, func(t *Txn, op *field.Record) error { return t.Once(op.Text[field.Key]) }},
	{"revert", field.SetOf(field.Value), 0, checkExactRevert, (*Txn).exactRevert},
	{"answer", field.SetOf(field.Blob), 0, checkAnswer, (*Txn).repeatAnswer},
	{"none", 0, 0, nil, func(*Txn, *field.Record) error { return nil }},
}

// absent is the "was" of something that is not there: an item with no attrs, or a document that does not exist.
const absent = "none"

func fingerprint(value string) string {
	if value == "" {
		return absent
	}
	sum := sha256.Sum256(codec.Unview(value))
	return hex.EncodeToString(sum[:12])
}

// fingerprintTarget returns the fingerprint of what an event would replace, take or destroy, and words for that thing.
// It is empty for a kind of event that adds to whatever is there.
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
	}
	return "", ""
}

// ifUnchanged runs an op only if it meets what the original met.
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

// findSubject refuses an op whose holder is missing, or does not have its item.
func (t *Txn) findSubject(op *field.Record) error {
	holder := cmp.Or(op.Text[field.From], op.Text[field.Account], op.Text[field.Holder])
	if holder == "" {
		return nil // a timer that is nobody's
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

// exactDeleteAccount takes nothing with it, since the ops before it name all that the original destroyed.
// With up_to it erases the account whatever it holds, and takes the id even if the world never had the account.
func (t *Txn) exactDeleteAccount(op *field.Record) error {
	id := op.Text[field.Account]
	deleted, err := t.isDeleted(id)
	if deleted || err != nil {
		return err
	}
	if op.HasInt(field.UpTo) {
		creation := *op
		creation.SetInt(field.IfMissing, 1)
		err = t.createAccount(&creation)
	} else {
		err = t.requireEmpty(id)
	}
	if err != nil {
		return err
	}
	if err := t.forceLeave(op); err != nil || t.isUnburied(id) {
		return err // a hook can delete the account
	}
	return t.deleteAccount(op)
}

func (t *Txn) requireEmpty(id string) error {
	account, err := t.findHolder(id)
	if err != nil {
		return err
	}
	empty := account.isEmpty()
	t.eachContainer(id, func(h holderRow) bool {
		empty = empty && h.isEmpty()
		return empty
	})
	if !empty {
		return t.refuse("not_empty", "%s holds items or currency that the original deletion did not destroy", id)
	}
	return nil
}

// exactFreeze also ends the account's session, which a restore may have brought back.
func (t *Txn) exactFreeze(op *field.Record) error {
	if err := setFrozen(EventFreeze)(t, op); err != nil {
		return err
	}
	return t.forceLeave(op)
}

// forceLeave takes the account's player out of the world, if it is in.
func (t *Txn) forceLeave(op *field.Record) error {
	player, online := t.Player(op.Text[field.Account])
	if !online {
		return nil
	}
	if t.game != nil {
		return t.leave(op)
	}
	// A restore tries its lines on a world that runs no game.
	entity, _ := t.Entity(player.Entity)
	return t.Exit(op.Text[field.Account], strings.Clone(entity.Zone), &Body{})
}

func timerOf(f *field.Record) TimerID {
	return TimerID{f.Text[field.Account], f.Text[field.Name], f.Text[field.Key]}
}

// typeSum identifies a stored type by its declaration, since two timelines can give one id to different types.
func (w *World) typeSum(id int64) string {
	declaration, _ := w.tables[typeTable].Get(numberKey(nil, id))
	return fingerprint(codec.View(declaration))
}

func checkExactTimer(op *field.Record) error {
	if len(op.Text[field.Blob]) > MaxAttrsBytes {
		return fmt.Errorf("blob is at most %d bytes", MaxAttrsBytes)
	}
	return nil
}

func (t *Txn) exactSetTimer(op *field.Record) error {
	for id := t.tables[typeTable].Len(); id > 0; id-- {
		t.work++
		if t.typeSum(id) == op.Text[field.Kind] {
			return t.SetTimer(Timer{TimerID: timerOf(op), DueMicros: op.Int[field.Time], Tries: op.Int[field.Tries], Type: id, Data: op.Text[field.Blob]})
		}
	}
	return t.refuse("unknown_kind", "the game that set the timer %s has not run on this world: serve it first", op.Text[field.Name])
}

func (t *Txn) exactEndTimer(op *field.Record) error {
	if _, set := t.Timer(timerOf(op)); !set {
		return nil
	}
	return t.EndTimer(timerOf(op))
}

// checkNewIDs refuses a request that gives one id to two new items.
// The marks of the ids that a transaction uses count only once it has finished.
func checkNewIDs(list []Op) error {
	var made []idRange
	for i := range list {
		o := &list[i]
		if o.HasInt(field.NewItem) {
			made = append(made, idRange{o.Int[field.NewItem], o.Int[field.NewItem]})
		} else if o.Spec.Name == "create_item" && !o.HasInt(field.TopUp) {
			made = append(made, newIDs(&o.Record))
		}
	}
	slices.SortFunc(made, func(a, b idRange) int { return cmp.Compare(a.first, b.first) })
	for i := 1; i < len(made); i++ {
		if made[i].first <= made[i-1].last {
			return errors.New("two ops make the item " + strconv.FormatInt(made[i].first, 10))
		}
	}
	return nil
}
