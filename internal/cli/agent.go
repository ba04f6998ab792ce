package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net"
	"os"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gpudoctor/gpudoctor/internal/gpu/agent"
	"github.com/gpudoctor/gpudoctor/internal/gpu/local"
	"github.com/gpudoctor/gpudoctor/internal/gpu/sample"
	"github.com/gpudoctor/gpudoctor/internal/process/interrupt"
)

type agentOptions struct {
	listen, tokenFile, cert, key string
	keepMB                       int
}

func newAgent(env Environment) *cobra.Command {
	var o agentOptions
	cmd := &cobra.Command{
		Use:   "agent",
		Short: "Serve this host's GPU samples to gpudoctor and Prometheus",
		Long: `Sample this host's GPUs once a second. Serve the recent samples to ` + "`gpudoctor check --agent`" + `, and
counters for each application and executor at /metrics.

It listens on loopback unless --listen says otherwise, and then needs a token, from
GPUDOCTOR_AGENT_TOKEN or --token-file. It serves no command line and no environment.`,
		Example: `  gpudoctor agent
  gpudoctor agent --listen :` + agent.DefaultPort + ` --token-file /etc/gpudoctor/token --tls-cert host.pem --tls-key host.key`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd.Context(), env) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.listen, "listen", "127.0.0.1:"+agent.DefaultPort, "the `ADDRESS` to listen on")
	flags.StringVar(&o.tokenFile, "token-file", "", "the `FILE` with the token that readers must give")
	flags.StringVar(&o.cert, "tls-cert", "", "speak TLS with the certificate in this PEM `FILE`")
	flags.StringVar(&o.key, "tls-key", "", "the `FILE` with its key, if that is another")
	flags.IntVar(&o.keepMB, "keep-mb", 4, "hold `N` MB of compressed samples")
	return cmd
}

func (o *agentOptions) token(env Environment) (string, error) {
	if o.tokenFile == "" {
		return strings.TrimSpace(env.Getenv("GPUDOCTOR_AGENT_TOKEN")), nil
	}
	content, err := os.ReadFile(o.tokenFile)
	words := strings.Fields(strings.TrimPrefix(string(content), "\ufeff"))
	if err == nil && len(words) != 1 {
		err = fmt.Errorf("%s must hold the token, and nothing else", o.tokenFile)
	}
	return strings.Join(words, ""), err
}

func (o *agentOptions) run(ctx context.Context, env Environment) error {
	host, _, addressErr := net.SplitHostPort(o.listen)
	token, err := o.token(env)
	switch {
	case addressErr != nil:
		return fmt.Errorf("--listen takes HOST:PORT, or :PORT for all interfaces, not %q", o.listen)
	case o.keepMB < 1 || o.keepMB > 2000:
		return errors.New("--keep-mb takes a number from 1 to 2000")
	case o.key != "" && o.cert == "":
		return errors.New("--tls-key goes with --tls-cert")
	case err != nil:
		return err
	}
	server, err := agent.Listen(ctx, o.listen, token, o.cert, cmp.Or(o.key, o.cert))
	if err != nil {
		return err
	}
	fmt.Fprintln(env.Stderr, "gpudoctor: listening on", server.Addr())
	options := local.FromEnvironment(env.Getenv)
	if address := net.ParseIP(host); address != nil && !address.IsUnspecified() {
		options.Addresses = []string{host}
	}
	// Its heap is small and mostly samples that stay, so the collector can afford to keep close to it.
	defer debug.SetGCPercent(debug.SetGCPercent(20))
	ctx, done := interrupt.NotifyContext(ctx, nil, os.Interrupt, syscall.SIGTERM)
	defer done()
	announce := announcer(env.Stderr)
	return server.Serve(ctx, agent.New(o.keepMB<<20), func(ctx context.Context) iter.Seq[*sample.Tick] {
		return func(yield func(*sample.Tick) bool) {
			local.Ticks(ctx, options)(func(t *sample.Tick) bool {
				announce(t)
				return yield(t)
			})
		}
	})
}
