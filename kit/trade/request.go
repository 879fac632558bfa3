package trade

import (
	"cmp"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
)

// accountOf returns the account of a player who is in the world, and "" for any other entity.
func accountOf(tx *worldd.Tx, e worldd.Entity) (account string) {
	if tx.Alive(e) {
		account, _ = tx.Owner(e)
	}
	return account
}

// isTradingWithCaller reports whether another player has a window that names the caller.
func (t *Trade) isTradingWithCaller(tx *worldd.Tx, other worldd.Entity) bool {
	window, has := t.Window.Get(tx, other)
	return has && window.With == tx.Player()
}

// partnerAccount returns the account of another player, or refuses if the caller cannot trade with it now.
func (t *Trade) partnerAccount(tx *worldd.Tx, other worldd.Entity) (string, error) {
	if err := t.rules.CheckCanAct(tx); err != nil {
		return "", err
	}
	account := accountOf(tx, other)
	metres := t.settings.Get(tx).Range
	switch {
	case account == "":
		return "", worldd.Refuse("too_far", "that player is not in the world")
	case other == tx.Player():
		return "", worldd.Refuse("too_far", "you cannot trade with yourself")
	case !tx.InRange(tx.Player(), other, space.Length(metres*float64(space.Metre))):
		return "", worldd.Refuse("too_far", "that player is too far away: come within %g m to trade", metres)
	case !goods.IsInSight(tx, tx.Position(other)):
		return "", worldd.Refuse("too_far", "you cannot trade through a wall")
	case tx.IsFrozen(account) || t.rules.CheckEntityCanAct(tx, other) != nil:
		return "", worldd.Refuse("unavailable", "%s cannot trade now", nameOf(tx, account))
	}
	return account, t.rules.CheckContact(tx, account)
}

// nameOf returns what a message calls a player, who need not have a display name.
func nameOf(tx *worldd.Tx, account string) string { return cmp.Or(tx.Name(account), "that player") }

func (t *Trade) ask(tx *worldd.Tx, partner Partner) (none struct{}, _ error) {
	account, err := t.partnerAccount(tx, partner.With)
	if err != nil {
		return none, err
	}
	window, _ := t.Window.Get(tx, tx.Player())
	if window.With != partner.With {
		t.close(tx, "cancelled")
	} else if window.Open {
		return none, nil
	}

	if t.isTradingWithCaller(tx, partner.With) {
		t.revise(tx, Window{With: partner.With, Open: true})
		return none, nil
	}
	t.Window.Set(tx, tx.Player(), Window{With: partner.With})
	t.expiry.Set(tx, "", RequestLife, none)
	t.Asked.Send(tx, worldd.ToPlayer(account), Partner{With: tx.Player()})
	return none, t.credit.Spend(tx, AskCost)
}

func (t *Trade) decline(tx *worldd.Tx, partner Partner) (none struct{}, _ error) {
	if window, _ := t.Window.Get(tx, partner.With); window.With != tx.Player() || window.Open {
		return none, worldd.Refuse("no_trade", "that player is not asking to trade with you")
	}
	t.Window.Remove(tx, partner.With)
	t.tell(tx, partner.With, "declined")
	return none, nil
}

func (t *Trade) cancel(tx *worldd.Tx, none struct{}) (struct{}, error) {
	t.close(tx, "cancelled")
	return none, nil
}

// tell lets another player know that the caller has ended their trade or request.
func (t *Trade) tell(tx *worldd.Tx, other worldd.Entity, reason string) {
	if account := accountOf(tx, other); account != "" {
		t.Ended.Send(tx, worldd.ToPlayer(account), Ending{With: tx.Player(), Name: tx.Name(tx.Account()), Reason: reason})
	}
}

// close ends the caller's trade or request, if it has one, and tells the other player.
func (t *Trade) close(tx *worldd.Tx, reason string) {
	window, has := t.Window.Get(tx, tx.Player())
	if !has {
		return
	}
	if t.isTradingWithCaller(tx, window.With) {
		t.Window.Remove(tx, window.With)
	}
	t.Window.Remove(tx, tx.Player())
	t.expiry.Cancel(tx, "")
	t.tell(tx, window.With, reason)
}

// expire ends a request that has had no answer, and tells both players.
func (t *Trade) expire(tx *worldd.Tx, _ struct{}) error {
	window, has := t.Window.Get(tx, tx.PlayerOf(tx.Account()))
	if !has || window.Open {
		return nil
	}
	ending := Ending{With: window.With, Reason: "unanswered"}
	if account := accountOf(tx, window.With); account != "" {
		ending.Name = tx.Name(account)
	}
	t.Ended.Send(tx, worldd.ToPlayer(tx.Account()), ending)
	t.close(tx, "cancelled")
	return nil
}

// depart ends the trade of a player who is leaving or has been frozen, and the requests that it has not answered.
// A request from another zone is left to expire.
func (t *Trade) depart(tx *worldd.Tx) error {
	if tx.PlayerOf(tx.Account()) == 0 {
		return nil
	}
	t.close(tx, "left")
	for asker, window := range t.Window.All(tx) {
		if window.With == tx.Player() {
			t.Window.Remove(tx, asker)
			t.tell(tx, asker, "left")
		}
	}
	return nil
}

func (t *Trade) forget(tx *worldd.Tx) error {
	t.close(tx, "left")
	return nil
}
