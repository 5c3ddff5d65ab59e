module mandat.invalid/driver

go 1.24.13

require (
	go.etcd.io/bbolt v1.4.3
	mandat.invalid/go v0.0.0
	mandat.invalid/procurement v0.0.0
)

require (
	github.com/bytecodealliance/wasmtime-go/v39 v39.0.1 // indirect
	golang.org/x/sys v0.29.0 // indirect
	golang.org/x/text v0.34.0 // indirect
)

replace (
	mandat.invalid/go => ../../../bindings-go
	mandat.invalid/procurement => ../../../examples/go
)
