// This file is compiled as part of gopls's internal/server package.

package server

import (
	"context"
	"time"

	"github.com/idemlint/idemlint/plugin/editor"
	"golang.org/x/tools/gopls/internal/cache"
	"golang.org/x/tools/gopls/internal/cache/metadata"
	"golang.org/x/tools/gopls/internal/protocol"
)

// idemlintDelay skips, after a save, the pause that gopls leaves for more typing.
func idemlintDelay(snapshot *cache.Snapshot, cause ModificationSource) time.Duration {
	if cause == FromDidSave {
		return 0
	}
	return snapshot.Options().DiagnosticsDelay
}

// idemlintDiagnostics covers the modules of the packages that have an open file. It stays outside gopls's analysis driver,
// whose cache knows nothing of migrations, the policy or importers, and which drops diagnostics in other files.
func idemlintDiagnostics(ctx context.Context, snapshot *cache.Snapshot, open map[metadata.PackageID]*metadata.Package) diagMap {
	workspace := editor.Workspace{Unsaved: map[string][]byte{}, BuildFlags: snapshot.Options().BuildFlags}
	for _, pkg := range open {
		if pkg.Module != nil && pkg.Module.Main && len(pkg.GoFiles) > 0 {
			workspace.OpenFiles = append(workspace.OpenFiles, pkg.GoFiles[0].Path())
		}
	}
	for _, overlay := range snapshot.Overlays() {
		if content, err := overlay.Content(); err == nil && !overlay.SameContentsOnDisk() {
			workspace.Unsaved[overlay.URI().Path()] = content
		}
	}
	diagnostics := diagMap{}
	// Typing cancels ctx but changes no saved file, so the next round needs this very analysis.
	for _, found := range workspace.Diagnose(context.WithoutCancel(ctx)) {
		diagnostic := idemlintDiagnostic(found)
		diagnostics[diagnostic.URI] = append(diagnostics[diagnostic.URI], diagnostic)
	}
	return diagnostics
}

func idemlintDiagnostic(found editor.Diagnostic) *cache.Diagnostic {
	at := idemlintLocation(found.Span)
	diagnostic := &cache.Diagnostic{
		URI:      at.URI,
		Range:    at.Range,
		Severity: protocol.SeverityError,
		Source:   "idemlint",
		Code:     found.Check,
		Message:  found.Message,
	}
	if found.Warning {
		diagnostic.Severity = protocol.SeverityWarning
	}
	for _, related := range found.Related {
		diagnostic.Related = append(diagnostic.Related,
			protocol.DiagnosticRelatedInformation{Location: idemlintLocation(related.Span), Message: related.Message})
	}
	if found.Ignore != "" {
		lineStart := protocol.Position{Line: found.Line}
		edit := protocol.TextEdit{Range: protocol.Range{Start: lineStart, End: lineStart}, NewText: found.Ignore}
		diagnostic.SuggestedFixes = []cache.SuggestedFix{{
			Title:      "Ignore this " + found.Check + " finding",
			Edits:      map[protocol.DocumentURI][]protocol.TextEdit{at.URI: {edit}},
			ActionKind: protocol.QuickFix,
		}}
	}
	return diagnostic
}

func idemlintLocation(span editor.Span) protocol.Location {
	return protocol.Location{
		URI: protocol.URIFromPath(span.File),
		Range: protocol.Range{
			Start: protocol.Position{Line: span.Line, Character: span.Start},
			End:   protocol.Position{Line: span.Line, Character: span.End},
		},
	}
}
