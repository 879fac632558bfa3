package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/golden"
	"github.com/worlddb/worldd/internal/testing/simdisk"
	"github.com/worlddb/worldd/internal/testing/torture"
)

var (
	small   = Options{SegmentBytes: 2048}
	twinned = Options{SegmentBytes: 2048, TwinDir: "/twins"}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func entry(index, term uint64) Entry {
	return Entry{
		Index: index,
		Term:  term,
		Type:  uint8(index % 3),
		Data:  bytes.Repeat(fmt.Appendf(nil, "<%d/%d>", index, term), int(1+index%7)),
	}
}

func reopen(t testing.TB, d disk.FS, opts Options) *Journal {
	t.Helper()
	j, err := Open(d, "/j", opts)
	must(t, err)
	must(t, j.StartWriting())
	t.Cleanup(func() { _ = j.Close() })
	return j
}

func filled(t testing.TB, opts Options, n int) (*simdisk.Disk, *Journal) {
	t.Helper()
	d := simdisk.New()
	must(t, Create(d, "/j", 1, nil, opts))
	j := reopen(t, d, opts)
	add(t, j, n, 1)
	return d, j
}

func add(t testing.TB, j *Journal, n int, term uint64) {
	t.Helper()
	for range n {
		_, last := j.Bounds()
		must(t, j.Append([]Entry{entry(last+1, term)}))
	}
}

// terms reads the whole journal, checks each entry's content, and returns their terms.
func terms(j *Journal) (got []uint64, err error) {
	r := j.NewReader()
	defer r.Close()
	for index, _ := j.Bounds(); ; index++ {
		e, err := r.Read(index)
		if errors.Is(err, io.EOF) {
			return got, nil
		}
		if err != nil {
			return got, err
		}
		if want := entry(index, e.Term); e.Index != index || e.Type != want.Type || !bytes.Equal(e.Data, want.Data) {
			return got, fmt.Errorf("entry %d reads as %+v", index, e)
		}
		got = append(got, e.Term)
	}
}

func wantCount(t *testing.T, j *Journal, n int) {
	t.Helper()
	if got, err := terms(j); err != nil || len(got) != n {
		t.Fatalf("read %d entries, want %d: %v", len(got), n, err)
	}
}

func patch(t testing.TB, d disk.FS, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := disk.ReadFile(d, path)
	must(t, err)
	must(t, disk.Replace(d, path, change(data)))
}

func TestPowerLossAtEveryStepKeepsWhatWasAcknowledged(t *testing.T) {
	for _, seed := range torture.Seeds(2, 40) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			type image struct {
				disk  *simdisk.Disk
				acked []uint64
			}
			var mu sync.Mutex
			var images []image
			var acked []uint64
			setAcked := func(a []uint64) {
				mu.Lock()
				acked = a[:len(a):len(a)]
				mu.Unlock()
			}
			opts := []Options{small, twinned}[seed%2]
			d, j := filled(t, opts, 0)
			loss := rand.New(rand.NewPCG(seed, 1))
			d.SetHook(func(_, _ string) error {
				mu.Lock()
				defer mu.Unlock()
				images = append(images, image{d.Crash(loss), acked}, image{d.Crash(nil), acked})
				return nil
			})
			rng := rand.New(rand.NewPCG(seed, 2))
			term := uint64(1)
			for range 60 {
				switch rng.IntN(12) {
				case 0:
					term++
					setAcked(acked[:rng.IntN(len(acked)+1)])
					must(t, j.Cut(uint64(len(acked)+1)))
				case 1:
					must(t, j.Close())
					j = reopen(t, d, opts)
				default:
					next := acked
					var batch []Entry
					for range 1 + rng.IntN(4) {
						next = append(next, term)
						batch = append(batch, entry(uint64(len(next)), term))
					}
					must(t, j.Append(batch))
					setAcked(next)
				}
			}
			must(t, j.Close())
			for i, im := range images {
				j := reopen(t, im.disk, opts)
				got, err := terms(j)
				if err != nil || len(got) < len(im.acked) || fmt.Sprint(got[:len(im.acked)]) != fmt.Sprint(im.acked) {
					t.Fatalf("step %d: read terms %v (%v), acknowledged %v", i, got, err, im.acked)
				}
				add(t, j, 2, 99)
				again := reopen(t, im.disk.Crash(nil), opts)
				wantCount(t, again, len(got)+2)
				must(t, errors.Join(again.Verify(func(int64) {}).All()...))
				must(t, errors.Join(j.Close(), again.Close()))
			}
		})
	}
}

func TestHoleInUnsyncedTailIsCutAndLaterWritesSurvive(t *testing.T) {
	d, j := filled(t, Options{}, 5)
	var image *simdisk.Disk
	d.SetHook(func(op, _ string) error {
		if op == "sync" && image == nil {
			image = d.Crash(nil)
		}
		return nil
	})
	must(t, j.Append([]Entry{entry(6, 1), entry(7, 1), entry(8, 1)}))
	must(t, j.Close())
	// Entries 6 and 8 reached the disk and 7 did not. No mark followed.
	written, err := disk.ReadFile(d, j.newest().path)
	must(t, err)
	clear(written[bytes.LastIndex(written, []byte("<8/1>"))+5:])
	clear(written[bytes.Index(written, []byte("<7/1>"))-recordHeaderBytes:][:recordHeaderBytes+5])
	must(t, disk.Replace(image, j.newest().path, written))

	j = reopen(t, image, Options{})
	wantCount(t, j, 6)
	if j.TornBytes() == 0 {
		t.Error("the torn tail is not reported")
	}
	add(t, j, 1, 2) // as long as the lost entry 7, so the stale entry 8 would line up behind it
	got, err := terms(reopen(t, image.Crash(nil), Options{}))
	if err != nil || fmt.Sprint(got) != "[1 1 1 1 1 1 2]" {
		t.Fatalf("terms %v, %v", got, err)
	}
}

func TestEveryFlippedBitIsNamedOrHarmless(t *testing.T) {
	d, j := filled(t, Options{SegmentBytes: 512}, 14)
	must(t, j.Close())
	for _, seg := range j.segments {
		for off := range seg.end {
			image := d.Crash(nil)
			patch(t, image, seg.path, func(b []byte) []byte {
				b[off] ^= 1 << (off % 8)
				return b
			})
			damaged, err := Open(image, "/j", Options{})
			if err == nil {
				if got, err := terms(damaged); err == nil && len(got) != 14 {
					t.Fatalf("%s byte %d: silently read %d of 14 entries", seg.path, off, len(got))
				}
				err = errors.Join(damaged.Verify(func(int64) {}).All()...)
			}
			if !disk.IsDamage(err) || !strings.Contains(err.Error(), seg.path) {
				t.Fatalf("%s byte %d: %v", seg.path, off, err)
			}
		}
	}
}

func TestMarkVouchesForTheLastAppendAndStoresTheWatermark(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, j := filled(t, Options{}, 3)
		time.Sleep(3 * markDelay)
		j.SetCommitted(3)
		time.Sleep(3 * markDelay)
		image := d.Crash(nil)
		if got, err := Open(image, "/j", Options{}); err != nil || got.Committed() != 3 {
			t.Fatalf("the watermark is not 3: %v", err)
		}
		patch(t, image, j.newest().path, func(b []byte) []byte {
			b[bytes.Index(b, []byte("<3/1>"))]++
			return b
		})
		damaged, err := Open(image, "/j", Options{})
		must(t, err)
		if _, err := terms(damaged); !disk.IsDamage(err) || !strings.Contains(err.Error(), "entry 3") {
			t.Fatalf("damage to the last entry gave %v", err)
		}
	})
}

func TestLostOrShortenedFileIsNamed(t *testing.T) {
	d, j := filled(t, small, 200)
	must(t, j.Close())
	for _, seg := range j.segments[1:] {
		for name, harm := range map[string]func(disk.FS){
			"removed":   func(d disk.FS) { must(t, d.Remove(seg.path)) },
			"shortened": func(d disk.FS) { patch(t, d, seg.path, func(b []byte) []byte { return b[:headerBytes] }) },
			"zeroed": func(d disk.FS) {
				patch(t, d, seg.path, func(b []byte) []byte {
					clear(b[headerBytes:])
					return b
				})
			},
		} {
			image := d.Crash(nil)
			harm(image)
			damaged, err := Open(image, "/j", small)
			if err == nil {
				_, err = terms(damaged)
			}
			if !disk.IsDamage(err) || !strings.Contains(err.Error(), seg.path) {
				t.Errorf("%s %s: %v", seg.path, name, err)
			}
		}
	}
}

func TestFailedWriteOrSyncEndsAllWriting(t *testing.T) {
	for _, failing := range []string{"write", "sync"} {
		var failures []error
		opts := Options{OnFailure: func(err error) { failures = append(failures, err) }}
		d, j := filled(t, opts, 3)
		d.SetHook(func(op, _ string) error {
			if op == failing {
				return syscall.ENOSPC
			}
			return nil
		})
		first := j.Append([]Entry{entry(4, 1)})
		d.SetHook(nil)
		second := j.Append([]Entry{entry(4, 1)})
		must(t, j.Close())
		if !errors.Is(first, syscall.ENOSPC) || !errors.Is(second, syscall.ENOSPC) || len(failures) != 1 {
			t.Fatalf("%s: appends gave %v and %v; failures %v", failing, first, second, failures)
		}
		// The restart may find entry 4 in the page cache. Whatever it builds on must then be durable.
		j = reopen(t, d, Options{})
		add(t, j, 1, 2)
		_, last := j.Bounds()
		wantCount(t, reopen(t, d.Crash(nil), Options{}), int(last))
	}
}

func TestADiskThatWasFullDoesNotFailALaterAppend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, j := filled(t, small, 1)
		d.SetHook(func(op, path string) error {
			if op == "write" && strings.HasSuffix(path, spareFile) {
				return syscall.ENOSPC
			}
			return nil
		})
		count := 1
		for ; j.spare == nil; count++ {
			add(t, j, 1, 1)
		}
		synctest.Wait()
		if j.spare.err == nil {
			t.Fatal("the spare has not met the full disk")
		}
		d.SetHook(nil)
		add(t, j, 100, 1)
		must(t, j.Close())
		wantCount(t, reopen(t, d.Crash(nil), small), count+100)
	})
}

func TestCommittedEntriesCannotBeCut(t *testing.T) {
	_, j := filled(t, small, 5)
	j.SetCommitted(3)
	if err := j.Cut(3); err == nil {
		t.Fatal("cut a committed entry")
	}
	wantCount(t, j, 5)
}

func TestReadsInAnyOrder(t *testing.T) {
	d, j := filled(t, Options{SegmentBytes: 256 << 10}, 9000)
	rng := rand.New(rand.NewPCG(1, 1))
	for _, j := range []*Journal{j, reopen(t, d.Crash(nil), Options{})} {
		r := j.NewReader()
		for range 300 {
			index := 1 + rng.Uint64N(9000)
			if e, err := r.Read(index); err != nil || !bytes.Equal(e.Data, entry(index, 1).Data) {
				t.Fatalf("entry %d: %q, %v", index, e.Data, err)
			}
		}
		r.Close()
	}
}

func TestPruneKeepsTheEntriesFromAnIndexOn(t *testing.T) {
	d, j := filled(t, twinned, 300)
	first := func() uint64 {
		first, _ := j.Bounds()
		return first
	}
	must(t, j.Prune(100))
	if first() == 1 || first() > 100 {
		t.Fatalf("first is %d after pruning up to 100", first())
	}
	if _, err := j.NewReader().Read(1); !errors.Is(err, ErrPruned) {
		t.Fatalf("a pruned entry gave %v", err)
	}
	wantCount(t, reopen(t, d.Crash(nil), twinned), int(301-first()))
	must(t, j.Roll())
	must(t, j.Prune(301))
	if numbers, _ := j.listSegments(); first() != 301 || len(numbers) != 2 {
		t.Fatalf("more than one segment and its twin stay: first %d, segments %v", first(), numbers)
	}
}

func goldenJournal(t testing.TB) (*simdisk.Disk, string) {
	opts := Options{
		SegmentBytes: 512,
		now:          func() time.Time { return time.Unix(1_800_000_000, 0) },
		random:       rand.NewChaCha8([32]byte{}),
	}
	d, j := filled(t, opts, 0)
	must(t, j.Append([]Entry{entry(1, 1), entry(2, 1)}))
	j.SetCommitted(2)
	must(t, j.Close())
	return d, j.newest().path
}

func TestFormatIsPinned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, path := goldenJournal(t)
		for name, path := range map[string]string{"segment2.golden": path, "HEAD2.golden": "/j/HEAD"} {
			data, err := disk.ReadFile(d, path)
			must(t, err)
			golden.Check(t, name, data)
		}
		patch(t, d, path, func(b []byte) []byte {
			b[8]++
			le.PutUint32(b[68:], disk.Checksum(0, b[:68]))
			return b
		})
		if _, err := Open(d, "/j", small); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Fatalf("a newer format gave %v", err)
		}
	})
}

func TestFormat1Opens(t *testing.T) {
	d, path := goldenJournal(t)
	for name, path := range map[string]string{"segment.golden": path, "HEAD.golden": "/j/HEAD"} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		must(t, disk.Replace(d, path, data))
	}
	j := reopen(t, d, twinned)
	wantCount(t, j, 2)
	if found, err := j.Scrub(0, nil); err != nil || len(found.All()) > 0 || j.Committed() != 2 {
		t.Fatalf("%v, %v", found, err)
	}
	must(t, d.Remove(path))
	wantCount(t, j, 2) // from the twin that the scrub has made
}

func FuzzSegment(f *testing.F) {
	d, path := goldenJournal(f)
	data, err := disk.ReadFile(d, path)
	must(f, err)
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		image := d.Crash(nil)
		must(t, disk.Replace(image, path, data))
		if j, err := Open(image, "/j", small); err == nil {
			if got, err := terms(j); !disk.IsDamage(err) && (err != nil || len(got) != 2) {
				t.Fatalf("read %d of 2 entries: %v", len(got), err)
			}
		}
	})
}
