// Package azurelogin finds the user's login to Microsoft Entra: a service principal's, or that of the az command.
package azurelogin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Help is its part of `gpudoctor help credentials`.
const Help = `  AZURE_TENANT_ID, AZURE_CLIENT_ID      a service principal, with AZURE_CLIENT_SECRET,
                                        AZURE_CLIENT_CERTIFICATE_PATH or AZURE_FEDERATED_TOKEN_FILE
  az login
  GPUDOCTOR_MACHINE_LOGIN=1             the managed identity of this machine`

// FileVariables name the files that the login reads.
var FileVariables = []string{"AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE"}

// Login reads no file and makes no request until it is used.
type Login struct {
	client   *httpclient.Client
	getenv   func(string) string
	resource string
	token    login.Cached[Token]
}

// Token is good for one resource.
type Token struct {
	value string
	// Source follows "the login from", and Renewal says what to do once that has expired.
	Source, Renewal string
	// Assignee is the user or the application as `az role assignment create` takes it, in the words of a shell.
	Assignee string
}

type sharedKey struct{ resource string }

// For returns the login that goes with a client, for a resource such as "https://storage.azure.com".
func For(client *httpclient.Client, getenv func(string) string, resource string) *Login {
	return httpclient.Shared(client, sharedKey{resource: resource}, func() *Login {
		l := &Login{client: client, resource: resource}
		l.getenv = func(name string) string { return strings.TrimSpace(getenv(name)) }
		l.token.Fetch = l.fetch
		return l
	})
}

// Token signs in. The error says how to, and is login.ErrNone if there is no login.
func (l *Login) Token(ctx context.Context) (Token, error) { return l.token.Get(ctx) }

// Sign is for httpclient's Signed, and has the errors of Token.
func (l *Login) Sign(request *http.Request) error {
	t, err := l.Token(request.Context())
	if err == nil {
		request.Header.Set("Authorization", "Bearer "+t.value)
	}
	return err
}

var errNone = fmt.Errorf("%w for Azure; run `az login`; %s", login.ErrNone, login.MachineHint)

// A source fills in a token, and returns when that expires. Its error is login.ErrNone if the user has no such login.
type source func(context.Context, *Token) (time.Time, error)

func (l *Login) fetch(ctx context.Context) (Token, time.Time, error) {
	for _, from := range []source{l.fromPrincipal, l.fromCommand, l.fromMachine} {
		var t Token
		expires, err := from(ctx, &t)
		switch {
		case err == nil:
			return t, expires, nil
		case !errors.Is(err, login.ErrNone):
			// Not wrapped: a missing certificate must not pass for a missing log.
			return t, expires, fmt.Errorf("the Azure login from %s failed (%s); %s", t.Source, reason(err), t.Renewal)
		}
	}
	return Token{}, time.Time{}, errNone
}

// entraError is the first sentence of Entra's own complaint. The library prints the whole exchange around it.
var entraError = lazy.Regexp(`AADSTS\d+: [^."\\\r\n]*`)

func reason(err error) string {
	text := httpclient.Describe(err).Error()
	firstLine, _, _ := strings.Cut(text, "\n")
	return login.Quote(cmp.Or(entraError().FindString(text), firstLine))
}

func (l *Login) options() azcore.ClientOptions {
	return azcore.ClientOptions{
		Cloud:     cloud.Configuration{ActiveDirectoryAuthorityHost: cmp.Or(l.getenv("AZURE_AUTHORITY_HOST"), cloud.AzurePublic.ActiveDirectoryAuthorityHost)},
		Transport: login.HTTPClient(l.client),
		// The transport has its own.
		Retry: policy.RetryOptions{MaxRetries: -1},
	}
}

func (l *Login) issue(ctx context.Context, credential azcore.TokenCredential, t *Token) (time.Time, error) {
	issued, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{l.resource + "/.default"}})
	t.value = issued.Token
	return issued.ExpiresOn, err
}

func (l *Login) fromPrincipal(ctx context.Context, t *Token) (time.Time, error) {
	id := l.getenv("AZURE_CLIENT_ID")
	t.Assignee = safetext.ShellWord(id)
	t.Renewal = "`az ad app credential list --id " + t.Assignee + "` shows what it may sign in with, and until when"
	var create func(tenant, id, value string) (azcore.TokenCredential, error)
	switch {
	case l.getenv("AZURE_CLIENT_SECRET") != "":
		t.Source = "AZURE_CLIENT_SECRET"
		create = l.withSecret
	case l.getenv("AZURE_CLIENT_CERTIFICATE_PATH") != "":
		t.Source = "AZURE_CLIENT_CERTIFICATE_PATH"
		create = l.withCertificate
	case l.getenv("AZURE_FEDERATED_TOKEN_FILE") != "":
		t.Source = "AZURE_FEDERATED_TOKEN_FILE"
		t.Renewal = "that file needs a fresh token, from an issuer that `az ad app federated-credential list --id " + t.Assignee + "` shows"
		create = l.withTokenFile
	default:
		return time.Time{}, login.ErrNone
	}
	tenant := l.getenv("AZURE_TENANT_ID")
	if id == "" || tenant == "" {
		t.Renewal = "set both, or use your own login after `unset " + t.Source + "`"
		return time.Time{}, errors.New("it needs AZURE_TENANT_ID and AZURE_CLIENT_ID")
	}
	credential, err := create(tenant, id, l.getenv(t.Source))
	if err != nil {
		return time.Time{}, err
	}
	return l.issue(ctx, credential, t)
}

// Each turns instance discovery off, which would ask the public cloud about the authority that the user has named.

func (l *Login) withSecret(tenant, id, secret string) (azcore.TokenCredential, error) {
	options := &azidentity.ClientSecretCredentialOptions{ClientOptions: l.options(), DisableInstanceDiscovery: true}
	return azidentity.NewClientSecretCredential(tenant, id, secret, options)
}

func (l *Login) withCertificate(tenant, id, name string) (azcore.TokenCredential, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, errors.New("it names no file that can be read")
	}
	var password []byte
	if text := l.getenv("AZURE_CLIENT_CERTIFICATE_PASSWORD"); text != "" {
		password = []byte(text)
	}
	certificates, key, err := azidentity.ParseCertificates(content, password)
	if err != nil {
		return nil, err
	}
	options := &azidentity.ClientCertificateCredentialOptions{ClientOptions: l.options(), DisableInstanceDiscovery: true}
	return azidentity.NewClientCertificateCredential(tenant, id, certificates, key, options)
}

func (l *Login) withTokenFile(tenant, id, name string) (azcore.TokenCredential, error) {
	content, err := os.ReadFile(name)
	if err != nil {
		return nil, errors.New("it names no file that can be read")
	}
	assertion := func(context.Context) (string, error) { return strings.TrimSpace(string(content)), nil }
	options := &azidentity.ClientAssertionCredentialOptions{ClientOptions: l.options(), DisableInstanceDiscovery: true}
	return azidentity.NewClientAssertionCredential(tenant, id, assertion, options)
}

func (l *Login) fromCommand(ctx context.Context, t *Token) (time.Time, error) {
	// Before 2.54 the command gives the expiry in local time alone. It renews a token that has less than this left.
	const leftAtLeast = 5 * time.Minute
	t.Source = "az"
	t.Renewal = "run `az login`, with --tenant if the resource is in another"
	t.Assignee = `"$(az account show --query user.name --output tsv)"`
	args := []string{"account", "get-access-token", "--resource", l.resource, "--output", "json"}
	if tenant := l.getenv("AZURE_TENANT_ID"); tenant != "" {
		args = append(args, "--tenant", tenant)
	}
	output, err := login.Run(ctx, l.getenv, login.Command{Name: "az", Args: args})
	var reply struct {
		AccessToken string
		Expires     int64 `json:"expires_on"`
	}
	switch {
	case errors.Is(err, exec.ErrNotFound), err != nil && strings.Contains(err.Error(), "to setup account"):
		return time.Time{}, login.ErrNone
	case err != nil:
		return time.Time{}, err
	case json.Unmarshal(output, &reply) != nil, reply.AccessToken == "":
		return time.Time{}, errors.New("it printed no token")
	}
	t.value = reply.AccessToken
	if reply.Expires == 0 {
		return time.Now().Add(leftAtLeast), nil
	}
	return time.Unix(reply.Expires, 0), nil
}

func (l *Login) fromMachine(ctx context.Context, t *Token) (time.Time, error) {
	if !login.MachineAllowed(l.getenv) {
		return time.Time{}, login.ErrNone
	}
	t.Source = "this machine's managed identity"
	t.Renewal = "give the machine one with `az vm identity assign`, choose one with AZURE_CLIENT_ID, or run `az login`"
	t.Assignee = "IDENTITY-ID"
	options := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: l.options()}
	if id := l.getenv("AZURE_CLIENT_ID"); id != "" {
		options.ID = azidentity.ClientID(id)
		t.Assignee = safetext.ShellWord(id)
	}
	credential, err := azidentity.NewManagedIdentityCredential(options)
	if err != nil {
		return time.Time{}, err
	}
	return l.issue(ctx, credential, t)
}
