package replica

import (
	"time"

	"github.com/worlddb/worldd/internal/encoding/codec"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/internal/players/wire"
)

// Command sends a command, keeps it until its answer comes, and returns its number. It returns 0 while too many
// commands are unanswered, and after LogOut. The caller keeps the name and the arguments within their limits.
func (c *Client) Command(name string, args []byte) (number int64) {
	command := wire.Command{
		Number:     c.hello.LastAnswer + int64(len(c.commands)) + 1,
		LastAnswer: c.hello.LastAnswer,
		Name:       name,
		Args:       args,
	}
	isFull := len(c.commands) == contract.CommandWindow || c.commandBytes+command.Size() > wire.MaxUnansweredBytes
	if c.wantsLogout || isFull {
		return 0
	}
	c.commands = append(c.commands, command)
	c.commandBytes += command.Size()
	c.write(command.Append(nil))
	return command.Number
}

// Target asks for an entity to be sent as if it were near. An id of 0 is for none.
func (c *Client) Target(id int64) {
	c.target = id
	c.write(wire.KindTarget.Append(nil, id))
}

// LogOut asks for the session to end. The request waits for the answers to all commands, which would be lost with
// the session.
func (c *Client) LogOut() {
	c.wantsLogout = true
	if len(c.commands) == 0 {
		c.write(wire.KindLogout.Append(nil))
	}
}

// write adds a message to the stream. Before the welcome it does nothing, and handleWelcome makes up for that.
func (c *Client) write(message []byte) {
	if c.isWelcomed {
		c.link.Write(message, 0)
	}
}

// readMessages handles every whole message that the stream has.
func (c *Client) readMessages(now time.Duration) error {
	for {
		message, err := c.link.Read(wire.MaxServerMessage)
		if message == nil {
			return err
		}
		if err := c.handleMessage(message, now); err != nil {
			return err
		}
	}
}

// handleMessage takes a node's message. It returns an error if the message is malformed or out of order.
func (c *Client) handleMessage(message []byte, now time.Duration) error {
	kind := wire.Kind(message[0])
	r := codec.NewReader(message[1:])
	switch kind {
	case wire.KindSchema:
		return c.handleSchema(r.Bytes())
	case wire.KindSchemaEdits:
		text := wire.ReadSchemaEdits(&r, c.SchemaJSON)
		if r.Err() != nil {
			return r.Err()
		}
		return c.handleSchema(text)
	}
	if !kind.FromNode() {
		return nil // an unknown kind is skipped
	}
	// After the schema comes one welcome, and only then anything else.
	if c.Schema == nil || c.isWelcomed == (kind == wire.KindWelcome) {
		r.Fail()
		return r.Err()
	}

	switch kind {
	case wire.KindWelcome:
		if welcome := wire.ReadWelcome(&r); r.Err() == nil {
			c.handleWelcome(welcome, now)
		}
	case wire.KindDeployment:
		if deployment := wire.ReadDeployment(&r); r.Err() == nil {
			c.handleDeployment(&deployment, now)
		}
	case wire.KindNodes:
		if nodes := wire.ReadNodes(&r); r.Err() == nil {
			c.Nodes = nodes
		}
	case wire.KindNotice:
		c.handleNotice(&r)
	case wire.KindMissed:
		if c.OnMissed != nil {
			c.OnMissed(r.Int())
		}
	case wire.KindAnswer:
		c.handleAnswer(&r)
	case wire.KindResult:
		c.handleResult(&r)
	case wire.KindRows:
		c.handleRows(&r)
	case wire.KindViewEnded:
		c.handleViewEnded(&r)
	default:
		c.handleWorldMessage(kind, &r, now)
	}
	return r.Err()
}

// handleSchema takes the schema's text, at a login or at a deployment.
func (c *Client) handleSchema(text []byte) error {
	c.hello.SchemaSum = wire.Sum(text)
	if err := c.setSchema(text); err != nil {
		return err
	}
	return c.checkFit()
}

// handleWelcome sends again all that an earlier connection may not have passed on.
func (c *Client) handleWelcome(welcome wire.Welcome, now time.Duration) {
	c.Welcome = welcome
	c.isWelcomed = true
	c.hello.Resume = true
	c.beginConnection()
	c.setRate(welcome.Rate, c.Tick, now)
	for i := range c.commands {
		c.write(c.commands[i].Append(nil))
	}
	c.resumeSubscriptions()
	c.resumeQueries()
	if c.target != 0 {
		c.Target(c.target)
	}
	if c.wantsLogout {
		c.LogOut()
	}
}

func (c *Client) handleNotice(r *codec.Reader) {
	index := r.Int()
	data := r.Bytes()
	if index >= int64(len(c.Schema.Notices)) {
		r.Fail()
		return
	}
	if c.OnNotice != nil && r.Err() == nil {
		c.OnNotice(&c.Schema.Notices[index], append([]byte{}, data...))
	}
}

// handleAnswer takes the answer to the oldest command, and fails the reader for any other.
func (c *Client) handleAnswer(r *codec.Reader) {
	number := r.Int()
	answer := r.Bytes()
	if r.Err() != nil || len(c.commands) == 0 || number != c.commands[0].Number {
		r.Fail()
		return
	}
	c.hello.LastAnswer = number
	c.commandBytes -= c.commands[0].Size()
	c.commands = c.commands[1:]
	answer = c.fittingAnswer(number, answer)
	if c.OnAnswer != nil {
		c.OnAnswer(number, append([]byte{}, answer...))
	}
	if c.wantsLogout {
		c.LogOut()
	}
}
