// Package scripting gives rules in TypeScript the parts of the kit that Go code uses directly.
//
// A script can call any command or query of the kit by itself. This module adds commands for what is otherwise only a
// Go method, and signals for what is otherwise only a Go listener. No player can call those commands.
package scripting

import (
	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/combat"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/reward"
	"github.com/worlddb/worldd/kit/rules"
)

// maxWhatBytes bounds the name of the thing that a deed is done to.
const maxWhatBytes = 128

// settings is the table [game.scripting].
type settings struct {
	// Deeds are the verbs that scripts report beside the kit's.
	Deeds []string `json:"deeds"`
}

// deed is the arguments of rules.did.
type deed struct {
	Verb  string       `json:"verb"`
	What  string       `json:"what"`
	Count goods.Number `json:"count"`
}

// doneDeed is the value of the signal "deed".
type doneDeed struct {
	Account string `json:"account"`
	deed
}

// gift is the arguments of mail.reward.
type gift struct {
	Subject string `json:"subject"`
	reward.Reward
}

// other names another account.
type other struct {
	Account string `json:"account"`
}

type module struct {
	rules *rules.Rules
	mail  *mail.Mail
}

// Add declares the module on a game. Either of the other modules may be nil, and scripts then lack what it would give.
func Add(g *worldd.Game, post *mail.Mail, fights *combat.Combat) {
	m := &module{rules: rules.Of(g), mail: post}
	own := worldd.NewSettings(g, "scripting", settings{})
	m.rules.AddVerbs(func(manifest worldd.Manifest) []string { return own.In(manifest).Deeds })

	deeds := worldd.NewSignal[doneDeed](g, "deed")
	m.rules.OnDeed(func(tx *worldd.Tx, account string, d rules.Deed) error {
		deeds.Raise(tx, doneDeed{Account: account, deed: deed{Verb: d.Verb, What: d.What, Count: goods.Number(d.Count)}})
		return nil
	})
	worldd.NewServiceCommand(g, "rules.did", m.did)
	addCheck(g, "rules.check_can_act", func(tx *worldd.Tx, _ struct{}) error { return m.rules.CheckCanAct(tx) })
	addCheck(g, "rules.check_can_speak", func(tx *worldd.Tx, _ struct{}) error { return m.rules.CheckCanSpeak(tx) })
	addCheck(g, "rules.check_can_travel", func(tx *worldd.Tx, _ struct{}) error {
		return m.rules.CheckCanTravel(tx, tx.Player())
	})
	addCheck(g, "rules.check_contact", func(tx *worldd.Tx, o other) error { return m.rules.CheckContact(tx, o.Account) })

	if post != nil {
		worldd.NewServiceCommand(g, "mail.reward", m.reward)
	}
	if fights != nil {
		hits := worldd.NewSignal[combat.Hit](g, "hit")
		fights.OnHit(func(tx *worldd.Tx, hit combat.Hit) {
			// A listener that is refused is undone, and the hit still lands.
			_ = tx.Try(func() error {
				tx.AsWorld(func() { hits.Raise(tx, hit) })
				return nil
			})
		})
	}
}

// addCheck declares a query whose only answer is a refusal.
func addCheck[A any](g *worldd.Game, name string, check func(*worldd.Tx, A) error) {
	worldd.NewServiceLookup(g, name, func(tx *worldd.Tx, args A) (struct{}, error) { return struct{}{}, check(tx, args) })
}

var errNoAccount = worldd.Refuse("no_account", "this command runs for an account")

func (m *module) did(tx *worldd.Tx, d deed) (none struct{}, _ error) {
	if tx.Account() == "" {
		return none, errNoAccount
	}
	if d.Count < 0 || len(d.What) > maxWhatBytes {
		return none, worldd.Refuse("bad_deed", "a deed's count is 1 or more, and its what has at most %d bytes", maxWhatBytes)
	}
	if err := m.rules.CheckDeed(tx.Manifest(), d.Verb); err != nil {
		return none, worldd.Refuse("bad_deed", "%v", err)
	}
	m.rules.Did(tx, tx.Account(), rules.Deed{Verb: d.Verb, What: d.What, Count: max(int64(d.Count), 1)})
	return none, nil
}

// reward mails new money and items to the handler's account, and returns the letter's id.
func (m *module) reward(tx *worldd.Tx, g gift) (goods.Number, error) {
	if tx.Account() == "" {
		return 0, errNoAccount
	}
	if err := g.CheckIn(tx.Manifest()); err != nil {
		return 0, worldd.Refuse("bad_reward", "%v", err)
	}
	return g.Send(tx, m.mail, tx.Account(), g.Subject), nil
}
