package mandat

// BundleFile is the path of a bundle. Wherever a bundle is taken, it may be this, its TOML, JSON or
// signed text as a string or bytes, or a value that encodes as its JSON.
type BundleFile string

func (r *request) withBundle(bundle any) *request {
	if path, isFile := bundle.(BundleFile); isFile {
		text, fault := readFile(string(path))
		return r.refusing(fault).withBody(text)
	}
	return r.withDocument(bundle)
}

// TestBundle compiles a bundle and runs its cases. A case that fails is no error: look at Passed.
func TestBundle(bundle any) (CaseResults, error) {
	return ask[CaseResults](op("test_bundle").withBundle(bundle))
}

// SignBundle signs a bundle whose cases pass, for [Ledger.ActivatePolicy].
func SignBundle(bundle any, key *Key) (string, error) {
	return ask[string](op("sign_bundle").withKey("key", key).withBundle(bundle))
}

// CaseResults says how a bundle did on its own cases.
type CaseResults struct {
	Digest  Digest       `json:"digest"`
	Version uint64       `json:"version"`
	Passed  bool         `json:"passed"`
	Cases   []CaseResult `json:"cases"`
}

// CaseResult is one of them.
type CaseResult struct {
	Name    string        `json:"name"`
	Outcome PolicyOutcome `json:"outcome"`
	// Failure says how that differs from what the case expects, if it does.
	Failure string `json:"failure,omitzero"`
}

// PolicyOutcome is what policy alone says of a call.
type PolicyOutcome struct {
	Effect Effect `json:"effect"`
	// Rules names those that apply.
	Rules       []string     `json:"rules"`
	Approvals   []Quorum     `json:"approvals"`
	Obligations []Obligation `json:"obligations"`
}
