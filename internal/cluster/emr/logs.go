package emr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/cluster/managed"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	// defaultEventLogDir is on the cluster, and goes with it.
	defaultEventLogDir = "hdfs:///var/log/spark/apps"
	// maxContainers bounds the logs that are read of one application. The first show how executors started, and the last how they ended.
	maxContainers = 40
	// masterSuffix ends the name of each attempt's first container.
	masterSuffix = "_000001"
	// lastDelivery is by when a step's last logs have been copied to S3, which happens every five minutes.
	lastDelivery = 10 * time.Minute
	// probeTimeout is short because a security group drops what it does not allow, and most allow none of the primary node's pages.
	probeTimeout = 3 * time.Second
)

// logFolder is where the cluster's logs are copied to, or "".
func (d *description) logFolder() string {
	uri := inS3(aws.ToString(d.LogUri))
	if uri == "" {
		return ""
	}
	return uri + "/" + aws.ToString(d.Id)
}

// inS3 returns a log URI as users write it, which EMR gives back with s3n. It is "" for an address of another kind.
func inS3(uri string) string {
	scheme, rest, _ := strings.Cut(uri, "://")
	if !strings.HasPrefix(scheme, "s3") {
		return ""
	}
	return "s3://" + strings.TrimRight(rest, "/")
}

// streamsIn lists the stderr and stdout under a folder. EMR keeps scripts and lists of files beside them.
func (s *scope) streamsIn(ctx context.Context, folder string) ([]location.File, error) {
	files, err := managed.FilesIn(ctx, s.access, folder, s.stepID == "" && path.Base(path.Dir(folder)) == "steps")
	return slices.DeleteFunc(files, func(file location.File) bool {
		name := strings.TrimSuffix(path.Base(file.Name), ".gz")
		return name != "stderr" && name != "stdout"
	}), err
}

// output is what a step printed: stderr, and then stdout.
type output struct {
	files   []location.File
	lacking []evidence.Source
}

func (s *scope) outputOf(ctx context.Context, d *description, of *step) output {
	var folders []string
	if own := inS3(of.logURI); own != "" {
		folders = []string{own + "/" + s.clusterID + "/steps/" + of.id, own + "/" + of.id}
	}
	if d.logFolder() != "" {
		folders = append(folders, d.logFolder()+"/steps/"+of.id)
	}
	if folders == nil {
		why := "the cluster keeps no logs: create it with --log-uri s3://BUCKET/logs"
		if !d.hasEnded() {
			why += ". For now they are in /mnt/var/log/hadoop/steps/" + of.id + " on its primary node"
		}
		return output{lacking: []evidence.Source{evidence.FailedSource("the step's output", evidence.DriverLog, errors.New(why))}}
	}
	var failure error
	for _, folder := range folders {
		files, err := s.streamsIn(ctx, folder)
		if len(files) > 0 {
			return output{files: files}
		}
		failure = cmp.Or(failure, err)
	}
	if failure == nil && of.mayDeliverMore() {
		failure = errors.New("it has not reached S3 yet: EMR copies logs every five minutes")
	} else if failure == nil {
		failure = errors.New("it is not in S3: a lifecycle rule may have deleted it, or the cluster's instance profile may not write there")
	}
	return output{lacking: []evidence.Source{evidence.FailedSource(safetext.Clean(folders[0]), evidence.DriverLog, failure)}}
}

func (s *step) mayDeliverMore() bool { return s.state().Active() || time.Since(s.end) < lastDelivery }

// mayNameMore is true of a step that has ended, and whose applications are known only from an earlier copy of its output.
func (s *step) mayNameMore(conf *evidence.Conf, printed output) bool {
	hasOnlyOne := s.runsSpark() && isInClusterMode(conf)
	isLater := func(file location.File) bool { return file.Modified.After(s.end) }
	return len(s.appIDs) == 0 && !hasOnlyOne && !s.state().Active() && s.mayDeliverMore() && !slices.ContainsFunc(printed.files, isLater)
}

// readIDs is what was read from a step's output when that had a size.
type readIDs struct {
	ids     []string
	size    int64
	isFinal bool
}

// appIDsOf returns a step's applications, as EMR lists them or else as its output shows.
func (s *scope) appIDsOf(ctx context.Context, of *step, printed output) ([]string, error) {
	if len(of.appIDs) > 0 || len(printed.files) == 0 {
		return of.appIDs, nil
	}
	read := readIDs{isFinal: !of.mayDeliverMore()}
	for _, file := range printed.files {
		read.size += file.Size
	}
	if known, ok := s.appIDs.Load(of.id); ok && known.(readIDs).size == read.size {
		return known.(readIDs).ids, nil
	}
	// A script may send stderr to stdout. Otherwise that is the program's own, and can quote anything.
	for _, file := range printed.files {
		var err error
		if read.ids, err = managed.AppIDsIn(ctx, s.access.Scan, file); err != nil {
			return nil, fmt.Errorf("%s: %w", safetext.Clean(file.Name), err)
		}
		if read.ids != nil || of.runsSpark() {
			break
		}
	}
	s.appIDs.Store(of.id, read)
	return read.ids, nil
}

// addContainers adds the logs of the job's executors and application masters, which in cluster mode hold its driver.
// The step may be nil.
func (s *scope) addContainers(ctx context.Context, job *cluster.Job, d *description, of *step) {
	if job.ID == "" || d.logFolder() == "" {
		return
	}
	list := s.streamsIn
	if s.access.Scan != nil && !job.Submission.Exit.Failed {
		// In client mode the step's own output is the driver's.
		if of != nil && of.runsSpark() && !isInClusterMode(job.Conf) {
			return
		}
		list = s.streamsOfMasters
	}
	folder := d.logFolder() + "/containers/" + job.ID
	files, err := list(ctx, folder)
	if err != nil {
		managed.Lack(job, folder, evidence.ExecutorLog, err.Error())
		return
	}
	var containers []string
	for _, file := range files {
		containers = append(containers, path.Dir(file.Name))
	}
	containers = slices.Compact(containers)
	if len(containers) > maxContainers {
		first := containers[maxContainers/2]
		last := containers[len(containers)-maxContainers/2-1]
		files = slices.DeleteFunc(files, func(file location.File) bool {
			container := path.Dir(file.Name)
			return container >= first && container <= last && !strings.HasSuffix(container, masterSuffix)
		})
		note := fmt.Sprintf("of its %d containers only the first and the last %d were read; add this folder as a target for all", len(containers), maxContainers/2)
		job.Sources = append(job.Sources, evidence.Source{Name: safetext.Clean(folder), Kind: evidence.ExecutorLog, Status: evidence.Skipped, Notes: []string{note}})
	}
	job.Files = slices.Concat(job.Files, files)
}

// streamsOfMasters is streamsIn for an application's folder, without its executors.
func (s *scope) streamsOfMasters(ctx context.Context, folder string) (files []location.File, err error) {
	_, entries, err := managed.List(ctx, s.access, folder)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name, masterSuffix) && err == nil {
			var more []location.File
			more, err = s.streamsIn(ctx, folder+"/"+entry.Name)
			files = append(files, more...)
		}
	}
	return files, err
}

func isInClusterMode(conf *evidence.Conf) bool { return conf.Is(spark.KeyDeployMode, "cluster") }

// addEventLog says where the job's event log is, or how to have one.
func (s *scope) addEventLog(ctx context.Context, job *cluster.Job, d *description) {
	if job.ID == "" {
		return
	}
	const howToKeep = "to keep the next run's, add --conf spark.eventLog.dir=s3://BUCKET/spark-events to the step, or set that in the cluster's spark-defaults"
	dir := cmp.Or(job.Conf.Get(evidence.KeyEventLogDir), defaultEventLogDir)
	mayRun := job.Submission.State != evidence.Finished && job.Submission.State != evidence.Aborted
	if mayRun {
		s.addServer(ctx, job, d, "8088", "/ws/v1/cluster/info")
	}
	switch {
	case job.Conf.Is(evidence.KeyEventLog, "false"):
		managed.Lack(job, managed.TheEventLog, evidence.EventLog, "spark.eventLog.enabled is false; set it to true, and "+howToKeep)
	case managed.IsInStore(dir):
		job.EventLogDirs = []string{dir}
	case d.hasEnded():
		managed.Lack(job, dir, evidence.EventLog, "it went with the cluster. For 30 days the EMR console's Spark history server has a copy: "+
			"download it there, and add the zip to the command; "+howToKeep)
	default:
		s.addServer(ctx, job, d, "18080", "/api/v1/version")
		managed.Lack(job, dir, evidence.EventLog, fmt.Sprintf("only the cluster's history server has it. Run `ssh -N -L 18080:localhost:18080 hadoop@%s`, "+
			"and add --history http://localhost:18080; %s", cmp.Or(d.primaryHost(), "PRIMARY-NODE"), howToKeep))
	}
}

// primaryHost is "" unless the node has a plain name.
func (d *description) primaryHost() string {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.-]*$`).FindString(aws.ToString(d.MasterPublicDnsName))
}

// addServer adds a server of the primary node, if that can be reached from here.
func (s *scope) addServer(ctx context.Context, job *cluster.Job, d *description, port, page string) {
	if d.hasEnded() || d.primaryHost() == "" {
		return
	}
	address := "http://" + net.JoinHostPort(d.primaryHost(), port)
	answers, asked := s.reachable.Load(address)
	if !asked {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		answers = s.access.Client.JSON(ctx, address+page, new(any)) == nil
		s.reachable.Store(address, answers)
	}
	if answers.(bool) {
		job.Servers = append(job.Servers, address)
	}
}
