package trade

import (
	"errors"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
)

// setWindows stores the caller's window, and its mirror image for the other player. It takes both offers with all their
// attributes, and shows each player only the public ones of the other's.
func (t *Trade) setWindows(tx *worldd.Tx, window Window) {
	own := window
	own.Theirs = t.privacy.PublicParcel(tx, window.Theirs)
	t.Window.Set(tx, tx.Player(), own)
	t.Window.Set(tx, window.With, Window{
		With:         tx.Player(),
		Open:         true,
		Revision:     window.Revision,
		Mine:         window.Theirs,
		Theirs:       t.privacy.PublicParcel(tx, window.Mine),
		Accepted:     window.TheyAccepted,
		TheyAccepted: window.Accepted,
		Full:         window.TheirsFull,
		TheirsFull:   window.Full,
	})
}

// revise stores the windows with a new revision, and withdraws both acceptances. The revision cannot repeat, because
// storing each earlier window raised the entities' own revisions.
func (t *Trade) revise(tx *worldd.Tx, window Window) Terms {
	window.Revision = goods.Number(max(tx.Revision(tx.Player()), tx.Revision(window.With)))
	window.Accepted = false
	window.TheyAccepted = false
	t.setWindows(tx, window)
	return Terms{Revision: window.Revision}
}

// openWindow returns the caller's window, or refuses if the caller has no open trade. The other's offer comes with its
// private attributes, so that a change to those is noticed too.
func (t *Trade) openWindow(tx *worldd.Tx) (Window, error) {
	window, _ := t.Window.Get(tx, tx.Player())
	if !t.isTradingWithCaller(tx, window.With) || !window.Open {
		return window, worldd.Refuse("no_trade", "no trade is open")
	}
	mirror, _ := t.Window.Get(tx, window.With)
	window.Theirs = mirror.Mine
	return window, nil
}

func (t *Trade) offer(tx *worldd.Tx, pick goods.Pick) (Terms, error) {
	window, err := t.openWindow(tx)
	if err != nil {
		return Terms{}, err
	}
	if err := t.rules.CheckCanAct(tx); err != nil {
		return Terms{}, err
	}
	other := accountOf(tx, window.With)
	if err := t.rules.CheckContact(tx, other); err != nil {
		return Terms{}, err
	}
	window.Mine, err = goods.FindTitled(tx, t.rules, tx.Account(), pick)
	if err != nil {
		return Terms{}, err
	}
	tx.Allow(other)
	return t.revise(tx, withRoomChecked(tx, window, other)), nil
}

// withRoomChecked returns the caller's window with Full and TheirsFull up to date.
func withRoomChecked(tx *worldd.Tx, window Window, other string) Window {
	window.Full = whatIsFull(tx, tx.Account(), other, window.Mine, window.Theirs)
	window.TheirsFull = whatIsFull(tx, other, tx.Account(), window.Theirs, window.Mine)
	return window
}

var errRehearsal = errors.New("this was only a rehearsal")

// whatIsFull rehearses one account's side of a swap, and changes nothing. It returns "bag" or "purse" if the account
// would have no room for what it gets, and otherwise "".
func whatIsFull(tx *worldd.Tx, account, other string, gives, gets goods.Parcel) string {
	var outcome error
	// The inner Try checks the bag's capacity, and the outer one always undoes it.
	_ = tx.Try(func() error {
		outcome = tx.Try(func() error {
			discard(tx, account, gives)
			gets.Move(tx, other, account)
			return nil
		})
		return errRehearsal
	})
	switch codeOf(outcome) {
	case "container_full":
		return "bag"
	case "over_cap":
		return "purse"
	}
	return ""
}

func discard(tx *worldd.Tx, account string, parcel goods.Parcel) {
	for _, money := range parcel.Money {
		tx.Do(worldd.Burn{From: account, Currency: money.Currency, Amount: int64(money.Amount)})
	}
	for _, stack := range parcel.Items {
		tx.Do(worldd.DestroyItem{From: account, Item: worldd.ItemID(stack.Item), Quantity: new(int64(stack.Quantity))})
	}
}

// codeOf returns the code of a refusal, and "" for any other error.
func codeOf(err error) string {
	if refusal, isRefusal := errors.AsType[*worldd.Refusal](err); isRefusal {
		return refusal.Code
	}
	return ""
}

// checkRoom refuses a swap that does not fit. It uses the ledger's codes, with a message that says who lacks the room.
func checkRoom(tx *worldd.Tx, window Window, other string) error {
	switch {
	case window.Full == "bag":
		return &worldd.Refusal{Code: "container_full", Message: "your bag has no room for that"}
	case window.Full == "purse":
		return &worldd.Refusal{Code: "over_cap", Message: "you cannot carry that much more money"}
	case window.TheirsFull == "bag":
		return &worldd.Refusal{Code: "container_full", Message: nameOf(tx, other) + " has no room for that"}
	case window.TheirsFull == "purse":
		return &worldd.Refusal{Code: "over_cap", Message: nameOf(tx, other) + " cannot carry that much more money"}
	}
	return nil
}

func (t *Trade) accept(tx *worldd.Tx, seen Terms) (Outcome, error) {
	shown, err := t.openWindow(tx)
	if err != nil {
		return Outcome{}, err
	}
	if seen.Revision != shown.Revision {
		return Outcome{}, worldd.Refuse("revised", "the offers have changed")
	}
	other, err := t.partnerAccount(tx, shown.With)
	if err != nil {
		return Outcome{}, err
	}
	tx.Allow(other)

	// An offer is emptied if any of its goods have been spent or altered since it was made.
	window := shown
	mineIntact := window.Mine.IsWith(tx, tx.Account())
	theirsIntact := window.Theirs.IsWith(tx, other)
	if !mineIntact {
		window.Mine = goods.Parcel{}
	}
	if !theirsIntact {
		window.Theirs = goods.Parcel{}
	}
	window = withRoomChecked(tx, window, other)
	noRoom := checkRoom(tx, window, other)

	// A refusal reaches only the caller. So a lack of room that the windows do not show yet is a revision.
	isNews := noRoom != nil && (window.Full != shown.Full || window.TheirsFull != shown.TheirsFull)
	if !mineIntact || !theirsIntact || isNews {
		t.revise(tx, window)
		return Outcome{Status: "revised"}, nil
	}
	if !window.TheyAccepted {
		window.Accepted = true
		t.setWindows(tx, window)
		return Outcome{Status: "waiting"}, nil
	}
	if noRoom != nil {
		return Outcome{}, noRoom
	}
	return Outcome{Status: "done"}, t.swap(tx, window, other)
}

// swap exchanges the offers, and ends the trade.
func (t *Trade) swap(tx *worldd.Tx, window Window, other string) error {
	caller := tx.Account()
	err := tx.Try(func() error {
		// Each purse has room in the end, though it may be over its cap between the two payments.
		tx.IgnoreCaps(func() {
			window.Mine.Move(tx, caller, other)
			window.Theirs.Move(tx, other, caller)
		})
		return nil
	})
	if codeOf(err) == "container_full" {
		// Stacks that change hands in both directions can merge in another way than in the rehearsals.
		return &worldd.Refusal{Code: "container_full", Message: "one of you needs more room in the bag"}
	}
	if err != nil {
		return err
	}

	t.Window.Remove(tx, window.With)
	t.Window.Remove(tx, tx.Player())
	t.Done.Send(tx, worldd.ToPlayer(other), Partner{With: tx.Player()})
	t.Done.Send(tx, worldd.ToPlayer(caller), Partner{With: window.With})
	if len(window.Mine.Money)+len(window.Mine.Items)+len(window.Theirs.Money)+len(window.Theirs.Items) > 0 {
		t.rules.Did(tx, caller, rules.Deed{Verb: "trade", Count: 1})
		t.rules.Did(tx, other, rules.Deed{Verb: "trade", Count: 1})
	}
	return nil
}
