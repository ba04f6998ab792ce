// Package outfile writes the files that a command leaves behind, whole or not at all.
package outfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
)

const newFileMode = 0o644

// Write replaces a file in one step, so that no reader finds half a report, and Ctrl-C leaves no piece of one.
func Write(name string, content []byte) error {
	target, isStream, err := destination(name)
	if err != nil {
		return err
	} else if isStream {
		return writeStream(name, content)
	}
	return interrupt.RunWithCleanup(context.Background(), func(context.Context) error { return Replace(target, content) })
}

// Try fails where Write would, and leaves nothing behind.
func Try(name string) error {
	target, isStream, err := destination(name)
	if err != nil || isStream {
		return err
	}
	file, err := createBeside(target)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// destination follows links, which renaming would replace. A stream is a device, a pipe, or a descriptor such as
// /dev/stdout, even one that a shell has opened on a file.
func destination(name string) (target string, isStream bool, err error) {
	// A circle of links fails here.
	switch info, err := os.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return "", false, err
	case info.IsDir():
		return "", false, errors.New("it is a folder")
	case !info.Mode().IsRegular():
		return name, true, nil
	}
	for {
		// Not Dir, which would take a ".." back over a link.
		folder, base := filepath.Split(name)
		if folder, err = filepath.EvalSymlinks(folder + "."); err != nil {
			return "", false, err
		}
		name = filepath.Join(folder, base)
		if folder == "/dev/fd" || strings.HasPrefix(folder, "/proc/") {
			return name, true, nil
		}
		link, notLink := os.Readlink(name)
		if notLink != nil {
			return name, false, nil
		}
		name = link
		if !filepath.IsAbs(link) {
			name = folder + string(filepath.Separator) + link
		}
	}
}

// writeStream adds to what a stream has had. Opened anew, a file behind standard output would have a position of its own.
func writeStream(name string, content []byte) error {
	info, _ := os.Stat(name) // Opening it fails too.
	for _, standard := range []*os.File{os.Stdout, os.Stderr} {
		if own, err := standard.Stat(); err == nil && os.SameFile(info, own) {
			_, err := standard.Write(content)
			return err
		}
	}
	stream, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = stream.Write(content)
	return errors.Join(err, stream.Close())
}

// createBeside gives the new file no wider permissions than the one that it is to replace.
func createBeside(name string) (*os.File, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	temporary := filepath.Join(filepath.Dir(name), ".gpudoctor-"+rand.Text())
	old, err := os.Stat(name)
	if err != nil {
		return os.OpenFile(temporary, flags, newFileMode)
	}
	file, err := os.OpenFile(temporary, flags, old.Mode().Perm())
	if err == nil {
		_ = file.Chmod(old.Mode().Perm()) // It undoes the umask, where the file system has modes.
	}
	return file, err
}

// Replace is Write for a plain file, in a process whose signals are handled elsewhere.
func Replace(name string, content []byte) error {
	file, err := createBeside(name)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(content)
	// A network's file system reports a full disk only on closing.
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// IsStream reports whether a name is that of a device, a pipe or a descriptor.
func IsStream(name string) bool {
	_, is, _ := destination(name) // Opening it fails too.
	return is
}

// Same reports whether two names lead to one plain file, which may be yet to be made.
func Same(a, b string) bool {
	if info, err := os.Stat(a); err == nil {
		other, err := os.Stat(b)
		return err == nil && info.Mode().IsRegular() && os.SameFile(info, other)
	}
	a, _, errA := destination(a)
	b, _, errB := destination(b)
	return errA == nil && errB == nil && filepath.Base(a) == filepath.Base(b) && sameFolder(filepath.Dir(a), filepath.Dir(b))
}

func sameFolder(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
