package bulk

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/nodetest"
	"github.com/worlddb/worldd/internal/testing/simdisk"
)

func TestWhatTheServerWouldRefuseIsFoundFirst(t *testing.T) {
	r := newRig(t)
	r.Do("set-up", richAccount+`,{"op":"create_account","account":"gone"},{"op":"delete_account","account":"gone"}`)
	for _, c := range []struct{ text, want string }{
		{
			balancesHeader + "ok,gold,1\nalice,gold,999941",
			"a:3: alice has 60 gold and cannot take 999941 more: the cap is 1000000",
		},
		{balancesHeader + "a,gems,9223372036854775800\nb,gems,3", "a:3: with 3 more, the world's supply of gems would pass"},
		{balancesHeader + "a,gold,1\nb,gold,1\na,gold,2", "a:4: the balance gold of a is also at a:2"},
		{balancesHeader + "ok,gold,1\ngone,gold,1", "a:3: the account gone was deleted"},
		{balancesHeader + "bob,gold,1\nBob,gems,1", "a:3: the new account Bob differs from bob only in case"},
		{balancesHeader + "Alice,gold,1\nalice,gems,1", "a:2: the new account Alice differs from alice only in case"},
		{
			itemsHeader + "alice,bag,sword,1\nalice,bag,sword,1",
			"a:3: alice/bag has room for 5 stacks, and with this sword would hold 6",
		},
		{itemsHeader + "alice,bag,sword,1,hand", "a:2: the slot hand of alice/bag is taken"},
		{itemsHeader + "a,,potion,21,belt", "a:2: a slot holds one stack"},
		{itemsHeader + "a,,potion,0", "a:2: the quantity of potion is 0"},
		{itemsHeader + "a,,sword,50000", "a:2: 50000 sword are 50000 stacks"},
		{itemsHeader + "a,,sword,1,,,7\nb,,sword,1,,,7\na,,sword,,,,7", "a:4: the item 7 of a is also at a:2"},

		{`{"account":"alice"}`, "a:1: the account alice exists, and this import did not make it"},
		{
			`{"account":"a","balances":{"gold":1}}` + "\n" + `{"account":"a","balances":{"gold":1}}`,
			"a:2: the account a is also at a:1",
		},
		{`{"account":"a"}` + "\n" + `{"account":"b","name":"ALÏCE"}`, "a:2: another account has that name"},
		{`{"account":"a","name":"Bo"}` + "\n" + `{"account":"b","name":"bo "}`, "a:2: the name bo  is also at a:1"},
		{`{"account":"a","name":"\u200b"}`, "has no visible character"},
		{`{"account":"a","capacity":0,"items":[{"kind":"sword"}]}`, "a:1: a has room for 0 stacks"},

		{
			`{"account":"a","items":[{"kind":"sword","quantity":999,"attrs":{"a":"` + strings.Repeat("x", 9000) + `"}}]}`,
			"a:1: the item sword of a is more than one transaction can make",
		},
	} {
		r.refuses(c.want, Options{Add: true}, c.text)
	}
	r.refuses("a:2: there is no account alcie", Options{NoCreate: true}, balancesHeader+"alcie,gold,1")
	r.refuses("b is the same as a", Options{}, itemsHeader+"a,,sword", itemsHeader+"a,,sword")
	r.refuses("b:2: the item sword of a is also at a:1", Options{}, `{"account":"a","items":[{"kind":"sword"}]}`,
		itemsHeader+"a,,sword")
	r.imports(4, Options{}, `{"account":"bob"}{"account":"Bob"}`, balancesHeader+"bob,gold,1\nBob,gold,1")
}

func TestGiftToACapitalisedIDMakesNoAccount(t *testing.T) {
	r := newRig(t)
	r.Do("set-up", `{"op":"create_account","account":"alice"},{"op":"create_account","account":"mcCoy"}`)
	// The second round has too many accounts to list.
	for round := range 2 {
		r.refuses("a:2: the new account ALICE differs from the world's alice", Options{Name: "gift"},
			balancesHeader+"ALICE,gold,1")
		r.refuses("a:2: the new account McCoy differs from the world's mcCoy", Options{Name: "gift"},
			balancesHeader+"McCoy,gold,1")
		r.imports(1, Options{Name: "gift"}, balancesHeader+fmt.Sprint("Bob", round, ",gold,1"))
		for i := range listedPerRead {
			r.Do(fmt.Sprint(round, "-", i), `{"op":"create_account","account":"%d-%d"}`, round, i)
		}
	}
	r.imports(2, Options{}, `{"account":"Alice"}`, balancesHeader+"Alice,gold,1")
}

func TestRetiredAssetsAreRefused(t *testing.T) {
	r := newRig(t)
	catalog := nodetest.Config(simdisk.New()).Starter
	catalog.Currencies[0].Retired = true
	catalog.Items[0].Retired = true
	im, err := NewImport(r.client, catalog, Options{}, noProgress)
	must(t, err)
	must(t, im.Read("a", []byte(`{"account":"a","balances":{"gold":1},"items":[{"kind":"potion"}]}`)))
	must(t, im.Check(t.Context()))
	faults := im.Report().Faults
	if len(faults) != 2 || !strings.Contains(faults[1].Message, "potion is no longer in the manifest") {
		t.Fatal(faults)
	}
}

func TestAnExportIsNotPaidToItsOwnWorld(t *testing.T) {
	r := newRig(t)
	r.imports(2, Options{}, balancesHeader+"a,gold,100", itemsHeader+"a,,sword")
	r.Do("play", `{"op":"create_item","to":"a","kind":"sword"},{"op":"create_container","holder":"a/bank"},
		{"op":"mint","to":"a/bank","currency":"gold","amount":40}`)
	r.refuses("a:3: a has sword that this import did not bring: give --add", Options{}, r.export("items"))
	r.refuses("a:3: a has gold that this import did not bring: give --add", Options{}, r.export("balances"))
}

func TestAnImportOverwritesNothing(t *testing.T) {
	r := newRig(t)
	r.imports(2, Options{}, `{"account":"a"}{"account":"b"}`)
	r.Do("play", `{"op":"claim_name","account":"a","name":"Ann"},{"op":"put_doc","account":"a","name":"pity","value":1}`)
	r.refuses("a has the name Ann already", Options{}, `{"account":"a","name":"Anna"}`)
	r.refuses("a has a document pity already", Options{}, `{"account":"a","docs":{"pity":{"value":2}}}`)
	r.refuses("another account has the name ann", Options{}, `{"account":"b","name":"ann"}`)
}
