package sqltext

// Action is what a change does to a schema.
type Action uint8

// The actions. Each names the fields of Change that it uses beside Table.
const (
	Unreadable     Action = iota // Err
	CreateTable                  // Elements, IfAbsent, and Name for its default collation
	CopyColumns                  // from the table Name
	CopyIndexes                  // from the table Name
	DropTable                    //
	RenameTable                  // NewName
	AddColumn                    // Column
	ReplaceColumn                // Column
	DropColumn                   // Name
	RenameColumn                 // Name, NewName
	SetType                      // Column's Name, Type and Collation
	SetDefault                   // Column's Name and Default
	SetNotNull                   // Column's Name and NotNull
	SetIdentity                  // Column's Name and Identity
	AddIndex                     // Key, IfAbsent
	AdoptIndex                   // the index Name becomes the constraint Key
	DropIndex                    // Name, of an index or a constraint; Table may be empty
	DropPrimaryKey               //
	RenameIndex                  // Name, NewName; Table may be empty
	AddCheck                     // Name, Check
	Prune                        // code in the database deletes the table's rows
	SetSearchPath                // Name is the schema of the unqualified names that follow
)

// Change is one step of a migration. Names are in lower case, and may hold holes.
type Change struct {
	Action        Action
	Offset        int // in bytes, from the start of the script
	Table         string
	Name, NewName string
	IfAbsent      bool
	Elements      []Change
	Column        *ColumnDefinition
	Key           *Key
	Check         []*Expr // conjuncts
	Err           error
}

// ColumnDefinition is a column without its constraints, which are changes of their own.
type ColumnDefinition struct {
	Name      string
	Type      string // without size
	Collation string
	NotNull   bool
	Identity  bool // identity or auto-increment
	Unsigned  bool
	Default   *Expr
	Computed  *Expr // of GENERATED ALWAYS AS
}

// Key is an index, or a constraint that makes one.
type Key struct {
	Name             string // empty when the database chooses it
	Unique, Primary  bool
	Constraint       bool // declared as a constraint, which PostgreSQL names differently
	NullsNotDistinct bool
	Parts            []KeyPart
	Where            []*Expr // conjuncts
}

// KeyPart is one column or expression of a key.
type KeyPart struct {
	Expr      *Expr
	Collation string
}

// Script is what a migration does to a schema.
type Script struct {
	Changes  []Change
	Spelling Spelling
}
