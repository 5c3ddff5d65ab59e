module mandat.invalid/go

go 1.24.0

require github.com/bytecodealliance/wasmtime-go/v39 v39.0.1

require golang.org/x/text v0.34.0
