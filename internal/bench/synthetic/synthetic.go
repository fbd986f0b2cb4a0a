// Package synthetic generates a service of any size, to measure how the cost of an analysis grows. It imports only the
// standard library. Each of its accounts has routes, a service and a store behind an interface; every tenth lacks the
// unique key that its insert needs.
package synthetic

import (
	"bytes"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/template"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.ParseFS(templateFiles, "templates/*"))

const (
	accountsPerDomain = 10
	racyEvery         = 10
)

// account is one table, with the code that serves it.
type account struct{ N int }

func (a account) Domain() string { return fmt.Sprint("domain", a.N/accountsPerDomain) }

func (a account) Racy() bool { return a.N%racyEvery == racyEvery-1 }

// generator counts the lines of Go that it writes, and keeps its first failure.
type generator struct {
	dir   string
	lines int
	err   error
}

// Generate writes a module of at least so many lines of Go, and so many migrations, into a folder that must not exist.
func Generate(dir string, lines, migrations int) error {
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	g := &generator{dir: dir}
	g.render("go.mod", "go.mod.tmpl", nil)
	g.render(".idemlint.yml", "policy.tmpl", nil)
	g.render("platform/platform.go", "platform.tmpl", nil)
	var accounts []account
	for g.err == nil && (len(accounts) == 0 || g.lines < lines) {
		a := account{len(accounts)}
		accounts = append(accounts, a)
		g.render(fmt.Sprintf("%s/account%d.go", a.Domain(), a.N), "service.tmpl", []account{a})
		g.render(fmt.Sprintf("%s/store/account%d.go", a.Domain(), a.N), "store.tmpl", []account{a})
	}
	var firsts []account
	for domain := range slices.Chunk(accounts, accountsPerDomain) {
		g.render(domain[0].Domain()+"/store/mount.go", "mount.tmpl", domain)
		firsts = append(firsts, domain[0])
	}
	g.render("main.go", "main.tmpl", firsts)

	// The first migrations create the tables, as many in each as it takes. The rest each add a column.
	creating := slices.Collect(slices.Chunk(accounts, (len(accounts)+migrations-1)/migrations))
	for i := range migrations {
		if i < len(creating) {
			g.render(fmt.Sprintf("migrations/%d_create.up.sql", i+1), "create.tmpl", creating[i])
		} else {
			g.write(fmt.Sprintf("migrations/%d_alter.up.sql", i+1), fmt.Appendf(nil, "ALTER TABLE accounts_%d ADD COLUMN note_%d text;\n", i%len(accounts), i))
		}
	}
	return g.err
}

func (g *generator) render(name, template string, accounts []account) {
	var text bytes.Buffer
	if g.err == nil {
		g.err = templates.ExecuteTemplate(&text, template, accounts)
	}
	g.write(name, text.Bytes())
}

func (g *generator) write(name string, text []byte) {
	if filepath.Ext(name) == ".go" {
		g.lines += bytes.Count(text, []byte("\n"))
	}
	name = filepath.Join(g.dir, name)
	if g.err == nil {
		g.err = os.MkdirAll(filepath.Dir(name), 0o777)
	}
	if g.err == nil {
		g.err = os.WriteFile(name, text, 0o666)
	}
}
