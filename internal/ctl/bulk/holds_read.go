package bulk

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/worlddb/worldd/world"
)

// holdPrefix begins the name under which an account's line has a hold's goods among its containers.
const holdPrefix = "hold/"

// hold is a hold that some entries are on. Their container is the hold's source.
type hold struct {
	name string
	// expires is zero if the file has no expiry, in which case the goods go back to their source.
	expires time.Time
	// stacks is how many stacks the hold has. Only the entry that makes the hold has it.
	stacks int64
}

// holdName returns the name of the hold that the entry is on, or "".
func (e *entry) holdName() string {
	if e.hold == nil {
		return ""
	}
	return e.hold.name
}

// place returns the entry's container as a spreadsheet has it: "bag", or "bag/hold/NAME" if it is on hold.
func (e *entry) place() string {
	if e.hold == nil {
		return e.container
	}
	return heldPlace(e.container, e.hold.name)
}

func heldPlace(source, name string) string {
	return strings.TrimPrefix(source+"/"+holdPrefix+name, "/")
}

// parsePlace undoes place. The hold is nil for an ordinary container.
func parsePlace(text string) (container string, h *hold, err error) {
	name, isHeld := strings.CutPrefix(text, holdPrefix)
	// A container may be named "hold" too, so look for a source first.
	if source, after, hasSource := strings.Cut(text, "/"+holdPrefix); hasSource {
		container, err = world.CleanID(source)
		name = after
	} else if !isHeld {
		container, err = world.CleanID(text)
		return container, nil, err
	}
	name, nameErr := world.CleanID(name)
	return container, &hold{name: name}, cmp.Or(err, nameErr)
}

// place reads the column "container".
func (r *rowReader) place() (string, *hold) {
	if !strings.Contains(r.cell("container"), holdPrefix) {
		return r.id("container"), nil
	}
	text, err := unprotect(r.cell("container"))
	r.fail("container", err)
	container, h, err := parsePlace(text)
	r.fail("container", err)
	return container, h
}

// holdTerms is an element of "holds" in an account's line.
type holdTerms struct {
	Hold      string    `json:"hold"`
	From      string    `json:"from"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (r *lineReader) holdTerms() (terms holdTerms) {
	r.fields(func(field string) {
		var err error
		switch field {
		case "hold":
			terms.Hold = r.id()
		case "from":
			terms.From, err = world.CleanHolder(r.Text())
		case "expires_at":
			terms.ExpiresAt, err = parseExpiry(r.Text())
		case "balances", "items":
			err = errors.New(`a hold's goods go into "containers", under "hold/NAME"`)
		default:
			err = errUnknownField
		}
		r.Fail(err)
	})
	if terms.Hold == "" || terms.From == "" || terms.ExpiresAt.IsZero() {
		r.Fail(errors.New(`a hold needs "hold", "from" and "expires_at"`))
	}
	return terms
}

// heldContainer reads the goods of a hold. They come from the account itself until applyTerms says otherwise.
func (r *lineReader) heldContainer(name string) {
	first := len(r.entries)
	r.fields(func(field string) { r.holdings("", field) })
	h := &hold{name: name}
	for i := first; i < len(r.entries); i++ {
		r.entries[i].hold = h
	}
}

// applyTerms gives the held entries of an account's line their source and expiry.
func (r *lineReader) applyTerms(account string, list []holdTerms) error {
	if len(list) == 0 {
		return nil
	}
	held := map[string][]*entry{}
	for i := range r.entries {
		if e := &r.entries[i]; e.hold != nil {
			held[e.hold.name] = append(held[e.hold.name], e)
		}
	}
	for _, terms := range list {
		owner, source, _ := strings.Cut(terms.From, "/")
		goods := held[terms.Hold]
		switch {
		case owner != account:
			return fmt.Errorf("holds: the hold %s is from %s, which is not of this account", terms.Hold, terms.From)
		case len(goods) == 0:
			return fmt.Errorf(`holds: the hold %s has no goods: give them in "containers", under "hold/%[1]s"`, terms.Hold)
		case !goods[0].hold.expires.IsZero():
			return fmt.Errorf("holds: the hold %s is given twice", terms.Hold)
		}
		for _, e := range goods {
			e.container = source
			e.hold.expires = terms.ExpiresAt
		}
	}
	return nil
}

func parseExpiry(text string) (time.Time, error) {
	expires, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return expires, fmt.Errorf("%.40q is not a time in RFC 3339, such as 2027-01-05T14:30:00Z", text)
	}
	return expires, nil
}
