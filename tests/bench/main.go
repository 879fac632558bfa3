// Command bench measures the real binary, and its peers in turn with it. See docs/benchmarks.md.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/system/disk"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// bench is one run of the program.
type bench struct {
	ctx                     context.Context
	binaries                harness.Binaries
	dir                     string
	runs                    int
	duration, peerDuration  time.Duration
	only, profiles, against string
	sleepers, ledgerRows    int
	dirs                    int
}

type benchmark struct {
	name string
	run  func(*bench) error
}

var benchmarks = []benchmark{
	{"economy", (*bench).economy}, {"recovery", (*bench).recovery}, {"cluster", (*bench).cluster}, {"failover", (*bench).failover},
	{"hibernate", (*bench).hibernate}, {"sink", (*bench).sink}, {"scale", (*bench).scale},
	{"field", (*bench).field}, {"wander", (*bench).wander}, {"crowd", (*bench).crowd}, {"idle", (*bench).idle}, {"game", (*bench).game}, {"frames", (*bench).frames},
	{"launch", (*bench).launch}, {"restart", (*bench).stampede}, {"sockets", (*bench).sockets}, {"coder", (*bench).coder},
	{"step", (*bench).step}, {"grid", (*bench).grid}, {"instance", (*bench).instance}, {"soak", (*bench).soak},
}

func main() {
	b := &bench{}
	name := flag.String("bench", "", "the benchmark to run (default: all)")
	flag.IntVar(&b.runs, "runs", 3, "runs of each workload; the median is reported")
	flag.DurationVar(&b.duration, "duration", 30*time.Second, "length of one run of worldd")
	flag.DurationVar(&b.peerDuration, "peer-duration", 6*time.Second, "length of one run of a peer; 0 leaves the peers out")
	flag.StringVar(&b.only, "only", "", "run only the rows whose first cell has this text")
	flag.StringVar(&b.profiles, "profiles", "", "a `directory` for the CPU profiles of each last run, which slow it a little")
	flag.StringVar(&b.against, "against", "", "a `directory` with another release's binaries, which economy then compares with in place of the peers")
	flag.IntVar(&b.sleepers, "sleepers", 1_000_000, "accounts that the hibernate benchmark makes")
	flag.IntVar(&b.ledgerRows, "ledger-rows", 10_000_000, "rows that the sink benchmark adds before its last run; a multiple of 2,000")
	flag.Parse()
	if err := b.run(*name); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(name string) (err error) {
	chosen := slices.DeleteFunc(slices.Clone(benchmarks), func(m benchmark) bool { return name != "" && m.name != name })
	if len(chosen) == 0 {
		return fmt.Errorf("there is no benchmark %q; docs/benchmarks.md lists them", name)
	}
	var stop func()
	b.ctx, stop = cli.UntilSignal(context.Background())
	defer stop()
	// /var/tmp is on a disk, where /tmp is often memory.
	b.dir, err = os.MkdirTemp(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"), "worldd-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.binaries, err = harness.Build(b.dir)
	if err != nil {
		return err
	}
	sync, err := syncTime(filepath.Join(b.dir, "probe"))
	if err != nil {
		return err
	}
	fmt.Printf("%d cores, %s, %s/%s. An overwrite and sync of 4 KiB takes %s.\n", runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH, millis(sync))
	for _, m := range chosen {
		fmt.Printf("\n## %s\n\n", m.name)
		if err := m.run(b); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	return nil
}

// wants reports whether -only leaves a row in.
func (b *bench) wants(name any) bool { return strings.Contains(fmt.Sprint(name), b.only) }

func (b *bench) newDir() string {
	b.dirs++
	return filepath.Join(b.dir, fmt.Sprint("data", b.dirs))
}

func syncTime(path string) (time.Duration, error) {
	const rounds, page = 500, 4096
	if err := disk.WriteFile(disk.OS{}, path, make([]byte, rounds*page)); err != nil {
		return 0, err
	}
	f, err := disk.OS{}.OpenWrite(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	var times []time.Duration
	for i := int64(0); i < rounds && err == nil; i++ {
		began := time.Now()
		_, err = f.WriteAt([]byte(strings.Repeat("x", page)), i*page)
		if err == nil {
			err = f.Sync()
		}
		times = append(times, time.Since(began))
	}
	return percentile(times, 50), err
}

func percentile[T cmp.Ordered](values []T, p int) T {
	slices.Sort(values)
	return values[min(len(values)*p/100, len(values)-1)]
}

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func header(cells ...any) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// note tells of progress, apart from the results.
func note(format string, args ...any) { fmt.Fprintf(os.Stderr, "  "+format+"\n", args...) }

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
