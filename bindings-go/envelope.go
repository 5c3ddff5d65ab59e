package mandat

import "context"

// Envelope is what goes with a call to a gate in another process, besides its action and arguments.
type Envelope struct {
	Chain     string   `json:"chain"`
	Proof     string   `json:"proof"`
	Approvals []string `json:"approvals,omitzero"`
	// Reservation is added by a gateway that has authorized the call.
	Reservation ReservationID `json:"reservation,omitzero"`
}

// Envelope signs one call, for the gate that the intent names as its audience.
func (m *Mandate) Envelope(intent Intent, approvals ...string) (Envelope, error) {
	proof, err := m.Prove(intent)
	if err != nil {
		return Envelope{}, err
	}
	return Envelope{Chain: m.Chain(), Proof: proof, Approvals: approvals}, nil
}

// WithEnvelope returns a context for one guarded call that an agent in another process has sent. It
// hides the context's mandate, also from the tool's own calls. A nil envelope is a caller with none.
func WithEnvelope(ctx context.Context, envelope *Envelope) context.Context {
	call := callFrom(ctx)
	call.envelope = envelope
	return context.WithValue(WithMandate(ctx, nil), callKey{}, call)
}
