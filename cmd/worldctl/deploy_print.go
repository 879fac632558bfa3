package main

import (
	"context"
	"fmt"
	"io"
	"time"
)

// listedDeployments is how many deployments --list shows. It is the most that the server gives at once.
const listedDeployments = 1000

type deployment struct {
	Number, Version, Digest, Source, Actor string
	At                                     time.Time
	Restores                               int64 `json:",string"`
	HasFiles                               bool  `json:"has_files"`
}

func (d deployment) String() string {
	return fmt.Sprintf("%s (version %s, digest %.12s)", d.Number, d.Version, d.Digest)
}

// deployResult is the reply to a deployment or a rollback.
type deployResult struct {
	Outcome     string
	Current     int64 `json:",string"`
	Deployment  deployment
	Changes     []struct{ What, Name, Action, From, To string }
	MoreChanges int64 `json:"more_changes,string"`
	Warnings    []string
}

func printChanges(t *table, plan deployResult) {
	if plan.Deployment.Restores != 0 {
		t.row(fmt.Sprintf("Going back to the files of the deployment %d.", plan.Deployment.Restores))
	}
	for _, c := range plan.Changes {
		detail := c.From + c.To
		if c.Action == "changed" {
			detail = c.From + " -> " + c.To
		}
		t.row(c.Action, c.What, c.Name, detail)
	}
	if plan.MoreChanges > 0 {
		t.row(fmt.Sprintf("and %d more", plan.MoreChanges))
	}
	for _, warning := range plan.Warnings {
		t.row("Warning: " + warning)
	}
}

// printPlan prints the reply to a dry run that nothing follows.
func printPlan(t *table, plan deployResult) {
	if plan.Outcome == "unchanged" {
		printDeployed(t, plan)
		return
	}
	printChanges(t, plan)
	t.row(fmt.Sprintf("This was a dry run, and nothing has changed. It would replace the deployment %d.", plan.Current))
}

func printDeployed(t *table, result deployResult) {
	switch {
	case result.Outcome == "unchanged":
		t.row("Nothing to change: the world runs this already.")
	case result.Outcome == "replayed" && fmt.Sprint(result.Current) != result.Deployment.Number:
		t.row(fmt.Sprintf("The deployment %s was made, and %d has replaced it since.", result.Deployment, result.Current))
	default:
		t.row(fmt.Sprintf("The deployment %s is live.", result.Deployment))
	}
}

func (a *app) listDeployments(ctx context.Context, out io.Writer) error {
	reply, err := a.call(ctx, "GET", fmt.Sprint("/v1/deployments?limit=", listedDeployments), nil)
	if err != nil {
		return err
	}
	return printReply(a, out, reply, func(t *table, all struct{ Deployments []deployment }) {
		t.row("NUMBER", "AT", "BY", "SOURCE", "VERSION", "DIGEST", "FILES")
		for _, d := range all.Deployments {
			source := d.Source
			if d.Restores != 0 {
				source = fmt.Sprint("rollback to ", d.Restores)
			}
			files := "not kept"
			if d.HasFiles {
				files = "kept"
			}
			t.row(d.Number, d.At.Format(time.RFC3339), d.Actor, source, d.Version, fmt.Sprintf("%.12s", d.Digest), files)
		}
	})
}
