package bulk

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world/schema"
)

// freeTexts are hard texts that a row may have, and an id may not.
var freeTexts = []string{
	"two\nlines", "a\r\nb", "a\rb", "end\n", "\tstart", "a\t=1", "a\n=1", "\x1b[2J", "\uFEFFa", "a/b", "..", "e\u0308",
	"key", "Total", "'Total", `json:"a"`, `'json:"a"`, `json:"a" `, `"a\r"`, "null", " ", "'", "-5", "1.5E+10", "\u2028",
}

func (r *rig) putThing(key string, value map[string]any) {
	r.t.Helper()
	put := client.PutRow{Table: "things", Key: key, Value: value}
	_, err := r.client.Do(r.t.Context(), client.Tx{Ops: []client.Op{put}})
	must(r.t, err)
}

func TestRowsRoundTripAndStayTextInASpreadsheet(t *testing.T) {
	from := newRig(t)
	texts := append(slices.Collect(maps.Keys(hardTexts)), freeTexts...)
	for _, text := range texts {
		from.putThing(text, map[string]any{"label": text, "extra": text})
	}
	from.putThing("least", map[string]any{"n": "-9223372036854775808", "at": "0001-01-01T00:00:00.000001Z", "extra": -1})
	from.putThing("most", map[string]any{"n": "9223372036854775807", "at": "9999-12-31T23:59:59.999999Z", "extra": true})
	from.putThing("round", map[string]any{"n": "-1000000000000000000", "extra": json.Number("1.50")})
	from.putThing("large", map[string]any{"label": strings.Repeat("<", schema.MaxValueBytes-100)})
	sheet := from.export("table")
	lines := from.export("rows")

	records, err := csv.NewReader(strings.NewReader(sheet)).ReadAll()
	must(t, err)
	for _, cell := range slices.Concat(records...) {
		if strings.IndexAny(cell, "=+-@\t\r") == 0 || (len(cell) > maxPlainDigits && allDigits(cell)) {
			t.Errorf("a spreadsheet would run or alter %q", cell)
		}
	}
	for _, file := range []string{sheet, strings.ReplaceAll(sheet, "\n", "\r\n"), lines} {
		to := newRig(t)
		to.imports(int64(len(texts)+4), Options{}, file)
		to.holds("rows", lines)
	}
}

func FuzzTextRoundTrips(f *testing.F) {
	for _, text := range freeTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "") // no row has anything else
		cell := protectText(text)
		back, err := unprotectText(strings.TrimSpace(cell))
		if err != nil || back != text || strings.IndexAny(cell, "=+-@\t") == 0 || strings.Contains(cell, "\r") {
			t.Fatalf("%q is written as %q, and read as %q, %v", text, cell, back, err)
		}
	})
}

func TestAccountsAndRowsAreExportedAsOfOneMoment(t *testing.T) {
	// These are more than the connection buffers, so the server has not reached the last when the world changes.
	const rows = 800
	r := newRig(t)
	r.imports(2, Options{}, `{"account":"ann"}`+scoreLine("a", "ann", 1))
	for first := 0; first < rows; first += 50 {
		var ops []string
		for i := first; i < first+50; i++ {
			ops = append(ops, fmt.Sprintf(`{"op":"put_row","table":"things","key":"k%03d","value":{"label":"%015000d"}}`, i, 0))
		}
		r.Do(fmt.Sprint("fill", first), "%s", strings.Join(ops, ","))
	}
	wantDone := Exported{Accounts: 1, Rows: rows + 2, Seq: r.Seq()}
	reply := &afterFirstRead{r.exportReply("table=*&accounts=true"), sync.OnceFunc(func() {
		r.Do("change", `{"op":"delete_row","table":"things","key":"k799"},`+
			`{"op":"put_row","table":"wallets","key":"new","value":{}}`)
		r.MustCheckpoint()
	})}
	var got strings.Builder
	done, err := Export(reply, &got, Formats["all"], noProgress)
	if err != nil || done != wantDone || !strings.Contains(got.String(), "k799") {
		t.Fatalf("%+v, %v", done, err)
	}

	done, err = Export(r.exportReply("table=things&prefix=k01"), io.Discard, Formats["table"], noProgress)
	if err != nil || done.Rows != 10 {
		t.Errorf("with a prefix: %+v, %v", done, err)
	}
}

func TestABadExportIsRefusedByName(t *testing.T) {
	r := newRig(t)
	for query, want := range map[string]string{
		"table=nothing": "nothing", "table=": "table is empty", "accounts=true": "accounts needs table",
		"table=*&accounts=x": "accounts must be true or false",
	} {
		_, err := Export(r.exportReply(query), io.Discard, Formats["rows"], noProgress)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v", query, err)
		}
	}
}
