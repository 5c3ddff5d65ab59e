package mandat

import (
	"context"
	"errors"
	"fmt"
	"reflect"
)

// Tool describes a tool with arguments A and result R, for [Guard]. It needs Action and Run.
type Tool[A, R any] struct {
	// Action is the tool's name in mandates.
	Action string
	// Run gets the arguments decoded back from the JSON that was checked. If it returns an error
	// or panics, the call is held.
	Run func(context.Context, A) (R, error)
	// Mapping derives facts from the arguments, by their names in JSON.
	Mapping Templates
	// Facts looks facts up in a system of record. If it fails, the call is denied as STATE_UNKNOWN.
	// Only the error's type is recorded, since its text may quote the arguments. A fact that the
	// tool never has is [None] in Mapping: from here, that is a miss, and is denied as FACT_MISSING.
	Facts func(context.Context, A) (Facts, error)
	// ReleaseOn picks the errors of Run which mean that nothing happened, so that their calls are released.
	ReleaseOn func(error) bool
	// FinalAmount takes the amount to commit from the result.
	FinalAmount func(R) Decimal
}

// Guard returns a function that runs the tool only if the mandate in its context allows the exact
// call. It signs, authorizes, dispatches, runs and settles.
//
// Its error is a [*Denied], the tool's own, an [*InnerDenied], an [*Unsettled], or else an [*Error]
// or the context's, with either of which the tool did not run.
//
// A guard stops a misled model. Against hostile code, the gate belongs with the tool's credentials.
func Guard[A, R any](ledger *Ledger, tool Tool[A, R]) (func(context.Context, A) (R, error), error) {
	if ledger == nil || tool.Action == "" || tool.Run == nil {
		return nil, malformed("", "a guard needs a ledger, and a tool with an Action and a Run")
	}
	r := op("mapping").withValue("", tool.Mapping)
	if names, known := parameters(reflect.TypeFor[A]()); known {
		r.with("parameters", names)
	}
	mapping, err := newMapping(r)
	if err != nil {
		return nil, err
	}
	return (&guard[A, R]{tool, ledger, mapping}).call, nil
}

type guard[A, R any] struct {
	tool    Tool[A, R]
	ledger  *Ledger
	mapping *Mapping
}

// How a tool ended, in the bridge's words.
const (
	toolReturned   = "returned"
	toolFailed     = "failed"
	toolDidNothing = "did_nothing"
)

func (g *guard[A, R]) call(ctx context.Context, args A) (result R, err error) {
	args, reservation, err := g.begin(ctx, args)
	if err != nil {
		return result, err
	}
	finish, ending := g.op("finish").with("reservation", reservation), toolFailed
	// This also runs as a panic or runtime.Goexit passes.
	defer func() {
		_, failure := askWith[State](context.WithoutCancel(ctx), g.ledger.store, finish.with("tool", ending))
		switch {
		case failure != nil && err == nil:
			err = &Unsettled{result, reservation, failure}
		case failure != nil && ending == toolFailed:
			err = errors.Join(err, &Unsettled{result, reservation, failure})
		case failure != nil:
			err = errors.Join(err, failure)
		}
	}()

	if err := ctx.Err(); err != nil {
		ending = toolDidNothing
		return result, err
	}
	result, err = g.tool.Run(insideCall(ctx, reservation), args)
	switch {
	case err == nil:
		if g.tool.FinalAmount != nil {
			// An amount that cannot be converted is sent as an empty one, which holds the call.
			amount, _ := encode("", g.tool.FinalAmount(result))
			finish.withBody(amount)
		}
		ending = toolReturned
	case g.tool.ReleaseOn != nil && g.tool.ReleaseOn(err):
		ending = toolDidNothing
	}
	if inner := (*Denied)(nil); errors.As(err, &inner) {
		err = &InnerDenied{inner.Decision, reservation, err}
	}
	return result, err
}

// begin returns the checked arguments and their dispatched reservation.
func (g *guard[A, R]) begin(ctx context.Context, args A) (A, ReservationID, error) {
	text, args, fault := freeze(args)
	attempt := callFrom(ctx).attempt
	r := g.op("begin").refusing(fault).withBody(text).
		with("action", g.tool.Action).
		withText("purpose", attempt.Purpose).
		withText("idempotency_key", attempt.IdempotencyKey)
	if len(attempt.Approvals) > 0 {
		r.with("approvals", attempt.Approvals)
	}
	if mandate := MandateFrom(ctx); mandate != nil {
		r.withHandle("mandate", mandate.described.Handle)
	}
	var lookUpError error
	if g.tool.Facts != nil && r.unreadable == nil {
		var facts Facts
		if facts, lookUpError = g.lookUp(ctx, text); lookUpError == nil {
			r.with("facts", facts)
		} else {
			r = g.ledger.op("refuse").with("look_up_failed", fmt.Sprintf("%T", lookUpError))
		}
	}
	decision, err := g.ledger.decide(ctx, r, lookUpError)
	return args, decision.Reservation, err
}

// lookUp has a copy of its own, so that it cannot change what the tool gets.
func (g *guard[A, R]) lookUp(ctx context.Context, text []byte) (Facts, error) {
	var args A
	if err := decode(text, &args); err != nil {
		return nil, err
	}
	return g.tool.Facts(insideCall(ctx, ""), args)
}

func (g *guard[A, R]) op(name string) *request {
	return g.ledger.op(name).withHandle("mapping", g.mapping.handle)
}
