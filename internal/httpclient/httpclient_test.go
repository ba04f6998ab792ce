package httpclient_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.Header.Get("Authorization"), r.Header.Get("X-Team"))
}

// page returns what a server answers, or the error.
func page(t *testing.T, env lt.Conf, address string, named ...string) string {
	t.Helper()
	options := httpclient.Options{Timeout: time.Minute, Getenv: func(key string) string { return env[key] }}
	for _, server := range named {
		u, _ := url.Parse(server)
		options.Named = append(options.Named, u)
	}
	client, err := httpclient.New(options)
	if err != nil {
		return err.Error()
	}
	defer client.Close()
	text, _, err := client.Page(t.Context(), address)
	if err != nil {
		return err.Error()
	}
	return text
}

func TestCredentialsGoOnlyWhereTheyWereMeantTo(t *testing.T) {
	named := lt.Serve(t, echo)
	other := lt.Serve(t, echo)
	redirecting := lt.Serve(t, http.RedirectHandler(other, http.StatusFound).ServeHTTP)
	token := lt.Conf{"GPUDOCTOR_TOKEN": "t", "GPUDOCTOR_HEADERS": "X-Team: +etl\r\n\n"}
	netrc := lt.Conf{"HOME": lt.Folder(t, map[string]string{".netrc": "machine localhost login u password p\ndefault login x password y\n"})}
	for _, test := range []struct{ name, got, want string }{
		{"the named server", page(t, token, named, named), "Bearer t+etl"},
		{"another port of its host", page(t, token, other, named), ""},
		{"where it redirects to", page(t, token, redirecting, redirecting), ""},
		{"a listed server", page(t, token.With("GPUDOCTOR_AUTH_HOSTS", "a.example, "+other[len("http://"):]), other, named), "Bearer t+etl"},
		{"a named one that is not listed", page(t, token.With("GPUDOCTOR_AUTH_HOSTS", "a.example"), named, named), ""},
		{"basic", page(t, lt.Conf{"GPUDOCTOR_USER": "u", "GPUDOCTOR_PASSWORD": "p"}, named, named), "Basic dTpw"},
		{"netrc's host", page(t, netrc, strings.Replace(named, "127.0.0.1", "localhost", 1)), "Basic dTpw"},
		{"not netrc's default", page(t, netrc, named, named), ""},
	} {
		if test.got != test.want {
			t.Errorf("%s got %q, want %q", test.name, test.got, test.want)
		}
	}
	lt.Contains(t, page(t, token, named, named, other), "several servers are named", "GPUDOCTOR_AUTH_HOSTS=127.0.0.1:")
	lt.Contains(t, page(t, lt.Conf{"GPUDOCTOR_HEADERS": "hunter2"}, named, named), "`Name: value`")
}

func TestTLS(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, len(r.TLS.PeerCertificates), " client certificates")
	}))
	server.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	dir := lt.Folder(t, map[string]string{
		"cert": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		"key":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	trusting := lt.Conf{"GPUDOCTOR_CA_FILE": filepath.Join(dir, "cert")}
	identified := trusting.With("GPUDOCTOR_CLIENT_CERT", filepath.Join(dir, "cert"), "GPUDOCTOR_CLIENT_KEY", filepath.Join(dir, "key"))
	lt.Contains(t, page(t, nil, server.URL), "--ca-file")
	lt.Contains(t, page(t, lt.Conf{"GPUDOCTOR_CA_FILE": filepath.Join(dir, "key")}, server.URL), "no certificate in PEM form")
	lt.Contains(t, page(t, identified, server.URL, server.URL), "1 client certificates")
	lt.Contains(t, page(t, identified, server.URL, "https://other.example"), "0 client certificates")
}

func TestRetriesAreBounded(t *testing.T) {
	for failures, want := range map[int32]string{2: "fine", 3: "it answered 503"} {
		var asked atomic.Int32
		server := lt.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
			if asked.Add(1) <= failures {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
			fmt.Fprint(w, "fine")
		})
		lt.Contains(t, page(t, nil, server), want)
		if asked.Load() != 3 {
			t.Errorf("got %d requests, want 3", asked.Load())
		}
	}
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	server := lt.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
			_, err = w.Write(chunk)
		}
	})
	lt.Contains(t, page(t, nil, server), "limit of 64 MiB")
}

func TestADamagedTicketCacheIsAnError(t *testing.T) {
	server := lt.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", "Negotiate")
		w.WriteHeader(http.StatusUnauthorized)
	})
	cache := filepath.Join(lt.Folder(t, map[string]string{"tickets": "\x05"}), "tickets")
	lt.Contains(t, page(t, lt.Conf{"KRB5CCNAME": cache}, server), "run kinit", "damaged")
}
