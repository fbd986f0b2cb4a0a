package sqltext

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// maxFizzDepth bounds lists in lists and blocks in blocks.
const maxFizzDepth = 32

var (
	errFizzSyntax  = errors.New("only calls with literal arguments are understood in Fizz")
	errFizzTooDeep = fmt.Errorf("lists or blocks are nested more than %d deep", maxFizzDepth)

	fizzBlanks = regexp.MustCompile(`^(?:[\s;]|(?:#|//).*)*`)
	fizzWord   = regexp.MustCompile(`^[\w.-]+`)
	fizzScalar = regexp.MustCompile(`^(?:true|false|-?[\d.]+)$`)
	holes      = regexp.MustCompile(Hole + "+")
)

// fizzValue is a string, a number, a Boolean, a list or a map.
type fizzValue struct {
	text    string
	quoted  bool
	offset  int    // of raw
	raw     string // a string as written, without its quotes
	items   []fizzValue
	options map[string]fizzValue
}

type fizzCall struct {
	name       string
	start, end int
	args       []fizzValue
	block      []fizzCall
}

func (c fizzCall) arg(i int) fizzValue {
	if i < len(c.args) {
		return c.args[i]
	}
	return fizzValue{}
}

// fizzParser reads calls. It stops for good at the first thing that it does not understand.
type fizzParser struct {
	text      string
	at, depth int
	err       error
}

func (p *fizzParser) rest() string {
	p.at += len(fizzBlanks.FindString(p.text[p.at:]))
	return p.text[p.at:]
}

func (p *fizzParser) accept(symbol string) bool {
	found := strings.HasPrefix(p.rest(), symbol)
	if found {
		p.at += len(symbol)
	}
	return found
}

func (p *fizzParser) require(holds bool) {
	if !holds {
		p.err = cmp.Or(p.err, errFizzSyntax)
	}
}

func (p *fizzParser) word() string {
	word := fizzWord.FindString(p.rest())
	p.at += len(word)
	p.require(word != "")
	return word
}

// until reads items up to the closing symbol.
func (p *fizzParser) until(closing string, item func()) {
	if p.depth++; p.depth > maxFizzDepth {
		p.err = cmp.Or(p.err, errFizzTooDeep)
	}
	for p.err == nil && !p.accept(closing) {
		item()
		p.accept(",")
	}
	p.depth--
}

func (p *fizzParser) call() fizzCall {
	c := fizzCall{start: len(p.text) - len(p.rest())}
	c.name = p.word()
	p.require(p.accept("("))
	p.until(")", func() { c.args = append(c.args, p.value()) })
	if c.end = p.at; p.accept("{") {
		p.until("}", func() { c.block = append(c.block, p.call()) })
		c.end = p.at
	}
	return c
}

func (p *fizzParser) value() (v fizzValue) {
	switch {
	case p.accept(`"`), p.accept("`"):
		return p.quoted()
	case p.accept("["):
		p.until("]", func() { v.items = append(v.items, p.value()) })
	case p.accept("{"):
		v.options = map[string]fizzValue{}
		p.until("}", func() {
			key := p.key()
			p.require(p.accept(":"))
			v.options[key] = p.value()
		})
	default:
		v.text = p.word()
		p.require(fizzScalar.MatchString(v.text))
	}
	return v
}

func (p *fizzParser) key() string {
	if p.accept(`"`) {
		return p.quoted().text
	}
	return p.word()
}

// quoted reads the string whose opening quote was just passed. Fizz's only escape is that of a double quote.
func (p *fizzParser) quoted() fizzValue {
	start, mark := p.at, p.text[p.at-1]
	for ; p.at < len(p.text); p.at++ {
		if escaped := mark == '"' && p.text[p.at-1] == '\\'; p.text[p.at] == mark && !escaped {
			raw := p.text[start:p.at]
			p.at++
			text := holes.ReplaceAllLiteralString(strings.ReplaceAll(raw, `\"`, `"`), Hole)
			return fizzValue{text: text, quoted: true, offset: start, raw: raw}
		}
	}
	p.require(false)
	return fizzValue{}
}

// places returns the offset in the file of each byte of a string's text, and of its end.
func (v fizzValue) places() []int {
	var places []int
	for i := range len(v.raw) {
		if rest := v.raw[i:]; !strings.HasPrefix(rest, `\"`) && !strings.HasPrefix(rest, Hole+Hole) {
			places = append(places, v.offset+i)
		}
	}
	return append(places, v.offset+len(v.raw))
}

var templateAction = regexp.MustCompile(`(?s)\{\{-?\s*(/\*|\w*).*?\}\}`)

// region is a part of a text, in bytes.
type region struct{ start, end int }

// withoutTemplate blanks the conditions of the Go template that pop runs first, and fills its values with holes.
// It returns the regions that a condition or a loop governs. Offsets stay as they were.
func withoutTemplate(text string) (plain string, conditional []region) {
	blanked, depth := []byte(text), 0
	for _, match := range templateAction.FindAllStringSubmatchIndex(text, -1) {
		start, end, filler := match[0], match[1], " "
		switch text[match[2]:match[3]] {
		case "if", "range", "with", "define", "block":
			if depth++; depth == 1 {
				conditional = append(conditional, region{start, len(text)})
			}
		case "end":
			if depth == 1 {
				conditional[len(conditional)-1].end = end
			}
			depth = max(0, depth-1)
		case "else", "/*":
		default:
			filler = Hole
		}
		copy(blanked[start:], strings.Repeat(filler, end-start))
	}
	return string(blanked), conditional
}
