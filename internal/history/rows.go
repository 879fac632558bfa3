package history

import (
	"encoding/json"
	"unsafe"

	"github.com/worlddb/worldd/world"
)

// Row is a row of a table as it was at one moment.
type Row struct {
	Owner   string          `json:"owner,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
	Version int64           `json:"version,string,omitempty"`
}

// Size returns about how much memory the row takes. r may be nil.
func (r *Row) Size() int {
	if r == nil {
		return 0
	}
	return int(unsafe.Sizeof(*r)) + len(r.Owner) + len(r.Value)
}

// NewRow returns the row that a change to a row left behind, or nil if the change deleted it.
func (c *Change) NewRow() *Row {
	if c.Op != "put_row" {
		return nil
	}
	return &Row{Owner: c.Owner, Value: c.Value, Version: c.Version}
}

// TouchesRowOf reports whether the change is to a row that an account owned before it, or owned after it.
func (c *Change) TouchesRowOf(account string) bool {
	return c.Owner == account || (c.Old != nil && c.Old.Owner == account)
}

// oldRow returns a copy of the row that a change replaced or deleted, or nil if there was none.
func oldRow(c *world.Change) *Row {
	if c.Old == "" {
		return nil
	}
	old := new(Row)
	_ = json.Unmarshal([]byte(c.Old), old) // the world wrote it
	return old
}

// oldOwner returns the owner of the row that a change replaced or deleted, or "".
func oldOwner(c *world.Change) string {
	if old := oldRow(c); old != nil {
		return old.Owner
	}
	return ""
}
