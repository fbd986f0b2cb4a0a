package result

// Status is the audit's verdict on an operation.
type Status string

// The statuses. An operation has the first that fits.
const (
	Harmless   Status = "harmless"
	Exempt     Status = "exempt"
	Guarded    Status = "guarded"
	Trusted    Status = "trusted"
	Unguarded  Status = "unguarded"
	Unverified Status = "unverified"
)

// OperationKind says how an operation is entered.
type OperationKind string

// The kinds of operation.
const (
	Route    OperationKind = "route"
	RPC      OperationKind = "rpc"
	Consumer OperationKind = "consumer"
	Function OperationKind = "function"
)

// Operation is a way into the program, with the audit's verdict on it.
type Operation struct {
	Name     string        `json:"name"`
	Kind     OperationKind `json:"kind"`
	Function string        `json:"function"` // package.Type.Method, with the package's name
	// PolicyName is the function as a policy would name it, with the full import path.
	PolicyName string `json:"-"`
	Position
	Required bool `json:"required"`
	Declared bool `json:"declared"`
	// Unlisted says that it reaches one of the policy's effects and is neither required nor exempt.
	Unlisted bool     `json:"unlisted"`
	Status   Status   `json:"status"`
	Reason   string   `json:"reason"`
	Effects  []Effect `json:"effects"`
	Guards   []Guard  `json:"guards"`
	Remarks  []Note   `json:"remarks"`
}

// Effect is something that an operation must not do twice.
type Effect struct {
	Position
	Description string   `json:"description"`       // "inserts into ledger_entries"
	Table       string   `json:"table,omitempty"`   // set for a write
	Columns     []string `json:"columns,omitempty"` // those that the write fills or accumulates
	// Func is set for an outbound call: the module's function that makes it, as a policy would name it.
	Func    string `json:"func,omitempty"`
	Payment bool   `json:"payment"` // the call goes to a known payment library
	Guarded bool   `json:"guarded"`
	Path    []Note `json:"path"` // the calls from the operation down to the effect
}

// Guard is what keeps a duplicate from an effect.
type Guard struct {
	Position
	Description string `json:"description"` // "claims payments(external_id) under a unique key"
	Key         string `json:"key"`         // where the key comes from
	Lifetime    string `json:"lifetime"`    // how long the key is remembered
	Replays     bool   `json:"replays"`     // a duplicate gets the stored answer, and not only a refusal
	Trusted     bool   `json:"trusted"`     // taken from the policy, not shown by the code
}

// NeedsAttention reports whether the operation fails the audit.
func (o Operation) NeedsAttention() bool {
	return o.Unlisted || o.Required && (o.Status == Unguarded || o.Status == Unverified)
}
