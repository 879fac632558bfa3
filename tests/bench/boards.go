package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/worlddb/worldd"
	"github.com/worlddb/worldd/internal/game/sim"
	"github.com/worlddb/worldd/kit/boards"
	"github.com/worlddb/worldd/kit/friends"
	"github.com/worlddb/worldd/kit/mail"
	"github.com/worlddb/worldd/worlddtest"
)

const (
	kitBoardPlayers = 1_000_000
	kitBoardSamples = 1000
	// befriendedPlayers is the number of players who are given friends, for each length of a list of friends.
	befriendedPlayers = 25
	kitBoardManifest  = `
name = "boards"
currencies.gold = {}
[game.boards.hunt]
season = {days = 7}
rewards = [{top = 1, money = {gold = 100}}, {top = 10, money = {gold = 10}}, {top = 100, money = {gold = 1}}]`
)

// kitBoard is a game with the kit's leaderboards and friends.
type kitBoard struct {
	world   *worlddtest.World
	test    *fakeTest
	boards  *boards.Boards
	friends *friends.Friends
	// timed runs another command or query inside its own handler, and returns the time that this took.
	timed worldd.Command[timedCall, time.Duration]
}

type timedCall struct{ Name, Args string }

// kitBoards times each command and query of kit/boards, on a board of a million players.
func (b *bench) kitBoards() error {
	k := b.newKitBoard()
	const hunt = `{"board": "hunt"}`
	anyone := func() string { return playerKey(rand.IntN(kitBoardPlayers)) }
	header("In the handler, with 1,000,000 players", "Median", "99th percentile")
	k.report("boards.submit", kitBoardSamples, func(int) time.Duration {
		return k.time(anyone(), "boards.submit", `{"board": "hunt", "points": 50}`)
	})
	for _, name := range []string{"boards.rank", "boards.around"} {
		k.report(name, kitBoardSamples, func(int) time.Duration { return k.time(anyone(), name, hunt) })
	}
	for i, count := range []int{10, 30, 100} {
		players := k.befriend(i*befriendedPlayers, count)
		k.report(fmt.Sprintf("boards.friends, with %d friends", count), kitBoardSamples, func(n int) time.Duration {
			return k.time(players[n%len(players)], "boards.friends", hunt)
		})
	}
	k.report("boards.list", kitBoardSamples, func(int) time.Duration { return k.time(anyone(), "boards.list", "{}") })
	k.report("boards.remove", kitBoardSamples, func(n int) time.Duration {
		return k.time("", "boards.remove", fmt.Sprintf(`{"board": "hunt", "account": %q}`, playerKey(n*997)))
	})
	k.report("boards.end_season, once", 1, func(int) time.Duration {
		return k.time("", "boards.end_season", `{"board": "hunt", "season": 1}`)
	})
	steps := k.paySeason()
	k.report("boards.last", kitBoardSamples, func(int) time.Duration { return k.time(anyone(), "boards.last", hunt) })
	fmt.Printf("\nPaying and deleting the season took %d steps. With its commit, the median step took %s, "+
		"and the 99th percentile %s.\n", len(steps), millis(percentile(steps, 50)), millis(percentile(steps, 99)))

	for _, cleanup := range slices.Backward(k.test.cleanups) {
		cleanup()
	}
	return k.test.err
}

// newKitBoard returns a world whose board is full, as it is after a restart.
func (b *bench) newKitBoard() *kitBoard {
	game := worldd.NewGame(kitBoardManifest)
	k := &kitBoard{test: &fakeTest{}, boards: boards.Add(game, mail.Add(game)), friends: friends.Add(game)}
	k.boards.UseFriends(k.friends.Of)
	rules := (*sim.Rules)(game)
	handlers := rules.Lookups()
	for _, name := range rules.CommandNames() {
		handlers = append(handlers, rules.Command(name))
	}
	k.timed = worldd.NewServiceCommand(game, "timed", func(tx *worldd.Tx, call timedCall) (time.Duration, error) {
		i := slices.IndexFunc(handlers, func(c *sim.Command) bool { return c.Name == call.Name })
		return timeHandler(tx, handlers[i], call.Args)
	})

	k.world = worlddtest.Options{Dir: b.newDir()}.New(k.test, game)
	for players := range slices.Chunk(rand.Perm(kitBoardPlayers), callsInRound) {
		k.world.Do(func(tx *worldd.Tx) {
			for _, i := range players {
				tx.Do(worldd.CreateAccount{Account: playerKey(i)})
				tx.Do(worldd.ClaimName{Account: playerKey(i), Name: playerKey(i)})
				_, err := k.boards.Score(tx, "hunt", playerKey(i), 1+rand.Int64N(maxPoints))
				k.note(err)
			}
		})
	}
	k.world.Checkpoint()
	k.world.Deploy(game)
	return k
}

// timeHandler returns the time that it takes to decode the arguments, run a handler and encode its result.
func timeHandler(tx *worldd.Tx, handler *sim.Command, args string) (time.Duration, error) {
	began := time.Now()
	var result any
	run, err := handler.Bind(args, &result)
	if err != nil {
		return 0, err
	}
	if err := run((*sim.Invocation)(tx)); err != nil {
		return 0, err
	}
	_, err = json.Marshal(result)
	return time.Since(began), err
}

// note keeps the first error.
func (k *kitBoard) note(err error) {
	if k.test.err == nil {
		k.test.err = err
	}
}

func (k *kitBoard) time(account, name, args string) time.Duration {
	took, err := worlddtest.CallAs(k.world, account, k.timed, timedCall{Name: name, Args: args})
	k.note(err)
	return took
}

func (*kitBoard) report(name string, samples int, sample func(n int) time.Duration) {
	times := make([]time.Duration, samples)
	for n := range times {
		times[n] = sample(n)
	}
	inMicros := func(d time.Duration) string { return fmt.Sprintf("%.0f µs", d.Seconds()*1e6) }
	row(name, inMicros(percentile(times, 50)), inMicros(percentile(times, 99)))
}

// befriend gives count friends, from all over the board, to each of some players from the first on. It returns those
// players.
func (k *kitBoard) befriend(first, count int) (players []string) {
	for i := first; i < first+befriendedPlayers; i++ {
		player := playerKey(i)
		players = append(players, player)
		for n := range count {
			friend := playerKey(1000 + 9973*n + 37*i)
			_, requestErr := worlddtest.CallAs(k.world, friend, k.friends.Request, friends.Who{Name: player})
			_, acceptErr := worlddtest.CallAs(k.world, player, k.friends.Accept, friends.Who{Name: friend})
			k.note(errors.Join(requestErr, acceptErr))
		}
	}
	return players
}

// paySeason runs the steps that pay and delete the season that has ended, and returns the time of each.
func (k *kitBoard) paySeason() (steps []time.Duration) {
	for range kitBoardPlayers {
		began := time.Now()
		k.world.Skip(time.Second)
		steps = append(steps, time.Since(began))
		record, err := worlddtest.AskAs(k.world, "", k.boards.Last, boards.Ref{Board: "hunt"})
		k.note(err)
		if record.IsPaid || k.test.err != nil {
			return steps
		}
	}
	k.note(errors.New("the season was never paid"))
	return steps
}
