package idem

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A canonicalForm writes a value as bytes that depend neither on the order of
// its fields nor on fields left at zero, so that a fingerprint outlives a
// deploy that adds one. JSON text could not do that: it writes a zero time as
// a date, and a pointer to 0 like a 0. It is part of the stored format.
type canonicalForm struct{ skipDashed bool }

var (
	requestForm = canonicalForm{skipDashed: true} // `json:"-"` keeps a trace id out of the comparison
	outcomeForm = canonicalForm{}                 // in an outcome the same tag loses data
)

const maxDepth = 200

func (f canonicalForm) append(out []byte, v reflect.Value, depth int) ([]byte, error) {
	if depth > maxDepth {
		return nil, errors.New("it is cyclic, or nested too deeply")
	}
	if v.CanAddr() && v.CanInterface() {
		switch self := v.Addr().Interface().(type) {
		case json.Marshaler, encoding.TextMarshaler:
			data, err := json.Marshal(self)
			return append(out, data...), err
		}
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return strconv.AppendBool(out, v.Bool()), nil
	case v.CanInt():
		return strconv.AppendInt(out, v.Int(), 10), nil
	case v.CanUint():
		return strconv.AppendUint(out, v.Uint(), 10), nil
	case v.CanFloat():
		return strconv.AppendFloat(out, v.Float(), 'g', -1, v.Type().Bits()), nil
	case kind == reflect.String:
		return appendText(out, v.String()), nil
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return appendText(out, string(v.Bytes())), nil
	case (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return append(out, "nil"...), nil
	case kind == reflect.Pointer:
		return f.append(out, v.Elem(), depth+1)
	case kind == reflect.Interface:
		// With the kind, because JSON brings an int back as a float64.
		return f.append(appendText(out, v.Elem().Kind().String()), addressable(v.Elem()), depth+1)
	case kind == reflect.Slice || kind == reflect.Array:
		return f.appendList(out, v, depth+1)
	case kind == reflect.Map:
		return f.appendMap(out, v, depth+1)
	case kind == reflect.Struct:
		return f.appendStruct(out, v, depth+1)
	}
	return nil, fmt.Errorf("it holds a %s", v.Type())
}

func (f canonicalForm) appendList(out []byte, v reflect.Value, depth int) (_ []byte, err error) {
	out = append(out, '[')
	for i := range v.Len() {
		if out, err = f.append(out, v.Index(i), depth); err != nil {
			return nil, err
		}
		out = append(out, ',')
	}
	return append(out, ']'), nil
}

func (f canonicalForm) appendMap(out []byte, v reflect.Value, depth int) ([]byte, error) {
	var members [][]byte
	for key, value := range v.Seq2() {
		member, err := f.append(nil, addressable(key), depth)
		if err == nil {
			member, err = f.append(append(member, '='), addressable(value), depth)
		}
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return appendSorted(out, members), nil
}

func (f canonicalForm) appendStruct(out []byte, v reflect.Value, depth int) ([]byte, error) {
	var members [][]byte
	for field, value := range v.Fields() {
		tag := field.Tag.Get("json")
		if value.IsZero() || f.skipDashed && tag == "-" {
			continue
		}
		embedsStruct := field.Anonymous && reflect.Indirect(value).Kind() == reflect.Struct
		if !field.IsExported() && !embedsStruct {
			return nil, fmt.Errorf("field %s of %s is not exported; export it, or set Config.Codec", field.Name, v.Type())
		}
		data, err := f.append(nil, value, depth)
		if err != nil {
			return nil, err
		}
		// An empty slice, or a decimal 0, is zero in all but its bits.
		if bytes.Equal(data, f.zeroOf(field.Type, depth)) {
			continue
		}
		name, _, _ := strings.Cut(tag, ",")
		members = append(members, append(appendText(nil, cmp.Or(name, field.Name)), data...))
	}
	return appendSorted(out, members), nil
}

// zeroOf is the form of t's zero value, or nil if it has none. The caller never
// made that value, so a MarshalJSON that panics on it is not at fault.
func (f canonicalForm) zeroOf(t reflect.Type, depth int) []byte {
	defer func() { _ = recover() }()
	zero, _ := f.append(nil, reflect.New(t).Elem(), depth)
	return zero
}

func appendSorted(out []byte, members [][]byte) []byte {
	slices.SortFunc(members, bytes.Compare)
	out = append(out, '{')
	for _, member := range members {
		out = append(append(out, member...), ',')
	}
	return append(out, '}')
}

// appendText gives the length, since quoting varies with the Unicode version.
func appendText(out []byte, s string) []byte {
	return append(append(strconv.AppendInt(out, int64(len(s)), 10), ':'), s...)
}

// addressable copies v, so that methods with pointer receivers are found.
func addressable(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}
