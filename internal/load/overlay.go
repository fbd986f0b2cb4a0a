package load

import (
	"encoding/json"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var goLine = regexp.MustCompile(`(?m)^\s*go\s+(\d\S*)`)

// admit lets go list take a go.mod or go.work that asks for a newer Go than the toolchain, which happens where the
// go command may not switch toolchains. Nothing is compiled, and code that does use something new fails its type check.
func (t *toolchain) admit(manifest string, text []byte) {
	if asked := goLine.FindSubmatch(text); asked != nil && version.Compare("go"+string(asked[1]), t.release()) > 0 {
		t.overlay[manifest] = goLine.ReplaceAllLiteral(text, []byte("go "+strings.TrimPrefix(t.release(), "go")))
	}
}

// writeOverlay writes the admitted files to dir, and returns the flag that shows them to the go command.
func (t *toolchain) writeOverlay(dir string) (string, error) {
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for manifest, text := range t.overlay {
		overlay.Replace[manifest] = filepath.Join(dir, fmt.Sprint(len(overlay.Replace)))
		if err := os.WriteFile(overlay.Replace[manifest], text, 0o666); err != nil {
			return "", err
		}
	}
	index, err := json.Marshal(overlay)
	if err != nil {
		return "", err
	}
	name := filepath.Join(dir, "overlay.json")
	return "-overlay=" + name, os.WriteFile(name, index, 0o666)
}
