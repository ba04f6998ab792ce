package checks

import (
	"maps"
	"slices"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/lists"
	"github.com/gpudoctor/gpudoctor/internal/spark"
)

const (
	// waitTime is how long an application may wait for room that others have, or that is yet to come.
	waitTime evidence.Millis = 30 * 1000
	// scaleUpTime is how long a cluster that grows may take to bring up a node with GPUs.
	scaleUpTime evidence.Millis = 10 * 60 * 1000
)

func liveWorkers(c *evidence.Cluster) []*evidence.Worker {
	return slices.DeleteFunc(slices.Clone(c.Workers), func(w *evidence.Worker) bool { return !w.Alive })
}

func describeWorker(w *evidence.Worker, text string) evidence.Fact {
	return evidence.Fact{Text: w.ID + " " + text, Origin: w.Origin}
}

// forEachApp makes a check on a cluster from one on an application in it.
func forEachApp(check func(*evidence.Cluster, *evidence.ClusterApp) []Finding) func(*evidence.Cluster) []Finding {
	return func(c *evidence.Cluster) (found []Finding) {
		for _, app := range c.Apps {
			for _, f := range check(c, app) {
				f.Subject = app.ID
				found = append(found, f)
			}
		}
		return found
	}
}

type gpuHost struct {
	name   string
	gpus   int
	origin evidence.Origin
}

// gpuHosts counts the GPUs that an application held on each host, most first. Only addresses that workers
// assign tell GPUs apart.
func gpuHosts(app *evidence.App) (hosts []gpuHost) {
	if !app.Conf().Manager().WorkersAssignGPUs {
		return nil
	}
	addresses := map[string][]string{}
	origins := map[string]evidence.Origin{}
	for _, e := range executors(app) {
		for _, address := range e.GPUs {
			addresses[e.Host] = lists.AppendNew(addresses[e.Host], address)
			origins[e.Host] = e.Origin
		}
	}
	for _, name := range slices.Sorted(maps.Keys(addresses)) {
		hosts = append(hosts, gpuHost{name: name, gpus: len(addresses[name]), origin: origins[name]})
	}
	slices.SortStableFunc(hosts, func(x, y gpuHost) int { return y.gpus - x.gpus })
	return hosts
}

// retryTime is how often Spark repeats a warning that it waits for executors or for slots.
const retryTime evidence.Millis = 15 * 1000

// scaleUpAllowance is how long a wait for the first executor may be no more than scale-up.
func scaleUpAllowance(app *evidence.App) evidence.Millis {
	if app.Conf().Manager().MayAddNodes || spark.ManagerOfID(app.ID).MayAddNodes {
		return scaleUpTime
	}
	return waitTime
}
