package kit_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/testing/torture"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/worlddtest"
)

// In this test a crowd of random players uses every module, through crashes, deletions, freezes, hibernation and
// changes of the settings. Each module adds its part in a file of its own, with joinCrowd.
//
// The players deal in pearls, relics and salt, which no module may make. So their totals show any duplicate or loss.

const crowdManifest = `
name = "crowd"
map = "a.tmj"
currencies = {gold = {}, dust = {}, gems = {}, pearls = {max = %d}}
items = {sword = {}, crown = {}, ore = {stack = 20}, potion = {stack = 5}, relic = {}, salt = {stack = %d}}
zones.town = {min = [0, 0], max = [200, 200], spawn = [10, 10]}
zones.crypt = {instance = true, min = [0, 0], max = [200, 200], map = "a.tmj"}
`

// watchedGoods are the goods whose totals are checked.
var watchedGoods = []string{"pearls", "relic", "salt"}

// crowdPart is one module's part in a run.
type crowdPart struct {
	name string
	// settings are some versions of the module's whole tables in the manifest. The run changes among them.
	settings []string
	// act makes a player do something at random. It passes each command's error to crowd.note.
	act func(c *crowd, p *Player)
	// explain lists all the goods that the module keeps outside the players' bags, as its own records have them.
	// It may also check those records. It is optional.
	explain func(c *crowd, tx *Tx) []claim
	// finish has a player end all its deals and collect its goods. It is optional, and is repeated a few times.
	finish func(c *crowd, p *Player)
}

// claim explains some of the goods in a holder.
type claim struct {
	holder string
	goods  goods.Amounts
	// owners are the accounts with whose deletion these goods may be destroyed.
	owners []string
	// isForfeit is set if an owner has been deleted already, so that these goods may be destroyed at any time.
	isForfeit bool
}

// crowdParts has a function for each module, which declares the module if the rig lacks it.
var crowdParts []func(r *rig) crowdPart

// joinCrowd adds a module's part. Its result only lets a file call it in a declaration.
func joinCrowd(part func(r *rig) crowdPart) bool {
	crowdParts = append(crowdParts, part)
	return true
}

type crowd struct {
	*rig
	forfeit goods.Amounts // the sum of the forfeit claims at the last check
	rng     *rand.Rand
	files   fstest.MapFS
	parts   []crowdPart
	players []*Player
	joined  int
	// totals has what there is of the watched goods in the whole world.
	totals goods.Amounts
	// successes counts the commands that have succeeded, by name.
	successes map[string]int
	// maxFees is the most pearls that the step that is running may burn as fees. A part adds to it.
	maxFees int64
}

// note counts a command that has succeeded, and reports whether it has. It fails the test on anything but a refusal.
func (c *crowd) note(command interface{ Name() string }, err error) bool {
	c.t.Helper()
	if _, isRefusal := errors.AsType[*worldd.Refusal](err); err != nil && !isRefusal {
		c.t.Fatalf("%s: %v: %v", command.Name(), err, c.Failures())
	}
	count := c.successes[command.Name()]
	if err == nil {
		count++
	}
	c.successes[command.Name()] = count
	return err == nil
}

// try runs a command as a player, and reports whether it succeeded.
func try[A, R any](c *crowd, p *Player, command worldd.Command[A, R], args A) (R, bool) {
	c.t.Helper()
	result, err := worlddtest.Call(p, command, args)
	return result, c.note(command, err)
}

func (c *crowd) anyone() *Player { return c.players[c.rng.IntN(len(c.players))] }

// nameOf returns a player's display name, which may have changed.
func (c *crowd) nameOf(p *Player) (name string) {
	c.Do(func(tx *Tx) { name = tx.Name(p.Account) })
	return name
}

// somePick returns some of a player's pearls, salt and relics.
func (c *crowd) somePick(p *Player) (pick goods.Pick) {
	c.Do(func(tx *Tx) {
		pick = goods.Pick{}
		if pearls := tx.Balance(p.Account, "pearls"); pearls > 0 && c.rng.IntN(2) == 0 {
			pick = money("pearls", goods.Number(1+c.rng.Int64N(min(pearls, 100))))
		}
		for _, item := range tx.Items(p.Account) {
			if slices.Contains(watchedGoods, item.Kind) && c.rng.IntN(5) == 0 {
				quantity := goods.Number(1 + c.rng.Int64N(item.Quantity))
				pick.Items = append(pick.Items, goods.Lot{Item: goods.Number(item.ID), Quantity: &quantity})
			}
		}
	})
	return pick
}

// writeManifest chooses the settings. The first manifest has each module's first version, and wide limits.
func (c *crowd) writeManifest(isFirst bool) {
	text := fmt.Sprintf(crowdManifest, 100_000, 10)
	if !isFirst {
		text = fmt.Sprintf(crowdManifest, []int{30, 600, 100_000}[c.rng.IntN(3)], []int{3, 10}[c.rng.IntN(2)])
	}
	for _, part := range c.parts {
		if len(part.settings) == 0 {
			continue
		}
		version := 0
		if !isFirst {
			version = c.rng.IntN(len(part.settings))
		}
		text += part.settings[version] + "\n"
	}
	c.files["world.toml"] = &fstest.MapFile{Data: []byte(text)}
}

func newCrowd(t *testing.T, seed uint64) *crowd {
	c := &crowd{rng: rand.New(rand.NewPCG(seed, 20)), totals: goods.Amounts{}, successes: map[string]int{}}
	c.files = fstest.MapFS{"a.tmj": {Data: []byte(crowdMap)}}
	c.rig = declareIn(c.files)
	c.t = t
	for _, part := range crowdParts {
		c.parts = append(c.parts, part(c.rig))
	}
	c.writeManifest(true)
	c.World = worlddtest.Options{Seed: seed}.New(t, c.game)
	for range 6 {
		c.players = append(c.players, c.newPlayer())
	}
	return c
}

func (c *crowd) newPlayer() *Player {
	c.joined++
	p := c.join(fmt.Sprint("p", c.joined))
	c.Do(func(tx *Tx) {
		tx.IgnoreCaps(func() { tx.Do(worldd.Mint{To: p.Account, Currency: "pearls", Amount: 500}) })
		tx.Do(worldd.Mint{To: p.Account, Currency: "gold", Amount: 5000})
		tx.Do(worldd.Mint{To: p.Account, Currency: "dust", Amount: 500})
		tx.Do(worldd.CreateItem{To: p.Account, Kind: "relic", Quantity: new(int64(3))})
		tx.Do(worldd.CreateItem{To: p.Account, Kind: "salt", Quantity: new(int64(25))})
	})
	c.setBag(p, 16)
	c.totals["pearls"] += 500
	c.totals["relic"] += 3
	c.totals["salt"] += 25
	return p
}

// holdings returns the watched goods of every holder that has any. It wakes every account.
func holdings(tx *Tx) map[string]goods.Amounts {
	txn := (*sim.Invocation)(tx).Txn()
	all := map[string]goods.Amounts{}
	add := func(h world.Holder) bool {
		has := goods.Amounts{}
		h.EachBalance(func(currency string, amount int64) { has[currency] = amount })
		h.EachStack(0, func(stack world.Stack) bool {
			has[stack.Kind] += stack.Quantity
			return true
		})
		if len(onlyWatched(has)) > 0 {
			all[strings.Clone(h.Name())] = has
		}
		return true
	}
	accounts, _ := txn.Accounts(noSleepers{}, "", "", 1000)
	for _, id := range accounts {
		if account, isAwake := txn.Holder(id); isAwake {
			add(account)
			account.EachContainer("", add)
		}
	}
	return all
}

// noSleepers is the cold rows of a world in which every account is awake.
type noSleepers struct{}

func (noSleepers) Get([]byte) ([]byte, error) { return nil, nil }

func (noSleepers) Keys([]byte, int) ([]string, error) { return nil, nil }

// onlyWatched deletes all other goods from has, and returns it.
func onlyWatched(has goods.Amounts) goods.Amounts {
	maps.DeleteFunc(has, func(name string, amount int64) bool {
		return amount == 0 || !slices.Contains(watchedGoods, name)
	})
	return has
}

// survey returns the totals of the watched goods, and a claim for all of them. It fails if the modules' records do not
// explain exactly what is outside the bags.
func (c *crowd) survey(after string) (totals goods.Amounts, claims []claim) {
	c.t.Helper()
	var held map[string]goods.Amounts
	c.Do(func(tx *Tx) {
		claims = nil
		for _, p := range c.players {
			tx.Name(p.Account) // wakes it
		}
		for _, part := range c.parts {
			if part.explain != nil {
				claims = append(claims, part.explain(c, tx)...)
			}
		}
		held = holdings(tx)
	})
	for _, p := range c.players {
		claims = append(claims, claim{holder: p.Account, goods: held[p.Account], owners: []string{p.Account}})
	}
	totals = goods.Amounts{}
	explained := map[string]goods.Amounts{}
	for _, claim := range claims {
		for name, amount := range onlyWatched(maps.Clone(claim.goods)) {
			if explained[claim.holder] == nil {
				explained[claim.holder] = goods.Amounts{}
			}
			explained[claim.holder][name] += amount
			totals[name] += amount
		}
	}
	if fmt.Sprint(held) != fmt.Sprint(explained) {
		c.t.Fatalf("after %s, the ledger has\n%v\nand the records explain\n%v", after, held, explained)
	}
	return totals, claims
}

// check fails if any of the watched goods have appeared, or if more have gone than mayLose and the fees allow.
func (c *crowd) check(after string, mayLose goods.Amounts) {
	c.t.Helper()
	totals, claims := c.survey(after)
	for _, name := range watchedGoods {
		allowed := mayLose[name] + c.forfeit[name]
		if name == "pearls" {
			allowed += c.maxFees
		}
		if lost := c.totals[name] - totals[name]; lost < 0 || lost > allowed {
			c.t.Fatalf("after %s, %d %s have gone, and 0 to %d may", after, lost, name, allowed)
		}
	}
	if failures := c.Failures(); len(failures) > 0 {
		c.t.Fatalf("after %s: %v", after, failures)
	}
	c.totals = totals
	c.maxFees = 0
	c.forfeit = sumClaims(claims, func(claim claim) bool { return claim.isForfeit })
}

func sumClaims(claims []claim, counts func(claim) bool) goods.Amounts {
	sum := goods.Amounts{}
	for _, claim := range claims {
		for name, amount := range claim.goods {
			if counts(claim) {
				sum[name] += amount
			}
		}
	}
	return sum
}

// deletePlayer deletes a player's account, and returns what may go with it.
func (c *crowd) deletePlayer(i int) goods.Amounts {
	account := c.players[i].Account
	_, claims := c.survey("the last step")
	mayLose := sumClaims(claims, func(claim claim) bool { return slices.Contains(claim.owners, account) })
	c.do(worldd.DeleteAccount{Account: account})
	c.players[i] = c.newPlayer()
	return mayLose
}

// bringBack unfreezes a player, and puts it into the world near the others.
func (c *crowd) bringBack(i int) {
	account := c.players[i].Account
	c.do(worldd.Unfreeze{Account: account})
	c.players[i] = c.Join(account)
	c.Do(func(tx *Tx) {
		tx.ExitInstance(c.players[i].Entity)
		tx.Teleport(c.players[i].Entity, space.Metres(10, 0, 10))
	})
}

// disturb does something that no module has asked for. It returns what it did, and the goods that may go with that.
func (c *crowd) disturb() (string, goods.Amounts) {
	i := c.rng.IntN(len(c.players))
	p := c.players[i]
	switch roll := c.rng.IntN(20); {
	case roll < 1:
		return "deleting " + p.Account, c.deletePlayer(i)
	case roll < 2:
		c.Crash()
		return "a crash", nil
	case roll < 3:
		c.writeManifest(false)
		c.Deploy(c.game)
		return "a change of settings", nil
	case roll < 4:
		c.do(worldd.Freeze{Account: p.Account})
		return "freezing " + p.Account, nil
	case roll < 6:
		p.Leave()
		c.Hibernate(p.Account)
		c.Skip(time.Duration(c.rng.IntN(3)) * time.Hour)
		return "hibernating " + p.Account, nil
	case roll < 10:
		c.Step(1)
		c.Skip([]time.Duration{5 * time.Second, time.Minute, time.Hour, 30 * time.Hour}[c.rng.IntN(4)])
		return "a wait", nil
	}
	c.bringBack(i)
	return "bringing back " + p.Account, nil
}

// finish lets every deal end, and fails if any goods are still outside the bags.
func (c *crowd) finish() {
	c.writeManifest(true)
	c.Deploy(c.game)
	for round := range 4 {
		for i := range c.players {
			c.bringBack(i)
			c.setBag(c.players[i], 10_000)
			for _, part := range c.parts {
				if part.finish != nil {
					part.finish(c, c.players[i])
				}
			}
		}
		c.Skip(3 * 24 * time.Hour)
		c.check(fmt.Sprint("round ", round, " of finishing"), nil)
	}
	_, claims := c.survey("the end")
	for _, claim := range claims {
		isBag := slices.ContainsFunc(c.players, func(p *Player) bool { return p.Account == claim.holder })
		if !isBag && len(onlyWatched(claim.goods)) > 0 {
			c.t.Fatalf("%s still has %v", claim.holder, claim.goods)
		}
	}
}

func TestARandomCrowdLosesAndDuplicatesNothing(t *testing.T) {
	t.Parallel()
	successes := map[string]int{}
	// Some commands succeed rarely, so further seeds are run until each has.
	const extraSeeds = 20
	seeds := torture.Pick[uint64](2, 200)
	isAnyUntested := func() bool { return slices.Contains(slices.Collect(maps.Values(successes)), 0) }
	for seed := uint64(0); seed < seeds || seed < seeds+extraSeeds && isAnyUntested(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			c := newCrowd(t, seed)
			for step := range 1200 {
				if c.rng.IntN(8) == 0 {
					what, mayLose := c.disturb()
					c.check(fmt.Sprint("step ", step, ", ", what), mayLose)
					continue
				}
				part := c.parts[c.rng.IntN(len(c.parts))]
				p := c.anyone()
				part.act(c, p)
				c.check(fmt.Sprint("step ", step, ", ", p.Account, " using ", part.name), nil)
			}
			c.finish()
			for name, count := range c.successes {
				successes[name] += count
			}
		})
	}
	for name, count := range successes {
		if count == 0 {
			t.Errorf("%s never succeeded, so the run has not tested it", name)
		}
	}
}

// crowdMap has the shop "smith", a dungeon's door and a portal, all beside the spawn point.
const crowdMap = `{"orientation": "orthogonal", "tilewidth": 1, "tileheight": 1,
	"layers": [{"type": "objectgroup", "objects": [
	{"id": 1, "type": "shop", "name": "smith", "x": 12, "y": 10},
	{"id": 2, "type": "dungeon", "x": 10, "y": 12, "properties": [{"name": "zone", "value": "crypt"}]},
	{"id": 3, "type": "portal", "x": 8, "y": 10, "properties": [{"name": "to", "value": "next"}]},
	{"id": 4, "type": "portal", "name": "next", "x": 11, "y": 11}]}]}`
