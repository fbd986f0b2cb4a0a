package textpos

import "testing"

func TestSpan(t *testing.T) {
	lines := Split([]byte("a\r\né🙂x = 1\r\n"))
	for _, c := range []struct{ line, column, start, end int }{{2, 7, 3, 8}, {2, 0, 0, 8}, {2, 99, 8, 8}, {1, 1, 0, 1}, {9, 1, 0, 0}} {
		if start, end := lines.Span(c.line, c.column); start != c.start || end != c.end {
			t.Errorf("%d:%d spans %d to %d, want %d to %d", c.line, c.column, start, end, c.start, c.end)
		}
	}
}

func TestFollow(t *testing.T) {
	const lost = 0
	saved := Split([]byte("a\nb\nc"))
	for edited, want := range map[string]int{
		"a\nb\nc":       2,
		"a\r\nb\r\nc":   2,
		"x\ny\na\nb\nc": 4,
		"b\nc":          1,
		"a\nb\nx":       2,
		"a\nx\nc":       lost,
		"a\nc":          lost,
		"x\na\nb\nc\ny": lost,
		"":              lost,
	} {
		got, ok := saved.Follow(2, Split([]byte(edited)))
		if ok != (want != lost) || ok && got != want {
			t.Errorf("in %q, line 2 is %d (%t), want %d", edited, got, ok, want)
		}
	}
}
