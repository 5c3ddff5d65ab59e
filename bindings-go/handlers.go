package mandat

import (
	"context"
	"maps"
	"slices"
	"time"
)

// handlers carry out a guard's obligations. A call whose obligation has none is denied before it runs.
type handlers[A, R any] struct {
	onArgs   map[string]func(context.Context, Obligation, A) error
	onResult map[string]func(context.Context, Obligation, R) (R, error)
	// The types that they handle, as JSON.
	types []byte
}

func handlersOf[A, R any](tool Tool[A, R]) (h handlers[A, R], fault *Error) {
	h.onArgs = maps.Clone(tool.Before)
	h.onResult = map[string]func(context.Context, Obligation, R) (R, error){
		ObligationRedact: func(_ context.Context, obligation Obligation, result R) (R, error) {
			return Redact(obligation, result)
		},
	}
	maps.Copy(h.onResult, tool.After)

	types := map[string]bool{ObligationTimeLimit: true}
	for kind, handler := range h.onArgs {
		if types[kind] = true; handler == nil {
			return h, malformed(under("Before", kind), "is nil")
		}
	}
	for kind, handler := range h.onResult {
		if types[kind] = true; handler == nil {
			return h, malformed(under("After", kind), "is nil")
		}
	}
	h.types, fault = encode("handles", slices.Sorted(maps.Keys(types)))
	return h, fault
}

// before gives each handler arguments of its own, so that it cannot change what the tool gets.
func (h handlers[A, R]) before(ctx context.Context, p permit, text []byte) error {
	for _, obligation := range p.Obligations {
		if handler := h.onArgs[obligation.Type()]; handler != nil {
			var args A
			err := decode(text, &args)
			if err == nil {
				err = handler(ctx, obligation, args)
			}
			if err != nil {
				return &ObligationFailed{obligation.Type(), false, p.Reservation, err}
			}
		}
	}
	return nil
}

func (h handlers[A, R]) after(ctx context.Context, p permit, result R) (_ R, err error) {
	for _, obligation := range p.Obligations {
		if handler := h.onResult[obligation.Type()]; handler != nil {
			if result, err = handler(ctx, obligation, result); err != nil {
				return *new(R), &ObligationFailed{obligation.Type(), true, p.Reservation, err}
			}
		}
	}
	return result, nil
}

func (h handlers[A, R]) wantResult(p permit) bool {
	return slices.ContainsFunc(p.Obligations, func(o Obligation) bool { return h.onResult[o.Type()] != nil })
}

func (p permit) timeLimits() (limits []time.Duration) {
	for _, obligation := range p.Obligations {
		if limit, isOne := obligation.TimeLimit(); isOne {
			limits = append(limits, limit)
		}
	}
	return limits
}

// inTime runs a tool within the shortest of its time limits, if it has any.
func inTime[A, R any](ctx context.Context, p permit, tool func(context.Context, A) (R, error), args A) (result R, late bool, err error) {
	limits := p.timeLimits()
	if limits == nil {
		result, err = tool(ctx, args)
		return result, false, err
	}
	deadline := time.Now().Add(slices.Min(limits))
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	// The caller's context ends the tool's, but not the wait: how the tool then ends is worth knowing.
	patience, stop := context.WithDeadline(context.Background(), deadline)
	defer stop()
	result, err = within(patience, func() (R, error) { return tool(limited, args) })
	abortIfAborted(err)
	if !time.Now().Before(deadline) {
		return *new(R), true, nil
	}
	return result, false, err
}
