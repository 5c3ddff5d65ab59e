package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	mandat "mandat.invalid/go"
)

// timeMiddleware prints what the transport and the middleware together add to a request on loopback.
func timeMiddleware() {
	org := must(mandat.GenerateKey())
	ledger := must(must(mandat.MemoryLedger(org)).WithAudience("bench"))
	ctx := mandat.WithMandate(context.Background(), must(ledger.Issue(context.Background(), org, mandat.Subject("agent"),
		mandat.Sponsor("team"), mandat.TTL(time.Hour), mandat.Actions("echo"), mandat.Audiences("bench"))))
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.Write(must(io.ReadAll(r.Body))) })
	guard := must(mandat.Middleware(ledger, mandat.Server{Routes: map[string]mandat.Route{"/": {Action: "echo"}}}))
	bare, guarded := httptest.NewServer(echo), httptest.NewServer(guard(echo))
	defer bare.Close()
	defer guarded.Close()
	signing := must(mandat.Transport(mandat.Remote{Origin: guarded.URL, Audience: "bench", Actions: map[string]string{"/": "echo"}}))

	microseconds := func(transport http.RoundTripper, url string, body []byte) float64 {
		request := must(http.NewRequestWithContext(ctx, "POST", url+"/", bytes.NewReader(body)))
		request.Header.Set("Content-Type", "application/json")
		start := time.Now()
		answer := must(transport.RoundTrip(request))
		defer answer.Body.Close()
		if must(io.Copy(io.Discard, answer.Body)) != int64(len(body)) {
			log.Fatal("the request was not echoed: ", answer.Status)
		}
		return time.Since(start).Seconds() * 1e6
	}
	cells := func(size, calls int) string {
		body := fmt.Appendf(nil, `{"text": "%s"}`, strings.Repeat("x", size))
		without, added := make([]float64, calls), make([]float64, calls)
		for i := range calls {
			without[i] = microseconds(http.DefaultTransport, bare.URL, body)
			added[i] = microseconds(signing, guarded.URL, body) - without[i]
		}
		return fmt.Sprintf("%.0f µs | %.0f µs", median(without), median(added))
	}
	fmt.Printf("\n| adapter | small, bare | added | 10 MB, bare | added |\n|---|--:|--:|--:|--:|\n")
	fmt.Printf("| net/http on loopback, client and server | %s | %s |\n", cells(100, 1001), cells(10_000_000, 5))
}
