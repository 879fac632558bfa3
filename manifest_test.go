package worldd_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/fstest"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/worlddtest"
)

func TestACheckSeesTheWholeManifest(t *testing.T) {
	declare := func() *worldd.Game {
		g := worldd.NewGame(manifest)
		prize := worldd.NewSettings(g, "prize", struct{ Kind string }{"gem"})
		g.Check(func(m worldd.Manifest) error {
			got := fmt.Sprint(m.Name(), m.HasCurrency("gold"), m.HasCurrency("gem"),
				m.HasTemplate("crypt"), m.HasTemplate("west"))
			if got != "testtrue false true false" {
				t.Error(got)
			}
			if !m.HasItem(prize.In(m).Kind) {
				return fmt.Errorf("no prize: %s", m.Section("prize"))
			}
			return nil
		})
		return g
	}
	worlddtest.New(t, declare())
	for settings, cause := range map[string]string{
		"[game.prize]\nkind = 'cup'": `no prize: {"kind":"cup"}`,
		"[game.prise]":               `unknown key "prise"; here there can be: prize`,
	} {
		expectPanic(t, cause, func() { worlddtest.Options{Manifest: manifest + settings}.New(fatal{t}, declare()) })
	}
	expectPanic(t, "needs an index.html", func() { declare().Page(fstest.MapFS{}, nil) })
}

func TestOptionalRulesRestInAWorldWithoutTheirSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"":             "[false false unknown_command]",
		"[game.other]": "[false false unknown_command]",
		"[game.own]":   "[true true no]",
	} {
		g := worldd.NewGame(manifest + settings)
		joined := false
		ticked := false
		g.Optional()
		worldd.NewSettings(g, "own", none{})
		g.OnJoin(func(*Tx) error {
			joined = true
			return nil
		})
		g.System(worldd.Act, "tick", func(*Tx) error {
			ticked = true
			return nil
		})
		g.Check(func(m worldd.Manifest) error {
			if m.Section("own") == nil {
				return errors.New("a check has run")
			}
			return nil
		})
		command := worldd.NewCommand(g, "try", func(*Tx, none) (none, error) { return none{}, worldd.Refuse("no", "no") })
		w := worlddtest.New(t, g)
		p := w.Join("alice")
		w.Step(2)
		_, err := worlddtest.Call(p, command, none{})
		if got := fmt.Sprint([]any{joined, ticked, worlddtest.Code(err)}); got != want {
			t.Errorf("with %q: got %s, want %s", settings, got, want)
		}
	}
}
