package gacha

import (
	"maps"
	"math"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/loops"
)

// sampleSize is the number of pulls for which a banner's average prizes are given, as whole numbers.
const sampleSize = 1_000_000_000

// steps lists the banners, for the search for loops. Over many pulls luck evens out, so a banner counts with its
// average prizes.
func (g *Gacha) steps(m worldd.Manifest) (steps []loops.Step) {
	all := g.banners.In(m)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		steps = append(steps, loops.Step{
			Text:  "pull from the banner " + name,
			Costs: all[name].Costs,
			Gives: all[name].averagePrizes(),
			Per:   sampleSize,
		})
	}
	return steps
}

// averagePrizes returns the items that sampleSize pulls give on average. It errs on the low side, so that rounding
// never makes a banner that breaks even look profitable.
func (b Banner) averagePrizes() goods.Amounts {
	const roundingMargin = 1 - 1e-12
	var rareWeight, commonWeight float64
	for _, prize := range b.Prizes {
		if prize.Rare {
			rareWeight += float64(prize.Weight)
		} else {
			commonWeight += float64(prize.Weight)
		}
	}
	rareShare := b.shareOfRares(rareWeight / (rareWeight + commonWeight))

	average := goods.Amounts{}
	for _, prize := range b.Prizes {
		share := rareShare / rareWeight
		if !prize.Rare {
			share = (1 - rareShare) / commonWeight
		}
		quantity := share * float64(prize.Weight) * float64(max(prize.Quantity, 1))
		average[prize.Kind] += int64(quantity * sampleSize * roundingMargin)
	}
	return average
}

// shareOfRares returns the share of many pulls that are rare, if a pull has the given chance before pity.
func (b Banner) shareOfRares(chance float64) float64 {
	if b.Pity == 0 {
		return chance
	}
	// A run of pulls ends with its one rare prize. Its mean length is (1 - (1-chance)^Pity) / chance.
	return min(chance/-math.Expm1(float64(b.Pity)*math.Log1p(-chance)), 1)
}
