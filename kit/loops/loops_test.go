package loops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/craft"
	"github.com/worlddb/worldd/kit/gacha"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/kit/shop"
	"github.com/worlddb/worldd/worlddtest"
)

const header = `
name = "test"
currencies = {gold = {}, gems = {}}
items = {ore = {}, wood = {}, axe = {}, saw = {}}
[game]
`

// fatal is a TB that ends a call with its first complaint.
type fatal struct{ *testing.T }

func (fatal) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

// start returns why a game with the given settings does not start, or "".
func start(t *testing.T, settings string) (complaint string) {
	defer func() {
		if r := recover(); r != nil {
			complaint = fmt.Sprint(r)
		}
	}()
	g := worldd.NewGame(header + settings)
	shop.Add(g)
	craft.Add(g)
	gacha.Add(g, mail.Add(g))
	worlddtest.New(fatal{t}, g)
	return ""
}

// Each case has settings with one number left open, the last value of it that makes no money, and the loop that the
// next value makes.
var cases = map[string]struct {
	settings string
	fair     int
	loop     string
}{
	"two shops": {`
		shops.a = {currency = "gold", sells = {ore = 9, wood = 2}, buys = {wood = 1}}
		shops.b = {currency = "gold", buys = {ore = %d}}`, 9,
		"buy ore from the shop a for 9 gold; sell ore to the shop b for 10 gold. Change a price or, " +
			`if that profit is meant, add allow_profit = ["ore"] to [game.shops.b]`,
	},
	"two ingredients and two products": {`
		shops.a = {currency = "gold", sells = {ore = 3, wood = 2}, buys = {axe = 5, saw = %d}}
		recipes.tools = {takes = {ore = 3, wood = 2}, costs = {gold = 4}, gives = {axe = 2, saw = 1}}`, 7,
		"buy ore from the shop a for 3 gold; buy wood from the shop a for 2 gold; make the recipe tools; " +
			"sell axe to the shop a for 5 gold; sell saw to the shop a for 8 gold.",
	},
	"two currencies": {`
		shops.a = {currency = "gold", sells = {ore = 10}, buys = {wood = %d}}
		shops.b = {currency = "gems", sells = {wood = 6}, buys = {ore = 3}}`, 20,
		"sell wood to the shop a for 21 gold",
	},
	"recipes that multiply": {`
		shops.a = {currency = "gold", buys = {ore = 1}}
		recipes.make = {takes = {ore = 3}, gives = {axe = 1}}
		recipes.melt = {takes = {axe = 1}, gives = {ore = %d}}`, 3,
		"make the recipe melt; sell ore to the shop a for 1 gold",
	},
	"a tool that is kept": {`
		shops.a = {currency = "gold", buys = {wood = %d}}
		recipes.fell = {takes = {axe = 1}, costs = {gold = 4}, gives = {axe = 1, wood = 1}}`, 4,
		"make the recipe fell; sell wood",
	},
	"a banner with one prize": {`
		shops.a = {currency = "gold", buys = {ore = %d}}
		banners.b = {costs = {gold = 30}, prizes = [{kind = "ore", quantity = 3, weight = 7}]}`, 10,
		"pull from the banner b; sell ore",
	},
	"a banner's average": {`
		shops.a = {currency = "gold", buys = {axe = %d}}
		banners.b = {costs = {gold = 10}, prizes = [{kind = "ore", weight = 2}, {kind = "axe", weight = 1}]}`, 30,
		"pull from the banner b; sell axe",
	},
	"pity": {`
		shops.a = {currency = "gold", buys = {axe = %d}}
		banners.b = {costs = {gold = 10}, pity = 2, prizes = [
			{kind = "ore", weight = 1}, {kind = "axe", weight = 1, rare = true}]}`, 15,
		"pull from the banner b; sell axe",
	},
	"a declared profit hides no other": {`
		shops.a = {currency = "gold", sells = {ore = 1, wood = 5}, buys = {ore = 2}, allow_profit = ["ore"]}
		shops.b = {currency = "gold", buys = {wood = %d}}`, 5,
		"sell wood to the shop b",
	},
}

func TestALoopThatMakesMoneyIsNamed(t *testing.T) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := start(t, fmt.Sprintf(c.settings, c.fair)); got != "" {
				t.Errorf("breaking even gave %s", got)
			}
			if got := start(t, fmt.Sprintf(c.settings, c.fair+1)); !strings.Contains(got, c.loop) {
				t.Errorf("a profit gave %q", got)
			}
		})
	}
}

func TestTheRemedyWorks(t *testing.T) {
	settings := `shops.a = {currency = "gold", sells = {ore = 9}}
		shops.b = {currency = "gold", buys = {ore = 20}, allow_profit = ["ore"]}`
	if got := start(t, settings); got != "" {
		t.Error(got)
	}
	if got := start(t, strings.Replace(settings, `, allow_profit = ["ore"]}`, "}\nloops.search = false", 1)); got != "" {
		t.Error(got)
	}
	if got := start(t, strings.Replace(settings, `["ore"]`, `["axe"]`, 1)); !strings.Contains(got, "does not buy it") {
		t.Errorf("a declaration of nothing gave %q", got)
	}
}
