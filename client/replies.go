package client

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
)

// readReplies parses the reply to a batch, and gives each call its outcome.
func readReplies(reply string, calls []*call) error {
	s := jsonscan.New(reply)
	count := 0
	results := make([]Result, 0, len(calls))
	s.Object(func(name string) {
		if name != "replies" {
			s.Skip()
			return
		}
		s.Array(func() {
			count++
			if count <= len(calls) {
				results = calls[count-1].read(&s, results)
			}
		})
	})
	if s.Err() == nil && count != len(calls) {
		return fmt.Errorf("%d replies to %d transactions", count, len(calls))
	}
	return s.Err()
}

// read parses one transaction's reply into the call's outcome. It appends the call's results to a slice that all the
// calls of one request share, and returns that slice.
func (c *call) read(s *jsonscan.Scanner, results []Result) []Result {
	c.Outcome = Outcome{Receipt: Receipt{Key: c.Key}}
	status := 0
	first := len(results)
	errorText := ""
	s.Object(func(name string) {
		switch name {
		case "status":
			status = int(s.Int())
		case "seq":
			c.Seq = uint64(s.Int())
		case "replayed":
			c.Replayed = s.Bool()
		case "results":
			s.Array(func() { results = append(results, readResult(s)) })
		case "error":
			errorText = s.Skip()
		default:
			s.Skip()
		}
	})
	c.Results = results[first:len(results):len(results)]
	if status != http.StatusOK {
		var parsed errorJSON
		s.Fail(json.Unmarshal([]byte(errorText), &parsed))
		e := parsed.asError(status)
		e.Seq = c.Seq
		e.Replayed = c.Replayed
		c.Outcome = Outcome{Receipt: Receipt{Key: c.Key}, Err: e}
	}
	return results
}

func readResult(s *jsonscan.Scanner) (r Result) {
	s.Object(func(name string) {
		switch name {
		case "amount":
			r.Amount = s.Int()
		case "item":
			r.Item = ItemID(s.Int())
		case "items":
			var lots []Lot
			s.Fail(json.Unmarshal([]byte(s.Skip()), &lots))
			r.Items = lots
		case "version":
			r.Version = s.Int()
		case "value":
			r.Value = json.RawMessage(s.Skip())
		case "entity":
			r.Entity = s.Int()
		case "created":
			r.Created = s.Bool()
		default:
			s.Skip()
		}
	})
	return r
}
