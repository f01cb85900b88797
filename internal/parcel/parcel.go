// Package parcel takes a batch's events from our input to our output without making a message of each,
// where the config has nothing between the two. Messages, with their maps of metadata, would
// take a fifth of the CPU time and a third of the memory.
package parcel

import (
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/driftless-cdc/driftless/cdc"
)

// MaxGroup is the most schema messages that our input puts in one batch, parcel or not, and that our
// output writes in one transaction. It keeps that transaction's locks few.
const MaxGroup = 64

type allowedKey struct{}

// Allow is called by whoever has read the whole config, before any input is built.
func Allow(res *service.Resources) { res.SetGeneric(allowedKey{}, true) }

// Allowed reports whether only one of our outputs will see the input's batches.
func Allowed(res *service.Resources) bool {
	_, allowed := res.GetGeneric(allowedKey{})
	return allowed
}

type content []cdc.Event

// Wrap returns one message that holds all events.
func Wrap(events []cdc.Event) service.MessageBatch {
	message := service.NewMessage(nil)
	message.MetaSetMut(cdc.MetaEnvelope, content(events))
	return service.MessageBatch{message}
}

// Unwrap returns the events of a batch that Wrap has made, and nil for any other.
func Unwrap(batch service.MessageBatch) []cdc.Event {
	if len(batch) == 0 {
		return nil
	}
	held, _ := batch[0].MetaGetMut(cdc.MetaEnvelope)
	events, _ := held.(content)
	return events
}

// Counter keeps one of Benthos's own counters at one for each row. Benthos counts a parcel once.
type Counter struct{ metric *service.MetricCounter }

// Received is the counter of an input.
func Received(res *service.Resources) Counter {
	return Counter{res.Metrics().NewCounter("input_received")}
}

// Sent is the counter of an output.
func Sent(res *service.Resources) Counter { return Counter{res.Metrics().NewCounter("output_sent")} }

// Complete adds what Benthos leaves uncounted of a batch.
func (c Counter) Complete(batch service.MessageBatch) {
	if events := Unwrap(batch); events != nil {
		c.metric.Incr(int64(len(events) - 1))
	}
}
