package policy

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/spelling"
)

// section says which keys the entries of a section take.
type section struct {
	name        string
	targets     []string // an entry has exactly one of these
	options     []string // besides reason, which any entry may give
	needsReason bool
	entries     func(*Policy) *[]Entry
}

var (
	effectTargets    = []string{"table", "func"}
	operationTargets = []string{"route", "rpc", "func"}

	sections = []section{
		{"effects", effectTargets, nil, false, func(p *Policy) *[]Entry { return &p.Effects }},
		{"harmless", effectTargets, nil, false, func(p *Policy) *[]Entry { return &p.Harmless }},
		{"require", operationTargets, []string{"replay", "guard"}, false, func(p *Policy) *[]Entry { return &p.Require }},
		{"exempt", operationTargets, []string{"until"}, true, func(p *Policy) *[]Entry { return &p.Exempt }},
		{"guards", []string{"func"}, nil, true, func(p *Policy) *[]Entry { return &p.Guards }},
		{"locks", []string{"func"}, nil, false, func(p *Policy) *[]Entry { return &p.Locks }},
	}
)

// Parse reads the text of the policy in the named file. An error is a *result.FileError.
func Parse(name string, text []byte) (*Policy, error) {
	known := []string{"version", "schema", "disable"}
	for _, s := range sections {
		known = append(known, s.name)
	}
	r := &reader{file: name}
	top := r.fields(r.document(text), `a policy is a set of sections, such as "require:"`, known...)
	if version := r.text(top["version"], "version"); version != "" && version != "1" {
		r.fail(top["version"], "version %.20s is not known: this idemlint reads version 1", version)
	}

	p := &Policy{File: name, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(text))}
	for _, item := range r.items(top["schema"], "schema") {
		p.Schema = append(p.Schema, r.schemaSource(item))
	}
	for _, s := range sections {
		for _, item := range r.items(top[s.name], s.name) {
			*s.entries(p) = append(*s.entries(p), r.entry(item, s))
		}
	}
	for _, item := range r.items(top["disable"], "disable") {
		p.Disable = append(p.Disable, r.text(item, "an item of disable"))
		p.disabledAt = append(p.disabledAt, r.position(item))
	}
	if r.fault != nil {
		return nil, r.fault
	}
	return p, nil
}

// VerifyDisabled refuses a name under disable that is none of the checks.
func (p *Policy) VerifyDisabled(checks []string) error {
	for i, at := range p.disabledAt {
		if !slices.Contains(checks, p.Disable[i]) {
			return &result.FileError{Position: at, Cause: spelling.Unknown("check", p.Disable[i], checks)}
		}
	}
	return nil
}

func (r *reader) schemaSource(item *yaml.Node) SchemaSource {
	source := SchemaSource{Position: r.position(item)}
	if unalias(item).Kind == yaml.ScalarNode {
		source.Path = r.path(item, "an item of schema")
		return source
	}
	fields := r.fields(item, "an item of schema is a path, or has path and packages", "path", "packages")
	if fields["path"] == nil {
		r.fail(item, "this item of schema has no path")
	}
	source.Path = r.path(fields["path"], "path")
	for _, pattern := range r.items(fields["packages"], "packages") {
		source.Packages = append(source.Packages, filepath.ToSlash(r.path(pattern, "an item of packages")))
	}
	return source
}

// path resolves a path from the policy's folder. Either slash will do, since one policy serves every system.
func (r *reader) path(node *yaml.Node, key string) string {
	path := strings.ReplaceAll(r.text(node, key), `\`, "/")
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(r.file), path)
}

func (r *reader) entry(item *yaml.Node, s section) Entry {
	oneTarget := fmt.Sprintf("an item of %s needs exactly one of these keys: %s", s.name, strings.Join(s.targets, ", "))
	fields := r.fields(item, oneTarget, slices.Concat(s.targets, s.options, []string{"reason"})...)
	if len(slices.DeleteFunc(slices.Clone(s.targets), func(key string) bool { return fields[key] == nil })) != 1 {
		r.fail(item, "%s", oneTarget)
	}
	pattern := func(key string) string {
		text := r.text(fields[key], key)
		if text == "" {
			return ""
		}
		normal, err := normalisers[key](text)
		if err != nil {
			r.fail(fields[key], "%s %.200q: %v", key, text, err)
		}
		return normal
	}
	e := Entry{
		Position: r.position(item),
		Route:    pattern("route"),
		RPC:      pattern("rpc"),
		Func:     pattern("func"),
		Table:    pattern("table"),
		Reason:   r.text(fields["reason"], "reason"),
	}
	if s.needsReason && e.Reason == "" {
		r.fail(item, "an item of %s needs a reason", s.name)
	}
	if until := r.text(fields["until"], "until"); until != "" {
		var err error
		if e.Until, err = time.Parse("2006-1-2", until); err != nil || e.Until.IsZero() {
			r.fail(fields["until"], "until %.40q is not a date: write year-month-day, such as 2030-06-30", until)
		}
	}
	if replay := r.text(fields["replay"], "replay"); replay != "" && fields["replay"].Decode(&e.Replay) != nil {
		r.fail(fields["replay"], "replay must be true or false, not %.40q", replay)
	}
	if guard := r.text(fields["guard"], "guard"); guard != "" {
		if e.RuntimeOnly = strings.EqualFold(guard, "runtime"); !e.RuntimeOnly {
			r.fail(fields["guard"], `guard can only be "runtime", not %.40q`, guard)
		}
	}
	return e
}
