package main

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	mandat "mandat.invalid/go"
)

func hold(ledger *mandat.Ledger, r request) (*mandat.Mandate, error) {
	key, err := mandat.KeyFromPEM([]byte(r.Key))
	if err != nil {
		return nil, err
	}
	return ledger.Hold(r.Chain, key)
}

func sign(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	holder, err := mandat.KeyFromPEM([]byte(r.Holder))
	if err != nil {
		return nil, err
	}
	signed, err := signTerms(ctx, ledger, r, mandat.Draft(r.Draft), mandat.Holder(holder))
	if err != nil {
		return nil, err
	}
	return object{"chain": signed.Chain()}, nil
}

func signTerms(ctx context.Context, ledger *mandat.Ledger, r request, terms ...mandat.Term) (*mandat.Mandate, error) {
	if r.Do == "issue" {
		key, err := mandat.KeyFromPEM([]byte(r.Key))
		if err != nil {
			return nil, err
		}
		return ledger.Issue(ctx, key, terms...)
	}
	parent, err := hold(ledger, r)
	if err != nil {
		return nil, err
	}
	if r.Share {
		return parent.Share(ctx, terms...)
	}
	return parent.Delegate(ctx, terms...)
}

func prove(ledger *mandat.Ledger, r request) (any, error) {
	mandate, err := hold(ledger, r)
	if err != nil {
		return nil, err
	}
	var args string
	if err := json.Unmarshal(r.Args, &args); err != nil {
		return nil, err
	}
	intent := mandat.Intent{Action: r.Action, Args: native([]byte(args)), Purpose: r.Purpose, IdempotencyKey: r.IdempotencyKey}
	if r.Audience != nil {
		intent.Audience = *r.Audience
	}
	proof, err := mandate.Prove(intent)
	return object{"proof": proof}, err
}

func approve(ledger *mandat.Ledger, r request) (any, error) {
	key, err := mandat.KeyFromPEM([]byte(r.Key))
	if err != nil {
		return nil, err
	}
	ttl, err := time.ParseDuration(r.TTL)
	if err != nil {
		return nil, err
	}
	approval, err := ledger.Approve(key, r.InputDigest, ttl)
	return object{"approval": approval}, err
}

var toolErrors = map[string]error{"fails": errors.New("failed"), "does_nothing": errors.New("did nothing")}

func guard(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	var ranAs mandat.ReservationID
	tool := mandat.Tool[any, struct{}]{
		Action:  r.Action,
		Mapping: r.Mapping,
		Run: func(ctx context.Context, _ any) (struct{}, error) {
			ranAs = mandat.ReservationFrom(ctx)
			return struct{}{}, toolErrors[r.Tool]
		},
		ReleaseOn: func(err error) bool { return errors.Is(err, toolErrors["does_nothing"]) },
	}
	if r.LookUp != nil {
		// "fails" is no object, so it gives an error.
		tool.Facts = func(context.Context, any) (facts mandat.Facts, err error) {
			err = json.Unmarshal(r.LookUp, &facts)
			return facts, err
		}
	}
	if r.FinalAmount != nil {
		tool.FinalAmount = func(struct{}) mandat.Decimal { return *r.FinalAmount }
	}
	guarded, err := mandat.Guard(ledger, tool)
	if err != nil {
		return nil, err
	}
	if r.Chain != "" {
		mandate, err := hold(ledger, r)
		if err != nil {
			return nil, err
		}
		ctx = mandat.WithMandate(ctx, mandate)
	}
	attempt := mandat.Attempt{Purpose: r.Purpose, IdempotencyKey: r.IdempotencyKey, Approvals: r.Approvals}
	if _, err = guarded(mandat.WithAttempt(ctx, attempt), native(r.Args)); ranAs == "" {
		return object{"ran": false, "reason_codes": reasonCodes(err)}, nil
	}
	return object{"ran": true, "reservation": ranAs}, nil
}
