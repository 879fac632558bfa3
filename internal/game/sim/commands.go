package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/contract"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
)

// ErrBadArgs is wrapped by the error of a command whose arguments do not decode. It leaves the request's key unused.
var ErrBadArgs = errors.New("args")

// Call implements world.Game. It runs a command for a service.
func (s *Sim) Call(t *world.Txn, command, account, args string) (string, error) {
	return s.call(t, command, account, args, world.MaxArgsBytes)
}

// PlayerCall runs a command for a player. Unlike Call, it requires the account to be in the world, hides the commands
// that are only for services, and applies the player protocol's size limits.
func (s *Sim) PlayerCall(t *world.Txn, command, account, args string) (string, error) {
	if c := s.commands[command]; c != nil && c.ServicesOnly {
		return "", unknownCommand(command)
	}
	if s.player(account) == nil {
		return "", refusal("not_in_world", "%s is not in the world", account)
	}
	if len(args) > contract.MaxArgsBytes {
		return "", refusal("too_large", "a player's command has at most %d bytes of arguments", contract.MaxArgsBytes)
	}
	return s.call(t, command, account, args, contract.MaxValueBytes)
}

func unknownCommand(name string) error {
	return refusal("unknown_command", "the game has no command %s", name)
}

// call runs the named command, and returns its result as canonical JSON.
func (s *Sim) call(t *world.Txn, name, account, args string, maxResultBytes int) (string, error) {
	var result any
	command, run, err := s.bindCommand(t, name, account, args, &result)
	if err != nil {
		return "", err
	}
	return s.invokeForResult(t, s.accountScope(account), command, run, &result, maxResultBytes)
}

// bindCommand checks that an account may run the named command now, and returns the function that runs it.
func (s *Sim) bindCommand(
	t *world.Txn, name, account, args string, result *any,
) (_ *Command, run func(*Invocation) error, err error) {
	command := s.commands[name]
	if command == nil {
		return nil, nil, unknownCommand(name)
	}
	if t.IsDisabled(name) {
		return nil, nil, refusal("command_disabled", "%s is switched off for now", name)
	}
	run, err = command.bind(args, result)
	if err == nil && account != "" {
		err = checkActive(t, account)
	}
	return command, run, err
}

// bind is Bind, with an error that wraps ErrBadArgs.
func (c *Command) bind(args string, result *any) (func(*Invocation) error, error) {
	run, err := c.Bind(cmp.Or(args, "null"), result)
	if err != nil {
		return nil, fmt.Errorf("%w of %s: %w", ErrBadArgs, c.Name, err)
	}
	return run, nil
}

// invokeForResult runs a command or a query that has been bound to result, and returns the result as canonical JSON.
func (s *Sim) invokeForResult(
	t *world.Txn, sc scope, command *Command, run func(*Invocation) error, result *any, maxResultBytes int,
) (resultJSON string, err error) {
	err = s.invoke(t, sc, &command.Label, func(inv *Invocation) error {
		if err := run(inv); err != nil {
			return err
		}
		// Marshalling can run the game's code, so it has to happen inside the invocation.
		text, err := json.Marshal(*result)
		scan := jsonscan.New(string(text))
		resultJSON = scan.Canonical(maxResultBytes)
		if err != nil || scan.Err() != nil {
			return fmt.Errorf("its result cannot be sent: %w", cmp.Or(err, scan.Err()))
		}
		return nil
	})
	return resultJSON, err
}

// PlayerCommand is a command that a session has sent.
type PlayerCommand struct {
	SessionID
	// Number counts the session's commands from 1. The client has received the answers up to the number Heard.
	Number, Heard int64
	Name          string
	Args          []byte // JSON
}

// CommandReason returns the reason that the journal records for a command, which is its name. A name that the game does
// not declare is arbitrary text from a player, and is kept out of the journal.
func (s *Sim) CommandReason(c *PlayerCommand) string {
	if s.commands[c.Name] == nil {
		return "command"
	}
	return c.Name
}

// RunCommand runs a player's command and records its answer. It ignores any command but the next one of a current
// session. If refused is not nil, it records that refusal as the answer, and does not run the command.
func (s *Sim) RunCommand(t *world.Txn, c *PlayerCommand, refused *world.Refusal) error {
	session, isCurrent := s.session(c.SessionID)
	acked := min(max(c.Heard, session.Heard), session.Commands)
	if !isCurrent || c.Number != session.Commands+1 || c.Number-acked > contract.CommandWindow {
		return nil
	}

	if refused == nil {
		saved := t.Save()
		err := s.runAndAnswer(t, c, acked)
		if err == nil {
			err = t.Release(saved)
		}
		refused = RefusalFor(err)
		if refused == nil {
			return err
		}
		t.Restore(saved)
	}

	answer := reply.AppendRefusal([]byte{'{'}, refused)
	answer = append(answer, '}')
	return t.RecordCommand(c.Account, c.Number, acked, string(answer))
}

// runAndAnswer runs a player's command. If the command succeeds and has not ended the session, it records the result.
func (s *Sim) runAndAnswer(t *world.Txn, c *PlayerCommand, acked int64) error {
	args, err := canonicalArgs(c.Name, string(c.Args))
	if err != nil {
		return err
	}

	result, err := s.PlayerCall(t, c.Name, c.Account, args)
	if err != nil {
		return err
	}
	if _, isCurrent := s.session(c.SessionID); !isCurrent {
		return nil
	}
	return t.RecordCommand(c.Account, c.Number, acked, `{"value":`+result+`}`)
}

// RefusalFor returns the refusal that a player is sent for an error that a retry would meet again. It returns nil for
// any other error.
func RefusalFor(err error) *world.Refusal {
	refused, isRefusal := errors.AsType[*world.Refusal](err)
	switch {
	case isRefusal:
		return refused
	case errors.Is(err, world.ErrBlobDamaged):
		return refusal("vault_damaged", "an account that this needs cannot be read; nothing has changed")
	case errors.Is(err, ErrBadArgs):
		return refusal("invalid_request", "%.500v", err)
	case errors.Is(err, ErrGameFailed):
		return refusal("game_failed", "%v", err)
	}
	return nil
}
