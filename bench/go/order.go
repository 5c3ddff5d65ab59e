package main

import (
	"fmt"
	"math/rand/v2"

	mandat "mandat.invalid/go"
)

const (
	action   = "order.create"
	category = "industrial-sensors"
)

// order is the call that every contender decides.
type order struct {
	Category string         `json:"category"`
	SKU      string         `json:"sku"`
	Supplier string         `json:"supplier"`
	Plant    string         `json:"plant"`
	Quantity int            `json:"quantity"`
	Price    mandat.Decimal `json:"price"`
	cents    int
}

func randomSKU() string { return fmt.Sprint("TS-", 100+rand.IntN(100_000)) }

func randomOrder(sku string) order {
	cents := 100 + rand.IntN(83_901)
	price := mandat.Decimal(fmt.Sprintf("%d.%02d", cents/100, cents%100))
	return order{category, sku, "B", "7", 1 + rand.IntN(5), price, cents}
}
