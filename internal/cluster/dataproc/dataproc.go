// Package dataproc resolves a job or a batch of Google's Dataproc, or those of a region, into sources.
package dataproc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"regexp"
	"sync"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/errorkind"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/login"
	"github.com/gpudoctor/gpudoctor/internal/login/googlelogin"
)

const (
	scheme = "dataproc://"
	// endpointVariable is gcloud's own.
	endpointVariable = "CLOUDSDK_API_ENDPOINT_OVERRIDES_DATAPROC"
	// batchPrefix tells a batch from a job with the same id.
	batchPrefix = "batch:"
)

// Platform is its row in the table of platforms.
var Platform = cluster.Platform{
	Scheme:   scheme,
	Forms:    scheme + "PROJECT/REGION[/JOB-ID | /BATCH-ID | /clusters/NAME]",
	IfEmpty:  "Dataproc lists no Spark job or batch there; see whether the region and the cluster are the right ones, or scan the folder of the event logs",
	MinPause: managed.MinPause,
	Delivers: true,
	Open:     open,
}

// scope is a region, a cluster in it, or one job or batch.
type scope struct {
	access cluster.Access
	login  *googlelogin.Login
	api    *httpclient.Client
	// base is the address of the project.
	base            string
	project, region string
	// At most one of these is set. The id may have batchPrefix.
	id, clusterName string

	// ended has a *workload for each id, clusters a *clusterRecord for each name and UUID, and appIDs what was read from each output.
	ended, clusters, appIDs sync.Map
	// owners has a workload's id for the id of each application that has been listed.
	owners      sync.Map
	tempBuckets login.Cached[[]string]
}

// A project's id may start with a domain and a colon.
const (
	idPattern   = `[A-Za-z0-9_][\w-]*`
	namePattern = `^([a-z0-9][a-z0-9.:-]*)/([a-z][a-z0-9-]*)(?:/(?:(jobs|batches|clusters)/)?(` + idPattern + `))?$`
)

func open(_ context.Context, access cluster.Access, name string) (cluster.Scope, error) {
	m := regexp.MustCompile(namePattern).FindStringSubmatch(name)
	if m == nil {
		return nil, errors.New("write a job as dataproc://PROJECT/REGION/JOB-ID, with the project's id and the region in lower case; " +
			"`gcloud dataproc jobs list --region REGION` lists the ids")
	}
	endpoint, err := httpclient.Parse(cmp.Or(access.Getenv(endpointVariable), "https://dataproc.googleapis.com"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", endpointVariable, err)
	}
	s := &scope{access: access, login: googlelogin.For(access.Client, access.Getenv), project: m[1], region: m[2]}
	s.api = access.Client.Signed(endpoint, s.login.Sign)
	s.base = httpclient.Name(endpoint) + "/v1/projects/" + s.project
	s.tempBuckets.Fetch = s.listTempBuckets
	switch m[3] {
	case "clusters":
		s.clusterName = m[4]
	case "batches":
		s.id = batchPrefix + m[4]
	default:
		s.id = m[4]
	}
	return s, nil
}

func (s *scope) nameOf(rest string) string { return scheme + s.project + "/" + s.region + "/" + rest }

// gcloud returns a command for the scope's region, in backticks.
func (s *scope) gcloud(command string) string {
	return fmt.Sprintf("`gcloud dataproc %s --project %s --region %s`", command, s.project, s.region)
}

// get reads an item of a collection, such as "jobs", or with no id one page of them all. What does not exist is fs.ErrNotExist.
func (s *scope) get(ctx context.Context, collection, id string, query url.Values, into any) error {
	address := s.base + "/regions/" + s.region + "/" + collection
	if collection == "batches" {
		address = s.base + "/locations/" + s.region + "/batches"
	}
	permission := "dataproc." + collection + ".get"
	if id == "" {
		address += "?" + query.Encode()
		permission = "dataproc." + collection + ".list"
	} else {
		address += "/" + url.PathEscape(id)
	}
	err := s.api.JSON(ctx, address, into)
	status, ok := errors.AsType[*httpclient.StatusError](err)
	if !ok || errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if errors.Is(err, fs.ErrPermission) {
		return s.login.Explain(err, permission, "gcloud projects add-iam-policy-binding "+s.project, "roles/dataproc.viewer")
	}
	// A region that does not exist is a 400, which only its message explains.
	if message := googlelogin.Message(status); message != "" {
		return fmt.Errorf("%w: %s", err, message)
	}
	return err
}

// notFound is fs.ErrNotExist in other words, so that a watch waits for a job that is being submitted.
func notFound(message string) error { return errorkind.Mark(errors.New(message), fs.ErrNotExist) }
