package orm

import "testing"

func TestTableNameThroughHelper(t *testing.T) {
	for body, want := range map[string]string{
		`if space != "" { return space + "_" + base }; return base`: "carts",
		`return space + "_" + base`:                                 "carts",
		`return fmt.Sprintf("%s_%s", space, base)`:                  "carts",
		`return "shop_" + base`:                                     "shop_carts",
		`return fmt.Sprintf("shop_%s_v2", base)`:                    "shop_carts_v2",
		`return space`:                                              "",
		`return base[1:]`:                                           "",
		`return spell(base)`:                                        "",
	} {
		source := `import "fmt"; var space = fmt.Sprintf(""); type T struct{ ID int }; var v T
			func (T) TableName() string { return spell("carts") }
			func spell(base string) string { ` + body + ` }`
		if got := modelOf(t, GORM, source).Table; got != want {
			t.Errorf("%s: got %q, want %q", body, got, want)
		}
	}
}
