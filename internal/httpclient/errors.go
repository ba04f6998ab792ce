package httpclient

import (
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"syscall"

	"github.com/go-resty/resty/v2"
)

// StatusError is a reply that is no success. A 404 is fs.ErrNotExist.
type StatusError struct {
	Code int
	// Body is for telling causes apart, and is not fit to be shown.
	Body string
	// Header is nil but after Open and Send.
	Header http.Header
}

func statusError(code int, body []byte) error {
	if code == http.StatusOK {
		return nil
	}
	return &StatusError{Code: code, Body: string(body)}
}

func (e *StatusError) Error() string {
	if e.Is(fs.ErrPermission) {
		return fmt.Sprintf("it refused access (%d); `gpudoctor help credentials` says how to sign in", e.Code)
	}
	return fmt.Sprintf("it answered %d %s", e.Code, http.StatusText(e.Code))
}

// Is implements errors.Is.
func (e *StatusError) Is(target error) bool {
	return target == fs.ErrNotExist && e.Code == http.StatusNotFound ||
		target == fs.ErrPermission && (e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden)
}

// Describe rewords a request's error. The result says "it", because the caller's message names the server.
func Describe(err error) error {
	switch {
	case errors.Is(err, resty.ErrResponseBodyTooLarge):
		return fmt.Errorf("its reply is larger than the limit of %d MiB", maxReply>>20)
	case isDropped(err):
		return errors.New("it dropped the connection")
	case errors.Is(err, syscall.ECONNREFUSED):
		return errors.New("nothing listens there (connection refused)")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return errors.New("its certificate is from an unknown authority; give that one's with --ca-file")
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err
	}
	return err
}
