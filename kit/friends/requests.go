package friends

import (
	"cmp"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/kit/social"
)

// maxReceived bounds the requests that wait for one player. A further one pushes the oldest out, so that strangers can
// never keep a request from arriving.
const maxReceived = 500

// The rate limit: a character can send a request every three seconds, or twenty at once.
const (
	requestCost  = 3 * time.Second
	requestBurst = 20 * requestCost
)

// request is an open request. Its sender owns it.
type request struct {
	To      string
	Expires time.Time
}

type record struct {
	MostFriends int64
}

func (f *Friends) request(tx *worldd.Tx, other string) error {
	caller := tx.Account()
	switch f.state(tx, caller, other) {
	case Received:
		return f.accept(tx, other)
	case Sent:
		return worldd.Refuse("already_asked", "you have asked %s already, who has not answered yet", tx.Name(other))
	case Friend:
		return worldd.Refuse("already_friends", "%s is your friend already", tx.Name(other))
	}
	if err := cmp.Or(f.checkMayBefriend(tx, other), f.credit.Spend(tx, requestCost)); err != nil {
		return err
	}
	settings := f.settings.Get(tx)
	if f.byPlayer.Count(tx, caller, Sent) >= settings.MaxRequests {
		return worldd.Refuse("too_many_requests", "you can have %d requests open, so cancel one first", settings.MaxRequests)
	}
	if f.byTo.Count(tx, other) >= maxReceived {
		oldest, _ := f.byTo.First(tx, other)
		f.expire(tx, oldest)
	}

	expires := tx.Now().Add(time.Duration(settings.RequestDays) * social.Day)
	f.requests.PutOwned(tx, social.PairKey(caller, other), caller, request{To: other, Expires: expires})
	f.expiry.Expect(tx, expires)
	f.link(tx, caller, other, Sent)
	f.link(tx, other, caller, Received)
	f.tell(tx, other, caller, "requested")
	return nil
}

// checkMayBefriend refuses a caller who may neither ask another player nor accept its request.
//
// A sent request counts as a friend, so there is always room in its sender's list when it is accepted.
func (f *Friends) checkMayBefriend(tx *worldd.Tx, other string) error {
	caller := tx.Account()
	_, nameErr := social.OwnName(tx)
	if err := cmp.Or(nameErr, f.rules.CheckContact(tx, other)); err != nil {
		return err
	}
	limit := f.settings.Get(tx).MaxFriends
	switch {
	case tx.IsFrozen(caller):
		return worldd.Refuse("frozen", "your account is frozen")
	case tx.IsFrozen(other):
		return worldd.Refuse("frozen", "%s cannot make friends at present", tx.Name(other))
	case f.byPlayer.Count(tx, caller, Friend)+f.byPlayer.Count(tx, caller, Sent) >= limit:
		return worldd.Refuse("too_many_friends", "you can have %d friends, counting those whom you have asked", limit)
	}
	return nil
}

func (f *Friends) checkReceived(tx *worldd.Tx, other string) error {
	if f.state(tx, tx.Account(), other) != Received {
		return worldd.Refuse("no_request", "you have no request from that player")
	}
	return nil
}

func (f *Friends) accept(tx *worldd.Tx, other string) error {
	if err := cmp.Or(f.checkReceived(tx, other), f.checkMayBefriend(tx, other)); err != nil {
		return err
	}
	caller := tx.Account()
	f.requests.Delete(tx, social.PairKey(other, caller))
	f.link(tx, caller, other, Friend)
	f.link(tx, other, caller, Friend)
	f.tell(tx, other, caller, "accepted")
	f.reportRecord(tx, caller)
	f.reportRecord(tx, other)
	return nil
}

// reportRecord reports the deed "befriend" if an account has more friends than ever before. So nothing is earned by
// removing a friend and adding it again.
func (f *Friends) reportRecord(tx *worldd.Tx, account string) {
	count := f.byPlayer.Count(tx, account, Friend)
	if old, _ := f.records.Get(tx, account); count > old.MostFriends {
		f.records.PutOwned(tx, account, account, record{MostFriends: count})
		f.rules.Did(tx, account, rules.Deed{Verb: "befriend", Count: 1})
	}
}

func (f *Friends) decline(tx *worldd.Tx, other string) error {
	if err := f.checkReceived(tx, other); err != nil {
		return err
	}
	f.end(tx, tx.Account(), other)
	return nil
}

func (f *Friends) cancel(tx *worldd.Tx, other string) error {
	if f.state(tx, tx.Account(), other) != Sent {
		return worldd.Refuse("no_request", "you have no open request to that player")
	}
	f.end(tx, tx.Account(), other)
	return nil
}

func (f *Friends) expire(tx *worldd.Tx, row worldd.Row[request]) {
	f.tell(tx, row.Owner, row.Value.To, "expired")
	f.tell(tx, row.Value.To, row.Owner, "expired")
	f.requests.Delete(tx, row.Key)
	f.unlink(tx, row.Owner, row.Value.To)
}

// endRequests ends the requests from and to an account that has been frozen. It keeps its friends.
func (f *Friends) endRequests(tx *worldd.Tx) error {
	for row := range f.byPlayer.All(tx, tx.Account()) {
		if row.Value.State != Friend {
			f.tell(tx, tx.Account(), row.Owner, "expired")
			f.tell(tx, row.Owner, tx.Account(), "expired")
			f.unlink(tx, tx.Account(), row.Owner)
		}
	}
	return nil
}
