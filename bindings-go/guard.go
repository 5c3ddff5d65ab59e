package mandat

import (
	"context"
	"errors"
	"reflect"
	"time"
)

// Tool describes a tool with arguments A and result R, for [Guard]. It needs Action and Run.
type Tool[A, R any] struct {
	// Action is the tool's name in mandates.
	Action string
	// Run gets the arguments decoded back from the JSON that was checked. If it returns an error
	// or panics, the call is held.
	Run func(context.Context, A) (R, error)
	// Mapping derives facts from the arguments, by their names in JSON. The policy's catalog adds
	// what it does not say.
	Mapping Templates
	// Facts looks facts up in a system of record. If it fails, the call is denied as STATE_UNKNOWN.
	// Only the error's type is recorded, since its text may quote the arguments. A fact that the
	// tool never has is [None] in Mapping: from here, that is a miss, and is denied as FACT_MISSING.
	Facts func(context.Context, A) (Facts, error)
	// State looks live attributes up. If it fails, panics, returns the zero value or outlasts
	// StateTimeout, policy chooses between denial and review.
	State func(context.Context, A) (BusinessState, error)
	// StateTimeout is 2 seconds by default.
	StateTimeout time.Duration
	// WaitForApproval has a call that needs approval wait this long for it, or until its context ends.
	// One with an [Envelope] never waits, since its proof serves one decision.
	WaitForApproval time.Duration
	// Before has handlers for obligations, by type. If one fails, the tool does not run.
	Before map[string]func(context.Context, Obligation, A) error
	// After has handlers that get the result, and return it or another. If one fails, the result is
	// withheld. One for [ObligationRedact] stands in place of [Redact].
	After map[string]func(context.Context, Obligation, R) (R, error)
	// ReleaseOn picks the errors of Run which mean that nothing happened, so that their calls are released.
	ReleaseOn func(error) bool
	// FinalAmount takes the amount to commit from the result, before any handler has changed it.
	FinalAmount func(R) Decimal
	// FinalUsage does so for what the call really took from named meters.
	FinalUsage func(R) Usage
	// NeedsGateway refuses any call but one whose [Envelope] has a gateway's reservation.
	NeedsGateway bool
	// OnDecision hears each call's decision, in the operator's view. If it panics, the call is released.
	OnDecision func(context.Context, Decision)
}

// Guard returns a function that runs the tool only if the mandate in its context allows the exact
// call. It signs, authorizes, dispatches, runs and settles.
//
// Its error is a [*Denied], the tool's own, an [*InnerDenied], an [*ObligationFailed], an [*Unsettled],
// or else an [*Error] or the context's, with either of which the tool did not run.
//
// A guard stops a misled model. Against hostile code, the gate belongs with the tool's credentials.
func Guard[A, R any](ledger *Ledger, tool Tool[A, R]) (func(context.Context, A) (R, error), error) {
	if ledger == nil || tool.Action == "" || tool.Run == nil {
		return nil, malformed("", "a guard needs a ledger, and a tool with an Action and a Run")
	}
	g, err := newGuard(ledger, tool)
	if err != nil {
		return nil, err
	}
	return g.call, nil
}

func newGuard[A, R any](ledger *Ledger, tool Tool[A, R]) (*guard[A, R], error) {
	if tool.StateTimeout < 0 || tool.WaitForApproval < 0 {
		return nil, malformed("", "a tool's StateTimeout and WaitForApproval cannot be negative")
	}
	handlers, fault := handlersOf(tool)
	if fault != nil {
		return nil, fault
	}
	r := op("mapping").withValue("", tool.Mapping)
	if names, known := parameters(reflect.TypeFor[A]()); known {
		r.with("parameters", names)
	}
	mapping, err := newMapping(r)
	if err != nil {
		return nil, err
	}
	return &guard[A, R]{tool, ledger, mapping, handlers}, nil
}

type guard[A, R any] struct {
	tool     Tool[A, R]
	ledger   *Ledger
	mapping  *Mapping
	handlers handlers[A, R]
}

// running is a call that may run.
type running struct {
	permit
	// The JSON of its arguments.
	args []byte
	// How its tool ended, what that cost, and why the ledger could not be told.
	ending    string
	cost      members
	unsettled error
}

// How a tool ended, in the bridge's words.
const (
	toolReturned   = "returned"
	toolFailed     = "failed"
	toolDidNothing = "did_nothing"
)

func (g *guard[A, R]) call(ctx context.Context, args A) (result R, err error) {
	text, frozen, fault := freeze(args)
	if fault == nil {
		args = frozen
	}
	permit, err := g.admit(ctx, text, fault)
	if err != nil {
		return result, err
	}
	return g.carryOut(ctx, permit, text, args)
}

// carryOut is the half of a guard that comes after the decision.
func (g *guard[A, R]) carryOut(ctx context.Context, permit permit, text []byte, args A) (result R, err error) {
	ctx = insideCall(ctx, permit.Reservation)
	call := running{permit: permit, args: text, ending: toolDidNothing}
	if result, err = g.run(ctx, &call, args); err == nil {
		result, err = g.handlers.after(ctx, permit, result)
	} else if g.handlers.wantResult(permit) {
		// What a tool returns beside an error has been through no handler.
		result = *new(R)
	}

	switch {
	case call.unsettled == nil:
		return result, err
	case err == nil:
		return result, &Unsettled{result, permit.Reservation, call.unsettled}
	case call.ending == toolDidNothing:
		return result, errors.Join(err, call.unsettled)
	}
	return result, errors.Join(err, &Unsettled{result, permit.Reservation, call.unsettled})
}

// run settles the call however it ends, also as a panic or runtime.Goexit passes.
func (g *guard[A, R]) run(ctx context.Context, call *running, args A) (result R, err error) {
	defer g.finish(ctx, call)
	if err := g.handlers.before(ctx, call.permit, call.args); err != nil {
		return result, err
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}
	call.ending = toolFailed
	result, late, err := inTime(ctx, call.permit, g.tool.Run, args)
	switch {
	case late:
		return result, &ObligationFailed{ObligationTimeLimit, true, call.Reservation, context.DeadlineExceeded}
	case err == nil:
		call.cost = g.finalCost(result)
		call.ending = toolReturned
	case g.tool.ReleaseOn != nil && g.tool.ReleaseOn(err):
		call.ending = toolDidNothing
	}
	if inner := (*Denied)(nil); errors.As(err, &inner) {
		err = &InnerDenied{inner.Decision, call.Reservation, err}
	}
	return result, err
}

func (g *guard[A, R]) finalCost(result R) (cost members) {
	if g.tool.FinalAmount != nil {
		cost = append(cost, member{"final_amount", g.tool.FinalAmount(result)})
	}
	if g.tool.FinalUsage != nil {
		cost = append(cost, member{"final_usage", g.tool.FinalUsage(result)})
	}
	return cost
}

func (g *guard[A, R]) finish(ctx context.Context, call *running) {
	r := g.op("finish").with("reservation", call.Reservation).with("tool", call.ending)
	if call.cost != nil {
		// A cost that cannot be converted is sent as an empty one, which holds the call.
		cost, _ := call.cost.MarshalJSON()
		r.withBody(cost)
	}
	if err := g.ledger.change(context.WithoutCancel(ctx), r); !g.ledger.observing {
		call.unsettled = err
	}
}

func (g *guard[A, R]) op(name string) *request {
	return g.ledger.op(name).withHandle("mapping", g.mapping.handle).with("action", g.tool.Action)
}
