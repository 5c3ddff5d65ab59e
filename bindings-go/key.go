package mandat

import (
	"errors"
	"fmt"
	"os"
)

// Key is an Ed25519 private key. Its secret stays inside the module, so printing never shows it.
type Key struct {
	handle *handle
	public PublicKey
}

// GenerateKey makes a new random key.
func GenerateKey() (*Key, error) { return newKey(op("generate_key")) }

// KeyFromPEM reads PKCS#8 PEM.
func KeyFromPEM(pem []byte) (*Key, error) { return newKey(op("read_key").withBody(pem)) }

// LoadKey reads a PKCS#8 PEM file.
func LoadKey(path string) (*Key, error) {
	pem, fault := readFile(path)
	if fault != nil {
		return nil, fault
	}
	defer clear(pem)
	return KeyFromPEM(pem)
}

func newKey(r *request) (*Key, error) {
	made, err := ask[struct {
		Handle *handle
		Public PublicKey
	}](r)
	if err != nil {
		return nil, err
	}
	return &Key{made.Handle, made.Public}, nil
}

// Public returns the public half.
func (k *Key) Public() PublicKey { return k.public }

func (k *Key) String() string { return fmt.Sprintf("Key(for %s)", k.public) }

// ToPEM returns the secret as PKCS#8 PEM.
func (k *Key) ToPEM() ([]byte, error) {
	pem, err := ask[string](op("write_key").withKey("key", k))
	return []byte(pem), err
}

// Save writes a new PKCS#8 PEM file that only its owner can read. It never overwrites one.
func (k *Key) Save(path string) error {
	pem, err := k.ToPEM()
	if err != nil {
		return err
	}
	defer clear(pem)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fileFailure(path, err)
	}
	_, err = file.Write(pem)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		// Half a key would be in the way of the next try.
		return fileFailure(path, errors.Join(err, os.Remove(path)))
	}
	return nil
}

func (r *request) withKey(name string, key *Key) *request {
	if key == nil {
		return r.withHandle(name, nil)
	}
	return r.withHandle(name, key.handle)
}
