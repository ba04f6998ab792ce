// Package quickjson decodes a few fields of a large JSON value, as encoding/json would and about ten times as fast.
// It exists because that package goes over each byte twice, and most of an event is passed over.
package quickjson

import (
	"errors"
	"fmt"
	"hash/maphash"
	"reflect"
)

// Limits on what is decoded of one value. What is passed over does not count.
const (
	MaxDepth = 4000
	MaxItems = 1_000_000
)

// LimitError is for a value that is past a limit.
type LimitError string

func (e LimitError) Error() string { return string(e) }

var (
	errTooDeep = LimitError(fmt.Sprintf("it is nested deeper than the limit of %d levels", MaxDepth))
	errTooMany = LimitError(fmt.Sprintf("its lists have more than the limit of %d items", MaxItems))
	errInvalid = errors.New("it is not JSON, or a value has the wrong type")
)

// Decoder remembers what it has learnt of types and of their keys. It is for one goroutine, and its zero value is ready.
type Decoder struct {
	codecs map[reflect.Type]*codec
	// latest is that of the latest value, as one type often comes many times in a row.
	latest *codec
	// numbers are unused ones for pointers to point to.
	numbers []int64
	// recent has strings by their hash. Most of a log's come again and again, and are then not allocated.
	recent    [1024]string
	unescaped []byte

	// The rest is about the current value. depth counts the structs around a place, and nesting all brackets.
	data                  []byte
	depth, nesting, items int
	added                 int
	err                   error
}

// Unmarshal is like json.Unmarshal, except that it leaves invalid UTF-8 unchanged, and stops at the first error.
// It knows structs, pointers, slices, maps with string keys, string, int, int64, float64, bool and Raw.
//
// A struct's field can be a map[string]string whose name in JSON ends with "*". It then has all other keys that
// start alike. Package encoding/json has no such thing.
func (d *Decoder) Unmarshal(data []byte, into any) error {
	d.data = data
	d.depth = 0
	d.nesting = 0
	d.items = 0
	d.err = errInvalid
	pointer := reflect.ValueOf(into)
	end := d.value(d.codecAt(pointer), skipSpace(data, 0), pointer.UnsafePointer())
	d.data = nil
	if skipSpace(data, end) != len(data) {
		return d.err
	}
	return nil
}

// Overwrite is Unmarshal into a value that has been used before. Nothing is left of what that had but the room in its
// lists, so a list that is missing may be empty and not nil. It returns how many bytes it has added to that room.
func (d *Decoder) Overwrite(data []byte, into any) (added int, err error) {
	pointer := reflect.ValueOf(into)
	d.codecAt(pointer).empty(pointer.UnsafePointer())
	d.added = 0
	err = d.Unmarshal(data, into)
	return d.added, err
}

func (d *Decoder) codecAt(pointer reflect.Value) *codec {
	if of := pointer.Type().Elem(); d.latest == nil || d.latest.of != of {
		d.latest = d.codecOf(of)
	}
	return d.latest
}

// Valid is like json.Valid.
func Valid(data []byte) bool {
	return skipSpace(data, skipValue(data, skipSpace(data, 0), 0)) == len(data)
}

var seed = maphash.MakeSeed()

// intern returns the text as a string that shares no memory with it.
func (d *Decoder) intern(text []byte) string {
	const longest = 8 << 10
	if len(text) == 0 || len(text) > longest {
		return string(text)
	}
	slot := &d.recent[maphash.Bytes(seed, text)%uint64(len(d.recent))]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}

// text reads the string that starts at i. What it returns is valid until the next call.
func (d *Decoder) text(i int) (text []byte, end int) {
	end, escaped := skipString(d.data, i)
	if end == failed {
		return nil, failed
	}
	text = d.data[i+1 : end-1]
	if escaped {
		d.unescaped = appendUnescaped(d.unescaped[:0], text)
		text = d.unescaped
	}
	return text, end
}

// countItem reports whether there is room for one more.
func (d *Decoder) countItem() bool {
	d.items++
	if d.items > MaxItems {
		d.err = errTooMany
	}
	return d.items <= MaxItems
}
