// Package trade lets two players who stand near each other swap money and items.
//
// An offer is only a description. The goods stay in their bags until both players have accepted the same revision of
// the two offers. So a cancellation, a logout or a crash has nothing to give back.
package trade

import (
	"errors"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/pace"
	"github.com/worlddb/worldd/space"
)

const (
	// AskCost limits how often a character can ask others to trade: once in that time, after a burst of ten.
	AskCost  = time.Second
	askBurst = 10 * time.Second
)

// settings is the table [game.trade].
type settings struct {
	Range float64 `json:"range"` // how near the two players must be, in metres
}

func (s settings) Check() error {
	if s.Range <= 0 || s.Range > 1000 {
		return errors.New("range is over 0 metres, and at most 1000")
	}
	return nil
}

// Window is a trade as one of its two players sees it.
type Window struct {
	// With is the other player.
	With worldd.Entity `json:"with"`
	// Open is set once the other player has asked too.
	Open bool `json:"open"`
	// Revision changes whenever either offer does, and never repeats for a player.
	Revision goods.Number `json:"revision"`
	// Mine and Theirs are the two offers.
	Mine   goods.Parcel `json:"mine"`
	Theirs goods.Parcel `json:"theirs"`
	// Accepted and TheyAccepted say who has accepted this revision.
	Accepted     bool `json:"accepted"`
	TheyAccepted bool `json:"they_accepted"`
}

// The commands' arguments and results.
type (
	// Partner names the other player.
	Partner struct {
		With worldd.Entity `json:"with"`
	}
	// Terms names the revision of the offers that the player has seen.
	Terms struct {
		Revision goods.Number `json:"revision"`
	}
	// Outcome is the result of accepting. Its Status is "waiting" if the other player has yet to accept, "done" if the
	// goods were swapped, or "revised" if something that was offered is no longer there.
	Outcome struct {
		Status string `json:"status"`
	}
)

// Trade is the trade module, which [Add] returns.
type Trade struct {
	// Ask ("trade.ask") asks a nearby player to trade, and ends any other trade of the caller's. The trade opens when
	// both have asked.
	Ask worldd.Command[Partner, struct{}]
	// Offer ("trade.offer") replaces the caller's offer, and withdraws both players' acceptances.
	Offer worldd.Command[goods.Pick, Terms]
	// Accept ("trade.accept") accepts a revision of the offers. The second acceptance swaps the goods. An old revision
	// is refused as "revised".
	Accept worldd.Command[Terms, Outcome]
	// Cancel ("trade.cancel") ends the caller's trade, if it has one.
	Cancel worldd.Command[struct{}, struct{}]
	// Window ("trade") is the component of a player who is trading, or has asked to. Only that player sees it.
	Window worldd.Component[Window]
	// Asked ("trade.asked") goes to the player who is asked. Done ("trade.done") goes to both players after the swap.
	Asked, Done worldd.Notice[Partner]

	settings worldd.Settings[settings]
	credit   pace.Credit // limits Ask
}

// Add declares the module on a game. Its settings are the manifest's table [game.trade].
func Add(g *worldd.Game) *Trade {
	t := &Trade{}
	t.settings = worldd.NewSettings(g, "trade", settings{Range: 10})
	t.Window = worldd.NewComponent[Window](g, "trade", worldd.OwnerOnly)
	t.credit = pace.New(g, "trade.credit", askBurst)
	t.Asked = worldd.NewNotice[Partner](g, "trade.asked")
	t.Done = worldd.NewNotice[Partner](g, "trade.done")
	t.Ask = worldd.NewCommand(g, "trade.ask", t.ask)
	t.Offer = worldd.NewCommand(g, "trade.offer", t.offer)
	t.Accept = worldd.NewCommand(g, "trade.accept", t.accept)
	t.Cancel = worldd.NewCommand(g, "trade.cancel", t.cancel)
	g.OnLeave(t.close)
	g.OnJoin(t.close) // in case the hook failed when the player left
	return t
}

// isTradingWithCaller reports whether another player has a window that names the caller.
func (t *Trade) isTradingWithCaller(tx *worldd.Tx, other worldd.Entity) bool {
	window, has := t.Window.Get(tx, other)
	return has && window.With == tx.Player()
}

// close ends the caller's trade, for both players.
func (t *Trade) close(tx *worldd.Tx) error {
	window, _ := t.Window.Get(tx, tx.Player())
	if t.isTradingWithCaller(tx, window.With) {
		t.Window.Remove(tx, window.With)
	}
	t.Window.Remove(tx, tx.Player())
	return nil
}

func (t *Trade) cancel(tx *worldd.Tx, none struct{}) (struct{}, error) { return none, t.close(tx) }

// nearbyAccount returns the account of another player, or refuses if the entity is no player within range.
func (t *Trade) nearbyAccount(tx *worldd.Tx, other worldd.Entity) (account string, _ error) {
	reach := space.Length(t.settings.Get(tx).Range * float64(space.Metre))
	if tx.InRange(tx.Player(), other, reach) {
		account, _ = tx.Owner(other)
	}
	if account == "" || other == tx.Player() {
		return "", worldd.Refuse("too_far", "no such player is near")
	}
	return account, nil
}

func (t *Trade) ask(tx *worldd.Tx, partner Partner) (none struct{}, _ error) {
	account, err := t.nearbyAccount(tx, partner.With)
	if err != nil {
		return none, err
	}
	if window, _ := t.Window.Get(tx, tx.Player()); window.With == partner.With {
		return none, nil // already asked
	}
	if err := t.close(tx); err != nil {
		return none, err
	}

	if t.isTradingWithCaller(tx, partner.With) {
		t.revise(tx, Window{With: partner.With, Open: true})
		return none, nil
	}
	t.Window.Set(tx, tx.Player(), Window{With: partner.With})
	t.Asked.Send(tx, worldd.ToPlayer(account), Partner{With: tx.Player()})
	return none, t.credit.Spend(tx, AskCost)
}

// setWindows stores the caller's window, and its mirror image for the other player.
func (t *Trade) setWindows(tx *worldd.Tx, window Window) {
	t.Window.Set(tx, tx.Player(), window)
	t.Window.Set(tx, window.With, Window{
		With:         tx.Player(),
		Open:         true,
		Revision:     window.Revision,
		Mine:         window.Theirs,
		Theirs:       window.Mine,
		Accepted:     window.TheyAccepted,
		TheyAccepted: window.Accepted,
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

// openWindow returns the caller's window, or refuses if the caller has no open trade.
func (t *Trade) openWindow(tx *worldd.Tx) (Window, error) {
	window, _ := t.Window.Get(tx, tx.Player())
	if !t.isTradingWithCaller(tx, window.With) || !window.Open {
		return window, worldd.Refuse("no_trade", "no trade is open")
	}
	return window, nil
}

func (t *Trade) offer(tx *worldd.Tx, pick goods.Pick) (Terms, error) {
	window, err := t.openWindow(tx)
	if err != nil {
		return Terms{}, err
	}
	window.Mine, err = goods.Find(tx, tx.Account(), pick)
	if err != nil {
		return Terms{}, err
	}
	return t.revise(tx, window), nil
}

func (t *Trade) accept(tx *worldd.Tx, seen Terms) (Outcome, error) {
	window, err := t.openWindow(tx)
	if err != nil {
		return Outcome{}, err
	}
	if seen.Revision != window.Revision {
		return Outcome{}, worldd.Refuse("revised", "the offers have changed")
	}
	caller := tx.Account()
	other, err := t.nearbyAccount(tx, window.With)
	if err != nil {
		return Outcome{}, err
	}
	tx.Allow(other)

	// An offer is emptied if any of its goods have been spent or altered since it was made.
	mineIntact := window.Mine.IsWith(tx, caller)
	theirsIntact := window.Theirs.IsWith(tx, other)
	if !mineIntact {
		window.Mine = goods.Parcel{}
	}
	if !theirsIntact {
		window.Theirs = goods.Parcel{}
	}
	if !mineIntact || !theirsIntact {
		t.revise(tx, window)
		return Outcome{Status: "revised"}, nil
	}

	window.Accepted = true
	if !window.TheyAccepted {
		t.setWindows(tx, window)
		return Outcome{Status: "waiting"}, nil
	}

	window.Mine.Move(tx, caller, other)
	window.Theirs.Move(tx, other, caller)
	t.Done.Send(tx, worldd.ToPlayer(other), Partner{With: tx.Player()})
	t.Done.Send(tx, worldd.ToPlayer(caller), Partner{With: window.With})
	return Outcome{Status: "done"}, t.close(tx)
}
