package rules_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/rules"
	"github.com/worlddb/worldd/worlddtest"
)

func TestADeedIsCheckedAgainstTheManifest(t *testing.T) {
	g := worldd.NewGame(`name = "test"
		items.pelt = {}
		currencies.gold = {}
		game = {mobs.wolf = {}, match.queues.duel = {}}`)
	worldd.NewSettings(g, "mobs", map[string]any{})
	worldd.NewSettings(g, "match", map[string]any{})
	r := rules.Of(g)
	r.AddDeed("dance", nil)
	r.AddDeed("kill", func(_ worldd.Manifest, what string) bool { return what == "player" })

	worlddtest.New(t, g).Do(func(tx *worldd.Tx) {
		for deed, want := range map[string]string{
			"kill":             "<nil>",
			"kill wolf player": "<nil>",
			"loot pelt gold":   "<nil>",
			"win duel":         "<nil>",
			"dance":            "<nil>",
			"kil wolf":         `there is no deed "kil"`,
			"kill wolf wolff":  `has no "wolff"`,
			"buy gold":         `has no "gold"`,
			"win queues":       `has no "queues"`,
			"craft pelt":       `has no "pelt"`,
			"dance waltz":      "not done to anything",
		} {
			words := strings.Fields(deed)
			if got := fmt.Sprint(r.CheckDeed(tx.Manifest(), words[0], words[1:]...)); !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", deed, got, want)
			}
		}
	})
}
