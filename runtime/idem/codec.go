package idem

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
)

// A Codec replaces JSON, for protobuf say. Both methods are given a pointer:
// the request or outcome itself if it is one, and otherwise its address.
// A []byte never goes through a codec.
type Codec interface {
	// Marshal must give equal bytes for equal values, and leave out unset
	// fields, because requests are compared by a hash of what it returns.
	Marshal(message any) ([]byte, error)
	Unmarshal(data []byte, message any) error
}

// message is what a Codec is given for *value. It allocates a nil pointer.
func message[T any](value *T) any {
	v := reflect.ValueOf(value).Elem()
	if v.Kind() != reflect.Pointer {
		return value
	}
	if v.IsNil() {
		v.Set(reflect.New(v.Type().Elem()))
	}
	return *value
}

// comparisonForm gives equal bytes for values that the codec holds equal.
func comparisonForm[T any](codec Codec, value T, form canonicalForm) ([]byte, error) {
	if raw, ok := any(&value).(*[]byte); ok {
		return *raw, nil
	}
	if codec != nil {
		return codec.Marshal(message(&value))
	}
	return form.append(nil, reflect.ValueOf(&value).Elem(), 0)
}

func fingerprint[Req any](codec Codec, req Req) ([]byte, error) {
	data, err := comparisonForm(codec, req, requestForm)
	if err != nil {
		return nil, fmt.Errorf("idem: a request of type %T cannot be compared with its duplicates: %w", req, err)
	}
	sum := sha256.Sum256(data)
	return sum[:], nil
}

// encodeOutcome refuses an outcome that a replay would not reproduce.
func encodeOutcome[Res any](codec Codec, res Res) (data []byte, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("idem: an outcome of type %T cannot be stored: %w", res, err)
		}
	}()
	before, err := comparisonForm(codec, res, outcomeForm)
	if _, raw := any(&res).(*[]byte); raw || err != nil {
		return before, err
	}
	data = before
	if codec == nil {
		if data, err = json.Marshal(&res); err != nil {
			return nil, err
		}
	}
	decoded, err := decodeOutcome[Res](codec, data)
	if err != nil {
		return nil, err
	}
	after, err := comparisonForm(codec, decoded, outcomeForm)
	if err == nil && !bytes.Equal(before, after) {
		err = errors.New(`it does not decode to the same value; look for an interface, a field tagged "-", or text that is not UTF-8`)
	}
	return data, err
}

func decodeOutcome[Res any](codec Codec, data []byte) (res Res, err error) {
	data = bytes.Clone(data) // duplicates share the original
	if raw, ok := any(&res).(*[]byte); ok {
		*raw = data
	} else if codec != nil {
		err = codec.Unmarshal(data, message(&res))
	} else {
		err = json.Unmarshal(data, &res)
	}
	return res, err
}
