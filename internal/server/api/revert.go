package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/commit/engine"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// undoing is a request for a plan, or with the plan's id for the deed.
type undoing struct {
	revert.Request
	plan, reason string
}

func parseUndoing(body string) (u undoing, err error) {
	seqs := func(s *jsonscan.Scanner) (list []uint64) {
		s.Array(func() {
			list = append(list, uint64(s.Int()))
			if list[len(list)-1] == 0 {
				s.Fail(errors.New("a seq is 1 or more"))
			}
		})
		return list
	}
	err = parseObject(body, []string{"account", "since", "seqs", "except", "reason", "plan"}, func(s *jsonscan.Scanner, name string) {
		var err error
		switch name {
		case "account":
			u.Account, err = world.CleanID(s.Text())
		case "since":
			u.Since, err = parseTime(name, s.Text())
		case "seqs":
			u.Seqs = seqs(s)
		case "except":
			u.Except = seqs(s)
		case "reason":
			u.reason = s.Text()
		default:
			u.plan = s.Text()
		}
		s.Fail(err)
		s.Blame(name)
	})
	switch most := world.MaxKeyBytes - len(revert.Reason); {
	case err != nil:
		return u, malformed(err)
	case (u.Account == "") != u.Since.IsZero() || u.Account == "" && len(u.Seqs) == 0:
		return u, invalid("give account and since, or seqs, or all three")
	case len(u.reason) > most:
		return u, invalid("reason has at most %d bytes", most)
	}
	return u, nil
}

func (s *Server) isSystem(account string) (is bool) {
	_ = s.node.Committed.View(func(state *replay.State) error {
		is = state.World.IsSystem(account)
		return nil
	}) // the next read fails too
	return is
}

// postRevert plans on the node that is asked, since that can outlast a forwarded request. Only the leader applies.
func (s *Server) postRevert(w http.ResponseWriter, r *http.Request) error {
	c := calls.Get().(*call)
	defer s.release(c)
	body, err := s.readBody(c, r, world.MaxTxBytes)
	if err != nil {
		return err
	}
	u, err := parseUndoing(strings.Clone(body))
	if err != nil {
		return err
	}
	if u.plan != "" && roleOf(r) != roleAdmin {
		return forbidden(r, "apply a revert")
	}
	return s.search(w, r, func(r *http.Request, source *history.Source) error {
		plan, err := revert.Make(r.Context(), revert.Source{Source: source, IsSystem: s.isSystem}, u.Request)
		if err != nil {
			return err
		}
		var seq uint64
		if u.plan != "" && plan.Transactions > 0 {
			if u.plan != plan.ID {
				return &problem{http.StatusUnprocessableEntity, "plan_changed", "that is not the plan for this request now, so nothing was done: ask for the plan again"}
			}
			deed := revert.Deed{Ops: plan.Ops, Record: plan.Record, After: source.Journal.End.Seq, Reason: cmp.Or(u.reason, u.Account), Actor: actorOf(r)}
			if err := source.Meter.Add(deed.Size()); err != nil {
				return err
			}
			seq, err = s.commitRevert(r, deed)
			if err != nil {
				return err
			}
		}
		return writeSearchResult(w, func(out *stream) error { return writePlan(out, plan, seq) })
	})
}

// writePlan takes the seq at which the plan was carried out, or 0.
func writePlan(out *stream, plan *revert.Plan, seq uint64) error {
	head := struct {
		*revert.Plan
		Seq      uint64  `json:"seq,string,omitempty"`
		Receipts omitted `json:"receipts,omitempty"`
		Ops      omitted `json:"ops,omitempty"`
		Spent    omitted `json:"spent,omitempty"`
	}{Plan: plan, Seq: seq}
	if err := out.open(head); err != nil {
		return err
	}
	if err := writeList(out, "receipts", plan.Receipts); err != nil {
		return err
	}
	if err := writeList(out, "ops", plan.Ops); err != nil {
		return err
	}
	return writeList(out, "spent", plan.Spent)
}

// revertPath is for other nodes. Its body is a revert.Deed.
const revertPath = "/revert"

func (s *Server) commitRevert(r *http.Request, deed revert.Deed) (seq uint64, err error) {
	body, err := json.Marshal(deed)
	err = cmp.Or(err, s.recheck(r))
	if err != nil {
		return 0, err
	}
	local := func() (err error) {
		seq, err = s.runDeed(deed)
		return err
	}
	err = s.node.Router.OnLeader(r.Context(), revertPath, string(body), local, func(resp *http.Response) error {
		var reply struct {
			Seq   uint64 `json:",string"`
			Error struct{ Code, Message string }
		}
		if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
			return fmt.Errorf("%w: the leader's reply broke off: %w", engine.ErrOutcomeUnknown, err)
		}
		seq = reply.Seq
		if resp.StatusCode != http.StatusOK {
			return &problem{resp.StatusCode, reply.Error.Code, reply.Error.Message}
		}
		return nil
	})
	return seq, err
}

func (s *Server) runDeed(deed revert.Deed) (seq uint64, err error) {
	run, err := deed.Transaction()
	if err != nil {
		return 0, err
	}
	err = s.node.Run(revert.Reason+deed.Reason, deed.Actor, func(_ *sim.Sim, t *world.Txn) error {
		defer func() { seq = t.Seq() }()
		return run(t)
	})
	if refusal, is := errors.AsType[*world.Refusal](err); is {
		err = &problem{http.StatusUnprocessableEntity, refusal.Code, refusal.Message + "; nothing was done, so ask for the plan again"}
	}
	return seq, err
}

func (s *Server) serveDeed(w http.ResponseWriter, r *http.Request) {
	var deed revert.Deed
	var seq uint64
	err := json.NewDecoder(r.Body).Decode(&deed)
	if err == nil {
		seq, err = s.runDeed(deed)
	}
	if err != nil {
		s.writeError(w, err)
	} else {
		writeJSON(w, http.StatusOK, jsonscan.IntMember([]byte{'{'}, "seq", seq))
	}
}
