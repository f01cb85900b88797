package postgres

import (
	"encoding/json"

	"github.com/jackc/pglogrepl"

	"github.com/driftless-cdc/driftless/cdc"
	"github.com/driftless-cdc/driftless/input/postgres/internal/wal"
)

// stage orders what can happen at one LSN. A commit's record may start exactly
// where the one before it ends.
type stage uint8

const (
	// stageRead: every commit whose record starts before the LSN has been reported.
	stageRead stage = iota
	// stageCatalog: so has what the catalogue said by then.
	stageCatalog
	// stageCommit is the transaction whose commit record starts at the LSN.
	stageCommit
)

// point is a place in the stream.
type point struct {
	LSN   wal.LSN `json:"lsn"`
	Stage stage   `json:"stage,omitempty"`
}

func (p point) position() cdc.LogPosition {
	const digits = "0123456789ABCDEF"
	text := []byte("00000000/00000000.0") // This runs twice for each transaction, for which fmt is slow.
	for i := range 8 {
		text[7-i], text[16-i] = digits[p.LSN>>(32+4*i)&0xf], digits[p.LSN>>(4*i)&0xf]
	}
	text[18] += byte(p.Stage)
	return cdc.LogPosition(text)
}

// cursor is where a stream resumes.
type cursor struct {
	System   string `json:"system"`
	Timeline int32  `json:"timeline"`

	Reached point `json:"reached"`
	// Visible is where the slot may move to. The commits from there on are read
	// again, only to learn which of them other sessions cannot see yet.
	Visible wal.LSN `json:"visible"`
	// Described is when the first definitions were read. Only start_at goes back before it.
	Described wal.LSN `json:"described"`

	// Started is when the server was started. If that has changed, the log must still show Last.
	Started string  `json:"started,omitempty"`
	Last    witness `json:"last,omitzero"`
}

func (c cursor) MarshalJSON() ([]byte, error) {
	type plain cursor
	return json.Marshal(plain(c))
}

// Spell implements input.Speller.
func (cursor) Spell(at cdc.LogPosition) string {
	if lsn, err := pglogrepl.ParseLSN(string(at)); err == nil { // It reads up to the stage.
		return lsn.String()
	}
	return ""
}
