// Package emr resolves a step of Amazon EMR on EC2, or a cluster's steps, into sources.
package emr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/login"
	"github.com/gpudoctor/gpudoctor/internal/login/awslogin"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const scheme = "emr://"

// Platform is its row in the table of platforms.
var Platform = cluster.Platform{
	Scheme:   scheme,
	Forms:    scheme + "CLUSTER-ID[/STEP-ID]",
	IfEmpty:  "it has no step that runs Spark, and no application's logs are under its log URI; if its jobs keep event logs, scan that folder",
	MinPause: managed.MinPause,
	Delivers: true,
	Open:     open,
}

// scope is a cluster, or one of its steps.
type scope struct {
	access cluster.Access
	login  *awslogin.Login
	api    api
	region string
	// stepID is "" for the whole cluster.
	clusterID, stepID string

	description login.Cached[*description]
	// endedSteps has a *step for each id, and appIDs what was read from each step's output.
	endedSteps, appIDs sync.Map
	// owners has a step's id for the id of each application that has been listed, or "" for one that no step started.
	owners sync.Map
	// reachable says of each server on the primary node whether it answered.
	reachable sync.Map
}

func open(ctx context.Context, access cluster.Access, name string) (cluster.Scope, error) {
	clusterPart, stepPart, hasStep := strings.Cut(name, "/")
	s := &scope{
		access:    access,
		login:     awslogin.For(access.Client, access.Getenv),
		clusterID: canonicalID("j", clusterPart),
		stepID:    canonicalID("s", stepPart),
	}
	if s.clusterID == "" || hasStep && s.stepID == "" {
		return nil, errors.New("write a step as emr://j-2AXXXXXXGAPLF/s-3LZC0QUT43AM, or its cluster alone; `aws emr list-clusters` lists the ids. " +
			"EMR on EKS is k8s://NAMESPACE, and of EMR Serverless name the logs in S3")
	}
	config, err := s.login.Config(ctx, "EMR")
	if err != nil {
		return nil, err
	}
	if config.Region == "" {
		return nil, errors.New("no AWS region is set: put AWS_REGION=us-east-1, or the cluster's, before the command, or run `aws configure set region us-east-1`")
	}
	s.region = safetext.Clean(config.Region)
	s.api = newAPI(config)
	s.description.Fetch = func(ctx context.Context) (*description, time.Time, error) {
		d, err := s.describe(ctx)
		return d, time.Now().Add(time.Minute), err
	}
	return s, nil
}

var anyID = lazy.Regexp(`^[A-Za-z]-[A-Za-z0-9]{1,64}$`)

// canonicalID returns an id in the letter case that EMR takes, or "" for what is no id of that kind.
func canonicalID(kind, id string) string {
	if !anyID().MatchString(id) || !strings.EqualFold(id[:1], kind) {
		return ""
	}
	return kind + strings.ToUpper(id[1:])
}

func (s *scope) clusterName() string { return scheme + s.clusterID }

func (s *scope) stepName(id string) string { return s.clusterName() + "/" + id }

// explain rewords the error of a call. EMR answers an id that it does not know as an invalid request.
func (s *scope) explain(err error, call, ifUnknown string) error {
	reply, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return s.login.Explain(err, "elasticmapreduce:"+call)
	}
	if refusal := s.login.Refusal(reply.ErrorCode(), []string{"elasticmapreduce:" + call}, "*"); refusal != nil {
		return refusal
	}
	switch reply.ErrorCode() {
	case "InvalidRequestException", "ValidationException", "ResourceNotFoundException":
		if ifUnknown != "" {
			return errors.New(ifUnknown)
		}
	}
	return fmt.Errorf("EMR answered %s with %s", call, login.Quote(strings.TrimSuffix(reply.ErrorCode()+": "+reply.ErrorMessage(), ": ")))
}

// text returns a field of an answer, fit to be shown.
func text(field *string) string { return safetext.Clean(aws.ToString(field)) }
