package kit_test

import (
	"fmt"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/mail"
)

func TestLettersCannotKeepARivalFromBidding(t *testing.T) {
	r := newRig(t)
	s, v := r.join("s"), r.join("v")
	id := call(r, s, r.auction.Sell, auction.Sale{Lot: r.give(s, "crown", 1), Price: 1, Hours: 1}, "").ID
	var pest *Player
	for i := range 10 {
		pest = r.join(fmt.Sprint("p", i))
		for range 10 {
			call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "")
		}
		call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "mailbox_full")
	}
	call(r, s, r.mail.Send, mail.Draft{To: "v"}, "mailbox_full")
	r.do(worldd.Mint{To: "v", Currency: "dust", Amount: 1})
	call(r, v, r.auction.Bid, auction.Bid{ID: id, Amount: 5}, "")
	call(r, v, r.gacha.Pull, gacha.Order{Banner: "even", Pulls: 1}, "")

	call(r, v, r.mail.Delete, mail.Ref{ID: 100}, "")
	call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "")
	r.Skip(31 * day)
	call(r, pest, r.mail.Send, mail.Draft{To: "v"}, "")
	r.Do(func(tx *Tx) {
		for range 98 {
			r.mail.Post(tx, "v", "news", nil)
		}
		r.expect(r.mail.CheckRoom(tx, "v"), nil) // with the crown, 99 are the game's
		r.mail.Post(tx, "v", "news", nil)
	})
	call(r, v, r.auction.Sell, auction.Sale{Lot: r.give(v, "sword", 1), Price: 1, Hours: 1}, "mailbox_full")
}
