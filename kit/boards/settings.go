package boards

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/calendar"
	"github.com/worlddb/worldd/kit/goods"
	"github.com/worlddb/worldd/kit/reward"
	"github.com/worlddb/worldd/kit/rules"
)

// The limits of the settings. With them, every result fits in a reply to a player.
const (
	maxBoards      = 64
	maxTitleBytes  = 80
	maxPrizesBytes = 8 << 10
)

var validName = regexp.MustCompile(`^[a-z0-9_]{1,64}$`)

// The ways in which a board keeps a player's points.
const (
	keepSum  = "sum"
	keepBest = "best"
)

// Prize is the reward for each rank after those of the prize before it, up to and including the rank Top.
type Prize struct {
	Top int64 `json:"top"`
	reward.Reward
}

// board is a table [game.boards.NAME].
type board struct {
	Title   string             `json:"title"`
	Keep    string             `json:"keep"`
	Deed    string             `json:"deed"`   // the verb of the deeds that give points, if any do
	What    []string           `json:"what"`   // if there are any, only deeds that are done to these count
	Season  *calendar.Schedule `json:"season"` // nil if the board never resets
	Rewards []Prize            `json:"rewards"`
}

type settings map[string]board

func (b board) counts(deed rules.Deed) bool {
	return b.Deed != "" && b.Deed == deed.Verb && (len(b.What) == 0 || slices.Contains(b.What, deed.What))
}

func (b board) titleOr(name string) string {
	return cmp.Or(b.Title, strings.ReplaceAll(name, "_", " "))
}

func (b *Boards) checkManifest(m worldd.Manifest) error {
	all := b.settings.In(m)
	if len(all) > maxBoards {
		return fmt.Errorf("[game.boards]: there are at most %d boards", maxBoards)
	}
	return goods.CheckEach("boards", all, func(name string, config board) error {
		if err := cmp.Or(config.check(name), checkPrizes(m, config.Rewards)); err != nil || config.Deed == "" {
			return err
		}
		return b.rules.CheckDeed(m, config.Deed, config.What...)
	})
}

func (b board) check(name string) error {
	switch {
	case !validName.MatchString(name):
		return errors.New("a board's name is 1 to 64 lower-case letters, digits and '_'")
	case len(b.Title) > maxTitleBytes:
		return fmt.Errorf("a title has at most %d bytes", maxTitleBytes)
	case b.Keep != "" && b.Keep != keepSum && b.Keep != keepBest:
		return errors.New(`keep is "sum" or "best"`)
	case len(b.What) > 0 && b.Deed == "":
		return errors.New("what needs a deed")
	case b.Season == nil && len(b.Rewards) > 0:
		return errors.New("rewards need a season, at whose end they are paid")
	case b.Season == nil:
		return nil
	}
	if err := b.Season.Check(); err != nil {
		return fmt.Errorf("season: %w", err)
	}
	return nil
}

func checkPrizes(m worldd.Manifest, prizes []Prize) error {
	var above int64
	for _, prize := range prizes {
		if prize.Top <= above || prize.IsEmpty() {
			return errors.New("each of the rewards needs money or items, and a top that is over 0 and over the one before")
		}
		if err := prize.CheckIn(m); err != nil {
			return fmt.Errorf("the reward for the top %d: %w", prize.Top, err)
		}
		above = prize.Top
	}
	if text, _ := json.Marshal(prizes); len(text) > maxPrizesBytes {
		return fmt.Errorf("the rewards have over %d bytes as JSON", maxPrizesBytes)
	}
	return nil
}

// configured returns the settings of a board, or the refusal "no_board".
func (b *Boards) configured(tx *worldd.Tx, name string) (board, error) {
	config, exists := b.settings.Get(tx)[name]
	if !exists {
		return config, worldd.Refuse("no_board", "there is no board %.64q", name)
	}
	return config, nil
}
