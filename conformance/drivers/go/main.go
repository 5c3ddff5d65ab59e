// The conformance driver: one JSON request a line, answered through the public API.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	mandat "mandat.invalid/go"
)

type request struct {
	Do, ID, Call, Chain, Key, Holder, Draft string
	Action, Purpose, Subject, Target, Tool  string
	Audience                                *string
	Roots, Keys                             []mandat.PublicKey
	Now                                     int64
	TTL                                     string
	Seed                                    uint64
	Native, Share                           bool
	Decision                                mandat.DecisionID
	Reservation                             mandat.ReservationID
	Mandate                                 mandat.MandateID
	Outcome                                 mandat.State
	Amount                                  *mandat.Decimal
	Args                                    json.RawMessage
	Mapping                                 mandat.Templates
	Approvals                               []string
	IdempotencyKey                          string          `json:"idempotency_key"`
	InputDigest                             mandat.Digest   `json:"input_digest"`
	FinalAmount                             *mandat.Decimal `json:"final_amount"`
	LookUp                                  json.RawMessage `json:"look_up"`
}

type object = map[string]any

type driver struct {
	ledger *mandat.Ledger
	clock  *mandat.TestClock
}

func main() {
	var d driver
	requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		if err := requests.Decode(&r); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		answer, err := d.answer(context.Background(), r)
		if err != nil {
			answer = object{"error": object{"reason_codes": reasonCodes(err)}}
		}
		if err := answers.Encode(answer); err != nil {
			log.Fatal(err)
		}
	}
}

func (d *driver) answer(ctx context.Context, r request) (answer any, err error) {
	ledger := d.ledger
	if r.Audience != nil && r.Do != "prove" {
		if ledger, err = ledger.WithAudience(*r.Audience); err != nil {
			return nil, err
		}
	}
	switch r.Do {
	case "ledger":
		if d.clock, err = mandat.NewTestClock(time.Unix(r.Now, 0)); err == nil {
			d.ledger, err = mandat.TestLedger(r.ID, d.clock, r.Seed, refs(r.Roots)...)
		}
		return object{}, err
	case "time":
		return object{}, d.clock.Set(time.Unix(r.Now, 0))
	case "authorize":
		decision, err := ledger.Authorize(ctx, r.call())
		if denied := new(mandat.Denied); errors.As(err, &denied) {
			err = nil
		}
		return shownDecision(decision), err
	case "explain":
		explanation, err := ledger.Explain(ctx, r.Decision)
		return shownDecision(explanation.Decision), err
	case "dispatch":
		return shownState(ledger.Dispatch(ctx, r.Reservation, r.call()))
	case "cancel":
		return shownState(ledger.Cancel(ctx, r.Reservation))
	case "settle":
		if r.Amount != nil {
			return shownState(ledger.Settle(ctx, r.Reservation, r.Outcome, *r.Amount))
		}
		return shownState(ledger.Settle(ctx, r.Reservation, r.Outcome))
	case "reservation":
		return shownState(ledger.Reservation(ctx, r.Reservation))
	case "allocate":
		return shownBalance(ledger.Allocate(ctx, r.Chain))
	case "balance":
		return shownBalance(ledger.Balance(ctx, r.Mandate))
	case "revoke":
		return nothing(ledger.Revoke(ctx, mandat.MandateID(r.Target)))
	case "suspend":
		return nothing(ledger.Suspend(ctx, mandat.MandateID(r.Target)))
	case "resume":
		return nothing(ledger.Resume(ctx, mandat.MandateID(r.Target)))
	case "add_root":
		return object{}, ledger.AddRoot(ctx, mandat.PublicKey(r.Key))
	case "remove_root":
		return object{}, ledger.RemoveRoot(ctx, mandat.PublicKey(r.Key))
	case "register_agent":
		return object{}, ledger.RegisterAgent(ctx, r.Subject, refs(r.Keys)...)
	case "issue", "delegate":
		return sign(ctx, ledger, r)
	case "prove":
		return prove(ledger, r)
	case "approve":
		return approve(ledger, r)
	case "guard":
		return guard(ctx, ledger, r)
	}
	return nil, fmt.Errorf("there is no request %q", r.Do)
}

func (r request) call() any {
	if r.Native {
		return native([]byte(r.Call))
	}
	return r.Call
}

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

func refs(keys []mandat.PublicKey) (refs []mandat.KeyRef) {
	for _, key := range keys {
		refs = append(refs, key)
	}
	return refs
}

// reasonCodes ends the driver on an error that is not Mandat's.
func reasonCodes(err error) []string {
	var refusal *mandat.Error
	if !errors.As(err, &refusal) {
		log.Fatal(err)
	}
	return refusal.ReasonCodes
}
