// The conformance driver: one JSON request a line, answered through the public API.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	mandat "mandat.invalid/go"
)

type object = map[string]any

type driver struct {
	ledger, edge *mandat.Ledger
	clock        *mandat.TestClock
	file         *bbolt.DB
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
		if err := answers.Encode(orRefusal(d.answer(context.Background(), r))); err != nil {
			log.Fatal(err)
		}
	}
}

func (d *driver) answer(ctx context.Context, r request) (answer any, err error) {
	switch r.Do {
	case "ledger", "open":
		if d.clock, err = mandat.NewTestClock(time.Unix(r.Now, 0)); err == nil {
			d.ledger, err = d.nextLedger(ctx, r)
		}
		return object{}, err
	case "at_once":
		return object{"answers": d.atOnce(ctx, r.Requests)}, nil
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

func (d *driver) atOnce(ctx context.Context, requests []request) []any {
	answers := make([]any, len(requests))
	var running sync.WaitGroup
	running.Add(len(requests))
	for i, r := range requests {
		go func() {
			defer running.Done()
			answers[i] = orRefusal(d.answer(ctx, r))
		}()
	}
	running.Wait()
	return answers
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

func orRefusal(answer any, err error) any {
	if err != nil {
		return object{"error": object{"reason_codes": reasonCodes(err)}}
	}
	return answer
}

// reasonCodes ends the driver on an error that is not Mandat's.
func reasonCodes(err error) []string {
	var refusal *mandat.Error
	if !errors.As(err, &refusal) {
		log.Fatal(err)
	}
	return refusal.ReasonCodes
}
