package api

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/postgres/sink"
	"github.com/worlddb/worldd/world"
)

// MaxHibernations is the most accounts that one request hibernates.
const MaxHibernations = 10_000

func (s *Server) runHibernate(r *http.Request, body string, dst []byte) ([]byte, error) {
	var accounts []string
	err := parseObject(body, []string{"accounts"}, func(scan *jsonscan.Scanner, _ string) {
		scan.Array(func() {
			id, err := world.CleanID(scan.Text())
			accounts = append(accounts, id)
			if err != nil {
				scan.Fail(fmt.Errorf("accounts[%d]: %w", len(accounts)-1, err))
			} else if len(accounts) > MaxHibernations {
				scan.Fail(fmt.Errorf("%w: a request hibernates at most %d accounts", jsonscan.ErrTooLarge, MaxHibernations))
			}
		})
	})
	if err == nil && len(accounts) == 0 {
		err = errors.New(`give "accounts", a list of ids`)
	}
	if err != nil {
		return nil, malformed(err)
	}
	results, err := s.node.Hibernator.Hibernate(r.Context(), accounts)
	dst = append(jsonscan.Name(dst, "accounts"), '[')
	for i, result := range results {
		dst = jsonscan.TextMember(append(jsonscan.Comma(dst), '{'), "account", accounts[i])
		dst = jsonscan.BoolMember(jsonscan.BoolMember(dst, "hibernated", result.Err == nil), "in_postgres", result.InPostgres)
		if result.Err != nil {
			dst = s.problemFor(result.Err).appendJSON(dst, -1)
		}
		dst = append(dst, '}')
	}
	return append(dst, ']'), err
}

func (s *Server) runRebuild(r *http.Request, body string, dst []byte) ([]byte, error) {
	var opts sink.RebuildOptions
	err := parseObject(body, []string{"take_over", "discard_history"}, func(scan *jsonscan.Scanner, name string) {
		if name == "take_over" {
			opts.TakeOver = scan.Bool()
		} else {
			opts.DiscardHistory = scan.Bool()
		}
	})
	if err != nil {
		return nil, malformed(err)
	}
	at, _ := s.node.Committed.Position()
	return jsonscan.IntMember(dst, "seq", at.Seq), s.node.RebuildSink(r.Context(), opts)
}

func appendSink(dst []byte, s sink.Status) []byte {
	dst = jsonscan.TextMember(append(jsonscan.Name(dst, "sink"), '{'), "state", string(s.State))
	if s.Error != "" {
		dst = jsonscan.TextMember(dst, "error", s.Error)
	}
	if !s.Known {
		return append(dst, '}')
	}
	if s.LostAccounts > 0 {
		dst = jsonscan.IntMember(dst, "lost_accounts", s.LostAccounts)
	}
	dst = jsonscan.IntMember(jsonscan.IntMember(dst, "seq", s.Seq), "lag_events", s.LagEvents)
	dst = append(jsonscan.Name(strconv.AppendFloat(jsonscan.Name(dst, "lag_seconds"), s.LagSeconds, 'f', 3, 64), "gaps"), '[')
	for _, gap := range s.Gaps {
		dst = append(jsonscan.IntMember(jsonscan.IntMember(append(jsonscan.Comma(dst), '{'), "first_seq", gap.First), "last_seq", gap.Last), '}')
	}
	return append(dst, ']', '}')
}
