package host

import (
	"slices"
	"strings"
	"testing"
)

func TestCalledByVet(t *testing.T) {
	for args, want := range map[string]bool{
		"-V=full": true, "-flags": true, "-json /tmp/b001/vet.cfg": true,
		"": false, "./...": false, "-version": false, "-policy team.cfg": false,
	} {
		if got := CalledByVet(strings.Fields(args)); got != want {
			t.Errorf("%q: got %t", args, got)
		}
	}
}

func TestBuildTags(t *testing.T) {
	for _, flags := range [][]string{{"-tags=a,b"}, {"-json", "--tags", "a b", "vet.cfg"}, {"-tags=c", "-tags", "a,b"}} {
		if got := BuildTags(flags); !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("%q: got %q", flags, got)
		}
	}
	if got := BuildTags([]string{"-json", "-tags"}); len(got) != 0 {
		t.Errorf("got %q from no list", got)
	}
}
