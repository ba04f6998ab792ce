// Package cache keeps values on the disk, a file for each key. Any file may be lost or damaged, and several processes
// may use one folder at once: a value either comes back as it was put, or not at all.
package cache

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const (
	// folderName is that of the folder which the cache makes for itself, so that it closes and prunes nobody else's.
	folderName = "gpudoctor-scan"
	// keepFor is how long a value stays unused before it is pruned. A use is noted once in touchEvery.
	keepFor    = 30 * 24 * time.Hour
	touchEvery = 24 * time.Hour
	// maxSize is far above that of any value but a huge archive's.
	maxSize = 1 << 30
)

// ownFile matches a value's file, and one that a killed process was writing.
var ownFile = lazy.Regexp(`(?:^|/)` + folderName + `/(?:[0-9a-f]{64}|\.new-\d+)$`)

// IsOwnFile reports whether a path with forward slashes is that of a file in some cache.
func IsOwnFile(path string) bool {
	return strings.Contains(path, folderName) && ownFile().MatchString(path)
}

// Cache is a folder of values. A nil Cache keeps nothing, and neither does any under the key "".
type Cache struct {
	folder, build string
	decoder       cbor.DecMode
	failure       atomic.Pointer[error]
	// used has the files that were read, and so need no pruning.
	used sync.Map
}

// Open makes the cache's folder in parent, for its owner alone. It finds only the values of the same build.
func Open(parent, build string) (*Cache, error) {
	const ownerOnly = 0o700
	folder := filepath.Join(parent, folderName)
	if err := os.MkdirAll(folder, ownerOnly); err != nil {
		return nil, err
	}
	// It fails on another user's folder, whose values could be anything.
	if err := os.Chmod(folder, ownerOnly); err != nil {
		return nil, err
	}
	decoder, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	return &Cache{folder: folder, build: build, decoder: decoder}, err
}

func (c *Cache) fileOf(key string) string {
	name := sha256.Sum256([]byte(c.build + "\x00" + key))
	return filepath.Join(c.folder, hex.EncodeToString(name[:]))
}

// checksum covers the file's name too, so that one value cannot stand in for another.
func checksum(file string, content []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(filepath.Base(file)))
	hash.Write(content)
	return []byte(hex.EncodeToString(hash.Sum(nil)))
}

// Get decodes the key's value, and reports whether there was one.
func (c *Cache) Get(key string, value any) bool {
	if c == nil || key == "" {
		return false
	}
	file := c.fileOf(key)
	// Opening a pipe would block.
	in, err := os.OpenFile(file, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return false
	}
	stored := make([]byte, info.Size())
	_, err = io.ReadFull(in, stored)
	sum, content, _ := bytes.Cut(stored, []byte("\n"))
	if err != nil || !bytes.Equal(sum, checksum(file, content)) {
		return false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > touchEvery {
		_ = os.Chtimes(file, now, now) // At worst it is pruned early.
	}
	c.used.Store(file, true)
	return c.decoder.Unmarshal(content, value) == nil
}

// Put keeps a value by its JSON tags, in CBOR, which is several times as quick to read. Close reports a failure.
func (c *Cache) Put(key string, value any) {
	if c == nil || key == "" {
		return
	}
	if err := c.write(c.fileOf(key), value); err != nil {
		c.failure.CompareAndSwap(nil, &err)
	}
}

func (c *Cache) write(file string, value any) error {
	content, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	temporary, err := os.CreateTemp(c.folder, ".new-*")
	if err != nil {
		return err
	}
	_, err = temporary.Write(bytes.Join([][]byte{checksum(file, content), content}, []byte("\n")))
	if err = errors.Join(err, temporary.Close()); err == nil {
		err = os.Rename(temporary.Name(), file)
	}
	if err != nil {
		_ = os.Remove(temporary.Name())
	}
	return err
}

// Close prunes the values that have long been unused. It returns the first error of a Put.
func (c *Cache) Close() error {
	if c == nil {
		return nil
	}
	// Another process may be pruning too.
	entries, _ := os.ReadDir(c.folder)
	for _, entry := range entries {
		file := filepath.Join(c.folder, entry.Name())
		if _, isUsed := c.used.Load(file); isUsed {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepFor && IsOwnFile(filepath.ToSlash(file)) {
			_ = os.Remove(file)
		}
	}
	if err := c.failure.Load(); err != nil {
		return *err
	}
	return nil
}
