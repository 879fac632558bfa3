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

// maxBroadcastBytes bounds an operator's message to the players.
const maxBroadcastBytes = 1000

type commandsReply struct {
	Seq      uint64         `json:"seq,string"`
	Commands []commandReply `json:"commands"`
	Queries  []queryReply   `json:"queries"`
}

type commandReply struct {
	Name    string `json:"name"`
	Enabled bool   `json:"enabled"`
}

type queryReply struct {
	Name string `json:"name"`
}

// getCommands serves GET /v1/commands, which lists the game's commands and queries. It also lists a disabled command
// that the game no longer has.
func (s *Server) getCommands(*http.Request) (commandsReply, error) {
	list := commandsReply{Commands: []commandReply{}, Queries: []queryReply{}}
	rules, err := s.node.DeployedRules()
	if err != nil {
		return list, err
	}
	for _, query := range rules.Lookups() {
		list.Queries = append(list.Queries, queryReply{Name: query.Name})
	}
	err = s.node.Committed.View(func(state *replay.State) error {
		list.Seq = state.Seq
		names := append(rules.CommandNames(), state.World.DisabledCommands()...)
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			command := commandReply{Name: strings.Clone(name), Enabled: !state.World.IsDisabled(name)}
			list.Commands = append(list.Commands, command)
		}
		return nil
	})
	return list, err
}

// disableCommand serves POST /v1/commands/disable.
func (s *Server) disableCommand(r *http.Request, body string) (emptyReply, error) {
	return emptyReply{}, s.setCommandEnabled(r, body, false)
}

// enableCommand serves POST /v1/commands/enable.
func (s *Server) enableCommand(r *http.Request, body string) (emptyReply, error) {
	return emptyReply{}, s.setCommandEnabled(r, body, true)
}

func (s *Server) setCommandEnabled(r *http.Request, body string, enabled bool) error {
	name, err := parseName(body)
	if err != nil {
		return err
	}
	rules, err := s.node.DeployedRules()
	if err != nil {
		return err
	}
	return s.node.Run("switch", actorOf(r), func(_ *sim.Sim, txn *world.Txn) error {
		names := rules.CommandNames()
		if !slices.Contains(names, name) && !txn.IsDisabled(name) {
			return notFound("the game has no command %s; it has %s", name, cmp.Or(strings.Join(names, ", "), "none"))
		}
		return txn.SwitchCommand(name, enabled)
	})
}

// broadcast serves POST /v1/broadcast.
func (s *Server) broadcast(r *http.Request, body string) (emptyReply, error) {
	text, err := parseRequiredText(body, "text")
	if err != nil {
		return emptyReply{}, err
	}
	if len(text) > maxBroadcastBytes {
		return emptyReply{}, fmt.Errorf("%w: a broadcast has at most %d bytes", jsonscan.ErrTooLarge, maxBroadcastBytes)
	}
	err = s.node.Run("broadcast", actorOf(r), func(game *sim.Sim, txn *world.Txn) error {
		return game.Broadcast(txn, text)
	})
	return emptyReply{}, err
}
