module mandat.invalid/bench

go 1.24.0

require (
	github.com/biscuit-auth/biscuit-go/v2 v2.2.0
	mandat.invalid/go v0.0.0
)

require (
	github.com/alecthomas/participle/v2 v2.0.0 // indirect
	github.com/bytecodealliance/wasmtime-go/v39 v39.0.1 // indirect
	golang.org/x/text v0.34.0 // indirect
	google.golang.org/protobuf v1.31.0 // indirect
)

replace mandat.invalid/go => ../../bindings-go
