package libs

import (
	"regexp"
	"strings"

	"github.com/idemlint/idemlint/internal/callgraph"
	"github.com/idemlint/idemlint/internal/cond"
	"github.com/idemlint/idemlint/internal/flow"
	"github.com/idemlint/idemlint/internal/memo"
)

// Text is followed so that SQL, keys and the words of errors are known. Buffers and hashes hold what was written to them.

func init() {
	register(fmtRule, "fmt")
	register(stringsRule, "strings", "bytes")
	register(bufferRule, "hash", "io")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		if callee.Name == "Join" {
			return computes(func(c *flow.Call) *flow.Value { return joinElements(c, c.Arg(0), flow.String("/")) })
		}
		return nil
	}, "path")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		if callee.Name == "Itoa" {
			return computes(func(c *flow.Call) *flow.Value { return c.Join(c.Arg(0)) })
		}
		return nil
	}, "strconv")
	register(func(_ *Library, callee *callgraph.Callee) *Rule {
		if callee.Name == "MatchString" {
			return computes(matchesError)
		}
		if Set("ReplaceAllString ReplaceAllLiteralString ReplaceAllStringFunc").Has(callee.Name) {
			return computes(keepsStatement)
		}
		return nil
	}, "regexp")
}

var verb = regexp.MustCompile(`%(\[\d+\])?[-+# 0-9.*]*[a-zA-Z%]`)

var verbsIn = memo.Of(func(layout string) [][]int { return verb.FindAllStringSubmatchIndex(layout, -1) })

// format returns what Sprintf would, and the errors that %w wraps.
func format(c *flow.Call, layout, operands *flow.Value) (text *flow.Value, wrapped []*flow.Value) {
	var args []*flow.Value
	for _, e := range c.Elements(operands) {
		args = append(args, e.Value)
	}
	pattern, ok := c.Narrow(layout).Text()
	if !ok {
		return c.Join(append([]*flow.Value{layout}, printable(c, args)...)...), nil
	}
	var pieces []*flow.Value
	next, done := 0, 0
	for _, at := range verbsIn(pattern) {
		pieces, done = append(pieces, flow.String(pattern[done:at[0]])), at[1]
		letter := pattern[at[1]-1]
		if letter == '%' {
			pieces = append(pieces, flow.String("%"))
			continue
		}
		if at[2] >= 0 {
			next = int(pattern[at[2]+1] - '1')
		}
		arg := nth(args, next)
		if next++; letter == 'w' {
			wrapped = append(wrapped, arg)
		}
		pieces = append(pieces, printable(c, []*flow.Value{arg})...)
	}
	return c.Join(append(pieces, flow.String(pattern[done:]))...), wrapped
}

func printable(c *flow.Call, args []*flow.Value) []*flow.Value {
	texts := make([]*flow.Value, len(args))
	for i, arg := range args {
		if arg = c.Narrow(arg); arg.Kind == flow.Error || arg.Has(flow.FromFault) && arg.Unboxed().Kind != flow.Text {
			texts[i] = flow.ErrorText(arg)
		} else {
			texts[i] = c.Content(arg)
		}
	}
	return texts
}

func fmtRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch callee.Name {
	case "Errorf":
		return computes(newError)
	case "Sprintf":
		return computes(func(c *flow.Call) *flow.Value {
			text, _ := format(c, c.Arg(0), c.Arg(1))
			return text
		})
	case "Sprint":
		return computes(func(c *flow.Call) *flow.Value { return c.Join(printable(c, c.Spread())...) })
	case "Fprintf":
		return computes(func(c *flow.Call) *flow.Value {
			text, _ := format(c, c.Arg(1), c.Arg(2))
			return write(c, c.Arg(0), text)
		})
	case "Fprint", "Fprintln":
		return computes(func(c *flow.Call) *flow.Value { return write(c, c.Arg(0), printable(c, c.Spread()[1:])...) })
	}
	return nil
}

const bufferSlot = "buffer"

func bufferOf(c *flow.Call, buffer *flow.Value) *flow.Value {
	buffer = c.Narrow(buffer).Unboxed()
	initial := buffer
	if buffer.Kind == flow.Pointer {
		initial = flow.String("")
	}
	return c.Slot(bufferSlot, buffer, initial)
}

func write(c *flow.Call, buffer *flow.Value, texts ...*flow.Value) *flow.Value {
	slot := bufferOf(c, buffer)
	c.Store(slot, c.Join(append([]*flow.Value{c.Load(slot)}, texts...)...))
	return c.Return(flow.NilValue)
}

func bufferRule(_ *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case callee.Local() == "WriteString":
		return computes(func(c *flow.Call) *flow.Value { return write(c, c.Arg(0), c.Arg(1)) })
	case callee.Recv == "":
		return nil
	case name == "Write" || name == "WriteString":
		return computes(func(c *flow.Call) *flow.Value { return write(c, c.Recv, c.Content(c.Arg(0))) })
	case name == "WriteByte" || name == "WriteRune":
		return computes(func(c *flow.Call) *flow.Value {
			if char, ok := c.Arg(0).Int(); ok {
				return write(c, c.Recv, flow.String(string(rune(char))))
			}
			return write(c, c.Recv, c.Arg(0))
		})
	case name == "String" || name == "Bytes":
		return computes(func(c *flow.Call) *flow.Value { return c.Load(bufferOf(c, c.Recv)) })
	case strings.HasPrefix(name, "Sum"):
		return computes(func(c *flow.Call) *flow.Value {
			// Sum puts what it is given before the hash.
			return flow.Term(flow.Result, name, c.Load(bufferOf(c, c.Recv)), c.Content(c.Arg(0)))
		})
	}
	return nil
}

var textFunctions = map[string]func(args []string) string{
	"ToLower":    func(a []string) string { return strings.ToLower(a[0]) },
	"ToUpper":    func(a []string) string { return strings.ToUpper(a[0]) },
	"TrimSpace":  func(a []string) string { return strings.TrimSpace(a[0]) },
	"TrimPrefix": func(a []string) string { return strings.TrimPrefix(a[0], a[1]) },
	"TrimSuffix": func(a []string) string { return strings.TrimSuffix(a[0], a[1]) },
	"Trim":       func(a []string) string { return strings.Trim(a[0], a[1]) },
	"TrimLeft":   func(a []string) string { return strings.TrimLeft(a[0], a[1]) },
	"TrimRight":  func(a []string) string { return strings.TrimRight(a[0], a[1]) },
	"ReplaceAll": func(a []string) string { return strings.ReplaceAll(a[0], a[1], a[2]) },
}

var textTests = map[string]func(text, part string) bool{
	"Contains": strings.Contains, "HasPrefix": strings.HasPrefix, "HasSuffix": strings.HasSuffix,
}

// eachText applies f to whichever constant text v is. It returns nil if v may be anything else.
func eachText(c *flow.Call, v *flow.Value, f func(string) *flow.Value) *flow.Value {
	v = c.Narrow(v)
	known := true
	v.Walk(func(v *flow.Value) bool {
		_, isText := v.Text()
		known = known && (isText || v.Kind == flow.Choice)
		return known
	})
	if !known {
		return nil
	}
	return c.Each(v, func(v *flow.Value) *flow.Value { return f(textOf(v)) })
}

// matchesError is a constant pattern's test of an error's text.
func matchesError(c *flow.Call) *flow.Value {
	pattern, subject := c.Arg(0), c.Arg(1)
	if c.Recv != nil {
		pattern, subject = first(c.Content(c.Recv).Args), c.Arg(0)
	}
	source, ok := pattern.Text()
	if !ok || subject.Kind != flow.Text {
		return nil
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil
	}
	return flow.Truth(c.ErrorWhere(subject.Args[0], source, func(f flow.Fault) bool {
		known, ok := f.(*fault)
		return ok && compiled.MatchString(known.text())
	}))
}

func stringsRule(l *Library, callee *callgraph.Callee) *Rule {
	switch name := callee.Name; {
	case callee.Recv == "Builder" || callee.Recv == "Buffer":
		return bufferRule(l, callee)
	case callee.Local() == "Replacer.Replace":
		return computes(keepsStatement)
	case callee.Recv != "" || callee.Pkg != "strings":
		return nil
	case name == "Join":
		return computes(func(c *flow.Call) *flow.Value { return joinElements(c, c.Arg(0), c.Arg(1)) })
	case textTests[name] != nil:
		return computes(func(c *flow.Call) *flow.Value {
			part, ok := c.Arg(1).Text()
			if !ok {
				return nil
			}
			exact := eachText(c, c.Arg(0), func(text string) *flow.Value { return flow.Truth(cond.Of(textTests[name](text, part))) })
			if exact != nil {
				return exact
			}
			return flow.Truth(c.Mentions(c.Arg(0), part))
		})
	case name == "EqualFold":
		return computes(func(c *flow.Call) *flow.Value {
			if c.Arg(0).IsConstant() && c.Arg(1).IsConstant() {
				return nil
			}
			return flow.Truth(c.Equal(c.Arg(0), c.Arg(1)))
		})
	case name == "Repeat":
		// In SQL it makes a list of placeholders, for which one stands.
		return computes(func(c *flow.Call) *flow.Value {
			if text := textOf(c.Arg(0)); strings.Contains(text, "?") {
				return flow.String(text)
			}
			return nil
		})
	case textFunctions[name] != nil:
		return computes(transformText)
	}
	return nil
}

func transformText(c *flow.Call) *flow.Value {
	texts := make([]string, len(c.Args))
	for i := range texts {
		text, ok := c.Arg(i).Text()
		if !ok {
			// An error's words and a statement's shape outlive these changes.
			if subject := c.Arg(0); subject.Kind == flow.Text || subject.Kind == flow.Concat || c.Name() == "TrimSpace" {
				return subject
			}
			return nil
		}
		texts[i] = text
	}
	return flow.String(textFunctions[c.Name()](texts))
}

func joinElements(c *flow.Call, list, separator *flow.Value) *flow.Value {
	var pieces []*flow.Value
	nothing, begun := flow.String(""), cond.False
	for _, e := range c.Elements(list) {
		piece := c.Join(c.Choose(begun, separator, nothing), e.Value)
		if e.Always {
			begun = cond.True
		} else {
			piece, begun = c.Choose(e.Path, piece, nothing), c.Or(begun, e.Path)
		}
		pieces = append(pieces, piece)
	}
	return c.Join(pieces...)
}
