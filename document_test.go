package worldd_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

type (
	pet struct {
		Name string `json:"name"`
	}
	profile struct {
		Level int8           // a service spells this one in lower case
		Title string         `json:"title,omitempty"`
		Home  *pet           `json:"home,omitempty"`
		Best  pet            `json:"best,omitzero"`
		Pets  []pet          `json:"pets,omitempty"`
		Named map[string]pet `json:"named,omitempty"`
	}
)

func (r *rig) putDoc(name, text string) {
	r.Do(func(tx *Tx) { tx.Do(worldd.PutDoc{Account: "alice", Name: name, Value: json.RawMessage(text)}) })
}

func (r *rig) expectDoc(name, want string) {
	r.t.Helper()
	r.expect(want, func(tx *Tx) any {
		var text json.RawMessage
		tx.Doc("alice", name, &text)
		return string(text)
	})
}

// edit changes alice's document.
func edit[T any](r *rig, doc worldd.Document[T], change func(*T)) {
	r.Do(func(tx *Tx) {
		value, _ := doc.Get(tx, "alice")
		change(&value)
		doc.Set(tx, "alice", value)
	})
}

func TestADocumentKeepsWhatItsTypeDoesNotKnow(t *testing.T) {
	r := newRig(t)
	doc := worldd.NewDocument[profile](r.game, "profile")
	r.start().Join("alice")
	for _, c := range []struct {
		stored string
		change func(*profile)
		want   string
	}{
		{
			`{"level":1,"big":9007199254740993,"exact":1.10,"nothing":null}`,
			func(p *profile) { p.Level++ },
			`{"big":9007199254740993,"exact":1.10,"level":2,"nothing":null}`,
		},
		{`{"Level":1,"title":"Sir","x":1}`, func(p *profile) { p.Title = "" }, `{"Level":1,"x":1}`},
		{`{"Level":1,"TITLE":""}`, func(p *profile) { p.Title = "<Sir>" }, `{"Level":1,"TITLE":"<Sir>"}`},
		{`{"home":{"name":"a","x":1}}`, func(p *profile) { p.Home.Name = "b" }, `{"Level":0,"home":{"name":"b","x":1}}`},
		{`{"home":{"name":"a","x":1}}`, func(p *profile) { p.Home = nil }, `{"Level":0}`},
		{
			`{"named":{"a":{"name":"a","x":1},"b":{"name":"b","x":2}}}`,
			func(p *profile) { p.Named = map[string]pet{"a": {"c"}, "B": {"d"}} },
			`{"Level":0,"named":{"B":{"name":"d"},"a":{"name":"c","x":1}}}`,
		},
		{
			`{"pets":[{"name":"a","x":1},{"name":"b","x":2},{"name":"b","x":3}]}`,
			func(p *profile) { p.Pets = []pet{{"new"}, {"b"}, {"b"}, {"b"}, {"a"}} },
			`{"Level":0,"pets":[{"name":"new"},{"name":"b","x":2},{"name":"b","x":3},{"name":"b"},{"name":"a","x":1}]}`,
		},
		{`{"best":{"x":1}}`, func(p *profile) { p.Best.Name = "b" }, `{"Level":0,"best":{"name":"b","x":1}}`},
		{`null`, func(p *profile) { p.Level = 1 }, `{"Level":1}`},
	} {
		r.putDoc("profile", c.stored)
		edit(r, doc, c.change)
		r.expectDoc("profile", c.want)
		before := r.Hash()
		edit(r, doc, func(*profile) {})
		if r.Hash() != before {
			t.Errorf("setting %s again wrote to the world", c.want)
		}
	}
}

func TestDocumentsOutliveReleases(t *testing.T) {
	type first struct {
		Rank string `json:"rank"`
	}
	old := newRig(t)
	v1 := worldd.NewDocument[first](old.game, "profile")
	alice := old.start().Join("alice")
	old.putDoc("profile", `{"rank":"***","title":"unknown to the first release","x":1}`)
	edit(old, v1.For("spare"), func(f *first) { f.Rank = "*" })

	r := newRig(t)
	v2 := worldd.NewDocument[profile](r.game, "profile")
	worldd.UpgradeDocument(v2, 1, func(f first) profile { return profile{Level: int8(len(f.Rank))} })
	r.World = old.World
	r.Deploy(r.game)
	r.expect(profile{Level: 1}, func(tx *Tx) any {
		spare, _ := v2.For("spare").Get(tx, "alice")
		return spare
	})
	for _, want := range []string{`{"@version":2,"Level":4,"x":1}`, `{"@version":2,"Level":5,"x":1}`} {
		edit(r, v2, func(p *profile) { p.Level++ })
		r.Crash()
		r.expectDoc("profile", want)
	}

	r.Deploy(old.game)
	for _, use := range []func(*Tx){
		func(tx *Tx) { v1.Get(tx, "alice") },
		func(tx *Tx) { v1.Set(tx, "alice", first{}) },
	} {
		old.expectFault(alice, use, "the document profile of alice", "stored at version 2")
	}
}

// expectFault runs fn as a player's command, which must fail with these words in the log, and change nothing.
func (r *rig) expectFault(p *worlddtest.Player, fn func(*Tx), parts ...string) {
	r.t.Helper()
	r.as(p, "the game has failed in its command any, and nothing has changed; the server's log has the cause", fn)
	r.expectFailures(parts...)
}

func TestADocumentIsGuarded(t *testing.T) {
	r := newRig(t)
	doc := worldd.NewDocument[profile](r.game, "profile")
	notes := worldd.NewDocument[map[string]string](r.game, "notes")
	expectPanic(t, "declared twice", func() { worldd.NewDocument[int](r.game, "notes") })
	expectPanic(t, "cannot be stored", func() { worldd.NewDocument[struct{ C chan int }](r.game, "channel") })
	toProfile := func(int) profile { return profile{} }
	toMap := func(int) map[string]string { return nil }
	expectPanic(t, "versions begin at 1", func() { worldd.UpgradeDocument(doc, 0, toProfile) })
	expectPanic(t, "must be a struct", func() { worldd.UpgradeDocument(notes, 1, toMap) })
	alice := r.start().Join("alice")
	bob := r.Join("bob")
	expectPanic(t, "is running", func() { worldd.UpgradeDocument(doc, 1, toProfile) })

	r.as(bob, "not_allowed", func(tx *Tx) { doc.Get(tx, "alice") })
	r.as(bob, "not_allowed", func(tx *Tx) { doc.Set(tx, "alice", profile{}) })
	r.as(bob, "not_allowed", func(tx *Tx) { doc.Delete(tx, "alice") })
	r.as(bob, "not_allowed", func(tx *Tx) { tx.DocNames("alice", "", "", 1) })
	r.as(alice, "invalid_op", func(tx *Tx) { doc.For("a/b").Get(tx, "alice") })
	r.as(alice, "invalid_op", func(tx *Tx) { notes.Set(tx, "alice", map[string]string{"@version": "9"}) })
	r.as(alice, "invalid_op", func(tx *Tx) { doc.Set(tx, "alice", profile{Title: strings.Repeat("x", 300_000)}) })
	for stored, cause := range map[string]string{`{"Level":300}`: "300", `{"@version":"x"}`: "not a whole number"} {
		r.putDoc("profile", stored)
		r.expectFault(alice, func(tx *Tx) { doc.Get(tx, "alice") }, cause)
		r.expectFault(alice, func(tx *Tx) { doc.Set(tx, "alice", profile{}) }, cause)
	}
	r.as(alice, "", func(tx *Tx) { doc.Delete(tx, "alice") })
	r.expectDoc("profile", "")
}

func TestDocumentsAreListedInPages(t *testing.T) {
	r := newRig(t).start()
	r.Join("alice").Leave()
	bob := r.Join("bob")
	for _, name := range []string{"z", "quest.c", "quest", "quest.a", "quests", "quest.b", "quest.d", "a"} {
		r.putDoc(name, "1")
	}
	r.Hibernate("alice")
	pages := func(prefix string, limit int) func(*Tx) any {
		return func(tx *Tx) any {
			names, next := tx.DocNames("alice", prefix, "", limit)
			all := [][]string{names}
			for next != "" {
				names, next = tx.DocNames("alice", prefix, next, limit)
				all = append(all, names)
			}
			return all
		}
	}
	r.expect("[[quest.a quest.b] [quest.c quest.d]]", pages("quest.", 2))
	r.expect("[[a quest quest.a] [quest.b quest.c quest.d] [quests z]]", pages("", 3))
	r.expect("[[]]", pages("none", worldd.MaxDocNames))
	r.as(bob, "invalid_query", func(tx *Tx) { tx.DocNames("bob", "", "", 0) })
	r.as(bob, "invalid_query", func(tx *Tx) { tx.DocNames("bob", "", "", worldd.MaxDocNames+1) })
}
