package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/ctl/bots"
	"github.com/worlddb/worldd/internal/ctl/cli"
)

func (a *app) botsCommand() *cobra.Command {
	var config bots.Config
	duration := cli.Duration(30 * time.Second)
	cmd := &cobra.Command{
		Use:   "bots",
		Short: "Play the world with many real connections, and report what they saw",
		Long: "Play the world with many real connections, and report what they saw. " +
			"It makes an account for each bot, which stays.\n\n" +
			"  field   400 run east over the seam, and the rest patrol north and south\n" +
			"  wander  the same places, and a new heading every 1 to 3 s\n" +
			"  crowd   all in a square of 30 m, and a new heading every 0.5 to 1.5 s\n" +
			"  idle    scattered, and standing still\n" +
			"  game    they fight, loot, trade, mail, bid, shop and craft, in the stock game or one like it\n\n" +
			"It exits 1 if a bot could not log in, or its session ended.",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return config.Check() },
		RunE: cli.Action(func(ctx context.Context, out io.Writer, _ []string) error {
			ctx, stop := cli.UntilSignal(ctx)
			defer stop()
			report, err := a.playBots(ctx, config, time.Duration(duration))
			if err != nil {
				return err
			}
			err = a.print(out, report, func(t *table) { printBots(t, report) })
			if len(report.Ended) > 0 {
				return cmp.Or(err, cli.ErrReported)
			}
			return err
		}),
	}
	f := cmd.Flags()
	f.StringVar(&config.Scenario, "scenario", "wander", "the `name` of what they do")
	f.IntVar(&config.Count, "count", 100, "the `number` of bots")
	f.Var(&duration, "duration", "how long they play, once all are in; 0 for until Ctrl-C")
	f.StringVar(&config.Prefix, "prefix", "bot-", "the `text` that their accounts begin with")
	f.BoolVar(&config.WebSocket, "websocket", false, "connect by WebSocket")
	f.Float64Var(&config.Loss, "loss", 0, "the `share` of packets that each drops, both ways, up to 0.5")
	f.Uint64Var(&config.Seed, "seed", 1, "the `number` that their choices follow from")
	return cmd
}

// playBots logs the bots in, and lets them play for a duration, or until ctx ends if the duration is 0.
func (a *app) playBots(ctx context.Context, config bots.Config, duration time.Duration) (bots.Report, error) {
	s, err := a.connect()
	if err != nil {
		return bots.Report{}, err
	}
	catalog, err := s.catalog(ctx)
	if err != nil {
		return bots.Report{}, err
	}
	service, err := client.New(client.Config{Servers: []string{s.url}, Token: s.token, HTTP: s.http.Transport})
	if err != nil {
		return bots.Report{}, err
	}
	defer service.Close()

	bar := newProgress()
	config.HTTP = s.http.Transport
	config.Progress = func(done int) { bar.update("logging in", int64(done), int64(config.Count)) }
	fleet, err := bots.New(service, catalog, config)
	if err != nil {
		return bots.Report{}, err
	}
	defer fleet.Close()
	err = fleet.Grow(ctx, config.Count)
	bar.finish()
	if ctx.Err() != nil {
		return bots.Report{}, errors.New("interrupted while the bots were logging in")
	}
	if err != nil {
		return bots.Report{}, err
	}

	bar.update("playing", 0, 0)
	if duration > 0 {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, duration)
		defer cancel()
	}
	defer bar.finish()
	return fleet.Play(ctx), nil
}

func printBots(t *table, r bots.Report) {
	t.row("bots", fmt.Sprintf("%d in %s, for %.1f s", r.Bots, r.Scenario, r.Seconds))
	t.row("each", fmt.Sprintf("%.0f B/s down in %.1f packets, %.0f B/s up", r.BytesDown, r.PacketsDown, r.BytesUp))
	t.row("in sight", fmt.Sprintf("%.1f others; one within 40 m was missing %d times in %d looks", r.InSight, r.Missing,
		r.Looks))
	t.row("error p99", fmt.Sprintf("%.2f m within 10 m, %.2f m beyond", r.NearErrorMetres, r.FarErrorMetres))
	t.row("reconnects", fmt.Sprintf("%d; the longest silence was %.1f s", r.Reconnects, r.LongestSilenceSeconds))
	if activity := r.Outcomes; activity != nil {
		t.row("trades", strconv.Itoa(activity.Trades))
		for _, name := range sortedKeys(activity.Done) {
			t.row("done", fmt.Sprintf("%d %s", activity.Done[name], name))
		}
		for _, name := range sortedKeys(activity.Refused) {
			t.row("refused", fmt.Sprintf("%d %s", activity.Refused[name], name))
		}
	}
	for _, cause := range sortedKeys(r.Ended) {
		t.row("ended", fmt.Sprintf("%d with %s", r.Ended[cause], cause))
	}
}
