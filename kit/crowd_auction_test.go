package kit_test

import (
	"math"

	"github.com/worlddb/worldd/kit/auction"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/worlddtest"
)

// Only the listings in gold have a fee. So any pearls that a settlement burns show that a listing's terms have changed.
var _ = joinCrowd(func(*rig) crowdPart {
	return crowdPart{
		name: "auction",
		settings: []string{
			"[game.auction]\ncurrency = 'pearls'\nfee_percent = 0",
			"[game.auction]\ncurrency = 'pearls'\nfee_percent = 0\nraise_percent = 50\nmax_listings = 2",
			"[game.auction]\ncurrency = 'gold'\nfee_percent = 50\nlast_seconds = 4000",
		},
		act:     useAuction,
		explain: explainAuctions,
	}
})

func useAuction(c *crowd, p *Player) {
	hostile := []goods.Number{0, -1, math.MinInt64, math.MaxInt64}[c.rng.IntN(4)]
	listing := auction.Listing{ID: hostile}
	found, err := worlddtest.Ask(p, c.auction.Search, auction.Search{})
	if c.note(c.auction.Search, err) && len(found.Listings) > 0 {
		listing = found.Listings[c.rng.IntN(len(found.Listings))]
	}
	switch c.rng.IntN(8) {
	case 0:
		try(c, p, c.auction.Bid, auction.Bid{ID: listing.ID, Amount: hostile})
		try(c, p, c.auction.Browse, auction.Query{Before: hostile, Own: c.rng.IntN(2) == 0})
	case 1, 2, 3:
		for _, lot := range c.somePick(p).Items {
			price := goods.Number(1 + c.rng.IntN(50))
			buyout := []goods.Number{0, price, 2 * price, hostile}[c.rng.IntN(4)]
			sale := auction.Sale{Lot: lot, Price: price, Buyout: buyout, Hours: c.rng.IntN(50)}
			ref, isListed := try(c, p, c.auction.Sell, sale)
			if isListed && c.rng.IntN(2) == 0 {
				try(c, c.anyone(), c.auction.Bid, auction.Bid{ID: ref.ID, Amount: price})
			} else if isListed && c.rng.IntN(2) == 0 {
				try(c, p, c.auction.Cancel, ref)
			}
		}
	case 4:
		for _, seller := range c.players {
			try(c, seller, c.auction.Cancel, auction.Ref{ID: listing.ID})
		}
	default:
		try(c, p, c.auction.Bid, auction.Bid{ID: listing.ID, Amount: listing.Least + goods.Number(c.rng.IntN(10))})
	}
}

func explainAuctions(c *crowd, tx *Tx) (claims []claim) {
	for row := range c.auction.Listings.ByKey().All(tx) {
		e := row.Value
		hasBidder := e.Bid > 0 && tx.Exists(e.Bidder)
		if !tx.Exists(e.Seller) || tx.IsFrozen(e.Seller) || hasBidder && tx.IsFrozen(e.Bidder) {
			c.t.Errorf("the seller of %+v is deleted, or a party is frozen", e)
		}
		escrow := auction.House + "/listing." + e.ID.String()
		lot := claim{holder: escrow, goods: goods.Amounts{e.Kind: int64(e.Quantity)}}
		if e.Bid == 0 {
			lot.owners = []string{e.Seller}
		}
		bid := claim{holder: escrow, goods: goods.Amounts{e.Currency: int64(e.Bid)}, owners: []string{e.Seller}}
		// A deleted bidder's bid stands. Either that bid or the lot will be destroyed.
		lot.isForfeit = e.Bid > 0 && !hasBidder
		bid.isForfeit = lot.isForfeit
		claims = append(claims, lot, bid)
	}
	return claims
}
