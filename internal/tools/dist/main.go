// Dist builds the release archives and their checksums. `make dist` runs it from the
// root of the repository.
//
// The same sources, version and Go release give the same bytes on any machine.
package main

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

const host = runtime.GOOS + "/" + runtime.GOARCH

var (
	//go:embed countersign.service
	unit []byte

	validPlatform = regexp.MustCompile(`^(linux|darwin)/[a-z0-9]+$`)
	validVersion  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)
)

type release struct {
	version  string
	trimpath bool
	work     string // holds the binaries
}

func main() {
	var r release
	out := flag.String("out", "dist", "the `DIR` for the archives")
	flag.StringVar(&r.version, "version", "dev", "the release's name")
	flag.BoolVar(&r.trimpath, "trimpath", true, "leave out this machine's paths; a release must, though it recompiles everything")
	flag.Parse()
	if err := r.write(*out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r *release) write(out string, platforms []string) (err error) {
	if err := r.check(platforms); err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp("", "countersign-dist-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.work)) }()
	common, err := r.commonFiles()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		name := "countersign_" + r.version + "_" + strings.ReplaceAll(platform, "/", "_")
		files, err := r.platformFiles(platform)
		if err != nil {
			return err
		}
		packed, err := archive(name, append(files, common...))
		if err != nil {
			return err
		}
		path := filepath.Join(out, name+".tar.gz")
		if err := os.WriteFile(path, packed, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(packed), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

func (r *release) check(platforms []string) error {
	if !validVersion.MatchString(r.version) {
		return fmt.Errorf("the version %q goes into file names, so keep to letters, digits and ._+-", r.version)
	}
	if len(platforms) == 0 {
		return errors.New("name at least one platform, such as linux/amd64")
	}
	for _, platform := range platforms {
		if !validPlatform.MatchString(platform) {
			return fmt.Errorf("%q is not a platform such as linux/amd64 or darwin/arm64", platform)
		}
	}
	return nil
}

// build returns the path of platform's binary, which it builds once.
func (r *release) build(platform string) (string, error) {
	system, arch, _ := strings.Cut(platform, "/")
	path := filepath.Join(r.work, system+"_"+arch)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	cmd := exec.Command("go", "build", fmt.Sprint("-trimpath=", r.trimpath), "-buildvcs=false", "-o", path,
		"-ldflags=-s -w -X github.com/countersign-dev/countersign/internal/version.release="+r.version, "./cmd/countersign")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch, "GOAMD64=v1", "GOARM64=v8.0")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("build for %s: %w", platform, err)
	}
	return path, nil
}
