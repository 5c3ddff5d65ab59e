package mandat

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// resolve tells the module, which sees no files, where one path really is.
func resolve(path string) ([]byte, error) {
	switch _, err := os.Lstat(path); {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		if hasTwin(path) {
			return nil, err
		}
		return []byte(`{"missing":true}`), nil
	case err != nil:
		return nil, err
	}
	real, err := realPath(path)
	if err != nil {
		return nil, err
	}
	return members{{"real", real}}.MarshalJSON()
}

// hasTwin looks for a link or folder that some tools would take a missing name for, since it has the
// same Unicode normal form.
func hasTwin(missing string) bool {
	folder, name := filepath.Split(strings.TrimRight(missing, "/"))
	name = norm.NFC.String(name)
	hasSecondSpelling := func(r rune) bool { return r > unicode.MaxASCII || strings.ContainsRune("K;`", r) }
	if !strings.ContainsFunc(name, hasSecondSpelling) {
		return false
	}
	neighbours, _ := os.ReadDir(folder + ".")
	return slices.ContainsFunc(neighbours, func(it fs.DirEntry) bool {
		return norm.NFC.String(it.Name()) == name && !it.Type().IsRegular()
	})
}

func realPath(path string) (string, error) {
	if runtime.GOOS == "windows" {
		return realWindowsPath(path)
	}
	if !filepath.IsAbs(path) {
		folder, err := os.Getwd()
		if err != nil {
			return "", err
		}
		// filepath.Abs would remove a ".." before the link in front of it is followed.
		path = folder + "/" + path
	}
	return filepath.EvalSymlinks(path)
}

// realWindowsPath refuses a path through a junction, which EvalSymlinks does not follow.
func realWindowsPath(path string) (real string, err error) {
	if real, err = filepath.Abs(path); err != nil {
		return "", err
	}
	if real, err = filepath.EvalSymlinks(real); err != nil {
		return "", err
	}
	for part := real; part != filepath.Dir(part); part = filepath.Dir(part) {
		if info, err := os.Lstat(part); err != nil || info.Mode()&fs.ModeIrregular != 0 {
			return "", errors.Join(errors.New("the path may lead through a junction"), err)
		}
	}
	return real, nil
}
