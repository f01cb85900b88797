package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	quoted        = regexp.MustCompile(`'[^']*'|"[^"]*"`)
	betweenCalls  = regexp.MustCompile(`(?m)(^| )#.*|[\n;&()]| \|`)
	flagName      = regexp.MustCompile(`^\[?(--?[a-z][a-z.-]*)`)
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z-]+)  +[A-Z]`)
	targetOfMake  = regexp.MustCompile(`(?m)^([a-z-]+):`)
	upperCaseWord = regexp.MustCompile(`^[A-Z]+$`)
	ourPackage    = regexp.MustCompile(`^\./(cmd|input|internal|output|processor|resources|tests)\b`)
)

func TestCommandsExist(t *testing.T) {
	c := newCommandChecker(t)
	for _, p := range allPages(t) {
		for _, shown := range p.code {
			if shown.language == "sh" || shown.language == inline {
				for _, problem := range c.check(shown.text) {
					t.Errorf("%s: %s", shown.place, problem)
				}
			}
		}
	}
}

func TestManifestsPassFlagsThatExist(t *testing.T) {
	manifest, err := os.ReadFile(filepath.Join(root, "config", "deploy", "kubernetes.yaml"))
	require.NoError(t, err)
	lists := regexp.MustCompile(`args: \[(.*)\]`).FindAllStringSubmatch(string(manifest), -1)
	require.NotEmpty(t, lists)
	c := newCommandChecker(t)
	for _, list := range lists {
		require.Empty(t, c.check("driftless "+strings.ReplaceAll(list[1], ",", "")))
	}
}

func TestFaultyCommandsAreFound(t *testing.T) {
	c := newCommandChecker(t)
	for _, script := range []string{
		"driftless verfy pipeline.yaml",
		"bin/driftless run --audit 24h \\\n  --consol 127.0.0.1:4196 pipeline.yaml &",
		"driftless status pipeline.yaml --json",
		"resnapshot --every",
		"make everything",
		"go test ./tests/nothing",
	} {
		require.Len(t, c.check(script), 1, script)
	}
}

// commandChecker knows what the binary and the Makefile offer.
type commandChecker struct {
	t        *testing.T
	commands []string
	targets  []string
	helps    map[string]string
}

func newCommandChecker(t *testing.T) *commandChecker {
	c := &commandChecker{t: t, helps: map[string]string{}}
	makefile, err := os.ReadFile(filepath.Join(root, "Makefile"))
	require.NoError(t, err)
	for _, match := range targetOfMake.FindAllStringSubmatch(string(makefile), -1) {
		c.targets = append(c.targets, match[1])
	}
	for _, match := range commandInHelp.FindAllStringSubmatch(c.help(""), -1) {
		c.commands = append(c.commands, match[1])
	}
	return c
}

func (c *commandChecker) help(command string) string {
	if c.helps[command] == "" {
		help, exit := driftless(c.t, c.t.TempDir(), strings.Fields(command+" --help")...)
		require.Zero(c.t, exit, help)
		c.helps[command] = help
	}
	return c.helps[command]
}

// check returns what is wrong with the calls of driftless, make and go in a script.
func (c *commandChecker) check(script string) (problems []string) {
	script = quoted.ReplaceAllString(strings.ReplaceAll(script, "\\\n", " "), "TEXT")
	for _, call := range betweenCalls.Split(script, -1) {
		words := strings.Fields(call)
		if len(words) < 2 {
			continue
		}
		binary := slices.IndexFunc(words[:len(words)-1], func(word string) bool { return word == "driftless" || strings.HasSuffix(word, "bin/driftless") })
		switch {
		case words[0] == "make":
			if !slices.Contains(c.targets, words[1]) && !upperCaseWord.MatchString(words[1]) {
				problems = append(problems, "the Makefile has no target "+words[1])
			}
		case slices.Contains(words, "go"):
			problems = append(problems, missingPackages(words)...)
		case binary >= 0:
			problems = append(problems, c.checkBinary(words[binary+1], words[binary+2:])...)
		case slices.Contains(c.commands, words[0]): // The pages often leave the binary's name out.
			problems = append(problems, c.checkBinary(words[0], words[1:])...)
		}
	}
	return problems
}

func (c *commandChecker) checkBinary(command string, args []string) (problems []string) {
	if command == "--version" || command == "--help" || upperCaseWord.MatchString(command) {
		return nil
	}
	if !slices.Contains(c.commands, command) {
		return []string{"driftless has no command " + command}
	}
	for i, arg := range args {
		match := flagName.FindStringSubmatch(arg)
		switch {
		case match == nil || match[1] == "--help":
		case !regexp.MustCompile(`(?m)^ +(-\S+( \S+)?, )*` + regexp.QuoteMeta(match[1]) + `[\s,]`).MatchString(c.help(command)):
			problems = append(problems, fmt.Sprintf("driftless %s has no flag %s", command, match[1]))
		case i > 0 && strings.HasSuffix(args[i-1], ".yaml") && (i == 1 || !slices.Contains(flagsForFiles, args[i-2])):
			problems = append(problems, match[1]+" must come before the config")
		}
	}
	return problems
}

var flagsForFiles = []string{"-r", "--resources", "-o", "--observability", "--output"}

func missingPackages(words []string) (problems []string) {
	for _, word := range words {
		if ourPackage.MatchString(word) {
			if _, err := os.Stat(filepath.Join(root, strings.TrimSuffix(word, "..."))); err != nil {
				problems = append(problems, "there is no package "+word)
			}
		}
	}
	return problems
}

func TestTheExampleOfCreatePassesLint(t *testing.T) {
	dir := t.TempDir()
	example := regexp.MustCompile(`driftless create (\S+/\S+)`).FindStringSubmatch(newCommandChecker(t).help("create"))
	config, exit := driftless(t, dir, "create", example[1])
	require.Zero(t, exit, config)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "pipeline.yaml"), []byte(config), 0o600))
	complaints, exit := driftless(t, dir, "lint", "pipeline.yaml")
	require.Zero(t, exit, complaints)
}
