package sink

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/world"
)

// isHoldChange reports whether a change begins or ends a hold. The hold's goods move by changes of their own.
func isHoldChange(change *world.Change) bool {
	return change.Op == "hold" || change.Op == "capture" || change.Op == "release" || change.Op == "expire"
}

// holdState is a hold's state at the end of a chunk.
type holdState struct {
	ended         bool
	from          string
	expiresMicros int64
}

// holdChanges holds a chunk's changes to worldd.hold_rows, by the name of each hold's container.
type holdChanges map[string]holdState

func (h holdChanges) fold(change world.Change) {
	h[change.Holder] = holdState{ended: change.Op != "hold", from: change.From, expiresMicros: change.ExpiresMicros}
}

func (h holdChanges) write(tx *sqlTx) {
	var endedAccounts, endedNames []string
	var accounts, names, containers []string
	var expiries []time.Time
	// The keys are sorted so that Postgres walks its index in order.
	for _, holder := range slices.Sorted(maps.Keys(h)) {
		hold := h[holder]
		account, name, _ := world.SplitHold(holder)
		if hold.ended {
			endedAccounts = append(endedAccounts, account)
			endedNames = append(endedNames, name)
			continue
		}
		_, container, _ := strings.Cut(hold.from, "/")
		accounts = append(accounts, account)
		names = append(names, name)
		containers = append(containers, container)
		expiries = append(expiries, time.UnixMicro(hold.expiresMicros))
	}

	if len(endedNames) > 0 {
		tx.exec(`DELETE FROM worldd.hold_rows h USING unnest($1::text[], $2::text[]) AS c (account, name)
			WHERE (h.account, h.name) = (c.account, c.name)`, endedAccounts, endedNames)
	}
	if len(names) > 0 {
		// A row exists already if the chunk has ended a hold and then used its name again.
		tx.exec(`INSERT INTO worldd.hold_rows SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::timestamptz[])
			ON CONFLICT (account, name)
				DO UPDATE SET from_container = excluded.from_container, expires_at = excluded.expires_at`,
			accounts, names, containers, expiries)
	}
}
