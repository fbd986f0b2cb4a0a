package schema

import (
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/sqltext"
)

var (
	// definition matches SQL that is about the schema, and not a message such as "create table failed".
	definition = regexp.MustCompile(`\b(CREATE|ALTER|DROP|RENAME) (UNIQUE )?(TABLE|INDEX)\b|(?i)\b(create\s+(unique\s+)?index\s[^;]*\bon\s[^;]*\(|` +
		`create\s+table\s+(if\s+not\s+exists\s+)?[^\s:]+\s*\(|alter\s+table\s+(if\s+exists\s+)?\S+\s+(add|drop|rename|alter|modify|change)\s|` +
		`drop\s+(table|index)\s+(if\s+exists\s+\S+|\S+\s*(;|$|on\s))|create\s+(or\s+replace\s+)?(function|trigger|event)\s|cron\.schedule)`)
	templateField = regexp.MustCompile(`\{\{-?\s*\.(\w+)\s*-?\}\}`)
)

// readString reads the DDL in a string literal, a sum of strings or a call of fmt.Sprintf, and reports whether v is one that has any.
func (c *code) readString(v value) bool {
	lead := v.expr
	for {
		if sum, ok := lead.(*ast.BinaryExpr); ok && sum.Op == token.ADD {
			lead = sum.X
		} else if call, ok := lead.(*ast.CallExpr); ok && lead == v.expr {
			lead = call.Args[0]
		} else {
			break
		}
	}
	literal, ok := lead.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return false
	}
	if start := c.spell(v.with(literal), 0); !sqltext.StartsLikeScript(start) || !mayDefine(start) {
		return false
	}
	written := formatVerbsAsHoles(c.spell(v, maxTextDepth))
	if !definition.MatchString(written) {
		return false
	}
	content := c.expand(v.pkg.Dir, written)
	c.file.portable = c.file.portable || content != written
	start := c.position(v.with(literal))
	start.Column++
	script := sqltext.ReadScript(content)
	if literal.Value[0] != '`' { // its line breaks are not the file's
		content = strings.ReplaceAll(content, "\n", " ")
	}
	c.file.add(script, content, start)
	return true
}

// mayDefine spares queries the cost of the pattern.
func mayDefine(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc([]string{"create ", "alter ", "drop ", "rename ", "cron."}, func(word string) bool { return strings.Contains(lower, word) })
}

var stringVerb = regexp.MustCompile(`%(\[\d+\])?[svqd]\b`)

// formatVerbsAsHoles is for a format that is declared in one place and filled in at another.
func formatVerbsAsHoles(text string) string {
	return stringVerb.ReplaceAllLiteralString(text, sqltext.Hole)
}

// expand fills each {{.Field}} of a template with the first constant that the package in dir gives a field of
// that name. Projects spell a type for each dialect that way.
func (c *code) expand(dir, text string) string {
	if !strings.Contains(text, "{{") {
		return text
	}
	given := map[string]string{}
	for _, pkg := range c.prog.Packages {
		if pkg.Dir != dir {
			continue
		}
		for _, file := range slices.Backward(pkg.Files) {
			var literals []ast.Expr
			for node := range ast.Preorder(file) {
				if literal, ok := node.(*ast.CompositeLit); ok {
					literals = append(literals, literal)
				}
			}
			for _, literal := range slices.Backward(literals) {
				for field, e := range literalFields(pkg, literal) {
					if field.Pkg() == pkg.Types && types.Identical(field.Type(), types.Typ[types.String]) {
						given[field.Name()] = c.spell(value{pkg: pkg, expr: e}, 0)
					}
				}
			}
		}
	}
	return templateField.ReplaceAllStringFunc(text, func(action string) string {
		if content, ok := given[templateField.FindStringSubmatch(action)[1]]; ok {
			return content
		}
		return action
	})
}
