package httpclient

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
)

// maxResumes ends a download from a server that drops every connection after a few bytes.
const maxResumes = 100

// ErrChanged is for a download that was cut, and whose rest would not fit what has been read.
var ErrChanged = errors.New("it dropped the connection, and the file had changed when it was asked for again")

// A Reopen requests a download again, from the offset after. If the server sends the file from its start instead, whole
// is true.
type Reopen func(after int64) (body io.ReadCloser, whole bool, err error)

// Resume returns a body that reconnects and continues when its connection is dropped.
func Resume(ctx context.Context, body io.ReadCloser, reopen Reopen) io.ReadCloser {
	return &resumingBody{ctx: ctx, body: body, reopen: reopen, checksum: crc32.NewIEEE()}
}

type resumingBody struct {
	ctx    context.Context
	body   io.ReadCloser
	reopen Reopen
	// read and checksum are of the bytes that have been handed out.
	read     int64
	checksum hash.Hash32
	// stalledResumes counts the resumes since the last new byte.
	resumes, stalledResumes int
	err                     error
}

func (r *resumingBody) Read(p []byte) (int, error) {
	for r.err == nil {
		n, err := r.body.Read(p)
		if n > 0 {
			r.read += int64(n)
			_, _ = r.checksum.Write(p[:n])
			r.stalledResumes = 0
		}
		if errors.Is(err, io.EOF) || !isDropped(err) {
			return n, err
		}
		r.err = r.resume()
		if n > 0 {
			return n, nil
		}
	}
	return 0, r.err
}

// resume reconnects. It wraps no error except ErrChanged: a caller that saw io.ErrUnexpectedEOF or fs.ErrNotExist would
// conclude that the log itself is cut off or missing.
func (r *resumingBody) resume() error {
	for r.stalledResumes < retries && r.resumes < maxResumes {
		if err := sleep(r.ctx, backoff(r.stalledResumes)); err != nil {
			return err
		}
		r.stalledResumes++
		r.resumes++
		switch err := r.reconnect(); {
		case err == nil, errors.Is(err, ErrChanged):
			return err
		case !isDropped(err):
			return fmt.Errorf("it dropped the connection after %d bytes, and then: %s", r.read, err.Error())
		}
	}
	return fmt.Errorf("it dropped the connection again and again, last after %d bytes", r.read)
}

func (r *resumingBody) reconnect() error {
	_ = r.body.Close()
	body, whole, err := r.reopen(r.read)
	if err != nil {
		return err
	}
	r.body = body
	if !whole {
		return nil
	}
	again := crc32.NewIEEE()
	_, err = io.CopyN(again, body, r.read)
	if errors.Is(err, io.EOF) || err == nil && again.Sum32() != r.checksum.Sum32() {
		return ErrChanged
	}
	return err
}

func (r *resumingBody) Close() error { return r.body.Close() }

// Download is Open for a file, whose body is resumed if it is cut.
func (c *Client) Download(ctx context.Context, address string) (*http.Response, error) {
	first, err := c.Open(ctx, address)
	if err != nil {
		return nil, err
	}
	version := versionOf(first)
	first.Body = Resume(ctx, first.Body, func(after int64) (io.ReadCloser, bool, error) {
		header := map[string]string{}
		if version != "" {
			header["Range"] = fmt.Sprintf("bytes=%d-", after)
			header["If-Range"] = version
		}
		next, err := c.Send(ctx, http.MethodGet, address, header)
		if err != nil {
			return nil, false, err
		}
		if next.StatusCode != http.StatusPartialContent {
			return next.Body, true, nil
		}
		// Not every store heeds If-Range.
		if versionOf(next) != version || !StartsAt(next.Header, after) {
			_ = next.Body.Close()
			return nil, false, ErrChanged
		}
		return next.Body, false, nil
	})
	return first, nil
}

// versionOf returns a validator that is equal for two replies with the same bytes, or "" if the reply has none.
func versionOf(reply *http.Response) string {
	switch tag := reply.Header.Get("Etag"); {
	// A range would count the compressed bytes.
	case reply.Uncompressed, strings.HasPrefix(tag, "W/"):
		return ""
	case tag != "":
		return tag
	}
	return reply.Header.Get("Last-Modified")
}

// StartsAt reports whether a reply has a file's part from an offset on.
func StartsAt(header http.Header, offset int64) bool {
	return strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset))
}
