package kubernetes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/errorkind"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var labelValue = lazy.Regexp(`^[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$`)

// allJobs returns the namespace's jobs, oldest first. unread is why SparkApplications could not be listed, which costs
// only those that have no pod.
func (s *scope) allJobs(ctx context.Context) (jobs []*job, unread, err error) {
	// Of a namespace, only its own job concerns the process that has submitted one.
	if mark := s.submitted.Get(spark.KeyPodMark); mark != "" && s.name == "" {
		pods, err := List[Pod](ctx, s.client, Pods, s.namespace, Selector{Labels: spark.LabelMark + "=" + mark})
		return jobsOf(pods, nil), nil, err
	}
	pods, err := List[Pod](ctx, s.client, Pods, s.namespace, Selector{Labels: LabelAppID})
	if err != nil {
		return nil, nil, err
	}
	var applications []*application
	for _, operator := range operators {
		more, err := operator.list(ctx, s.client, s.namespace, Selector{})
		applications = append(applications, more...)
		unread = cmp.Or(unread, err)
	}
	if len(pods)+len(applications) == 0 {
		// A namespace that does not exist lists as empty. Not every role may ask.
		if err := s.client.Get(ctx, Namespaces, "", s.namespace, new(struct{})); errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("there is no namespace %s; `kubectl get namespaces` lists them, and --context names another cluster", s.namespace)
		}
	}
	return jobsOf(pods, applications), unread, nil
}

// named returns the jobs that a name can mean, by the most exact kind of name that fits any.
func named(jobs []*job, name string) []*job {
	hasName := func(pod *Pod) bool { return pod.Metadata.Name == name }
	for _, fits := range []func(*job) bool{
		func(j *job) bool { return j.id == name },
		func(j *job) bool { return j.applicationRef().name == name },
		func(j *job) bool { return slices.ContainsFunc(j.pods(), hasName) || j.hostOfDriver() == name },
		func(j *job) bool { return j.label(LabelAppName) == asLabel(name) },
	} {
		if found := slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return !fits(j) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

var notInLabel = lazy.Regexp(`[^a-z0-9]+`)

// asLabel is Spark's rule for an application's name.
func asLabel(name string) string {
	const maxLabel = 63
	label := notInLabel().ReplaceAllString(strings.ToLower(strings.TrimSpace(name)), "-")
	return cmp.Or(strings.Trim(label[:min(len(label), maxLabel)], "-"), name)
}

// hostOfDriver is the pod in which a driver in client mode runs, such as a notebook's, if its executors name one.
func (j *job) hostOfDriver() string {
	if j.driver != nil || j.lostDriver != nil || len(j.executors) == 0 {
		return ""
	}
	for _, owner := range j.executors[0].Metadata.OwnerReferences {
		if owner.Kind == "Pod" {
			return owner.Name
		}
	}
	return ""
}

// find returns the job that a name means: of several runs the one that is under way, or else the newest. unread is as
// for allJobs.
func (s *scope) find(ctx context.Context, name string) (j *job, unread, err error) {
	// A scan asks for each id in turn, and must not list the whole namespace for each.
	if j, unread, err := s.byID(ctx, name, applicationRef{}); err != nil || j != nil {
		return j, unread, err
	}
	jobs, unread, err := s.allJobs(ctx)
	if err != nil {
		return nil, nil, err
	}
	found := named(jobs, name)
	if len(found) == 0 {
		return nil, nil, s.notFound(name, jobs, unread)
	}
	active := 0
	j = found[len(found)-1]
	for _, candidate := range found {
		if candidate.state(candidate.exit(s.namespace)).Active() {
			active++
			j = candidate
		}
	}
	if active > 1 {
		return nil, nil, cluster.ErrManyJobs
	}
	return j, s.addApplication(ctx, j, j.applicationRef()), nil
}

// byID returns nil if nothing is left of the run. ref is that of its SparkApplication, or zero if none is known.
func (s *scope) byID(ctx context.Context, id string, ref applicationRef) (j *job, unread, err error) {
	j = &job{id: id}
	if labelValue().MatchString(id) {
		pods, err := List[Pod](ctx, s.client, Pods, s.namespace, Selector{Labels: LabelAppID + "=" + id})
		if err != nil {
			return nil, nil, err
		}
		if jobs := jobsOf(pods, nil); len(jobs) > 0 {
			j = jobs[0]
		}
	}
	unread = s.addApplication(ctx, j, cmp.Or(ref, j.applicationRef()))
	if len(j.pods()) == 0 && j.application == nil {
		return nil, unread, nil
	}
	return j, unread, nil
}

// addApplication adds a job's SparkApplication, unless the job has it or that has gone on to another run.
func (s *scope) addApplication(ctx context.Context, j *job, ref applicationRef) error {
	i := slices.IndexFunc(operators, func(o operator) bool { return o.resource == ref.resource })
	if i < 0 || j.application != nil {
		return nil
	}
	applications, err := operators[i].list(ctx, s.client, s.namespace, Selector{Fields: "metadata.name=" + ref.name})
	for _, app := range applications {
		if len(j.pods()) == 0 && app.id == j.id || len(j.pods()) > 0 && app.isOf(j) {
			j.application = app
		}
	}
	return err
}

func (s *scope) notFound(name string, jobs []*job, unread error) error {
	lines := []string{fmt.Sprintf("namespace %s has no Spark pod, SparkApplication or application %s", s.namespace, safetext.Clean(name))}
	if nearest := s.nearest(name, jobs); nearest != nil {
		lines = append(lines, "Nearest:\n  "+strings.Join(nearest, "\n  "))
	}
	lines = append(lines, fmt.Sprintf("`gpudoctor watch %s` lists its applications.", targetOf(s.namespace, "")))
	id := "APP-ID"
	if evidence.FindAppID(name) == name {
		id = name
	}
	lines = append(lines, fmt.Sprintf("If its pods have been deleted, its event log may be left: `gpudoctor check %s --log-dir DIR`.", id))
	if unread != nil {
		lines = append(lines, "SparkApplications were not searched: "+unread.Error())
	}
	return errorkind.Mark(errors.New(strings.Join(lines, "\n")), fs.ErrNotExist)
}

// nearest returns the targets that a mistyped name is most like.
func (s *scope) nearest(name string, jobs []*job) []string {
	const shown = 3
	distance := map[string]int{}
	var names []string
	for _, j := range slices.Backward(jobs) {
		own := []string{j.name(), j.handle()}
		if j.driver != nil {
			own = append(own, j.driver.Metadata.Name)
		}
		own = slices.DeleteFunc(own, func(other string) bool { return other == "" })
		for _, other := range own {
			distance[other] = levenshtein.ComputeDistance(name, other)
		}
		if len(own) > 0 {
			names = append(names, slices.MinFunc(own, func(a, b string) int { return distance[a] - distance[b] }))
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return distance[a] - distance[b] })
	var targets []string
	for _, other := range names {
		if target := targetOf(s.namespace, other); len(targets) < shown && !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets
}
