package chat_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/chat"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/social"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/worlddtest"
	"github.com/worlddb/worldd/worlddtest/kittest"
)

var (
	whispers = chat.Search{Channel: "whisper"}
	club     = chat.Search{Channel: "club"}
)

func TestOnlyItsPartiesCanReadALine(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	stranger := r.JoinNamed("d")
	r.say(a, "whisper", "b", "one")
	r.say(stranger, "whisper", "a", "two")
	r.say(b, "whisper", "a", "three")
	r.listeners(a, b, stranger)
	r.say(a, "club", "", "four")
	r.Expect(r.listeners(a, b, stranger), "[a b]")
	r.say(b, "board", "", "five")
	r.say(a, "global", "", "six")
	r.Crash()

	r.Expect(r.history(a, whispers), "[B>A:three D>A:two A>B:one]")
	r.Expect(r.history(a, chat.Search{Channel: "whisper", With: "b"}), "[B>A:three A>B:one]")
	r.Expect(r.history(stranger, chat.Search{Channel: "whisper", With: "b"}), "[]")
	r.Expect(r.history(b, club), "[A>:four]")
	kittest.Call(r, stranger, r.Send, chat.Draft{Channel: "club", Text: "hi"}, "no_club")
	kittest.Call(r, a, r.Send, chat.Draft{Channel: "other", Text: "hi"}, "no_channel")
	for search, code := range map[chat.Search]string{
		club:                              "no_club",
		{Channel: "global"}:               "no_history",
		{Channel: "to/a"}:                 "no_channel",
		{Channel: "club", With: "a"}:      "bad_search",
		{Channel: "whisper", With: "a/b"}: "nobody",
	} {
		_, err := worlddtest.Ask(stranger, r.History, search)
		r.Expect(worlddtest.Code(err), code)
	}
	r.Expect(r.history(a, chat.Search{Channel: "club", Before: goods.Number(math.MinInt64)}), "[]")

	r.Do(func(tx *Tx) { r.Forget(tx, "a") })
	r.Expect(r.CountStored("chat.lines"), "[3]")
}

func TestPagesOfTheLongestLinesMissNothing(t *testing.T) {
	r := newRig(t, "")
	players := []*Player{r.JoinNamed("a"), r.JoinNamed("b")}
	var want []string
	for i := range 130 {
		text := fmt.Sprint(i)
		if i < 20 {
			text += strings.Repeat("<😀", 149)
		}
		from := players[i%2]
		to := players[1-i%2].Account
		kittest.Call(r, from, r.Send, chat.Draft{Channel: "whisper", To: to, Text: text}, "")
		want = append([]string{strings.ToUpper(from.Account+">"+to) + ":" + text}, want...)
		if i%20 == 19 {
			r.Skip(10 * time.Second)
		}
	}
	r.Expect(r.history(players[0], whispers), want)
}

func TestHistoryIsBoundedAndExpires(t *testing.T) {
	r := newRig(t, "keep_lines = 2\nkeep_days = 1")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	spammer := r.JoinNamed("c")
	r.Do(func(tx *Tx) { tx.Enter(b.Entity, tx.OpenInstance("crypt")) })
	r.say(b, "whisper", "a", "precious")
	r.Do(func(tx *Tx) { tx.ExitInstance(b.Entity) })
	r.Step(2)
	r.Skip(time.Hour)
	for i := range 4 {
		r.say(spammer, "whisper", "a", fmt.Sprint(i))
		r.say(spammer, "club", "", fmt.Sprint(i))
	}
	r.Expect(r.history(a, whispers), "[C>A:3 C>A:2 B>A:precious]")
	r.Expect(r.history(a, club), "[C>:3 C>:2]")
	r.Skip(23 * time.Hour)
	r.Expect(r.CountStored("chat.lines"), "[4]")
	r.Skip(time.Hour)
	r.Expect(r.CountStored("chat.lines"), "[0]")

	r.Deploy(declare(t, "keep_days = 0").game)
	r.say(a, "whisper", "b", "unkept")
	b.Leave()
	kittest.Call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "b", Text: "hi", EvenIfAway: true}, "offline")
	r.Expect(r.CountStored("chat.lines"), "[0]")
}

func TestAWhisperWaitsForAPlayerWhoIsAway(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	r.JoinNamed("b").Leave()
	r.Hibernate("b")
	kittest.Call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "b", Text: "hi"}, "offline")
	kittest.Call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "b", Text: "hi", EvenIfAway: true}, "")
	copied := worlddtest.Heard(a, r.Line)[0]
	r.Apply(worldd.ClaimName{Account: "a", Name: "Ann"})
	a.Leave()
	r.Hibernate("a")
	page, err := worlddtest.Ask(r.Join("b"), r.History, whispers)
	want := chat.PastLine{ID: copied.ID, At: r.Now().Truncate(time.Microsecond), From: "Ann", To: "B", Text: "hi"}
	want.Away = true
	r.Expect([]any{page.Lines, copied.Away, err}, []any{[]chat.PastLine{want}, true, nil})
}

func TestADeletedAccountLeavesNoLines(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	b := r.JoinNamed("b")
	r.say(a, "club", "", "mine")
	r.say(b, "club", "", "stays")
	r.say(a, "whisper", "b", "sent")
	r.say(b, "whisper", "a", "received")
	kittest.Call(r, a, r.Mute, chat.Who{Name: "b"}, "")
	kittest.Call(r, b, r.Mute, chat.Who{Name: "a"}, "")
	kittest.CallAs(r, "a", r.Silence, chat.Sentence{Seconds: 60}, "")
	r.Apply(worldd.DeleteAccount{Account: "a"})
	r.Expect(r.CountStored("chat.lines", "chat.mutes", "chat.silences"), "[1 0 0]")
	r.Expect([]any{r.history(b, whispers), r.history(b, club)}, "[[] [B>:stays]]")
}

func TestAFullInboxIsClearedInParts(t *testing.T) {
	r := newRig(t, "")
	r.JoinNamed("a")
	var senders []*Player
	for i := range 11 {
		senders = append(senders, r.JoinNamed(fmt.Sprint("s", i)))
	}
	for range 10 {
		for i := range 110 {
			kittest.Call(r, senders[i%11], r.Send, chat.Draft{Channel: "whisper", To: "a", Text: "hi"}, "")
		}
		r.Skip(10 * time.Second)
	}
	r.Apply(worldd.DeleteAccount{Account: "a"})
	r.Expect(r.history(senders[0], whispers), "[]")
	r.Skip(time.Second)
	r.Expect(r.CountStored("chat.lines"), "[0]")
}

func TestAMuteAndABlockHoldInEveryChannel(t *testing.T) {
	t.Parallel()
	r := declare(t, "")
	f := friends.Add(r.game)
	r.World = worlddtest.New(t, r.game)
	a := r.JoinNamed("a")
	muter := r.JoinNamed("b")
	blocker := r.JoinNamed("c")
	near := r.JoinNamed("near")
	far := r.JoinNamed("far")
	r.Do(func(tx *Tx) { tx.Teleport(far.Entity, space.Metres(36, 0, 10)) })
	kittest.Call(r, muter, r.Mute, chat.Who{Name: "a"}, "")
	blocker.Leave()
	kittest.CallAs(r, "c", f.Block, friends.Who{Name: "a"}, "")
	blocker = r.Join("c")
	r.Apply(worldd.ClaimName{Account: "a", Name: "Renamed"})
	r.Crash()

	for channel, want := range map[string]string{
		"say":     "[a near]",
		"party":   "[a near far]",
		"global":  "[a near far]",
		"club":    "[a]",
		"whisper": "[a]",
	} {
		r.say(a, channel, "b", "hi")
		r.Expect(r.listeners(a, muter, blocker, near, far), want)
	}
	kittest.Call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "c", Text: "hi"}, "blocked")
	kittest.Call(r, blocker, r.Send, chat.Draft{Channel: "whisper", To: "Renamed", Text: "hi"}, "blocked")
	r.Expect([]any{r.history(muter, whispers), r.history(muter, club), r.history(blocker, club)}, "[[] [] []]")
	page, err := worlddtest.Ask(muter, r.Muted, social.Cursor{})
	r.Expect([]any{page.Names, err}, "[[Renamed] <nil>]")

	kittest.Call(r, muter, r.Unmute, chat.Who{Name: "Renamed"}, "")
	r.say(a, "global", "", "hi")
	r.Expect(r.listeners(a, muter, blocker), "[a b]")
}

func TestAServiceSilencesAPlayerForATime(t *testing.T) {
	r := newRig(t, "")
	a := r.JoinNamed("a")
	r.JoinNamed("b")
	kittest.Call(r, a, r.Silence, chat.Sentence{}, "unknown_command")
	kittest.CallAs(r, "", r.Silence, chat.Sentence{Seconds: 1}, "no_account")
	kittest.CallAs(r, "a", r.Silence, chat.Sentence{Seconds: -1}, "bad_time")
	kittest.CallAs(r, "a", r.Silence, chat.Sentence{Seconds: math.MaxInt64}, "bad_time")
	kittest.CallAs(r, "a", r.Silence, chat.Sentence{Seconds: 600, Reason: "spam"}, "")
	r.Expect(worlddtest.Heard(a, r.Silenced), "[{600 spam}]")

	a.Leave()
	r.Crash()
	a, err := r.TryJoin("a", "another", 0)
	r.Expect(err, nil)
	for _, channel := range []string{"say", "party", "global", "club", "whisper"} {
		_, err := worlddtest.Call(a, r.Send, chat.Draft{Channel: channel, To: "b", Text: "hi"})
		r.Expect(strings.HasSuffix(fmt.Sprint(err), "you may not chat for another 10 minutes: spam"), true)
	}
	r.Skip(10 * time.Minute)
	r.say(a, "say", "", "hi")
	r.Expect(r.CountStored("chat.silences"), "[0]")

	kittest.CallAs(r, "a", r.Silence, chat.Sentence{Seconds: 600}, "")
	kittest.Call(r, a, r.Send, chat.Draft{Channel: "say", Text: "hi"}, "silenced")
	kittest.CallAs(r, "a", r.Silence, chat.Sentence{}, "")
	r.say(a, "say", "", "hi")
}
