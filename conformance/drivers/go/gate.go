package main

import (
	"context"
	"errors"

	mandat "mandat.invalid/go"
)

func gate(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	switch r.Do {
	case "authorize":
		decision, err := ledger.Authorize(ctx, r.call())
		if errors.As(err, new(*mandat.Denied)) {
			err = nil
		}
		return shownDecision(decision), err
	case "dispatch":
		return shownState(ledger.Dispatch(ctx, r.Reservation, r.call()))
	case "cancel":
		return shownState(ledger.Cancel(ctx, r.Reservation))
	case "settle":
		var costs []mandat.Cost
		if r.Amount != nil {
			costs = append(costs, *r.Amount)
		}
		if r.Usage != nil {
			costs = append(costs, r.Usage)
		}
		return shownState(ledger.Settle(ctx, r.Reservation, r.Outcome, costs...))
	case "refresh":
		return object{}, ledger.Refresh(r.Snapshot)
	}
	return nil, errOtherRequest
}
