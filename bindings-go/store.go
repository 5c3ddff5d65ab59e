package mandat

import "context"

// Store keeps a ledger as one ordered map from text to text. Keys are ASCII and sort byte by byte.
//
// Its transactions must be atomic, must run one at a time or as if they did, and must be durable
// before Commit returns.
type Store interface {
	// Begin starts a transaction, which will change nothing unless writes is true. The context
	// covers the whole transaction. It ends with the caller's, but never once Commit has been called.
	Begin(ctx context.Context, writes bool) (Transaction, error)
}

// Transaction is used by one goroutine, and ends with a Commit that succeeds or else with Rollback.
type Transaction interface {
	// Get returns the values of those keys that exist. A value may be empty.
	Get(keys []string) (map[string]string, error)
	// Keys returns, in order, the first limit keys that are strictly between after and before.
	Keys(after, before string, limit int) ([]string, error)
	// Commit makes the changes, all or none. A nil value deletes its key.
	Commit(changes map[string]*string) error
	// Rollback ends the transaction without writing.
	Rollback() error
}
