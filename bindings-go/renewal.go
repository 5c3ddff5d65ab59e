package mandat

import "context"

// Renewable is a [*Mandate], or the [ChainText] of one that is held elsewhere.
type Renewable interface{ renewedBy(*request) *request }

// ChainText is a chain as [Mandate.Chain] gives it.
type ChainText string

func (chain ChainText) renewedBy(r *request) *request { return r.with("renews", chain) }
func (m *Mandate) renewedBy(r *request) *request      { return r.withHandle("renews", m.described.Handle) }

func (r *request) renewing(old Renewable) *request {
	if old == nil || old == (*Mandate)(nil) {
		return r.refusing(nilFault("renews"))
	}
	return old.renewedBy(r)
}

// Renew signs a root again, on the same account, so that nothing is refilled. Give it a [TTL]. It keeps
// its holder and its other terms, unless they are stated anew.
func (l *Ledger) Renew(ctx context.Context, key *Key, root Renewable, terms ...Term) (*Mandate, error) {
	return newMandate(ctx, l, l.op("issue").withKey("key", key).renewing(root).withTerms(terms))
}

// Renew is [Ledger.Renew] for a child of this mandate, or of the one that this mandate renews.
func (m *Mandate) Renew(ctx context.Context, child Renewable, terms ...Term) (*Mandate, error) {
	return m.signChild(ctx, m.op("delegate").renewing(child).withTerms(terms))
}

// RenewShared is to [Mandate.Renew] what [Mandate.Share] is to [Mandate.Delegate].
func (m *Mandate) RenewShared(ctx context.Context, child Renewable, terms ...Term) (*Mandate, error) {
	return m.signChild(ctx, m.op("delegate").renewing(child).withTerms(terms).with("share", true))
}
