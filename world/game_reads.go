package world

import (
	"cmp"
	"slices"
)

// The methods here read the ledger for a handler. Each gives the refusal of an op on the same thing, or *Asleep.

// Profile is what an account says of itself.
type Profile struct {
	Name           string
	System, Frozen bool
}

// Profile reads an account.
func (t *Txn) Profile(account string) (Profile, error) {
	h, err := t.findHolder(AccountOf(account))
	name, _ := t.displayName(h.number)
	return Profile{name, h.flags&flagSystem != 0, h.flags&flagFrozen != 0}, err
}

// Exists reports whether a holder does. Only for a container does it need the account awake.
func (t *Txn) Exists(holder string) (bool, error) {
	if !isContainer(holder) && !t.IsAwake(holder) {
		return t.isAsleep(holder)
	}
	_, err := t.findHolder(holder)
	if _, refused := err.(*Refusal); refused { //nolint:errorlint // find wraps nothing
		return false, nil
	}
	return err == nil, err
}

// AccountByName returns the account that has a display name, or "".
func (t *Txn) AccountByName(name string) (string, error) {
	account, err := t.getCold(t.cold, coldName, foldName(name))
	return string(account), err
}

// Balance reads what a holder has of a currency.
func (t *Txn) Balance(holder, currency string) (int64, error) {
	h, err := t.findHolder(holder)
	index, unknown := t.findCurrency(currency)
	return h.balance(index), cmp.Or(err, unknown)
}

// Balances returns those of a holder that are not 0.
func (t *Txn) Balances(holder string) (map[string]int64, error) {
	h, err := t.findHolder(holder)
	all := map[string]int64{}
	for _, c := range t.catalog.Currencies {
		if index, _ := t.findCurrency(c.Name); h.balance(index) != 0 {
			all[c.Name] = h.balance(index)
		}
	}
	return all, err
}

// Stack is an item.
type Stack struct {
	ID, Quantity, Version int64
	Kind, Slot, Attrs     string
}

// Stacks returns a holder's items, by id.
func (t *Txn) Stacks(holder string) (stacks []Stack, err error) {
	h, err := t.findHolder(holder)
	if err != nil {
		return nil, err
	}
	if t.stacksScanned+int(h.stacks) > t.bounds.stacks {
		return nil, t.overScanned()
	}
	t.stacksScanned += int(h.stacks)
	t.scan(stackTable, numberKey(nil, h.number), func(key, value []byte) bool {
		stacks = append(stacks, t.exportStack(decodeStack(key, value).detach()))
		return true
	})
	slices.SortFunc(stacks, func(a, b Stack) int { return cmp.Compare(a.ID, b.ID) })
	return stacks, nil
}

// Count reads how many items of a kind a holder has.
func (t *Txn) Count(holder, kind string) (total int64, err error) {
	h, err := t.findHolder(holder)
	index, unknown := t.findKind(kind)
	err = cmp.Or(err, unknown)
	if err == nil {
		err = t.scanKind(h, index, func(s stack) bool {
			total += s.quantity
			return true
		})
	}
	return total, err
}

// Doc reads a document. Its version is 0 if there is none, and its value is stale after the next write.
func (t *Txn) Doc(account, name string) (version int64, value []byte, err error) {
	h, err := t.findHolder(account)
	row, _ := t.tables[docTable].Get(docKey(nil, h.number, name))
	version, value = decodeDoc(row)
	return version, value, err
}
