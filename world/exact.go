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

var exactOps = []opSpec{
	{"transfer", setOf(fFrom, fTo, fCurrency, fAmount), 0, checkTransfer, moveMoney(evTransfer)},
	{"mint", setOf(fTo, fCurrency, fAmount), 0, nil, moveMoney(evMint)},
	{"burn", setOf(fFrom, fCurrency, fAmount), 0, nil, moveMoney(evBurn)},
	{"create_item", setOf(fTo, fKind, fItem, fQuantity), setOf(fAttrs, fSlot, fTopUp, fNumber), checkExactCreate, (*Txn).exactCreateItem},
	{"move_item", setOf(fFrom, fTo, fKind, fItem, fQuantity), setOf(fSlot, fOnto, fNewItem, fWas), checkExactMove, guarded(evMoveItem, (*Txn).exactMoveItem)},
	{"destroy_item", setOf(fFrom, fKind, fItem, fQuantity), setOf(fWas), checkExactItem, guarded(evDestroyItem, (*Txn).destroyItem)},
	{"update_item", setOf(fFrom, fKind, fItem, fQuantity, fAttrs), setOf(fWas), checkExactItem, guarded(evUpdateItem, (*Txn).exactUpdateItem)},
	{"create_account", setOf(fAccount), setOf(fSystem, fIfMissing), nil, (*Txn).createAccount},
	{"delete_account", setOf(fAccount), setOf(fUpTo), nil, (*Txn).exactDeleteAccount},
	{"create_container", setOf(fHolder), setOf(fCapacity, fIfMissing), checkNamedContainer, (*Txn).createContainer},
	{"update_container", setOf(fHolder), setOf(fCapacity, fWas), nil, guarded(evUpdateContainer, (*Txn).updateContainer)},
	{"delete_container", setOf(fHolder), 0, checkNamedContainer, (*Txn).deleteContainer},
	{"put_doc", setOf(fAccount, fName, fValue), setOf(fWas), nil, guarded(evPutDoc, (*Txn).putDoc)},
	{"delete_doc", setOf(fAccount, fName), setOf(fWas), nil, guarded(evDeleteDoc, (*Txn).deleteDoc)},
	{"claim_name", setOf(fAccount, fName), setOf(fWas), checkClaimName, guarded(evClaimName, (*Txn).claimName)},
	{"freeze", setOf(fAccount), 0, nil, (*Txn).exactFreeze},
	{"unfreeze", setOf(fAccount), 0, nil, setFrozen(evUnfreeze)},
	{"set_timer", setOf(fName, fKind, fTime), setOf(fAccount, fKey, fBlob, fTries, fWas), checkExactTimer, guarded(evSetTimer, (*Txn).exactSetTimer)},
	{"end_timer", setOf(fName), setOf(fAccount, fKey, fWas), nil, guarded(evEndTimer, (*Txn).exactEndTimer)},
	{"once", setOf(fKey), 0, nil, func(t *Txn, op *fields) error { return t.Once(op.text[fKey]) }},
	{"revert", setOf(fValue), 0, checkExactRevert, (*Txn).exactRevert},
	{"answer", setOf(fBlob), 0, checkAnswer, (*Txn).giveAnswer},
	{"none", 0, 0, nil, func(*Txn, *fields) error { return nil }},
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

// was returns the fingerprint of what an event would replace, take or destroy, and words for that thing.
// It is empty for a kind of event that adds to whatever is there.
func (w *World) was(kind eventKind, f *fields) (sum, what string) {
	switch kind {
	case evMoveItem, evDestroyItem, evUpdateItem:
		s, _, _ := w.item(f.num[fItem])
		return fingerprint(s.attrs), "item " + strconv.FormatInt(s.id, 10)
	case evPutDoc, evDeleteDoc:
		account, _ := w.holder(f.text[fAccount])
		row, _ := w.tables[docTable].Get(docKey(nil, account.number, f.text[fName]))
		_, value := decodeDoc(row)
		return fingerprint(codec.View(value)), "the document " + f.text[fName] + " of " + account.name
	case evClaimName:
		account, _ := w.holder(f.text[fAccount])
		name, _ := w.displayName(account.number)
		return fingerprint(name), "the name of " + account.name
	case evUpdateContainer:
		h, _ := w.holder(f.text[fHolder])
		return fingerprint(strconv.FormatInt(h.capacity, 10)), "the capacity of " + h.name
	case evSetTimer, evEndTimer:
		timer, set := w.Timer(timerOf(f))
		if !set {
			return absent, "the timer " + timer.Name
		}
		return fingerprint(fmt.Sprint(timer.DueMicros, " ", timer.Data)), "the timer " + timer.Name
	}
	return "", ""
}

// guarded runs an op only if it meets what the original met.
func guarded(kind eventKind, run func(*Txn, *fields) error) func(*Txn, *fields) error {
	return func(t *Txn, op *fields) error {
		if err := t.findSubject(op); err != nil {
			return err
		}
		if kind == evSetTimer || kind == evEndTimer {
			if err := t.LoadTimers(op.text[fAccount]); err != nil {
				return err
			}
		}
		if op.text[fWas] == "" {
			return run(t, op)
		}
		sum, what := t.was(kind, op)
		if sum != op.text[fWas] {
			return t.refuse("version_mismatch", "%s is not as the original transaction found it", what)
		}
		return run(t, op)
	}
}

// findSubject refuses an op whose holder is missing, or does not have its item.
func (t *Txn) findSubject(op *fields) error {
	holder := cmp.Or(op.text[fFrom], op.text[fAccount], op.text[fHolder])
	if holder == "" {
		return nil // a timer that is nobody's
	}
	h, err := t.find(holder)
	if err != nil || !op.hasNum(fItem) {
		return err
	}
	s, err := t.held(h, op.num[fItem])
	if err != nil {
		return err
	}
	if kind := t.catalog.Items[s.kind].Name; kind != op.text[fKind] {
		return t.refuse("not_holder", "item %d is of the kind %s, not %s", s.id, kind, op.text[fKind])
	}
	return nil
}

// exactDeleteAccount takes nothing with it, since the ops before it name all that the original destroyed.
// With up_to it erases the account whatever it holds, and takes the id even if the world never had the account.
func (t *Txn) exactDeleteAccount(op *fields) error {
	id := op.text[fAccount]
	deleted, err := t.isDeleted(id)
	if deleted || err != nil {
		return err
	}
	if op.hasNum(fUpTo) {
		creation := *op
		creation.setNum(fIfMissing, 1)
		err = t.createAccount(&creation)
	} else {
		err = t.requireEmpty(id)
	}
	if err != nil {
		return err
	}
	if err := t.putOut(op); err != nil || t.isUnburied(id) {
		return err // a hook can delete the account
	}
	return t.deleteAccount(op)
}

func (t *Txn) requireEmpty(id string) error {
	account, err := t.find(id)
	if err != nil {
		return err
	}
	empty := account.empty()
	t.eachContainer(id, func(h holderRow) bool {
		empty = empty && h.empty()
		return empty
	})
	if !empty {
		return t.refuse("not_empty", "%s holds items or currency that the original deletion did not destroy", id)
	}
	return nil
}

// exactFreeze also ends the account's session, which a restore may have brought back.
func (t *Txn) exactFreeze(op *fields) error {
	if err := setFrozen(evFreeze)(t, op); err != nil {
		return err
	}
	return t.putOut(op)
}

// putOut takes the account's player out of the world, if it is in.
func (t *Txn) putOut(op *fields) error {
	player, online := t.Player(op.text[fAccount])
	if !online {
		return nil
	}
	if t.game != nil {
		return t.leave(op)
	}
	// A restore tries its lines on a world that runs no game.
	entity, _ := t.Entity(player.Entity)
	return t.Exit(op.text[fAccount], strings.Clone(entity.Zone), &Body{})
}

func timerOf(f *fields) TimerID { return TimerID{f.text[fAccount], f.text[fName], f.text[fKey]} }

// typeSum identifies a stored type by its declaration, since two timelines can give one id to different types.
func (w *World) typeSum(id int64) string {
	declaration, _ := w.tables[typeTable].Get(numberKey(nil, id))
	return fingerprint(codec.View(declaration))
}

func checkExactTimer(op *fields) error {
	if len(op.text[fBlob]) > MaxAttrsBytes {
		return fmt.Errorf("blob is at most %d bytes", MaxAttrsBytes)
	}
	return nil
}

func (t *Txn) exactSetTimer(op *fields) error {
	for id := t.tables[typeTable].Len(); id > 0; id-- {
		t.work++
		if t.typeSum(id) == op.text[fKind] {
			return t.SetTimer(Timer{TimerID: timerOf(op), DueMicros: op.num[fTime], Tries: op.num[fTries], Type: id, Data: op.text[fBlob]})
		}
	}
	return t.refuse("unknown_kind", "the game that set the timer %s has not run on this world: serve it first", op.text[fName])
}

func (t *Txn) exactEndTimer(op *fields) error {
	if _, set := t.Timer(timerOf(op)); !set {
		return nil
	}
	return t.EndTimer(timerOf(op))
}

// checkNewIDs refuses a request that gives one id to two new items.
// The marks of the ids that a transaction uses count only once it has finished.
func checkNewIDs(list []op) error {
	var made []idRange
	for i := range list {
		o := &list[i]
		if o.hasNum(fNewItem) {
			made = append(made, idRange{o.num[fNewItem], o.num[fNewItem]})
		} else if ops[o.kind].name == "create_item" && !o.hasNum(fTopUp) {
			made = append(made, newIDs(&o.fields))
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
