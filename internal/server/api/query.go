package api

import (
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/schema"
)

const (
	// maxQueryBodyBytes has room for the largest values and cursor, even if every character of them is escaped.
	maxQueryBodyBytes = 512 << 10
	// printedRowBytes is about what a row's JSON takes beside its key, owner and value.
	printedRowBytes = 80
	// shortPageRows is how many rows are read without a turn, so that a top ten does not wait behind long computations.
	shortPageRows = 25
)

var queryFields = []string{"table", "index", "equal", "from", "to", "after", "around", "limit"}

// postQuery serves POST /v1/query. It is a read, so every node answers it from its own committed world.
func (s *Server) postQuery(w http.ResponseWriter, r *http.Request) error {
	buf := buffersFor(r)
	defer s.releaseBuffers(buf)
	body, err := buf.readBody(r, maxQueryBodyBytes)
	if err != nil {
		return err
	}
	query, err := parseRowQuery(body)
	if err != nil {
		return err
	}
	if err := s.catchUp(r); err != nil {
		return err
	}

	// The size of a page is known only once it has been read. Turns bound how many long pages have no reservation yet.
	if query.Limit == 0 || query.Limit > shortPageRows {
		buf.share.takeTurn()
	}
	var seq uint64
	var page world.RowPage
	err = s.node.Committed.View(func(state *replay.State) (err error) {
		seq = state.Seq
		page, err = state.World.Query(query)
		return err
	})
	if err != nil {
		return err
	}

	// The rows are copies, so commits need not wait while they are printed.
	if size := estimatePageBytes(page); size > cap(buf.reply) {
		buf.reply = make([]byte, 0, size)
	}
	text := jsonscan.IntMember(append(buf.reply[:0], '{'), "seq", seq)
	buf.reply = closeObject(reply.AppendRowPage(text, page))
	return writeReserved(w, r, buf.reply)
}

// estimatePageBytes returns about how long a page's JSON is, so that printing it takes one allocation.
func estimatePageBytes(page world.RowPage) int {
	size := initialReplyBytes + len(page.Next)
	for _, row := range page.Rows {
		size += printedRowBytes + len(row.Key) + len(row.Owner) + len(row.Value)
	}
	return size
}

// parseRowQuery parses the body of a query. The world checks whether the query fits its table.
func parseRowQuery(body string) (query world.RowQuery, _ error) {
	err := parseObject(body, queryFields, func(scan *jsonscan.Scanner, name string) {
		readQueryField(scan, name, &query)
		scan.Blame(name)
	})
	if err != nil {
		return query, malformed(err)
	}
	if query.Table == "" {
		return query, missingField("table")
	}
	return query, nil
}

func readQueryField(scan *jsonscan.Scanner, name string, query *world.RowQuery) {
	switch name {
	case "table":
		query.Table = scan.Text()
	case "index":
		query.Index = scan.Text()
	case "equal":
		query.Equal = readEqual(scan)
	case "from":
		query.From = scan.Canonical(schema.MaxValueBytes)
	case "to":
		query.To = scan.Canonical(schema.MaxValueBytes)
	case "after":
		query.After = scan.Text()
	case "around":
		// The world takes an empty key for none, and would give the first page.
		query.Around = scan.Text()
		if query.Around == "" {
			scan.Fail(refused("invalid_query", "around is empty, and must be a row's key"))
		}
	case "limit":
		// The world takes 0 for the default, and would give rows to a caller who asked for none.
		limit := scan.Int()
		if limit < 1 || limit > world.MaxQueryRows {
			message := fmt.Sprintf("limit is %d, and must be 1 to %d", limit, world.MaxQueryRows)
			scan.Fail(refused("invalid_query", message))
		}
		query.Limit = int(limit)
	}
}

// readEqual reads a list of values, each as JSON.
func readEqual(scan *jsonscan.Scanner) (values []string) {
	scan.Array(func() {
		if len(values) == schema.MaxIndexFields {
			message := fmt.Sprintf("equal has too many values: an index has at most %d fields", schema.MaxIndexFields)
			scan.Fail(refused("invalid_query", message))
			return
		}
		values = append(values, scan.Canonical(schema.MaxValueBytes))
	})
	return values
}
