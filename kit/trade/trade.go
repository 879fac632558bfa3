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
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

const (
	// AskCost limits how often a character can ask others to trade: once in that time, after a burst of ten.
	AskCost  = time.Second
	askBurst = 10 * time.Second
	// RequestLife is how long a request waits for an answer.
	RequestLife = time.Minute

	// The rate limit of offers and acceptances together, each of which rewrites both players' windows.
	offerInterval = 250 * time.Millisecond
	offerBurst    = 100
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
	// Mine and Theirs are the two offers. The items in Theirs lack their private attributes.
	Mine   goods.Parcel `json:"mine"`
	Theirs goods.Parcel `json:"theirs"`
	// Accepted and TheyAccepted say who has accepted this revision.
	Accepted     bool `json:"accepted"`
	TheyAccepted bool `json:"they_accepted"`
	// Full and TheirsFull say who had no room for the other's offer, at the last offer or acceptance. Each is "bag" for
	// items, "purse" for money, or empty.
	Full       string `json:"full"`
	TheirsFull string `json:"theirs_full"`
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
	// goods were swapped, or "revised" if something that was offered is no longer there, or no longer fits.
	Outcome struct {
		Status string `json:"status"`
	}
	// Ending tells a player that a trade or a request has ended without a swap.
	Ending struct {
		With worldd.Entity `json:"with"`
		// Name is the other player's display name, or is empty if that player has left the world before.
		Name string `json:"name"`
		// Reason is "declined", "cancelled", "left" or "unanswered".
		Reason string `json:"reason"`
	}
)

// Trade is the trade module, which [Add] returns.
type Trade struct {
	// Ask ("trade.ask") asks a nearby player to trade, and ends any other trade of the caller's. The trade opens when
	// both have asked. Asking again repeats a request that has not been answered.
	Ask worldd.Command[Partner, struct{}]
	// Decline ("trade.decline") refuses a player's request.
	Decline worldd.Command[Partner, struct{}]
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
	// Ended ("trade.ended") goes to a player whose trade or request has ended, unless that player ended it.
	Ended worldd.Notice[Ending]

	rules    *rules.Rules
	privacy  *social.Privacy
	expiry   worldd.Timer[struct{}] // ends a request
	settings worldd.Settings[settings]
	credit   pace.Credit // limits Ask
}

// Add declares the module on a game. Its settings are the manifest's table [game.trade].
func Add(g *worldd.Game) *Trade {
	t := &Trade{rules: rules.Of(g), privacy: social.PrivacyOf(g)}
	t.settings = worldd.NewSettings(g, "trade", settings{Range: 10})
	t.Window = worldd.NewComponent[Window](g, "trade", worldd.OwnerOnly)
	t.credit = pace.New(g, "trade.credit", askBurst)
	t.Asked = worldd.NewNotice[Partner](g, "trade.asked")
	t.Done = worldd.NewNotice[Partner](g, "trade.done")
	t.Ended = worldd.NewNotice[Ending](g, "trade.ended")
	t.expiry = worldd.NewTimer(g, "trade.expiry", t.expire)
	t.Decline = worldd.NewCommand(g, "trade.decline", t.decline)
	t.Ask = worldd.NewCommand(g, "trade.ask", t.ask)
	haggling := social.NewRate(g, "trade.offer_credit", offerInterval, offerBurst)
	t.Offer = worldd.NewCommand(g, "trade.offer", social.Paced(haggling, t.offer))
	t.Accept = worldd.NewCommand(g, "trade.accept", social.Paced(haggling, t.accept))
	t.Cancel = worldd.NewCommand(g, "trade.cancel", t.cancel)
	g.OnLeave(t.depart)
	g.OnFreeze(t.depart)
	g.OnJoin(t.forget) // in case the hook failed when the player left
	return t
}
