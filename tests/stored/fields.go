package stored

import (
	"cmp"
	"encoding"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// RequireFields requires that T still has every JSON field that an edition lists
// for it, with the same kind of value. That covers the fields which only a rare
// state fills, and which no stored pipeline therefore has.
func RequireFields[T any](t *testing.T, name string) {
	current := fieldsOf(reflect.TypeFor[T](), "", nil)
	slices.Sort(current)
	if edition, writing := NewEdition(); writing {
		Write(t, filepath.Join(edition, "fields", name+".txt"), []byte(strings.Join(current, "\n")+"\n"))
	}
	lists, err := filepath.Glob(filepath.Join(testdata(), "*", "fields", name+".txt"))
	require.NoError(t, err)
	require.NotEmpty(t, lists, "no edition has the fields of %s; correct the name, or add an edition with make stored", name)
	require.NotEqual(t, []string{" opaque"}, current, "%s has no JSON fields", name)
	for _, list := range lists {
		lost := slices.DeleteFunc(strings.Split(strings.TrimSpace(string(read(t, list))), "\n"), func(field string) bool {
			return slices.Contains(current, field)
		})
		require.Empty(t, lost, "users have stored these fields of %s; see docs/compatibility.md", name)
	}
}

// fieldsOf returns a line such as ".columns[].name string" for each value that a type can hold.
func fieldsOf(t reflect.Type, path string, within []reflect.Type) []string {
	leaf := func(kind string) []string { return []string{path + " " + kind} }
	switch {
	case slices.Contains(within, t):
		return leaf("nested")
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return leaf("string")
	}
	switch t.Kind() {
	case reflect.Pointer:
		return fieldsOf(t.Elem(), path, within)
	case reflect.Map:
		return fieldsOf(t.Elem(), path+".*", within)
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return leaf("bytes")
		}
		return fieldsOf(t.Elem(), path+"[]", within)
	case reflect.Struct:
		if members := membersOf(t, path, append(within, t)); members != nil {
			return members
		}
		return leaf("opaque")
	case reflect.String, reflect.Bool, reflect.Interface:
		return leaf(t.Kind().String())
	default:
		return leaf("number")
	}
}

func membersOf(t reflect.Type, path string, within []reflect.Type) (members []string) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch member := path + "." + cmp.Or(name, field.Name); {
		case field.Anonymous && name == "":
			members = append(members, fieldsOf(field.Type, path, within)...)
		case name == "-" || !field.IsExported():
		case slices.Contains(strings.Split(options, ","), "string"):
			members = append(members, member+" string")
		default:
			members = append(members, fieldsOf(field.Type, member, within)...)
		}
	}
	return members
}
