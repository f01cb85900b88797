package operator

import (
	"regexp"
	"slices"
	"strings"

	"github.com/driftless-cdc/driftless/cdc"
)

// Spelling gives a position as its source's own tools do, or "" if it is of another kind of source.
type Spelling func(cdc.LogPosition) string

// NoteSpelling says how an input's source spells its positions.
func (h *Hub) NoteSpelling(input string, spell Spelling) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spellings[input] = spell
}

const positionLabel = "position "

var labelledPosition = regexp.MustCompile(positionLabel + `[[:xdigit:]][[:xdigit:]:/.-]*[[:xdigit:]]\b`)

// Respell gives the positions in a message as their source spells them. One that the inputs
// would spell differently stays as it is.
func (h *Hub) Respell(message string) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return labelledPosition.ReplaceAllStringFunc(message, func(labelled string) string {
		at := cdc.LogPosition(strings.TrimPrefix(labelled, positionLabel))
		if _, inLog, _ := cdc.Position(at).Split(); strings.Contains(string(at), "-") {
			at = inLog
		}
		var spelled []string
		for _, spell := range h.spellings {
			if text := spell(at); text != "" && !slices.Contains(spelled, text) {
				spelled = append(spelled, text)
			}
		}
		if len(spelled) != 1 {
			return labelled
		}
		return positionLabel + spelled[0]
	})
}
