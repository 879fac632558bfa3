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
)

var (
	whispers = chat.Search{Channel: "whisper"}
	club     = chat.Search{Channel: "club"}
)

func TestOnlyItsPartiesCanReadALine(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	b := r.join("b")
	stranger := r.join("d")
	r.say(a, "whisper", "b", "one")
	r.say(stranger, "whisper", "a", "two")
	r.say(b, "whisper", "a", "three")
	r.listeners(a, b, stranger)
	r.say(a, "club", "", "four")
	r.expect(r.listeners(a, b, stranger), "[a b]")
	r.say(b, "board", "", "five")
	r.say(a, "global", "", "six")
	r.Crash()

	r.expect(r.history(a, whispers), "[B>A:three D>A:two A>B:one]")
	r.expect(r.history(a, chat.Search{Channel: "whisper", With: "b"}), "[B>A:three A>B:one]")
	r.expect(r.history(stranger, chat.Search{Channel: "whisper", With: "b"}), "[]")
	r.expect(r.history(b, club), "[A>:four]")
	call(r, stranger, r.Send, chat.Draft{Channel: "club", Text: "hi"}, "no_club")
	call(r, a, r.Send, chat.Draft{Channel: "other", Text: "hi"}, "no_channel")
	for search, code := range map[chat.Search]string{
		club:                              "no_club",
		{Channel: "global"}:               "no_history",
		{Channel: "to/a"}:                 "no_channel",
		{Channel: "club", With: "a"}:      "bad_search",
		{Channel: "whisper", With: "a/b"}: "nobody",
	} {
		_, err := worlddtest.Ask(stranger, r.History, search)
		r.expect(worlddtest.Code(err), code)
	}
	r.expect(r.history(a, chat.Search{Channel: "club", Before: goods.Number(math.MinInt64)}), "[]")

	r.Do(func(tx *Tx) { r.Forget(tx, "a") })
	r.expect(r.rows("chat.lines"), "[3]")
}

func TestPagesOfTheLongestLinesMissNothing(t *testing.T) {
	r := newRig(t, "")
	players := []*Player{r.join("a"), r.join("b")}
	var want []string
	for i := range 130 {
		text := fmt.Sprint(i)
		if i < 20 {
			text += strings.Repeat("<😀", 149)
		}
		from := players[i%2]
		to := players[1-i%2].Account
		call(r, from, r.Send, chat.Draft{Channel: "whisper", To: to, Text: text}, "")
		want = append([]string{strings.ToUpper(from.Account+">"+to) + ":" + text}, want...)
		if i%20 == 19 {
			r.Skip(10 * time.Second)
		}
	}
	r.expect(r.history(players[0], whispers), want)
}

func TestHistoryIsBoundedAndExpires(t *testing.T) {
	r := newRig(t, "keep_lines = 2\nkeep_days = 1")
	a := r.join("a")
	b := r.join("b")
	spammer := r.join("c")
	r.Do(func(tx *Tx) { tx.Enter(b.Entity, tx.OpenInstance("crypt")) })
	r.say(b, "whisper", "a", "precious")
	r.Do(func(tx *Tx) { tx.ExitInstance(b.Entity) })
	r.Step(2)
	r.Skip(time.Hour)
	for i := range 4 {
		r.say(spammer, "whisper", "a", fmt.Sprint(i))
		r.say(spammer, "club", "", fmt.Sprint(i))
	}
	r.expect(r.history(a, whispers), "[C>A:3 C>A:2 B>A:precious]")
	r.expect(r.history(a, club), "[C>:3 C>:2]")
	r.Skip(23 * time.Hour)
	r.expect(r.rows("chat.lines"), "[4]")
	r.Skip(time.Hour)
	r.expect(r.rows("chat.lines"), "[0]")

	r.Deploy(declare(t, "keep_days = 0").game)
	r.say(a, "whisper", "b", "unkept")
	b.Leave()
	call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "b", Text: "hi", EvenIfAway: true}, "offline")
	r.expect(r.rows("chat.lines"), "[0]")
}

func TestAWhisperWaitsForAPlayerWhoIsAway(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	r.join("b").Leave()
	r.Hibernate("b")
	call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "b", Text: "hi"}, "offline")
	call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "b", Text: "hi", EvenIfAway: true}, "")
	copied := worlddtest.Heard(a, r.Line)[0]
	r.do(worldd.ClaimName{Account: "a", Name: "Ann"})
	a.Leave()
	r.Hibernate("a")
	page, err := worlddtest.Ask(r.Join("b"), r.History, whispers)
	want := chat.PastLine{ID: copied.ID, At: r.Now().Truncate(time.Microsecond), From: "Ann", To: "B", Text: "hi"}
	want.Away = true
	r.expect([]any{page.Lines, copied.Away, err}, []any{[]chat.PastLine{want}, true, nil})
}

func TestADeletedAccountLeavesNoLines(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	b := r.join("b")
	r.say(a, "club", "", "mine")
	r.say(b, "club", "", "stays")
	r.say(a, "whisper", "b", "sent")
	r.say(b, "whisper", "a", "received")
	call(r, a, r.Mute, chat.Who{Name: "b"}, "")
	call(r, b, r.Mute, chat.Who{Name: "a"}, "")
	serve(r, "a", r.Silence, chat.Sentence{Seconds: 60}, "")
	r.do(worldd.DeleteAccount{Account: "a"})
	r.expect(r.rows("chat.lines", "chat.mutes", "chat.silences"), "[1 0 0]")
	r.expect([]any{r.history(b, whispers), r.history(b, club)}, "[[] [B>:stays]]")
}

func TestAFullInboxIsClearedInParts(t *testing.T) {
	r := newRig(t, "")
	r.join("a")
	var senders []*Player
	for i := range 11 {
		senders = append(senders, r.join(fmt.Sprint("s", i)))
	}
	for range 10 {
		for i := range 110 {
			call(r, senders[i%11], r.Send, chat.Draft{Channel: "whisper", To: "a", Text: "hi"}, "")
		}
		r.Skip(10 * time.Second)
	}
	r.do(worldd.DeleteAccount{Account: "a"})
	r.expect(r.history(senders[0], whispers), "[]")
	r.Skip(time.Second)
	r.expect(r.rows("chat.lines"), "[0]")
}

func TestAMuteAndABlockHoldInEveryChannel(t *testing.T) {
	t.Parallel()
	r := declare(t, "")
	f := friends.Add(r.game)
	r.World = worlddtest.New(t, r.game)
	a := r.join("a")
	muter := r.join("b")
	blocker := r.join("c")
	near := r.join("near")
	far := r.join("far")
	r.Do(func(tx *Tx) { tx.Teleport(far.Entity, space.Metres(36, 0, 10)) })
	call(r, muter, r.Mute, chat.Who{Name: "a"}, "")
	blocker.Leave()
	serve(r, "c", f.Block, friends.Who{Name: "a"}, "")
	blocker = r.Join("c")
	r.do(worldd.ClaimName{Account: "a", Name: "Renamed"})
	r.Crash()

	for channel, want := range map[string]string{
		"say":     "[a near]",
		"party":   "[a near far]",
		"global":  "[a near far]",
		"club":    "[a]",
		"whisper": "[a]",
	} {
		r.say(a, channel, "b", "hi")
		r.expect(r.listeners(a, muter, blocker, near, far), want)
	}
	call(r, a, r.Send, chat.Draft{Channel: "whisper", To: "c", Text: "hi"}, "blocked")
	call(r, blocker, r.Send, chat.Draft{Channel: "whisper", To: "Renamed", Text: "hi"}, "blocked")
	r.expect([]any{r.history(muter, whispers), r.history(muter, club), r.history(blocker, club)}, "[[] [] []]")
	page, err := worlddtest.Ask(muter, r.Muted, social.Cursor{})
	r.expect([]any{page.Names, err}, "[[Renamed] <nil>]")

	call(r, muter, r.Unmute, chat.Who{Name: "Renamed"}, "")
	r.say(a, "global", "", "hi")
	r.expect(r.listeners(a, muter, blocker), "[a b]")
}

func TestAServiceSilencesAPlayerForATime(t *testing.T) {
	r := newRig(t, "")
	a := r.join("a")
	r.join("b")
	call(r, a, r.Silence, chat.Sentence{}, "unknown_command")
	serve(r, "", r.Silence, chat.Sentence{Seconds: 1}, "no_account")
	serve(r, "a", r.Silence, chat.Sentence{Seconds: -1}, "bad_time")
	serve(r, "a", r.Silence, chat.Sentence{Seconds: math.MaxInt64}, "bad_time")
	serve(r, "a", r.Silence, chat.Sentence{Seconds: 600, Reason: "spam"}, "")
	r.expect(worlddtest.Heard(a, r.Silenced), "[{600 spam}]")

	a.Leave()
	r.Crash()
	a, err := r.TryJoin("a", "another", 0)
	r.expect(err, nil)
	for _, channel := range []string{"say", "party", "global", "club", "whisper"} {
		_, err := worlddtest.Call(a, r.Send, chat.Draft{Channel: channel, To: "b", Text: "hi"})
		r.expect(strings.HasSuffix(fmt.Sprint(err), "you may not chat for another 10 minutes: spam"), true)
	}
	r.Skip(10 * time.Minute)
	r.say(a, "say", "", "hi")
	r.expect(r.rows("chat.silences"), "[0]")

	serve(r, "a", r.Silence, chat.Sentence{Seconds: 600}, "")
	call(r, a, r.Send, chat.Draft{Channel: "say", Text: "hi"}, "silenced")
	serve(r, "a", r.Silence, chat.Sentence{}, "")
	r.say(a, "say", "", "hi")
}
