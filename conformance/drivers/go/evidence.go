package main

import (
	"context"
	"strings"

	mandat "mandat.invalid/go"
)

func evidence(ctx context.Context, ledger *mandat.Ledger, r request) (any, error) {
	sink := mandat.DefaultSink
	if r.Sink != nil {
		sink = *r.Sink
	}
	switch r.Do {
	case "export":
		if r.After != nil {
			return ledger.ExportAfter(ctx, parsed[uint64](r.After), r.Limit)
		}
		return ledger.Export(ctx, sink, r.Limit)
	case "acknowledge":
		return ledger.Acknowledge(ctx, sink, r.Through)
	case "checkpoint":
		checkpoint, err := ledger.Checkpoint(ctx, private(r.Key))
		return object{"checkpoint": checkpoint.Signed, "sequence": checkpoint.Sequence}, err
	case "verify":
		report, err := verify(ctx, ledger, r)
		return object{"first": report.First, "last": report.Last, "signed_through": report.SignedThrough, "pruned": report.Pruned}, err
	case "receipt":
		receipt, err := ledger.Receipt(ctx, r.Decision, private(r.Key))
		return object{"receipt": receipt}, err
	case "verify_receipt":
		if r.Args != nil {
			return shownReceipt(mandat.VerifyReceiptFor(r.Receipt, r.args(), refs(r.Signers)...))
		}
		return shownReceipt(mandat.VerifyReceipt(r.Receipt, refs(r.Signers)...))
	case "suggest":
		suggestion, err := ledger.Suggest(ctx, r.Subject, 0)
		return object{"draft": suggestion.Draft, "calls": suggestion.Calls}, err
	}
	return nil, errOtherRequest
}

func verify(ctx context.Context, ledger *mandat.Ledger, r request) (mandat.AuditReport, error) {
	audit := mandat.Audit{Signers: r.Signers}
	if r.Checkpoint != nil {
		audit.Checkpoint = []byte(*r.Checkpoint)
	}
	if r.Lines == nil {
		return ledger.VerifyLog(ctx, audit)
	}
	return mandat.VerifyExport([]byte(strings.Join(r.Lines, "\n")), audit)
}

func shownReceipt(r mandat.Receipt, err error) (any, error) {
	shown := object{"ledger": r.Ledger, "at": r.At, "decision": r.Decision.ID, "effect": r.Decision.Effect, "action": nil}
	if r.Call != nil {
		shown["action"] = r.Call.Action
	}
	return shown, err
}
