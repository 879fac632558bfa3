package bulk

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/world"
)

// heldGoods leaves alice's bag at its capacity and at the cap of gold, with more of each on hold. The source of the
// hold "orphan" is gone.
const heldGoods = `{"op":"create_account","account":"alice"},
	{"op":"create_container","holder":"alice/bag","capacity":2},{"op":"create_container","holder":"alice/old"},
	{"op":"mint","to":"alice/bag","currency":"gold","amount":40},
	{"op":"hold","hold":"bid","from":"alice/bag","currency":"gold","amount":40,"expires_in":3600},
	{"op":"create_item","to":"alice/bag","kind":"potion","quantity":3,"attrs":{"n":1}},
	{"op":"create_item","to":"alice/bag","kind":"potion","quantity":4},
	{"op":"hold","hold":"lot","from":"alice/bag","kind":"potion","quantity":7,"expires_in":31622400},
	{"op":"create_item","to":"alice/bag","kind":"potion","quantity":9},
	{"op":"hold","hold":"=part","from":"alice/bag","kind":"potion","quantity":2,"expires_in":7200},
	{"op":"create_item","to":"alice/bag","kind":"sword"},
	{"op":"mint","to":"alice/bag","currency":"gold","amount":%d},
	{"op":"mint","to":"alice/old","currency":"gems","amount":5},
	{"op":"hold","hold":"orphan","from":"alice/old","currency":"gems","amount":5,"expires_in":3600},
	{"op":"delete_container","holder":"alice/old"},{"op":"freeze","account":"alice"}`

// newRigWithHolds returns a world in which alice is hibernated with heldGoods, and the cap of gold.
func newRigWithHolds(t *testing.T) (*rig, int64) {
	r := newRig(t)
	goldCap := r.mustCheck(Options{}).currencies.byName["gold"].Max
	r.Do("set-up", heldGoods, goldCap)
	r.MustHibernate("alice")
	r.MustCheckpoint()
	return r, goldCap
}

var expiryMember = regexp.MustCompile(`"expires_at":"([^"]+)"`)

func expiriesOf(t *testing.T, export string) (expiries []time.Time) {
	for _, match := range expiryMember.FindAllStringSubmatch(export, -1) {
		expires, err := parseExpiry(match[1])
		must(t, err)
		expiries = append(expiries, expires)
	}
	return expiries
}

func TestHoldsRoundTripWithTheirExpiries(t *testing.T) {
	from, _ := newRigWithHolds(t)
	before := from.export("accounts")
	to := newRig(t)
	start := time.Now()
	report := to.imports(1, Options{}, before)
	slack := time.Since(start) + time.Second
	if report.Holds != 4 || report.Released != 0 || report.Items["potion"] != "16" {
		t.Errorf("%+v", report)
	}

	after := to.export("accounts")
	if expiryMember.ReplaceAllString(after, "") != expiryMember.ReplaceAllString(before, "") {
		t.Fatalf("got\n%swant\n%s", after, before)
	}
	wanted := expiriesOf(t, before)
	for i, expires := range expiriesOf(t, after) {
		if late := expires.Sub(wanted[i]); late < 0 || late > slack {
			t.Errorf("hold %d expires %v later than it did", i, late)
		}
	}

	// No format pays again, even after a hold has ended.
	to.Do("release", `{"op":"release","hold":"bid","from":"alice"}`)
	to.imports(0, Options{}, before)
	to.imports(0, Options{}, from.export("balances"), from.export("items"))
}

func TestGoodsWithoutALiveHoldGoToTheirSource(t *testing.T) {
	from, goldCap := newRigWithHolds(t)
	from.holds("balances", fmt.Sprintf(
		"alice,bag,gold,%d\nalice,bag/hold/bid,gold,40\nalice,hold/orphan,gems,5\n", goldCap))
	expired := expiryMember.ReplaceAllString(from.export("accounts"), `"expires_at":"2001-01-01T00:00:00Z"`)
	for _, files := range [][]string{{expired}, {from.export("balances"), from.export("items")}} {
		to := newRig(t)
		im := to.mustCheck(Options{}, files...)
		must(t, im.Apply(t.Context()))
		if report := im.Report(); report.Released != 4 || report.Holds != 0 || report.Imported != report.Rows {
			t.Fatalf("%+v", report)
		}
		to.imports(0, Options{}, files...)
		to.holds("balances", fmt.Sprintf("alice,,gems,5\nalice,bag,gold,%d\n", goldCap+40))
		to.holds("items", "alice,bag,potion,2,,,1\n"+`alice,bag,potion,3,,"{""n"":1}",2`+"\n"+
			"alice,bag,potion,4,,,3\nalice,bag,potion,7,,,4\nalice,bag,sword,1,,,5\n")
	}
}

func TestAnAccountWithTheMostHoldsIsImportedInSeveralTransactions(t *testing.T) {
	from := newRig(t)
	from.Do("account", `{"op":"create_account","account":"a"}`)
	for first := 0; first < world.MaxHolds; first += 250 {
		var ops []string
		for i := first; i < first+250; i++ {
			ops = append(ops, `{"op":"create_item","to":"a","kind":"sword","quantity":2}`,
				fmt.Sprintf(`{"op":"hold","hold":"h%d","from":"a","kind":"sword","quantity":2,"expires_in":9000}`, i))
		}
		from.Do(fmt.Sprint(first), "%s", strings.Join(ops, ","))
	}
	before := from.export("accounts")
	to := newRig(t)
	to.imports(1, Options{}, before)
	if expiryMember.ReplaceAllString(to.export("accounts"), "") != expiryMember.ReplaceAllString(before, "") {
		t.Fatal("the exports differ")
	}
	to.refuses("the hold more of a: an account has at most 1000 holds", Options{Add: true},
		"account,container,currency,amount\na,hold/more,gold,1\n")
}

func TestBadHoldsAreRefusedByLineAndCause(t *testing.T) {
	const goods = `{"account":"b","containers":{"hold/x":{"balances":{"gold":1}}},`
	const terms = `{"hold":"x","from":"b","expires_at":"2001-01-01T00:00:00Z"}`
	r := newRig(t)
	r.Do("set-up", `{"op":"create_account","account":"a"},{"op":"create_item","to":"a","kind":"sword","quantity":2},`+
		`{"op":"hold","hold":"taken","from":"a","kind":"sword","expires_in":3600},`+
		`{"op":"create_account","account":"cold"},{"op":"freeze","account":"cold"}`)
	for _, c := range []struct{ text, want string }{
		{`{"account":"b","holds":[` + terms + `]}`, "a:1: holds: the hold x has no goods"},
		{goods + `"holds":[` + terms + "," + terms + `]}`, "the hold x is given twice"},
		{goods + `"holds":[{"hold":"x"}]}`, `a hold needs "hold", "from" and "expires_at"`},
		{goods + `"holds":[{"hold":"x","balances":{}}]}`, `a hold's goods go into "containers"`},
		{goods + `"holds":[` + strings.Replace(terms, `"b"`, `"a"`, 1) + `]}`, "is from a, which is not of this account"},
		{goods + `"holds":[` + strings.Replace(terms, "2001", "9001", 1) + `]}`, "it expires in more than 366 days"},
		{goods + `"holds":[` + strings.Replace(terms, "T00:00:00Z", "", 1) + `]}`, "is not a time in RFC 3339"},
		{`{"account":"b","containers":{"hold/x":{"balances":{"gold":1,"gems":1}}}}`, "one currency or one kind"},
		{`{"account":"b","containers":{"hold/x":{"balances":{"gold":0}}}}`, "it has 0 gold"},
		{itemsHeader + "b,hold/x,sword,1,hand,,", "a:2: the hold x of b: an item on hold has no slot"},
		{itemsHeader + "b,hold/x,sword,1001,,,", "it has 1001 stacks"},
		{itemsHeader + "b,hold/x,sword,1,,,\nb,bag/hold/x,sword,1,,,", "a hold has one source"},
		{itemsHeader + "b,bag/hold/,sword,1,,,", "a:2: container: "},
		{itemsHeader + "a,hold/taken,sword,1,,,", "the account has a hold of that name already"},
		{itemsHeader + "a,hold/x,sword,2,,,", "a has sword already"},
		{itemsHeader + "cold,hold/x,sword,1,,,", "the account is frozen"},
	} {
		r.refuses(c.want, Options{Add: true}, c.text)
	}
	r.refuses("a has sword that this import did not bring", Options{}, itemsHeader+"a,hold/x,sword,1,,,")
}

func TestTheLargestHoldIsImported(t *testing.T) {
	r := newRig(t)
	r.imports(250, Options{}, itemsHeader+strings.Repeat("a,hold/x,potion,1,,,\n", 250))
	r.refuses("a hold has at most 250", Options{}, itemsHeader+strings.Repeat("b,hold/x,potion,1,,,\n", 251))
}
