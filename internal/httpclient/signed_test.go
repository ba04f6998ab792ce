package httpclient_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/testkit/cloudtest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestASignedClientKeepsToItsServerAndItsLogin(t *testing.T) {
	other := lt.Serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server got %s, want nothing", r.URL) })
	server := lt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, other, http.StatusFound)
			return
		}
		fmt.Fprintf(w, "%s, %q", r.URL.RawQuery, r.Header.Get("Authorization"))
	})
	address, err := httpclient.Parse(server)
	lt.Must(t, err)
	client := cloudtest.Client(t, lt.Conf{"GPUDOCTOR_TOKEN": "web", "GPUDOCTOR_AUTH_HOSTS": "127.0.0.1"}).Signed(address, func(r *http.Request) error {
		r.URL.RawQuery = "sig=s"
		return nil
	})
	text, from, err := client.Page(t.Context(), server)
	lt.Must(t, err)
	if want := `sig=s, ""`; text != want || from.RawQuery != "" {
		t.Errorf("got %s from %s, want %s from an address with no query", text, from, want)
	}
	_, _, err = client.Page(t.Context(), server+"/away")
	lt.Contains(t, fmt.Sprint(err), "which its login is not for")
}
