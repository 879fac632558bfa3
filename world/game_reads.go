package world

import (
	"cmp"
	"slices"
)

// A handler reads the ledger through the methods in this file. If what it names does not exist, a method returns the
// refusal that an op would get. If the account is hibernated, it returns *Asleep.

// Profile is an account's display name and flags.
type Profile struct {
	Name           string
	System, Frozen bool
}

// Profile returns an account's display name and flags.
func (t *Txn) Profile(account string) (Profile, error) {
	h, err := t.findHolder(AccountOf(account))
	name, _ := t.displayName(h.number)
	return Profile{Name: name, System: h.flags&flagSystem != 0, Frozen: h.flags&flagFrozen != 0}, err
}

// Exists reports whether a holder exists. It needs the account to be awake only if the holder is a container.
func (t *Txn) Exists(holder string) (bool, error) {
	t.dependOnAccount(holder)
	if !isContainer(holder) && !t.IsAwake(holder) {
		return t.isAsleep(holder)
	}
	_, err := t.findHolder(holder)
	if _, refused := err.(*Refusal); refused { //nolint:errorlint // findHolder wraps nothing
		return false, nil
	}
	return err == nil, err
}

// AccountByName returns the account that has a display name, or "".
func (t *Txn) AccountByName(name string) (string, error) {
	t.dependOnPrefix(nameTable, nil) // the index is cold, and changes only together with this table
	account, err := t.getCold(t.cold, coldName, foldName(name))
	return string(account), err
}

// FindHolder returns an account or a container.
func (t *Txn) FindHolder(holder string) (Holder, error) {
	h, err := t.findHolder(holder)
	return Holder{t.World, h}, err
}

// Balance returns how much of a currency a holder has.
func (t *Txn) Balance(holder, currency string) (int64, error) {
	h, err := t.findHolder(holder)
	index, unknown := t.findCurrency(currency)
	return h.balance(index), cmp.Or(err, unknown)
}

// Balances returns a holder's balances that are not zero, by currency.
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

// Stack is a quantity of one kind of item, under one item id. Attrs is a canonical JSON object.
type Stack struct {
	ID, Quantity, Version int64
	Kind, Slot, Attrs     string
}

// Stacks returns copies of a holder's stacks, in the order of their ids.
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

// Count returns how many items of a kind a holder has, in all of its stacks.
func (t *Txn) Count(holder, kind string) (total int64, err error) {
	h, err := t.findHolder(holder)
	if err != nil {
		return 0, err
	}
	index, err := t.findKind(kind)
	if err != nil {
		return 0, err
	}
	err = t.scanKind(h, index, func(s stack) bool {
		total += s.quantity
		return true
	})
	return total, err
}

// Doc returns a document. The version is 0 if there is no such document. The value is stale after the next write.
func (t *Txn) Doc(account, name string) (version int64, value []byte, err error) {
	h, err := t.findHolder(account)
	row, _ := t.tables[docTable].Get(docKey(nil, h.number, name))
	version, value = decodeDoc(row)
	return version, value, err
}

// EachDoc calls fn for an account's documents from a name on, in order, until fn returns false.
// fn must not write to the world.
func (t *Txn) EachDoc(account, first string, fn func(Doc) bool) error {
	h, err := t.findHolder(account)
	if err != nil {
		return err
	}
	Holder{t.World, h}.EachDoc(first, func(doc Doc) bool {
		t.stacksScanned++ // a document costs about as much to pass as a stack
		return fn(doc)
	})
	if t.stacksScanned > t.bounds.stacks {
		return t.overScanned()
	}
	return nil
}
