package sqlserver

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
)

// lsn is a log sequence number. It is ordered as bytes, and is no counter.
type lsn [10]byte

var endOfTime = lsn(bytes.Repeat([]byte{0xff}, len(lsn{})))

func (l lsn) compare(other lsn) int { return bytes.Compare(l[:], other[:]) }
func (l lsn) after(other lsn) bool  { return l.compare(other) > 0 }

func later(a, b lsn) lsn {
	if a.after(b) {
		return a
	}
	return b
}

// next is the lowest LSN above this one.
func (l lsn) next() lsn {
	for i := len(l) - 1; i >= 0; i-- {
		if l[i]++; l[i] != 0 {
			break
		}
	}
	return l
}

// previous is the highest LSN below this one, which is not zero.
func (l lsn) previous() lsn {
	for i := len(l) - 1; i >= 0; i-- {
		if l[i]--; l[i] != 0xff {
			break
		}
	}
	return l
}

func (l lsn) String() string { return fmt.Sprintf("%x:%x:%x", l[:4], l[4:8], l[8:]) }

func (l lsn) MarshalText() ([]byte, error) { return []byte(l.String()), nil }

// UnmarshalText reads 0000002a:00000f10:0003 or 0x0000002A00000F100003.
func (l *lsn) UnmarshalText(text []byte) error {
	digits := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(string(text)), "0x"), ":", "")
	raw, err := hex.DecodeString(digits)
	if err != nil || len(raw) != len(l) {
		return fmt.Errorf("%q is not an LSN", text)
	}
	*l = lsn(raw)
	return nil
}

// Scan implements sql.Scanner. NULL is the zero LSN.
func (l *lsn) Scan(value any) error {
	switch raw, ok := value.([]byte); {
	case value == nil:
		*l = lsn{}
	case ok && len(raw) == len(l):
		*l = lsn(raw)
	default:
		return fmt.Errorf("%x is not an LSN", value)
	}
	return nil
}

// position places a step. The commit itself is step 0, and each schema change
// that is made before the next commit takes a further one.
func (l lsn) position(step int) cdc.LogPosition {
	return cdc.LogPosition(fmt.Sprintf("%s.%05x", l, step))
}

// cursor is where a session resumes.
type cursor struct {
	LSN  lsn `json:"lsn"`
	Step int `json:"step,omitempty"`
	// Committed is the server's clock at that commit, in milliseconds. It tells
	// the commit from another history's with the same LSN. It is 0 if there is
	// no commit at the LSN.
	Committed int64 `json:"committed,omitempty"`
	// Fork is the database's recovery fork, which a restore replaces.
	Fork string `json:"fork,omitempty"`
	// Pending is the next step. It comes from a catalogue that moves on, so it is
	// saved before it is taken, and a restart repeats the very same one.
	Pending *change `json:"pending,omitempty"`
}

func (c cursor) position() cdc.LogPosition { return c.LSN.position(c.Step) }

func (c cursor) MarshalJSON() ([]byte, error) {
	type plain cursor
	return json.Marshal(plain(c))
}

// Spell implements input.Speller.
func (cursor) Spell(at cdc.LogPosition) string {
	if text, _, hasStep := strings.Cut(string(at), "."); hasStep && new(lsn).UnmarshalText([]byte(text)) == nil {
		return text
	}
	return ""
}
