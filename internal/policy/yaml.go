package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/spelling"
)

// maxValues counts a value each time that an alias repeats it.
const maxValues = 100_000

// reader walks a YAML document strictly. It keeps the first fault, and yields nothing after it.
type reader struct {
	file   string
	values int
	fault  *result.FileError
}

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// document returns the root of the only document in text, or nil where there is none.
func (r *reader) document(text []byte) *yaml.Node {
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			parts := syntaxError.FindStringSubmatch(err.Error())
			line, _ := strconv.Atoi(parts[1])
			cause := strings.Replace(parts[2], "cannot start any token", "cannot start any token, such as a tab in the indentation", 1)
			r.fail(&yaml.Node{Line: line}, "this is not valid YAML: %s", cause)
			return nil
		case isNull(document.Content[0]):
		case root != nil:
			r.fail(&document, "a second YAML document starts here; a policy is one document")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

func (r *reader) position(node *yaml.Node) result.Position {
	return result.Position{File: r.file, Line: node.Line, Column: node.Column}
}

func (r *reader) fail(node *yaml.Node, format string, args ...any) {
	if r.fault == nil {
		r.fault = &result.FileError{Position: r.position(node), Cause: fmt.Sprintf(format, args...)}
	}
}

// value follows an alias, and reports whether the node is there and of the kind. An empty value counts as absent.
func (r *reader) value(node *yaml.Node, kind yaml.Kind, expected string) (*yaml.Node, bool) {
	if node == nil || r.fault != nil {
		return nil, false
	}
	if r.values++; r.values > maxValues {
		r.fail(node, "the policy holds more than %d values", maxValues)
	}
	target := unalias(node)
	if !isNull(target) && target.Kind != kind {
		r.fail(node, "%s", expected)
	}
	return target, r.fault == nil && !isNull(target)
}

// fields returns the values of a mapping by key.
func (r *reader) fields(node *yaml.Node, expected string, known ...string) map[string]*yaml.Node {
	mapping, ok := r.value(node, yaml.MappingNode, expected)
	if !ok {
		return nil
	}
	fields := map[string]*yaml.Node{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch key := pair[0]; {
		case !slices.Contains(known, key.Value):
			r.fail(key, "%s (here: %s)", spelling.Unknown("key", key.Value, known), strings.Join(known, ", "))
			return nil
		case fields[key.Value] != nil:
			r.fail(key, "the key %q is given twice", key.Value)
		default:
			fields[key.Value] = pair[1]
		}
	}
	return fields
}

func (r *reader) items(node *yaml.Node, key string) []*yaml.Node {
	if list, ok := r.value(node, yaml.SequenceNode, key+` must be a list: start each item with "- "`); ok {
		return list.Content
	}
	return nil
}

// text returns a scalar without the space around it. One that is there must not be empty.
func (r *reader) text(node *yaml.Node, key string) string {
	text := ""
	if scalar, ok := r.value(node, yaml.ScalarNode, key+" must be a single value"); ok {
		text = strings.TrimSpace(scalar.Value)
	}
	if node != nil && text == "" {
		r.fail(node, "%s has no value", key)
	}
	return text
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
