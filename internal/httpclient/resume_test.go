package httpclient_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestACutDownloadIsResumed(t *testing.T) {
	const text = "0123456789abcdefghijklmnopqrstuvwxyz"
	tagged := func(w http.ResponseWriter, r *http.Request, tag, content string) {
		w.Header().Set("Etag", `"`+tag+`"`)
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
	for _, test := range []struct {
		name  string
		serve func(w http.ResponseWriter, r *http.Request, attempt int)
		want  string
	}{
		{"by ranges, as often as it gets on", func(w http.ResponseWriter, r *http.Request, _ int) { tagged(lt.CutAfter(w, 8), r, "a", text) }, text + " <nil>"},
		{"from the start", func(w http.ResponseWriter, _ *http.Request, attempt int) {
			fmt.Fprint(lt.CutAfter(w, 20*attempt), text)
		}, text + " <nil>"},
		{"it gets no further", func(w http.ResponseWriter, _ *http.Request, _ int) { fmt.Fprint(lt.CutAfter(w, 4), text) }, "0123 it dropped the connection again and again"},
		{"other bytes", func(w http.ResponseWriter, _ *http.Request, attempt int) {
			fmt.Fprint(lt.CutAfter(w, 4*attempt), attempt, text)
		}, "1012 " + httpclient.ErrChanged.Error()},
		{"a store that ignores If-Range", func(w http.ResponseWriter, r *http.Request, attempt int) {
			r.Header.Del("If-Range")
			tagged(lt.CutAfter(w, 4), r, fmt.Sprint(attempt), text)
		}, "0123 " + httpclient.ErrChanged.Error()},
		{"it is gone", func(w http.ResponseWriter, r *http.Request, attempt int) {
			if attempt > 1 {
				http.NotFound(w, r)
				return
			}
			fmt.Fprint(lt.CutAfter(w, 4), text)
		}, "0123 it dropped the connection after 4 bytes, and then: it answered 404"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			var asked atomic.Int32
			server := lt.Serve(t, func(w http.ResponseWriter, r *http.Request) { test.serve(w, r, int(asked.Add(1))) })
			client, err := httpclient.New(httpclient.Options{Timeout: time.Minute, Getenv: lt.Conf{}.Getenv})
			lt.Must(t, err)
			defer client.Close()
			reply, err := client.Download(t.Context(), server)
			lt.Must(t, err)
			defer reply.Body.Close()
			got, err := io.ReadAll(reply.Body)
			lt.Contains(t, fmt.Sprintf("%s %v", got, err), test.want)
		})
	}
}

func TestACutPageIsAskedForAgain(t *testing.T) {
	var asked atomic.Int32
	server := lt.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(lt.CutAfter(w, 6*int(asked.Add(1))), "whole page")
	})
	lt.Contains(t, page(t, nil, server), "whole page")
}
