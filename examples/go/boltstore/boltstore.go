// Package boltstore keeps a ledger in a bbolt file. Copy it, or take it as the pattern for your database.
package boltstore

import (
	"context"

	"go.etcd.io/bbolt"
	mandat "mandat.invalid/go"
)

var bucketName = []byte("mandat")

type store struct{ db *bbolt.DB }

// New returns the store in a database's "mandat" bucket, which it makes if need be.
func New(db *bbolt.DB) (mandat.Store, error) {
	return store{db}, db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucketIfNotExists(bucketName)
		return err
	})
}

// Begin waits for any other writer, whatever the context says: bbolt cannot be interrupted.
func (s store) Begin(_ context.Context, writes bool) (mandat.Transaction, error) {
	tx, err := s.db.Begin(writes)
	if err != nil {
		return nil, err
	}
	return transaction{tx, tx.Bucket(bucketName)}, nil
}

type transaction struct {
	tx     *bbolt.Tx
	bucket *bbolt.Bucket
}

func (t transaction) Get(keys []string) (map[string]string, error) {
	found := map[string]string{}
	for _, key := range keys {
		if value := t.bucket.Get([]byte(key)); value != nil {
			found[key] = string(value)
		}
	}
	return found, nil
}

func (t transaction) Keys(after, before string, limit int) (keys []string, _ error) {
	cursor := t.bucket.Cursor()
	key, _ := cursor.Seek([]byte(after + "\x00"))
	for ; key != nil && string(key) < before && len(keys) < limit; key, _ = cursor.Next() {
		keys = append(keys, string(key))
	}
	return keys, nil
}

func (t transaction) Commit(changes map[string]*string) (err error) {
	if len(changes) == 0 {
		return t.tx.Rollback() // This is how bbolt ends a transaction that only read.
	}
	for key, value := range changes {
		if value == nil {
			err = t.bucket.Delete([]byte(key))
		} else {
			err = t.bucket.Put([]byte(key), []byte(*value))
		}
		if err != nil {
			return err
		}
	}
	return t.tx.Commit()
}

func (t transaction) Rollback() error { return t.tx.Rollback() }
