// Package googlelogin finds the user's login to Google Cloud: application default credentials, or gcloud's.
package googlelogin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Help is its section of `gpudoctor help credentials`.
const Help = `Google Cloud, by the first of these:
  CLOUDSDK_AUTH_ACCESS_TOKEN            a token
  GOOGLE_APPLICATION_CREDENTIALS        a service account's key, or a federated identity
  gcloud auth application-default login
  gcloud auth login
  GPUDOCTOR_MACHINE_LOGIN=1             the service account of this instance or pod
STORAGE_EMULATOR_HOST names a store other than Google's, which gets none of them.`

// FileVariables name the files that the login reads.
var FileVariables = []string{"GOOGLE_APPLICATION_CREDENTIALS"}

// Login reads no file and makes no request until it is used.
type Login struct {
	client *httpclient.Client
	getenv func(string) string
	token  login.Cached[token]
}

type token struct {
	value string
	// source follows "the login from", and renewal says what to do once that has expired.
	source, renewal string
	// member is the account as IAM names it, where that is known.
	member string
	// quotaProject is billed for the calls of a user's own account.
	quotaProject string
}

type sharedKey struct{}

// For returns the login that goes with a client.
func For(client *httpclient.Client, getenv func(string) string) *Login {
	return httpclient.Shared(client, sharedKey{}, func() *Login {
		l := &Login{client: client, getenv: getenv}
		l.token.Fetch = l.fetch
		return l
	})
}

// Sign is for httpclient's Signed. The error says how to sign in, and is login.ErrNone if there is no login.
func (l *Login) Sign(request *http.Request) error {
	t, err := l.token.Get(request.Context())
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+t.value)
	if project := cmp.Or(l.getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), t.quotaProject); project != "" {
		request.Header.Set("X-Goog-User-Project", project)
	}
	return nil
}

// Explain rewords a refusal of a call that needs a permission, and leaves other errors as they are. grant is the command
// that binds a role, up to its --member, and role has the permission.
func (l *Login) Explain(err error, permission, grant, role string) error {
	status, ok := errors.AsType[*httpclient.StatusError](err)
	if !ok || status.Code != http.StatusUnauthorized && status.Code != http.StatusForbidden {
		return err
	}
	t, err := l.token.Get(context.Background())
	switch {
	case err != nil:
		return fmt.Errorf("it refused access (%d), and %s", status.Code, err.Error())
	case status.Code == http.StatusUnauthorized:
		return fmt.Errorf("it refused access (401): the Google login from %s has expired or is wrong; %s", t.source, t.renewal)
	}
	// A 403 also stands for a disabled API, a perimeter or an unpaid bill, which only its message tells apart.
	said := cmp.Or(Message(status), "403")
	return fmt.Errorf("it refused access (%s); the Google login from %s needs %s, which an administrator allows with `%s --member=%s --role=%s`",
		said, t.source, permission, grant, safetext.ShellWord(cmp.Or(t.member, "user:EMAIL")), role)
}

// Message is what one of Google's APIs says of an error, fit to be shown. It may be "".
func Message(status *httpclient.StatusError) string {
	var reply struct{ Error struct{ Message string } }
	if json.Unmarshal([]byte(status.Body), &reply) != nil {
		return ""
	}
	return login.Quote(reply.Error.Message)
}
