package main

import (
	"context"
	"errors"
	"fmt"

	mandat "mandat.invalid/go"
)

// Order has the arguments of order.create.
type Order struct {
	SKU      string `json:"sku"`
	Supplier string `json:"supplier"`
	Plant    int    `json:"plant"`
	Quantity int    `json:"quantity"`
}

var catalog = map[string]mandat.Decimal{"TS-200": "840.00"}

// quote asks the catalog, so that the agent does not name its own price.
func quote(_ context.Context, order Order) (mandat.Facts, error) {
	price, listed := catalog[order.SKU]
	if !listed {
		return nil, errors.New("the catalog has no such product")
	}
	amount, err := price.Times(order.Quantity)
	return mandat.Facts{
		"resource":     "category:industrial-sensors/product:" + order.SKU,
		"counterparty": "supplier:" + order.Supplier,
		"destination":  fmt.Sprint("plant:", order.Plant),
		"unit_price":   price,
		"amount":       amount,
		"currency":     "EUR",
	}, err
}

func place(_ context.Context, order Order) (string, error) {
	return fmt.Sprintf("ordered %d of %s from supplier %s", order.Quantity, order.SKU, order.Supplier), nil
}
