package sim

import (
	"errors"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/document"
	"github.com/worlddb/worldd/world"
)

// StoredDoc returns the JSON of an account's document, or nil if there is none. It is stale after the next write.
func (inv *Invocation) StoredDoc(account, name string) []byte {
	owner := inv.AllowedHolder(inv.CleanID("the account", account))
	version, text, err := inv.Txn().Doc(owner, inv.CleanID("the document", name))
	inv.Must(err)
	if version == 0 {
		return nil
	}
	return text
}

// WriteDoc gives a typed document the value that pointer points to, unless it has that value already. It returns an
// error if what is stored does not fit the type.
func (inv *Invocation) WriteDoc(account, name string, kind *document.Type, pointer any) error {
	stored := inv.StoredDoc(account, name)
	text, err := kind.Write(stored, pointer)
	if errors.Is(err, document.ErrReserved) { // the key of a map may come from a player
		inv.Refuse("invalid_op", "the document %s: %v", name, err)
	}
	if err != nil {
		return err
	}
	scan := jsonscan.New(string(text))
	canonical := scan.Canonical(world.MaxDocBytes)
	if scan.Err() != nil || canonical != string(stored) { // the op refuses whatever the scanner has
		op := jsonscan.TextMember([]byte(`{"op":"put_doc"`), "account", account)
		op = jsonscan.Name(jsonscan.TextMember(op, "name", name), "value")
		inv.Do(string(op) + string(text) + "}")
	}
	return nil
}
