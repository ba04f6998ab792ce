package cluster

import (
	"sync"
	"sync/atomic"

	"github.com/gpudoctor/gpudoctor/internal/storage/cache"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

// Scan is what the jobs of one scan share. It is nil outside of a scan, and nothing is then remembered.
type Scan struct {
	// Cache may be nil.
	Cache   *cache.Cache
	answers sync.Map
}

// Once gives all jobs of a scan one answer to a question, which they must not change.
func Once[T any](scan *Scan, question string, ask func() (T, error)) (T, error) {
	if scan == nil {
		return ask()
	}
	once, _ := scan.answers.LoadOrStore(question, sync.OnceValues(ask))
	return once.(func() (T, error))()
}

// Learn reads something from a file, unless an earlier scan has while the file was the same. That must be no secret.
func Learn[T any](scan *Scan, what string, file location.File, read func(location.File) (T, error)) (learned T, err error) {
	fingerprint := file.Fingerprint()
	if scan == nil || fingerprint == "" {
		return read(file)
	}
	key := what + "\n" + fingerprint
	if scan.Cache.Get(key, &learned) {
		return learned, nil
	}
	var failed atomic.Bool
	if learned, err = read(file.Watched(&failed)); err == nil && !failed.Load() {
		scan.Cache.Put(key, learned)
	}
	return learned, err
}
