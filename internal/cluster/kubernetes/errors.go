package kubernetes

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/text/human"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// ErrLogin is in every error that a new login would mend. No other request will fare better until then.
var ErrLogin = errors.New("the Kubernetes login failed")

// Forbidden is a request that the login's roles do not allow. It is fs.ErrPermission.
type Forbidden struct {
	// User is "" if the server does not say.
	User string
	Verb string
	// Resource is as kubectl takes it: "nodes", "pods/proxy" or "sparkapplications.sparkoperator.k8s.io".
	Resource string
	// Namespace is "" for the whole cluster.
	Namespace string
}

// Permission is what is missing, as in "get pods/proxy in namespace prod".
func (f *Forbidden) Permission() string {
	if f.Namespace == "" {
		return f.Verb + " " + f.Resource + " in the cluster"
	}
	return f.Verb + " " + f.Resource + " in namespace " + f.Namespace
}

// Grant is the command with which an administrator gives the permission.
func (f *Forbidden) Grant() string {
	user := cmp.Or(f.User, "USER")
	// Each user and resource needs a name of its own. A cloud's users have names too long to repeat.
	name := fmt.Sprintf("gpudoctor-%08x", crc32.ChecksumIEEE([]byte(user+" "+f.Resource)))
	create := "kubectl create"
	role := "clusterrole"
	if f.Namespace != "" {
		create = "kubectl -n " + quote(f.Namespace) + " create"
		role = "role"
	}
	verbs := "get,list"
	if strings.Contains(f.Resource, "/") {
		verbs = "get"
	}
	return fmt.Sprintf("%[1]s %[2]s %[3]s --verb=%[4]s --resource=%[5]s && %[1]s %[2]sbinding %[3]s --%[2]s=%[3]s --user=%[6]s",
		create, role, name, verbs, f.Resource, quote(user))
}

func (f *Forbidden) Error() string {
	const longestUser = 30
	user := f.User
	if user == "" || len(user) > longestUser {
		user = "the login"
	}
	return fmt.Sprintf("%s may not %s; an administrator allows it with `%s`", user, f.Permission(), f.Grant())
}

// Is implements errors.Is.
func (f *Forbidden) Is(target error) bool { return target == fs.ErrPermission }

// quote makes one word of a shell command.
func quote(word string) string { return safetext.ShellWord(safetext.Clean(word)) }

// statusError is any other failure that the API server explains.
type statusError struct {
	code    int
	message string
}

func (e *statusError) Error() string { return e.message }

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && e.code == http.StatusNotFound
}

// maxStatus is far more than a Status takes.
const maxStatus = 16 << 10

var refusedUser = lazy.Regexp(`User "([^"]+)"`)

// refusal returns the error that a reply stands for, or nil for one that is to be handed on: a success, one that is
// worth a retry, or a pod's own.
func (g guard) refusal(reply *http.Response, path string) error {
	if reply.StatusCode < http.StatusBadRequest || reply.StatusCode == http.StatusTooManyRequests {
		return nil
	}
	// What could not be read is no Status.
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxStatus))
	_ = reply.Body.Close()
	reply.Body = io.NopCloser(bytes.NewReader(body))
	var status struct{ Kind, Message string }
	isStatus := json.Unmarshal(body, &status) == nil && status.Kind == "Status"
	isProxied := strings.Contains(path+"/", "/proxy/")
	var user string
	if m := refusedUser().FindStringSubmatch(status.Message); m != nil {
		user = safetext.Clean(m[1])
	}
	switch {
	case !isStatus && isProxied:
		return nil
	case reply.StatusCode == http.StatusUnauthorized, user == "system:anonymous":
		return g.account.loginError("the API server does not accept it, so it may have expired")
	case reply.StatusCode == http.StatusForbidden:
		return forbidden(user, path)
	case isStatus && isProxied && strings.Contains(status.Message, "connection refused"):
		return errors.New("nothing listens on that port of the pod, as while its program starts or stops")
	case !isStatus, reply.StatusCode > http.StatusInternalServerError && !isProxied:
		return nil
	}
	return &statusError{code: reply.StatusCode, message: human.Shorten(safetext.Clean(status.Message), 300)}
}

var objectPath = lazy.Regexp(`^/(?:api|apis/([^/]+))/[^/]+(?:/namespaces/([^/]+))?/([^/]+)(/[^/]+)?(/[^/]+)?`)

// forbidden goes by the request, since each cloud's authorizer has its own words.
func forbidden(user, path string) error {
	m := objectPath().FindStringSubmatch(path)
	if m == nil {
		return fs.ErrPermission
	}
	f := &Forbidden{User: user, Verb: "get", Resource: strings.TrimSuffix(m[3]+"."+m[1], ".") + m[5], Namespace: m[2]}
	if m[4] == "" {
		f.Verb = "list"
	}
	return f
}

func (a account) String() string {
	if a.context == "" {
		return "this pod's service account"
	}
	return "context " + safetext.Clean(a.context)
}

func (a account) loginError(cause string) error {
	return fmt.Errorf("%w for %s: %s; %s", ErrLogin, a, cause, a.renewal())
}

// renewal says how to sign in again, which depends on the program that hands out the tokens.
func (a account) renewal() string {
	if a.context == "" {
		return "its token ends with the account, so start the pod again with `kubectl delete pod`"
	}
	test := "`kubectl --context " + quote(a.context) + " auth whoami`"
	plugin := a.config.ExecProvider
	if plugin == nil {
		return "get a new kubeconfig or token from where this one came, and try it with " + test
	}
	switch strings.TrimSuffix(filepath.Base(plugin.Command), ".exe") {
	case "aws", "aws-iam-authenticator":
		return "sign in with `aws sso login" + a.awsProfile() + "`, or renew the AWS keys"
	case "gke-gcloud-auth-plugin", "gcloud":
		return "sign in with `gcloud auth login`"
	case "kubelogin":
		// Azure's program shares its name with the one for OpenID Connect.
		if slices.Contains(plugin.Args, "--server-id") {
			return "sign in with `az login`"
		}
	}
	return "sign in with " + test
}

func (a account) awsProfile() string {
	plugin := a.config.ExecProvider
	if i := slices.Index(plugin.Args, "--profile"); i >= 0 && i+1 < len(plugin.Args) {
		return " --profile " + quote(plugin.Args[i+1])
	}
	for _, variable := range plugin.Env {
		if variable.Name == "AWS_PROFILE" {
			return " --profile " + quote(variable.Value)
		}
	}
	return ""
}

// explain rewords a failure to get credentials or to connect. client-go gives the first only as text.
func (a account) explain(err error) error {
	text := err.Error()
	switch plugin := a.config.ExecProvider; {
	case plugin != nil && strings.HasPrefix(text, "getting credentials"):
		command := safetext.Clean(plugin.Command)
		if !strings.Contains(text, " not found") && !strings.Contains(text, "no such file") {
			// The cause may quote what the program printed, which is a secret.
			return a.loginError(command + " gave no token")
		}
		hint := cmp.Or(safetext.Clean(strings.Join(strings.Fields(plugin.InstallHint), " ")), "install it, or add its folder to PATH")
		return fmt.Errorf("%w for %s: it needs the program %s, which was not found; %s", ErrLogin, a, command, hint)
	case strings.Contains(text, "tls: expired certificate"), strings.Contains(text, "tls: bad certificate"):
		return a.loginError("the API server does not accept its certificate, so that may have expired")
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return fmt.Errorf("%w for %s: the API server's certificate is not from the authority that it names; get a new kubeconfig from where this one came", ErrLogin, a)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("the API server %s of %s cannot be reached (%s); `kubectl cluster-info` tries the same, and --context names another",
			serverName(a.config.Host), a, failure.Err.Error())
	}
	return err
}
