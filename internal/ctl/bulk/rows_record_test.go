package bulk

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var replaceThings = Options{Table: "things", Replace: true}

// play changes the row "a" of things, as the game would.
func (r *rig) play(set string) {
	r.Do(fmt.Sprint("play", r.Seq()), `{"op":"update_row","table":"things","key":"a","set":%s}`, set)
}

func TestACorrectionCanReturnARowToAnEarlierValue(t *testing.T) {
	const original = thingsHeader + "a,,first,1,false,,\n"
	r := newRig(t)
	r.imports(1, Options{}, original)
	for _, n := range []string{"2", "3", "2", "3", "0", "2", "0"} {
		r.imports(1, replaceThings, "key,n\na,"+n)
		r.imports(0, replaceThings, "key,n\na,"+n)
		r.holds("table", thingsHeader+"a,,first,"+n+",false,,\n")
	}
	r.imports(0, Options{}, original)
	r.imports(1, replaceThings, original)
	r.holds("table", original)

	r.play(`{"n":9}`)
	if report := r.imports(0, replaceThings, original); report.Changed != 1 {
		t.Errorf("%+v", report)
	}
	r.refuses("a:2: the row \"a\" of things was imported like this before, and the game has", replaceThings, "key,n\na,2")
	r.imports(1, replaceThings, "key,n\na,4")
	r.imports(1, replaceThings, "key,n\na,2")
	r.holds("table", thingsHeader+"a,,first,2,false,,\n")
}

func TestACorrectionOfAnotherFieldDoesNotExposeTheGamesWrite(t *testing.T) {
	r := newRig(t)
	r.imports(1, replaceThings, "key,n\na,1")
	r.play(`{"n":9}`)
	r.imports(1, replaceThings, "key,label\na,x")
	r.refuses("the game has changed or deleted it since", replaceThings, "key,n\na,1")
}

func TestSettingAnotherFieldToZeroIsNoRepeat(t *testing.T) {
	r := newRig(t)
	r.putThing("a", map[string]any{"n": 1, "ok": true})
	r.imports(1, replaceThings, "key,n\na,0")
	r.play(`{"n":9}`)
	r.imports(1, replaceThings, "key,ok\na,false")
	r.holds("table", thingsHeader+"a,,,9,false,,\n")
}

func TestARowThatNeededNoWritingIsNotWrittenByASecondRun(t *testing.T) {
	r := newRig(t)
	for _, key := range []string{"a", "b", "c"} {
		r.putThing(key, map[string]any{"n": 1})
	}
	edited := strings.Replace(r.export("table"), "c,,,1", "c,,,2", 1)
	r.imports(1, replaceThings, edited)
	r.play(`{"n":9}`)
	r.Do("sell", `{"op":"delete_row","table":"things","key":"b"}`)
	r.imports(0, replaceThings, edited)
	r.holds("table", thingsHeader+"a,,,9,false,,\nc,,,2,false,,\n")
}

func TestARowThatWasRefusedCanBeImportedLater(t *testing.T) {
	const file = scoresHeader + "a,ann,1\n"
	r := newRig(t)
	im := r.mustCheck(Options{}, file)
	r.Do("take", `{"op":"put_row","table":"scores","key":"b","value":{"player":"ann"}}`)
	must(t, im.Apply(t.Context()))
	if faults := fmt.Sprint(im.Report().Faults); !strings.Contains(faults, "not_unique") {
		t.Fatal(faults)
	}
	r.Do("free", `{"op":"delete_row","table":"scores","key":"b"}`)
	r.imports(1, Options{}, file)
	r.imports(1, Options{Replace: true}, scoresHeader+"a,ann,2\n")
	r.imports(1, Options{Replace: true}, file)
	r.holds("rows", scoreLine("a", "ann", 1))
}

// A correction is applied unless it has been imported before, and the game has written the row after the last import.
func TestCorrectionsAmongTheGamesWrites(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t)
			r.putThing("a", map[string]any{"n": 100})
			want := 100
			imported := map[int]bool{}
			for step := range 40 {
				n := rng.IntN(4)
				if rng.IntN(6) == 0 {
					want = 101 + step
					r.play(fmt.Sprintf(`{"n":%d}`, want))
					continue
				}
				im, err := r.check(replaceThings, fmt.Sprint("key,n\na,", n))
				must(t, err)
				must(t, im.Apply(t.Context()))
				if !imported[n] || want < 100 {
					want = n
				} else if report := im.Report(); report.Changed+report.FaultCount != 1 {
					t.Fatalf("step %d was not reported: %+v", step, report)
				}
				imported[n] = true
				r.holds("table", fmt.Sprintf("%sa,,,%d,false,,\n", thingsHeader, want))
			}
		})
	}
}

func TestANoteIsRefusedWhetherOrNotItIsPadded(t *testing.T) {
	r := newRig(t)
	for _, padding := range []string{"", ",", ",,", ", ,,,"} {
		r.refuses(`a:3: "Checked by Bo" has no other cell: take it out if it is a note`, Options{},
			scoresHeader+"a,ann,1\nChecked by Bo"+padding+"\n")
	}
}

func TestARowOfEmptyFieldsRoundTripsThroughASpreadsheet(t *testing.T) {
	from := newRig(t)
	from.Do("empty", `{"op":"put_row","table":"wallets","key":"a","value":{}}`)
	var sheet strings.Builder
	_, err := Export(from.exportReply("table=wallets"), &sheet, Formats["table"], noProgress)
	must(t, err)
	to := newRig(t)
	to.imports(1, Options{Table: "wallets"}, sheet.String())
	to.holds("rows", from.export("rows"))
}
