package report

import (
	_ "embed"
	"regexp"
	"strings"
	"text/template"
)

//go:embed audit.md.tmpl
var markdownSource string

var markdownPage = template.Must(template.New("audit").Funcs(templateFuncs).Funcs(template.FuncMap{"text": markdownText}).Parse(markdownSource))

var (
	markdownSyntax = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~$!#]")
	// GitHub links mentions, references and addresses after it has parsed the Markdown, so an escape does not stop it.
	// A word joiner does, and has no width.
	markdownLinks = strings.NewReplacer("@", "@&#8288;", "#", "#&#8288;", "://", ":&#8288;//", "www.", "www&#8288;.")
)

// markdownText makes text safe in a table cell, or after the start of a line.
func markdownText(text string) string {
	return markdownLinks.Replace(markdownSyntax.ReplaceAllString(oneLine(text), `\$0`))
}
