package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/internal/history"
	"github.com/worlddb/worldd/internal/history/revert"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

// peerRevertPath is where another node has the leader apply a revert. The body is the JSON of a [revert.ApprovedPlan].
const peerRevertPath = "/revert"

// revertRequest is the body of POST /v1/revert. Without planID it asks for a plan. With planID it applies that plan.
type revertRequest struct {
	revert.Request
	planID string
	reason string
}

func parseRevertRequest(body string) (req revertRequest, err error) {
	fields := []string{"account", "since", "seqs", "except", "reason", "plan"}
	err = parseObject(body, fields, func(scan *jsonscan.Scanner, name string) {
		var err error
		switch name {
		case "account":
			req.Account, err = world.CleanID(scan.Text())
		case "since":
			req.Since, err = parseTime(name, scan.Text())
		case "seqs":
			req.Seqs = parseSeqs(scan)
		case "except":
			req.Except = parseSeqs(scan)
		case "reason":
			req.reason = scan.Text()
		case "plan":
			req.planID = scan.Text()
		}
		scan.Fail(err)
		scan.Blame(name)
	})
	if err != nil {
		return req, malformed(err)
	}

	hasAccount := req.Account != ""
	hasSince := !req.Since.IsZero()
	selectsNothing := !hasAccount && len(req.Seqs) == 0
	if hasAccount != hasSince || selectsNothing {
		return req, invalid("give account and since, or seqs, or all three")
	}
	if maxBytes := world.MaxKeyBytes - len(revert.Reason); len(req.reason) > maxBytes {
		return req, invalid("reason has at most %d bytes", maxBytes)
	}
	return req, nil
}

func parseSeqs(scan *jsonscan.Scanner) (seqs []uint64) {
	scan.Array(func() {
		seq := uint64(scan.Int())
		if seq == 0 {
			scan.Fail(errors.New("a seq is 1 or more"))
		}
		seqs = append(seqs, seq)
	})
	return seqs
}

// postRevert serves POST /v1/revert. The node that is asked makes the plan, since planning can outlast a forwarded
// request. Only the leader applies the plan.
func (s *Server) postRevert(w http.ResponseWriter, r *http.Request) error {
	buf := smallBuffers.Get().(*buffers)
	defer s.releaseBuffers(buf)
	body, err := buf.readBody(r, world.MaxTxBytes)
	if err != nil {
		return err
	}
	req, err := parseRevertRequest(strings.Clone(body))
	if err != nil {
		return err
	}
	wantsApply := req.planID != ""
	if wantsApply && roleOf(r) != roleAdmin {
		return roleMayNot(r, "apply a revert")
	}

	return s.search(w, r, func(r *http.Request, source *history.Source) error {
		revertSource := revert.Source{Source: source, IsSystem: s.isSystemAccount, ReadWorld: s.readPresentWorld}
		plan, err := revert.Make(r.Context(), revertSource, req.Request)
		if err != nil {
			return err
		}
		var appliedSeq uint64
		if wantsApply && plan.Transactions > 0 {
			appliedSeq, err = s.applyPlan(r, req, plan, source)
			if err != nil {
				return err
			}
		}
		return writeSearchResult(w, func(out *stream) error { return writePlan(out, plan, appliedSeq) })
	})
}

func (s *Server) isSystemAccount(account string) (isSystem bool) {
	// If this read fails, the plan's next read fails too.
	_ = s.node.Committed.View(func(state *replay.State) error {
		isSystem = state.World.IsSystem(account)
		return nil
	})
	return isSystem
}

// readPresentWorld calls fn with the committed world.
func (s *Server) readPresentWorld(fn func(*world.World) error) error {
	return s.node.Committed.View(func(state *replay.State) error { return fn(state.World) })
}

// writePlan writes a plan as an open object. appliedSeq is the seq at which the plan was applied, or 0.
func writePlan(out *stream, plan *revert.Plan, appliedSeq uint64) error {
	head := struct {
		*revert.Plan
		Seq      uint64  `json:"seq,string,omitempty"`
		Receipts omitted `json:"receipts,omitempty"`
		Ops      omitted `json:"ops,omitempty"`
		Spent    omitted `json:"spent,omitempty"`
		RowsLeft omitted `json:"rows_left,omitempty"`
	}{Plan: plan, Seq: appliedSeq}
	if err := out.openObject(head); err != nil {
		return err
	}
	if err := writeList(out, "receipts", plan.Receipts); err != nil {
		return err
	}
	if err := writeList(out, "ops", plan.Ops); err != nil {
		return err
	}
	if len(plan.RowsLeft) > 0 {
		if err := writeList(out, "rows_left", plan.RowsLeft); err != nil {
			return err
		}
	}
	return writeList(out, "spent", plan.Spent)
}

// applyPlan commits a plan that has just been made, if it is the plan that the caller approved.
func (s *Server) applyPlan(
	r *http.Request, req revertRequest, plan *revert.Plan, source *history.Source,
) (seq uint64, err error) {
	if req.planID != plan.ID {
		return 0, refused("plan_changed",
			"that is not the plan for this request now, so nothing was done: ask for the plan again")
	}
	approved := revert.ApprovedPlan{
		Ops:    plan.Ops,
		Record: plan.Record,
		After:  source.Journal.End.Seq,
		Reason: cmp.Or(req.reason, req.Account),
		Actor:  actorOf(r),
	}
	if err := source.Meter.Add(approved.Size()); err != nil {
		return 0, err
	}
	return s.revertOnLeader(r, approved)
}

// revertOnLeader has the leader commit a revert, and returns the revert's seq.
func (s *Server) revertOnLeader(r *http.Request, approved revert.ApprovedPlan) (seq uint64, err error) {
	body, err := json.Marshal(approved)
	if err != nil {
		return 0, err
	}
	if err := s.recheckToken(r); err != nil {
		return 0, err
	}
	local := func() (err error) {
		seq, err = s.commitRevert(approved)
		return err
	}
	readReply := func(resp *http.Response) error {
		var reply struct {
			seqReply
			errorReply
		}
		if err := json.NewDecoder(resp.Body).Decode(&reply); err != nil {
			return leaderReplyBrokeOff(err)
		}
		seq = reply.Seq
		if resp.StatusCode != http.StatusOK {
			return newProblem(resp.StatusCode, reply.Error.Code, reply.Error.Message)
		}
		return nil
	}
	err = s.node.Router.OnLeader(r.Context(), peerRevertPath, string(body), local, readReply)
	return seq, err
}

// servePeerRevert is the leader's side of revertOnLeader.
func (s *Server) servePeerRevert(w http.ResponseWriter, r *http.Request) error {
	var approved revert.ApprovedPlan
	if err := json.NewDecoder(r.Body).Decode(&approved); err != nil {
		return err
	}
	seq, err := s.commitRevert(approved)
	if err != nil {
		return err
	}
	return writeReply(w, http.StatusOK, seqReply{Seq: seq})
}

// commitRevert runs on the leader, and commits a revert as one transaction.
func (s *Server) commitRevert(approved revert.ApprovedPlan) (seq uint64, err error) {
	run, err := approved.Transaction()
	if err != nil {
		return 0, err
	}
	err = s.node.Run(revert.Reason+approved.Reason, approved.Actor, func(_ *sim.Sim, txn *world.Txn) error {
		err := run(txn)
		seq = txn.Seq()
		return err
	})
	if refusal, ok := errors.AsType[*world.Refusal](err); ok {
		err = refused(refusal.Code, refusal.Message+"; nothing was done, so ask for the plan again")
	}
	return seq, err
}
