package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// kind is a line of the type mapping: the types, on either side, whose values can be equal.
type kind string

const (
	number    kind = "number"
	float     kind = "float"
	boolean   kind = "boolean"
	text      kind = "text"
	binary    kind = "binary"
	date      kind = "date"
	timestamp kind = "timestamp"
	instant   kind = "instant"
	duration  kind = "duration"
	document  kind = "json"
	// other stands for every type that the mapping lacks.
	other kind = "other"
)

const null = "NULL"

// canonical respells a value as a database printed it. What it cannot read it
// keeps, so that it differs from any readable value.
func (k kind) canonical(value string) string {
	switch k {
	case number:
		return trimFraction(value)
	case float:
		if f, err := strconv.ParseFloat(value, 64); err == nil {
			return strconv.FormatFloat(f, 'g', -1, 64)
		}
	case boolean:
		if b, err := strconv.ParseBool(value); err == nil {
			return strconv.FormatBool(b)
		}
	case timestamp, instant:
		value, bc := strings.CutSuffix(value, " BC")
		value = trimFraction(strings.TrimSuffix(value, "+00"))
		if bc {
			return value + " BC"
		}
		return value
	case duration:
		if d, ok := canonicalDuration(value); ok {
			return d
		}
	case document:
		if doc, ok := canonicalJSON(value); ok {
			return doc
		}
	case unknown("time"): // As text, a time of day has all the digits of its scale.
		value = trimFraction(value)
	case binary, date:
		return value
	}
	return strconv.Quote(value)
}

func trimFraction(value string) string {
	if !strings.Contains(value, ".") {
		return value
	}
	return strings.TrimSuffix(strings.TrimRight(value, "0"), ".")
}

var (
	// PostgreSQL's style, which is also MySQL's for a time, as in "1 year 2 mons -3 days +04:05:06.7".
	plainDuration = regexp.MustCompile(`^(?:([-+]?\d+) years? ?)?(?:([-+]?\d+) mons? ?)?(?:([-+]?\d+) days? ?)?(?:([-+]?)(\d+):(\d\d):([\d.]+))?$`)
	// ISO 8601, as in "P1Y2M-3DT4H5M6.7S".
	isoDuration = regexp.MustCompile(`^P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?(?:T()(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?)?$`)
)

// canonicalDuration keeps months, days and seconds apart, as PostgreSQL does.
func canonicalDuration(value string) (string, bool) {
	parts := plainDuration.FindStringSubmatch(value)
	if parts == nil {
		parts = isoDuration.FindStringSubmatch(value)
	}
	if parts == nil || value == "" {
		return "", false
	}
	whole := func(i int) int64 {
		n, _ := strconv.ParseInt(parts[i], 10, 64)
		return n
	}
	seconds, ok := new(big.Rat).SetString(cmp.Or(parts[7], "0"))
	if !ok {
		return "", false
	}
	seconds.Add(seconds, big.NewRat(3600*whole(5)+60*whole(6), 1))
	if parts[4] == "-" {
		seconds.Neg(seconds)
	}
	return fmt.Sprintf("%d months %d days %s s", 12*whole(1)+whole(2), whole(3), trimFraction(seconds.FloatString(9))), true
}

// canonicalJSON sorts keys and spells numbers by their exact value, as jsonb compares them.
func canonicalJSON(value string) (string, bool) {
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	var doc any
	if decoder.Decode(&doc) != nil {
		return "", false
	}
	encoded, err := json.Marshal(respell(doc))
	return string(encoded), err == nil
}

func respell(node any) any {
	switch node := node.(type) {
	case map[string]any:
		for key, child := range node {
			node[key] = respell(child)
		}
	case []any:
		for i, child := range node {
			node[i] = respell(child)
		}
	case json.Number:
		if exact, ok := new(big.Rat).SetString(node.String()); ok {
			digits, _ := exact.FloatPrec()
			return json.Number(exact.FloatString(digits))
		}
	}
	return node
}

// unknown is the kind of a type that the mapping lacks. It equals only itself.
func unknown(dataType string) kind { return kind(fmt.Sprintf("%s (%s)", other, dataType)) }

// is reports whether k is the given kind, or one of the types that it stands for.
func (k kind) is(general kind) bool { return strings.HasPrefix(string(k), string(general)) }
