package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is the value of a duration flag. Besides Go's units it accepts whole days, as in "30d".
type Duration time.Duration

// Set implements pflag.Value.
func (d *Duration) Set(text string) error {
	parsed, err := time.ParseDuration(text)
	if digits, inDays := strings.CutSuffix(text, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(digits, 10, 16)
		parsed = time.Duration(days) * day
	}
	if err != nil || parsed < 0 {
		return errors.New("give a duration, such as 90s, 5m, 12h or 30d")
	}
	*d = Duration(parsed)
	return nil
}

// String implements pflag.Value.
func (d Duration) String() string {
	if days := time.Duration(d) / day; days > 0 && time.Duration(d)%day == 0 {
		return fmt.Sprintf("%dd", days)
	}
	return time.Duration(d).String()
}

// Type implements pflag.Value.
func (Duration) Type() string { return "duration" }

// Size is a number of bytes that is parsed and printed with a unit, as in "500MB" or "16GiB".
type Size int64

var sizeUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
}

// Set implements pflag.Value.
func (s *Size) Set(text string) error {
	unit := strings.TrimLeft(text, "0123456789.")
	n, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	scale, known := sizeUnits[strings.ToLower(strings.TrimSpace(unit))]
	if err != nil || !known || n*scale >= math.MaxInt64 {
		return errors.New("give a size, such as 500MB or 16GiB")
	}
	*s = Size(n * scale)
	return nil
}

// String formats the size in binary units, with at most one decimal.
func (s Size) String() string {
	n := float64(s)
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for n >= 1024 && len(units) > 1 {
		n /= 1024
		units = units[1:]
	}
	return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64) + units[0]
}

// Type implements pflag.Value.
func (Size) Type() string { return "size" }
