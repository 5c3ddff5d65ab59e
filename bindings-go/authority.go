package mandat

import "encoding/json"

// Authority is what a link states, over what it inherits.
type Authority struct {
	NotBefore Time `json:"not_before"`
	ExpiresAt Time `json:"expires_at"`
	Actions   Set  `json:"actions"`
	// WithheldActions are those that a link above keeps from this one as delegate-only.
	WithheldActions    []string          `json:"withheld_actions,omitzero"`
	DelegateOnly       *DelegateOnlyRule `json:"delegate_only,omitzero"`
	Resources          Set               `json:"resources"`
	Counterparties     Set               `json:"counterparties"`
	Purposes           Set               `json:"purposes"`
	Audiences          Set               `json:"audiences"`
	Destinations       Set               `json:"destinations"`
	Currency           string            `json:"currency,omitzero"`
	MaxBudget          Decimal           `json:"max_budget"`
	MaxUnitPrice       Decimal           `json:"max_unit_price"`
	MaxUses            Count             `json:"max_uses"`
	MaxDelegationDepth uint64            `json:"max_delegation_depth"`
	Approval           []ApprovalRule    `json:"approval,omitzero"`
}

// DelegateOnlyRule names actions that a holder may pass on to certain keys, but not call.
type DelegateOnlyRule struct {
	Actions []string `json:"actions"`
	To      Set      `json:"to"`
}

// ApprovalRule asks for approvals of calls whose amount is greater than Above, or of all if that is empty.
// It needs Actions: some members, or Set{Any: true}.
type ApprovalRule struct {
	Actions   Set         `json:"actions"`
	Above     Decimal     `json:"above,omitzero"`
	Approvers []PublicKey `json:"approvers"`
	Required  int         `json:"required"`
}

// Link is one link of a chain.
type Link struct {
	Mandate   MandateID       `json:"mandate"`
	Signer    PublicKey       `json:"signer"`
	Stated    json.RawMessage `json:"stated"`
	Effective Authority       `json:"effective"`
}

// Inspect checks a chain's signatures and narrowing, and returns its links, root first. It needs no
// ledger, and so says nothing of trust or revocation.
func Inspect(chain string) ([]Link, error) {
	return ask[[]Link](op("inspect").withBody([]byte(chain)))
}
