package mandat

import (
	"cmp"
	"context"
)

// Call is what a gate hands the ledger. The agent sends all but Facts and Repeatable, which the
// gate takes from its own [Mapping].
type Call struct {
	Chain     string   `json:"chain"`
	Proof     string   `json:"proof"`
	Approvals []string `json:"approvals,omitzero"`
	Action    string   `json:"action"`
	// Args is any value that encodes as JSON. Keep those that come as text in a json.RawMessage.
	Args       any   `json:"args"`
	Facts      Facts `json:"facts"`
	Repeatable bool  `json:"repeatable,omitzero"`
}

// Authorize decides a call, which is a [Call], another value that encodes as one, or JSON text.
//
// The error is nil only for an allow. A denial comes as its decision and as a [*Denied].
func (l *Ledger) Authorize(ctx context.Context, call any) (Decision, error) {
	return l.decide(ctx, l.op("authorize").withDocument(call), nil)
}

// decide turns a value that could not be converted, or a trap, into a recorded denial.
func (l *Ledger) decide(ctx context.Context, r *request, cause error) (Decision, error) {
	decision, err := askWith[Decision](ctx, l.store, r)
	if fault, failed := err.(*Error); failed {
		issue := fault.Issues[0]
		r = l.op("refuse").with("reason", issue.Reason).with("path", issue.Path).with("message", issue.Message)
		if decision, err = askWith[Decision](ctx, l.store, r); err != nil {
			// A denial cannot have every reason, and a closed ledger gives none.
			return Decision{}, fault
		}
		cause = fault.cause
	}
	if err != nil {
		return Decision{}, err
	}
	return decision, decision.refusal(cmp.Or(cause, r.storeError))
}

// Dispatch comes directly before the side effect, with the call that is about to run. It succeeds once.
func (l *Ledger) Dispatch(ctx context.Context, id ReservationID, call any) (Reservation, error) {
	return askWith[Reservation](ctx, l.store, l.op("dispatch").with("reservation", id).withDocument(call))
}

// Cancel releases a call that was not dispatched. It does so even if the context has ended.
func (l *Ledger) Cancel(ctx context.Context, id ReservationID) (Reservation, error) {
	return askWith[Reservation](context.WithoutCancel(ctx), l.store, l.op("cancel").with("reservation", id))
}

// Settle records that a dispatched or held call is [Committed], [Released] or [Held]. It does so
// even if the context has ended. A commit is for what was reserved, unless one amount is given.
func (l *Ledger) Settle(ctx context.Context, id ReservationID, outcome State, amount ...Decimal) (Reservation, error) {
	r := l.op("settle").with("reservation", id).with("outcome", outcome)
	for _, amount := range amount {
		r.with("amount", amount)
	}
	return askWith[Reservation](context.WithoutCancel(ctx), l.store, r)
}
