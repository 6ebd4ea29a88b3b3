// Command packaging builds pullet's static binaries and its .deb and .rpm packages.
//
//	go run ./packaging [-version 1.2.3] [-arch amd64,arm64] [-out dist]
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// nfpm is run as a program, which keeps its many dependencies out of go.mod.
const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.45.2"

func main() {
	version := flag.String("version", "", "the version (default: the newest tag, or 0.0.0)")
	arches := flag.String("arch", "amd64,arm64", "the architectures")
	out := flag.String("out", "dist", "the folder to fill")
	flag.Parse()
	log.SetFlags(0)
	tag, _ := exec.Command("git", "describe", "--tags").Output()
	*version = strings.TrimPrefix(cmp.Or(*version, strings.TrimSpace(string(tag)), "0.0.0"), "v")
	if err := release(*version, strings.Split(*arches, ","), *out); err != nil {
		log.Fatal(err)
	}
}

func release(version string, arches []string, out string) error {
	stage, err := os.MkdirTemp("", "pullet-stage-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	if err := errors.Join(os.MkdirAll(out, 0o755), writeManual(stage), run([]string{"GOBIN=" + stage}, "go", "install", nfpm)); err != nil {
		return err
	}
	for _, arch := range arches {
		binary := filepath.Join(out, "pullet-linux-"+arch)
		err := run([]string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + arch}, "go", "build", "-trimpath", "-o", binary,
			"-ldflags", "-s -w -X example.com/pullet/internal/app/cli.release="+version, "./cmd/pullet")
		for _, format := range []string{"deb", "rpm"} {
			if err == nil {
				err = run([]string{"ARCH=" + arch, "VERSION=" + version, "BINARY=" + binary, "STAGE=" + stage},
					filepath.Join(stage, "nfpm"), "package", "--config", "packaging/nfpm.yaml", "--packager", format, "--target", out)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func run(env []string, argv ...string) error {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s %s: %w", filepath.Base(argv[0]), argv[1], err)
	}
	return nil
}
