package nodetest

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/worlddb/worldd/client"
)

// Churn makes random transactions among some accounts, each of which has a bag.
type Churn struct {
	n        *Node
	rng      *rand.Rand
	accounts []string
	count    int // transactions tried, which makes the keys unique
	// Details adds the ops that move nothing: documents, names, containers and freezing.
	Details bool
	// Rows is the percentage of ops that change a row. Unless it is 0, the world must have the tables of WithTables.
	Rows int
	// Holds is the percentage of the other ops that begin or end a hold.
	Holds int
}

// NewChurn creates the accounts and their bags, and returns a Churn among them.
func (n *Node) NewChurn(seed uint64, accounts ...string) *Churn {
	for _, id := range accounts {
		n.Do("create-"+id, `{"op":"create_account","account":%q},{"op":"create_container","holder":"%[1]s/bag"}`, id)
	}
	return &Churn{n: n, rng: rand.New(rand.NewPCG(seed, 0)), accounts: accounts}
}

// Step tries random transactions until one commits, and returns its seq.
func (c *Churn) Step() uint64 {
	for {
		ops := make([]string, 1+c.rng.IntN(3))
		for i := range ops {
			ops[i] = c.op()
		}
		c.count++
		out := c.n.Try(fmt.Sprint("churn-", c.count), "%s", strings.Join(ops, ","))
		Must(c.n.t, out.Err)
		if !out.Refused() {
			return out.Seq
		}
	}
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// stack picks a random holder and one of its stacks. The item is zero if the holder has none.
func (c *Churn) stack() (holder string, item client.Item) {
	var a client.Account
	holder = pick(c.rng, c.accounts...)
	Must(c.n.t, json.Unmarshal([]byte(c.n.Account(holder)), &a))
	if c.rng.IntN(2) == 0 {
		holder += "/bag"
		a.Items = a.Containers["bag"].Items
	}
	if len(a.Items) > 0 {
		item = pick(c.rng, a.Items...)
	}
	return holder, item
}

// op returns a random op as JSON. The world may refuse it.
func (c *Churn) op() string {
	rng := c.rng
	if c.Rows > 0 && rng.IntN(100) < c.Rows {
		return c.rowOp()
	}
	if c.Holds > 0 && rng.IntN(100) < c.Holds {
		return c.holdOp()
	}
	from, item := c.stack()
	to, other := c.stack()
	amount := 1 + rng.IntN(9)
	part := 1 + rng.Int64N(max(item.Quantity, 1))

	// Each candidate is the JSON of an op, without `{"op":` and the closing brace.
	ops := []string{
		fmt.Sprintf(`"mint","to":%q,"currency":"gold","amount":%d`, to, 2*amount),
		fmt.Sprintf(`"burn","from":%q,"currency":"gold","amount":%d`, from, amount),
		fmt.Sprintf(`"create_item","to":%q,"kind":"potion","quantity":%d`, to, 3*amount),
		fmt.Sprintf(`"create_item","to":%q,"kind":"sword","attrs":{"edge":{"n":%d}},"slot":%[2]d`, to, amount),
	}
	if from != to {
		ops = append(ops, fmt.Sprintf(`"transfer","from":%q,"to":%q,"currency":"gold","amount":%d`, from, to, amount))
	}
	if item.ID != 0 {
		stack := fmt.Sprintf(`"from":%q,"item":%d`, from, item.ID)
		ops = append(ops,
			fmt.Sprintf(`"move_item",%s,"to":%q`, stack, to),
			fmt.Sprintf(`"move_item",%s,"to":%q,"quantity":%d,"slot":%d`, stack, to, part, amount),
			fmt.Sprintf(`"move_item",%s,"to":%q,"quantity":%d,"onto":%d`, stack, to, part, max(other.ID, 1)),
			fmt.Sprintf(`"move_item",%s,"to":%q,"top_up":true`, stack, to),
			fmt.Sprintf(`"move_item","from":%q,"to":%q,"kind":%q,"quantity":%d,"top_up":true`, from, to, item.Kind, part),
			fmt.Sprintf(`"destroy_item",%s,"quantity":%d`, stack, part))
		if item.Kind == "sword" || c.Details {
			edge := pick(rng, "null", `{"n":null,"m":1}`, `{"n":77}`)
			ops = append(ops, fmt.Sprintf(`"update_item",%s,"attrs":{"edge":%s}`, stack, edge))
		}
	}
	if account := pick(rng, c.accounts...); c.Details {
		ops = append(ops,
			fmt.Sprintf(`"put_doc","account":%q,"name":"d%d","value":%d`, account, rng.IntN(2), amount),
			fmt.Sprintf(`"delete_doc","account":%q,"name":"d%d"`, account, rng.IntN(2)),
			fmt.Sprintf(`"claim_name","account":%q,"name":"N%d"`, account, amount),
			fmt.Sprintf(`%q,"account":%q`, pick(rng, "freeze", "unfreeze", "unfreeze"), account),
			fmt.Sprintf(`"update_container","holder":%q,"capacity":%d`, from, 20+amount),
			fmt.Sprintf(`%q,"holder":"%s/chest"`, pick(rng, "create_container", "delete_container"), account))
	}
	return `{"op":` + pick(rng, ops...) + "}"
}

// Wealth formats how much each account has of each currency and kind of item, however that is divided among its
// containers and stacks.
func (n *Node) Wealth() string {
	var lines []string
	for id, a := range n.Accounts() {
		sums := map[string]int64{}
		for _, c := range append(slices.Collect(maps.Values(a.Containers)), a.Container) {
			for currency, amount := range c.Balances {
				sums[currency] += amount
			}
			for _, item := range c.Items {
				sums[item.Kind+strings.TrimPrefix(string(item.Attrs), "{}")] += item.Quantity
			}
		}
		for what, sum := range sums {
			lines = append(lines, fmt.Sprintf("%s %s %d", id, what, sum))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}
