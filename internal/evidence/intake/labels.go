package intake

import (
	"path"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

var (
	// Spark 4 and Spark Connect put these before a tag that the user gave to a session.
	userTag = lazy.Regexp(`^(?:spark-session-[0-9a-f-]{36}-(?:thread-[0-9a-f-]{36}-)?|SparkConnect_SessionTag_User_.*?_Session_.*?_Tag_)`)
	// Spark adds these tags for its own use.
	ownTag = lazy.Regexp(`^(?:execution-root-id-\d+$|SparkConnect_OperationTag_|broadcast exchange \(runId)`)
	// operationTag is on all the work of a request to Spark Connect.
	operationTag = lazy.Regexp(`^SparkConnect_OperationTag_User_(.*)_Session_`)
	// A micro-batch is described by its stream's name, if it has one, and then its ids.
	batchDescription = lazy.Regexp(`(?s)^(.*?)\s*\bid = ([0-9a-f-]{36})\s+runId = [0-9a-f-]{36}\s+$`)
)

const uuidLength = 36

// streamOf returns the name and the id of the stream in the description of a micro-batch, or nil.
func (in *Intake) streamOf(description string) []string {
	head, _, found := strings.Cut(description, "batch = ")
	if !found {
		return nil
	}
	// The next micro-batch is most likely of the same stream.
	if in.lastStream == nil || in.lastStream[0] != head {
		in.lastStream = batchDescription().FindStringSubmatch(head)
	}
	return in.lastStream
}

// shortCallSite drops the folders from "collect at /opt/jobs/etl.py:12", which would crowd out the rest.
func shortCallSite(text string) string {
	action, file, found := strings.Cut(text, " at /")
	if !found || strings.ContainsAny(action+file, " \n") {
		return text
	}
	return action + " at " + path.Base(file)
}

// connectUser prefers the tag, which is never cut short. The REST API has no tags on a query.
func connectUser(description string, tags []string) string {
	for _, tag := range tags {
		if m := operationTag().FindStringSubmatch(tag); m != nil {
			return m[1]
		}
	}
	if evidence.IsConnectRequest(description) {
		return evidence.UserOfRequest(description)
	}
	return ""
}

// Labels reads the description and the tags of a query or a job.
func (in *Intake) Labels(description string, tags []string) evidence.Labels {
	labels := evidence.Labels{Action: evidence.Share(in.CallSite(description, "")), Run: evidence.Share(in.runIn(tags))}
	// A stream, and a broadcast, make the id of their run their job group.
	tags = slices.DeleteFunc(tags, func(tag string) bool {
		return tag == "" || strings.Contains(description, "runId = "+tag) || strings.Contains(description, "(runId "+tag)
	})
	if m := in.streamOf(description); m != nil {
		description = m[1]
		labels.Stream = in.Text(m[2])
		if description != "" {
			in.app.StreamNames[labels.Stream] = in.Text(description)
		}
	}
	description = shortCallSite(description)
	labels.User = in.Text(connectUser(description, tags))
	isRequest := evidence.IsConnectRequest(description)
	if isRequest {
		labels.Description = in.Text(evidence.DescribeRequest(labels.User))
	} else {
		labels.Description = in.descriptions.of(hashOf(description), func() string { return safetext.Description(description) })
	}
	if isRequest || strings.Contains(labels.Description, safetext.Masked) {
		labels.WithLiterals = in.Text(description)
	}
	for _, tag := range tags {
		// Spark 4 gives every query these two, and the patterns are slow.
		if rest, ok := strings.CutPrefix(tag, "spark-session-"); ok && len(rest) >= uuidLength &&
			(len(rest) == uuidLength || strings.HasPrefix(rest[uuidLength:], "-execution-root-id-")) {
			continue
		}
		if tag = userTag().ReplaceAllString(tag, ""); tag != "" && !ownTag().MatchString(tag) {
			if tag = in.Text(tag); !slices.Contains(labels.Tags, tag) {
				labels.Tags = append(labels.Tags, tag)
			}
		}
	}
	return labels
}

// JobLabels returns those of the job before if they are equal, as those of one query's jobs or one stream's are.
func (in *Intake) JobLabels(labels evidence.Labels) *evidence.Labels {
	if in.jobLabels == nil || !in.jobLabels.Equal(&labels) {
		in.jobLabels = new(labels)
	}
	return in.jobLabels
}
