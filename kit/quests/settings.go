package quests

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/reward"
	"github.com/worlddb/worldd/kit/rules"
)

// The limits of the settings.
const (
	maxQuests     = 500
	maxObjectives = 8
	maxCount      = 1_000_000_000
	maxTitleBytes = 80
	// maxQuestBytes bounds a quest's JSON, so that a page of the list always has room for one.
	maxQuestBytes = 4 << 10
)

// validName matches the names of quests and the verbs of deeds, which go into the names of documents and rows.
var validName = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)

// Objective is a number of deeds that a quest asks for.
type Objective struct {
	// Text tells the player what to do.
	Text string `json:"text,omitempty"`
	// Deed is the verb of the deeds that count. If What has any names, only deeds that are done to those count.
	Deed string   `json:"deed"`
	What []string `json:"what,omitempty"`
	// Count is how many are needed. In the manifest it defaults to 1.
	Count int32 `json:"count"`
}

// Quest is a table [game.quests.NAME] of the manifest.
type Quest struct {
	Title string `json:"title"`
	Text  string `json:"text,omitempty"`
	// After names the quests that a player must have claimed before it can accept this one.
	After []string `json:"after,omitempty"`
	// Daily lets a player do the quest once for each day, and not just once.
	Daily      bool          `json:"daily,omitempty"`
	Objectives []Objective   `json:"objectives"`
	Reward     reward.Reward `json:"reward"`
}

type settings map[string]Quest

func (o Objective) counts(deed rules.Deed) bool {
	return o.Deed == deed.Verb && (len(o.What) == 0 || slices.Contains(o.What, deed.What))
}

// withDefaults returns a copy of a quest of the manifest, with what that has left out filled in.
func (q Quest) withDefaults(name string) Quest {
	q.Title = cmp.Or(q.Title, strings.ReplaceAll(name, "_", " "))
	q.Objectives = slices.Clone(q.Objectives)
	for i := range q.Objectives {
		q.Objectives[i].Count = cmp.Or(q.Objectives[i].Count, 1)
	}
	return q
}

func (q *Quests) checkQuests(m worldd.Manifest) error {
	all := q.settings.In(m)
	if len(all) > maxQuests {
		return fmt.Errorf("[game.quests]: there are at most %d quests", maxQuests)
	}
	reachable := all.reachable()
	return goods.CheckEach("quests", all, func(name string, quest Quest) error {
		err := cmp.Or(quest.check(name), quest.Reward.CheckIn(m), all.checkAfter(quest, reachable))
		for _, objective := range quest.Objectives {
			err = cmp.Or(err, q.rules.CheckDeed(m, objective.Deed, objective.What...))
		}
		return err
	})
}

func (q Quest) check(name string) error {
	switch {
	case !validName.MatchString(name):
		return errors.New("a quest's name is 1 to 64 lower-case letters, digits and '_'")
	case len(q.Title) > maxTitleBytes:
		return fmt.Errorf("a title has at most %d bytes", maxTitleBytes)
	case len(q.Objectives) < 1 || len(q.Objectives) > maxObjectives:
		return fmt.Errorf("a quest has 1 to %d objectives", maxObjectives)
	}
	for _, objective := range q.Objectives {
		if !validName.MatchString(objective.Deed) {
			return errors.New("each objective needs a deed, which is 1 to 64 lower-case letters, digits and '_'")
		}
		if objective.Count < 0 || objective.Count > maxCount {
			return fmt.Errorf("an objective's count is 1 to %d", maxCount)
		}
	}
	if text, _ := json.Marshal(q); len(text) > maxQuestBytes {
		return fmt.Errorf("the quest has over %d bytes as JSON", maxQuestBytes)
	}
	return nil
}

// reachable returns the quests that a new player can come to accept.
func (all settings) reachable() map[string]bool {
	reached := map[string]bool{}
	isMissing := func(name string) bool { return !reached[name] }
	for {
		before := len(reached)
		for name, quest := range all {
			if !slices.ContainsFunc(quest.After, isMissing) {
				reached[name] = true
			}
		}
		if len(reached) == before {
			return reached
		}
	}
}

func (all settings) checkAfter(quest Quest, reachable map[string]bool) error {
	for _, name := range quest.After {
		if _, exists := all[name]; !exists {
			return fmt.Errorf("it comes after %q, which is no quest", name)
		}
		if !reachable[name] {
			return fmt.Errorf("it comes after %s, which nobody can reach: follow after to a loop or a missing quest", name)
		}
	}
	return nil
}
