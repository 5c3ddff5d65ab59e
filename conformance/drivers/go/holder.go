package main

import (
	"context"
	"time"

	mandat "mandat.invalid/go"
)

func holder(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	switch r.Do {
	case "issue":
		return shownChain(issue(ctx, ledger, r))
	case "delegate":
		return shownChain(delegate(ctx, ledger, r))
	case "renew":
		return shownChain(renew(ctx, ledger, r))
	case "prove":
		return prove(ledger, r)
	case "guard":
		return guard(ctx, ledger, r)
	}
	return nil, errOtherRequest
}

func issue(ctx context.Context, ledger *mandat.Ledger, r request) (*mandat.Mandate, error) {
	key, holder := private(r.Key), mandat.Holder(private(r.Holder))
	if r.Template == "" {
		return ledger.Issue(ctx, key, mandat.Draft(r.Draft), holder)
	}
	draft, err := ledger.Template(ctx, r.Template, r.Parameters)
	if err != nil {
		return nil, err
	}
	return ledger.Issue(ctx, key, mandat.Draft(draft), holder, mandat.Subject(r.Subject), mandat.Sponsor(r.Sponsor))
}

func delegate(ctx context.Context, ledger *mandat.Ledger, r request) (*mandat.Mandate, error) {
	parent, err := ledger.Hold(r.Chain, private(r.Key))
	if err != nil {
		return nil, err
	}
	sign := parent.Delegate
	if r.Share {
		sign = parent.Share
	}
	return sign(ctx, mandat.Draft(r.Draft), mandat.Holder(private(r.Holder)))
}

func renew(ctx context.Context, ledger *mandat.Ledger, r request) (*mandat.Mandate, error) {
	old, ttl := mandat.ChainText(r.Renews), mandat.TTL(time.Duration(r.TTL))
	if r.Chain == "" {
		return ledger.Renew(ctx, private(r.Key), old, ttl)
	}
	parent, err := ledger.Hold(r.Chain, private(r.Key))
	if err != nil {
		return nil, err
	}
	return parent.Renew(ctx, old, ttl)
}

func shownChain(signed *mandat.Mandate, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return object{"chain": signed.Chain()}, nil
}

func prove(ledger *mandat.Ledger, r request) (any, error) {
	mandate, err := ledger.Hold(r.Chain, private(r.Key))
	if err != nil {
		return nil, err
	}
	intent := mandat.Intent{Action: r.Action, Args: r.args(), Purpose: r.Purpose, IdempotencyKey: r.IdempotencyKey}
	if r.Audience != nil {
		intent.Audience = *r.Audience
	}
	proof, err := mandate.Prove(intent)
	return object{"proof": proof}, err
}
