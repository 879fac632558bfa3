package social

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/kit/goods"
)

// maxPrivateAttrs bounds the setting private_attrs.
const maxPrivateAttrs = 100

// privacySettings is the table [game.privacy].
type privacySettings struct {
	PrivateAttrs []string `json:"private_attrs"`
}

func (s privacySettings) Check() error {
	if len(s.PrivateAttrs) > maxPrivateAttrs {
		return fmt.Errorf("private_attrs has at most %d names", maxPrivateAttrs)
	}
	return nil
}

// Privacy decides which of an item's attributes are shown to players other than its holder.
type Privacy struct {
	settings worldd.Settings[privacySettings]
}

// PrivacyOf returns a game's Privacy, whose settings are the manifest's table [game.privacy]. All calls for one game
// return the same value.
func PrivacyOf(g *worldd.Game) *Privacy {
	return worldd.Shared(g, func(g *worldd.Game) *Privacy {
		return &Privacy{settings: worldd.NewSettings(g, "privacy", privacySettings{})}
	})
}

// PrivateAttrs returns the names of the attributes that only an item's holder sees. "*" stands for all of them.
func (p *Privacy) PrivateAttrs(tx *worldd.Tx) []string { return p.settings.Get(tx).PrivateAttrs }

// PublicAttrs returns an item's attributes, which are JSON, without the private ones. If none are left it returns "",
// as for an item that has none.
func (p *Privacy) PublicAttrs(tx *worldd.Tx, attrs string) string {
	private := p.PrivateAttrs(tx)
	if len(private) == 0 {
		return attrs
	}
	var members map[string]json.RawMessage
	if slices.Contains(private, "*") || json.Unmarshal([]byte(attrs), &members) != nil {
		return ""
	}
	maps.DeleteFunc(members, func(name string, _ json.RawMessage) bool { return slices.Contains(private, name) })
	if len(members) == 0 {
		return ""
	}
	// The text is encoded again even if nothing was removed, or its form could give away that something was.
	text, _ := json.Marshal(members) // they have just been decoded
	return string(text)
}

// PublicParcel returns a copy of a parcel without its items' private attributes.
func (p *Privacy) PublicParcel(tx *worldd.Tx, parcel goods.Parcel) goods.Parcel {
	parcel.Items = slices.Clone(parcel.Items)
	for i, stack := range parcel.Items {
		parcel.Items[i].Attrs = p.PublicAttrs(tx, stack.Attrs)
	}
	return parcel
}
