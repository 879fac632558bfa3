// Command bench measures the real worldd binary, alternating with its peers PostgreSQL and Redis.
// It prints the results as Markdown tables. See docs/benchmarks.md.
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

// bench is one run of the program: its flags, and what the benchmarks share.
type bench struct {
	ctx      context.Context
	binaries harness.Binaries
	dir      string // the temporary directory, which holds the binaries and all data
	dirs     int    // how many paths newDir has returned

	// The flags, which main describes.
	runs                    int
	duration, peerDuration  time.Duration
	only, profiles, against string
	sleepers, ledgerRows    int
	tableRows, keysADay     int
	watchers, players       int
}

type benchmark struct {
	name string
	run  func(*bench) error
}

var benchmarks = []benchmark{
	{"economy", (*bench).economy},
	{"tables", (*bench).tables},
	{"boards", (*bench).kitBoards},
	{"leaderboard", (*bench).leaderboard},
	{"market", (*bench).market},
	{"scripts", (*bench).scripts},
	{"views", (*bench).views},
	{"keys", (*bench).keys},
	{"recovery", (*bench).recovery},
	{"cluster", (*bench).cluster},
	{"failover", (*bench).failover},
	{"hibernate", (*bench).hibernate},
	{"sink", (*bench).sink},
	{"scale", (*bench).scale},
	{"field", (*bench).field},
	{"wander", (*bench).wander},
	{"crowd", (*bench).crowd},
	{"idle", (*bench).idle},
	{"game", (*bench).game},
	{"frames", (*bench).frames},
	{"launch", (*bench).launch},
	{"restart", (*bench).playersReturn},
	{"deploy", (*bench).deploy},
	{"sockets", (*bench).sockets},
	{"coder", (*bench).coder},
	{"step", (*bench).step},
	{"grid", (*bench).grid},
	{"instance", (*bench).instance},
	{"soak", (*bench).soak},
}

func main() {
	b := &bench{}
	name := flag.String("bench", "", "the benchmark to run (default: all)")
	flag.IntVar(&b.runs, "runs", 3, "runs of each workload; the median is reported")
	flag.DurationVar(&b.duration, "duration", 30*time.Second, "length of one run of worldd")
	flag.DurationVar(&b.peerDuration, "peer-duration", 6*time.Second,
		"length of one run of a peer; 0 leaves the peers out")
	flag.StringVar(&b.only, "only", "", "run only the rows whose first cell has this text")
	flag.StringVar(&b.profiles, "profiles", "",
		"a `directory` for the CPU profiles of each last run, which slow it a little")
	flag.StringVar(&b.against, "against", "",
		"a `directory` with another release's binaries, which economy then compares with in place of the peers")
	flag.IntVar(&b.sleepers, "sleepers", 1_000_000, "accounts that the hibernate benchmark makes")
	flag.IntVar(&b.ledgerRows, "ledger-rows", 10_000_000,
		"rows that the sink benchmark adds before its last run; a multiple of 2,000")
	flag.IntVar(&b.tableRows, "table-rows", 1_000_000, "rows that the sink benchmark puts into a table")
	flag.IntVar(&b.keysADay, "keys-a-day", 144_000, "keys that the keys benchmark uses in each day of its clock")
	flag.IntVar(&b.watchers, "watchers", 2000, "players in the views benchmark; a quarter of them watch the roster")
	flag.IntVar(&b.players, "players", 1000, "players in the deploy benchmark")
	flag.Parse()
	if err := b.run(*name); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run builds the binaries, and runs the named benchmark, or all of them if the name is empty.
func (b *bench) run(name string) (err error) {
	chosen := slices.DeleteFunc(slices.Clone(benchmarks), func(m benchmark) bool {
		return name != "" && m.name != name
	})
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
	fmt.Printf("%d cores, %s, %s/%s. An overwrite and sync of 4 KiB takes %s.\n",
		runtime.NumCPU(), runtime.Version(), runtime.GOOS, runtime.GOARCH, millis(sync))
	for _, m := range chosen {
		fmt.Printf("\n## %s\n\n", m.name)
		if err := m.run(b); err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
	}
	return nil
}

// wants reports whether the -only flag selects the row with this name.
func (b *bench) wants(name any) bool { return strings.Contains(fmt.Sprint(name), b.only) }

// newDir returns an unused path in the temporary directory, without creating it.
func (b *bench) newDir() string {
	b.dirs++
	return filepath.Join(b.dir, fmt.Sprint("data", b.dirs))
}

// syncTime returns the median time to overwrite and sync one page of a file at path.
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
	for i := range int64(rounds) {
		began := time.Now()
		if _, err := f.WriteAt([]byte(strings.Repeat("x", page)), i*page); err != nil {
			return 0, err
		}
		if err := f.Sync(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}
	return percentile(times, 50), nil
}

// ownCPU returns the CPU time that this process has used, which is the cost of generating the load.
func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for this process
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
