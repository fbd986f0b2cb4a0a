package formats_test

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/idemlint/idemlint/internal/report"
)

// openAudit shows the page in Chromium, from a file, as a reviewer would get it.
func openAudit(t *testing.T) context.Context {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal("Chromium is missing: apt-get install chromium, or brew install chromium")
	}
	file := filepath.Join(t.TempDir(), "audit.html")
	check(t, os.WriteFile(file, []byte(audit(t, report.HTML)), 0o644))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-gpu", true))...)
	t.Cleanup(cancel)
	page, cancel := chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	check(t, chromedp.Do(page, chromedp.Navigate("file://"+file)))
	return page
}

// visible returns the text of the elements that match a selector and are on show.
func visible(page context.Context, t *testing.T, selector string) []string {
	t.Helper()
	return evaluate[[]string](page, t, `[...document.querySelectorAll("`+selector+`")].filter(e => e.checkVisibility()).map(e => e.innerText)`)
}

func evaluate[Value any](page context.Context, t *testing.T, expression string) Value {
	t.Helper()
	value, err := chromedp.Run(page, chromedp.Evaluate[Value](expression))
	check(t, err)
	return value
}

func TestHTMLPage(t *testing.T) {
	page := openAudit(t)
	shows := func(t *testing.T, selector string, want ...string) {
		t.Helper()
		if got := visible(page, t, selector); !slices.Equal(got, want) {
			t.Errorf("%s shows %q, want %q", selector, got, want)
		}
	}

	t.Run("leads with what is unguarded", func(t *testing.T) {
		shows(t, "#verdict strong", "The policy is not met.")
		shows(t, ".tallies b", "1", "0", "1", "1", "0", "0")
		shows(t, ".name", "POST /refunds", markup, "POST /payments", "GET /health")
		shows(t, "mark", "can happen twice")
	})

	t.Run("keeps text as text and needs no other file", func(t *testing.T) {
		if n := evaluate[int](page, t, `document.querySelectorAll("img, [src], [href], [onerror]").length`); n != 0 {
			t.Errorf("%d elements load or run something", n)
		}
		if title := evaluate[string](page, t, `document.title`); !strings.HasSuffix(title, markup) {
			t.Errorf("the title is %q", title)
		}
	})

	t.Run("fits a phone", func(t *testing.T) {
		check(t, chromedp.Do(page, chromedp.EmulateViewport(375, 700)))
		if width := evaluate[int](page, t, `document.documentElement.scrollWidth`); width > 375 {
			t.Errorf("the page is %d pixels wide", width)
		}
	})

	t.Run("filters", func(t *testing.T) {
		check(t, chromedp.Do(page, chromedp.SendKeys("#words", "LEDGER post")))
		shows(t, ".name", "POST /refunds", "POST /payments")
		check(t, chromedp.Do(page, chromedp.SendKeys("#status", "g")))
		shows(t, ".name", "POST /payments")
		shows(t, ".operations h2", "Meets the policy 1")
		shows(t, "#shown", "1 of 4 operations")
	})

	t.Run("prints, and says that it was filtered", func(t *testing.T) {
		shows(t, "#filtered")
		_, err := chromedp.Call(page, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
		check(t, err)
		shows(t, "#filter")
		shows(t, "#filtered", "Filtered: this copy shows 1 of 4 operations.")
		pdf, err := chromedp.Run(page, chromedp.PrintToPDF())
		check(t, err)
		if !bytes.HasPrefix(pdf, []byte("%PDF")) {
			t.Error("Chromium made no PDF")
		}
	})
}
