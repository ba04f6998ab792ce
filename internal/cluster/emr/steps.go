package emr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/emr"
	"github.com/aws/aws-sdk-go-v2/service/emr/types"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
)

// step is EMR's record of one, with nothing left out as nil.
type step struct {
	id, name, logURI string
	jar              string
	args             []string
	status           types.StepStatus
	start, end       time.Time
	// appIDs are those that EMR lists. Older releases list none.
	appIDs []string
}

func stepOf(summary types.StepSummary) *step {
	config := cmp.Or(summary.Config, &types.HadoopStepConfig{})
	status := cmp.Or(summary.Status, &types.StepStatus{})
	timeline := cmp.Or(status.Timeline, &types.StepTimeline{})
	return &step{
		id:     canonicalID("s", aws.ToString(summary.Id)),
		name:   text(summary.Name),
		logURI: aws.ToString(summary.LogUri),
		jar:    aws.ToString(config.Jar),
		args:   config.Args,
		status: *status,
		start:  aws.ToTime(timeline.StartDateTime),
		end:    aws.ToTime(timeline.EndDateTime),
		appIDs: managed.AddIDs(nil, cmp.Or(summary.AdditionalInfo, &types.StepAdditionalInfo{}).ResourceManagerApplicationIds...),
	}
}

func (s *scope) step(ctx context.Context, id string) (*step, error) {
	if ended, ok := s.endedSteps.Load(id); ok {
		return ended.(*step), nil
	}
	reply, err := s.api.DescribeStep(ctx, &sdk.DescribeStepInput{ClusterId: &s.clusterID, StepId: &id})
	unknown := fmt.Sprintf("the cluster has no step %s; `aws emr list-steps --cluster-id %s --region %s` lists them", id, s.clusterID, s.region)
	if err != nil {
		return nil, s.explain(err, "DescribeStep", unknown)
	}
	r := reply.Step
	if r == nil || r.Status == nil {
		return nil, errors.New(unknown)
	}
	return s.remember(types.StepSummary{Id: &id, Name: r.Name, LogUri: r.LogUri, Config: r.Config, Status: r.Status, AdditionalInfo: r.AdditionalInfo}), nil
}

// remember spares a scan a call for each step: EMR allows about one a second.
func (s *scope) remember(summary types.StepSummary) *step {
	one := stepOf(summary)
	if state := one.state(); state == evidence.Finished || state == evidence.Aborted {
		s.endedSteps.Store(one.id, one)
	}
	return one
}

// steps lists them oldest first.
func (s *scope) steps(ctx context.Context) (steps []*step, err error) {
	err = httpclient.EachPage(httpclient.MaxPages, func(token string) (string, error) {
		input := &sdk.ListStepsInput{ClusterId: &s.clusterID}
		if token != "" {
			input.Marker = &token
		}
		page, err := s.api.ListSteps(ctx, input)
		if err != nil {
			return "", s.explain(err, "ListSteps", "")
		}
		for _, summary := range page.Steps {
			steps = append(steps, s.remember(summary))
		}
		return aws.ToString(page.Marker), nil
	})
	if err != nil {
		return nil, err
	}
	slices.Reverse(steps)
	return steps, nil
}

func (s *step) state() evidence.AppState {
	switch s.status.State {
	case types.StepStatePending:
		return evidence.Waiting
	case types.StepStateRunning, types.StepStateCancelPending:
		return evidence.Running
	case types.StepStateCompleted, types.StepStateCancelled:
		return evidence.Finished
	case types.StepStateFailed, types.StepStateInterrupted:
		return evidence.Aborted
	}
	return ""
}

// program is the command that the step runs, or "" for a jar of its own.
func (s *step) program() string {
	if len(s.args) == 0 || path.Base(s.jar) != "command-runner.jar" {
		return ""
	}
	return path.Base(s.args[0])
}

// runsSpark is true where the step's exit status is that of Spark's own launcher.
func (s *step) runsSpark() bool { return strings.HasPrefix(s.program(), "spark-") }

// runsOtherEngine is true of a step whose applications are not Spark's.
func (s *step) runsOtherEngine() bool {
	return slices.Contains([]string{"s3-dist-cp", "hadoop", "hadoop-streaming", "hive", "hive-script", "pig-script", "flink", "state-pusher-script"}, s.program())
}

func (s *step) document(name string) cluster.Document {
	return managed.Document(name, map[string]any{"HadoopJarStep": map[string]any{"Args": s.args}})
}

func (s *step) submission(conf *evidence.Conf, origin evidence.Origin) evidence.Submission {
	submission := evidence.Submission{Name: s.name, State: s.state(), Cancelled: s.status.State == types.StepStateCancelled, Origin: origin}
	switch {
	case submission.State == evidence.Aborted:
		submission.Exit = managed.Failure("EMR lists the step as "+strings.ToLower(string(s.status.State)), s.reason(), origin)
	case s.status.State != types.StepStateCompleted:
	case !managed.WaitsForSpark(conf):
		submission.State = ""
	// A script can succeed though Spark failed in it.
	case s.runsSpark():
		submission.Exit = evidence.Exit{Fact: evidence.Fact{Text: "EMR lists the step as completed", Origin: origin}}
	}
	return submission
}

// reason is "" where EMR says only that it does not know.
func (s *step) reason() string {
	details := cmp.Or(s.status.FailureDetails, &types.FailureDetails{})
	change := cmp.Or(s.status.StateChangeReason, &types.StepStateChangeReason{})
	reason := aws.ToString(details.Reason)
	if strings.HasPrefix(reason, "Unknown Error") {
		reason = ""
	}
	return cmp.Or(aws.ToString(details.Message), reason, aws.ToString(change.Message))
}
