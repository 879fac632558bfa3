package tests

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
	"github.com/worlddb/worldd/internal/testing/pgtest"
)

const (
	bidders = 3
	// auctioneer is the account that captured bids are paid to.
	auctioneer = "auctioneer"
	bidPause   = 50 * time.Millisecond
	longHold   = 24 * time.Hour
	bidsTable  = `
[tables.bids]
fields = {amount = "int", paid = "int"}
indexes = {top = ["-amount"]}
`
)

// auction is a load of holds, rows and dated keys. Each bid is a hold and a row, which one transaction makes.
type auction struct {
	t       *testing.T
	client  *client.Client
	bidders []*bidderModel
}

// bidderModel is an account with one caller, and what the answers to that caller add up to.
type bidderModel struct {
	*auction
	account string
	rng     *rand.Rand
	count   int // of the names made so far

	minted, paid int64
	lapsed       int            // bids that were left to expire
	standing     string         // the bid whose hold stays live until the next round
	rows         map[string]bid // by the name of the hold
	committed    []committedTx
}

type bid struct {
	Amount int64 `json:"amount,string"`
	Paid   int64 `json:"paid,string"`
}

type committedTx struct {
	client.Tx
	seq uint64
}

func openAuction(t *testing.T, c *client.Client) *auction {
	a := &auction{t: t, client: c}
	ops := []client.Op{client.CreateAccount{Account: auctioneer}}
	for i := range uint64(bidders) {
		rng := rand.New(rand.NewPCG(i, 0))
		b := &bidderModel{auction: a, account: fmt.Sprint("bidder", i), rng: rng, rows: map[string]bid{}}
		a.bidders = append(a.bidders, b)
		ops = append(ops, client.CreateAccount{Account: b.account})
	}
	_, err := c.Do(t.Context(), client.Tx{Reason: "auction", Ops: ops})
	must(t, err)
	return a
}

// bid keeps the bidders at work until the function that it returns is called. Each plays at least one round.
func (a *auction) bid() (stop func()) {
	ctx, cancel := context.WithCancel(a.t.Context())
	var callers sync.WaitGroup
	for _, b := range a.bidders {
		callers.Go(func() {
			for done := false; !done; done = ctx.Err() != nil {
				if err := b.playRound(); err != nil {
					a.t.Errorf("%s has failed: %v", b.account, err)
					return
				}
			}
		})
	}
	stop = func() {
		cancel()
		callers.Wait()
	}
	a.t.Cleanup(stop)
	return stop
}

// playRound makes a bid that expires, one that is captured unless it expires first, and one that replaces the standing
// bid.
func (b *bidderModel) playRound() error {
	if _, err := b.place(time.Second); err != nil {
		return err
	}
	b.lapsed++

	contested, err := b.place(time.Second)
	if err != nil {
		return err
	}
	if err := b.win(contested); err != nil {
		return err
	}

	outbid := b.standing
	b.standing, err = b.place(longHold)
	if err != nil || outbid == "" {
		return err
	}
	delete(b.rows, outbid)
	return b.send(client.Release{Hold: outbid, From: b.account}, client.DeleteRow{Table: "bids", Key: outbid})
}

// place makes a bid, and returns the name of its hold, which is also the key of its row.
func (b *bidderModel) place(lifetime time.Duration) (string, error) {
	name := b.newName()
	amount := 1 + b.rng.Int64N(9)
	b.minted += amount
	b.rows[name] = bid{Amount: amount}
	return name, b.send(
		client.Mint{To: b.account, Currency: "gold", Amount: amount},
		client.Hold{Hold: name, From: b.account, Currency: "gold", Amount: amount, ExpiresIn: lifetime},
		client.PutRow{Table: "bids", Key: name, Owner: b.account, Value: b.rows[name]},
	)
}

// win captures some or all of a bid. A fault may delay that until the hold has expired.
func (b *bidderModel) win(name string) error {
	row := b.rows[name]
	row.Paid = 1 + b.rng.Int64N(row.Amount)
	err := b.send(
		client.UpdateRow{Table: "bids", Key: name, Add: map[string]int64{"paid": row.Paid}},
		client.Capture{Hold: name, From: b.account, To: auctioneer, Amount: &row.Paid},
	)
	if errors.Is(err, client.ErrUnknownHold) {
		b.lapsed++
		return nil
	}
	b.rows[name] = row
	b.paid += row.Paid
	return err
}

func (b *bidderModel) newName() string {
	b.count++
	return fmt.Sprintf("%s-%09d", b.account, b.count)
}

// keyDatedAgo returns a new key that is dated some days ago.
func (b *bidderModel) keyDatedAgo(days int) string {
	return fmt.Sprintf("dk1_%010d_%s", time.Now().AddDate(0, 0, -days).Unix(), b.newName())
}

// send runs ops under a key of any of the last 20 days, and remembers the transaction if it commits.
func (b *bidderModel) send(ops ...client.Op) error {
	time.Sleep(bidPause)
	tx := client.Tx{Key: b.keyDatedAgo(b.rng.IntN(20)), Reason: "bid", Ops: ops}
	receipt, err := b.client.Do(b.t.Context(), tx)
	if err == nil {
		b.committed = append(b.committed, committedTx{Tx: tx, seq: receipt.Seq})
	}
	return err
}

// audit waits until the short holds have expired, and compares the world and SQL with what the bidders were told. It
// returns how much gold they have minted.
func (a *auction) audit(db pgtest.DB) (minted int64) {
	var paid int64
	for _, b := range a.bidders {
		b.auditAccount()
		b.auditKeys()
		minted += b.minted
		paid += b.paid
	}
	account, err := a.client.Account(a.t.Context(), auctioneer)
	must(a.t, err)
	if account.Balances["gold"] != paid {
		a.t.Errorf("the auctioneer has %d gold, and the captures add up to %d", account.Balances["gold"], paid)
	}
	a.auditRows()
	awaitSQL(a.t, db, a.client)
	for _, b := range a.bidders {
		b.auditSQL(db)
	}
	return minted
}

func (b *bidderModel) auditAccount() {
	var account client.Account
	must(b.t, harness.Await("the holds to expire", func() bool {
		var err error
		account, err = b.client.Account(b.t.Context(), b.account)
		return err == nil && len(account.Containers) <= 1
	}))
	held := b.rows[b.standing].Amount
	spendable := b.minted - b.paid - held
	if account.Balances["gold"] != spendable || account.Containers["hold/"+b.standing].Balances["gold"] != held {
		b.t.Errorf("%s is %+v, and should have %d gold, and %d in %s", b.account, account, spendable, held, b.standing)
	}
}

// auditKeys sends about 20 of the transactions again, and one whose key is too old.
func (b *bidderModel) auditKeys() {
	for i := 0; i < len(b.committed); i += 1 + len(b.committed)/20 {
		first := b.committed[i]
		receipt, err := b.client.Do(b.t.Context(), first.Tx)
		if err != nil || !receipt.Replayed || receipt.Seq != first.seq {
			b.t.Errorf("%s was told seq %d, and now %+v, %v", first.Key, first.seq, receipt, err)
		}
	}
	late := client.Tx{Key: b.keyDatedAgo(32), Ops: []client.Op{client.Mint{To: b.account, Currency: "gold", Amount: 1}}}
	if _, err := b.client.Do(b.t.Context(), late); !errors.Is(err, client.Code("key_expired")) {
		b.t.Errorf("a key from before the window gave %v", err)
	}
}

func (a *auction) auditRows() {
	want := map[string]bid{}
	for _, b := range a.bidders {
		maps.Copy(want, b.rows)
	}
	got := map[string]bid{}
	for row, err := range a.client.Rows(a.t.Context(), client.Query{Table: "bids", Index: "top"}) {
		must(a.t, err)
		var value bid
		must(a.t, json.Unmarshal(row.Value, &value))
		got[row.Key] = value
	}
	if !maps.Equal(got, want) {
		a.t.Errorf("the table has %.2000s, and the answers add up to %.2000s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

func (b *bidderModel) auditSQL(db pgtest.DB) {
	expect := func(sql string, want ...string) {
		b.t.Helper()
		db.Expect(strings.ReplaceAll(sql, "$1", "'"+b.account+"'"), want...)
	}
	var rows, keys []string
	for _, name := range slices.Sorted(maps.Keys(b.rows)) {
		rows = append(rows, fmt.Sprintf("%s|%d|%d", name, b.rows[name].Amount, b.rows[name].Paid))
	}
	for _, tx := range b.committed {
		keys = append(keys, fmt.Sprint(tx.Key, "|", tx.seq))
	}
	expect("SELECT key, amount, paid FROM worldd_tables.bids WHERE owner = $1 ORDER BY key", rows...)
	// Each of the transactions changes one row.
	expect("SELECT tx_key, tx_seq FROM worldd.row_history WHERE $1 IN (owner, old_owner) ORDER BY seq", keys...)
	expect("SELECT name, from_container, amount, expires_at > now() FROM worldd.holds WHERE account = $1",
		fmt.Sprintf("%s||%d|t", b.standing, b.rows[b.standing].Amount))
	expect(`SELECT count(*), count(DISTINCT from_container) FROM worldd.ledger
		WHERE from_account = $1 AND reason = 'hold'`, fmt.Sprintf("%d|%[1]d", b.lapsed))
}
