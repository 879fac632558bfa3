package pgtest

import (
	"fmt"
	"strings"

	"github.com/worlddb/worldd/world"
)

// ExpectHolds checks that worldd.holds has these holds and no others, with their sources and expiries. ExpectState
// checks what they hold.
func (db DB) ExpectHolds(holds []world.LiveHold) {
	db.t.Helper()
	var want []string
	for _, hold := range holds {
		want = append(want, fmt.Sprintf("%s|%s|%s|%d", hold.Account, hold.Name, hold.From, hold.ExpiresMicros))
	}
	got := db.SQL(`SELECT DISTINCT account, name, concat_ws('/', account, nullif(from_container, '')),
		(extract(epoch FROM expires_at) * 1e6)::bigint FROM worldd.holds`)
	db.expectLines(strings.FieldsFunc(got, func(r rune) bool { return r == '\n' }), want)
}
