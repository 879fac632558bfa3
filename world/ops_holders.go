package world

import "cmp"

// findHolder returns the holder that an op names. If the holder is not in memory, it returns *Asleep for a hibernated
// account, or else the refusal for the account or the container that does not exist.
func (t *Txn) findHolder(holder string) (holderRow, error) {
	t.dependOnAccount(holder)
	h, found := t.holderToChange(holder)
	if found {
		return h, nil
	}
	account := AccountOf(holder)
	if _, found := t.holder(account); found {
		return h, t.refuse("unknown_container", "there is no container %s", holder)
	}
	if t.reading != nil {
		loaded, err := t.loadSleeper(account)
		if loaded {
			return t.findHolder(holder)
		}
		return h, cmp.Or(err, t.refuseUnknownAccount(account))
	}
	asleep, err := t.isAsleep(account)
	if err != nil {
		return h, err
	}
	if asleep {
		return h, &Asleep{Account: account}
	}
	return h, t.refuseUnknownAccount(account)
}

func (t *Txn) refuseUnknownAccount(account string) error {
	return t.refuse("unknown_account", "there is no account %s", account)
}

// checkOutgoing refuses a move out of a frozen account. A move between the account's own containers is allowed.
// to is "" for a move that leaves the account wherever it goes, as a hold's does.
func (t *Txn) checkOutgoing(from holderRow, to string) error {
	if isContainer(from.name) {
		from, _ = t.holder(AccountOf(from.name))
	}
	if from.flags&flagFrozen != 0 && AccountOf(to) != from.name && !t.reverting && t.settling != from.name {
		return t.refuse("frozen", "%s is frozen", from.name)
	}
	return nil
}

// refuseShortage returns the refusal for a holder that has too little of a currency or of a kind of item.
func (t *Txn) refuseShortage(code string, h holderRow, asset string, has, needs int64) error {
	return t.refuse(code, "%s has %d %s and needs %d", h.name, has, asset, needs).withCounts(has, needs)
}
