package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login/azurelogin"
	"github.com/gpudoctor/gpudoctor/internal/storage/store"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

const connectionVariable = "AZURE_STORAGE_CONNECTION_STRING"

// account is where a storage account is, and what lets the user in.
type account struct {
	name string
	// endpoint has a path for an emulator, which keeps all accounts under one host.
	endpoint   *url.URL
	credential credential
}

// azureHost matches an account in the public and the national clouds.
var azureHost = lazy.Regexp(`^[a-z0-9]+(?:-secondary)?(?:\.privatelink|\.z\d+)?\.(?:dfs|blob)\.` +
	`(?:core\.windows\.net|core\.chinacloudapi\.cn|core\.usgovcloudapi\.net|storage\.azure\.net)$`)

// findAccount makes no request. An address can come from a job's settings, so its host alone earns it no credential:
// either it is Azure's, or the user's connection string says where its account is.
func findAccount(config store.Config, host string) (account, error) {
	getenv := func(name string) string { return strings.TrimSpace(config.Getenv(name)) }
	name, _, _ := strings.Cut(host, ".")
	found := account{name: strings.TrimSuffix(name, "-secondary")}
	if text := getenv(connectionVariable); text != "" {
		named, err := parseConnectionString(text)
		if err != nil {
			return account{}, fmt.Errorf("%s %w; `az storage account show-connection-string --name %s` gives it", connectionVariable, err, found.name)
		}
		if named.name == found.name {
			found = named
		}
	}
	if found.endpoint == nil {
		if !azureHost().MatchString(host) {
			return account{}, fmt.Errorf("%s is no host of Azure Storage, such as ACCOUNT.dfs.core.windows.net; for another store, set %s with AccountName=%s and its BlobEndpoint",
				host, connectionVariable, found.name)
		}
		// Every account answers as blobs, also one with a hierarchical namespace. Hadoop's abfs and wasb may be plain HTTP.
		found.endpoint = &url.URL{Scheme: "https", Host: strings.Replace(host, ".dfs.", ".blob.", 1)}
	}
	if found.credential != nil {
		return found, nil
	}
	if found.endpoint.Scheme != "https" || !azureHost().MatchString(found.endpoint.Hostname()) {
		found.credential = anonymous{}
		return found, nil
	}
	var err error
	found.credential, err = fromVariables(getenv, found.name)
	if found.credential == nil {
		found.credential = entra{login: azurelogin.For(config.Client, config.Getenv, "https://storage.azure.com")}
	}
	return found, err
}

// fromVariables returns nil if the variables of the az command have nothing for the account.
func fromVariables(getenv func(string) string, name string) (credential, error) {
	if meant := cmp.Or(getenv("AZURE_STORAGE_ACCOUNT"), getenv("AZURE_STORAGE_ACCOUNT_NAME")); meant != "" && !strings.EqualFold(meant, name) {
		return nil, nil
	}
	for _, variable := range []string{"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"} {
		if key := getenv(variable); key != "" {
			return newSharedKey(variable, name, key)
		}
	}
	if sas := getenv("AZURE_STORAGE_SAS_TOKEN"); sas != "" {
		return newSAS("AZURE_STORAGE_SAS_TOKEN", sas)
	}
	return nil, nil
}

// developmentStorage is what UseDevelopmentStorage=true stands for. Microsoft publishes this key, which every Azurite has.
const developmentStorage = "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;" +
	"AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="

// parseConnectionString leaves the endpoint or the credential nil if the text has none. Its errors quote nothing of it.
func parseConnectionString(text string) (account, error) {
	fields := map[string]string{}
	for field := range strings.SplitSeq(strings.Trim(text, `"'`), ";") {
		name, value, _ := strings.Cut(field, "=")
		fields[strings.ToLower(strings.TrimSpace(name))] = strings.TrimSpace(value)
	}
	if strings.EqualFold(fields["usedevelopmentstorage"], "true") {
		return parseConnectionString(developmentStorage)
	}
	found := account{name: strings.ToLower(fields["accountname"])}
	address := fields["blobendpoint"]
	if suffix := fields["endpointsuffix"]; address == "" && suffix != "" && found.name != "" {
		address = strings.ToLower(cmp.Or(fields["defaultendpointsprotocol"], "https")) + "://" + found.name + ".blob." + suffix
	}
	if address != "" {
		endpoint, err := httpclient.Parse(address)
		if err != nil || !strings.Contains(address, "://") {
			return account{}, errors.New("has an endpoint that is no http or https address")
		}
		found.endpoint = &url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: strings.TrimRight(endpoint.Path, "/")}
		inHost, _, _ := strings.Cut(endpoint.Hostname(), ".")
		found.name = cmp.Or(found.name, strings.Trim(endpoint.Path, "/"), inHost)
	}
	var err error
	switch {
	case found.name == "":
		return account{}, errors.New("has neither an AccountName nor a BlobEndpoint")
	case fields["accountkey"] != "":
		found.credential, err = newSharedKey(connectionVariable, found.name, fields["accountkey"])
	case fields["sharedaccesssignature"] != "":
		found.credential, err = newSAS(connectionVariable, fields["sharedaccesssignature"])
	}
	if err != nil {
		return account{}, errors.New("has a key or a signature that is not whole")
	}
	return found, nil
}
