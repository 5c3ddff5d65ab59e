package mandat

import (
	"context"
	"time"
)

type (
	mandateKey struct{}
	callKey    struct{}
)

// callContext is what a context says of one guarded call. A tool gets a new one, so that the calls
// which it makes itself do not inherit its attempt or envelope.
type callContext struct {
	attempt     Attempt
	envelope    *Envelope
	reservation ReservationID
}

// WithMandate returns a context in which guarded calls are made under this mandate.
func WithMandate(ctx context.Context, mandate *Mandate) context.Context {
	return context.WithValue(ctx, mandateKey{}, mandate)
}

// MandateFrom returns the context's mandate, or nil.
func MandateFrom(ctx context.Context) *Mandate {
	mandate, _ := ctx.Value(mandateKey{}).(*Mandate)
	return mandate
}

// Attempt is what may go with one guarded call besides its arguments.
type Attempt struct {
	// Purpose is needed if the mandate has several.
	Purpose string
	// IdempotencyKey names this attempt, so that a retry of it cannot run twice.
	IdempotencyKey string
	// Approvals are those from [SignApproval] that were not handed to the ledger.
	Approvals []string
	// WaitForApproval stands in place of the tool's, unless it is 0. A negative one does not wait.
	WaitForApproval time.Duration
}

// WithAttempt returns a context for one guarded call.
func WithAttempt(ctx context.Context, attempt Attempt) context.Context {
	call := callFrom(ctx)
	call.attempt = attempt
	return context.WithValue(ctx, callKey{}, call)
}

// ReservationFrom tells a guarded tool its call's reservation. Give that to the provider as an
// idempotency key, and it can be asked later what happened. Outside a tool it is empty.
func ReservationFrom(ctx context.Context) ReservationID { return callFrom(ctx).reservation }

func callFrom(ctx context.Context) callContext {
	call, _ := ctx.Value(callKey{}).(callContext)
	return call
}

func insideCall(ctx context.Context, reservation ReservationID) context.Context {
	return context.WithValue(ctx, callKey{}, callContext{reservation: reservation})
}
