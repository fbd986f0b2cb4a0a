package pgtest

import (
	"os"
	"strings"
	"testing"
)

func TestMissingProgramNamesTheInstallCommand(t *testing.T) {
	_, err := findProgram("no-such-server", "postgresql")
	if err == nil || !strings.Contains(err.Error(), "sudo apt-get install -y postgresql") {
		t.Fatalf("got %v", err)
	}
}

func TestServerSurvivesACrashAndLeavesNothingBehind(t *testing.T) {
	var server *Server
	t.Run("in use", func(t *testing.T) {
		server = Start(t, "fsync=off")
		check(t, execOnce(server.URL, "CREATE TABLE kept AS SELECT 1"))
		check(t, server.Crash())
		if rows := Count(t, Connect(t, PgBouncer(t, server.URL)), "SELECT count(*) FROM kept"); rows != 1 {
			t.Errorf("%d rows after the crash, want 1", rows)
		}
	})
	if t.Failed() {
		return
	}
	if _, err := os.Stat(server.sandbox.dir); !os.IsNotExist(err) {
		t.Errorf("the server's folder is still there: %v", err)
	}
	if execOnce(server.URL, "SELECT 1") == nil {
		t.Error("the server is still running")
	}
}
