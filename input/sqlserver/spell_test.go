package sqlserver

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSpellPosition(t *testing.T) {
	assert.Equal(t, "0000002a:00000000:0003", cursor{}.Spell(lsn{3: 0x2a, 9: 3}.position(2)))
	assert.Empty(t, cursor{}.Spell("00000000000000329446"), "another kind of source's position")
}
