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

func ExamplePlayer_AppendEntityEvents() {
	p, err := player.Connect(context.Background(), player.Config{Ticket: os.Getenv("TICKET")})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()

	var events []player.EntityEvent
	for open := true; open; {
		_, open = <-p.EntityEventsReady() // a game would wait for its next frame instead
		events = p.AppendEntityEvents(events[:0])
		for _, event := range events {
			switch event.Kind {
			case player.EntityEntered:
				fmt.Println(event.Entity.ID, "is at", event.Entity.Position)
			case player.EntityLeft:
				fmt.Println(event.Entity.ID, "has left")
			case player.ComponentSet:
				fmt.Printf("%d has %s: %s\n", event.Entity.ID, event.Component.Name(), event.Component.JSON())
			case player.ComponentRemoved:
				fmt.Println(event.Entity.ID, "has lost", event.Component.Name())
			}
		}
	}
}

func Example() {
	ctx := context.Background()
	p, err := player.Connect(ctx, player.Config{Ticket: os.Getenv("TICKET")})
	if refusal, ok := errors.AsType[*client.Error](err); ok {
		log.Fatal(refusal.Message)
	}
	defer p.Close()

	p.Steer(space.Metres(1, 0, 0), space.Vec{})
	err = p.Call(ctx, "buy", map[string]string{"kind": "sword"}, nil)
	if errors.Is(err, client.ErrInsufficientFunds) {
		fmt.Println("not enough gold")
	}

	var entities []player.Entity
	frame := time.Tick(time.Second / 60)
	for p.Err() == nil {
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

func ExamplePlayer_Subscribe() {
	ctx := context.Background()
	p, err := player.Connect(ctx, player.Config{Ticket: os.Getenv("TICKET")})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()

	top, err := p.Subscribe("top", map[string]int{"season": 1})
	if err != nil {
		log.Print(err)
		return
	}
	defer top.Close()
	for {
		rows, err := top.Next(ctx)
		if err != nil {
			fmt.Println("the view has ended:", err)
			return
		}
		for i, row := range rows.List {
			fmt.Printf("%d of %d: %s\n", rows.Rank+int64(i), rows.Count, row)
		}
	}
}
