package kit_test

import (
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/party"
	"github.com/worlddb/worldd/worlddtest"
)

func newRigWithFriends(t *testing.T) (*rig, *friends.Friends) {
	t.Parallel()
	r := declare(manifest)
	r.t = t
	module := friends.Add(r.game)
	r.World = worlddtest.New(t, r.game)
	return r, module
}

func TestABlockedPlayerCannotTellWhetherTheBlockerIsInTheWorld(t *testing.T) {
	r, module := newRigWithFriends(t)
	a := r.join("a")
	b := r.join("b")
	call(r, b, module.Block, friends.Who{Name: "A"}, "")
	for range 2 {
		for _, command := range []worldd.Command[party.Who, none]{r.party.Invite, r.party.Accept, r.party.Decline} {
			_, err := worlddtest.Call(a, command, party.Who{Name: "B"})
			r.expect(worlddtest.Code(err), "blocked")
		}
		b.Leave()
	}
}

// call checks that a refusal leaves the state hash alone, which waking an account would change.
func TestNamingASleeperInVainDoesNotWakeIt(t *testing.T) {
	r, module := newRigWithFriends(t)
	a := r.join("a")
	r.join("b").Leave()
	r.Hibernate("b")
	call(r, a, module.Remove, friends.Who{Name: "B"}, "not_friends")
	call(r, a, module.Decline, friends.Who{Name: "B"}, "no_request")
	call(r, a, module.Cancel, friends.Who{Name: "B"}, "no_request")
	call(r, a, r.party.Invite, party.Who{Name: "B"}, "offline")
	call(r, a, r.party.Decline, party.Who{Name: "B"}, "offline")
	call(r, a, r.party.Cancel, party.Who{Name: "B"}, "not_invited")
	call(r, a, r.party.Kick, party.Who{Name: "B"}, "not_member")
	call(r, a, r.chat.Send, chat.Draft{Channel: "whisper", To: "B", Text: "hello"}, "offline")
}
