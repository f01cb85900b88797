package postgres

import (
	"github.com/driftless-cdc/driftless/cdc/schema"
	"github.com/driftless-cdc/driftless/input/internal/pgsource"
	"github.com/driftless-cdc/driftless/internal/values/reshape"
)

// keyIDs returns the key that the engine uses, if the table has its columns.
func (s *session) keyIDs(t *pgsource.Table) (ids []schema.ColumnID) {
	names, configured := s.keys[t.Definition.Name.String()]
	if !configured {
		return t.Definition.Key
	}
	for _, name := range names {
		place := t.Definition.IndexNamed(name)
		if place < 0 {
			return reshape.SurvivingKey(s.chosenKey(t), t.Definition)
		}
		ids = append(ids, t.Definition.Columns[place].ID)
	}
	return ids
}

// key names the columns of that key.
func (s *session) key(t *pgsource.Table) (names []string) {
	for _, id := range s.keyIDs(t) {
		names = append(names, t.Definition.Columns[t.Definition.IndexOf(id)].Name)
	}
	return names
}

// chosenKey returns the engine's key of a table under `keys`, or nil if none has been noted.
func (s *session) chosenKey(t *pgsource.Table) []schema.ColumnID {
	stored, _ := s.chosenKeys.Load(t.OID)
	ids, _ := stored.([]schema.ColumnID)
	return ids
}

// noteChosenKey passes the engine's key on to the polls, which cannot ask the sink.
func (s *stream) noteChosenKey(t *table) {
	if _, configured := s.keys[t.name().String()]; configured {
		unkeyed := t.Definition.Clone()
		unkeyed.Key = nil // The sink would answer with it for a table that it has yet to hear of.
		s.chosenKeys.Store(t.OID, s.sink.KeyOf(unkeyed))
	}
}

func (s *stream) noteChosenKeys() {
	for _, t := range s.all() {
		s.noteChosenKey(t)
	}
}
