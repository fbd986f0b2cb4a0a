package schema

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/idemlint/idemlint/internal/policy"
)

var (
	// skippedFolder matches what holds no schema that the service runs on.
	skippedFolder = regexp.MustCompile(`(?i)^([._].*|vendor|node_modules|testdata|fixtures?|tests?|e2e|mocks?|` +
		`test[-_]?(fixtures|utils?|helpers?|migrations)|down|rollbacks?|revert|undo)$`)
	schemaFile = regexp.MustCompile(`(?i)\.(sql|ddl|pgsql|psql|fizz|sql\.(tmpl|tpl|gotmpl))$`)
	undoFile   = regexp.MustCompile(`(?i)(^|\.)(down|rollback|undo)\.|^U\d[\d._]*__|_test\.sql$`)
	// downSuffix may also end an honest name, as in 7_scale_down.sql.
	downSuffix = regexp.MustCompile(`(?i)[-_](down|rollback)(\.\w+)$`)
)

// Files returns every file that Build reads beside the Go files, in a stable order, and why it will not read others.
func Files(root string, sources []policy.SchemaSource) (files []string, refusals []error) {
	for _, source := range orDefault(root, sources) {
		found, failures := filesOf(source.Path)
		refusals = append(refusals, failures...)
		for _, file := range found {
			if err := refusal(file); err != nil {
				refusals = append(refusals, fmt.Errorf("%s: %w", file, err))
			} else {
				files = append(files, file)
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files), refusals
}

func orDefault(root string, sources []policy.SchemaSource) []policy.SchemaSource {
	if len(sources) == 0 {
		return []policy.SchemaSource{{Path: root}}
	}
	return sources
}

// filesOf lists the migrations under a folder, or the one file that path is, and what could not be listed.
func filesOf(path string) (files []string, failures []error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, []error{err}
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	top := path + string(filepath.Separator) // the separator lets path be a link
	_ = filepath.WalkDir(top, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			failures = append(failures, err)
		case file == top:
		case entry.IsDir():
			if skippedFolder.MatchString(entry.Name()) || exists(filepath.Join(file, "go.mod")) {
				return fs.SkipDir
			}
		case !strings.HasSuffix(file, ".go") && schemaFile.MatchString(entry.Name()) && !undoes(file):
			files = append(files, file)
		}
		return nil
	})
	return files, failures
}

func undoes(file string) bool {
	name := filepath.Base(file)
	if undoFile.MatchString(name) || strings.HasPrefix(name, ".") {
		return true
	}
	return downSuffix.MatchString(name) && slices.ContainsFunc([]string{"_up$2", "-up$2", "$2"}, func(up string) bool {
		return exists(downSuffix.ReplaceAllString(file, up))
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isSkipped reports whether dir lies in a folder under root that holds no schema.
func isSkipped(root, dir string) bool {
	relative, inside := strings.CutPrefix(dir, root+string(filepath.Separator))
	return inside && slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), skippedFolder.MatchString)
}
