// The conformance driver: one JSON request a line, answered through the public API.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"time"

	mandat "mandat.invalid/go"
)

type object = map[string]any

type driver struct {
	ledger, edge *mandat.Ledger
	clock        *mandat.TestClock
}

func main() {
	var d driver
	requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	requests.UseNumber()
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
	switch r.Do {
	case "ledger":
		if d.clock, err = mandat.NewTestClock(time.Unix(r.Now, 0)); err == nil {
			d.ledger, err = mandat.TestLedger(r.ID, d.clock, r.Seed, refs(r.Roots)...)
		}
		return object{}, err
	case "time":
		return object{}, d.clock.Set(time.Unix(r.Now, 0))
	case "from_snapshot":
		gate, err := mandat.LedgerFromSnapshot(r.Snapshot, refs(r.Signers)...)
		if err == nil {
			d.edge, err = gate.WithClock(d.clock)
		}
		return object{}, err
	}
	ledger, err := d.ledgerFor(r)
	if err != nil {
		return nil, err
	}
	for _, part := range []func(context.Context, *mandat.Ledger, request) (any, error){holder, gate, operator, policy, evidence} {
		if answer, err = part(ctx, ledger, r); err != errOtherRequest {
			break
		}
	}
	return answer, err
}

var errOtherRequest = errors.New("there is no such request")

func (d *driver) ledgerFor(r request) (ledger *mandat.Ledger, err error) {
	if ledger = d.ledger; r.Edge {
		ledger = d.edge
	}
	if r.Audience != nil && r.Do != "prove" {
		ledger, err = ledger.WithAudience(*r.Audience)
	}
	if r.Observing != "" && err == nil {
		ledger, err = ledger.Observing(r.Observing)
	}
	return ledger, err
}

// reasonCodes ends the driver on an error that is not Mandat's.
func reasonCodes(err error) []string {
	var refusal *mandat.Error
	if !errors.As(err, &refusal) {
		log.Fatal(err)
	}
	return refusal.ReasonCodes
}
