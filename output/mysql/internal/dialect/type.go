package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/driftless-cdc/driftless/internal/values/decimal"
)

// Base is a type's name, as in information_schema.COLUMNS.DATA_TYPE.
type Base string

// The types that need rules of their own.
const (
	TinyInt   Base = "tinyint"
	Decimal   Base = "decimal"
	Bit       Base = "bit"
	Year      Base = "year"
	Float     Base = "float"
	Double    Base = "double"
	Char      Base = "char"
	VarChar   Base = "varchar"
	LongText  Base = "longtext"
	Enum      Base = "enum"
	Set       Base = "set"
	Binary    Base = "binary"
	VarBinary Base = "varbinary"
	LongBlob  Base = "longblob"
	Date      Base = "date"
	DateTime  Base = "datetime"
	Timestamp Base = "timestamp"
	Time      Base = "time"
	JSON      Base = "json"
)

// Family is a group of types whose values are written and read alike.
type Family uint8

// The families.
const (
	Unknown Family = iota
	Exact
	Approximate
	Text
	Bytes
	Moment
	Clock
	Document
	// Parsed types take text, and print it in a spelling of their own.
	Parsed
	// Packed types take bytes in a format of their own.
	Packed
)

type trait struct {
	family Family
	// width is the most bytes of a type without a length. An integer's gives its range.
	width int64
}

const tiny, plain, medium, long = 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1

var traits = map[Base]trait{
	TinyInt: {Exact, 1}, "smallint": {Exact, 2}, "mediumint": {Exact, 3}, "int": {Exact, 4}, "bigint": {Exact, 8},
	Decimal: {Exact, 30}, Bit: {Exact, 8}, Year: {Exact, 1}, Float: {Approximate, 4}, Double: {Approximate, 8},
	Char: {Text, 0}, VarChar: {Text, 0}, Enum: {Text, 2}, Set: {Text, 8},
	"tinytext": {Text, tiny}, "text": {Text, plain}, "mediumtext": {Text, medium}, LongText: {Text, long},
	Binary: {Bytes, 0}, VarBinary: {Bytes, 0}, "tinyblob": {Bytes, tiny}, "blob": {Bytes, plain}, "mediumblob": {Bytes, medium}, LongBlob: {Bytes, long},
	Date: {Moment, 3}, DateTime: {Moment, 8}, Timestamp: {Moment, 7}, Time: {Clock, 6}, JSON: {Document, long},
	"uuid": {Parsed, 16}, "inet4": {Parsed, 4}, "inet6": {Parsed, 16}, "vector": {Packed, long}, "geometry": {Packed, long},
	"point": {Packed, long}, "linestring": {Packed, long}, "polygon": {Packed, long}, "multipoint": {Packed, long}, "multilinestring": {Packed, long},
	"multipolygon": {Packed, long}, "geometrycollection": {Packed, long}, "geomcollection": {Packed, long},
}

// Type is a column's type. Types can be compared with ==.
type Type struct {
	Base Base
	// Length counts characters, bytes, bits or digits, and Scale the digits after the point.
	Length, Scale int
	Unsigned      bool
	// labels are those of an Enum or a Set, as SQL.
	labels string
}

const labelPattern = `'(?:[^'\\]|''|\\.)*'`

var (
	typePattern = regexp.MustCompile(`(?s)^(\w+)(?:\((\d+)(?:,(\d+))?\)|\((` + labelPattern + `(?:,` + labelPattern + `)*)\))?( unsigned)?`)
	label       = regexp.MustCompile(`(?s)` + labelPattern)
	unescaper   = strings.NewReplacer(`''`, `'`, `\\`, `\`, `\0`, "\x00", `\n`, "\n", `\r`, "\r")
)

// ParseType reads a type as the catalogue spells it. Whatever else the text has is lost, so a
// type that a message brings can be put into a statement.
func ParseType(text string) Type {
	match := typePattern.FindStringSubmatch(text)
	if match == nil {
		return Type{}
	}
	t := Type{Base: Base(match[1]), Length: number(match[2]), Scale: number(match[3]), labels: match[4], Unsigned: match[5] != ""}
	switch {
	case t.Family() == Moment || t.Family() == Clock:
		t.Length, t.Scale = 0, t.Length
	case t.Base == Year || t.isInteger() && (t.Base != TinyInt || t.Length != 1): // Only tinyint(1) has a width that means something.
		t.Length = 0
	}
	return t
}

func (t Type) String() string {
	text := string(t.Base)
	switch {
	case t.labels != "":
		text += "(" + t.labels + ")"
	case t.Base == Decimal || t.Family() == Approximate && t.Length > 0:
		text += fmt.Sprintf("(%d,%d)", t.Length, t.Scale)
	case t.Length+t.Scale > 0 || t.HasLength():
		text += fmt.Sprintf("(%d)", t.Length+t.Scale)
	}
	if t.Unsigned {
		text += " unsigned"
	}
	return text
}

// Family is Unknown for a type that is not known here.
func (t Type) Family() Family { return traits[t.Base].family }

// HasLength reports whether the type is text or bytes up to a declared length.
func (t Type) HasLength() bool {
	return t.Base == Char || t.Base == VarChar || t.Base == Binary || t.Base == VarBinary
}

// IsLarge reports whether values are stored outside their rows. Such a column has no default and cannot be a key.
func (t Type) IsLarge() bool { return traits[t.Base].width >= tiny }

func (t Type) isInteger() bool {
	return t.Family() == Exact && t.Base != Decimal && t.Base != Bit && t.Base != Year
}

// Labels returns those of an Enum or a Set, in order.
func (t Type) Labels() []string {
	labels := label.FindAllString(t.labels, -1)
	for i, quoted := range labels {
		labels[i] = unescaper.Replace(quoted[1 : len(quoted)-1])
	}
	return labels
}

// bytesPerChar is the most in utf8mb4.
const bytesPerChar = 4

// Width is the most bytes of a value.
func (t Type) Width() int64 {
	switch {
	case !t.HasLength():
		return traits[t.Base].width
	case t.Family() == Text:
		return int64(t.Length) * bytesPerChar
	}
	return int64(t.Length)
}

// Range returns the least and the greatest value of an Exact type, as text.
func (t Type) Range() (least, greatest string) {
	bits := 8 * int(t.Width())
	switch {
	case t.Base == Year:
		return "0", "2155"
	case t.Base == Decimal:
		greatest = "0" + strings.Repeat("9", max(t.Length-t.Scale, 0)) + "." + strings.Repeat("9", t.Scale)
		if t.Unsigned {
			return "0", greatest
		}
		return "-" + greatest, greatest
	case t.Base == Bit:
		bits = t.Length
	case !t.Unsigned:
		return fmt.Sprint(int64(-1) << (bits - 1)), fmt.Sprint(uint64(1)<<(bits-1) - 1)
	}
	return "0", fmt.Sprint(uint64(1)<<bits - 1)
}

// Holds reports whether ALTER TABLE takes every value of another type to this one unchanged.
func (t Type) Holds(other Type) bool {
	switch {
	case t == other:
		return true
	case t.Family() != other.Family():
		return t.Base == LongText && (other.Family() == Document || other.Family() == Parsed) || t.Base == LongBlob && other.Family() == Packed
	}
	switch t.Family() {
	case Exact:
		return t.holdsNumbers(other)
	case Approximate:
		return t.Length == 0 && t.Width() >= other.Width() && (other.Unsigned || !t.Unsigned)
	case Text:
		return t.holdsText(other)
	case Bytes:
		return t.Base != Binary && t.Width() >= other.Width()
	case Moment, Clock:
		return (t.Base == other.Base || t.Base == DateTime) && t.Scale >= other.Scale
	}
	return t.Base == "geometry" && other.Base != "vector"
}

func (t Type) holdsNumbers(other Type) bool {
	least, greatest := t.Range()
	otherLeast, otherGreatest := other.Range()
	return t.Base != Year && (t.Base != Bit || other.Base == Bit) && t.Scale >= other.Scale &&
		compareSizes(greatest, otherGreatest) >= 0 && compareSizes(least, otherLeast) >= 0
}

// compareSizes compares the whole parts of two numbers, without their signs.
func compareSizes(a, b string) int {
	x, _ := decimal.Parse([]byte(a))
	y, _ := decimal.Parse([]byte(b))
	return cmp.Or(cmp.Compare(len(x.Whole), len(y.Whole)), slices.Compare(x.Whole, y.Whole))
}

func (t Type) holdsText(other Type) bool {
	labels, characters := other.Labels(), other.Length
	for _, label := range labels {
		if length := utf8.RuneCountInString(label); other.Base == Set {
			characters += length + min(characters, len(","))
		} else {
			characters = max(characters, length)
		}
	}
	switch {
	case t.labels != "": // A set prints its labels in its own order.
		shared := slices.DeleteFunc(t.Labels(), func(label string) bool { return !slices.Contains(labels, label) })
		return t.Base == other.Base && len(shared) == len(labels) && (t.Base == Enum || slices.Equal(shared, labels))
	case other.IsLarge():
		return t.IsLarge() && t.Width() >= other.Width()
	}
	return (t.Base != Char || other.Base != VarChar) && t.Width() >= int64(characters)*bytesPerChar
}

// Differ is the condition that two expressions of the type are not the very same, whatever their collations.
func (t Type) Differ(a, b string) string {
	switch t.Family() {
	case Text, Parsed:
		return fmt.Sprintf("NOT (CAST(CONVERT(%s USING utf8mb4) AS BINARY) <=> CAST(CONVERT(%s USING utf8mb4) AS BINARY))", a, b)
	case Packed:
		return fmt.Sprintf("NOT (CAST(%s AS BINARY) <=> CAST(%s AS BINARY))", a, b)
	}
	return fmt.Sprintf("NOT (%s <=> %s)", a, b)
}
