package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	scheme      = "k8s://"
	contextFlag = "context"
	// defaultUIPort is Spark's.
	defaultUIPort = 4040
)

// Platform resolves k8s:// targets.
var Platform = cluster.Platform{
	Scheme: scheme,
	Forms:  "k8s://NAMESPACE[/NAME]",
	Flags:  []cluster.Flag{{Name: contextFlag, Usage: "for k8s://, use this `CONTEXT` of the kubeconfig and not its current one"}},
	CredentialsHelp: `Kubernetes (k8s://) takes kubectl's login, which goes only to its own API server:
  KUBECONFIG, or ~/.kube/config         its current context, or that of --context; a credential plugin is run
  a pod's service account               inside a pod that has no kubeconfig`,
	IfEmpty: "it has no Spark pod and no SparkApplication. Kubernetes forgets a job once those are deleted, " +
		"so scan the folder that spark.eventLog.dir names, or add --history URL",
	MinPause:  time.Second,
	Open:      open,
	Submitted: targetOfSubmission,
}

func targetOf(namespace, name string) string {
	return safetext.Clean(strings.TrimSuffix(scheme+namespace+"/"+name, "/"))
}

func targetOfSubmission(conf *evidence.Conf, id string) string {
	if conf.Manager() != spark.Kubernetes {
		return ""
	}
	return targetOf(cmp.Or(conf.Get("spark.kubernetes.namespace"), "default"), id)
}

// scope is a namespace or, with a name, one of its jobs.
type scope struct {
	client          *Client
	namespace, name string
	getenv          func(string) string
	// submitted is the configuration of a job that this process has submitted, or nil. Such a job is known to exist, so
	// whatever fails costs only evidence, even the login, whose error is then in loginErr.
	submitted *evidence.Conf
	loginErr  error

	// following is nil unless jobs are followed. It lasts until the scope is closed.
	following     context.Context
	stopFollowing context.CancelFunc
	mu            sync.Mutex
	// tracks are those of the jobs that are followed, by the name that they were asked for.
	tracks map[string]*track

	// settled has a settledJob for each handle that a scan has listed.
	settled sync.Map
	scan    *cluster.Scan
}

var namespaceName = lazy.Regexp(`^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$`)

// kindPrefix is what kubectl prints before a name.
var kindPrefix = lazy.Regexp(`(?i)^(?:pods?|sparkapp[a-z0-9.]*)/`)

func open(ctx context.Context, access cluster.Access, target string) (cluster.Scope, error) {
	s := &scope{getenv: access.Getenv, tracks: map[string]*track{}, scan: access.Scan}
	login := Login{Context: access.Flags[contextFlag], Unattended: access.Following, Getenv: access.Getenv}
	namespace, name, _ := strings.Cut(target, "/")
	s.name = kindPrefix().ReplaceAllString(name, "")
	switch {
	case strings.ContainsAny(namespace, ":."):
		// It is written as Spark's master is.
		login.Server = target
		s.name = ""
	case namespace != "" && !namespaceName().MatchString(strings.ToLower(namespace)), strings.Contains(s.name, "/"):
		return nil, errors.New("write k8s://NAMESPACE, or k8s://NAMESPACE/NAME with a driver's pod, a SparkApplication or an application's id")
	default:
		s.namespace = strings.ToLower(namespace)
	}
	if conf := access.Submitted; conf.Manager() == spark.Kubernetes {
		s.submitted = conf
		login.Server = strings.TrimPrefix(conf.Get(evidence.KeyMaster), scheme)
		login.Context = cmp.Or(login.Context, conf.Get("spark.kubernetes.context"))
	}
	if s.client, s.loginErr = NewClient(access.Client, login); s.loginErr != nil {
		if s.submitted == nil {
			return nil, s.loginErr
		}
		return s, nil
	}
	s.namespace = cmp.Or(s.namespace, s.client.Namespace)
	if access.Following {
		s.following, s.stopFollowing = context.WithCancel(context.WithoutCancel(ctx))
	}
	return s, nil
}

// Close ends the following of logs.
func (s *scope) Close() {
	if s.stopFollowing != nil {
		s.stopFollowing()
	}
	if s.client != nil {
		s.client.Close()
	}
}

// Jobs implements cluster.Scope.
func (s *scope) Jobs(ctx context.Context) ([]cluster.Listing, error) {
	if s.loginErr != nil {
		return nil, s.loginErr
	}
	jobs, unread, err := s.allJobs(ctx)
	if err != nil {
		return nil, err
	}
	if s.name != "" {
		all := jobs
		if jobs = named(all, s.name); jobs == nil {
			return nil, s.notFound(s.name, all, unread)
		}
	}
	now := time.Now()
	var listings []cluster.Listing
	for _, j := range jobs {
		listings = append(listings, j.listing(s.namespace, now))
		if s.scan != nil && j.isSettled(s.namespace, now) {
			s.settled.Store(j.handle(), settledJob{job: j, unread: unread})
		} else {
			s.settled.Delete(j.handle())
		}
	}
	if unread != nil && s.name == "" {
		return listings, fmt.Errorf("%w, those of an operator's that have no pod: %w", cluster.ErrSomeUnlisted, unread)
	}
	return listings, nil
}

// Job implements cluster.Scope.
func (s *scope) Job(ctx context.Context, id string) (*cluster.Job, error) {
	name := cmp.Or(id, s.name)
	if name == "" {
		return nil, cluster.ErrManyJobs
	}
	if s.loginErr != nil {
		return s.unlistedJob(name, s.loginErr), nil
	}
	if settled, ok := s.settled.Load(name); ok {
		return s.outline(ctx, settled.(settledJob)), nil
	}
	t := s.trackOf(name)
	t.mu.Lock()
	defer t.mu.Unlock()
	j, unread, err := s.look(ctx, t, name)
	if err != nil && s.submitted != nil && t.last == nil {
		return s.unlistedJob(name, err), nil
	} else if err != nil {
		return nil, err
	}
	t.last = j
	answer := s.describe(ctx, t, j)
	s.readLogs(ctx, t, j)
	t.listLogs(j, answer)
	noteUnread(answer, j, unread)
	return answer, nil
}

// noteUnread lists a job's SparkApplication as a source that failed, unless the error is nil.
func noteUnread(answer *cluster.Job, j *job, unread error) {
	if unread != nil {
		answer.Sources = append(answer.Sources, evidence.FailedSource("sparkapplication/"+j.name(), evidence.Configuration, unread))
	}
}

// unlistedJob is a job that this process has submitted, and that the cluster does not show.
func (s *scope) unlistedJob(id string, why error) *cluster.Job {
	first, _, _ := strings.Cut(why.Error(), "\n")
	failure := evidence.FailedSource(targetOf(s.namespace, id), evidence.ClusterManager, errors.New(first))
	return &cluster.Job{ID: safetext.Clean(id), Sources: []evidence.Source{failure}}
}

func (s *scope) trackOf(name string) *track {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := cmp.Or(s.tracks[name], &track{logs: map[string]*trackedLog{}})
	if s.following != nil {
		s.tracks[name] = t
	}
	return t
}

// describe turns a job's objects into its sources, but for its logs.
func (s *scope) describe(ctx context.Context, t *track, j *job) *cluster.Job {
	exit := j.exit(s.namespace)
	origin := evidence.Origin{Source: targetOf(s.namespace, j.handle())}
	answer := &cluster.Job{
		ID: safetext.Clean(j.id),
		Submission: evidence.Submission{
			Name:      j.name(),
			State:     j.state(exit),
			Exit:      exit,
			Cancelled: j.isCancelled(exit),
			Origin:    origin,
		},
		Sources: []evidence.Source{{Name: origin.Source, Kind: evidence.ClusterManager, Status: evidence.Complete}},
	}
	if j.application != nil {
		answer.Submission.Operator = j.application.operator
	}
	if !t.settings.isFinal && (j.driver != nil || j.application != nil) {
		t.settings = s.readSettings(ctx, j)
	}
	s.addSettings(j, t.settings, answer)
	s.addDriver(j, answer)
	if len(j.pods()) > 0 {
		answer.Manager = jobView{View: NewView(s.client, s.namespace), state: answer.Submission.State}
	}
	return answer
}

func (s *scope) addSettings(j *job, read settings, answer *cluster.Job) {
	answer.Conf = cmp.Or(read.conf, s.submitted)
	answer.PodGPUs = read.podGPUs
	if read.document != nil {
		answer.Documents = []cluster.Document{*read.document}
	}
	switch {
	case read.source.Name != "":
		answer.Sources = append(answer.Sources, read.source)
	case s.submitted == nil:
		why := errors.New("no driver's pod of spark-submit's has it, as in client mode; give it with --properties-file, and the driver's log as a target")
		answer.Sources = append(answer.Sources, evidence.FailedSource("the job's configuration", evidence.Configuration, why))
	}
	if j.id == "" {
		why := fmt.Errorf("its operator names no driver; `kubectl -n %s describe sparkapplication %s` says why", s.namespace, quote(j.name()))
		answer.Sources = append(answer.Sources, evidence.FailedSource(evidence.KeyEventLogDir, evidence.EventLog, why))
		return
	}
	// An id that is no random one can be that of an earlier run.
	if evidence.FindAppID(j.id) != j.id && (j.driver != nil || j.lostDriver != nil || j.application != nil) {
		answer.NotBefore = j.began()
	}
	dir, err := s.eventLogDir(j, answer.Conf)
	if err != nil {
		answer.Sources = append(answer.Sources, evidence.FailedSource(evidence.KeyEventLogDir, evidence.EventLog, err))
		return
	}
	answer.EventLogDirs = []string{dir}
}

// addDriver gives the way to the REST API of a driver that runs.
func (s *scope) addDriver(j *job, answer *cluster.Job) {
	pod := j.hostOfDriver()
	port, _ := strconv.Atoi(answer.Conf.Get("spark.ui.port"))
	if j.driver != nil && sparkRuns(j.driver) {
		pod = j.driver.Metadata.Name
		ports := j.driver.SparkContainer().Ports
		if i := slices.IndexFunc(ports, func(p Port) bool { return p.Name == "spark-ui" }); i >= 0 {
			port = ports[i].ContainerPort
		}
	}
	switch {
	case !answer.Submission.State.Active():
	case pod != "" && answer.Conf.Is("spark.ui.enabled", "false"):
		why := errors.New("it is switched off (spark.ui.enabled=false), so only the event log can tell")
		answer.Sources = append(answer.Sources, evidence.FailedSource("the driver's UI", evidence.SparkUI, why))
	case pod != "":
		answer.DriverClient, answer.Driver = s.client.Proxy(s.namespace, pod, cmp.Or(port, defaultUIPort))
	case j.driver == nil && j.application == nil && s.submitted == nil:
		why := fmt.Errorf("the driver is outside the cluster; name it with --ui http://HOST:%d", defaultUIPort)
		answer.Sources = append(answer.Sources, evidence.FailedSource("the driver's UI", evidence.SparkUI, why))
	}
}
