package main

import (
	"bytes"
	"encoding/json"
	"log"

	mandat "mandat.invalid/go"
)

type request struct {
	Do, ID, Call, Chain, Key, Holder, Draft   string
	Action, Purpose, Subject, Sponsor, Target string
	Tool, Template, Renews, Version, Name     string
	Approval, Note, Snapshot, Observing       string
	Bundle, Acknowledge, Receipt, Place       string
	Audience, Sink, Checkpoint                *string
	Old, New                                  mandat.PublicKey
	Roots, Keys, Signers                      []mandat.PublicKey
	Now                                       int64
	TTL, Overlap                              mandat.Period
	Seed, Through                             uint64
	Limit                                     int
	Native, Share, Edge                       bool
	Decision                                  mandat.DecisionID
	Reservation                               mandat.ReservationID
	Mandate                                   mandat.MandateID
	Outcome                                   mandat.State
	Risk                                      mandat.Risk
	Amount                                    *mandat.Decimal
	Usage                                     mandat.Usage
	Args, Result, State                       json.RawMessage
	// After is a number for an export, and an object for a guard.
	Before, After    json.RawMessage
	Mapping          mandat.Templates
	Parameters       object
	Approvals, Lines []string
	Requests         []request
	IdempotencyKey   string          `json:"idempotency_key"`
	InputDigest      mandat.Digest   `json:"input_digest"`
	FinalAmount      *mandat.Decimal `json:"final_amount"`
	FinalUsage       mandat.Usage    `json:"final_usage"`
	LookUp           json.RawMessage `json:"look_up"`
	RevocationsTTL   mandat.Period   `json:"revocations_ttl"`
	TrustTTL         mandat.Period   `json:"trust_ttl"`
}

func (r request) call() any {
	if r.Native {
		return native([]byte(r.Call))
	}
	return r.Call
}

func (r request) args() any { return native([]byte(parsed[string](r.Args))) }

// native parses JSON into Go's own values. What Go cannot parse stays text, for the core to refuse.
func native(text []byte) any {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	if !json.Valid(text) || decoder.Decode(&value) != nil {
		return json.RawMessage(text)
	}
	return value
}

// parsed reads a field whose type depends on the request, and ends the driver if it has another.
func parsed[T any](field json.RawMessage) (value T) {
	if field != nil {
		if err := json.Unmarshal(field, &value); err != nil {
			log.Fatal(err)
		}
	}
	return value
}

// private ends the driver on a key that is none, since the harness makes them all.
func private(pem string) *mandat.Key {
	key, err := mandat.KeyFromPEM([]byte(pem))
	if err != nil {
		log.Fatal(err)
	}
	return key
}

func refs(keys []mandat.PublicKey) (refs []mandat.KeyRef) {
	for _, key := range keys {
		refs = append(refs, key)
	}
	return refs
}
