package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/worlddb/worldd/client"
)

func ExampleClient_Do() {
	world, err := client.New(client.Config{
		Servers: []string{"http://127.0.0.1:7700"},
		Token:   os.Getenv("WORLDD_ADMIN_TOKEN"),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()

	receipt, err := world.Do(context.Background(), client.Tx{
		Key:    "order-1042",
		Reason: "shop",
		Ops: []client.Op{
			client.Transfer{From: "alice", To: "shop", Currency: "gold", Amount: 40},
			client.CreateItem{To: "alice", Kind: "sword"},
		},
	})
	switch {
	case errors.Is(err, client.ErrInsufficientFunds):
		fmt.Println("not enough gold")
	case err != nil:
		fmt.Println("try order-1042 again later:", err)
	default:
		fmt.Println("bought item", receipt.Results[1].Item)
	}
}
