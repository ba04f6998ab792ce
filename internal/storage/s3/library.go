package s3

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login"
	"github.com/gpudoctor/gpudoctor/internal/login/awslogin"
)

// keys hands the login to the library. With none, requests are not signed.
type keys struct{ login *awslogin.Login }

// IsExpired has the library ask each time, as the login knows when to renew.
func (keys) IsExpired() bool { return true }

func (k keys) Retrieve() (credentials.Value, error) {
	return k.RetrieveWithCredContext(&credentials.CredContext{})
}

func (k keys) RetrieveWithCredContext(c *credentials.CredContext) (credentials.Value, error) {
	found, err := k.login.Credentials(cmp.Or(c.Context, context.Background()))
	if errors.Is(err, login.ErrNone) {
		return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
	}
	return credentials.Value{
		AccessKeyID:     found.AccessKeyID,
		SecretAccessKey: found.SecretAccessKey,
		SessionToken:    found.SessionToken,
		SignerType:      credentials.SignatureV4,
	}, err
}

type tokensKey struct{}

// pageGuard watches a listing's tokens on their way out, because the library turns the pages itself.
type pageGuard struct{ next http.RoundTripper }

func (g pageGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	tokens, isListing := request.Context().Value(tokensKey{}).(*httpclient.PageTokens)
	if token := request.URL.Query().Get("continuation-token"); isListing && token != "" {
		if err := tokens.Add(token); err != nil {
			return nil, err
		}
	}
	return g.next.RoundTrip(request)
}
