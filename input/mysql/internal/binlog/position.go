// Package binlog reads a server's binary log as a series of events: framing,
// checksums, positions and GTIDs. It leaves row images alone.
package binlog

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
)

// Position is a place between two events of one server's log.
type Position struct {
	File   string `json:"file"`
	Offset uint64 `json:"offset"`
}

// firstOffset is where a file's events begin, after its magic number.
const firstOffset = 4

// StartOf is the position of a file's first event.
func StartOf(file string) Position { return Position{File: file, Offset: firstOffset} }

// ParsePosition reads what String wrote.
func ParsePosition(text string) (p Position, ok bool) {
	colon := strings.LastIndexByte(text, ':')
	offset, err := strconv.ParseUint(text[colon+1:], 10, 64)
	p = Position{File: text[:max(colon, 0)], Offset: offset}
	fitsLog := p.fileNumber() < 1e10 && offset < 1e12
	return p, err == nil && strings.Contains(p.File, ".") && p.fileNumber() > 0 && fitsLog
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Offset) }

// fileNumber is the file name's extension, which the server counts up.
func (p Position) fileNumber() uint64 {
	number, _ := strconv.ParseUint(p.File[strings.LastIndexByte(p.File, '.')+1:], 10, 64)
	return number
}

// Compare orders positions of one log.
func (p Position) Compare(other Position) int {
	if p.File == other.File {
		return cmp.Compare(p.Offset, other.Offset)
	}
	return cmp.Compare(p.fileNumber(), other.fileNumber())
}

// Log spells the position for the engine, as the file's number and the offset.
func (p Position) Log() cdc.LogPosition {
	text := []byte("0000000000:000000000000")
	putDigits(text[:10], p.fileNumber())
	putDigits(text[11:], p.Offset)
	return cdc.LogPosition(text)
}

// FromLog undoes Log for a position in the same log as p, which lends its files' name.
func (p Position) FromLog(at cdc.LogPosition) (found Position, ok bool) {
	var file uint64
	_, _ = fmt.Sscanf(string(at), "%d:%d", &file, &found.Offset) // The comparison below shows a failure.
	found.File = fmt.Sprintf("%s.%06d", strings.TrimSuffix(p.File, path.Ext(p.File)), file)
	return found, found.Log() == at
}

func putDigits(zeros []byte, n uint64) {
	for i := len(zeros) - 1; n > 0 && i >= 0; i, n = i-1, n/10 {
		zeros[i] = '0' + byte(n%10)
	}
}

// advance moves past an event, given its size and the offset in its header.
// That has only 32 bits, a large transaction can make a file longer, and it is
// 0 for some events within transactions.
func (p *Position) advance(size, headerOffset uint32) {
	const wrap = 1 << 32
	least := p.Offset + uint64(size)
	if headerOffset == 0 {
		p.Offset = least
		return
	}
	next := least&^(wrap-1) | uint64(headerOffset)
	if next+wrap/2 < least {
		next += wrap
	}
	p.Offset = max(p.Offset, next)
}
