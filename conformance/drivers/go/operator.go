package main

import (
	"context"
	"time"

	mandat "mandat.invalid/go"
)

func operator(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	switch r.Do {
	case "explain":
		explanation, err := ledger.Explain(ctx, r.Decision)
		return shownDecision(explanation.Decision), err
	case "reservation":
		return shownState(ledger.Reservation(ctx, r.Reservation))
	case "allocate":
		return shownBalance(ledger.Allocate(ctx, r.Chain))
	case "balance":
		return shownBalance(ledger.Balance(ctx, r.Mandate))
	case "revoke":
		return nothing(ledger.Revoke(ctx, mandat.MandateID(r.Target)))
	case "suspend":
		return nothing(ledger.Suspend(ctx, mandat.MandateID(r.Target)))
	case "resume":
		return nothing(ledger.Resume(ctx, mandat.MandateID(r.Target)))
	case "add_root":
		return object{}, ledger.AddRoot(ctx, mandat.PublicKey(r.Key))
	case "remove_root":
		return object{}, ledger.RemoveRoot(ctx, mandat.PublicKey(r.Key))
	case "rotate_root":
		until, err := ledger.RotateRoot(ctx, r.Old, r.New, time.Duration(r.Overlap))
		return object{"until": until}, err
	case "register_agent":
		return object{}, ledger.RegisterAgent(ctx, mandat.Registration{Subject: r.Subject, Keys: r.Keys, Version: r.Version})
	case "block":
		return object{}, ledger.Block(ctx, r.Name)
	case "unblock":
		return object{}, ledger.Unblock(ctx, r.Name)
	case "sign_approval":
		approval, err := ledger.SignApproval(private(r.Key), r.InputDigest, time.Duration(r.TTL))
		return object{"approval": approval}, err
	case "submit_approval":
		return nothing(ledger.SubmitApproval(ctx, r.Approval))
	case "reject":
		return nothing(ledger.Reject(ctx, r.InputDigest, r.Note))
	case "approval_requests":
		if r.InputDigest == "" {
			return shownRequests(ledger.ApprovalRequests(ctx))
		}
		one, err := ledger.ApprovalRequest(ctx, r.InputDigest)
		return shownRequests([]mandat.ApprovalRequest{one}, err)
	case "snapshot":
		validity := mandat.Validity{RevocationsTTL: time.Duration(r.RevocationsTTL), TrustTTL: time.Duration(r.TrustTTL)}
		snapshot, err := ledger.Snapshot(ctx, private(r.Key), validity)
		return object{"snapshot": snapshot}, err
	}
	return nil, errOtherRequest
}

func shownRequests(requests []mandat.ApprovalRequest, err error) (any, error) {
	shown := []object{}
	for _, r := range requests {
		shown = append(shown, object{
			"input_digest": r.InputDigest, "status": r.Status, "action": r.Call.Action, "args": r.Args(),
			"approved_by": r.ApprovedBy, "expires_at": r.ExpiresAt, "note": orNull(r.Note),
		})
	}
	return object{"requests": shown}, err
}
