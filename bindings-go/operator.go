package mandat

import (
	"context"
	"time"
)

// Allocate sets aside the budget and uses that a chain's leaf states. Repeating it changes nothing.
func (l *Ledger) Allocate(ctx context.Context, chain string) (Balance, error) {
	return askWith[Balance](ctx, l.store, l.op("allocate").withBody([]byte(chain)))
}

// Revoke stops, for good, every chain that contains a mandate or key.
func (l *Ledger) Revoke(ctx context.Context, target Target) (Revocation, error) {
	return askWith[Revocation](ctx, l.store, l.op("revoke").with("target", reference{target}))
}

// Suspend stops every chain that contains a mandate or key, until [Ledger.Resume].
func (l *Ledger) Suspend(ctx context.Context, target Target) (Standing, error) {
	return l.setSuspended(ctx, target, true)
}

// Resume lifts a suspension.
func (l *Ledger) Resume(ctx context.Context, target Target) (Standing, error) {
	return l.setSuspended(ctx, target, false)
}

func (l *Ledger) setSuspended(ctx context.Context, target Target, suspended bool) (Standing, error) {
	r := l.op("suspend").with("target", reference{target}).with("suspended", suspended)
	return askWith[Standing](ctx, l.store, r)
}

// Roots lists the keys that may sign roots.
func (l *Ledger) Roots(ctx context.Context) ([]PublicKey, error) {
	return askWith[[]PublicKey](ctx, l.store, l.op("roots"))
}

// AddRoot trusts a key to sign roots.
func (l *Ledger) AddRoot(ctx context.Context, key KeyRef) error {
	return l.change(ctx, l.op("trust").with("key", reference{key}).with("trusted", true))
}

// RemoveRoot stops every chain whose root this key signed.
func (l *Ledger) RemoveRoot(ctx context.Context, key KeyRef) error {
	return l.change(ctx, l.op("trust").with("key", reference{key}).with("trusted", false))
}

// RotateRoot trusts the next key at once, and the old one only until the overlap ends, which it returns.
func (l *Ledger) RotateRoot(ctx context.Context, old, next KeyRef, overlap time.Duration) (Time, error) {
	r := l.op("rotate_root").with("old", reference{old}).with("new", reference{next})
	return askWith[Time](ctx, l.store, r.with("overlap", Period(overlap)))
}

func (l *Ledger) change(ctx context.Context, r *request) error {
	_, err := askWith[any](ctx, l.store, r)
	return err
}

// Balance says where a mandate stands.
func (l *Ledger) Balance(ctx context.Context, mandate MandateRef) (Balance, error) {
	return askWith[Balance](ctx, l.store, l.op("balance").with("mandate", reference{mandate}))
}

// Tree returns the tree under one mandate, or every tree for a plain nil. A nil *Mandate is refused.
func (l *Ledger) Tree(ctx context.Context, top MandateRef) (Tree, error) {
	r := l.op("tree")
	if top != nil {
		r.with("mandate", reference{top})
	}
	return askWith[Tree](ctx, l.store, r)
}

// Reservation finds a reservation.
func (l *Ledger) Reservation(ctx context.Context, id ReservationID) (Reservation, error) {
	return askWith[Reservation](ctx, l.store, l.op("reservation").with("reservation", id))
}

// Unsettled lists the calls that are dispatched or held.
func (l *Ledger) Unsettled(ctx context.Context) ([]Reservation, error) {
	return askWith[[]Reservation](ctx, l.store, l.op("unsettled"))
}

// Explain finds a past decision.
func (l *Ledger) Explain(ctx context.Context, id DecisionID) (Explanation, error) {
	return askWith[Explanation](ctx, l.store, l.op("explain").with("decision", id))
}

// Events returns the last so many events, oldest first.
func (l *Ledger) Events(ctx context.Context, last int) ([]Event, error) {
	return askWith[[]Event](ctx, l.store, l.op("events").with("last", last))
}
