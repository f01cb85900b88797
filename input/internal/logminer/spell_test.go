package logminer

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpellPosition(t *testing.T) {
	assert.Equal(t, "SCN 329446", cursor{}.Spell(SCN(329446).Position()))
	assert.Empty(t, cursor{}.Spell("42"), "a number that a server's error calls a position")
	assert.Empty(t, cursor{}.Spell("0000000007:000000329446"), "another kind of source's position")
}
