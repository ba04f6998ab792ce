package cli

import (
	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/collect/target"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
)

func newCredentialsTopic() *cobra.Command {
	return &cobra.Command{
		Use:   "credentials",
		Short: "How to sign in to servers and stores",
		Long: `Credentials come from the environment and the usual files, never from a flag.

Web servers (drivers, history servers, masters, YARN, WebHDFS, Prometheus, downloads):
  GPUDOCTOR_TOKEN                       a bearer token
  GPUDOCTOR_USER, GPUDOCTOR_PASSWORD    basic authentication
  GPUDOCTOR_HEADERS                     a "Name: value" on each line
  GPUDOCTOR_CLIENT_CERT, _CLIENT_KEY    a client certificate, as PEM files
These go only to the server that you name on the command line. If you name several, or want them
to reach one that it leads to, list those that they are for in GPUDOCTOR_AUTH_HOSTS, as HOST or
HOST:PORT with commas between.

  ~/.netrc, or NETRC                    basic authentication for each host that it lists
  http://user:password@host             basic authentication for that server
  kinit                                 Kerberos, from the cache in a file (KRB5CCNAME, KRB5_CONFIG)
  --ca-file, or GPUDOCTOR_CA_FILE       more certificate authorities
  HADOOP_USER_NAME, or USER             the user for WebHDFS without Kerberos

Agents get none of those, only their own token:
  GPUDOCTOR_AGENT_TOKEN                 goes to agents that you name, or that a running driver's hosts have
  GPUDOCTOR_AGENT_HOSTS                 lets it go to these hosts of an event log too: *.example.com,10.0.0.0/8` + location.CredentialsHelp() +
			platformsCredentialsHelp(),
	}
}

func platformsCredentialsHelp() (help string) {
	for _, platform := range target.Platforms {
		if platform.CredentialsHelp != "" {
			help += "\n\n" + platform.CredentialsHelp
		}
	}
	return help
}
