package api

import (
	"errors"
	"net/http"
	"slices"

	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
	"github.com/worlddb/worldd/world/reply"
	"github.com/worlddb/worldd/world/schema"
)

type tablesReply struct {
	Seq    uint64      `json:"seq,string"`
	Tables []tableInfo `json:"tables"`
}

type tableInfo struct {
	Name    string         `json:"name"`
	Rows    int64          `json:"rows,string"`
	Fields  []schema.Field `json:"fields"`
	Indexes []indexInfo    `json:"indexes"`
}

type indexInfo struct {
	Name   string   `json:"name"`
	Fields []string `json:"fields"`
	Unique bool     `json:"unique"`
	Ready  bool     `json:"ready"`
}

// getTables serves GET /v1/tables. It leaves out the tables and fields that are retired, which /v1/catalog has.
func (s *Server) getTables(r *http.Request) (tablesReply, error) {
	shareOf(r).takeTurn()
	list := tablesReply{Tables: []tableInfo{}}
	err := s.node.Committed.View(func(state *replay.State) error {
		list.Seq = state.Seq
		for _, table := range state.World.Catalog().Tables {
			if table.Retired {
				continue
			}
			stats, err := state.World.TableStats(table.Name)
			if err != nil {
				return err
			}
			list.Tables = append(list.Tables, describeTable(table, stats))
		}
		return nil
	})
	return list, err
}

func describeTable(table schema.Table, stats world.TableStats) tableInfo {
	info := tableInfo{Name: table.Name, Rows: stats.Rows, Fields: []schema.Field{}, Indexes: []indexInfo{}}
	for _, field := range table.Fields {
		if !field.Retired {
			info.Fields = append(info.Fields, field)
		}
	}
	for _, index := range table.Indexes {
		info.Indexes = append(info.Indexes, indexInfo{
			Name:   index.Name,
			Fields: index.Fields,
			Unique: index.Unique,
			Ready:  !slices.Contains(stats.Filling, index.Name),
		})
	}
	return info
}

// getRow serves GET /v1/tables/TABLE/rows/KEY.
func (s *Server) getRow(r *http.Request, dst []byte) ([]byte, error) {
	table := r.PathValue("table")
	key := r.PathValue("key")
	if err := checkKey("the row's key", key); err != nil {
		return nil, err
	}
	return s.appendView(dst, func(dst []byte, w *world.World) ([]byte, error) {
		row, found, err := w.Row(table, key)
		if unknownTable, is := errors.AsType[*world.Refusal](err); is {
			return nil, notFound("%s", unknownTable.Message)
		}
		if err != nil {
			return nil, err
		}
		if !found {
			return nil, notFound("the table %s has no row %q", table, key)
		}
		return reply.AppendRow(dst, row), nil
	})
}
