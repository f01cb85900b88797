package mysql

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/driftless-cdc/driftless/input/mysql/internal/binlog"
)

func TestSpellPosition(t *testing.T) {
	c := &cursor{}
	c.Delivered.Position = binlog.StartOf("db.log-bin.000002")
	assert.Equal(t, "db.log-bin.000007:329446", c.Spell("0000000007:000000329446"))
	assert.Equal(t, "db.log-bin.1000008:4", c.Spell("0001000008:000000000004"))
	assert.Empty(t, c.Spell("00000001/00A2B3C0.1"), "another kind of source's position")
}
