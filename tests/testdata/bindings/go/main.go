// This program uses generated bindings on a real server. tests/bindings_test.go builds and runs it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"reflect"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/client/typed"

	"studio/game"
)

const (
	account = "go"
	big     = math.MaxInt64 - 1
)

var (
	ctx  = context.Background()
	none struct{}
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func equal[T any](got, want T) {
	if !reflect.DeepEqual(got, want) {
		log.Panicf("got %+v, and want %+v", got, want)
	}
}

func mismatches[T any](_ T, err error) {
	if !errors.Is(err, client.ErrSchemaMismatch) {
		log.Panicf("the error is %v", err)
	}
}

func names(misfits []client.Misfit) (all string) {
	for _, misfit := range misfits {
		all += misfit.What + " " + misfit.Name + ";"
	}
	return all
}

func main() {
	c := must(client.New(client.Config{Servers: os.Args[1:2], Token: os.Args[2]}))
	must(c.Do(ctx, client.Tx{Ops: []client.Op{client.CreateAccount{Account: account}}}))
	ticket := must(c.Ticket(ctx, client.TicketRequest{Account: account}))
	p := must(player.Connect(ctx, player.Config{Ticket: ticket, Bindings: game.Bindings}))
	world := typed.NewService(c)
	useAwkwardNames(p)
	useEveryType(p, c, world)
	followDeployment(p, world)
	followRestart(p)
	fmt.Println("done")
}

func useAwkwardNames(p *player.Player) {
	equal(names(p.Misfits()), "")
	equal(must(game.Queries.GuildsTerms.Call(ctx, p, none)).MaxMembers > 0, true)
	equal(must(game.Queries.AB_2e7336dc.Call(ctx, p, none)), "query a.b")
	equal(must(game.Queries.AB_648fa9b3.Call(ctx, p, none)), "query a_b")
	equal(must(game.Queries.LineU2028end.Call(ctx, p, none)), "query line\u2028end")
	equal(must(game.Commands.SayHi.Call(ctx, p, game.SayHiArgs{AB: big, ToString: 1})), `say "hi"`)
	component, _, err := game.Components.SayHi.Of(p.Self())
	equal(must(component, err), game.SayHiComponent{Quoted: `say "hi"`, AB: big, X: []uint8{255}})
	for notice := range p.Notices() {
		if value, is, err := game.Notices.SayHi.From(notice); must(is, err) {
			equal(value.AB, big)
			break
		}
	}
	equal(len(must(must(game.Views.X名前.Subscribe(p, none)).Next(ctx)).List) > 0, true)
}

func useEveryType(p *player.Player, c *client.Client, world *typed.Service) {
	args := game.EchoArgs{
		Big: big, Huge: math.MaxUint64, Quoted: -big, IDs: []int64{big}, Small: -128, Ratio: 0.5,
		At: time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC), Data: []byte{0, 255}, Maybe: new(int32(0)),
		Inner:  &game.EchoArgsInner{X: "text", Name_dcd1d522: true},
		ByName: map[string][]int64{"a.b": {big}}, Any: json.RawMessage(`[1]`),
	}
	result := must(game.Commands.Echo.Call(ctx, p, args))
	equal(string(must(json.Marshal(result))), string(must(json.Marshal(args))))
	equal(must(game.Queries.Echo.Run(ctx, world, "", game.EchoQueryArgs{})).Maybe, nil)

	equal(must(game.Commands.Award.Run(ctx, world, account, big)), big)
	equal(must(must(game.Views.Prize.Subscribe(p, none)).Next(ctx)).List[0].Value.Points, big)
	prize := game.PrizesRow{Points: -big, Won: args.At}
	must(c.Do(ctx, client.Tx{Ops: []client.Op{must(game.Tables.Prizes.PutOp(ctx, world, "by go", prize))}}))
	equal(must(game.Tables.Prizes.Row(ctx, world, "by go")).Value, prize)
	equal(must(game.Tables.Prizes.Row(ctx, world, account)).Value.Points, big)
	equal(must(game.Tables.Prizes.Query(ctx, world, client.Query{From: account, To: account})).Rows[0].Value.Points, big)
}

func followDeployment(p *player.Player, world *typed.Service) {
	must(game.Commands.Tally.Call(ctx, p, game.TallyArgs{By: 1}))
	tallies := must(game.Views.Tallies.Subscribe(p, none))
	must(tallies.Next(ctx))
	fmt.Println("ready for the deployment")

	<-p.MisfitsChanged()
	equal(names(p.Misfits()), "command tally;query count;view tallies;component badge;notice ping;")
	mismatches(none, tallies.Err())
	mismatches(game.Commands.Tally.Call(ctx, p, game.TallyArgs{By: 1}))
	mismatches(game.Queries.Count.Call(ctx, p, none))
	equal(must(game.Commands.Grow.Call(ctx, p, none)).Size, 2)
	_, _, err := game.Components.Badge.Of(p.Self())
	mismatches(none, err)
	for notice := range p.Notices() {
		if _, _, err := game.Notices.Ping.From(notice); notice.Name() == "ping" {
			mismatches(none, err)
			break
		}
	}

	equal(names(must(world.Misfits(ctx, game.Bindings))), "command tally;query count;table tallies;")
	mismatches(game.Tables.Tallies.Row(ctx, world, account))
	mismatches(game.Commands.Tally.Run(ctx, world, account, game.TallyArgs{By: 1}))
}

func followRestart(p *player.Player) {
	fmt.Println("ready for the restart")
	for p.Status().Connected {
		time.Sleep(10 * time.Millisecond)
	}
	fmt.Println("called with no node")
	mismatches(game.Commands.Later.Call(ctx, p, none))
	equal(must(game.Commands.Grow.Call(ctx, p, none)).Size, 2)
}
