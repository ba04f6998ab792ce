// Package managed has what the services share that run Spark on a cloud's machines, and keep its logs in a store.
package managed

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/cluster"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// MinPause keeps a watch far below the services' limits on requests.
const MinPause = 10 * time.Second

// Document writes a part of a service's answer for package sparkconf.
func Document(name string, value any) cluster.Document {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	// It was decoded from JSON.
	_ = encoder.Encode(value)
	return cluster.Document{Name: name, Text: []byte(text.String())}
}

// Configure gives a job the documents that have settings in them, of which the later override the earlier. The scan
// may be nil.
func Configure(scan *cluster.Scan, job *cluster.Job, documents ...cluster.Document) {
	var layers sparkconf.Layers
	for _, document := range documents {
		text := string(document.Text)
		// All the jobs of a cluster have its document.
		file, err := cluster.Once(scan, "settings of "+document.Name+"\n"+text, func() (sparkconf.File, error) {
			return sparkconf.ReadJSON(document.Name, strings.NewReader(text))
		})
		if err == nil && len(file.Jobs) == 1 {
			layers = append(layers, file.Jobs[0])
			job.Documents = append(job.Documents, document)
		}
	}
	if layers != nil {
		job.Conf = layers.Conf()
	}
}

// Lack lists evidence that a job does not have, with the step that would supply it.
func Lack(job *cluster.Job, name string, kind evidence.SourceKind, why string) {
	job.Sources = append(job.Sources, evidence.FailedSource(safetext.Clean(name), kind, errors.New(why)))
}

// TheEventLog names one whose place is not known.
const TheEventLog = "the event log"

var cloudScheme = lazy.Regexp(`^(?:s3[an]?|gs|abfss?|wasbs?)://`)

// IsInStore is false of a place on the cluster itself, which a path with no scheme is too.
func IsInStore(address string) bool { return cloudScheme().MatchString(address) }

// Age is how long something ran or has run. end is zero while it runs.
func Age(start, end time.Time) evidence.Millis {
	if start.IsZero() {
		return 0
	}
	if end.IsZero() {
		end = time.Now()
	}
	return evidence.Millis(max(end.Sub(start).Milliseconds(), 0))
}

// StateInWords writes a service's state, such as CANCEL_PENDING, for a sentence.
func StateInWords(state string) string {
	return safetext.Clean(strings.ToLower(strings.ReplaceAll(state, "_", " ")))
}

// Failure is the exit of a job that its service lists as failed. The reason may be "".
func Failure(statement, reason string, origin evidence.Origin) evidence.Exit {
	if reason = strings.Join(strings.Fields(reason), " "); reason != "" {
		statement += ": " + strings.TrimSuffix(safetext.Clean(reason), ".")
	}
	return evidence.Exit{Failed: true, Fact: evidence.Fact{Text: statement, Origin: origin}}
}

// WaitsForSpark is false where spark-submit exits once YARN has the application, so that its end says nothing.
func WaitsForSpark(conf *evidence.Conf) bool {
	return !conf.Is(spark.KeyDeployMode, "cluster") || !conf.Is(spark.YARN.WaitKey, "false")
}
