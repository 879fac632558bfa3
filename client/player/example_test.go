package player_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/client/player"
	"github.com/worlddb/worldd/space"
)

func Example() {
	ctx := context.Background()
	p, err := player.Connect(ctx, player.Config{Ticket: os.Getenv("TICKET")})
	if refusal, is := errors.AsType[*client.Error](err); is {
		log.Fatal(refusal.Message)
	}
	defer p.Close()

	p.Steer(space.Metres(1, 0, 0), space.Vec{})
	if err := p.Call(ctx, "buy", map[string]string{"kind": "sword"}, nil); errors.Is(err, client.ErrInsufficientFunds) {
		fmt.Println("not enough gold")
	}
	var entities []player.Entity
	for frame := time.Tick(time.Second / 60); p.Err() == nil; {
		select {
		case <-frame:
			entities = p.AppendEntities(entities[:0])
			fmt.Println(len(entities), "in sight of", p.Self().Position)
		case notice, open := <-p.Notices():
			if open {
				fmt.Printf("%s: %s\n", notice.Name(), notice.JSON())
			}
		}
	}
}
