package gaussdb

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
)

// lsn is a place in the log. A commit's is where its record ends.
type lsn uint64

func parseLSN(text string) (lsn, error) {
	high, low, _ := strings.Cut(text, "/")
	h, highErr := strconv.ParseUint(high, 16, 32)
	l, lowErr := strconv.ParseUint(low, 16, 32)
	if highErr != nil || lowErr != nil {
		return 0, fmt.Errorf("%q is not an LSN", text)
	}
	return lsn(h<<32 | l), nil
}

func (l lsn) String() string { return fmt.Sprintf("%X/%X", uint64(l>>32), uint32(l)) }

// lastStep is above every step.
const lastStep = 0xfffff

// position places a step. The commit itself is step 0, and each schema change
// that is made before the next commit takes a further one.
func (l lsn) position(step int) cdc.LogPosition {
	return cdc.LogPosition(fmt.Sprintf("%08X/%08X.%05x", uint64(l>>32), uint32(l), step))
}

// endsRecord reports whether a write position is sure to lie between two records.
// The server otherwise writes only whole pages.
func (l lsn) endsRecord() bool {
	const pageSize = 8192
	return l%pageSize != 0
}

// cursor is where a session resumes.
type cursor struct {
	LSN  lsn `json:"lsn"`
	Step int `json:"step,omitempty"`
	// Confirm is how far the slot may be advanced: to the end of a record, since
	// the slot would skip a commit that it stands inside of. No commit that has
	// been sent is beyond it.
	Confirm lsn `json:"confirm"`
	// Start is where the input began. The commits up to it are not wanted.
	Start lsn `json:"start"`
	// Pending is the next step. It comes from a catalogue that moves on, so it is
	// saved before it is taken, and a restart repeats the very same one.
	Pending *change `json:"pending,omitempty"`
}

func (c cursor) position() cdc.LogPosition { return c.LSN.position(c.Step) }

// missed reports whether the stream went past a commit without having seen it.
func (c cursor) missed(commit lsn) bool { return max(c.Start, c.Confirm) < commit && commit <= c.LSN }

func (c cursor) MarshalJSON() ([]byte, error) {
	type plain cursor
	return json.Marshal(plain(c))
}

// Spell implements input.Speller.
func (cursor) Spell(at cdc.LogPosition) string {
	text, _, _ := strings.Cut(string(at), ".")
	if l, err := parseLSN(text); err == nil {
		return l.String()
	}
	return ""
}
