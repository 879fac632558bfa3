package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/worlddb/worldd/client"
)

// holdPrefix begins the name under which an account has a hold's goods among its containers.
const holdPrefix = "hold/"

// holdTerms is a hold without its goods.
type holdTerms struct {
	Hold      string    `json:"hold"`
	From      string    `json:"from"`
	ExpiresAt time.Time `json:"expires_at"`
}

// withHolds adds the member "holds" to a reply about an account, with the terms of the holds whose goods it shows. That
// is the shape of a line of an export.
func (s *server) withHolds(ctx context.Context, id string, reply []byte) ([]byte, error) {
	account, err := decode[client.Account](reply, nil)
	isHold := func(name string) bool { return strings.HasPrefix(name, holdPrefix) }
	if err != nil || !slices.ContainsFunc(sortedKeys(account.Containers), isHold) {
		return reply, err
	}

	type page struct {
		Holds []holdTerms
		Next  string
	}
	holds := []holdTerms{}
	for query := (url.Values{}); ; {
		p, err := decode[page](s.call(ctx, "GET", "/v1/accounts/"+url.PathEscape(id)+"/holds?"+query.Encode(), nil))
		if err != nil {
			return nil, err
		}
		for _, hold := range p.Holds {
			if _, isShown := account.Containers[holdPrefix+hold.Hold]; isShown {
				holds = append(holds, hold)
			}
		}
		if p.Next == "" {
			break
		}
		query.Set("after", p.Next)
	}
	list, err := json.Marshal(holds)
	open := bytes.TrimSuffix(bytes.TrimSpace(reply), []byte("}"))
	return fmt.Appendf(nil, "%s,\"holds\":%s}\n", open, list), err
}

// describeHold returns what follows a container's name, which is "" unless it is the container of one of the holds.
func describeHold(holds []holdTerms, container string) string {
	i := slices.IndexFunc(holds, func(hold holdTerms) bool { return holdPrefix+hold.Hold == container })
	if i < 0 {
		return ""
	}
	return fmt.Sprintf(", on hold from %s until %s", holds[i].From, holds[i].ExpiresAt.UTC().Format(time.RFC3339))
}
