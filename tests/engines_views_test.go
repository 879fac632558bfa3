package tests

import (
	"bufio"
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/internal/testing/harness"
)

// seedScores puts rivals with 1, 2 and so on up to count points on the leaderboard of tests/meadow.
func seedScores(t *testing.T, service *client.Client, count int) {
	var ops []client.Op
	for points := 1; points <= count; points++ {
		rival := fmt.Sprint("rival", points)
		score := map[string]any{"season": "live", "player": rival, "points": points}
		ops = append(ops, client.PutRow{Table: "scores", Key: rival, Value: score})
		if len(ops) == 100 || points == count {
			do(t, service, ops...)
			ops = nil
		}
	}
}

// ticketForNewAccount creates an account, and returns a ticket for it.
func ticketForNewAccount(t *testing.T, service *client.Client, account string) string {
	do(t, service, client.CreateAccount{Account: account})
	ticket, err := service.Ticket(t.Context(), client.TicketRequest{Account: account})
	must(t, err)
	return ticket
}

func TestCFollowsViewsThroughALeaderKill(t *testing.T) {
	needSDK(t)
	t.Parallel()
	game, err := viewsGame()
	must(t, err)
	c, err := game.NewCluster(filepath.Join(t.TempDir(), "cluster"), "a", "b", "c")
	must(t, err)
	for _, n := range c.Nodes {
		own(t, n.Server)
	}
	must(t, c.Start())
	service := harness.Connect(c.Servers()...)
	defer service.Close()
	seedScores(t, service, 1200)

	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	cmd := exec.CommandContext(ctx, sdkBuild+"boards",
		ticketForNewAccount(t, service, "ann"), ticketForNewAccount(t, service, "bob"))
	cmd.Stderr = t.Output()
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Scan(); {
		killAsLeader(t, c, strings.TrimPrefix(lines.Text(), "playing at "))
	}
	must(t, cmd.Wait())
}

func TestCppFollowsALeaderboard(t *testing.T) {
	needSDK(t)
	t.Parallel()
	_, service := startViewsGame(t)
	seedScores(t, service, 5)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	ticket := ticketForNewAccount(t, service, "ann")
	out, err := exec.CommandContext(ctx, sdkBuild+"leaderboard_cpp", ticket, "9").CombinedOutput()
	if err != nil || string(out) != "1. ann 9\n2. rival5 5\n3. rival4 4\nyou are 1 of 6\n" {
		t.Errorf("it has ended with %v, and said:\n%s", err, out)
	}
}

func TestCSharpFollowsViewsThroughARestart(t *testing.T) {
	needCSharp(t)
	s, _ := startViewsGame(t)
	runCSharp(t, []*harness.Server{s}, func() {
		s.Kill()
		must(t, s.Start())
	}, "Board")
}
