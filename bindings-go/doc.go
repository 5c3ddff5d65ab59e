// Package mandat decides whether an AI agent may make one exact tool call, and makes sure that a
// tree of agents never holds or spends more than its root was given.
//
// Make a [Ledger], [Ledger.Issue] a root [Mandate], [Mandate.Delegate] narrower ones, and put a
// [Guard] in front of each tool. A guarded call is made under the mandate in its context; see
// [WithMandate].
//
// Every rule is in an embedded wasm module, which the first use compiles. All types are safe for
// use by several goroutines.
package mandat
