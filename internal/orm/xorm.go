package orm

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// xormTypes are the SQL types that xorm knows. Any other unknown word of a tag is the column's name.
var xormTypes = strings.Fields(`bit tinyint smallint mediumint int integer bigint number enum set char varchar varchar2 nchar nvarchar
	tinytext text ntext clob mediumtext longtext uuid uniqueidentifier sysname date datetime smalldatetime time timestamp timestampz
	year decimal numeric money smallmoney real float double binary varbinary tinyblob blob mediumblob longblob bytea bool boolean
	serial bigserial json jsonb xml array`)

func xormTable(b *builder, t types.Type) string {
	if name, declared := b.tableByMethod(t); declared || b.typeName == "" {
		return name
	}
	return b.xormTables(b.typeName)
}

func xormField(b *builder, m member) (embed bool, prefix string) {
	tag := strings.TrimSpace(m.tag.Get("xorm"))
	if !m.Var.Exported() {
		return false, ""
	}
	var f Field
	if tag == "" && strings.EqualFold(m.Var.Name(), "id") && types.Identical(m.Type.Underlying(), types.Typ[types.Int64]) {
		f.Primary, f.Auto = true, true
	}
	var indexes []Index
	items := slices.DeleteFunc(splitOutside(tag, ' '), func(item string) bool { return item == "" })
	for i := 0; i < len(items); i++ {
		written, argument, _ := strings.Cut(strings.TrimSuffix(items[i], ")"), "(")
		switch word := strings.ToLower(written); word {
		case "-":
			return false, ""
		case "extends":
			return true, strings.Trim(argument, "'")
		case "pk":
			f.Primary = true
		case "autoincr":
			f.Auto = true
		case "version":
			f.Version = true
		case "deleted":
			f.SoftDelete = true
		case "not", "notnull":
			f.NotNull = true
		case "unique", "index":
			indexes = append(indexes, Index{Name: strings.Trim(argument, "'"), Unique: word == "unique", Var: m.Var})
		case "default", "collate":
			if argument == "" && i+1 < len(items) {
				i++
				argument = items[i]
			}
			if word == "default" {
				f.Default = argument
			}
		case "<-", "->", "null", "created", "updated", "utc", "local", "cache", "nocache", "comment", "unsigned":
		default:
			if slices.Contains(xormTypes, word) {
				f.Type = word
			} else {
				f.Column = strings.Trim(written, "'")
			}
		}
	}
	f.Column, f.OmitZero = cmp.Or(f.Column, b.xormColumns(m.Var.Name())), f.Auto
	column := b.add(m, f)
	for _, index := range indexes {
		kind := "idx_"
		if index.Unique {
			kind = "uqe_"
		}
		index.Name, index.Parts = kind+b.Table+"_"+cmp.Or(index.Name, column), quoted(column)
		b.index(index)
	}
	return false, ""
}
