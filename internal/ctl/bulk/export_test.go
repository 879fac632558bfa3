package bulk

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/worlddb/worldd/world"
)

// richAccount has one of all that travels, and two stacks that create_item would join.
const richAccount = `{"op":"create_account","account":"alice"},{"op":"claim_name","account":"alice","name":"Alïce"},
	{"op":"mint","to":"alice","currency":"gold","amount":60},
	{"op":"create_container","holder":"alice/bag","capacity":5},{"op":"create_container","holder":"alice/chest"},
	{"op":"mint","to":"alice/bag","currency":"gems","amount":5},
	{"op":"create_item","to":"alice/bag","kind":"sword","slot":"hand","attrs":{"n":9007199254740993,"by":"a \"b\",\n<c>"}},
	{"op":"create_item","to":"alice/bag","kind":"potion","quantity":25},
	{"op":"move_item","from":"alice/bag","to":"alice/bag","kind":"potion","quantity":3},
	{"op":"put_doc","account":"alice","name":"pity","value":{"n":1.50}},
	{"op":"put_doc","account":"alice","name":"quest","value":null},
	{"op":"freeze","account":"alice"}`

func TestAnExportHasSleepersAndRoundTrips(t *testing.T) {
	from := newRig(t)
	from.Do("set-up", richAccount+`,{"op":"create_account","account":"shop","system":true}`)
	_, err := from.Hibernator.Hibernate(t.Context(), []string{"alice"})
	must(t, err)
	from.MustCheckpoint()
	from.holds("accounts", `{"account":"alice","name":"Alïce","frozen":true,"balances":{"gold":"60"},`+
		`"containers":{"bag":{"capacity":"5","balances":{"gems":"5"},`+
		`"items":[{"kind":"sword","quantity":"1","slot":"hand","attrs":{"by":"a \"b\",\n<c>","n":9007199254740993}},`+
		`{"kind":"potion","quantity":"17"},{"kind":"potion","quantity":"5"},{"kind":"potion","quantity":"3"}]},"chest":{}},`+
		`"docs":{"pity":{"value":{"n":1.50}},"quest":{"value":null}}}`+"\n"+`{"account":"shop","system":true}`+"\n")
	accounts := from.export("accounts")
	balances := from.export("balances")
	items := from.export("items")
	if status, err := from.client.Status(t.Context()); err != nil || status.Accounts.Hibernated != 1 {
		t.Fatal("the export woke its account", err)
	}

	byLines := newRig(t)
	byTables := newRig(t)
	byLines.imports(2, Options{}, accounts)
	byLines.holds("accounts", accounts)
	byLines.imports(0, Options{}, balances, items)
	byTables.imports(6, Options{}, balances, items)
	byTables.holds("balances", balances)
	byTables.holds("items", items)
}

func TestTheLargestValuesRoundTrip(t *testing.T) {
	from := newRig(t)
	to := newRig(t)
	from.Do("account", `{"op":"create_account","account":"a"},{"op":"put_doc","account":"a","name":"deep","value":%s%s}`,
		strings.Repeat("[", 32), strings.Repeat("]", 32))
	for i := range 5 {
		from.Do(fmt.Sprint(i), `{"op":"put_doc","account":"a","name":"d%d","value":"%s"},`+
			`{"op":"create_item","to":"a","kind":"sword","attrs":{"a":"%s"}}`,
			i, strings.Repeat("x", world.MaxDocBytes-2), strings.Repeat("<", world.MaxAttrsBytes-8))
	}
	accounts := from.export("accounts")
	to.imports(1, Options{}, accounts)
	to.holds("accounts", accounts)
}

var hardTexts = map[string]string{
	"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@a": "'@a", "a;=1": `"a;=1"`, `a"b`: `"a""b"`, "＝1": "'＝1",
	"007": "'007", "123456789012": "'123456789012", "1E+10": "'1E+10", "1-2": "'1-2", "Mar1": "'Mar1", "true": "'true",
	"'a": "''a", " a": `"' a"`, "a ": `"'a '"`, "a '": `"'a ''"`, "#REF!": "'#REF!",
	"1234567890123450000": "'1234567890123450000",
	"42":                  "42", "Zoë": "Zoë", "account": "account",
}

func TestUsersTextStaysTextInASpreadsheet(t *testing.T) {
	from := newRig(t)
	to := newRig(t)
	for text := range hardTexts {
		from.Do(text, `{"op":"create_account","account":%q},{"op":"create_container","holder":%q},`+
			`{"op":"create_item","to":%[2]q,"kind":"sword","slot":%[1]q}`, text, text+"/"+text)
	}
	items := from.export("items")
	for text, cell := range hardTexts {
		if !strings.Contains(items, fmt.Sprintf("\n%s,%[1]s,sword,1,%[1]s,,", cell)) {
			t.Errorf("%q is not written as %s in\n%s", text, cell, items)
		}
	}
	to.imports(int64(len(hardTexts)), Options{}, items)
	to.holds("accounts", from.export("accounts"))
}

func FuzzCellsRoundTrip(f *testing.F) {
	for text := range hardTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		cell := protect(text)
		back, err := unprotect(strings.TrimSpace(cell))
		if err != nil || back != text || strings.IndexAny(cell, "=+-@\t\r") == 0 {
			t.Fatalf("%q is written as %q, and read as %q, %v", text, cell, back, err)
		}
	})
}

// afterFirstRead calls a function once some of a reply has been read.
type afterFirstRead struct {
	io.Reader
	then func()
}

func (r *afterFirstRead) Read(p []byte) (int, error) {
	defer r.then()
	return r.Reader.Read(p)
}

func TestAnExportIsOfOneMomentWhileTheWorldChanges(t *testing.T) {
	r := newRig(t)
	r.Do("accounts", `{"op":"create_account","account":"a"},{"op":"create_account","account":"b"},
		{"op":"create_account","account":"c"},
		{"op":"create_container","holder":"a/bag"},{"op":"mint","to":"c","currency":"gold","amount":5}`)
	// These are more than the connection buffers, so the server has not reached b when the world changes.
	for i := range 8 {
		r.Do(fmt.Sprint("fill", i),
			`{"op":"create_item","to":%q,"kind":"sword","quantity":100,"attrs":{"text":"%016000d"}}`,
			[]string{"a", "a/bag"}[i%2], 0)
	}
	r.MustHibernate("c")
	want := r.export("accounts")
	seq := r.Seq()
	reply := &afterFirstRead{r.exportReply(""), sync.OnceFunc(func() {
		r.Do("change", `{"op":"move_item","from":"a","to":"b","kind":"sword"},{"op":"delete_account","account":"c"}`)
		r.MustCheckpoint()
	})}
	var got strings.Builder
	done, err := Export(reply, &got, Formats["accounts"], noProgress)
	wantDone := Exported{Accounts: 3, Rows: 3, Seq: seq}
	if err != nil || got.String() != want || done != wantDone || strings.Count(want, "sword") != 800 {
		t.Fatalf("%+v, %v; it has %d swords", done, err, strings.Count(got.String(), "sword"))
	}
}

func TestAnExportTakesAPrefixAndRefusesAReplyThatIsCutShort(t *testing.T) {
	r := newRig(t)
	var lines strings.Builder
	for i := range 1100 {
		fmt.Fprintf(&lines, `{"account":"p%d"}`, i)
	}
	r.imports(1101, Options{}, lines.String(), `{"account":"other"}`)
	reply, err := io.ReadAll(r.exportReply("prefix=p"))
	must(t, err)
	done, err := Export(bytes.NewReader(reply), io.Discard, Formats["accounts"], noProgress)
	if err != nil || done.Accounts != 1100 {
		t.Errorf("%+v, %v", done, err)
	}
	cut := bytes.TrimSuffix(reply, []byte(`{"end":true}`+"\n"))
	if _, err := Export(bytes.NewReader(cut), io.Discard, Formats["accounts"], noProgress); err == nil {
		t.Error("a reply without its end passed for a whole one")
	}
}
