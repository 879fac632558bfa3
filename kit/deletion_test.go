package kit_test

import (
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/mail"
)

func TestMailGoesBackWhenItsRecipientIsDeleted(t *testing.T) {
	r := newRig(t, "fee_percent = 2", "fee_percent = 0")
	a := r.join("a")
	b := r.join("b")
	gone := r.join("gone")
	to := r.join("to")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "claimed", Pick: money("gold", 1)}, "")
	call(r, to, r.mail.Claim, mail.Ref{ID: 1}, "")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "words"}, "")
	call(r, a, r.mail.Send, mail.Draft{To: "to", Subject: "gold", Pick: money("gold", 30)}, "")
	call(r, b, r.mail.Send, mail.Draft{To: "to", Subject: "ore", Pick: items(r.give(b, "ore", 7))}, "")
	call(r, gone, r.mail.Send, mail.Draft{To: "to", Pick: money("gold", 5)}, "")
	b.Leave()
	to.Leave()
	r.do(worldd.DeleteAccount{Account: "gone"}, worldd.Freeze{Account: "to"})
	r.Hibernate("b", "to")

	r.do(worldd.DeleteAccount{Account: "to"})
	r.Crash()
	r.Skip(31 * day)
	b = r.Join("b")
	r.expect(append(r.claimAll(a), r.claimAll(b)...), "[Returned: gold Returned: ore]")
	r.has(a, "gold:99")
	r.has(b, "gold:100 ore:7")
}
