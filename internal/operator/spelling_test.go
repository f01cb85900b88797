package operator

import (
	"testing"

	"github.com/redpanda-data/benthos/v4/public/service"
	"github.com/stretchr/testify/assert"

	"github.com/driftless-cdc/driftless/cdc"
)

func TestRespell(t *testing.T) {
	const at = "0000000007:000000329446"
	inFile := func(name string) Spelling {
		return func(position cdc.LogPosition) string {
			return map[cdc.LogPosition]string{at: name + ".000007:329446"}[position]
		}
	}
	hub := HubOf(service.MockResources())
	hub.NoteSpelling("shop", inFile("binlog"))
	for message, want := range map[string]string{
		"Capturing 2 tables from position " + at + ".":                      "Capturing 2 tables from position binlog.000007:329446.",
		"(key id=1; position " + string(cdc.NewPosition(5, at, 0, 9)) + ")": "(key id=1; position binlog.000007:329446)",
		"position 00000000/01A2B3C0.0, and the value " + at:                 "position 00000000/01A2B3C0.0, and the value " + at,
	} {
		assert.Equal(t, want, hub.Respell(message))
	}

	hub.NoteSpelling("crm", inFile("mysql-bin"))
	assert.Equal(t, "position "+at, hub.Respell("position "+at), "either input's log could be meant")
}
