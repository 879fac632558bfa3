package match

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/rules"
)

const (
	// maxPlayers bounds one match.
	maxPlayers = 40
	// maxReadySeconds bounds a ready check.
	maxReadySeconds = 300
	// defaultMinutes is the time limit of a match whose queue sets none.
	defaultMinutes = 30
)

var queueName = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)

// settings is the table [game.match].
type settings struct {
	StartRating   int64            `json:"start_rating"`
	KFactor       int64            `json:"k_factor"`       // the most that one match changes a rating
	Window        int64            `json:"window"`         // how far apart two ratings may be at first
	Widen         int64            `json:"widen"`          // what each second of waiting adds to the window
	AwaySeconds   int64            `json:"away_seconds"`   // how long a player may be out of its match, in all
	LingerSeconds int64            `json:"linger_seconds"` // how long the players may stay after the result
	Queues        map[string]queue `json:"queues"`
}

var defaults = settings{StartRating: 1000, KFactor: 32, Window: 100, Widen: 10, AwaySeconds: 120, LingerSeconds: 60}

// queue is a table [game.match.queues.NAME].
type queue struct {
	Title    string `json:"title"` // for clients
	About    string `json:"about"` // for clients
	Template string `json:"template"`
	Teams    int    `json:"teams"`
	TeamSize int    `json:"team_size"`
	Minutes  int64  `json:"minutes"`
	Goal     goal   `json:"goal"`
	// ReadySeconds is how long the players have to accept a match. With 0, they are not asked.
	ReadySeconds int64 `json:"ready_seconds"`
}

// goal is a deed that wins a match. An empty What stands for anything.
type goal struct {
	Verb string `json:"verb"`
	What string `json:"what"`
}

func (q queue) timeLimit() time.Duration {
	return time.Duration(cmp.Or(q.Minutes, defaultMinutes)) * time.Minute
}

func (s settings) Check() error {
	for _, limit := range []struct {
		name        string
		value, most int64
	}{
		{"start_rating", s.StartRating, 1_000_000},
		{"k_factor", s.KFactor, 1000},
		{"window", s.Window, 1_000_000},
		{"widen", s.Widen, 1_000_000},
		{"away_seconds", s.AwaySeconds, 3600},
		{"linger_seconds", s.LingerSeconds, 3600},
	} {
		if limit.value < 0 || limit.value > limit.most {
			return fmt.Errorf("%s is 0 to %d", limit.name, limit.most)
		}
	}
	return nil
}

func (m *Match) checkQueues(manifest worldd.Manifest) error {
	return goods.CheckEach("match.queues", m.settings.In(manifest).Queues, func(name string, q queue) error {
		switch {
		case !queueName.MatchString(name):
			return errors.New("a queue's name is 1 to 64 lower-case letters, digits and underscores")
		case !manifest.HasTemplate(q.Template):
			return fmt.Errorf("template must name a zone that has instance = true, and %q does not", q.Template)
		case q.Teams < 1 || q.TeamSize < 1 || q.Teams > maxPlayers/q.TeamSize:
			return fmt.Errorf("teams and team_size are at least 1, and make at most %d players", maxPlayers)
		case q.Minutes < 0 || q.Minutes > 1440:
			return errors.New("minutes is 1 to 1440")
		case q.ReadySeconds < 0 || q.ReadySeconds > maxReadySeconds:
			return fmt.Errorf("ready_seconds is 0 to %d", maxReadySeconds)
		}
		if err := q.Goal.check(m.rules, manifest); err != nil {
			return fmt.Errorf("its goal: %w", err)
		}
		return nil
	})
}

// check returns an error if there is a goal, and nobody could reach it.
func (g goal) check(r *rules.Rules, manifest worldd.Manifest) error {
	switch {
	case g == goal{}:
		return nil
	case g.Verb == "":
		return errors.New("it needs a verb")
	case g.Verb == "enter" || g.Verb == "match" || g.Verb == "win":
		return fmt.Errorf("the deed %s is done only before or after a match", g.Verb)
	case g.What == "":
		return r.CheckDeed(manifest, g.Verb)
	}
	return r.CheckDeed(manifest, g.Verb, g.What)
}

// queueNamed returns a queue's settings, or refuses.
func (m *Match) queueNamed(tx *worldd.Tx, name string) (queue, error) {
	q, exists := m.settings.Get(tx).Queues[name]
	if !exists {
		return q, worldd.Refuse("no_queue", "there is no queue named %.64q", name)
	}
	return q, nil
}
