package gaussdb

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpellPosition(t *testing.T) {
	assert.Equal(t, "1/A2B3C0", cursor{}.Spell(lsn(0x1_00A2B3C0).position(2)))
	assert.Empty(t, cursor{}.Spell("0000000007:000000329446"), "another kind of source's position")
}
