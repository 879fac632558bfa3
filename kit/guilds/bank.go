package guilds

import (
	"errors"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
)

// Inspection names a stack in the bank.
type Inspection struct {
	Item goods.Number `json:"item"`
}

// BankOf returns the container that is the bank of the guild with the given number.
func BankOf(guild int64) string { return House + "/bank." + keyOf(guild) }

func (m *Guilds) declareBank(g *worldd.Game) {
	m.Deposit = worldd.NewCommand(g, "guilds.deposit", social.Paced(m.changes, m.deposit))
	m.Withdraw = worldd.NewCommand(g, "guilds.withdraw", social.Paced(m.changes, m.withdraw))
	m.Inspect = worldd.NewLookup(g, "guilds.inspect", m.inspect)
	m.Bank = worldd.NewContainerView(g, "guilds.bank", nil, m.ownBank)
}

func (m *Guilds) ownBank(tx *worldd.Tx, _ none) (string, error) {
	own, err := m.caller(tx)
	tx.Allow(House)
	return BankOf(own.Guild), err
}

// openBank makes sure that a guild's bank exists, with the capacity of today's settings, and returns it.
func (m *Guilds) openBank(tx *worldd.Tx, guild int64) string {
	bank := BankOf(guild)
	tx.Allow(House)
	tx.Do(worldd.CreateAccount{Account: House, System: true, IfMissing: true})
	tx.Do(worldd.CreateContainer{Holder: bank, IfMissing: true})
	tx.Do(worldd.UpdateContainer{Holder: bank, Capacity: new(int64(m.settings.Get(tx).BankStacks))})
	return bank
}

func (m *Guilds) inspect(tx *worldd.Tx, inspection Inspection) (goods.Stack, error) {
	bank, err := m.ownBank(tx, none{})
	if err != nil {
		return goods.Stack{}, err
	}
	items := tx.Items(bank)
	i := slices.IndexFunc(items, func(item worldd.Item) bool { return goods.Number(item.ID) == inspection.Item })
	if i < 0 {
		return goods.Stack{}, refuseMissing()
	}
	quantity := goods.Number(items[i].Quantity)
	attrs := m.privacy.PublicAttrs(tx, string(items[i].Attrs))
	return goods.Stack{Item: inspection.Item, Quantity: quantity, Kind: items[i].Kind, Attrs: attrs}, nil
}

func refuseMissing() error { return worldd.Refuse("missing", "the bank does not have that much") }

// find looks a pick up in a holder, for a player who is to move it.
func (m *Guilds) find(tx *worldd.Tx, holder string, pick goods.Pick) (goods.Parcel, error) {
	if err := m.rules.CheckCanAct(tx); err != nil {
		return goods.Parcel{}, err
	}
	if len(pick.Money)+len(pick.Items) == 0 {
		return goods.Parcel{}, worldd.Refuse("nothing", "choose some money or items")
	}
	return goods.FindTitled(tx, m.rules, holder, pick)
}

func (m *Guilds) deposit(tx *worldd.Tx, pick goods.Pick) (none, error) {
	own, err := m.callerWho(tx, mayDeposit)
	if err != nil {
		return none{}, err
	}
	parcel, err := m.find(tx, own.Account, pick)
	if err != nil {
		return none{}, err
	}
	bank := m.openBank(tx, own.Guild)
	if err := tryMoving(tx, "bank_full", "the bank", func() { parcel.Move(tx, own.Account, bank) }); err != nil {
		return none{}, err
	}
	m.recordParcel(tx, own, "deposited", parcel)
	return none{}, nil
}

func (m *Guilds) withdraw(tx *worldd.Tx, pick goods.Pick) (none, error) {
	own, err := m.caller(tx)
	if err != nil {
		return none{}, err
	}
	bank := m.openBank(tx, own.Guild)
	parcel, err := m.find(tx, bank, pick)
	if refusal, is := errors.AsType[*worldd.Refusal](err); is && refusal.GameCode == "missing" {
		return none{}, refuseMissing()
	}
	if err != nil {
		return none{}, err
	}
	if err := m.charge(tx, own, parcel); err != nil {
		return none{}, err
	}
	if err := tryMoving(tx, "bag_full", "your bag", func() { parcel.Move(tx, bank, own.Account) }); err != nil {
		return none{}, err
	}
	m.recordParcel(tx, own, withdrew, parcel)
	return none{}, nil
}

// tryMoving runs move. If the goods do not fit where they go, it returns a refusal with the code that names that place.
func tryMoving(tx *worldd.Tx, code, place string, move func()) error {
	err := tx.Try(func() error {
		move()
		return nil
	})
	refusal, isRefusal := errors.AsType[*worldd.Refusal](err)
	switch {
	case isRefusal && refusal.Code == "container_full":
		return worldd.Refuse(code, "%s has no room for the items", place)
	case isRefusal && refusal.Code == "over_cap":
		return worldd.Refuse(code, "%s cannot hold that much money", place)
	}
	return err
}

// payOutBank moves all that is in the bank to the leader's bag. It keeps to each currency's max, or founding and
// disbanding would be a way round that.
func (m *Guilds) payOutBank(tx *worldd.Tx, leader Member) error {
	bank := m.openBank(tx, leader.Guild)
	if goods.IsEmpty(tx, bank) {
		return nil
	}
	if err := m.rules.CheckCanAct(tx); err != nil {
		return err
	}
	return tryMoving(tx, "bag_full", "what is in the bank goes to you, and your bag", func() {
		goods.MoveAll(tx, bank, leader.Account)
	})
}

// closeBank destroys what is in a guild's bank, and deletes the container.
func closeBank(tx *worldd.Tx, guild int64) {
	bank := BankOf(guild)
	tx.Allow(House)
	if !tx.Exists(bank) {
		return
	}
	social.Forfeit(tx, bank)
	tx.Do(worldd.DeleteContainer{Holder: bank})
}
