package history

import (
	"encoding/json"
	"errors"
	"maps"
	"strconv"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// Amount is spelled as a string.
type Amount int64

// MarshalText implements encoding.TextMarshaler.
func (a Amount) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(a), 10), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Amount) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 64)
	*a = Amount(n)
	return err
}

// Item is a stack.
type Item struct {
	ID       int64           `json:"id,string"`
	Kind     string          `json:"kind"`
	Quantity int64           `json:"quantity,string"`
	Attrs    json.RawMessage `json:"attrs"`
	Slot     string          `json:"slot"`
	Version  int64           `json:"version,string,omitempty"`
	Holder   string          `json:"holder,omitempty"`
}

// Container is an account's default one, or one with a name.
type Container struct {
	Balances map[string]Amount `json:"balances"`
	Items    []Item            `json:"items"`
	Capacity *int64            `json:"capacity,string"`
}

// Doc is a document.
type Doc struct {
	Version int64           `json:"version,string"`
	Value   json.RawMessage `json:"value"`
}

// Account is one as the API gives it.
type Account struct {
	Seq      uint64 `json:"seq,string"`
	ID       string `json:"account"`
	Revision uint64 `json:"revision,string"`
	Name     string `json:"name"`
	System   bool   `json:"system"`
	Frozen   bool   `json:"frozen"`
	Container
	Containers map[string]*Container `json:"containers"`
	Docs       map[string]Doc        `json:"docs"`
}

// Holder returns nil for a container that the account lacks.
func (a *Account) Holder(holder string) *Container {
	if holder == a.ID {
		return &a.Container
	}
	return a.Containers[holder[len(a.ID)+1:]]
}

// Holders returns all its containers, by holder.
func (a *Account) Holders() map[string]*Container {
	all := map[string]*Container{a.ID: &a.Container}
	for name, c := range a.Containers {
		all[a.ID+"/"+name] = c
	}
	return all
}

// Account returns the parts of one that a view has, as they are now, or nil.
func (s *Source) Account(id string, view reply.AccountView) (*Account, error) {
	var whole *Account
	err := s.ReadAccount(id, view, func(text []byte) error {
		page := new(Account)
		if err := json.Unmarshal(text, page); err != nil {
			return err
		}
		entries := len(page.Items) + len(page.Docs)
		for _, c := range page.Containers {
			entries += 1 + len(c.Items)
		}
		if whole == nil {
			whole = page
		} else {
			whole.extend(page)
		}
		return s.Meter.Add(len(text) + entries*EntryBytes)
	})
	if errors.Is(err, world.ErrNotFound) {
		return nil, nil
	}
	return whole, err
}

// extend adds the next page.
func (a *Account) extend(page *Account) {
	a.Items = append(a.Items, page.Items...)
	for name, c := range page.Containers {
		if begun := a.Containers[name]; begun != nil {
			begun.Items = append(begun.Items, c.Items...)
		} else {
			a.Containers[name] = c
		}
	}
	maps.Copy(a.Docs, page.Docs)
}

// Item returns one as it is now, or nil.
func (s *Source) Item(id int64) (*Item, error) {
	text, err := s.ReadItem(id)
	if errors.Is(err, world.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	item := new(Item)
	return item, json.Unmarshal(text, item)
}
