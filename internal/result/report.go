package result

// Report is the outcome of one run: a Result in its final order, less what was silenced.
type Report struct {
	// Result's findings are those that stand. Its Unanalysed includes Broken.
	Result
	Root       string       // the module's folder
	Broken     []Unanalysed // the packages and functions that did not load whole; a run with any is no all-clear
	Silenced   []Silenced
	Disabled   []string // the checks that the policy turns off
	Provenance Provenance
}

// Silencer is a way to keep a finding from failing the run.
type Silencer string

// The silencers, in the order in which they are tried.
const (
	ByDisable  Silencer = "disable"
	ByIgnore   Silencer = "ignore"
	ByNolint   Silencer = "nolint"
	ByBaseline Silencer = "baseline"
)

// Silenced is a finding that is true but not reported.
type Silenced struct {
	Finding
	By     Silencer `json:"by"`
	Reason string   `json:"reason"` // what the comment gives
}

// Provenance says what an audit was made from.
type Provenance struct {
	Module       string   `json:"module"`
	Commit       string   `json:"commit"` // empty outside a git checkout
	Clean        bool     `json:"clean"`
	Version      string   `json:"version"`
	PolicyFile   string   `json:"policyFile"` // empty where there is none
	PolicyDigest string   `json:"policyDigest"`
	Tags         []string `json:"tags"`
}
