package journal

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestEveryFlippedBitIsRepairedFromTheOtherCopy(t *testing.T) {
	opts := Options{SegmentBytes: 512, TwinDir: "/twins"}
	d, j := filled(t, opts, 9)
	must(t, j.Close())
	paths := map[string]int64{"/j/HEAD": 60}
	for _, seg := range j.segments {
		paths[seg.path] = seg.end
		paths[seg.twinPath] = seg.end
	}
	for path, end := range paths {
		for off := range end {
			image := d.Crash(nil)
			patch(t, image, path, func(b []byte) []byte {
				b[off] ^= 1 << (off % 8)
				return b
			})
			damaged, err := Open(image, "/j", opts)
			must(t, err)
			if found := damaged.Verify(func(int64) {}); len(found.Lost) > 0 ||
				!strings.Contains(fmt.Sprint(found.Repaired), path) {
				t.Fatalf("%s byte %d: %+v", path, off, found)
			}
			must(t, damaged.StartWriting())
			wantCount(t, damaged, 9)
			_, err = damaged.Scrub(0, nil)
			must(t, errors.Join(err, damaged.Close()))
			repaired, err := Open(image, "/j", opts)
			must(t, err)
			if found := repaired.Verify(func(int64) {}); len(found.All()) > 0 {
				t.Fatalf("%s byte %d, after a scrub: %+v", path, off, found)
			}
		}
	}
}

func TestCopiesThatAreDamagedInDifferentRecordsRepairEachOther(t *testing.T) {
	d, j := filled(t, twinned, 5)
	seg := j.newest()
	must(t, j.Roll())
	patch(t, d, seg.path, func(b []byte) []byte {
		b[bytes.Index(b, []byte("<2/1>"))]++
		return b
	})
	patch(t, d, seg.twinPath, func(b []byte) []byte {
		b[bytes.Index(b, []byte("<4/1>"))]++
		return b
	})
	if found, err := j.Scrub(0, nil); err != nil || len(found.Lost) > 0 || len(found.Repaired) == 0 {
		t.Fatalf("%+v, %v", found, err)
	}
	if faults := j.checkCopies(seg, nil); faults != (copyErrors{}) {
		t.Fatalf("%+v", faults)
	}
}

func TestAppendWaitsForRoomThatPruningMakes(t *testing.T) {
	opts := twinned
	var j *Journal
	waits := 0
	opts.AwaitRoom = func() bool {
		waits++
		_, last := j.Bounds()
		return j.Prune(last) == nil && waits < 100
	}
	d, j := filled(t, opts, 100)
	d.SetCapacity(d.Used())
	add(t, j, 400, 1)
	first, _ := j.Bounds()
	if waits == 0 || first == 1 {
		t.Fatalf("after %d waits the journal begins at %d", waits, first)
	}
	image := d.Crash(nil)
	image.SetCapacity(0)
	again := reopen(t, image, twinned)
	if _, last := again.Bounds(); last != 500 {
		t.Fatalf("the journal ends at %d", last)
	}
	_, err := terms(again)
	must(t, err)
}

func TestPruningUpToEachSpanTakesThatSpanAfterACut(t *testing.T) {
	d, j := filled(t, twinned, 60)
	must(t, j.Close())
	j = reopen(t, d, twinned)
	must(t, j.Cut(58))
	add(t, j, 60, 2)
	for spans := j.Spans(); len(spans) > 0; spans = spans[1:] {
		must(t, j.DropTwins(spans[0].Next))
		if left := j.Spans(); left[0].TwinBytes > 0 {
			t.Fatalf("%+v still has a twin", left[0])
		}
		must(t, j.Prune(spans[0].Next))
		if left := j.Spans(); !slices.Equal(left, spans[1:]) {
			t.Fatalf("pruning %+v left %+v", spans, left)
		}
	}
}
