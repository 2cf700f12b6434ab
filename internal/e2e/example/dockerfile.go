package example

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Image is what examples/docker/Dockerfile describes.
type Image struct {
	// Root is a folder with the image's files, and nothing else.
	Root                         string
	User                         string
	Entrypoint, Cmd, Healthcheck []string
}

// BuildImage follows the Dockerfile of a repository without a container engine: this machine stands in
// for the build stage, and the repository for that stage's WORKDIR. An instruction that it cannot follow
// fails the test.
func BuildImage(tb testing.TB, repository string) Image {
	tb.Helper()
	text, err := os.ReadFile(filepath.Join(repository, "examples", "docker", "Dockerfile"))
	require.NoError(tb, err)
	buildStage, finalStage, found := strings.Cut(string(text), "\nFROM scratch\n")
	require.True(tb, found, "the last stage is not FROM scratch")
	workdir := runBuildStage(tb, buildStage, repository)

	image := Image{Root: filepath.Join(tb.TempDir(), "root")}
	for _, step := range instructions(finalStage) {
		switch step.keyword {
		case "COPY":
			paths, fromBuild := strings.CutPrefix(step.arguments, "--from=build ")
			source, target, _ := strings.Cut(paths, " ")
			if relative, inWorkdir := strings.CutPrefix(source, workdir+"/"); inWorkdir || !fromBuild {
				source = filepath.Join(repository, relative)
			}
			CopyFile(tb, source, filepath.Join(image.Root, target))
		case "USER":
			image.User = step.arguments
		case "ENTRYPOINT":
			image.Entrypoint = execForm(tb, step.arguments)
		case "CMD":
			image.Cmd = execForm(tb, step.arguments)
		case "HEALTHCHECK":
			_, command, _ := strings.Cut(step.arguments, "CMD ")
			image.Healthcheck = execForm(tb, command)
		case "EXPOSE":
		default:
			tb.Fatalf("cannot follow %s in the last stage", step)
		}
	}
	return image
}

func runBuildStage(tb testing.TB, stage, repository string) (workdir string) {
	tb.Helper()
	env := os.Environ()
	for _, step := range instructions(stage) {
		switch step.keyword {
		case "FROM":
			require.True(tb, strings.HasSuffix(step.arguments, " AS build"), "cannot follow %s", step)
		case "COPY":
			require.Equal(tb, ". .", step.arguments)
		case "ARG":
			env = append(env, step.arguments)
		case "WORKDIR":
			workdir = step.arguments
		case "RUN":
			command := exec.Command("sh", "-c", step.arguments)
			command.Dir, command.Env = repository, env
			output, err := command.CombinedOutput()
			require.NoError(tb, err, "%s\n%s", step, output)
		default:
			tb.Fatalf("cannot follow %s in the build stage", step)
		}
	}
	return workdir
}

type instruction struct{ keyword, arguments string }

func instructions(stage string) []instruction {
	var steps []instruction
	for line := range strings.Lines(stage) {
		if keyword, arguments, _ := strings.Cut(strings.TrimSpace(line), " "); keyword != "" && keyword[0] != '#' {
			steps = append(steps, instruction{keyword, arguments})
		}
	}
	return steps
}

func execForm(tb testing.TB, list string) (command []string) {
	tb.Helper()
	require.NoError(tb, json.Unmarshal([]byte(list), &command), "%s would need a shell", list)
	return command
}

// CopyFile copies a file with its mode, and makes the folders above it.
func CopyFile(tb testing.TB, source, target string) {
	tb.Helper()
	content, err := os.ReadFile(source)
	require.NoError(tb, err)
	info, err := os.Stat(source)
	require.NoError(tb, err)
	require.NoError(tb, os.MkdirAll(filepath.Dir(target), 0o755))
	require.NoError(tb, os.WriteFile(target, content, info.Mode()))
}
