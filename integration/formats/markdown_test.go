package formats_test

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"

	"github.com/idemlint/idemlint/internal/report"
)

func TestMarkdownKeepsTextAsText(t *testing.T) {
	var rendered strings.Builder
	gfm := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe()))
	check(t, gfm.Convert([]byte(audit(t, report.Markdown)), &rendered))
	page := rendered.String()

	own := strings.Fields("h2 h3 p strong table thead tbody tr th td br sub details summary ul li")
	for _, tag := range regexp.MustCompile(`<(\w+)`).FindAllStringSubmatch(page, -1) {
		if !slices.Contains(own, tag[1]) {
			t.Errorf("the user's text made a <%s>", tag[1])
		}
	}
	if n := strings.Count(page, "<table>"); n != 5 {
		t.Errorf("%d tables, want 5:\n%s", n, page)
	}
	text := html.UnescapeString(page)
	if strings.Contains(text, "@team") || strings.Contains(text, "#12") {
		t.Error("GitHub would notify a team, or link an issue")
	}
	whole, started := strings.Count(strings.ReplaceAll(text, "\u2060", ""), strings.Split(markup, "https")[0]), strings.Count(text, "onerror")
	if whole == 0 || whole != started {
		t.Errorf("only %d of %d copies of the text came through whole:\n%s", whole, started, page)
	}
}
