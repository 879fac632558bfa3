package kit_test

import (
	"math"

	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/worlddtest"
)

var _ = joinCrowd(func(*rig) crowdPart {
	return crowdPart{
		name: "mail",
		settings: []string{
			"[game.mail]\nkeep_days = 1",
			"[game.mail]\nkeep_days = 2\npostage = {gold = 2}\ncapacity = 12\nper_sender = 2",
		},
		act:     useMail,
		explain: explainMail,
		finish: func(c *crowd, p *Player) {
			for _, letter := range lettersOf(c, p) {
				try(c, p, c.mail.Claim, mail.Ref{ID: letter.ID})
				try(c, p, c.mail.Delete, mail.Ref{ID: letter.ID})
			}
		},
	}
})

func lettersOf(c *crowd, p *Player) (all []mail.Letter) {
	for before, more := goods.Number(0), true; more; more = before != 0 {
		page, err := worlddtest.AskAs(c.World, p.Account, c.mail.Search, mail.Query{Before: before})
		c.note(c.mail.Search, err)
		all = append(all, page.Letters...)
		before = page.Next
	}
	return all
}

func useMail(c *crowd, p *Player) {
	hostile := []goods.Number{0, -1, math.MinInt64, math.MaxInt64}[c.rng.IntN(4)]
	ref := mail.Ref{ID: hostile}
	if letters := lettersOf(c, p); len(letters) > 0 && c.rng.IntN(8) > 0 {
		ref.ID = letters[c.rng.IntN(len(letters))].ID
	}
	switch c.rng.IntN(12) {
	case 0:
		try(c, p, c.mail.Send, mail.Draft{To: c.nameOf(c.anyone()), Pick: money("pearls", hostile)})
		try(c, p, c.mail.List, mail.Query{Before: hostile})
	case 1, 2, 3, 4:
		try(c, p, c.mail.Send, mail.Draft{To: c.nameOf(c.anyone()), Subject: "A gift", Pick: c.somePick(p)})
	case 5, 6:
		try(c, p, c.mail.Claim, ref)
		try(c, p, c.mail.Delete, ref)
	case 7:
		try(c, p, c.mail.Delete, ref)
		try(c, p, c.mail.MarkRead, ref)
	case 8:
		try(c, p, c.mail.Return, ref)
	case 9:
		discardLetters(c, p)
	default:
		// Few letters keep their goods for long, so this one is returned at once.
		to := c.anyone()
		if _, sent := try(c, p, c.mail.Send, mail.Draft{To: c.nameOf(to), Pick: money("gold", 1)}); sent {
			newest := mail.Ref{ID: lettersOf(c, to)[0].ID}
			try(c, to, c.mail.MarkRead, newest)
			try(c, to, c.mail.Return, newest)
		}
	}
}

// discardLetters has a player try to throw all its letters away. Only the goods of a deleted sender may go with them.
func discardLetters(c *crowd, p *Player) {
	for _, letter := range lettersOf(c, p) {
		var junk goods.Amounts
		c.Do(func(tx *Tx) {
			e, _ := c.mail.Letters.Get(tx, p.Account+"/"+letter.ID.String())
			if e.HasGoods && isFromDeleted(tx, e) {
				junk = goodsInLetter(tx, p.Account+"/"+letter.Container)
			}
		})
		if _, isGone := try(c, p, c.mail.Discard, mail.Ref{ID: letter.ID}); isGone {
			for name, amount := range onlyWatched(junk) {
				c.totals[name] -= amount
			}
		}
	}
}

func isFromDeleted(tx *Tx, e mail.Envelope) bool {
	return e.Sender == "/" || e.Sender != "" && !tx.Exists(e.Sender)
}

// goodsInLetter returns all the money and items in the holder of a letter.
func goodsInLetter(tx *Tx, holder string) goods.Amounts {
	has := tx.Balances(holder)
	for _, item := range tx.Items(holder) {
		has[item.Kind] += item.Quantity
	}
	return has
}

// explainMail claims the container of each letter that has goods. Those of a player's letter may never be destroyed.
func explainMail(c *crowd, tx *Tx) (claims []claim) {
	for row := range c.mail.Letters.ByKey().All(tx) {
		e := row.Value
		if !e.HasGoods {
			continue
		}
		holder := e.To + "/mail." + e.ID.String()
		letter := claim{holder: holder, goods: goodsInLetter(tx, holder)}
		if e.Sender == "" || isFromDeleted(tx, e) {
			letter.owners = []string{e.To}
		}
		claims = append(claims, letter)
	}
	return claims
}
