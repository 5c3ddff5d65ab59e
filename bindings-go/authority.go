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
	// Args has the JSON of a [Matcher] for each action and argument, and Attributes for each attribute.
	Args       map[string]map[string]json.RawMessage `json:"args,omitzero"`
	Attributes map[string]json.RawMessage            `json:"attributes,omitzero"`
	Quotas     []Quota                               `json:"quotas,omitzero"`
}

// DelegateOnlyRule names actions that a holder may pass on to certain keys, but not call.
type DelegateOnlyRule struct {
	Actions []string `json:"actions"`
	To      Set      `json:"to"`
}

// ApprovalRule asks for approvals of calls past one of its thresholds, or of all if it has neither.
// It needs Actions: some members, or Set{Any: true}.
type ApprovalRule struct {
	Actions Set `json:"actions"`
	// Above is for a call's amount.
	Above Decimal `json:"above,omitzero"`
	// AboveTotal is for the running total of the mandate's whole subtree: in any Per, or else in its life.
	AboveTotal Decimal     `json:"above_total,omitzero"`
	Per        Period      `json:"per,omitzero"`
	Approvers  []PublicKey `json:"approvers"`
	Required   int         `json:"required"`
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
