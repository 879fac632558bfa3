package api

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/http"

	"github.com/worlddb/worldd/internal/commit/deploy"
	"github.com/worlddb/worldd/internal/encoding/jsonscan"
	"github.com/worlddb/worldd/replay"
	"github.com/worlddb/worldd/world"
)

const (
	// maxDeploymentBodyBytes has room for a deployment's files in base64.
	maxDeploymentBodyBytes = world.MaxDeploymentBytes / 2 * 3
	maxFileNameBytes       = 1024

	// A reply lists at most maxChanges changes, and cuts each description to maxChangeRunes.
	maxChanges     = 1000
	maxChangeRunes = 200

	defaultDeploymentsLimit = 100
	maxDeploymentsLimit     = 1000
)

type deploymentReply struct {
	Number  int64  `json:"number,string"`
	Version int64  `json:"version,string"`
	Digest  string `json:"digest"`
	Source  string `json:"source"`
	Actor   string `json:"actor"`
	// A deployment that is only planned has no seq and no time.
	Seq      uint64 `json:"seq,string,omitempty"`
	At       string `json:"at,omitempty"`
	Restores int64  `json:"restores,string,omitempty"`
	HasFiles bool   `json:"has_files,omitempty"`
}

// newDeploymentReply returns the zero reply for a world that has had no deployment.
func newDeploymentReply(state *replay.State, d world.Deployment) deploymentReply {
	result := deploymentReply{
		Number:   d.Number,
		Version:  d.Version,
		Digest:   d.Digest,
		Source:   string(d.Source),
		Actor:    d.Actor,
		Seq:      d.Seq,
		Restores: d.Restores,
	}
	if d.Seq != 0 {
		result.At = replay.FormatTime(state.Corrections.Time(d.Seq, d.AtMicros))
		result.HasFiles = state.World.HasFiles(d.Number)
	}
	return result
}

type deploymentsReply struct {
	Seq         uint64            `json:"seq,string"`
	Deployments []deploymentReply `json:"deployments"`
	Next        int64             `json:"next,string,omitempty"`
}

// getDeployments serves GET /v1/deployments, which lists them from the newest back.
func (s *Server) getDeployments(r *http.Request) (deploymentsReply, error) {
	list := deploymentsReply{Deployments: []deploymentReply{}}
	limit, err := numberParam(r.URL.Query(), "limit", 1, maxDeploymentsLimit, defaultDeploymentsLimit)
	if err != nil {
		return list, err
	}
	before, err := numberParam(r.URL.Query(), "before", 1, math.MaxInt64, math.MaxInt64)
	if err != nil {
		return list, err
	}
	err = s.node.Committed.View(func(state *replay.State) error {
		list.Seq = state.Seq
		newest := min(state.World.Deployment().Number, int64(before)-1)
		oldest := max(newest-int64(limit)+1, 1)
		for number := newest; number >= oldest; number-- {
			d, _ := state.World.FindDeployment(number)
			list.Deployments = append(list.Deployments, newDeploymentReply(state, d))
		}
		if oldest > 1 {
			list.Next = oldest
		}
		return nil
	})
	return list, err
}

type deployReply struct {
	Outcome     deploy.Outcome  `json:"outcome"`
	Current     int64           `json:"current,string"`
	Deployment  deploymentReply `json:"deployment,omitzero"`
	Changes     []changeReply   `json:"changes"`
	MoreChanges int             `json:"more_changes,string,omitempty"`
	Warnings    []string        `json:"warnings,omitempty"`
}

type changeReply struct {
	What   string `json:"what"`
	Name   string `json:"name"`
	Action string `json:"action"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
}

// postDeployment serves POST /v1/deployments.
func (s *Server) postDeployment(r *http.Request, body string) (deployReply, error) {
	// The files are decoded, parsed and compressed.
	if err := shareOf(r).grow(2 * int64(len(body))); err != nil {
		return deployReply{}, err
	}
	req, err := parseDeployRequest(body, "manifest", "files")
	switch {
	case err != nil:
		return deployReply{}, err
	case req.Files.Manifest == "":
		return deployReply{}, missingField("manifest")
	case req.Files.Data[req.Files.Manifest] == nil:
		return deployReply{}, invalid("files must have the manifest, %.200q", req.Files.Manifest)
	}
	if err := req.Files.CheckSize(); err != nil {
		return deployReply{}, fmt.Errorf("%w: %w", jsonscan.ErrTooLarge, err)
	}
	return s.deploy(r, req)
}

// postRollback serves POST /v1/deployments/rollback.
func (s *Server) postRollback(r *http.Request, body string) (deployReply, error) {
	req, err := parseDeployRequest(body, "to")
	if err != nil {
		return deployReply{}, err
	}
	req.Files = nil
	return s.deploy(r, req)
}

// parseDeployRequest parses the fields that a deployment and a rollback share, and those of theirs that are given.
func parseDeployRequest(body string, own ...string) (deploy.Request, error) {
	req := deploy.Request{Source: world.SourceAPI, Files: &world.Files{Data: map[string][]byte{}}}
	number := func(scan *jsonscan.Scanner, least int64) int64 {
		n := scan.Int()
		if n < least {
			scan.Fail(fmt.Errorf("it is the number of a deployment, from %d", least))
		}
		return n
	}
	err := parseObject(body, append(own, "if_current", "dry_run"), func(scan *jsonscan.Scanner, field string) {
		switch field {
		case "manifest":
			req.Files.Manifest = scan.Text()
		case "files":
			scan.Object(func(name string) { parseFile(scan, name, req.Files) })
		case "to":
			req.RollbackTo = number(scan, 1)
		case "if_current":
			req.IfCurrent = new(number(scan, 0))
		case "dry_run":
			req.DryRun = scan.Bool()
		}
		scan.Blame(field)
	})
	if err != nil {
		return req, malformed(err)
	}
	if req.IfCurrent == nil && !req.DryRun {
		return req, invalid(`give "if_current", the number of the deployment to replace: a dry run gives it as "current"`)
	}
	return req, nil
}

func parseFile(scan *jsonscan.Scanner, name string, files *world.Files) {
	data, err := base64.StdEncoding.DecodeString(scan.Text())
	switch {
	case name == "" || len(name) > maxFileNameBytes:
		scan.Fail(fmt.Errorf("a file's name has 1 to %d bytes", maxFileNameBytes))
	case len(files.Data) == world.MaxDeploymentFiles:
		scan.Fail(fmt.Errorf("%w: a deployment has at most %d files", jsonscan.ErrTooLarge, world.MaxDeploymentFiles))
	case files.Data[name] != nil:
		scan.Fail(jsonscan.Repeated(name))
	case err != nil:
		scan.Fail(fmt.Errorf("%.200q must be in base64: %w", name, err))
	}
	files.Data[name] = data
}

func (s *Server) deploy(r *http.Request, req deploy.Request) (deployReply, error) {
	req.Actor = actorOf(r)
	result, err := s.node.Deployments.Deploy(r.Context(), req)
	if bad, is := errors.AsType[*deploy.BadError](err); is {
		return deployReply{}, refused("bad_deployment", bad.Error())
	}
	if err != nil {
		return deployReply{}, err
	}

	reply := deployReply{
		Outcome:     result.Outcome,
		Current:     result.Current,
		Changes:     []changeReply{},
		MoreChanges: max(len(result.Changes)-maxChanges, 0),
		Warnings:    result.Warnings,
	}
	for _, c := range result.Changes[:len(result.Changes)-reply.MoreChanges] {
		change := changeReply{What: c.What, Name: shorten(c.Name), Action: c.Action, From: shorten(c.From), To: shorten(c.To)}
		reply.Changes = append(reply.Changes, change)
	}
	err = s.node.Committed.View(func(state *replay.State) error {
		reply.Deployment = newDeploymentReply(state, result.Deployment)
		return nil
	})
	return reply, err
}

func shorten(text string) string {
	if short := fmt.Sprintf("%.*s", maxChangeRunes, text); short != text {
		return short + "..."
	}
	return text
}
