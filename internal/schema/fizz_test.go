package schema

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFizzKeyOfOneDialectIsUncertain(t *testing.T) {
	root := unpack(t, `-- migrations/1_start.up.fizz --
create_table("codes") { t.Column("a", "int") }
-- migrations/2_key.mysql.up.fizz --
add_index("codes", "a", {"unique": true})
`)
	if table := buildFiles(root).Table(root, "codes"); table == nil || !table.Uncertain {
		t.Errorf("got %s, want an uncertain table", describe(table))
	}
}

func TestFizzFilesColumnsAndPositions(t *testing.T) {
	archive, err := os.ReadFile(filepath.Join("testdata", "sql", "fizz.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	root := unpack(t, string(archive))
	if files, _ := Files(root, nil); len(files) != 3 {
		t.Errorf("got %v, want the three up files", files)
	}
	s := buildFiles(root)
	coupons, seats := s.Table(root, "coupons"), s.Table(root, "seats")
	if !coupons.Column("id").Generated || seats.Column("hall").Generated {
		t.Error("an integer should count up just when it is the whole primary key")
	}
	if changed := coupons.Column("serial_no"); !changed.NotNull || changed.Type != "bigint" || changed.Default == nil {
		t.Errorf("change_column gave %+v", changed)
	}
	if coupons.Column("created_at") == nil || seats.Column("updated_at") == nil {
		t.Error("a timestamp is missing")
	}
	for i, want := range [][2]int{{15, 2}, {15, 1}} { // t.PrimaryKey, and the second statement in sql
		if at := seats.Indexes[i].Position; [2]int{at.Line, at.Column} != want {
			t.Errorf("index %d is at %v, want %v", i, at, want)
		}
	}
}
