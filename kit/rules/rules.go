// Package rules has what all of a game's modules agree on: who can act, who has blocked whom, what players have done,
// and what things are called.
//
// Modules meet here, and need not import each other. Combat says that the dead cannot act, and every other module then
// refuses them. Without combat, nobody is ever dead. Your own modules can ask and add rules in the same way.
package rules

import (
	"errors"
	"strings"

	"github.com/worlddb/worldd"
)

// Rules are one game's common rules. Add to them while declaring, and ask them from handlers.
type Rules struct {
	actChecks    []func(*worldd.Tx, worldd.Entity) error
	travelChecks []func(*worldd.Tx, worldd.Entity) error
	speechChecks []func(*worldd.Tx) error
	blockers     []func(tx *worldd.Tx, blocker, blocked string) bool
	listeners    []func(tx *worldd.Tx, account string, deed Deed) error
	deeds        map[string][]nameTest
	openVerbs    []func(worldd.Manifest) []string
	sides        []func(tx *worldd.Tx, account string) string
	titles       []func(m worldd.Manifest, kind string) string
}

// Of returns a game's rules. All calls for one game return the same value.
func Of(g *worldd.Game) *Rules {
	return worldd.Shared(g, func(*worldd.Game) *Rules { return &Rules{deeds: kitDeeds()} })
}

// LimitActing adds a check that a player must pass to act. The check returns a refusal if the player cannot.
func (r *Rules) LimitActing(check func(*worldd.Tx, worldd.Entity) error) {
	r.actChecks = append(r.actChecks, check)
}

// CheckCanAct returns a refusal, such as "dead", if the handler's player cannot act. Call it in each command that moves
// the player, uses something in the world, or spends or acquires goods. Talking, looking and calling a deal off are not
// acting. A service that calls for an account which is not in the world always passes.
func (r *Rules) CheckCanAct(tx *worldd.Tx) error {
	player := tx.PlayerOf(tx.Account())
	if player == 0 {
		return nil
	}
	return r.CheckEntityCanAct(tx, player)
}

// CheckEntityCanAct is like [Rules.CheckCanAct], for any player.
func (r *Rules) CheckEntityCanAct(tx *worldd.Tx, player worldd.Entity) error {
	for _, check := range r.actChecks {
		if err := check(tx, player); err != nil {
			return err
		}
	}
	return nil
}

// LimitTravel adds a check that a player must pass to be taken elsewhere at once. It returns a refusal if it cannot.
func (r *Rules) LimitTravel(check func(*worldd.Tx, worldd.Entity) error) {
	r.travelChecks = append(r.travelChecks, check)
}

// CheckCanTravel returns a refusal, such as "dead" or "in_fight", if a player cannot act, or cannot leave where it is.
// Call it before a portal, a door or a match takes the player away by its own choice.
func (r *Rules) CheckCanTravel(tx *worldd.Tx, player worldd.Entity) error {
	if err := r.CheckEntityCanAct(tx, player); err != nil {
		return err
	}
	for _, check := range r.travelChecks {
		if err := check(tx, player); err != nil {
			return err
		}
	}
	return nil
}

// LimitSpeech adds a check that the handler's account must pass to send its own words to another player.
func (r *Rules) LimitSpeech(check func(*worldd.Tx) error) {
	r.speechChecks = append(r.speechChecks, check)
}

// CheckCanSpeak returns a refusal, such as "silenced", if the handler's account may not send words to other players.
func (r *Rules) CheckCanSpeak(tx *worldd.Tx) error {
	for _, check := range r.speechChecks {
		if err := check(tx); err != nil {
			return err
		}
	}
	return nil
}

// AddBlocking adds a source of blocks. The function reports whether one account has blocked another, and only reads.
// Global chat also has to list the blockers, so add the source to social.Ignorers too.
func (r *Rules) AddBlocking(hasBlocked func(tx *worldd.Tx, blocker, blocked string) bool) {
	r.blockers = append(r.blockers, hasBlocked)
}

// HasBlocked reports whether one account has blocked another.
func (r *Rules) HasBlocked(tx *worldd.Tx, blocker, blocked string) bool {
	for _, hasBlocked := range r.blockers {
		if hasBlocked(tx, blocker, blocked) {
			return true
		}
	}
	return false
}

// CheckContact returns the refusal "blocked" if the handler's account and another may not approach each other, because
// either has blocked the other. Call it before a whisper, a letter, a request or an invitation, and again before
// accepting one.
func (r *Rules) CheckContact(tx *worldd.Tx, other string) error {
	if r.HasBlocked(tx, tx.Account(), other) {
		return worldd.Refuse("blocked", "you have blocked %s", tx.Name(other))
	}
	if r.HasBlocked(tx, other, tx.Account()) {
		return worldd.Refuse("blocked", "%s is not taking anything from you", tx.Name(other))
	}
	return nil
}

// AddSides adds a source of the sides on which players compete, such as the teams of a match. The function returns the
// name of an account's side, or "" if it has none, and only reads.
func (r *Rules) AddSides(sideOf func(tx *worldd.Tx, account string) string) {
	r.sides = append(r.sides, sideOf)
}

// SideOf returns the name of the side on which an account competes, or "" if it is in no contest.
func (r *Rules) SideOf(tx *worldd.Tx, account string) string {
	for _, sideOf := range r.sides {
		if side := sideOf(tx, account); side != "" {
			return side
		}
	}
	return ""
}

// Deed is something that a player has done, which quests and leaderboards can count.
type Deed struct {
	// Verb says what was done, such as "kill" or "craft". docs/kit.md lists those of the kit.
	Verb string
	// What names the thing that it was done to, such as a kind of mob or of item. It may be empty.
	What string
	// Count is how many, and is at least 1.
	Count int64
}

// OnDeed adds a listener, which [Rules.Did] calls in the transaction of the deed. The listener may use every account.
func (r *Rules) OnDeed(listen func(tx *worldd.Tx, account string, deed Deed) error) {
	r.listeners = append(r.listeners, listen)
}

// Did tells the listeners of an account's deed. A listener that is refused is undone, and the deed still happens.
func (r *Rules) Did(tx *worldd.Tx, account string, deed Deed) {
	if deed.Count < 1 {
		return
	}
	for _, listen := range r.listeners {
		err := tx.Try(func() (err error) {
			tx.AsWorld(func() { err = listen(tx, account, deed) })
			return err
		})
		if _, isRefusal := errors.AsType[*worldd.Refusal](err); err != nil && !isRefusal {
			panic(err) // a fault of the game, which has to be logged
		}
	}
}

// AddTitles adds a source of the names by which players know kinds of item. The function returns "" if it has none.
func (r *Rules) AddTitles(title func(m worldd.Manifest, kind string) string) {
	r.titles = append(r.titles, title)
}

// Title returns the name by which players know a kind of item or a currency, for use in messages. By default
// "steel_sword" is "steel sword".
func (r *Rules) Title(tx *worldd.Tx, kind string) string {
	for _, source := range r.titles {
		if title := source(tx.Manifest(), kind); title != "" {
			return title
		}
	}
	return strings.ReplaceAll(kind, "_", " ")
}
