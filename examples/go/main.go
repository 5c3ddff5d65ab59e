// The procurement example: an ordering agent gets 4,200 of its parent's 10,000 EUR, and buys once.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	mandat "mandat.invalid/go"
)

func main() {
	ctx := context.Background()
	org := must(mandat.GenerateKey())
	ledger := must(mandat.MemoryLedger(org))
	buyer := must(ledger.Issue(ctx, org, mandat.DraftFile("procurement.json")))
	orderer := must(buyer.Delegate(ctx, mandat.Subject("agent:orderer"),
		mandat.Actions("order.create"), mandat.MaxBudget("4200.00"), mandat.MaxUses(1)))
	createOrder := must(mandat.Guard(ledger, mandat.Tool[Order, string]{Action: "order.create", Run: place, Facts: quote}))

	ctx = mandat.WithMandate(ctx, orderer)
	order := Order{SKU: "TS-200", Supplier: "B", Plant: 7, Quantity: 5}
	fmt.Println(must(createOrder(ctx, order))) // signs, authorizes, dispatches, runs, commits
	var denied *mandat.Denied
	if _, err := createOrder(ctx, order); !errors.As(err, &denied) {
		log.Fatalf("the second order was not denied: %v", err)
	}
	fmt.Println("denied:", denied.Decision.ReasonCodes)
	fmt.Println("left:", must(buyer.Balance(ctx)).Budget.Available)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
