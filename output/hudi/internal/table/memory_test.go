package table

import (
	"bytes"
	"context"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/driftless-cdc/driftless/output/hudi/internal/storage"
)

// memory is a store that is cheap to copy, for tests that start from the same table many times.
type memory struct {
	storage.Store
	mu    sync.Mutex
	files map[string][]byte
}

func (m *memory) clone() *memory { return &memory{files: maps.Clone(m.files)} }

func (m *memory) MakeFolder(context.Context, string) error { return nil }

func (m *memory) Create(ctx context.Context, name string) (storage.Writer, error) {
	return &memoryWriter{store: m, name: name}, m.Publish(ctx, name, nil, "")
}

func (m *memory) Publish(_ context.Context, name string, content []byte, _ string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, taken := m.files[name]; taken {
		return fs.ErrExist
	}
	m.files[name] = content
	return nil
}

func (m *memory) Open(_ context.Context, name string) (storage.File, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	content, found := m.files[name]
	if !found {
		return nil, fs.ErrNotExist
	}
	return memoryFile{bytes.NewReader(content)}, nil
}

func (m *memory) List(_ context.Context, folder string) (entries []storage.Entry, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for name, content := range m.files {
		if rest, inside := strings.CutPrefix(name, folder+"/"); inside {
			first, _, nested := strings.Cut(rest, "/")
			entries = append(entries, storage.Entry{Name: first, Size: int64(len(content)), Folder: nested})
		}
	}
	slices.SortFunc(entries, func(a, b storage.Entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(entries, func(a, b storage.Entry) bool { return a.Name == b.Name }), nil
}

func (m *memory) Remove(_ context.Context, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, name)
	return nil
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

type memoryWriter struct {
	bytes.Buffer
	store *memory
	name  string
}

func (*memoryWriter) Abort() {}

// Close does not bring back a file that was removed while it was written.
func (w *memoryWriter) Close() error {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	if _, found := w.store.files[w.name]; found {
		w.store.files[w.name] = w.Bytes()
	}
	return nil
}
