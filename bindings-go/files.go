package mandat

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// readFile stops one byte past the largest input, which is enough to refuse it.
func readFile(path string) ([]byte, *Error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fileFailure(path, err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxInputBytes+1))
	if err != nil {
		return nil, fileFailure(path, err)
	}
	return text, nil
}

func fileFailure(path string, err error) *Error {
	if errors.Is(err, fs.ErrExist) {
		message := fmt.Sprintf("%q exists, and is never overwritten: choose another name", path)
		return failure("ALREADY_EXISTS", "", message, err)
	}
	return failure("FILE_UNAVAILABLE", "", err.Error(), err)
}
