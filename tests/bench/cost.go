package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/driftless-cdc/driftless/tests/internal/child"
)

// cost is what a run took. CPU and memory are the program's, not the servers'.
type cost struct {
	wall, cpu time.Duration
	peakBytes int64
	// machine is the CPU time of all processes, the servers included.
	machine time.Duration
}

// stopwatch returns a function that tells the wall time and the machine's CPU time since.
func stopwatch() func() cost {
	began, busy := time.Now(), machineCPU()
	return func() cost { return cost{wall: time.Since(began), machine: machineCPU() - busy} }
}

// machineCPU returns 0 on a system without /proc.
func machineCPU() time.Duration {
	const tick = 10 * time.Millisecond
	var user, nice, system, idle, ioWait, irq, softIRQ time.Duration
	text, _ := os.ReadFile("/proc/stat")
	_, _ = fmt.Sscanf(string(text), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &ioWait, &irq, &softIRQ)
	return (user + nice + system + irq + softIRQ) * tick
}

func (c cost) seconds() float64    { return c.wall.Seconds() }
func (c cost) cpuSeconds() float64 { return c.cpu.Seconds() }
func (c cost) busyCores() float64  { return c.machine.Seconds() / c.seconds() }
func (c cost) peakMiB() float64    { return float64(c.peakBytes) / (1 << 20) }

var (
	highWaterKiB = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)
	diskBytes    = regexp.MustCompile(`\nwrite_bytes: (\d+)`)
	runningNanos = regexp.MustCompile(`^(\d+)`)
)

// procFigure sums a number over some of the files that Linux keeps on a process.
func procFigure(process *child.Process, files string, figure *regexp.Regexp) (sum int64, err error) {
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/%s", process.Pid(), files))
	err = fmt.Errorf("/proc has no %s for the process", files)
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		if match := figure.FindSubmatch(text); match != nil {
			var n int64
			n, err = strconv.ParseInt(string(match[1]), 10, 64)
			sum += n
		}
	}
	return sum, err
}

// watchMemory sends a process's peak resident size once it has exited, or 0 on a
// system without /proc. The figure that wait reports will not do: Linux carries
// the parent's peak into it.
func watchMemory(process *child.Process) <-chan int64 {
	peak := make(chan int64, 1)
	go func() {
		var kibibytes int64
		for {
			if now, err := procFigure(process, "status", highWaterKiB); err == nil {
				kibibytes = now
			}
			select {
			case <-process.Done():
				peak <- kibibytes << 10
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	return peak
}

// usage is what a running process spends per second.
type usage struct{ cores, diskBytes float64 }

func usageDuring(process *child.Process, activity func() error) (usage, error) {
	totals := func() (usage, error) {
		nanos, cpuErr := procFigure(process, "task/*/schedstat", runningNanos)
		written, diskErr := procFigure(process, "io", diskBytes)
		return usage{time.Duration(nanos).Seconds(), float64(written)}, errors.Join(cpuErr, diskErr)
	}
	began := time.Now()
	before, beforeErr := totals()
	err := activity()
	after, afterErr := totals()
	seconds := time.Since(began).Seconds()
	return usage{(after.cores - before.cores) / seconds, (after.diskBytes - before.diskBytes) / seconds}, errors.Join(beforeErr, err, afterErr)
}
