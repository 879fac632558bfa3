package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/worlddb/worldd/world"
)

// DecodeJSON decodes text, and words any error for whoever wrote the JSON. If strict is set, a member with no matching
// field is an error.
func DecodeJSON(text string, into any, strict bool) (err error) {
	defer func() {
		if r := recover(); r != nil { // an UnmarshalJSON method of the game's has panicked
			err = fmt.Errorf("%v", r)
		}
	}()
	decoder := json.NewDecoder(strings.NewReader(text))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := cmp.Or(wrong.Field, "the whole")
		return fmt.Errorf("%s has the type %s, and was given this JSON: %s", field, wrong.Type.Kind(), wrong.Value)
	}
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

// CleanID returns the canonical form of an id or a name. An invalid one is refused, and is no fault of the game, since
// it may come from a player. The message calls it what.
func (inv *Invocation) CleanID(what, name string) string {
	id, err := world.CleanID(name)
	if err != nil {
		inv.Refuse("invalid_op", "%s: %v", what, err)
	}
	return id
}

// CheckKey returns key, or refuses it if it cannot be a row's key, a timer's key or a once key. The message calls it
// what.
func (inv *Invocation) CheckKey(what, key string, minBytes int) string {
	fits := len(key) >= minBytes && len(key) <= world.MaxKeyBytes
	if !fits || !utf8.ValidString(key) || strings.Contains(key, "\x00") {
		inv.Refuse("invalid_op", "%s is %d to %d bytes of UTF-8, with no NUL", what, minBytes, world.MaxKeyBytes)
	}
	return key
}

// CleanHolder returns the canonical form of a holder ("account" or "account/container"), and of its account.
func (inv *Invocation) CleanHolder(holder string) (_, account string) {
	account, container, isContainer := strings.Cut(holder, "/")
	account = inv.CleanID("the account", account)
	if isContainer {
		return account + "/" + inv.CleanID("the container", container), account
	}
	return account, account
}

// AllowedHolder returns the canonical form of a holder. It refuses a holder whose account the handler may not use.
func (inv *Invocation) AllowedHolder(holder string) string {
	holder, account := inv.CleanHolder(holder)
	inv.RequireAccess(account)
	return holder
}
