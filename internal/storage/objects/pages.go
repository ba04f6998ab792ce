package objects

import (
	"iter"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
)

// MaxPages ends a listing whose pages are empty, and so never add up to store.MaxListed.
const MaxPages = 100_000

// Pages yields the entries of each page. Its tokens are as for httpclient.EachPage.
func Pages(fetch func(token string) (entries []store.Entry, next string, err error)) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		err := httpclient.EachPage(MaxPages, func(token string) (string, error) {
			entries, next, err := fetch(token)
			if err != nil {
				return "", err
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return "", nil
				}
			}
			return next, nil
		})
		if err != nil {
			yield(store.Entry{}, err)
		}
	}
}
