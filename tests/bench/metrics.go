package main

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/worlddb/worldd/internal/testing/harness"
)

// scrape is a server's metrics, by name and labels.
type scrape map[string]float64

// fetch gets a path from a server with the admin's token, and calls read with the response.
func fetch(s *harness.Server, path string, read func(*http.Response) error) error {
	req, _ := http.NewRequest("GET", s.URL()+path, nil)
	req.Header.Set("Authorization", "Bearer "+harness.Token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return read(resp)
}

// takeScrape reads the server's /metrics.
func takeScrape(s *harness.Server) (scrape, error) {
	all := scrape{}
	return all, fetch(s, "/metrics", func(resp *http.Response) error {
		lines := bufio.NewScanner(resp.Body)
		for lines.Scan() {
			line := lines.Text()
			if at := strings.LastIndexByte(line, ' '); at > 0 {
				all[line[:at]], _ = strconv.ParseFloat(line[at+1:], 64)
			}
		}
		return lines.Err()
	})
}

// quantile returns the q-quantile of what a histogram has gained since an earlier scrape. It interpolates within the
// bucket, and returns at most 10 seconds.
func (s scrape) quantile(since scrape, name string, q float64) time.Duration {
	counts := map[float64]float64{}
	for key, value := range s {
		if bound, isBucket := strings.CutPrefix(key, name+`_bucket{le="`); isBucket {
			upper, _ := strconv.ParseFloat(strings.TrimSuffix(bound, `"}`), 64)
			counts[upper] = value - since[key]
		}
	}

	wanted := q * counts[math.Inf(1)]
	var lower, below float64 // the previous bucket's bound and count
	for _, upper := range slices.Sorted(maps.Keys(counts)) {
		if counts[upper] >= wanted && wanted > 0 {
			seconds := lower + (upper-lower)*(wanted-below)/(counts[upper]-below)
			return time.Duration(1e9 * min(seconds, 10))
		}
		lower = upper
		below = counts[upper]
	}
	return 0
}

// memory returns a field of the server's /proc status, such as VmRSS, in bytes. It returns 0 on a system without
// /proc.
func memory(s *harness.Server, name string) int64 { return memoryOf(s.Process.Process.Pid, name) }

// memoryOf is like memory, for any process.
func memoryOf(pid int, name string) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(name + `:\s+(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kB, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kB * 1024
}

// peakResident formats the server's peak resident memory.
func peakResident(s *harness.Server) string {
	if bytes := memory(s, "VmHWM"); bytes > 0 {
		return fmt.Sprintf("%d MB", bytes/1e6)
	}
	return "not measured"
}

// longestPause formats an upper bound on the checkpoint pauses: that of the lowest histogram bucket that holds them
// all.
func longestPause(s *harness.Server) string {
	resp, err := http.Get(s.URL() + "/metrics")
	if err != nil {
		return "not measured"
	}
	defer resp.Body.Close()
	text, _ := io.ReadAll(resp.Body)
	pattern := regexp.MustCompile(`worldd_checkpoint_pause_seconds_bucket{le="(.*)"} (\d+)`)
	buckets := pattern.FindAllStringSubmatch(string(text), -1)
	for _, bucket := range buckets {
		if count := buckets[len(buckets)-1][2]; bucket[2] == count {
			seconds, _ := strconv.ParseFloat(bucket[1], 64)
			return fmt.Sprintf("under %.0f µs in %s", seconds*1e6, count)
		}
	}
	return "not measured"
}
