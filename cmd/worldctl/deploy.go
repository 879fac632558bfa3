package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/game/manifest"
	"github.com/worlddb/worldd/internal/httpcall"
	"github.com/worlddb/worldd/world"
)

// deployPatience is how long a deployment is sent again while the cluster has no leader.
const deployPatience = 30 * time.Second

// rollbackByOne is the value of a --rollback that has no number.
const rollbackByOne = "previous"

// deployRequest is the body of a deployment or of a rollback.
type deployRequest struct {
	Manifest  string            `json:"manifest,omitempty"`
	Files     map[string][]byte `json:"files,omitempty"`
	To        int64             `json:"to,string,omitempty"`
	IfCurrent *int64            `json:"if_current,string,omitempty"`
	DryRun    bool              `json:"dry_run,omitempty"`
}

// deployer is one run of worldctl deploy.
type deployer struct {
	*app
	request  deployRequest
	file     string // empty for a rollback
	isListed bool
}

func (a *app) deployCommand() *cobra.Command {
	d := &deployer{app: a}
	var rollback string
	var ifCurrent int64
	cmd := &cobra.Command{
		Use:   "deploy FILE | --list | --rollback [NUMBER]",
		Short: "Make a manifest live with its maps and scripts, list deployments, or roll one back",
		Long: "Check a manifest with all the files that it names, show what will change, and make it live on the running " +
			"world.\nNobody is disconnected. If it is bad, nothing changes, and the exit code is 1.",
		Args: cobra.MaximumNArgs(1),
		PreRunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("if-current") {
				d.request.IfCurrent = &ifCurrent
			}
			return d.readArguments(rollback, args)
		},
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			if d.isListed {
				return a.listDeployments(ctx, out)
			}
			return d.run(ctx, out)
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&d.isListed, "list", false, "show the past deployments, the newest first")
	flags.StringVar(&rollback, "rollback", "", "go back to the deployment before the running one, or to this `number`")
	flags.Lookup("rollback").NoOptDefVal = rollbackByOne
	flags.BoolVar(&d.request.DryRun, "dry-run", false, "check it and show what would change, and change nothing")
	flags.Int64Var(&ifCurrent, "if-current", 0,
		"fail unless the running deployment has this `number`, such as the one that a dry run has shown")
	return cmd
}

// readArguments decides between a deployment, a rollback and the list.
func (d *deployer) readArguments(rollback string, args []string) (err error) {
	if rollback == rollbackByOne && len(args) == 1 {
		rollback = args[0]
		args = nil
	}
	hasOptions := d.request.DryRun || d.request.IfCurrent != nil
	switch {
	case d.isListed && (rollback != "" || len(args) > 0 || hasOptions):
		return errors.New("--list takes no file and no other flag of deploy")
	case rollback != "" && len(args) > 0:
		return errors.New("--rollback takes one number, and no file")
	case d.isListed || rollback == rollbackByOne:
		return nil
	case rollback != "":
		d.request.To, err = strconv.ParseInt(rollback, 10, 64)
		if err != nil || d.request.To < 1 {
			return fmt.Errorf("--rollback takes the number of a deployment, as --list shows it, and not %q", rollback)
		}
		return nil
	case len(args) == 0 || args[0] == "":
		return errors.New("give a manifest, or --list, or --rollback")
	}
	d.file = filepath.ToSlash(args[0])
	return nil
}

// run plans the deployment, shows the plan, and carries it out unless another deployment has come between.
func (d *deployer) run(ctx context.Context, out io.Writer) error {
	if d.file != "" {
		if err := d.gather(); err != nil {
			return err
		}
	}
	trial := d.request
	trial.DryRun = true
	reply, err := d.post(ctx, trial)
	plan, err := decode[deployResult](reply, err)
	if err != nil {
		return err
	}
	if d.request.DryRun || plan.Outcome == "unchanged" {
		return printReply(d.app, out, reply, printPlan)
	}
	if !d.json {
		if err := printReply(d.app, out, reply, printChanges); err != nil {
			return err
		}
	}

	d.request.IfCurrent = &plan.Current
	d.request.To = plan.Deployment.Restores
	reply, err = d.post(ctx, d.request)
	if err != nil {
		return err
	}
	return printReply(d.app, out, reply, printDeployed)
}

// gather reads the manifest and the files that it names into the request.
func (d *deployer) gather() error {
	open := func(path string) ([]byte, error) { return cli.ReadFile(path, world.MaxDeploymentBytes) }
	catalog, err := manifest.Gather(open, d.file, manifest.Read)
	if err != nil {
		return err
	}
	d.request.Manifest = catalog.Files.Manifest
	d.request.Files = catalog.Files.Data
	return catalog.Files.CheckSize()
}

// post sends a request until it has an answer. That is safe, since the request says which deployment it replaces.
func (d *deployer) post(ctx context.Context, request deployRequest) ([]byte, error) {
	s, err := d.connect()
	if err != nil {
		return nil, err
	}
	path := "/v1/deployments"
	if d.file == "" {
		path += "/rollback"
	}
	body, _ := json.Marshal(request) // plain values cannot fail
	retrier := httpcall.RetryFor(deployPatience)
	for {
		reply, err := s.call(ctx, "POST", path, body)
		if err == nil || !retrier.Wait(ctx, errorCode(err)) {
			return reply, d.explain(err, request)
		}
	}
}

// explain words the error of a request. It returns nil for nil.
func (d *deployer) explain(err error, request deployRequest) error {
	failure, _ := errors.AsType[replyError](err)
	isUnknown := err != nil && (failure.Code == "" || httpcall.IsTemporary(failure.Code))
	switch {
	case failure.Code == "bad_deployment":
		lines := strings.Split(failure.Message, "\n")
		for i := range lines {
			lines[i] = printable(lines[i])
		}
		return errors.New(manifest.Relocate(strings.Join(lines, "\n"), d.file, request.Files))
	case isUnknown && !request.DryRun:
		return fmt.Errorf("%w\nThe deployment may have been made: see worldctl deploy --list", err)
	}
	return err
}
