package goods

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"github.com/worlddb/worldd"
)

// Number is an id or an amount. Its JSON is a string, as the API's is, and it also takes a number.
type Number int64

// MarshalJSON gives a string.
func (n Number) MarshalJSON() ([]byte, error) { return worldd.Entity(n).MarshalJSON() }

// UnmarshalJSON takes a string or a number.
func (n *Number) UnmarshalJSON(text []byte) error {
	if (*worldd.Entity)(n).UnmarshalJSON(text) != nil {
		return fmt.Errorf("%.40s is no whole number of 64 bits", text)
	}
	return nil
}

func (n Number) String() string { return strconv.FormatInt(int64(n), 10) }

// Percent is from 0 to 100.
type Percent uint8

// Of returns that share of an amount that is not negative, rounded up, so that no split avoids a fee. It never overflows.
func (p Percent) Of(amount int64) int64 {
	high, low := bits.Mul64(uint64(amount), uint64(min(p, 100)))
	share, rest := bits.Div64(high, low, 100)
	return int64(share + min(rest, 1))
}

// Times returns an amount so many times. It refuses a count under 1, and a product that 64 bits cannot hold, as "bad_quantity".
func Times(amount, count int64) (int64, error) {
	if count < 1 || amount > math.MaxInt64/count {
		return 0, worldd.Refuse("bad_quantity", "%d is too few, or too many", count)
	}
	return amount * count, nil
}
