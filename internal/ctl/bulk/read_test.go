package bulk

import (
	"fmt"
	"strings"
	"testing"

	"github.com/worlddb/worldd/internal/testing/nodetest"
	"golang.org/x/text/encoding/unicode"
)

func TestATableIsTheSameHoweverItWasSaved(t *testing.T) {
	const plain = "account,container,currency,amount\nZoë,,gold,1250\n\"a,b;c\",bank,gems,7\n"
	r := newRig(t)
	r.imports(2, Options{}, plain)
	r.holds("balances", "Zoë,,gold,1250\n\"a,b;c\",bank,gems,7\n")
	utf16 := func(order unicode.Endianness, text string) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		must(t, err)
		return text
	}
	const tabs = "account\tcontainer\tcurrency\tamount\r\nZoë\t\tgold\t1250\r\na,b;c\tbank\tgems\t7\r\n"
	for name, text := range map[string]string{
		"BOM and CRLF":   "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16LE, tabs": utf16(unicode.LittleEndian, tabs),
		"UTF-16BE":       utf16(unicode.BigEndian, plain),
		"semicolons":     "sep=;\naccount;container;currency;amount\nZoë;;gold;1.250,00\n\"a,b;c\";bank;gems;7,00",
		"title, blanks": "Balances, May\n,,,\n ACCOUNT ,Container,Currency,Amount,\n\nZoë ,, gold,1 250,\n,,,,\n" +
			"\"a,b;c\",bank,gems,7.0\n\n",
		"sorted, NFD": "amount,currency,account,container\n+7,gems,\"a,b;c\",bank\n\"1,250.00\",gold,Zoe\u0308\n",
		"joined": "\uFEFFaccount,container,currency,amount\nZoë,,gold,1250\n" +
			"\uFEFFaccount,container,currency,amount\n\"a,b;c\",bank,gems,7\n",
	} {
		// A row that was read in any other way would be new, or changed.
		im, err := r.check(Options{}, text)
		if report := im.Report(); err != nil || report.Earlier != 2 || report.Rows != 2 {
			t.Errorf("%s: %v %+v", name, err, report)
		}
	}
}

func TestAccountsMayBeLinesOrAnArray(t *testing.T) {
	r := newRig(t)
	r.imports(2, Options{}, "\uFEFF{\"account\": 17, \"name\": null}\r\n\r\n"+
		"{\"account\": \"b\", \"balances\": {\"gold\": 5}}")
	r.holds("accounts", `{"account":"17"}`+"\n"+`{"account":"b","balances":{"gold":"5"}}`+"\n")
	r.imports(0, Options{}, "[\n  {\n    \"account\": \"17\"\n  },\n"+
		"  {\"balances\": {\"gold\": \"5\"}, \"account\": \"b\"}\n]\n")
}

func TestWhatTheAPIGivesCanBeImported(t *testing.T) {
	from := newRig(t)
	to := newRig(t)
	from.Do("set-up", richAccount)
	to.imports(1, Options{}, from.Account("alice"))
	to.holds("accounts", from.export("accounts"))
}

func TestAmounts(t *testing.T) {
	for _, c := range []struct{ cell, thousands, want string }{
		{"0", "", "0"}, {"007", "", "7"}, {"'9223372036854775807", "", "9223372036854775807"},
		{"1,234,567", "", "1234567"}, {"1.234.567", "", "1234567"}, {"12,34,567", "", "1234567"}, {"1’234", "", "1234"},
		{"1\u00a0234,00", "", "1234"}, {"1,000", ",", "1000"}, {"1,000", ".", "1"}, {"1.234", ".", "1234"},
		{"1,000", "", "1,000 is ambiguous: give --thousands , if"},
		{"1.234", "", "1.234 is ambiguous: give --thousands . if"},
		{"1.234", ",", "1.234 is not a whole"}, {"1,5", "", "1,5 is not a whole"}, {"0.500", "", "0.500 is not a whole"},
		{"1.23457E+11", "", "1.23457E+11 may have lost digits"}, {"1e3", "", "1e3 may have lost digits"},
		{"-5", "", "-5 is negative"}, {"(5)", "", "(5) is negative"}, {"", "", "it is empty"},
		{"9223372036854775808", "", "9223372036854775808 is above"},
		{"1-Mar", "", `"1-Mar" is not a number`}, {"$5", "", `"$5" is not a number`},
		{"####", "", `"####" is not a number`}, {"1 2", "", `"1 2" is not a number`},
	} {
		n, err := parseAmount(c.cell, c.thousands)
		wrongNumber := err == nil && fmt.Sprint(n) != c.want
		wrongError := err != nil && (allDigits(c.want) || !strings.HasPrefix(err.Error(), c.want))
		if wrongNumber || wrongError {
			t.Errorf("%q with %q gave %d, %v; want %s", c.cell, c.thousands, n, err, c.want)
		}
	}
}

func TestLongNumbersAreTakenOnlyIfNoSpreadsheetCutThem(t *testing.T) {
	const cut = balancesHeader + "76561198012345600,gold,1\n"
	r := newRig(t)
	r.refuses("a:2: account: 76561198012345600 may have lost digits", Options{}, cut)
	r.refuses("a:2: account: 7.65612E+16 is what a spreadsheet has left", Options{}, balancesHeader+"7.65612E+16,gold,1\n")
	r.refuses("a:2: amount: 1234567890123450000 may have lost digits", Options{},
		balancesHeader+`a,gems,"1,234,567,890,123,450,000"`)
	r.imports(2, Options{}, cut+"76561198012345678,gold,2\n")
	r.imports(1, Options{}, balancesHeader+"'76561198000000000,gems,'1000000000000000000\n")
	r.holds("balances", "'76561198000000000,,gems,'1000000000000000000\n'76561198012345600,,gold,1\n"+
		"'76561198012345678,,gold,2\n")
}

func TestABadFileIsRefusedByRowAndCause(t *testing.T) {
	const good = `{"account":"ok"}` + "\n"
	r := newRig(t)
	for _, c := range []struct{ text, want string }{
		{" \n", "a: it is empty"},
		{"PK\x03\x04", "a: it is a workbook"},
		{balancesHeader + "Zo\xeb,gold,1", "a: line 2 is not UTF-8"},
		{"user,gold\nalice,5", `a: it begins "user,gold", and has no header`},
		{"account,currency\na,gold", `a:1: the column "amount" is missing`},
		{"account,kind,quantiy\na,potion,5", `a:1: the column "quantiy" is none of`},
		{"account,kind,Kind\na,potion,sword", `a:1: the column "kind" is given twice`},
		{"a,gold,1\n" + balancesHeader, "a:1: the row is above the header"},
		{balancesHeader + "a,gold,1,250", `a:2: column 4: "250" has no heading`},
		{balancesHeader + "\n\n,gold,1", "a:4: account: it is empty"},
		{balancesHeader + "a/b,gold,1", `a:2: account: "a/b" has a '/'`},
		{balancesHeader + "#NAME?,gold,1", "a:2: account: #NAME? is what a spreadsheet has left"},
		{balancesHeader + "a,Gold,1", `a:2: there is no currency "Gold": write it as "gold"`},
		{balancesHeader + "a,gold", "a:2: amount: it is empty"},
		{balancesHeader + "Total,,1", "a:2: the currency is missing"},
		{balancesHeader + "\"a,gold,1\nb,x,1", "a:2: a quote is out of place"},
		{itemsHeader + "a,,axe", `a:2: there is no kind of item "axe"`},
		{itemsHeader + "a,,sword,1,,[1]", "a:2: attrs: it must be a JSON object"},
		{itemsHeader + "a,,sword,1,,{} x", "a:2: attrs: expected nothing more"},

		{good + `{"account":"a",}` + "\n" + `{"account":"b"}`, "a:2: expected a string at byte 15"},
		{good + `{"account":"a","bal`, "a:2: expected the string's closing quote"},
		{good + `{"name":"A"}`, `a:2: the field "account" is missing`},
		{good + `{"account":1.5e16}`, "a:2: account: 1.5e16 is not in plain digits"},
		{good + `{"account":"a","account":"b"}`, `a:2: the field "account" is given twice`},
		{good + `{"account":"a","balance":{}}`, "a:2: balance: there is no such field"},
		{good + `{"account":"a","balances":{"gold":-1}}`, `a:2: balances: gold: "-1" is not a whole number`},
		{good + `{"account":"a","items":[{"quantity":1}]}`, "a:2: items: the kind of item is missing"},
		{good + `{"account":"a","docs":{"pity":{"n":1}}}`, `a:2: docs: pity: n: a document is written as {"value": ...}`},
		{
			good + `{"account":"a","docs":{"worldd.import:x:0":{}}}`,
			"a:2: docs: worldd.import:x:0: it is the record of an import",
		},
		{"[\n" + good + ",\n7]", "a:4: expected an object"},
	} {
		r.refuses(c.want, Options{}, c.text)
	}
	r.imports(1, Options{Ignore: []string{"E-Mail"}}, "account,e-mail,kind\na,\"two\nlines\",sword\n")
	r.holds("items", "a,,sword,1,,,1\n")
}

func TestTheFirstFaultsAreListedInOrder(t *testing.T) {
	text := balancesHeader
	for i := range 50 {
		// One fault is found by reading, and the other by the check, which runs in parallel.
		text += fmt.Sprintf("a%d,gold,1000001\nb%[1]d,gold,x\n", i)
	}
	im, err := newRig(t).check(Options{}, text)
	must(t, err)
	report := im.Report()
	if report.FaultCount != 100 || len(report.Faults) != maxFaults {
		t.Fatalf("%+v", report)
	}
	for i, f := range report.Faults {
		if f.Row != i+2 {
			t.Fatal(report.Faults)
		}
	}
}

// FuzzRead checks that any text ends in rows or faults, each on a line that it has.
func FuzzRead(f *testing.F) {
	f.Add(itemsHeader + `a,bag,sword,1,hand,"{""a"":1}",7` + "\n\"")
	f.Add("t\naccount;currency;amount\n'007;gold;1.234,00\nb;gold;x")
	f.Add(`[{"account":"a","name":"A","containers":{"b":{"items":[{"kind":"sword"}]}},"docs":{"d":{"value":1}}},` +
		"\n{\n{}")
	f.Add(thingsHeader + `a,b,'json:"c",(5),yes,2027-01-05 14:30+01,[1]` + "\nb,,,x")
	f.Add(`{"table":"scores","key":7,"owner":null,"value":{"points":-1}}` + "\n" + `{"key":"","value":1}`)
	f.Fuzz(func(t *testing.T, data string) {
		catalog := nodetest.Config(nil).Starter
		catalog.Tables = testTables
		im, err := NewImport(nil, catalog, Options{}, noProgress)
		must(t, err)
		if im.Read("a", []byte(data)) != nil {
			return
		}
		text, err := decode([]byte(data))
		must(t, err)
		for _, fault := range im.Report().Faults {
			if fault.Row < 1 || fault.Row > strings.Count(text, "\n")+1 {
				t.Fatal(fault)
			}
		}
	})
}
