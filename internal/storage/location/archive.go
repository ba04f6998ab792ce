package location

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	zipMagic = "PK\x03\x04"
	// A running driver serves an archive with no entry as its event log.
	emptyZipMagic = "PK\x05\x06"
	gzipMagic     = "\x1f\x8b"
	tarMagic      = "ustar"
	tarMagicAt    = 257
)

type packing int

const (
	unpacked packing = iota
	asZip
	asTar
	asGzippedTar
)

var archiveName = lazy.Regexp(`(?i)\.(?:zip|tar|tgz|tar\.gz)$`)

// IsNamedLikeArchive is for a file among many, which is not worth opening to see.
func IsNamedLikeArchive(name string) bool { return archiveName().MatchString(name) }

// IsTar reports whether decompressed content starts like a tar archive.
func IsTar(head []byte) bool {
	return bytes.HasPrefix(head[min(len(head), tarMagicAt):], []byte(tarMagic))
}

// sniff tells an archive by its start, and returns a reader of all of it. An error comes again with the next read.
func sniff(in io.Reader) (packing, io.Reader) {
	var taken bytes.Buffer
	start := func(size int64, r io.Reader) []byte {
		head, _ := io.ReadAll(io.LimitReader(r, size))
		return head
	}
	const headSize = tarMagicAt + int64(len(tarMagic))
	tee := io.TeeReader(in, &taken)
	whole := io.MultiReader(&taken, in)
	switch head := start(headSize, tee); {
	case bytes.HasPrefix(head, []byte(zipMagic)), bytes.HasPrefix(head, []byte(emptyZipMagic)):
		return asZip, whole
	case IsTar(head):
		return asTar, whole
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		text, err := gzip.NewReader(io.MultiReader(bytes.NewReader(head), tee))
		if err == nil && IsTar(start(headSize, text)) {
			return asGzippedTar, whole
		}
	}
	return unpacked, whole
}

// Unpack lists the files of an archive that lies in a folder or in another archive.
func (o *Opener) Unpack(file File) ([]File, error) {
	in, err := file.Open()
	if err != nil {
		return nil, err
	}
	return o.unpack(file, in)
}

// unpack lists the files in one that has been opened, or that file itself if it is no archive. It sees to closing it.
func (o *Opener) unpack(file File, in io.ReadCloser) ([]File, error) {
	kind, whole := sniff(in)
	if kind == unpacked {
		return []File{file}, in.Close()
	}
	o.cleanups = append(o.cleanups, in.Close)
	if onDisk, ok := in.(*os.File); ok && kind == asZip {
		return listZip(file.Name, onDisk, file.Size)
	}
	return o.spool(file.Name, kind, whole)
}

// spool copies an archive to the disk, as a zip archive, and lists that. A zip's index is at its end, a tar has none,
// and the parts of a log come in no fixed order.
func (o *Opener) spool(name string, kind packing, in io.Reader) ([]File, error) {
	file, err := os.CreateTemp("", "gpudoctor-*.zip")
	if err != nil {
		return nil, err
	}
	// Where an open file can be unlinked, not even a kill leaves the copy behind.
	o.cleanups = append(o.cleanups, file.Close)
	if os.Remove(file.Name()) != nil {
		o.cleanups = append(o.cleanups, func() error { return os.Remove(file.Name()) })
	}
	out := &spoolWriter{file: file, total: &o.spooled}
	if kind == asZip {
		_, err = io.Copy(out, in)
	} else {
		err = repackTar(out, in, kind)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == file.Name() {
		return nil, fmt.Errorf("the archive cannot be copied to %s (TMPDIR names another folder): %w", os.TempDir(), failure.Err)
	}
	switch {
	case err == nil:
		return listZip(name, file, out.size)
	case kind == asZip, errors.Is(err, errSpoolTooLarge), errors.Is(err, errTooMany):
		return nil, err
	}
	return nil, fmt.Errorf("the tar archive is cut off or damaged: %w", err)
}

// repackTar writes the plain files of a tar archive as a zip archive, without compression.
func repackTar(out io.Writer, in io.Reader, kind packing) (err error) {
	if kind == asGzippedTar {
		if in, err = gzip.NewReader(in); err != nil {
			return err
		}
	}
	from := tar.NewReader(in)
	to := zip.NewWriter(out)
	for range MaxFiles + 1 {
		header, err := from.Next()
		if errors.Is(err, io.EOF) {
			// gzip's checksum comes last. BSD tar pads what it writes to a pipe with zeros, which are no header.
			if _, err := io.CopyN(io.Discard, in, maxTarPadding); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, gzip.ErrHeader) {
				return err
			}
			return to.Close()
		} else if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeGNUSparse {
			continue
		}
		content, err := to.CreateHeader(&zip.FileHeader{Name: header.Name, Modified: header.ModTime})
		if err != nil {
			return err
		}
		if _, err := io.Copy(content, from); err != nil { //nolint:gosec // The spool has a limit.
			return err
		}
	}
	return errTooMany
}

func listZip(name string, r io.ReaderAt, size int64) ([]File, error) {
	index := &indexReader{ReaderAt: r}
	z, err := zip.NewReader(index, size)
	index.ended = true
	switch {
	case errors.Is(err, errIndexTooLarge):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("the zip archive is cut off or damaged: %w", err)
	case len(z.File) > MaxFiles:
		return nil, errTooMany
	}
	// Windows PowerShell's Compress-Archive parts folders with backslashes.
	for _, file := range z.File {
		file.Name = strings.ReplaceAll(file.Name, `\`, "/")
	}
	if slices.ContainsFunc(z.File, func(f *zip.File) bool { return strings.Count(f.Name, "/") > maxDepth }) {
		return nil, errTooDeep
	}
	return Folder(z, name)
}

// Arriving yields the files of a zip archive by name as they arrive, without waiting for the index at its end. It
// knows only archives as Java streams them, and stops at anything else.
func Arriving(archive io.Reader) iter.Seq2[string, io.Reader] {
	const descriptorSize = 16
	return func(yield func(string, io.Reader) bool) {
		in := bufio.NewReader(archive)
		for {
			var header struct {
				Magic                [4]byte
				_, _, Method         uint16
				_                    [16]byte
				NameSize, ExtrasSize uint16
			}
			if binary.Read(in, binary.LittleEndian, &header) != nil || string(header.Magic[:]) != zipMagic || header.Method != zip.Deflate {
				return
			}
			name := make([]byte, int(header.NameSize)+int(header.ExtrasSize))
			content := flate.NewReader(in)
			if _, err := io.ReadFull(in, name); err != nil || !yield(string(name[:header.NameSize]), content) {
				return
			}
			// After any error here there is no header next.
			_, _ = io.Copy(io.Discard, content)
			_, _ = in.Discard(descriptorSize)
		}
	}
}
