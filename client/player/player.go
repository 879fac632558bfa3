// Package player connects a player to a worldd server, for games and bots that are written in Go.
//
// [Connect] logs in with a ticket, and returns a [Player], which keeps a copy of everything that the player sees. A
// game reads that copy for each frame that it draws, at any frame rate. The player's own character is predicted, and
// the other entities are interpolated and smoothed. [Player.AppendEntityEvents] tells a game when to create, update and
// destroy its own objects. [Player.Call] runs a command, [Player.Query] runs a query, and [Player.Subscribe] keeps the
// rows of a view current.
//
// If its node goes away, a Player connects to another by itself, and its commands still run exactly once. All methods
// are safe for concurrent use.
package player

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/replica"
	"github.com/worlddb/worldd/internal/players/wire"
	"github.com/worlddb/worldd/space"
)

const (
	defaultDelay    = 100 * time.Millisecond
	defaultRetryFor = 2 * time.Minute
	logoutTimeout   = 3 * time.Second
	noticeBuffer    = 256
)

// The reasons for which a session fails to begin, or ends. A login can also meet a refusal, such as
// [client.ErrWorldFull]. Each comes as a [*client.Error], whose Message is fit to show to a player. Test for them with
// [errors.Is].
const (
	// ErrBadTicket means that the ticket is not valid.
	ErrBadTicket client.Code = "bad_ticket"
	// ErrTicketUsed means that the ticket has already begun a session.
	ErrTicketUsed client.Code = "ticket_used"
	// ErrTicketExpired means that the player did not log in before the ticket expired.
	ErrTicketExpired client.Code = "ticket_expired"
	// ErrClientOutdated means that this client's version of the protocol is too old for the server.
	ErrClientOutdated client.Code = "client_outdated"
	// ErrServerOutdated means that this client's version of the protocol is too new for the server.
	ErrServerOutdated client.Code = "server_outdated"
	// ErrReplaced means that the account has logged in again, which ends its older session.
	ErrReplaced client.Code = "replaced"
	// ErrSessionEnded means that the player was away for too long, or was taken out of the world.
	ErrSessionEnded client.Code = "session_ended"
	// ErrLoggedOut means that the player has logged out, or that the Player has been closed.
	ErrLoggedOut client.Code = "logged_out"
)

// Config says how to connect.
type Config struct {
	// Ticket comes from the studio's own service, which gets it with [client.Client.Ticket].
	Ticket string
	// Assets is the version of the game's assets that this client has: 0 or more. A zone can require a minimum.
	Assets int64
	// Bindings is the constant Bindings that worldctl generate has written, if the program uses that file. See
	// [Player.Misfits].
	Bindings string
	// WebSocket makes the client use only WebSocket. By default it tries UDP first, and WebSocket if no node answers.
	WebSocket bool
	// Delay is how far in the past other entities are drawn, so that a late packet does not show. The default is 100
	// ms. A negative value means no delay.
	Delay time.Duration
	// RetryFor bounds how long the client keeps trying to reach a node. The default is 2 minutes.
	RetryFor time.Duration
	// DialUDP, if set, opens the UDP sockets, for example through a relay or a simulated network.
	DialUDP func(ctx context.Context, address string) (net.Conn, error)
	// HTTP, if set, is the transport that opens WebSockets, for example one that trusts a private certificate authority.
	HTTP http.RoundTripper
}

// Player is one session of a player, which can span many connections. End it with [Player.Close].
type Player struct {
	config  Config
	began   time.Time          // the zero of the times that core is given
	joined  chan struct{}      // closed when the player first joins
	done    chan struct{}      // closed when the session has ended
	stop    context.CancelFunc // ends run
	notices func() chan Notice // makes the channel when it is first needed
	// eventsReady holds a signal once the entities have changed.
	eventsReady chan struct{}
	// misfitsChanged holds a signal once the misfits have changed.
	misfitsChanged chan struct{}
	// deployments holds the deployments that the game has yet to receive, merged into one.
	deployments chan Deployment

	mu         sync.Mutex // guards all the fields below
	core       *replica.Client
	reported   replica.Reported // what AppendEntityEvents has told the game
	status     Status
	err        error                 // why the session has ended
	calls      map[int64]chan []byte // where each command's answer goes, by the command's number
	nextAnswer chan struct{}         // if not nil, is closed at the next answer
	// subscriptions has those that have not ended.
	subscriptions map[*Subscription]struct{}

	// The current connection.
	socket    io.ReadWriteCloser // nil between connections
	endReason *wire.Reason       // set once the client has closed the socket
	timer     *time.Timer        // calls flush
	timerAt   time.Duration      // when the timer fires, or 0
	outgoing  []byte             // a buffer for the next packet
}

// Connect logs in, and returns once the player has received its position, its components and its containers. The
// context bounds only the login: cancelling it later does not end the session.
func Connect(ctx context.Context, config Config) (*Player, error) {
	ticket, err := wire.ParseTicket(config.Ticket)
	if err != nil {
		return nil, &client.Error{Code: ErrBadTicket, Message: err.Error(), Op: -1}
	}
	if config.Assets < 0 {
		return nil, invalidRequest("the version of the assets is 0 or more, not %d", config.Assets)
	}

	delay := max(cmp.Or(config.Delay, defaultDelay), 0)
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	p := &Player{
		config:  config,
		began:   time.Now(),
		joined:  make(chan struct{}),
		done:    make(chan struct{}),
		stop:    stop,
		notices: sync.OnceValue(func() chan Notice { return make(chan Notice, noticeBuffer) }),
		core:    replica.New(ticket, config.Assets, delay),
		calls:   map[int64]chan []byte{},

		eventsReady:   make(chan struct{}, 1),
		deployments:   make(chan Deployment, 1),
		subscriptions: map[*Subscription]struct{}{},
	}
	p.core.OnNotice = p.onNotice
	p.core.OnAnswer = p.onAnswer
	p.core.OnDeployment = p.onDeployment
	p.core.OnMissed = func(n int64) { p.status.MissedNotices += n }
	if err := p.useBindings(); err != nil {
		stop()
		return nil, err
	}

	go p.run(life)
	select {
	case <-p.joined:
		return p, nil
	case <-p.done:
		return nil, p.Err()
	case <-ctx.Done():
		p.Abandon()
		return nil, errors.Join(ctx.Err(), p.Err())
	}
}

func invalidRequest(format string, args ...any) error {
	return &client.Error{Code: client.ErrInvalidRequest, Message: fmt.Sprintf(format, args...), Op: -1}
}

func (p *Player) now() time.Duration { return time.Since(p.began) }

// update calls fn with p.mu held, and then sends any packets that have become due.
func (p *Player) update(fn func(now time.Duration)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	fn(now)
	p.flush(now)
}

// Steer moves the player along the ground in a direction, until the next call. A direction of a metre or more means
// full speed, and zero stops the player. A zero facing keeps the previous one.
//
// Calling Steer at every frame costs nothing while its arguments stay the same.
func (p *Player) Steer(direction, facing space.Vec) {
	p.update(func(now time.Duration) { p.core.Steer(direction, facing, now) })
}

// Target asks the server to send updates of an entity as if it were near, for as long as it is in sight. An id of 0
// clears the target.
func (p *Player) Target(id int64) { p.update(func(time.Duration) { p.core.Target(max(id, 0)) }) }

// onNotice passes a notice on to the game, or counts it as missed if the channel is full. It needs p.mu.
func (p *Player) onNotice(kind *contract.Declaration, data []byte) {
	select {
	case p.notices() <- Notice{Value{kind, data}}:
	default:
		p.status.MissedNotices++
	}
}

// Notices returns the channel of the game's notices to this player, which is closed when the session ends. It buffers
// 256 notices. Any more are dropped, and counted in [Status.MissedNotices].
func (p *Player) Notices() <-chan Notice { return p.notices() }

// Done returns a channel that is closed when the session has ended, or when no node could be reached for
// [Config.RetryFor]. [Player.Err] then says why.
func (p *Player) Done() <-chan struct{} { return p.done }

// Err returns why the session has ended, or nil while it lasts.
func (p *Player) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Close logs out, once the commands that are under way have their answers. If no node confirms that within 3 seconds,
// it returns [client.ErrUnavailable], and the character leaves the world when the session times out.
func (p *Player) Close() error {
	defer p.Abandon()
	p.update(func(time.Duration) { p.core.LogOut() })
	timeout := time.NewTimer(logoutTimeout)
	defer timeout.Stop()
	select {
	case <-p.done:
		err := p.Err()
		if errors.Is(err, ErrLoggedOut) || errors.Is(err, ErrReplaced) || errors.Is(err, ErrSessionEnded) {
			return nil // the session is over, which is what the caller wants
		}
		return err
	case <-timeout.C:
		return &client.Error{Code: client.ErrUnavailable, Message: "no node has confirmed the logout", Op: -1}
	}
}

// Abandon stops at once without telling the server, as a crash would. The character stays in the world until the
// session times out, after 30 seconds.
func (p *Player) Abandon() {
	p.stop()
	<-p.done
}

// Status describes the session and its connection.
type Status struct {
	Account, Character, Zone string
	// Connected is false while the client is looking for a node.
	Connected bool
	// Node is the address of the node that the client is connected to, or was last.
	Node string
	// Reconnects counts the connections after the first.
	Reconnects int
	// RoundTrip is the estimated round-trip time to the node.
	RoundTrip time.Duration
	// Tick is the last tick that the client has received, and TickRate is the number of ticks a second.
	Tick, TickRate int64
	// Clock is the game's time now. [Entity.Motion] runs on this clock.
	Clock time.Duration
	// MissedNotices counts the notices that the server or this client has dropped.
	MissedNotices int64
	// These count the session's traffic. The bytes include the IPv4 and UDP headers.
	BytesIn, BytesOut, PacketsIn int64
}

// Status returns the current state of the session and its connection.
func (p *Player) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := p.status
	status.Account = p.core.Welcome.Account
	status.Character = p.core.Welcome.Character
	status.Zone = p.core.Zone
	status.Connected = p.core.Joined
	status.RoundTrip = p.core.RoundTrip()
	status.Tick = p.core.Tick
	status.TickRate = int64(p.core.Welcome.Rate)
	status.Clock = time.Duration(p.core.ServerTime(p.now()) * float64(time.Millisecond))
	return status
}
