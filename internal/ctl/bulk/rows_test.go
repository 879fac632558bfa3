package bulk

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/worlddb/worldd/world/schema"
)

var testTables = []schema.Table{
	{Name: "things", Fields: []schema.Field{
		{Name: "label", Type: schema.Text}, {Name: "n", Type: schema.Int}, {Name: "ok", Type: schema.Bool},
		{Name: "at", Type: schema.Time}, {Name: "extra", Type: schema.JSON},
	}},
	{
		Name:    "scores",
		Fields:  []schema.Field{{Name: "player", Type: schema.Text}, {Name: "points", Type: schema.Int}},
		Indexes: []schema.Index{{Name: "entry", Fields: []string{"player"}, Unique: true}},
	},
	{Name: "wallets", Fields: []schema.Field{{Name: "account", Type: schema.Text}, {Name: "kind", Type: schema.Text}}},
	{Name: "purses", Fields: []schema.Field{{Name: "account", Type: schema.Text}, {Name: "kind", Type: schema.Text}}},
}

const (
	thingsHeader = "key,owner,label,n,ok,at,extra\n"
	scoresHeader = "key,player,points\n"
)

// scoreLine returns the exported line of a row of scores that has no owner.
func scoreLine(key, player string, points int) string {
	return fmt.Sprintf(`{"table":"scores","key":%q,"owner":null,"value":{"player":%q,"points":"%d"}}`+"\n",
		key, player, points)
}

func TestRowsAreTheSameHoweverTheyWereSaved(t *testing.T) {
	const plain = thingsHeader + `Zoë,7,"a,b;c",-1250,true,'2027-01-05T14:30:00.250000Z,"{""a"":1}"` + "\nb,,,0,false,,\n"
	r := newRig(t)
	r.imports(3, Options{}, plain, `{"account":"7"}`)
	r.holds("table", plain)
	for name, text := range map[string]string{
		"BOM and CRLF": "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"semicolons": "sep=;\nKey;Owner;Label;N;OK;At;Extra\n" +
			`Zoë;7;"a,b;c";-1.250,00;TRUE;2027-01-05 15:30:00,25;"{ ""a"": 1 }"` + "\nb;;;;FALSE;;null",
		"a title, other order": "Things,May 2027 / final,x,y\nKey\n\nn,at,ok,extra,label,owner,key,\n,,,,,,\n" +
			`(1 250), 2027/1/5 14:30:00.25 UTC ,yes,"{""a"":1}","a,b;c",7,Zoë,` + "\n0,,no,,,,b\n",
		"a dump of SQL": "key\tversion\towner\tlabel\tn\tok\tat\textra\n" +
			"Zoë\t9\t7\ta,b;c\t-1250\tt\t2027-01-05 09:30:00.25-05\t\"{\"\"a\"\": 1}\"\n" +
			"b\t3\t\t\t0\tf\t0001-01-01 00:00:00+00\t\n",
		"joined": plain[:strings.Index(plain, "b,,")] + "\uFEFF" + thingsHeader + "b,,,0,,,\n",
		"an array": `[{"value": {"label": "a,b;c", "n": -1250, "ok": true, "at": "2027-01-05T15:30:00.25+01:00",` + "\n" +
			`"extra": {"a": 1}}, "key": "Zoë", "owner": 7, "table": "things"}, {"table": "things", "key": "b", "value": {}}]`,
	} {
		im, err := r.check(Options{TimeZone: "Europe/Berlin"}, text)
		if report := im.Report(); err != nil || report.Present != 2 || report.Rows != 2 || report.FaultCount > 0 {
			t.Errorf("%s: %v %+v", name, err, report)
		}
	}
}

func TestTimes(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	for cell, want := range map[string]string{
		"2027-07-05":                "2027-07-04T22:00:00Z",
		"2027-01-05 9:05":           "2027-01-05T08:05:00Z",
		"2027-01-05t14:30:00z":      "2027-01-05T14:30:00Z",
		"2027-01-05 14:30:00 +0530": "2027-01-05T09:00:00Z",
		"2027-03-28 03:00":          "2027-03-28T01:00:00Z",
		"2027-03-28 02:30":          "skip or repeat",
		"2027-10-31 02:30":          "skip or repeat",
		"2027-02-30":                "there is no such time",
		"01/02/2027":                "not a time with its year first",
		"46392.6":                   "not a time with its year first",
		"2027-01-05 2:30 PM":        "not a time with its year first",
	} {
		at, err := parseTime(cell, berlin)
		got := at.UTC().Format(time.RFC3339Nano)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s gave %s, want %s", cell, got, want)
		}
	}
}

func TestBadRowsAreRefusedByLineAndCause(t *testing.T) {
	const line = `{"table":"things","key":"a",`
	r := newRig(t)
	r.imports(1, Options{}, scoresHeader+"old,ann,5\n")
	for _, c := range []struct{ text, want string }{
		{"key,points\na,1", "a:1: no table has exactly these columns"},
		{"key,account,kind\na,b,sword", "a:1: the tables purses and wallets have the same columns"},
		{"key,player,points,Points\na,b,1,2", `a:1: the column "points" is given twice`},
		{"a,bob,1\n" + scoresHeader, "a:1: the row is above the header"},
		{scoresHeader + "a,bob,1,250", `a:2: column 4: "250" has no heading`},
		{scoresHeader + "a,bob,1\nb,cy", "a:3: the row ends after 2 of its 3 cells"},
		{"key,player,points,note\na,bob,1,x", `a:1: the column "note" is none of key, owner, player, points`},
		{scoresHeader + ",bob,1", "a:2: key: it is empty"},
		{scoresHeader + strings.Repeat("k", 256) + ",bob,1", "is longer than 255 bytes"},
		{scoresHeader + "a,bob,1\nTotal,,1", "a:3: key: Total looks like a row of sums"},
		{scoresHeader + "7.65612E+16,bob,1", "a:2: key: 7.65612E+16 is what a spreadsheet has left"},
		{scoresHeader + "a,76561198012345600,1", "a:2: player: 76561198012345600 may have lost digits"},
		{scoresHeader + "a,bob,-1234567890123450000", "a:2: points: 1234567890123450000 may have lost digits"},
		{scoresHeader + "a,bob,-9223372036854775809", "a:2: points: -9223372036854775809 is below"},
		{scoresHeader + "a,bob,-1.250", "a:2: points: 1.250 is ambiguous"},
		{scoresHeader + "a,bob,1.5", "a:2: points: 1.5 is not a whole number"},
		{scoresHeader + "a,bob,1\na,cy,2", `a:3: the row "a" of scores is also at a:2`},
		{scoresHeader + "a,bob,1\nb,bob,2", "a:3: the index entry of scores is unique, and the row at a:2 has the same"},
		{scoresHeader + "a,ann,1", `a:2: the index entry of scores is unique, and the world's row "old" has the same player`},
		{scoresHeader + "old,ann,6", `a:2: the world's row "old" of scores has points "5": take the line out, or give --rep`},
		{thingsHeader + "a,nobody,,,,,", "a:2: owner: there is no account nobody"},
		{thingsHeader + "a,,,,maybe", `a:2: ok: "maybe" is neither`},
		{thingsHeader + "a,,,,,2027-01-05 14:30", "a:2: at: 2027-01-05 14:30 names no time zone: give --time-zone"},
		{thingsHeader + "a,,,,,0000-01-05 14:30Z", "a:2: the field at must be a time"},
		{thingsHeader + "a,,,,,,{", "a:2: extra: expected"},
		{thingsHeader + "a,,,,,," + strings.Repeat("[", 32) + strings.Repeat("]", 32), "a:2: the row's value: "},
		{thingsHeader + "a,," + strings.Repeat("x", schema.MaxValueBytes) + ",,,,", "a:2: the row's value: "},

		{`{"table":"Things","key":"a","value":{}}`, `a:1: there is no table "Things": write it as "things"`},
		{`{"key":"a","value":{}}`, `a:1: the field "table" is missing`},
		{`{"table":"things","value":{}}`, `a:1: the field "key" is missing`},
		{line + `"owner":null}`, `a:1: the field "value" is missing`},
		{line + `"n":1}`, `a:1: n: a line has "table", "key" and "owner", and the row's fields go inside "value"`},
		{line + `"value":[]}`, "a:1: value: the value must be a JSON object"},
		{line + `"value":{"m":1}}`, `a:1: value: there is no field "m"`},
		{line + `"value":{"n":1,"n":2}}`, `a:1: value: the field "n" is given twice`},
		{line + `"value":{"n":1.5}}`, "a:1: value: the field n must be a whole number"},
	} {
		r.refuses(c.want, Options{}, c.text)
	}
	r.refuses(`--table: there is no table "score"`, Options{Table: "score"}, scoresHeader)
	r.refuses(`a:1: the column "point" is none of key, owner, player, points`, Options{Table: "scores"}, "key,point\na,1")
	r.refuses(`a:1: the row is of the table "things", but --table says`, Options{Table: "scores"}, line+`"value":{}}`)
}

func TestAKeyColumnCanStillBeIgnoredBesideItems(t *testing.T) {
	r := newRig(t)
	r.imports(1, Options{Ignore: []string{"key"}}, "key,account,kind\n1,a,sword\n")
	r.holds("all", `{"account":"a","items":[{"kind":"sword","quantity":"1"}]}`+"\n")
}

func TestARowThatTheGameChangedOrDeletedIsNotImportedAgain(t *testing.T) {
	const file = scoresHeader + "a,ann,1\nb,bob,2\nc,cy,3\n"
	r := newRig(t)
	r.imports(3, Options{}, file)
	r.Do("play", `{"op":"update_row","table":"scores","key":"a","add":{"points":10}},`+
		`{"op":"delete_row","table":"scores","key":"b"}`)

	report := r.imports(1, Options{Replace: true}, "Points;Key;Player\n4;d;di\n3;c;cy\n2;b;bob\n1;a;ann\n")
	if report.Earlier != 2 || report.Changed != 2 || report.Present != 1 {
		t.Errorf("%+v", report)
	}
	r.holds("rows", scoreLine("a", "ann", 11)+scoreLine("c", "cy", 3)+scoreLine("d", "di", 4))

	r.imports(2, Options{Name: "again", Replace: true}, file)
	r.holds("rows", scoreLine("a", "ann", 1)+scoreLine("b", "bob", 2)+scoreLine("c", "cy", 3)+scoreLine("d", "di", 4))
}

// A later release must find the onces and keys that this one has used up.
func TestARowsOnceIsPinned(t *testing.T) {
	r := newRig(t)
	r.imports(1, Options{}, scoresHeader+"a,ann,0\n")
	_, err := r.client.LookupOnce(t.Context(), "import:move-in:row:f546d77db0e24e43e1795d3be38472be")
	must(t, err)
	_, err = r.client.Lookup(t.Context(), "import:move-in:write:4f0b93b76d533d17ad77fd3db3e4182e:0")
	must(t, err)
}

func TestReplacingKeepsWhatTheFileLeavesOut(t *testing.T) {
	r := newRig(t)
	r.imports(3, Options{}, `{"account":"ann"}{"account":"bob"}`, thingsHeader+"a,ann,old,1,true,,[1]\n")
	replace := Options{Table: "things", Replace: true}
	if report := r.imports(2, replace, "key,n,extra\na,2,\nb,3,\n"); report.Replaced != 1 {
		t.Errorf("%+v", report)
	}
	r.imports(0, replace, "key,n,extra\na,2,\nb,3,\n")
	r.holds("table", thingsHeader+"a,ann,old,2,true,,\nb,,,3,false,,\n")
	r.imports(1, replace, `{"key":"a","owner":"bob","value":{"ok":null}}`)
	r.holds("table", thingsHeader+"a,bob,old,2,false,,\nb,,,3,false,,\n")
	r.refuses(`a:2: the world's row "a" of things has the owner "bob", and a row cannot lose`, replace,
		"key,owner,n\na,,2")
}

func TestOwnersAreFoundInALargeWorld(t *testing.T) {
	r := newRig(t)
	var accounts strings.Builder
	for i := range 2*listedPerRead + 1 {
		fmt.Fprintf(&accounts, `{"account":"p%d"}`, i)
	}
	r.imports(2*listedPerRead+1, Options{}, accounts.String())
	r.MustHibernate("p1")
	r.refuses("a:3: owner: there is no account p", Options{}, thingsHeader+"a,p1,,,,,\nb,p,,,,,\n")
	r.imports(1, Options{}, thingsHeader+"a,p1,,,,,\n")
	if status, err := r.client.Status(t.Context()); err != nil || status.Accounts.Hibernated != 1 {
		t.Fatal("the import woke the owner", err)
	}
}

func TestARowThatChangesAfterTheCheckIsNotOverwritten(t *testing.T) {
	r := newRig(t)
	r.imports(1, Options{}, scoresHeader+"a,ann,1\n")
	im := r.mustCheck(Options{Replace: true}, scoresHeader+"a,ann,2\nb,bob,2\nc,cy,2\nd,di,2\n")
	r.Do("play", `{"op":"update_row","table":"scores","key":"a","add":{"points":10}},`+
		`{"op":"put_row","table":"scores","key":"b","value":{"player":"bea"}}`)
	r.imports(1, Options{}, scoresHeader+"c,cy,2\n") // a run that overlaps with this one
	must(t, im.Apply(t.Context()))
	report := im.Report()
	for i, want := range []string{"a:2: version_mismatch", "a:3: version_mismatch"} {
		if report.Imported != 2 || len(report.Faults) != 2 || !strings.HasPrefix(report.Faults[i].String(), want) {
			t.Fatalf("%+v", report)
		}
	}
	r.holds("rows", scoreLine("a", "ann", 11)+scoreLine("b", "bea", 0)+scoreLine("c", "cy", 2)+scoreLine("d", "di", 2))
}

func TestAnImportOfRowsThatIsCutOffCanBeRunAgain(t *testing.T) {
	const rows = 2*batchRows + 1
	var file strings.Builder
	for i := range rows {
		key := fmt.Sprintf("%04d", i)
		file.WriteString(scoreLine(key, key, i))
	}
	r := newRig(t)
	im := r.mustCheck(Options{}, file.String())
	var requests atomic.Int32
	answered := make(chan struct{})
	r.intercept = func(req *http.Request) (*http.Response, error) {
		if requests.Add(1) == 1 { // it is committed, and its answer is lost
			if resp, err := network.RoundTrip(req.WithContext(context.WithoutCancel(req.Context()))); err == nil {
				_ = resp.Body.Close()
			}
			close(answered)
		}
		<-answered
		return nil, errors.New("cut off")
	}
	if im.Apply(t.Context()) == nil {
		t.Fatal("the import did not fail")
	}
	r.intercept = nil
	r.imports(rows-batchRows, Options{}, file.String())
	r.holds("rows", file.String())
}
