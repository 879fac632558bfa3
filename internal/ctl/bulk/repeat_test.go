package bulk

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestEachRowIsImportedOnce(t *testing.T) {
	const swords = itemsHeader + "a,,sword\na,,sword\n"
	r := newRig(t)
	report := r.imports(4, Options{}, balancesHeader+"a,gold,100\nb,gold,0\n", swords)
	if got := fmt.Sprint(report.Accounts, report.Currencies, report.Items); got != "2 map[gold:100] map[sword:2]" {
		t.Fatal(got)
	}
	r.Do("spend", `{"op":"burn","from":"a","currency":"gold","amount":70}`)
	_, err := r.Hibernator.Hibernate(t.Context(), []string{"a", "b"})
	must(t, err)

	hash := r.Hash()
	r.imports(0, Options{}, swords, balancesHeader+"b,gold,0\na,gold,100\n")
	if r.Hash() != hash {
		t.Fatal("a repeat changed the world")
	}
	r.imports(3, Options{}, balancesHeader+"c,gold,1\na,gems,2\na,gold,100\n", swords+"a,,sword\n")
	r.refuses("a:2: a was imported with 100 gold, and the row now says 150", Options{}, balancesHeader+"a,gold,150")
	r.refuses("a:4: a was imported with 1 sword in another container", Options{}, swords+"a,bag,sword")
	r.holds("balances", "a,,gems,2\na,,gold,30\nc,,gold,1\n")
	r.holds("items", "a,,sword,1,,,1\na,,sword,1,,,2\na,,sword,1,,,3\n")
}

func TestANamedImportPaysAgainButOnce(t *testing.T) {
	const gift = balancesHeader + "a,gold,100"
	r := newRig(t)
	r.imports(1, Options{}, gift)
	r.imports(1, Options{Name: "gift"}, gift)
	r.imports(0, Options{Name: "gift"}, gift)
	r.holds("balances", "a,,gold,200\n")
}

// The files need two batches, and one account needs three transactions.
func TestAnImportThatIsCutOffAnywhereCanBeRunAgain(t *testing.T) {
	lines := `{"account":"big","frozen":true,"items":[` + strings.Repeat(`{"kind":"potion","quantity":3},`,
		1100) + `{"kind":"sword"}]}` + "\n"
	for i := range 150 {
		lines += fmt.Sprintf(`{"account":"p%03d","name":"P%[1]d","balances":{"gold":%[1]d},`+
			`"items":[%s{"kind":"sword"}]}`+"\n", i, strings.Repeat(`{"kind":"sword"},`, 20))
	}
	whole := newRig(t)
	whole.imports(151, Options{}, lines)
	want := whole.export("accounts")
	if stacks := strings.Count(want, `{"kind":"potion","quantity":"3"}`); stacks != 1100 {
		t.Fatalf("%d stacks of potions", stacks)
	}
	for last := int32(1); ; last++ {
		r := newRig(t)
		im := r.mustCheck(Options{}, lines)
		var requests atomic.Int32
		r.intercept = func(req *http.Request) (*http.Response, error) {
			// What was sent must end before the second run checks.
			req = req.WithContext(context.WithoutCancel(req.Context()))
			n := requests.Add(1)
			if n < last {
				return network.RoundTrip(req)
			}
			if n == last { // it is committed, and its answer is lost
				if resp, err := network.RoundTrip(req); err == nil {
					_ = resp.Body.Close()
				}
			}
			return nil, errors.New("cut off")
		}
		if im.Apply(t.Context()) == nil {
			if last < 5 {
				t.Fatalf("the import took only %d requests", last-1)
			}
			return
		}
		r.intercept = nil
		again := r.mustCheck(Options{}, lines)
		must(t, again.Apply(t.Context()))
		r.holds("accounts", want)
	}
}

func TestTwoRunsAtOncePayOnce(t *testing.T) {
	const file = balancesHeader + "a,gold,100"
	r := newRig(t)
	late := r.mustCheck(Options{}, file)
	r.imports(1, Options{}, file)
	must(t, late.Apply(t.Context()))
	if report := late.Report(); report.Imported != 0 ||
		!strings.Contains(fmt.Sprint(report.Faults), "a:2: another run has imported rows of a") {
		t.Fatalf("%+v", report)
	}
	r.Do("tidy", `{"op":"delete_doc","account":"a","name":"worldd.import:move-in:0"}`)
	blind := r.mustCheck(Options{Add: true}, file)
	must(t, blind.Apply(t.Context()))
	r.holds("balances", "a,,gold,100\n")
}

func TestARowThatIsRefusedAfterTheCheckCanBeImportedLater(t *testing.T) {
	const file = balancesHeader + "a,gems,1\nb,gold,5\na,gold,10"
	r := newRig(t)
	im := r.mustCheck(Options{}, file)
	r.Do("fill", `{"op":"create_account","account":"a"},{"op":"mint","to":"a","currency":"gold","amount":1000000}`)
	must(t, im.Apply(t.Context()))
	if report := im.Report(); report.Imported != 1 || !strings.HasPrefix(fmt.Sprint(report.Faults), "[a:4: over_cap") {
		t.Fatalf("%+v", report)
	}
	r.Do("spend", `{"op":"burn","from":"a","currency":"gold","amount":1000000}`)
	r.imports(2, Options{}, file)
	r.holds("balances", "a,,gems,1\na,,gold,10\nb,,gold,5\n")
}
