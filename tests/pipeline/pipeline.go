// Package pipeline builds the driftless binary and runs it as a user would.
package pipeline

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/driftless-cdc/driftless/tests/internal/child"
)

// ExitHalted is the binary's exit code after a halt.
const ExitHalted = 3

// Root returns the top of the checkout.
var Root = sync.OnceValues(func() (string, error) {
	output, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	return strings.TrimSpace(string(output)), nil
})

// Binary returns the program in DRIFTLESS_TEST_BINARY, or else brings bin/driftless up to date.
var Binary = sync.OnceValues(func() (string, error) {
	if binary := os.Getenv("DRIFTLESS_TEST_BINARY"); binary != "" {
		return filepath.Abs(binary)
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "driftless")
	if err := os.MkdirAll(filepath.Dir(binary), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(binary + ".lock") // Test packages run side by side.
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	build := exec.Command("make", "build", "BINARY="+binary)
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build driftless: %w\n%s", err, output)
	}
	return binary, nil
})

// Process is one run of the binary.
type Process struct {
	*child.Process
	log string
}

// Start runs the binary in dir, where its log is kept too, with env added to the environment.
func Start(dir string, env []string, args ...string) (*Process, error) {
	return StartBinary("", dir, env, args...)
}

// StartBinary is like [Start] for another build, unless binary is empty.
func StartBinary(binary, dir string, env []string, args ...string) (_ *Process, err error) {
	if binary == "" {
		if binary, err = Binary(); err != nil {
			return nil, err
		}
	}
	log, err := os.CreateTemp(dir, "driftless-*.log")
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(binary, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = log, log
	process, err := child.Start(cmd, syscall.SIGKILL, "")
	if err != nil {
		return nil, err
	}
	return &Process{Process: process, log: log.Name()}, nil
}

// Log returns all that the process has printed so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(log)
}

// Kill ends the process as kill -9 does, and waits for it.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	p.Wait()
}

// AwaitExit waits for the process to exit with the given code.
func (p *Process) AwaitExit(ctx context.Context, want int) error {
	select {
	case <-ctx.Done():
		return fmt.Errorf("driftless should exit with code %d and is still running: %w", want, ctx.Err())
	case <-p.Done():
	}
	if state := p.Wait(); state.ExitCode() != want {
		return fmt.Errorf("driftless should exit with code %d and ended with %s", want, state)
	}
	return nil
}

// Stop asks the process to shut down and waits for it to do so cleanly.
func (p *Process) Stop(ctx context.Context) error {
	p.Signal(syscall.SIGTERM)
	return p.AwaitExit(ctx, 0)
}
