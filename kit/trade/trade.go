// Package trade lets two players who stand together swap money and items.
//
// An offer is only a description, and the goods stay in their bags until both have accepted one revision of
// the two offers. So a cancellation, a logout or a crash has nothing to give back.
package trade

import (
	"cmp"
	"errors"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/internal/pace"
	"github.com/worlddb/worldd/space"
)

// An ask costs AskCost of a character's askBurst of credit, which comes back with time.
const askBurst, AskCost = 10 * time.Second, time.Second

type settings struct {
	Range float64 `json:"range"`
}

func (s settings) Check() error {
	if s.Range <= 0 || s.Range > 1000 {
		return errors.New("range is over 0 metres, and at most 1000")
	}
	return nil
}

// Window is a trade as one side sees it. It is not Open until the other has asked too.
type Window struct {
	With worldd.Entity `json:"with"`
	Open bool          `json:"open"`
	// Revision changes with either offer, and never repeats for a player.
	Revision     goods.Number `json:"revision"`
	Mine         goods.Parcel `json:"mine"`
	Theirs       goods.Parcel `json:"theirs"`
	Accepted     bool         `json:"accepted"`
	TheyAccepted bool         `json:"they_accepted"`
}

// The commands' arguments and results.
type (
	// Partner names the other side.
	Partner struct {
		With worldd.Entity `json:"with"`
	}
	// Terms names the revision that the player has seen.
	Terms struct {
		Revision goods.Number `json:"revision"`
	}
	// Outcome has the Status "waiting" for the other side, "done", or "revised" if something that was offered is no longer there.
	Outcome struct {
		Status string `json:"status"`
	}
)

// Trade is the module.
type Trade struct {
	Ask    worldd.Command[Partner, struct{}]
	Offer  worldd.Command[goods.Pick, Terms]
	Accept worldd.Command[Terms, Outcome]
	Cancel worldd.Command[struct{}, struct{}]
	Window worldd.Component[Window]
	// Asked goes to the one who is asked, and Done to both.
	Asked, Done worldd.Notice[Partner]

	settings worldd.Settings[settings]
	credit   pace.Credit
}

// Add declares the module, with the settings [game.trade].
func Add(g *worldd.Game) *Trade {
	t := &Trade{settings: worldd.NewSettings(g, "trade", settings{Range: 10}), Window: worldd.NewComponent[Window](g, "trade", worldd.OwnerOnly)}
	t.credit = pace.New(g, "trade.credit", askBurst)
	t.Asked = worldd.NewNotice[Partner](g, "trade.asked")
	t.Done = worldd.NewNotice[Partner](g, "trade.done")
	t.Ask, t.Offer, t.Accept = worldd.NewCommand(g, "trade.ask", t.ask), worldd.NewCommand(g, "trade.offer", t.offer), worldd.NewCommand(g, "trade.accept", t.accept)
	t.Cancel = worldd.NewCommand(g, "trade.cancel", func(tx *worldd.Tx, none struct{}) (struct{}, error) { return none, t.close(tx) })
	g.OnLeave(t.close)
	g.OnJoin(t.close) // in case that has failed
	return t
}

// partner returns the other side's window, if that is with the caller.
func (t *Trade) partner(tx *worldd.Tx, e worldd.Entity) (Window, bool) {
	w, has := t.Window.Get(tx, e)
	return w, has && w.With == tx.Player()
}

func (t *Trade) close(tx *worldd.Tx) error {
	own, _ := t.Window.Get(tx, tx.Player())
	if _, mutual := t.partner(tx, own.With); mutual {
		t.Window.Remove(tx, own.With)
	}
	t.Window.Remove(tx, tx.Player())
	return nil
}

func (t *Trade) reach(tx *worldd.Tx, e worldd.Entity) (account string, _ error) {
	if tx.InRange(tx.Player(), e, space.Length(t.settings.Get(tx).Range*float64(space.Metre))) {
		account, _ = tx.Owner(e)
	}
	if account == "" || e == tx.Player() {
		return "", worldd.Refuse("too_far", "no such player is near")
	}
	return account, nil
}

func (t *Trade) ask(tx *worldd.Tx, p Partner) (none struct{}, _ error) {
	account, err := t.reach(tx, p.With)
	if own, _ := t.Window.Get(tx, tx.Player()); err != nil || own.With == p.With {
		return none, err
	}
	err = t.close(tx)
	if _, mutual := t.partner(tx, p.With); mutual {
		t.revise(tx, Window{With: p.With, Open: true})
	} else {
		t.Window.Set(tx, tx.Player(), Window{With: p.With})
		t.Asked.Send(tx, worldd.ToPlayer(account), Partner{tx.Player()})
		err = cmp.Or(err, t.credit.Spend(tx, AskCost))
	}
	return none, err
}

func (t *Trade) show(tx *worldd.Tx, w Window) {
	t.Window.Set(tx, tx.Player(), w)
	t.Window.Set(tx, w.With, Window{tx.Player(), true, w.Revision, w.Theirs, w.Mine, w.TheyAccepted, w.Accepted})
}

// revise takes back both acceptances. The entities' own revisions have risen with each earlier window.
func (t *Trade) revise(tx *worldd.Tx, w Window) Terms {
	w.Revision = goods.Number(max(tx.Revision(tx.Player()), tx.Revision(w.With)))
	w.Accepted = false
	w.TheyAccepted = false
	t.show(tx, w)
	return Terms{w.Revision}
}

func (t *Trade) open(tx *worldd.Tx) (Window, error) {
	w, _ := t.Window.Get(tx, tx.Player())
	if _, mutual := t.partner(tx, w.With); !mutual || !w.Open {
		return w, worldd.Refuse("no_trade", "no trade is open")
	}
	return w, nil
}

func (t *Trade) offer(tx *worldd.Tx, pick goods.Pick) (Terms, error) {
	w, err := t.open(tx)
	if err == nil {
		w.Mine, err = goods.Find(tx, tx.Account(), pick)
	}
	if err != nil {
		return Terms{}, err
	}
	return t.revise(tx, w), nil
}

func (t *Trade) accept(tx *worldd.Tx, seen Terms) (Outcome, error) {
	w, err := t.open(tx)
	if err != nil {
		return Outcome{}, err
	}
	if seen.Revision != w.Revision {
		return Outcome{}, worldd.Refuse("revised", "the offers have changed")
	}
	other, err := t.reach(tx, w.With)
	if err != nil {
		return Outcome{}, err
	}
	tx.Allow(other)
	if mine, theirs := w.Mine.IsWith(tx, tx.Account()), w.Theirs.IsWith(tx, other); !mine || !theirs {
		if !mine {
			w.Mine = goods.Parcel{}
		}
		if !theirs {
			w.Theirs = goods.Parcel{}
		}
		t.revise(tx, w)
		return Outcome{"revised"}, nil
	}
	w.Accepted = true
	if !w.TheyAccepted {
		t.show(tx, w)
		return Outcome{"waiting"}, nil
	}
	w.Mine.Move(tx, tx.Account(), other)
	w.Theirs.Move(tx, other, tx.Account())
	t.Done.Send(tx, worldd.ToPlayer(other), Partner{tx.Player()})
	t.Done.Send(tx, worldd.ToPlayer(tx.Account()), Partner{w.With})
	return Outcome{"done"}, t.close(tx)
}
