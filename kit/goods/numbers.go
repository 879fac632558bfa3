package goods

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/worlddb/worldd"
)

// Number is a 64-bit id or amount. It is a string in JSON, as every 64-bit number of the API is.
type Number int64

// MarshalJSON encodes the number as a JSON string.
func (n Number) MarshalJSON() ([]byte, error) { return worldd.Entity(n).MarshalJSON() }

// UnmarshalJSON decodes a JSON string or number.
func (n *Number) UnmarshalJSON(text []byte) error {
	if (*worldd.Entity)(n).UnmarshalJSON(text) != nil {
		return fmt.Errorf("%.40s is no whole number of 64 bits", text)
	}
	return nil
}

// String returns the number in decimal.
func (n Number) String() string { return strconv.FormatInt(int64(n), 10) }

// Percent is a percentage from 0 to 100. A greater value counts as 100.
type Percent uint8

// Of returns that percentage of an amount, which must not be negative. It rounds up, so that nobody can avoid a fee by
// splitting a payment. It never overflows.
func (p Percent) Of(amount int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(min(p, 100)))
	share, rest := bits.Div64(high, low, 100)
	return int64(share + min(rest, 1))
}

// Times returns amount * count. It refuses a count under 1, and a product that overflows an int64, as "bad_quantity".
func Times(amount, count int64) (int64, error) {
	if count < 1 {
		return 0, worldd.Refuse("bad_quantity", "choose at least 1")
	}
	if amount > math.MaxInt64/count {
		return 0, worldd.Refuse("bad_quantity", "%d is too many", count)
	}
	return amount * count, nil
}
