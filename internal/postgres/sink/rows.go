package sink

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/worlddb/worldd/world"
)

var rowHistoryColumns = strings.Fields(
	"seq tx_seq at tx_key reason actor table_name key action version owner value old_version old_owner old_value")

// isRowChange reports whether a change writes or deletes a row of one of the world's tables.
func isRowChange(change *world.Change) bool {
	return change.Op == "put_row" || change.Op == "delete_row"
}

// rowHistoryRow returns the values of rowHistoryColumns for the change at a seq.
func rowHistoryRow(change world.Change, seq int64, txValues []any) ([]any, error) {
	var old struct {
		Version int64 `json:",string"`
		Owner   string
		Value   json.RawMessage
	}
	if change.Old != "" {
		if err := json.Unmarshal([]byte(change.Old), &old); err != nil {
			return nil, fmt.Errorf("read the old row of the event at seq %d: %w", seq, err)
		}
	}

	row := make([]any, 0, len(rowHistoryColumns))
	row = append(row, seq)
	row = append(row, txValues...)
	row = append(row, change.Table, change.Key)
	if change.Op == "put_row" {
		row = append(row, "put", change.Version, orNull(change.Owner), change.Value)
	} else {
		row = append(row, "delete", nil, nil, nil)
	}
	return append(row, orNull(old.Version), orNull(old.Owner), orNull(string(old.Value))), nil
}

type rowKey struct{ table, key string }

// rowState is a row's state at the end of a chunk.
type rowState struct {
	deleted      bool
	version      int64
	owner, value string
}

// rowChanges holds a chunk's changes to worldd.rows.
type rowChanges map[rowKey]rowState

func (r rowChanges) fold(change world.Change) {
	r[rowKey{table: change.Table, key: change.Key}] = rowState{
		deleted: change.Op == "delete_row",
		version: change.Version,
		owner:   change.Owner,
		value:   change.Value,
	}
}

func (r rowChanges) write(tx *sqlTx) {
	var deletedTables, deletedKeys []string
	var tables, keys, owners, values []string
	var versions []int64
	// The keys are sorted so that Postgres walks its index in order.
	inOrder := func(a, b rowKey) int { return cmp.Or(cmp.Compare(a.table, b.table), cmp.Compare(a.key, b.key)) }
	for _, id := range slices.SortedFunc(maps.Keys(r), inOrder) {
		row := r[id]
		if row.deleted {
			deletedTables = append(deletedTables, id.table)
			deletedKeys = append(deletedKeys, id.key)
			continue
		}
		tables = append(tables, id.table)
		keys = append(keys, id.key)
		versions = append(versions, row.version)
		owners = append(owners, row.owner)
		values = append(values, row.value)
	}

	if len(deletedKeys) > 0 {
		tx.exec(`DELETE FROM worldd.rows r USING unnest($1::text[], $2::text[]) AS c (table_name, key)
			WHERE (r.table_name, r.key) = (c.table_name, c.key)`, deletedTables, deletedKeys)
	}
	if len(keys) > 0 {
		tx.exec(`INSERT INTO worldd.rows
			SELECT table_name, key, version, nullif(owner, ''), value::jsonb
			FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[], $5::text[])
				AS c (table_name, key, version, owner, value)
			ON CONFLICT (table_name, key)
				DO UPDATE SET version = excluded.version, owner = excluded.owner, value = excluded.value`,
			tables, keys, versions, owners, values)
	}
}
