package history

import (
	"encoding/json"
	"errors"
	"maps"
	"strconv"

	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// Amount is an amount of money. It is marshalled as a JSON string.
type Amount int64

// MarshalText implements encoding.TextMarshaler.
func (a Amount) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(a), 10), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Amount) UnmarshalText(text []byte) error {
	n, err := strconv.ParseInt(string(text), 10, 64)
	*a = Amount(n)
	return err
}

// Item is a stack, in the format of the API.
type Item struct {
	ID       int64           `json:"id,string"`
	Kind     string          `json:"kind"`
	Quantity int64           `json:"quantity,string"`
	Attrs    json.RawMessage `json:"attrs"`
	Slot     string          `json:"slot"`
	Version  int64           `json:"version,string,omitempty"`
	Holder   string          `json:"holder,omitempty"`
}

// Container is an account's default container or one of its named containers.
type Container struct {
	Balances map[string]Amount `json:"balances"`
	Items    []Item            `json:"items"`
	Capacity *int64            `json:"capacity,string"`
}

// Doc is one of an account's documents.
type Doc struct {
	Version int64           `json:"version,string"`
	Value   json.RawMessage `json:"value"`
}

// Account is an account, in the format of the API.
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

// Holder returns the container of a holder, which must be this account or belong to it. It returns nil if there is no
// such container.
func (a *Account) Holder(holder string) *Container {
	if holder == a.ID {
		return &a.Container
	}
	return a.Containers[a.containerName(holder)]
}

// containerName returns the part of a holder that follows the account's id and the slash.
func (a *Account) containerName(holder string) string { return holder[len(a.ID)+1:] }

// Holders returns all the account's containers, including the default one, by holder.
func (a *Account) Holders() map[string]*Container {
	all := map[string]*Container{a.ID: &a.Container}
	for name, c := range a.Containers {
		all[a.ID+"/"+name] = c
	}
	return all
}

// Account returns the parts of an account that a view selects, as they are now. It returns nil if the account does
// not exist.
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
			whole.addPage(page)
		}
		return s.Meter.Add(len(text) + entries*EntryBytes)
	})
	if errors.Is(err, world.ErrNotFound) {
		return nil, nil
	}
	return whole, err
}

// addPage merges the next page of an account into the pages read so far.
func (a *Account) addPage(page *Account) {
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

// Item returns a stack as it is now, or nil if it does not exist.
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
