module mandat.invalid/driver

go 1.24

require mandat.invalid/go v0.0.0

require github.com/bytecodealliance/wasmtime-go/v39 v39.0.1 // indirect

replace mandat.invalid/go => ../../../bindings-go
