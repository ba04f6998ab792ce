package workspace_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/login/workspace"
	"github.com/gpudoctor/gpudoctor/internal/testkit/cloudtest"
	dt "github.com/gpudoctor/gpudoctor/internal/testkit/databrickstest"
	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestMain(m *testing.M) { os.Exit(cloudtest.Guard(m).Run()) }

// getCluster asks twice, each time through a client of its own, as a store and a platform do.
func getCluster(t *testing.T, env lt.Conf, id string) error {
	t.Helper()
	base := cloudtest.Client(t, env)
	for range 2 {
		api, err := workspace.New(base, env.Getenv)
		if err != nil {
			return err
		}
		if err := api.Get(t.Context(), "2.1/clusters/get", url.Values{"cluster_id": {id}}, &struct{}{}); err != nil {
			return err
		}
	}
	return nil
}

func TestLogins(t *testing.T) {
	const printsToken = `[ "$*" = "auth token %s" ] && echo '{"access_token": "TOKEN", "expiry": "2999-01-01T00:00:00.5+01:00"}'`
	for _, test := range []struct {
		name, profiles, program string
		env                     []string
		// want is in the error, or "" for none.
		want string
	}{
		{name: "token", env: []string{"HOST", "URL", "TOKEN", "TOKEN\n"}},
		{name: "address of a page", env: []string{"HOST", "URL/jobs/7/runs/8?o=123", "TOKEN", "TOKEN"}},
		{name: "default profile", profiles: "[DEFAULT]\nhost = URL\ntoken = TOKEN\n"},
		{name: "saved on Windows", profiles: "\ufeff; mine\r\n\r\n[DEFAULT]\r\nHost: URL/\r\nTOKEN_KEY=TOKEN ; note\r\n"},
		{name: "named profile", profiles: "[DEFAULT]\nhost=URL\ntoken=bad\n[a.b]\nhost=URL\ntoken=TOKEN", env: []string{"CONFIG_PROFILE", "a.b"}},
		{name: "chosen default", profiles: "[__settings__]\ndefault_profile=b\n[DEFAULT]\nhost=URL\ntoken=bad\n[b]\nhost=URL\ntoken=TOKEN"},
		{name: "profile of the host", profiles: "[DEFAULT]\nhost=other.invalid\ntoken=bad\n[b]\nhost=URL\ntoken=TOKEN", env: []string{"HOST", "URL"}},
		{name: "environment over profile", profiles: "[b]\nhost=URL\ntoken=bad", env: []string{"CONFIG_PROFILE", "b", "TOKEN", "TOKEN"}},
		{name: "service principal", env: []string{"HOST", "URL", "CLIENT_ID", dt.ClientID, "CLIENT_SECRET", dt.ClientSecret}},
		{name: "secret apart", profiles: "[b]\nhost=URL\nclient_id=" + dt.ClientID, env: []string{"CONFIG_PROFILE", "b", "CLIENT_SECRET", dt.ClientSecret}},
		{name: "browser", profiles: "[DEFAULT]\nhost=URL\nauth_type=databricks-cli", program: fmt.Sprintf(printsToken, "--profile DEFAULT")},
		{name: "browser by host", env: []string{"HOST", "URL"}, program: fmt.Sprintf(printsToken, "--host URL")},

		{name: "none", want: "run `databricks auth login --host WORKSPACE-URL`, or set DATABRICKS_HOST"},
		{name: "no host", profiles: "[DEFAULT]\nhost=URL", env: []string{"TOKEN", "TOKEN"}, want: "set DATABRICKS_HOST"},
		{name: "no default", profiles: "[a]\nhost=URL\n[b]\nhost=URL", want: "set DATABRICKS_CONFIG_PROFILE to one of a, b"},
		{name: "another's token", profiles: "[DEFAULT]\nhost=other.invalid\ntoken=TOKEN", env: []string{"HOST", "URL"}, want: "there is no token for URL"},
		{name: "two hosts", profiles: "[b]\nhost=other.invalid\ntoken=TOKEN", env: []string{"HOST", "URL", "CONFIG_PROFILE", "b"}, want: "the profile b is for https://other.invalid"},
		{name: "broken file", profiles: "[DEFAULT]\nTOKEN\n", want: "cannot be read as profiles"},
		{name: "other kind", profiles: "[DEFAULT]\nhost=URL\nauth_type=azure-msi", want: "is azure-msi, which gpudoctor does not have"},
		{name: "old token", env: []string{"HOST", "URL", "TOKEN", "old"}, want: "renew DATABRICKS_TOKEN, or remove it and run `databricks auth login --host URL`"},
		{name: "old secret", env: []string{"HOST", "URL", "CLIENT_ID", dt.ClientID, "CLIENT_SECRET", "old"}, want: "renew DATABRICKS_CLIENT_SECRET with `databricks "},
		{name: "no secret", env: []string{"HOST", "URL", "CLIENT_ID", dt.ClientID}, want: "needs DATABRICKS_CLIENT_SECRET too"},
		{name: "old browser login", profiles: "[DEFAULT]\nhost=URL", program: "echo refresh token is invalid >&2; exit 1", want: "run `databricks auth login --host URL --profile DEFAULT`"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := dt.New(t)
			w.Cluster("c", "")
			fill := strings.NewReplacer("TOKEN_KEY", "Token", "DATABRICKS_TOKEN", "DATABRICKS_TOKEN", "WORKSPACE-URL", "WORKSPACE-URL", "URL", w.URL, "TOKEN", dt.Token).Replace
			env := cloudtest.Env(t)
			for i := 0; i < len(test.env); i += 2 {
				env["DATABRICKS_"+test.env[i]] = fill(test.env[i+1])
			}
			lt.Must(t, os.WriteFile(filepath.Join(env["HOME"], ".databrickscfg"), []byte(fill(test.profiles)), 0o600))
			if test.program != "" {
				env["PATH"] = cloudtest.Program(t, "databricks", fill(test.program))
			}
			err := getCluster(t, env, "c")
			if (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), fill(test.want)) {
				t.Errorf("got %v, want %q", err, fill(test.want))
			}
			if strings.Contains(fmt.Sprint(err), dt.Token) || errors.Is(err, fs.ErrNotExist) {
				t.Errorf("got %v, want neither the token nor a missing file", err)
			}
			if got := w.Asked("POST"); got > 1 {
				t.Errorf("signed in %d times, want once", got)
			}
		})
	}
}

func TestABusyWorkspaceIsAskedAgain(t *testing.T) {
	w := dt.New(t)
	w.Cluster("c", "")
	w.Throttled = 3
	lt.Must(t, getCluster(t, w.Env(t), "c"))
	if err := getCluster(t, w.Env(t), "other"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a cluster that does not exist, want fs.ErrNotExist", err)
	}
}

func TestCredentialsStayWithTheWorkspace(t *testing.T) {
	other := lt.Serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server got %s, want nothing", r.URL) })
	server := lt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); strings.Contains(got, "web") {
			t.Errorf("the workspace got %q, want only its own login", got)
		}
		if strings.HasPrefix(r.URL.Path, "/oidc/") {
			fmt.Fprintf(w, `{"token_endpoint": %q}`, other+"/token")
			return
		}
		http.Redirect(w, r, other+r.URL.Path, http.StatusTemporaryRedirect)
	})
	env := cloudtest.Env(t).With("DATABRICKS_HOST", server, "GPUDOCTOR_TOKEN", "web", "GPUDOCTOR_AUTH_HOSTS", "127.0.0.1")
	lt.Contains(t, fmt.Sprint(getCluster(t, env.With("DATABRICKS_TOKEN", "t"), "c")), "which its login is not for")
	lt.Contains(t, fmt.Sprint(getCluster(t, env.With("DATABRICKS_CLIENT_ID", "i", "DATABRICKS_CLIENT_SECRET", "s"), "c")), "the secret is not sent")
}

func TestATokenThatTheServerQuotesIsNotShown(t *testing.T) {
	server := lt.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"message": "what is %s?"}`, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	})
	env := cloudtest.Env(t).With("DATABRICKS_HOST", server, "DATABRICKS_TOKEN", "made-up")
	lt.Contains(t, fmt.Sprint(getCluster(t, env, "c")), "what is ***?")
}

func TestPagesThatLeadInACircleEnd(t *testing.T) {
	server := lt.Serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"next_page_token": "again"}`) })
	env := cloudtest.Env(t).With("DATABRICKS_HOST", server, "DATABRICKS_TOKEN", "t")
	api, err := workspace.New(cloudtest.Client(t, env), env.Getenv)
	lt.Must(t, err)
	err = workspace.Pages(t.Context(), api, "list", url.Values{}, func(workspace.Paged) error { return nil })
	lt.Contains(t, fmt.Sprint(err), "lead in a circle")
}
