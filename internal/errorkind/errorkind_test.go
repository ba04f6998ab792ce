package errorkind_test

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/errorkind"
)

func TestAMarkedErrorIsBothAndKeepsItsMessage(t *testing.T) {
	cause := errors.New("there is no such job")
	err := errorkind.Mark(cause, fs.ErrNotExist)
	if err.Error() != cause.Error() || !errors.Is(err, cause) || !errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		t.Errorf("got %#v, want the message of its cause, and no other kind than that and fs.ErrNotExist", err)
	}
}
