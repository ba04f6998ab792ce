package quickjson

import (
	"reflect"
	"strconv"
	"unsafe"
)

// A codec decodes into one type. Values are written through their addresses, which spares most of reflection's cost.
type codec struct {
	of   reflect.Type
	kind reflect.Kind
	size uintptr
	// element is that of a pointer, a slice or a map.
	element *codec
	// lastLength is that of the latest list, and the best guess at that of the next.
	lastLength int
	// spare is a variable of such a type, which is nil between uses.
	spare  reflect.Value
	object *object
}

// rawKind stands for Raw, since no other string of bytes is decoded.
const rawKind = reflect.Uint8

func (d *Decoder) codecOf(t reflect.Type) *codec {
	if known := d.codecs[t]; known != nil {
		return known
	}
	if d.codecs == nil {
		d.codecs = map[reflect.Type]*codec{}
	}
	c := &codec{of: t, kind: t.Kind(), size: t.Size()}
	d.codecs[t] = c
	switch {
	case t == reflect.TypeFor[Raw]():
		c.kind = rawKind
	case c.kind == reflect.Pointer, c.kind == reflect.Slice, c.kind == reflect.Map && t.Key() == reflect.TypeFor[string]():
		c.element = d.codecOf(t.Elem())
		c.spare = reflect.New(t).Elem()
	case c.kind == reflect.Struct:
		c.object = d.objectOf(t)
	case c.kind != reflect.String && c.kind != reflect.Int && c.kind != reflect.Int64 && c.kind != reflect.Float64 && c.kind != reflect.Bool:
		panic("quickjson cannot decode into " + t.String())
	}
	return c
}

// value decodes the value that starts at i.
func (d *Decoder) value(c *codec, i int, into unsafe.Pointer) int {
	if at(d.data, i) == 'n' && c.kind != rawKind {
		if c.element != nil {
			reflect.NewAt(c.of, into).Elem().SetZero()
		}
		return skipWord(d.data, i, "null")
	}
	switch c.kind { //nolint:exhaustive // codecOf admits no others.
	case reflect.String:
		text, end := d.text(i)
		*(*string)(into) = d.intern(text)
		return end
	case reflect.Int:
		n, end := integer(d.data, i, strconv.IntSize)
		*(*int)(into) = int(n)
		return end
	case reflect.Int64:
		n, end := integer(d.data, i, 64)
		*(*int64)(into) = n
		return end
	case reflect.Float64:
		n, end := float(d.data, i)
		*(*float64)(into) = n
		return end
	case reflect.Bool:
		isTrue := at(d.data, i) == 't'
		*(*bool)(into) = isTrue
		return skipWord(d.data, i, strconv.FormatBool(isTrue))
	case reflect.Pointer:
		pointer := (*unsafe.Pointer)(into)
		if *pointer == nil {
			*pointer = d.allocate(c.element)
		}
		return d.value(c.element, i, *pointer)
	case reflect.Slice:
		return d.list(c, i, into)
	case reflect.Map:
		return d.entries(c, i, into)
	case reflect.Struct:
		return d.members(c.object, i, into)
	}
	end := skipValue(d.data, i, d.nesting)
	if end != failed {
		*(*Raw)(into) = d.data[i:end:end]
	}
	return end
}

// allocate makes a zero value. Integers are made several at a time, which is far cheaper.
func (d *Decoder) allocate(c *codec) unsafe.Pointer {
	const atOnce = 32
	if c.kind != reflect.Int && c.kind != reflect.Int64 {
		return reflect.New(c.of).UnsafePointer()
	}
	if len(d.numbers) == 0 {
		d.numbers = make([]int64, atOnce)
	}
	number := &d.numbers[0]
	d.numbers = d.numbers[1:]
	return unsafe.Pointer(number)
}

// integer stops at a fraction or an exponent, which its caller then takes for an error.
func integer(data []byte, i, size int) (n int64, end int) {
	for end = i; at(data, end)-'0' <= 9; end++ {
		n = 10*n + int64(data[end]-'0')
	}
	// A digit takes under four bits.
	if digits := end - i; digits == 1 || digits > 1 && digits < size/4 && data[i] != '0' {
		return n, end
	}
	end = skipNumber(data, i)
	if end == failed {
		return 0, failed
	}
	n, err := strconv.ParseInt(string(data[i:end]), 10, size)
	if err != nil {
		return 0, failed
	}
	return n, end
}

func float(data []byte, i int) (n float64, end int) {
	end = skipNumber(data, i)
	if end == failed {
		return 0, failed
	}
	n, err := strconv.ParseFloat(string(data[i:end]), 64)
	if err != nil {
		return 0, failed
	}
	return n, end
}

// sliceHeader is how Go lays out a slice of any type.
type sliceHeader struct {
	items            unsafe.Pointer
	length, capacity int
}

// noItems is what an empty slice points to, as it is not nil.
var noItems struct{}

func (d *Decoder) list(c *codec, i int, into unsafe.Pointer) int {
	const longestGuess = 16
	if at(d.data, i) != '[' {
		return failed
	}
	slice := (*sliceHeader)(into)
	slice.length = 0
	if slice.items == nil {
		slice.items = unsafe.Pointer(&noItems)
	}
	used := slice.capacity
	i, more := firstItem(d.data, i, ']')
	if !more {
		return i
	}
	d.nesting++
	for more {
		if !d.countItem() {
			return failed
		}
		if slice.length == slice.capacity {
			c.grow(slice)
			d.added += (slice.capacity - slice.length) * int(c.element.size) //nolint:gosec // A type's size is small.
		}
		item := unsafe.Add(slice.items, slice.length*int(c.element.size)) //nolint:gosec // A type's size is small.
		if slice.length < used {
			c.element.empty(item)
		}
		slice.length++
		i, more = nextItem(d.data, d.value(c.element, i, item), ']')
	}
	d.nesting--
	c.lastLength = min(slice.length, longestGuess)
	return i
}

// empty makes a value like its zero, but leaves its lists their room.
func (c *codec) empty(value unsafe.Pointer) {
	switch c.kind { //nolint:exhaustive // codecOf admits no others.
	case reflect.String:
		*(*string)(value) = ""
	case reflect.Int:
		*(*int)(value) = 0
	case reflect.Int64, reflect.Float64:
		*(*int64)(value) = 0
	case reflect.Bool:
		*(*bool)(value) = false
	case reflect.Pointer, reflect.Map:
		*(*unsafe.Pointer)(value) = nil
	case reflect.Slice:
		(*sliceHeader)(value).length = 0
	case reflect.Struct:
		for i := range c.object.fields {
			f := &c.object.fields[i]
			field := unsafe.Add(value, f.offset)
			// Most fields are strings that an event lacks.
			if f.codec.kind != reflect.String || *(*string)(field) != "" {
				f.codec.empty(field)
			}
		}
	case rawKind:
		*(*Raw)(value) = nil
	}
}

// grow goes by way of a spare slice, since reflect.NewAt has to look for the type of a pointer each time.
func (c *codec) grow(slice *sliceHeader) {
	spare := (*sliceHeader)(unsafe.Pointer(c.spare.UnsafeAddr()))
	*spare = *slice
	c.spare.Grow(max(c.lastLength, 1))
	*slice = *spare
	*spare = sliceHeader{}
}

// entries decodes an object into a map.
func (d *Decoder) entries(c *codec, i int, into unsafe.Pointer) int {
	if at(d.data, i) != '{' {
		return failed
	}
	entries := reflect.NewAt(c.of, into).Elem()
	if entries.IsNil() {
		entries.Set(reflect.MakeMap(c.of))
	}
	value := reflect.New(c.element.of)
	d.nesting++
	i, more := firstItem(d.data, i, '}')
	for more {
		text, end := d.text(i)
		key := d.intern(text)
		value.Elem().SetZero()
		end = d.value(c.element, skipSpace(d.data, skipColon(d.data, end)), value.UnsafePointer())
		entries.SetMapIndex(reflect.ValueOf(key), value.Elem())
		i, more = nextItem(d.data, end, '}')
	}
	d.nesting--
	return i
}
