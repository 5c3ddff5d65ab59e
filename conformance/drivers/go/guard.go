package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	mandat "mandat.invalid/go"
)

// errorOf has the error of a tool or a handler that behaves so. For any other behaviour it is nil.
var errorOf = map[string]error{"fails": errors.New("failed"), "does_nothing": errors.New("did nothing")}

func guard(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	started := make(chan mandat.ReservationID, 1)
	guarded, err := mandat.Guard(ledger, tool(r, started))
	if err != nil {
		return nil, err
	}
	if r.Chain != "" {
		mandate, err := ledger.Hold(r.Chain, private(r.Key))
		if err != nil {
			return nil, err
		}
		ctx = mandat.WithMandate(ctx, mandate)
	}
	attempt := mandat.Attempt{Purpose: r.Purpose, IdempotencyKey: r.IdempotencyKey, Approvals: r.Approvals}
	result, err := guarded(mandat.WithAttempt(ctx, attempt), native(r.Args))
	if failed := new(mandat.ObligationFailed); errors.As(err, &failed) {
		return object{"ran": failed.Ran, "reservation": failed.Reservation, "reason_codes": reasonCodes(err)}, nil
	}
	if _, unsettled := err.(*mandat.Unsettled); unsettled {
		return nil, err
	}
	if len(started) == 0 {
		return object{"ran": false, "reason_codes": reasonCodes(err)}, nil
	}
	answer := object{"ran": true, "reservation": <-started}
	if r.Result != nil && err == nil {
		answer["result"] = result
	}
	return answer, nil
}

func tool(r request, started chan<- mandat.ReservationID) mandat.Tool[any, any] {
	tool := mandat.Tool[any, any]{
		Action:  r.Action,
		Mapping: r.Mapping,
		Run: func(ctx context.Context, _ any) (any, error) {
			started <- mandat.ReservationFrom(ctx)
			if r.Tool == "hangs" {
				hang(ctx)
			}
			if r.Result == nil {
				return nil, errorOf[r.Tool]
			}
			return native(r.Result), errorOf[r.Tool]
		},
		ReleaseOn: func(err error) bool { return errors.Is(err, errorOf["does_nothing"]) },
		Before:    map[string]func(context.Context, mandat.Obligation, any) error{},
		After:     map[string]func(context.Context, mandat.Obligation, any) (any, error){},
	}
	if r.LookUp != nil {
		tool.Facts = giving[mandat.Facts](r.LookUp)
	}
	switch string(r.State) {
	case "":
	case `"hangs"`:
		tool.StateTimeout = 50 * time.Millisecond
		tool.State = func(ctx context.Context, _ any) (mandat.BusinessState, error) {
			hang(ctx)
			return mandat.BusinessState{}, nil
		}
	case "{}":
		// The zero state is how a look-up in Go returns nothing.
		tool.State = giving[mandat.BusinessState]([]byte(`{"attributes": {}}`))
	default:
		tool.State = giving[mandat.BusinessState](r.State)
	}
	if r.FinalAmount != nil {
		tool.FinalAmount = func(any) mandat.Decimal { return *r.FinalAmount }
	}
	if r.FinalUsage != nil {
		tool.FinalUsage = func(any) mandat.Usage { return r.FinalUsage }
	}
	for kind, behaviour := range parsed[map[string]string](r.Before) {
		tool.Before[kind] = func(context.Context, mandat.Obligation, any) error { return errorOf[behaviour] }
	}
	for kind, behaviour := range parsed[map[string]string](r.After) {
		tool.After[kind] = func(_ context.Context, obligation mandat.Obligation, result any) (any, error) {
			return object{"handled": obligation, "result": result}, errorOf[behaviour]
		}
	}
	return tool
}

// giving makes a look-up. "fails" is no object, so it gives an error.
func giving[T any](text json.RawMessage) func(context.Context, any) (T, error) {
	return func(context.Context, any) (found T, err error) {
		err = json.Unmarshal(text, &found)
		return found, err
	}
}

func hang(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(5 * time.Second):
	}
}
