// Package dialect knows how MySQL and its relatives name, type and store a table,
// and reads such tables back from the catalogue.
package dialect

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftless-cdc/driftless/output"
	"github.com/driftless-cdc/driftless/output/internal/keyed"
)

// maxName is in characters. A name that has to be cut is cut to as many bytes.
const maxName keyed.NameLimit = 64

// Name says what a database, a table or an index is called. Given a suffix, it ends in that.
func Name(name, suffix string) string {
	legal := strings.TrimRight(Catalogued(name), " \t\n\v\f\r")
	switch {
	case suffix == "" && (legal != name || name == "" || utf8.RuneCountInString(name) > int(maxName)):
		return maxName.Hashed(legal, name)
	case utf8.RuneCountInString(name+suffix) > int(maxName):
		return maxName.WithSuffix(name, suffix)
	}
	return name + suffix
}

// Catalogued replaces the characters that the catalogue cannot hold, as the server does.
func Catalogued(text string) string {
	return strings.Map(func(r rune) rune {
		if r == 0 || r > 0xffff {
			return '?'
		}
		return r
	}, text)
}

// ColumnName says where a column lands. A name that the server or we need gains an underscore.
func ColumnName(name string) string {
	reserved := []string{output.OriginColumn, output.PositionColumn, output.DeletedColumn, "db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id"}
	if slices.Contains(reserved, strings.ToLower(name)) {
		return name + "_"
	}
	return Name(name, "")
}

// Literal quotes text.
func Literal[T ~string](text T) string { return string(AppendLiteral(nil, []byte(text))) }

// AppendLiteral quotes text. It relies on the session's sql_mode and character set.
func AppendLiteral(dst, text []byte) []byte {
	dst = append(dst, '\'')
	start := 0
	for i, c := range text {
		if c == '\'' || c == '\\' {
			dst, start = append(dst, text[start:i+1]...), i // So it is written twice.
		}
	}
	return append(append(dst, text[start:]...), '\'')
}

// Join spells each item of a list.
func Join[T any](items []T, separator string, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, separator)
}

// OwnRows is the condition for the rows of an origin.
func OwnRows(origin string) string { return output.OriginColumn + " = " + Literal(origin) }
