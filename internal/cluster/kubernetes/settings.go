package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

const (
	// confVolume is the driver's volume with the ConfigMap that spark-submit makes, which has no label to find it by.
	confVolume     = "spark-conf-volume"
	propertiesFile = "spark.properties"
)

// settings are a job's configuration. Its fields are zero where that could not be read.
type settings struct {
	conf *evidence.Conf
	// document is in the form that the user wrote, as nearly as the cluster has it.
	document *cluster.Document
	source   evidence.Source
	podGPUs  evidence.Setting
	// isFinal says that they are those of the driver's ConfigMap, which cannot change.
	isFinal bool
}

// readSettings prefers the driver's ConfigMap to a SparkApplication, since it has all that the operator has added.
func (s *scope) readSettings(ctx context.Context, j *job) settings {
	var ofApplication settings
	if j.application != nil {
		ofApplication = parseSettings(j.application.manifest())
	}
	name := configMapOf(j.driver)
	if name == "" {
		return ofApplication
	}
	source := safetext.Clean(name + "/" + propertiesFile)
	var configMap ConfigMap
	err := s.client.Get(ctx, ConfigMaps, s.namespace, name, &configMap)
	if errors.Is(err, fs.ErrNotExist) {
		// spark-submit makes it just after the pod.
		err = errors.New("the driver's ConfigMap is not there")
	}
	if err != nil {
		ofApplication.source = evidence.FailedSource(source, evidence.Configuration, err)
		return ofApplication
	}
	read := parseSettings(cluster.Document{Name: source, Text: []byte(ofOneRun().ReplaceAllString(configMap.Data[propertiesFile], "#"))})
	read.isFinal = true
	if j.applicationRef().name != "" {
		// An operator's webhook changes the pods without Spark's knowing, so these settings alone would mislead lint.
		read.document = ofApplication.document
		read.podGPUs = ofApplication.podGPUs
	}
	return read
}

// ofOneRun are the lines that belong to one run, and to no configuration that a user would keep.
var ofOneRun = lazy.Regexp(`(?m)^spark\.(?:app\.(?:id|submitTime)|driver\.host|kubernetes\.(?:submitInDriver|driver\.label\.` + spark.LabelMark + `))=.*$`)

func configMapOf(driver *Pod) string {
	if driver == nil {
		return ""
	}
	for _, volume := range driver.Spec.Volumes {
		if strings.HasPrefix(volume.Name, confVolume) && volume.ConfigMap != nil {
			return volume.ConfigMap.Name
		}
	}
	return ""
}

func parseSettings(document cluster.Document) settings {
	file, err := sparkconf.ReadFile(document.Name, bytes.NewReader(document.Text))
	layers := sparkconf.Layers(slices.Concat(file.Defaults, file.Jobs))
	if err != nil || len(layers) == 0 {
		return settings{source: evidence.FailedSource(document.Name, evidence.Configuration, cmp.Or(err, errors.New("it has no setting")))}
	}
	source := evidence.Source{Name: document.Name, Kind: evidence.Configuration, Status: evidence.Complete}
	return settings{
		conf:     layers.Conf(),
		document: &document,
		source:   source,
		podGPUs:  layers[len(layers)-1].PodGPUs,
	}
}

// manifest is the object without what the cluster has added to it.
func (a *application) manifest() cluster.Document {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	// What was decoded from JSON can be encoded.
	_ = encoder.Encode(map[string]any{
		"apiVersion": a.object.APIVersion,
		"kind":       "SparkApplication",
		"metadata":   map[string]string{"name": a.ref.name, "namespace": a.object.Metadata.Namespace},
		"spec":       a.object.Spec,
	})
	return cluster.Document{Name: safetext.Clean("sparkapplication/" + a.ref.name + ".yaml"), Text: text.Bytes()}
}

// eventLogAdvice is for a job whose event log is lost, or was never written.
const eventLogAdvice = "submit it with --conf spark.eventLog.enabled=true --conf spark.eventLog.dir=s3a://BUCKET/spark-events, or another store or volume"

// eventLogDir returns the folder that has a job's event log, or why it cannot be read from here.
func (s *scope) eventLogDir(j *job, conf *evidence.Conf) (string, error) {
	if conf == nil {
		return "", errors.New("the job's configuration could not be read; add --log-dir DIR or --history URL")
	}
	if !conf.Is(evidence.KeyEventLog, "true") {
		return "", errors.New("the job was submitted without an event log; " + eventLogAdvice + ". If its code turns one on, add --log-dir DIR")
	}
	dir := cmp.Or(conf.Get(evidence.KeyEventLogDir), evidence.DefaultEventLogDir)
	address, err := url.Parse(dir)
	switch {
	case err != nil:
		return "", fmt.Errorf("%s is no address that can be read; add --log-dir DIR or --history URL", dir)
	case address.Scheme == "" || address.Scheme == "file":
		return s.folderOfPod(j, address.Path)
	case strings.HasPrefix(address.Scheme, "s3"):
		return dir, checkEndpoint(j.endpointOf(conf, address.Host), address.Host, s.getenv)
	}
	return dir, nil
}

// folderOfPod takes a path in the driver's pod for one of this host only if it has the job's log, as a shared volume does.
func (s *scope) folderOfPod(j *job, dir string) (string, error) {
	// A folder that cannot be listed has no log for this purpose.
	entries, _ := cluster.Once(s.scan, "this host's "+dir, func() ([]fs.DirEntry, error) { return os.ReadDir(dir) })
	if j.id != "" && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return strings.Contains(entry.Name(), j.id) }) {
		return dir, nil
	}
	driver := cmp.Or(j.driver, j.lostDriver)
	if driver == nil {
		return "", fmt.Errorf("%s is a folder of the driver's, and this host has no log of the job there; add --log-dir DIR or --history URL", dir)
	}
	if volume := lastingVolumeAt(driver, dir); volume != "" {
		return "", fmt.Errorf("%s is on the driver's volume %s; add --history URL, or mount or copy that and add --log-dir DIR", dir, volume)
	}
	return "", fmt.Errorf("%s is on the driver pod's own disk, which goes when the driver ends; %s", dir, eventLogAdvice)
}

// lastingVolumeAt names the volume that has a folder of a pod, if that outlives the pod.
func lastingVolumeAt(pod *Pod, dir string) string {
	for _, mount := range pod.SparkContainer().VolumeMounts {
		if !strings.HasPrefix(path.Clean(dir)+"/", path.Clean(mount.MountPath)+"/") {
			continue
		}
		for _, volume := range pod.Spec.Volumes {
			switch {
			case volume.Name != mount.Name, volume.EmptyDir != nil:
			case volume.PersistentVolumeClaim != nil:
				return volume.PersistentVolumeClaim.ClaimName
			default:
				return volume.Name
			}
		}
	}
	return ""
}

// endpointOf returns the server that a job names for a bucket, or "". Kubeflow's SparkApplication has a map of its own for
// Hadoop's settings.
func (j *job) endpointOf(conf *evidence.Conf, bucket string) string {
	var ofApplication map[string]any
	if j.application != nil {
		ofApplication, _ = j.application.object.Spec["hadoopConf"].(map[string]any)
	}
	get := func(key string) string {
		value, _ := ofApplication[key].(string)
		return cmp.Or(conf.Get("spark.hadoop."+key), value)
	}
	return cmp.Or(get("fs.s3a.bucket."+bucket+".endpoint"), get("fs.s3a.endpoint"))
}

func ownEndpoint(getenv func(string) string) string {
	return cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"))
}

// checkEndpoint refuses a bucket that is not at AWS, until the user has named its server. Whoever may submit a job must
// not get to choose where another user's keys are sent, and at AWS that bucket would be a stranger's.
func checkEndpoint(endpoint, bucket string, getenv func(string) string) error {
	if endpoint == "" || ownEndpoint(getenv) != "" || strings.Contains(endpoint, ".amazonaws.com") {
		return nil
	}
	return fmt.Errorf("it is in the bucket %s at %s; to have your keys sent there, set AWS_ENDPOINT_URL_S3 to that store's address as this host reaches it", bucket, endpoint)
}
