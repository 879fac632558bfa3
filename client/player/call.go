package player

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/game/contract"
)

// maxNameBytes bounds the name of a command, a query or a view.
const maxNameBytes = 128

// Call runs one of the game's commands, and decodes its result into result, unless that is nil. The arguments and the
// result are JSON, as by encoding/json, and the arguments are at most 8 KiB. Call returns once the command is durable,
// and by then the player's containers and components show what it did.
//
// A refusal is a [*client.Error]. If ctx or the session ends while the command has no answer, the error is
// [client.ErrOutcomeUnknown]: the command may have run, or may still run, but at most once.
func (p *Player) Call(ctx context.Context, command string, args, result any) error {
	text, err := encodeArgs("command", command, args, contract.MaxArgsBytes)
	if err != nil {
		return err
	}

	answered, err := p.submit(ctx, command, text)
	if err != nil {
		return err
	}
	select {
	case answer := <-answered:
		return decodeAnswer("command", answer, result)
	case <-ctx.Done():
		err = ctx.Err()
	case <-p.done:
		if len(answered) > 0 { // the answer came just before the end
			return decodeAnswer("command", <-answered, result)
		}
		err = p.Err()
	}
	message := "the command " + command + " has had no answer"
	return errors.Join(&client.Error{Code: client.ErrOutcomeUnknown, Message: message, Op: -1}, err)
}

// encodeArgs returns the arguments as JSON, and checks that they and the name can be sent. what is "command", "query"
// or "view".
func encodeArgs(what, name string, args any, maxBytes int) ([]byte, error) {
	text, err := json.Marshal(args)
	switch {
	case err != nil:
		return nil, invalidRequest("the arguments of %s: %v", name, err)
	case !utf8.ValidString(name):
		return nil, invalidRequest("the name of the %s %.50q is not UTF-8", what, name)
	case len(text) > maxBytes || len(name) > maxNameBytes:
		message := fmt.Sprintf("a %s has a name of at most %d bytes, and %d of arguments, but %.50q has %d and %d",
			what, maxNameBytes, maxBytes, name, len(name), len(text))
		return nil, &client.Error{Code: client.ErrTooLarge, Message: message, Op: -1}
	}
	return text, nil
}

// submit queues a command, and returns the channel that will get its answer. While too many commands are unanswered, it
// waits.
func (p *Player) submit(ctx context.Context, command string, args []byte) (answered chan []byte, err error) {
	for {
		var nextAnswer chan struct{}
		p.update(func(time.Duration) {
			err = cmp.Or(p.err, ctx.Err(), mismatch(p.core.Misfit(contract.Command, command)))
			if err != nil {
				return
			}
			if number := p.core.Command(command, args); number != 0 {
				answered = make(chan []byte, 1)
				p.calls[number] = answered
				return
			}
			if p.nextAnswer == nil {
				p.nextAnswer = make(chan struct{})
			}
			nextAnswer = p.nextAnswer
		})
		if answered != nil || err != nil {
			return answered, err
		}
		select {
		case <-nextAnswer:
		case <-ctx.Done():
		case <-p.done:
		}
	}
}

// onAnswer hands an answer to its Call, and wakes the calls that are waiting in submit. It needs p.mu.
func (p *Player) onAnswer(number int64, answer []byte) {
	p.calls[number] <- answer
	delete(p.calls, number)
	if p.nextAnswer != nil {
		close(p.nextAnswer)
		p.nextAnswer = nil
	}
}

// decodeAnswer returns the refusal in an answer, or else decodes its value into result. what is as for encodeArgs.
func decodeAnswer(what string, text []byte, result any) error {
	var answer struct {
		Value json.RawMessage
		Error *struct {
			Code       client.Code
			Message    string
			GameCode   string `json:"game_code"`
			Have, Need int64  `json:",string"`
		}
	}
	if err := json.Unmarshal(text, &answer); err != nil {
		return unreadableResult(what, err)
	}
	if e := answer.Error; e != nil {
		return &client.Error{Code: e.Code, Message: e.Message, GameCode: e.GameCode, Have: e.Have, Need: e.Need, Op: -1}
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(answer.Value, result); err != nil {
		return unreadableResult(what, err)
	}
	return nil
}

func unreadableResult(what string, err error) error {
	return fmt.Errorf("the %s has run, and its result cannot be read: %w", what, err)
}
