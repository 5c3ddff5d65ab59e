// Times Mandat's Go module beside its peers.
package main

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	mandat "mandat.invalid/go"
)

const (
	rounds        = 21
	callsPerRound = 200
	// Each call draws one of this many chains, each with keys of its own.
	chains = 64
)

// row is one thing to time. Its prepare is not timed, and gives one call that fails unless allowed.
type row struct {
	name    string
	prepare func() func() error
}

func main() {
	start := time.Now()
	must(mandat.GenerateKey())
	compiling := time.Since(start)

	rows := []row{decision(), guardedCall(), biscuitFromBytes(), verifySignature()}
	samples := make([][]float64, len(rows))
	for range rounds {
		for _, i := range rand.Perm(len(rows)) {
			samples[i] = append(samples[i], rows[i].microseconds())
		}
	}

	fmt.Printf("| Go | median µs | against the first row |\n|---|--:|--:|\n")
	for i, row := range rows {
		fmt.Printf("| %s | %.1f | %.2fx |\n", row.name, median(samples[i]), median(samples[i])/median(samples[0]))
	}
	fmt.Printf("\n%d interleaved rounds of %d calls, on %s %s. The first use, which compiles the module, took %.1f s.\n",
		rounds, callsPerRound, runtime.Version(), runtime.GOARCH, compiling.Seconds())
	timeMiddleware()
}

// microseconds times one round, and returns its median call.
func (r row) microseconds() float64 {
	calls, times := make([]func() error, callsPerRound), make([]float64, callsPerRound)
	for i := range calls {
		calls[i] = r.prepare()
	}
	for i, call := range calls {
		start := time.Now()
		err := call()
		times[i] = time.Since(start).Seconds() * 1e6
		if err != nil {
			log.Fatalf("%s: %v", r.name, err)
		}
	}
	return median(times)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// pool makes a number of things, and returns a function that draws one of them.
func pool[T any](create func() T) func() T {
	things := make([]T, chains)
	for i := range things {
		things[i] = create()
	}
	return func() T { return things[rand.IntN(chains)] }
}

// verifySignature is the floor: every decision checks the signature of one proof.
func verifySignature() row {
	keys := pool(func() ed25519.PrivateKey { _, key, _ := ed25519.GenerateKey(nil); return key })
	return row{"floor: one crypto/ed25519.Verify", func() func() error {
		key, message := keys(), fmt.Appendf(nil, "%0600d", rand.Uint64())
		public, signature := key.Public().(ed25519.PublicKey), ed25519.Sign(key, message)
		return func() error {
			if !ed25519.Verify(public, message, signature) {
				return errors.New("the signature is invalid")
			}
			return nil
		}
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
