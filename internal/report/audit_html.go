package report

import (
	"embed"
	"html/template"
	"io"
)

//go:embed page
var pageFiles embed.FS

func (d auditDocument) writeHTML(w io.Writer) error {
	page, err := template.New("audit.html").Funcs(templateFuncs).ParseFS(pageFiles, "page/*")
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}
