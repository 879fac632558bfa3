// Package bots plays a world with many real connections, and reports what they saw.
//
// A Fleet logs its bots in and plays one scenario. In most scenarios one goroutine steers all bots. In the scenario
// "game" each bot is an adventurer, which plays the stock game on a goroutine of its own.
package bots

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/space"
	"github.com/worlddb/worldd/world"
)

const (
	// concurrentLogins is how many bots log in, or out, at once.
	concurrentLogins = 128
	loginTimeout     = 30 * time.Second
	stepInterval     = 5 * time.Millisecond
	accountsInTx     = 500
	maxLoss          = 0.5
)

// Config describes a fleet.
type Config struct {
	Scenario string
	Count    int
	// Prefix is followed by a number in the id of each bot's account.
	Prefix    string
	WebSocket bool
	// HTTP, if set, is the transport that opens the WebSockets.
	HTTP http.RoundTripper
	// Loss is the share of UDP packets that each bot drops, each way.
	Loss float64
	Seed uint64
	// Progress, if set, is called with the number of bots that have logged in.
	Progress func(done int)
	// Unsocial keeps the bots of the scenario "game" from friends, guilds, quests, boards, the market and matches. The
	// benchmarks set it, to compare releases on the same work.
	Unsocial bool
}

// Check returns what is wrong with the config.
func (c *Config) Check() error {
	_, err := world.CleanID(c.Prefix + strconv.Itoa(c.Count))
	_, known := scenarios[c.Scenario]
	lossInRange := c.Loss >= 0 && c.Loss <= maxLoss // false for NaN
	switch {
	case !known:
		names := slices.Sorted(maps.Keys(scenarios))
		return fmt.Errorf("there is no scenario %q; there are %s", c.Scenario, strings.Join(names, ", "))
	case c.Count < 1 || c.Count > world.MaxEntities:
		return fmt.Errorf("the count is from 1 to %d", world.MaxEntities)
	case !lossInRange || (c.Loss > 0 && c.WebSocket):
		return errors.New("the loss is a share from 0 to 0.5, and only for UDP")
	case err != nil:
		return fmt.Errorf("the prefix makes no account's id: %w", err)
	}
	return nil
}

type bot struct {
	*player.Player
	index   int
	entity  int64
	heading space.Vec
	actAt   time.Time // when the bot next chooses a heading
	// tick is the last tick that the bot is known to have received, and tickAt is when that was noticed.
	tick   int64
	tickAt time.Time
}

// Fleet is a group of bots that have logged in. It is not safe for concurrent use, except where a method says so.
type Fleet struct {
	config   Config
	service  *client.Client
	ground   ground
	assets   int64
	scenario scenario
	rng      *rand.Rand
	bots     []*bot
	byEntity map[int64]*bot
	tally    tally
}

// New returns a fleet with no bots yet.
func New(service *client.Client, catalog world.Catalog, config Config) (*Fleet, error) {
	if catalog.Start == "" {
		return nil, errors.New("the world has no zones, so nobody can play in it: give its manifest one")
	}
	f := &Fleet{
		config:   config,
		service:  service,
		ground:   newGround(catalog),
		scenario: scenarios[config.Scenario],
		rng:      rand.New(rand.NewPCG(config.Seed, 0)),
		byEntity: map[int64]*bot{},
	}
	for _, z := range catalog.Zones {
		f.assets = max(f.assets, z.Assets)
	}
	err := config.Check()
	if config.Scenario == "game" && err == nil {
		f.tally.outcomes = Outcomes{Done: map[string]int{}, Refused: map[string]int{}, Looted: map[string]int64{}}
		f.ground.game, err = readGameInfo(catalog, f.ground.start.Spawn)
	}
	return f, err
}

func (f *Fleet) account(i int) string { return f.config.Prefix + strconv.Itoa(i) }

// inParallel calls fn with each number below n, on several goroutines, until a call fails.
func inParallel(ctx context.Context, n int, fn func(context.Context, int) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, concurrentLogins) {
		workers.Go(func() {
			for i := int(next.Add(1) - 1); i < n && ctx.Err() == nil; i = int(next.Add(1) - 1) {
				if err := fn(ctx, i); err != nil {
					stop(err)
				}
			}
		})
	}
	workers.Wait()
	return context.Cause(ctx)
}

// Grow logs bots in until the fleet has count of them. It creates the accounts that are missing.
func (f *Fleet) Grow(ctx context.Context, count int) error {
	first := len(f.bots)
	var ops []client.Op
	var places []space.Vec
	for i := first; i < count; i++ {
		ops = append(ops, client.CreateAccount{Account: f.account(i), IfMissing: true})
		places = append(places, f.scenario.start(&f.ground, i, f.rng))
	}
	for group := range slices.Chunk(ops, accountsInTx) {
		if _, err := f.service.Do(ctx, client.Tx{Reason: "bots", Ops: group}); err != nil {
			return fmt.Errorf("make the bots' accounts: %w", err)
		}
	}

	var mu sync.Mutex
	return inParallel(ctx, len(places), func(ctx context.Context, i int) error {
		b, err := f.logIn(ctx, first+i, places[i])
		if err != nil {
			return fmt.Errorf("log %s in: %w", f.account(first+i), err)
		}
		mu.Lock()
		defer mu.Unlock()
		f.bots = append(f.bots, b)
		f.byEntity[b.entity] = b
		if f.config.Progress != nil {
			f.config.Progress(len(f.bots))
		}
		return nil
	})
}

func (f *Fleet) logIn(ctx context.Context, i int, at space.Vec) (*bot, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	ticket, err := f.service.Ticket(ctx, client.TicketRequest{Account: f.account(i), Position: &at})
	if err != nil {
		return nil, err
	}
	config := player.Config{
		Ticket:    ticket,
		Assets:    f.assets,
		WebSocket: f.config.WebSocket,
		HTTP:      f.config.HTTP,
		Delay:     -1,
	}
	if f.config.Loss > 0 {
		config.DialUDP = func(ctx context.Context, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(ctx, "udp", address)
			return lossyConn{conn, f.config.Loss}, err
		}
	}
	p, err := player.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	return &bot{Player: p, index: i, entity: p.Self().ID}, nil
}

// lossyConn drops a share of the packets in each direction.
type lossyConn struct {
	net.Conn
	loss float64
}

func (c lossyConn) Read(buf []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(buf); err != nil || rand.Float64() >= c.loss {
			return n, err
		}
	}
}

func (c lossyConn) Write(packet []byte) (int, error) {
	if rand.Float64() < c.loss {
		return len(packet), nil
	}
	return c.Conn.Write(packet)
}

// Start returns a position at which the scenario could start the bot with this index.
func (f *Fleet) Start(bot int) space.Vec { return f.scenario.start(&f.ground, bot, f.rng) }

// Returned counts the bots that have reconnected, and those of them that are still connected. It can be called while
// the fleet plays.
func (f *Fleet) Returned() (count, connected int) {
	for _, b := range f.bots {
		if s := b.Status(); s.Reconnects > 0 {
			count++
			if s.Connected {
				connected++
			}
		}
	}
	return count, connected
}

// Disperse makes the bots of a crowd run apart from now on.
func (f *Fleet) Disperse() {
	f.scenario.act = disperse
	for _, b := range f.bots {
		b.actAt = time.Time{}
	}
}

// Play plays until ctx ends or every bot's session has ended.
func (f *Fleet) Play(ctx context.Context) Report {
	observer := f.newObserver()
	var adventurers sync.WaitGroup
	if f.ground.game != nil {
		adventurers.Go(func() { f.adventure(ctx) })
	}

	step := time.NewTicker(stepInterval)
	defer step.Stop()
	for playing := true; playing; {
		select {
		case <-ctx.Done():
			playing = false
		case <-step.C:
			now := time.Now()
			if f.scenario.act != nil {
				f.act(now)
			}
			playing = observer.step(now)
		}
	}
	adventurers.Wait()
	return observer.report()
}

// act gives a new heading to each bot whose last one has run out.
func (f *Fleet) act(now time.Time) {
	for _, b := range f.bots {
		if b.actAt.IsZero() {
			b.actAt = now.Add(randomDuration(f.rng, 0, time.Second)) // or they would all turn together
		} else if !now.Before(b.actAt) {
			var duration time.Duration
			b.heading, duration = f.scenario.act(&f.ground, b, b.Self().Position, f.rng)
			b.Steer(b.heading, b.heading)
			b.actAt = now.Add(duration)
		}
	}
}

// Close logs the bots out. If one cannot log out, Close abandons the rest, whose sessions then expire.
func (f *Fleet) Close() {
	_ = inParallel(context.Background(), len(f.bots), func(_ context.Context, i int) error { return f.bots[i].Close() })
	for _, b := range f.bots {
		b.Abandon()
	}
}
