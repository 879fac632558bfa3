// Package player connects a player to a worldd server, for games and bots that are written in Go.
//
// A [Player] keeps a copy of what it sees. A game asks it for that at each frame, at any frame rate: its own
// character is predicted, and the others are interpolated and smoothed. If its node goes away it connects to another by
// itself. Its commands run exactly once all the same. All methods are safe for concurrent use.
package player

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
	"unicode/utf8"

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
	maxNameBytes    = 128
)

// The reasons for which a session does not begin, or ends, besides refusals such as [client.ErrWorldFull].
// They come as a [*client.Error], whose Message a player can be shown.
const (
	ErrBadTicket      client.Code = "bad_ticket"
	ErrTicketUsed     client.Code = "ticket_used"
	ErrTicketExpired  client.Code = "ticket_expired"
	ErrClientOutdated client.Code = "client_outdated"
	ErrServerOutdated client.Code = "server_outdated"
	// ErrReplaced means that the account has logged in again.
	ErrReplaced client.Code = "replaced"
	// ErrSessionEnded means that the player was away for too long, or was taken out of the world.
	ErrSessionEnded client.Code = "session_ended"
	ErrLoggedOut    client.Code = "logged_out"
)

// Config says how to connect.
type Config struct {
	// Ticket comes from the studio's own service, which gets it with [client.Client.Ticket].
	Ticket string
	// Assets is the version of the game's assets that this client has.
	Assets int64
	// WebSocket leaves UDP out. Otherwise that is tried first, and WebSocket if no node answers it.
	WebSocket bool
	// Delay is how far in the past others are drawn, so that a late packet does not show. The default is 100 ms. A negative value is none.
	Delay time.Duration
	// RetryFor bounds how long it goes on trying to reach a node. The default is 2 minutes.
	RetryFor time.Duration
	// DialUDP replaces the making of a UDP socket, as for a relay or a simulated network.
	DialUDP func(ctx context.Context, address string) (net.Conn, error)
	// HTTP replaces the transport that opens a WebSocket, as to trust a private certificate authority.
	HTTP http.RoundTripper
}

// Player is one session.
type Player struct {
	config  Config
	began   time.Time
	joined  chan struct{}
	done    chan struct{}
	stop    context.CancelFunc
	notices func() chan Notice // made when first needed

	mu     sync.Mutex
	core   *replica.Client
	status Status
	err    error
	calls  map[int64]chan []byte
	room   chan struct{} // closes at the next answer

	// These are of the present connection.
	socket   io.ReadWriteCloser
	ended    *wire.Reason
	timer    *time.Timer
	timerAt  time.Duration
	outgoing []byte
}

// Connect logs in, and returns once the player has its place, its components and its containers.
func Connect(ctx context.Context, config Config) (*Player, error) {
	ticket, err := wire.ParseTicket(config.Ticket)
	if err != nil {
		return nil, &client.Error{Code: ErrBadTicket, Message: err.Error(), Op: -1}
	}
	if config.Assets < 0 {
		return nil, invalid("the version of the assets is 0 or more, not %d", config.Assets)
	}
	p := &Player{config: config, began: time.Now(), joined: make(chan struct{}), done: make(chan struct{}), calls: map[int64]chan []byte{}}
	p.notices = sync.OnceValue(func() chan Notice { return make(chan Notice, noticeBuffer) })
	p.core = replica.New(ticket, config.Assets, max(cmp.Or(config.Delay, defaultDelay), 0))
	p.core.OnNotice = p.takeNotice
	p.core.OnAnswer = p.takeAnswer
	p.core.OnMissed = func(n int64) { p.status.MissedNotices += n }
	var life context.Context
	life, p.stop = context.WithCancel(context.WithoutCancel(ctx))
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

func invalid(format string, args ...any) error {
	return &client.Error{Code: client.ErrInvalidRequest, Message: fmt.Sprintf(format, args...), Op: -1}
}

func (p *Player) now() time.Duration { return time.Since(p.began) }

// change calls fn with the lock, and sends what that has made due.
func (p *Player) change(fn func(now time.Duration)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	fn(now)
	p.flush(now)
}

// Steer moves the player along the ground until the next call. A direction of a metre or more is full speed, and zero
// stops. A facing of zero keeps the last. Calling it at every frame costs nothing while the wish stays the same.
func (p *Player) Steer(direction, facing space.Vec) {
	p.change(func(now time.Duration) { p.core.Steer(direction, facing, now) })
}

// Target has an entity sent as if it were near, for as long as it is in sight. 0 is none.
func (p *Player) Target(id int64) { p.change(func(time.Duration) { p.core.Target(max(id, 0)) }) }

// Call runs one of the game's commands, and decodes its result unless that is nil. Both are as encoding/json has them.
// It returns once the command is durable, and by then the player's containers and components show what it did.
//
// A refusal is a [*client.Error]. If ctx or the session ends first, the error is [client.ErrOutcomeUnknown]: the command may have run, or may still, once.
func (p *Player) Call(ctx context.Context, command string, args, result any) error {
	text, err := json.Marshal(args)
	switch {
	case err != nil:
		return invalid("the arguments of %s: %v", command, err)
	case !utf8.ValidString(command):
		return invalid("the name of the command %.50q is not UTF-8", command)
	case len(text) > contract.MaxArgsBytes || len(command) > maxNameBytes:
		return &client.Error{Code: client.ErrTooLarge, Message: fmt.Sprintf("a command has a name of at most %d bytes, and %d of arguments", maxNameBytes, contract.MaxArgsBytes), Op: -1}
	}
	answered, err := p.submit(ctx, command, text)
	if err != nil {
		return err
	}
	select {
	case answer := <-answered:
		return decodeAnswer(answer, result)
	case <-ctx.Done():
		err = ctx.Err()
	case <-p.done:
		err = p.Err()
		if len(answered) > 0 {
			return decodeAnswer(<-answered, result)
		}
	}
	return errors.Join(&client.Error{Code: client.ErrOutcomeUnknown, Message: "the command " + command + " has had no answer", Op: -1}, err)
}

// submit waits while too many commands have no answer.
func (p *Player) submit(ctx context.Context, command string, args []byte) (answered chan []byte, err error) {
	for answered == nil && err == nil {
		var room chan struct{}
		p.change(func(time.Duration) {
			err = cmp.Or(p.err, ctx.Err())
			if err != nil {
				return
			}
			if number := p.core.Command(command, args); number != 0 {
				answered = make(chan []byte, 1)
				p.calls[number] = answered
			} else if room = p.room; room == nil {
				room = make(chan struct{})
				p.room = room
			}
		})
		if room != nil {
			select {
			case <-room:
			case <-ctx.Done():
			case <-p.done:
			}
		}
	}
	return answered, err
}

func (p *Player) takeAnswer(number int64, answer []byte) {
	p.calls[number] <- answer
	delete(p.calls, number)
	if p.room != nil {
		close(p.room)
		p.room = nil
	}
}

func decodeAnswer(text []byte, result any) error {
	var answer struct {
		Value json.RawMessage
		Error *struct {
			Code       client.Code
			Message    string
			GameCode   string `json:"game_code"`
			Have, Need int64  `json:",string"`
		}
	}
	err := json.Unmarshal(text, &answer)
	if e := answer.Error; err == nil && e != nil {
		return &client.Error{Code: e.Code, Message: e.Message, GameCode: e.GameCode, Have: e.Have, Need: e.Need, Op: -1}
	}
	if err == nil && result != nil {
		err = json.Unmarshal(answer.Value, result)
	}
	if err != nil {
		return fmt.Errorf("the command has run, and its result cannot be read: %w", err)
	}
	return nil
}

func (p *Player) takeNotice(kind *contract.Declaration, data []byte) {
	select {
	case p.notices() <- Notice{Value{kind, data}}:
	default:
		p.status.MissedNotices++
	}
}

// Notices gives the game's messages to this player, and closes when the session ends. It holds 256; more are counted as missed.
func (p *Player) Notices() <-chan Notice { return p.notices() }

// Done closes when the session has ended, or no node could be reached for [Config.RetryFor].
func (p *Player) Done() <-chan struct{} { return p.done }

// Err returns why the session has ended, or nil while it lasts.
func (p *Player) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

// Close logs out, once the commands that are under way have their answers. If it cannot reach a node in 3 seconds it
// says so, and the character leaves the world when the session lapses.
func (p *Player) Close() error {
	defer p.Abandon()
	p.change(func(time.Duration) { p.core.LogOut() })
	timeout := time.NewTimer(logoutTimeout)
	defer timeout.Stop()
	select {
	case <-p.done:
		if err := p.Err(); !errors.Is(err, ErrLoggedOut) && !errors.Is(err, ErrReplaced) && !errors.Is(err, ErrSessionEnded) {
			return err
		}
		return nil
	case <-timeout.C:
		return &client.Error{Code: client.ErrUnavailable, Message: "no node has confirmed the logout", Op: -1}
	}
}

// Abandon stops at once and tells nobody, as a crash would. The character stays in the world until the session lapses.
func (p *Player) Abandon() {
	p.stop()
	<-p.done
}

// Status describes the session and its connection.
type Status struct {
	Account, Character, Zone string
	// Connected is false while it looks for a node. Node is the address of the last.
	Connected  bool
	Node       string
	Reconnects int
	RoundTrip  time.Duration
	// Tick is the last that it has heard of. Clock is the game's time now, in which an [Entity]'s Motion runs.
	Tick, TickRate int64
	Clock          time.Duration
	MissedNotices  int64
	// These count the headers of IPv4 and UDP too.
	BytesIn, BytesOut, PacketsIn int64
}

// Status returns the player's.
func (p *Player) Status() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.status
	c := p.core
	s.Account = c.Welcome.Account
	s.Character = c.Welcome.Character
	s.Zone = c.Zone
	s.Connected = c.Joined
	s.RoundTrip = c.RoundTrip()
	s.Tick = c.Tick
	s.TickRate = int64(c.Welcome.Rate)
	s.Clock = time.Duration(c.ServerTime(p.now()) * float64(time.Millisecond))
	return s
}
