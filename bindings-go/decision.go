package mandat

import "fmt"

// Decision is the operator's view of the answer to a call. An agent gets only its Public view.
type Decision struct {
	ID          DecisionID `json:"id"`
	Effect      Effect     `json:"effect"`
	ReasonCodes []string   `json:"reason_codes"`
	// Issues has every failure of the first stage that failed.
	Issues         []Issue     `json:"issues"`
	EvaluatedChain []MandateID `json:"evaluated_chain"`
	// InputDigest stands for the exact call, and is what an approver signs.
	InputDigest  Digest   `json:"input_digest,omitzero"`
	PolicyDigest Digest   `json:"policy_digest,omitzero"`
	Obligations  []string `json:"obligations"`
	// ExpiresAt is the time before which an allow must be dispatched.
	ExpiresAt   Time          `json:"expires_at"`
	Reservation ReservationID `json:"reservation,omitzero"`
	Public      PublicView    `json:"public"`
}

// Effect says whether a call may run.
type Effect string

// The effects.
const (
	EffectAllow            Effect = "allow"
	EffectDeny             Effect = "deny"
	EffectApprovalRequired Effect = "approval_required"
)

// Allowed reports whether the call may be dispatched.
func (d Decision) Allowed() bool { return d.Effect == EffectAllow }

// refusal returns the error for any decision but an allow.
func (d Decision) refusal(cause error) error {
	switch d.Effect {
	case EffectAllow:
		return nil
	case EffectApprovalRequired:
		return &ApprovalRequired{Denied{d, cause}}
	}
	return &Denied{d, cause}
}

// PublicView is all that an agent or a remote caller is told: no allowed set and no balance.
type PublicView struct {
	ID      DecisionID `json:"id"`
	Effect  Effect     `json:"effect"`
	Code    string     `json:"code"`
	Message string     `json:"message"`
}

func (p PublicView) String() string { return fmt.Sprintf("%s (decision %s)", p.Message, p.ID) }
