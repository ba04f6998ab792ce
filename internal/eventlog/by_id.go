package eventlog

// A byID is a map from Spark's ids. Those count up and a log is about the latest few, so neighbours share a page, and
// most lookups touch no memory that has gone cold. Its zero value is ready.
type byID[T any] struct {
	pages map[uint]*idPage[T]
	// latest is nil, or the page with the number latestNumber.
	latest       *idPage[T]
	latestNumber uint
}

const idsInPage = 16

type idPage[T any] [idsInPage]*T

func placeOf(id int) (page, place uint) {
	return uint(id) / idsInPage, uint(id) % idsInPage //nolint:gosec // A negative id has a place too.
}

func (m *byID[T]) page(number uint) *idPage[T] {
	if m.latest == nil || m.latestNumber != number {
		m.latest = m.pages[number]
		m.latestNumber = number
	}
	return m.latest
}

// get is nil for an unknown id.
func (m *byID[T]) get(id int) *T {
	number, place := placeOf(id)
	if page := m.page(number); page != nil {
		return page[place]
	}
	return nil
}

func (m *byID[T]) set(id int, value *T) {
	number, place := placeOf(id)
	if m.pages == nil {
		m.pages = map[uint]*idPage[T]{}
	}
	if m.page(number) == nil {
		m.pages[number] = new(idPage[T])
	}
	m.page(number)[place] = value
}

// forget leaves an id that has come to stand for another value.
func (m *byID[T]) forget(id int, value *T) {
	number, place := placeOf(id)
	page := m.page(number)
	if page == nil || page[place] != value {
		return
	}
	page[place] = nil
	if *page == (idPage[T]{}) {
		delete(m.pages, number)
		m.latest = nil
	}
}
