package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/world"
)

// maxHibernations is the most accounts that one request hibernates.
const maxHibernations = 10_000

type hibernateReply struct {
	Accounts []hibernationReply `json:"accounts"`
}

// hibernationReply says what became of one account.
type hibernationReply struct {
	Account    string      `json:"account"`
	Hibernated bool        `json:"hibernated"`
	InPostgres bool        `json:"in_postgres"`
	Error      errorDetail `json:"error,omitzero"`
}

// hibernate serves POST /v1/hibernate.
func (s *Server) hibernate(r *http.Request, body string) (hibernateReply, error) {
	accounts, err := parseAccountList(body)
	if err != nil {
		return hibernateReply{}, malformed(err)
	}
	results, err := s.node.Hibernator.Hibernate(r.Context(), accounts)
	replies := make([]hibernationReply, len(results))
	for i, result := range results {
		replies[i] = hibernationReply{Account: accounts[i], Hibernated: result.Err == nil, InPostgres: result.InPostgres}
		if result.Err != nil {
			replies[i].Error = s.problemFor(result.Err).detail()
		}
	}
	return hibernateReply{Accounts: replies}, err
}

// parseAccountList parses a body of the form {"accounts": [ID, ...]}.
func parseAccountList(body string) (accounts []string, err error) {
	err = parseObject(body, []string{"accounts"}, func(scan *jsonscan.Scanner, _ string) {
		scan.Array(func() {
			id, err := world.CleanID(scan.Text())
			accounts = append(accounts, id)
			if err != nil {
				scan.Fail(fmt.Errorf("accounts[%d]: %w", len(accounts)-1, err))
			} else if len(accounts) > maxHibernations {
				scan.Fail(fmt.Errorf("%w: a request hibernates at most %d accounts", jsonscan.ErrTooLarge, maxHibernations))
			}
		})
	})
	if err != nil {
		return nil, err
	}
	if len(accounts) == 0 {
		return nil, errors.New(`give "accounts", a list of ids`)
	}
	return accounts, nil
}
