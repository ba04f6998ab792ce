package sparkui

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
)

// IsWorkerLog reports whether an address is a standalone worker's page of a log.
func IsWorkerLog(page string) bool { return strings.Contains(page, "/logPage") }

// WorkerLog returns the first bytes of the log on a worker's page. The start is where an executor fails to start.
// A negative size asks for the last bytes.
func WorkerLog(ctx context.Context, client *httpclient.Client, page string, size int) (string, error) {
	part := fmt.Sprintf("&offset=0&byteLength=%d", size)
	if size < 0 {
		part = fmt.Sprintf("&byteLength=%d", -size)
	}
	text, _, err := client.Page(ctx, strings.Replace(page, "/logPage", "/log", 1)+part)
	if err != nil {
		return "", err
	}
	// After one line of header, an error comes with status 200 too.
	if _, text, _ = strings.Cut(text, "\n"); strings.HasPrefix(text, "Error: invalid log directory") || strings.HasPrefix(text, "Error getting logs") {
		return "", errors.New("the worker no longer has the log")
	}
	return text, nil
}
