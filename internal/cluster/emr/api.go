package emr

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/emr"
)

type call[Input, Output any] func(context.Context, *Input, ...func(*sdk.Options)) (*Output, error)

// api has the calls that gpudoctor makes. To hold the SDK's client itself would link all its others, which are 1 MB.
type api struct {
	DescribeCluster    call[sdk.DescribeClusterInput, sdk.DescribeClusterOutput]
	DescribeStep       call[sdk.DescribeStepInput, sdk.DescribeStepOutput]
	ListInstanceFleets call[sdk.ListInstanceFleetsInput, sdk.ListInstanceFleetsOutput]
	ListInstanceGroups call[sdk.ListInstanceGroupsInput, sdk.ListInstanceGroupsOutput]
	ListSteps          call[sdk.ListStepsInput, sdk.ListStepsOutput]
}

func newAPI(config aws.Config) api {
	client := sdk.NewFromConfig(config)
	return api{
		DescribeCluster:    client.DescribeCluster,
		DescribeStep:       client.DescribeStep,
		ListInstanceFleets: client.ListInstanceFleets,
		ListInstanceGroups: client.ListInstanceGroups,
		ListSteps:          client.ListSteps,
	}
}
