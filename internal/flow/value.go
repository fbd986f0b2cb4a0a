// Package flow follows one way into a program, through every call, with symbolic values. It yields a trace: the
// accesses made, each with the exact condition under which it is reached. The outcome of every access is a variable
// in those conditions, so "if that look-up finds a row, is this insert still reached?" is one question to a Space.
package flow

import (
	"encoding/binary"
	"go/constant"
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
)

// Kind is the form of a value.
type Kind uint8

// The forms.
const (
	Symbol  Kind = iota // unknown, but equal to itself
	Const               // Const
	Nil                 // nil, of any type
	Zero                // the zero value of the struct or array Type
	Bool                // true where When holds
	Choice              // Args[0] where When holds, else Args[1]
	Pointer             // to a cell
	Struct              // Args[0], with field i replaced by Args[i+1] where that is set
	Tuple               // Args
	Boxed               // Args[0] in an interface, with the dynamic Type
	Func                // Fn with the bindings Args, or a Native
	List                // a slice over a cell, of length Args[0]
	Map                 // a map whose entries are a chain in a cell
	Link                // the step Name(Args[1:]) after Args[0]: a builder's call, an append, a map's entry
	Field               // the part Name of the unknown Args[0]
	Result              // what Callee returned for Args
	Binary              // Args[0] Name Args[1]
	Concat              // the text of Args, joined
	Row                 // a row that Event read
	Rows                // all the rows that Event read
	Column              // the column Name of the row that Event read
	Fresh               // randomness or the time, made at Event
	Error               // an error with the text Args[0], wrapping Args[1:]; a store's has a Fault
	Text                // the text of the error Args[0]
	Native              // a library's Object
)

// Origin is a set of places that a value's content comes from.
type Origin uint16

// The origins.
const (
	FromRequest  Origin = 1 << iota // the request, a message, or a parameter of the function that is followed
	FromContext                     // a context's unknown value: the caller's identity, say
	FromState                       // configuration and other long-lived state
	FromRow                         // a store
	FromRandom                      // randomness, or a counter
	FromClock                       // the time, finely enough to differ between attempts
	FromResponse                    // an outbound call's answer
	FromLoop                        // a variable that changes with each turn of a loop
	FromDeadline                    // a context or timer that ends by itself
	FromFault                       // the error of an access
	FromSerial                      // a value that the store made up for a new row
	fromPath                        // it holds conditions, which mean nothing to another machine
)

// Value is an immutable symbolic value. Values with one ID are equal.
type Value struct {
	Kind Kind
	// NonZero says that it is not nil, empty or zero; for a number, that it is positive.
	NonZero bool
	Origin  Origin
	When    cond.Cond
	height  int32     // the length of the longest chain of choices and links below
	born    cond.Var  // the newest variable when a Choice or Bool was made; 0 for one that is always recalled
	isNil   cond.Cond // memo for a Choice, plus one
	// Distinct says that a caller can tell an Error from others: it is a package's variable, or has a code.
	Distinct bool
	ID       uint64
	Name     string
	Type     types.Type
	Const    constant.Value
	Args     []*Value
	Fn       *ssa.Function
	Callee   *callgraph.Callee
	Event    *Event
	Object   Object
	cell     *cell
	holder   *types.Var // the field or global that an unknown value was read from
}

// Object is a library's own value, such as a transaction, a cursor or a router.
type Object interface {
	// Method answers a call on the object. It returns nil to leave the call to the library's table.
	Method(*Call) *Value
	// Field returns a field of the object, or nil if that is unknown.
	Field(name string) *Value
}

// Inert is embedded by objects that answer only some of Object.
type Inert struct{}

// Method implements Object.
func (Inert) Method(*Call) *Value { return nil }

// Field implements Object.
func (Inert) Field(string) *Value { return nil }

// golden is the multiplier that spreads the bits of a hash: 2⁶⁴ over the golden ratio.
const golden = 0x9E3779B97F4A7C15

func mix(h, x uint64) uint64 {
	h = (h ^ x) * golden
	return h ^ h>>29 + 0x632BE59BD9B4E019
}

func hashText(s string) uint64 {
	h := uint64(len(s))
	for ; len(s) >= 8; s = s[8:] {
		h = mix(h, binary.LittleEndian.Uint64([]byte(s[:8])))
	}
	var rest [8]byte
	copy(rest[:], s)
	return mix(mix(h, binary.LittleEndian.Uint64(rest[:])), 0)
}

// newValue keeps a few arguments beside the value, which spares an allocation, and a miss of the cache at each visit.
func newValue(kind Kind, args ...*Value) *Value {
	const nearArgs = 2
	if len(args) == 0 || len(args) > nearArgs {
		return &Value{Kind: kind, Args: append([]*Value(nil), args...)}
	}
	both := new(struct {
		Value
		args [nearArgs]*Value
	})
	copy(both.args[:], args)
	both.Kind, both.Args = kind, both.args[:len(args):len(args)]
	return &both.Value
}

// Term returns a value that is identified by its parts, and comes from wherever they do.
func Term(kind Kind, name string, args ...*Value) *Value {
	v := newValue(kind, args...)
	v.Name, v.ID = name, mix(uint64(kind), hashText(name))
	for _, arg := range args {
		if arg == nil {
			v.ID = mix(v.ID, 0)
			continue
		}
		v.ID = mix(v.ID, arg.ID)
		v.Origin |= arg.Origin
	}
	return v
}

// Values that need no machine.
var (
	NilValue = Term(Nil, "")
	Void     = Term(Tuple, "")
	truth    = &Value{Kind: Bool, When: cond.True, ID: 1}
	untruth  = &Value{Kind: Bool, When: cond.False, ID: 2}
	zeroInt  = Int(0)
	noText   = String("")
)

// Constant returns the constant c, of type t if that is known.
func Constant(c constant.Value, t types.Type) *Value {
	switch c.Kind() {
	case constant.Bool:
		return Truth(cond.Of(constant.BoolVal(c)))
	case constant.String:
		text := constant.StringVal(c)
		return &Value{Kind: Const, Const: c, Type: t, Name: text, NonZero: text != "", ID: mix(3, hashText(text))}
	}
	digits := c.String()
	return &Value{Kind: Const, Const: c, Type: t, Name: digits, NonZero: digits != "0", ID: mix(4, hashText(digits))}
}

// String returns a constant string.
func String(s string) *Value { return Constant(constant.MakeString(s), nil) }

// Int returns a constant number.
func Int(n int) *Value { return Constant(constant.MakeInt64(int64(n)), nil) }

// Truth returns the Boolean that is true where c holds.
func Truth(c cond.Cond) *Value {
	switch c {
	case cond.True:
		return truth
	case cond.False:
		return untruth
	}
	return &Value{Kind: Bool, When: c, Origin: fromPath, ID: mix(5, uint64(c))}
}

// ZeroOf returns the zero value of t.
func ZeroOf(t types.Type) *Value {
	switch u := t.Underlying().(type) {
	case *types.Basic:
		switch {
		case u.Info()&types.IsBoolean != 0:
			return untruth
		case u.Info()&types.IsString != 0:
			return noText
		case u.Info()&types.IsNumeric != 0:
			return zeroInt
		}
	case *types.Struct, *types.Array:
		return &Value{Kind: Zero, Type: t, ID: 6}
	}
	return NilValue
}

// Box puts v, of type t, in an interface.
func Box(t types.Type, v *Value) *Value {
	pkg, name := callgraph.TypeName(t)
	boxed := newValue(Boxed, v)
	boxed.Type, boxed.Origin, boxed.ID = t, v.Origin, mix(mix(hashText(name), hashText(pkg)), v.ID)
	return boxed
}

// Unboxed returns what is in the interface v, or v itself.
func (v *Value) Unboxed() *Value {
	if v.Kind == Boxed {
		return v.Args[0]
	}
	return v
}

// Text returns the content of a constant string.
func (v *Value) Text() (string, bool) {
	v = v.Unboxed()
	return v.Name, v.Kind == Const && v.Const.Kind() == constant.String
}

// Int returns the content of a constant integer.
func (v *Value) Int() (int, bool) {
	if v = v.Unboxed(); v.Kind != Const || v.Const.Kind() != constant.Int {
		return 0, false
	}
	n, exact := constant.Int64Val(v.Const)
	return int(n), exact
}

// IsConstant reports whether v is the same on every run.
func (v *Value) IsConstant() bool {
	v = v.Unboxed()
	return v.Kind == Const || v.Kind == Nil || v.Kind == Zero || v == truth || v == untruth
}

// IsZero reports whether v is surely the zero value of its type.
func (v *Value) IsZero() bool {
	v = v.Unboxed()
	return v.IsConstant() && !v.NonZero && v != truth
}

// Has reports whether any of the origins is among v's.
func (v *Value) Has(origins Origin) bool { return v.Origin&origins != 0 }

var errorType = types.Universe.Lookup("error").Type()

// IsError reports whether t is the type error.
func IsError(t types.Type) bool { return types.Unalias(t) == errorType }

// IsContext reports whether t is context.Context.
func IsContext(t types.Type) bool { return callgraph.IsType(t, "context", "Context") }

func isBasic(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// Elem returns what t points to or holds, or nil.
func Elem(t types.Type) types.Type {
	if t == nil {
		return nil
	}
	if holder, ok := t.Underlying().(interface{ Elem() types.Type }); ok {
		return holder.Elem()
	}
	return nil
}

// IsPointer reports whether t is known, and is a pointer.
func IsPointer(t types.Type) bool {
	if t == nil {
		return false
	}
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}
