package logminer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/driftless-cdc/driftless/cdc"
)

// cursor is the two-part position. The sink keeps copies of it, so an element of
// its slices is never overwritten.
type cursor struct {
	// Restart is below every open transaction. Reading resumes above it, and
	// leaves out the commits up to Delivered.
	Restart   SCN    `json:"restart"`
	Delivered SCN    `json:"delivered"`
	Identity  string `json:"identity"`
	// BlindUntil is set if transactions may have been open below the first Restart.
	// Until then, one that ends without having been seen to start has every table copied.
	BlindUntil time.Time `json:"blind_until,omitzero"`
	// Unseen has the transactions that were open at the first start, until their
	// start or commit is read. For these there is no such time limit.
	Unseen []string `json:"unseen,omitempty"`
	// Commits has the transactions that commit at Delivered, if the dialect Reopens.
	// Listed says that they have been read, which at a first start they have not.
	Commits []string `json:"commits,omitempty"`
	Listed  bool     `json:"listed,omitempty"`
}

func (c cursor) MarshalJSON() ([]byte, error) {
	type plain cursor
	return json.Marshal(plain(c))
}

func (c *cursor) blind() bool { return !c.BlindUntil.IsZero() }

// see takes a transaction off Unseen, and reports whether it was there.
func (c *cursor) see(xid string) bool {
	place := slices.Index(c.Unseen, xid)
	if place >= 0 {
		c.Unseen = slices.Concat(c.Unseen[:place], c.Unseen[place+1:])
	}
	return place >= 0
}

// addCommit notes a commit at Delivered, and reports whether it has come since that SCN was read.
func (c *cursor) addCommit(xid string) (late bool) {
	if slices.Contains(c.Commits, xid) {
		return false
	}
	c.Commits = append(c.Commits, xid)
	return c.Listed
}

// rowsMayLag reports whether a window may lack rows of a transaction that is open
// at its end, in a table that is captured or is about to be.
func (a *assembler) rowsMayLag() bool {
	return len(a.history.inPieces) > 0 || a.history.dialect.InPieces != nil && a.pending != nil && len(a.pending.Tables) > 0
}

// restartMark returns an SCN below every transaction that is open after scn.
func (a *assembler) restartMark(scn SCN) SCN {
	lagging := a.rowsMayLag()
	for _, tx := range a.open {
		// The logs of a start that the checkpoint has passed may be gone.
		if tx.changes > 0 || tx.started && (a.cursor.blind() || lagging && tx.first > a.cursor.Restart) {
			scn = min(scn, tx.first-1)
		}
	}
	return scn
}

// advance moves the cursor to an SCN, at which the transactions commit.
func (a *assembler) advance(ctx context.Context, scn SCN, committed []*transaction) error {
	if a.history.dialect.Reopens {
		if scn > a.cursor.Delivered {
			a.cursor.Commits = nil
		}
		for _, tx := range committed {
			a.cursor.Commits = append(a.cursor.Commits, tx.xid)
		}
		a.cursor.Listed = true
	}
	a.cursor.Delivered, a.cursor.Restart = scn, a.restartMark(scn)
	return a.publishCursor(ctx)
}

// publishCursor hands the cursor to the sink.
func (a *assembler) publishCursor(ctx context.Context) error {
	if err := a.history.remember(a.sink); err != nil {
		return err
	}
	return a.sink.Reach(ctx, a.cursor.Delivered.Position(), a.cursor)
}

// Spell implements input.Speller.
func (cursor) Spell(at cdc.LogPosition) string {
	if scn, err := strconv.ParseUint(string(at), 10, 64); err == nil && SCN(scn).Position() == at {
		return fmt.Sprint("SCN ", scn)
	}
	return ""
}
