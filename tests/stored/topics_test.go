package stored

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/driftless-cdc/driftless/tests/servers"
)

const (
	topicsFile = "topics.json"
	group      = "applier"
)

// topic has its partitions in order.
type topic struct {
	Name       string      `json:"name"`
	ID         string      `json:"id,omitempty"`
	Partitions []partition `json:"partitions"`
}

// partition has every record from offset 0, and what the applier's group has committed.
type partition struct {
	Records   []record `json:"records"`
	Committed int64    `json:"committed,omitempty"`
	Note      string   `json:"note,omitempty"`
}

type record struct {
	Key     string            `json:"key"`
	Value   *string           `json:"value"`
	Headers map[string]string `json:"headers"`
}

type broker struct {
	*servers.Kafka
	t   *testing.T
	env string
}

func newBroker(t *testing.T) broker {
	kafka, err := servers.StartKafka(t.Context())
	require.NoError(t, err)
	t.Cleanup(kafka.Stop)
	return broker{kafka, t, "BROKER=" + kafka.Addr}
}

func (b broker) dump() (topics []topic) {
	details, err := b.Admin.ListTopics(b.t.Context())
	require.NoError(b.t, err)
	offsets, err := b.Admin.FetchOffsets(b.t.Context(), group)
	require.NoError(b.t, err)
	for _, detail := range details.Sorted() {
		partitions := make([]partition, len(detail.Partitions))
		for number, offset := range offsets[detail.Topic] {
			partitions[number].Committed, partitions[number].Note = offset.At, offset.Metadata
		}
		require.NoError(b.t, b.Read(b.t.Context(), detail.Topic, func(r *kgo.Record) {
			kept := record{Key: string(r.Key), Headers: map[string]string{}}
			if r.Value != nil {
				kept.Value = new(string(r.Value))
			}
			for _, header := range r.Headers {
				kept.Headers[header.Key] = string(header.Value)
			}
			partitions[r.Partition].Records = append(partitions[r.Partition].Records, kept)
		}))
		topics = append(topics, topic{detail.Topic, detail.ID.String(), partitions})
	}
	return topics
}

// restore returns each stored topic id followed by the new one, since no client can choose a topic's id.
func (b broker) restore(topics []topic) (ids []string) {
	for _, topic := range topics {
		created, err := b.Admin.CreateTopic(b.t.Context(), int32(len(topic.Partitions)), 1, map[string]*string{"cleanup.policy": new("compact")}, topic.Name)
		require.NoError(b.t, err)
		if topic.ID != "" {
			ids = append(ids, topic.ID, created.ID.String())
		}
		for number, partition := range topic.Partitions {
			b.produce(topic.Name, number, partition.Records...)
			if partition.Note != "" {
				b.commit(topic.Name, number, partition.Committed, strings.NewReplacer(ids...).Replace(partition.Note))
			}
		}
	}
	return ids
}

// replaceInCheckpoint replaces pairs of texts in the pages of a cdc_file checkpoint, and mends the checksums.
func replaceInCheckpoint(f *folder, pairs []string) {
	hash := func(content []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(content)) }
	rewrite := func(path string, edit func(value []byte) []byte) {
		_, value, _ := bytes.Cut(read(f.t, path), []byte("\n"))
		require.NoError(f.t, os.WriteFile(path, cacheFile(edit(value)), 0o600))
	}
	replaced := func(value []byte) []byte { return []byte(strings.NewReplacer(pairs...).Replace(string(value))) }
	pages, err := filepath.Glob(filepath.Join(f.dir, "state", "mysql.page.*"))
	require.NoError(f.t, err)
	for _, page := range pages {
		rewrite(page, func(value []byte) []byte {
			edited := replaced(value)
			pairs = append(pairs, hash(value), hash(edited))
			return edited
		})
	}
	rewrite(filepath.Join(f.dir, "state", "mysql.state"), func(value []byte) []byte {
		var head struct{ State json.RawMessage }
		require.NoError(f.t, json.Unmarshal(value, &head))
		pairs = append(pairs, hash(head.State), hash(replaced(head.State)))
		return replaced(value)
	})
}

func (b broker) produce(topic string, partition int, records ...record) {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Addr), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	require.NoError(b.t, err)
	defer client.Close()
	for _, kept := range records {
		r := &kgo.Record{Topic: topic, Partition: int32(partition), Key: []byte(kept.Key)}
		if kept.Value != nil {
			r.Value = []byte(*kept.Value)
		}
		for _, key := range slices.Sorted(maps.Keys(kept.Headers)) {
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: key, Value: []byte(kept.Headers[key])})
		}
		require.NoError(b.t, client.ProduceSync(b.t.Context(), r).FirstErr())
	}
}

func (b broker) commit(topic string, partition int, offset int64, note string) {
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, Partition: int32(partition), At: offset, LeaderEpoch: -1, Metadata: note})
	require.NoError(b.t, b.Admin.CommitAllOffsets(b.t.Context(), group, offsets))
}

// findRecord returns the first record whose value holds a text, and its place.
func findRecord(t *testing.T, topics []topic, text string) (name string, number int, found record) {
	for _, topic := range topics {
		for number, partition := range topic.Partitions {
			for _, r := range partition.Records {
				if r.Value != nil && strings.Contains(*r.Value, text) {
					return topic.Name, number, r
				}
			}
		}
	}
	require.FailNow(t, "no record holds "+text)
	return "", 0, record{}
}
