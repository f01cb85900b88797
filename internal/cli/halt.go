package cli

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// firstHalt keeps the first cause that is raised; later ones follow from it.
type firstHalt struct {
	once  sync.Once
	done  chan struct{}
	cause error // Set before done is closed.
}

func (h *firstHalt) raise(cause error) {
	h.once.Do(func() {
		h.cause = cause
		close(h.done)
	})
}

func (h *firstHalt) happened() bool {
	select {
	case <-h.done:
		return true
	default:
		return false
	}
}

func (r *runner) raiseHalt(cause error) {
	if r.console != nil {
		r.console.ShowHalt(cause)
	}
	r.halted.raise(cause)
}

// endAfterHalt returns when the process may exit.
func (r *runner) endAfterHalt(finished <-chan int) {
	if r.command.Bool(flagStayHalted) {
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, os.Interrupt, syscall.SIGTERM)
		fmt.Fprintf(os.Stderr, "%s has halted, and stays until it is sent a signal: %s\n", binaryName, r.forPeople(r.halted.cause.Error()))
		<-stop
	}
	shutDown(finished)
	if r.console != nil {
		r.console.Linger()
	}
}

// haltGrace is how long a halted pipeline gets to save its checkpoint and close.
// Leaving without that is as safe as a crash: some batches are sent again.
const haltGrace = 2 * time.Second

// shutDown asks Benthos to stop, and waits briefly for it. Only a signal makes
// it close its components; cancelling its context does not.
func shutDown(finished <-chan int) {
	// Benthos may not be listening yet: survive the signal, and repeat it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM)
	repeat, deadline := time.Tick(50*time.Millisecond), time.After(haltGrace)
	for {
		self, err := os.FindProcess(os.Getpid())
		if err != nil || self.Signal(syscall.SIGTERM) != nil {
			return // Windows has no such signal.
		}
		select {
		case <-finished:
			return
		case <-deadline:
			return
		case <-repeat:
		}
	}
}
