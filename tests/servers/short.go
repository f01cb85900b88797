package servers

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"testing"
)

// Slow leaves a test to `make matrix`. `make test` passes -short, to stay within its time.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("left to make matrix")
	}
}

// Variants returns all the variants of a test or, with -short, the one that its name picks.
func Variants[T any](t testing.TB, all ...T) []T {
	if !testing.Short() {
		return all
	}
	picked := pick(t.Name(), len(all))
	return all[picked : picked+1]
}

// Share calls Slow for two of every three cases of a suite, by their place in it. The package's name
// picks the third that stays, so the packages that share a suite play most cases between them.
func Share(t testing.TB, place int) {
	t.Helper()
	const shares = 3
	if (place+pick(filepath.Base(os.Args[0]), shares))%shares != 0 {
		Slow(t)
	}
}

// pick returns a number below n that is always the same for a name.
func pick(name string, n int) int { return int(crc32.ChecksumIEEE([]byte(name)) % uint32(n)) }
