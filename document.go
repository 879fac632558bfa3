package worldd

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/worlddb/worldd/internal/game/document"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/world"
)

// MaxDocNames is the most names that one call of [Tx.DocNames] returns.
const MaxDocNames = 1000

// Document is a kind of data that accounts can have, such as a quest log. It is the JSON document of that name, which
// services write with [PutDoc], seen as a T. A handler can use only the documents of the accounts that it may use: see
// [Tx.Allow].
type Document[T any] struct {
	name  string
	kind  *document.Type
	rules *sim.Rules
}

// NewDocument declares a document. T is encoded as by encoding/json, and a document is at most 256 KiB.
//
// A later release of the game may add, drop, reorder and widen fields; for any other change, see [UpgradeDocument].
// What T has no field for stays in the document, whether a service or another release put it there.
func NewDocument[T any](g *Game, name string) Document[T] {
	g.rules().AddDocument(name)
	var zero T
	if _, err := json.Marshal(&zero); errors.As(err, new(*json.UnsupportedTypeError)) {
		sim.Misdeclared("the document %q: a %s cannot be stored: %v", name, reflect.TypeFor[T](), err)
	}
	return Document[T]{name: name, kind: document.NewType(reflect.TypeFor[T]()), rules: g.rules()}
}

// UpgradeDocument declares how to read the documents that were stored at the version from, when their type was Old.
// It is to documents what [Upgrade] is to components, and T must be a struct.
//
// From version 2 on, a document has its version in the member "@version". A document without that member is at
// version 1, so a service that writes the new form must write that member too.
func UpgradeDocument[Old, T any](d Document[T], from int, convert func(Old) T) {
	d.rules.CheckNotInUse()
	apply := func(old, into any) { *into.(*T) = convert(*old.(*Old)) }
	if err := d.kind.AddUpgrade(from, reflect.TypeFor[Old](), apply); err != nil {
		sim.Misdeclared("the document %q: %v", d.name, err)
	}
}

// Name returns the name that the document has in an account.
func (d Document[T]) Name() string { return d.name }

// For returns the document "NAME.KEY", which has the same type and upgrades. Use it when an account has many documents
// of one kind, such as one for each quest.
func (d Document[T]) For(key string) Document[T] {
	d.name += "." + key
	return d
}

// Get returns a copy of an account's value, and whether the account has the document. It panics if the document does
// not fit T, or is of a version that this release has no upgrade from.
func (d Document[T]) Get(tx *Tx, account string) (value T, has bool) {
	stored := tx.core().StoredDoc(account, d.name)
	if stored == nil {
		return value, false
	}
	d.panicOn(d.kind.Read(stored, &value), account)
	return value, true
}

// Set gives an account a value, and keeps the members of the stored document that T does not know. Setting the value
// that it already has writes nothing. Set panics where [Document.Get] would, so it never overwrites what it cannot
// read.
//
// An element of a list keeps its unknown members wherever it moves to. Replacing such an element would lose them,
// so that fails the handler. To change entries that others add members to, keep them in a map.
func (d Document[T]) Set(tx *Tx, account string, value T) {
	d.panicOn(tx.core().WriteDoc(account, d.name, d.kind, &value), account)
}

// Delete deletes an account's document, if it has one.
func (d Document[T]) Delete(tx *Tx, account string) { tx.Do(DeleteDoc{Account: account, Name: d.name}) }

func (d Document[T]) panicOn(err error, account string) {
	if err != nil {
		panic(fmt.Sprintf("worldd: the document %s of %s: %v", d.name, account, err))
	}
}

// DocNames returns a page of the names of an account's documents that begin with prefix, in the order of their bytes.
// The page has up to limit names, and a limit that is not from 1 to [MaxDocNames] is refused as "invalid_query".
//
// For the first page, after is "". Unless next is "", there are more names: pass it as after to get them.
func (tx *Tx) DocNames(account, prefix, after string, limit int) (names []string, next string) {
	owner := tx.allowedHolder(tx.cleanID("the account", account))
	if limit < 1 || limit > MaxDocNames {
		tx.core().Refuse("invalid_query", "a page has 1 to %d names of documents, not %d", MaxDocNames, limit)
	}
	if prefix != "" {
		prefix = tx.cleanID("the prefix", prefix)
	}

	err := tx.core().Txn().EachDoc(owner, max(prefix, after), func(doc world.Doc) bool {
		name := doc.Name
		switch {
		case !strings.HasPrefix(name, prefix):
			return false
		case name == after:
			return true
		case len(names) == limit:
			next = names[limit-1]
			return false
		}
		names = append(names, strings.Clone(name))
		return true
	})
	tx.core().Must(err)
	return names, next
}
