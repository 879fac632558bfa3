package api

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// MaxBroadcastBytes bounds an operator's words to the players.
const MaxBroadcastBytes = 1000

// parseTexts reads an object of just these fields, which are all text.
func parseTexts(body string, names ...string) (map[string]string, error) {
	texts := map[string]string{}
	if err := parseObject(body, names, func(s *jsonscan.Scanner, name string) {
		texts[name] = s.Text()
		s.Blame(name)
	}); err != nil {
		return nil, malformed(err)
	}
	for _, name := range names {
		if strings.TrimSpace(texts[name]) == "" {
			return nil, invalid("the field %q is missing or empty", name)
		}
	}
	return texts, nil
}

func parseNamed(body string, others ...string) (name string, texts map[string]string, err error) {
	texts, err = parseTexts(body, append(others, "name")...)
	if err == nil {
		name, err = cleanID("the name", texts["name"])
	}
	return name, texts, err
}

func (s *Server) getCommands(_ *http.Request, dst []byte) ([]byte, error) {
	return s.view(dst, func(state *replay.State, dst []byte) ([]byte, error) {
		names := append(s.node.CommandNames(), state.World.DisabledCommands()...)
		slices.Sort(names)
		dst = append(jsonscan.Name(dst, "commands"), '[')
		for _, name := range slices.Compact(names) {
			dst = append(jsonscan.BoolMember(jsonscan.TextMember(append(jsonscan.Comma(dst), '{'), "name", name), "enabled", !state.World.IsDisabled(name)), '}')
		}
		return append(dst, ']'), nil
	})
}

func switchCommand(on bool) func(*Server, http.ResponseWriter, *http.Request) error {
	return order(maxChangeBytes, func(s *Server, r *http.Request, body string, dst []byte) ([]byte, error) {
		name, _, err := parseNamed(body)
		if err != nil {
			return nil, err
		}
		return dst, s.node.Run("switch", actorOf(r), func(_ *sim.Sim, t *world.Txn) error {
			if names := s.node.CommandNames(); !slices.Contains(names, name) && !t.IsDisabled(name) {
				return &problem{http.StatusNotFound, "not_found", fmt.Sprintf("the game has no command %s; it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))}
			}
			return t.SwitchCommand(name, on)
		})
	})
}

func (s *Server) broadcast(r *http.Request, body string, dst []byte) ([]byte, error) {
	texts, err := parseTexts(body, "text")
	if err != nil {
		return nil, err
	}
	if len(texts["text"]) > MaxBroadcastBytes {
		return nil, fmt.Errorf("%w: a broadcast has at most %d bytes", jsonscan.ErrTooLarge, MaxBroadcastBytes)
	}
	return dst, s.node.Run("broadcast", actorOf(r), func(game *sim.Sim, t *world.Txn) error { return game.Broadcast(t, texts["text"]) })
}
