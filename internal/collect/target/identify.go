package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/collect/choice"
	"github.com/gpudoctor/gpudoctor/internal/collect/logfile"
	"github.com/gpudoctor/gpudoctor/internal/errorkind"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/httpclient"
	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/storage/location"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

var (
	hostAndPort = lazy.Regexp(`^[\w.-]+:\d+(?:/|$)`)
	idDigits    = lazy.Regexp(`^(?:application-)?[0-9a-f_-]+$`)
)

// isLikeAppID is true of a mistyped id too, so that the search can name the nearest.
func isLikeAppID(target string) bool {
	rest, hasPrefix := strings.CutPrefix(target, cmp.Or(spark.ManagerOfID(target).IDPrefix, "local-"))
	return hasPrefix && (idDigits().MatchString(rest) || evidence.FindAppID(target) == target)
}

// targets is what a request's targets have turned out to be.
type targets struct {
	sources Sources
	// current are the request's Current servers, with those that its targets name.
	current []string
	// folders are the targets in which more files may appear.
	folders []location.Place
	sorter  *logfile.Sorter
	// platform is nil unless a target is on one. listedByPlatform are the sources of its last answer.
	platform         *followedJob
	listedByPlatform []evidence.Source
}

// Identify lists the files that the targets name, and settles which application is meant. Called again, it adds the
// files that have appeared in folders.
func (r *Resolver) Identify(ctx context.Context) (Sources, error) {
	var err error
	if r.targets == nil {
		r.targets, err = r.resolveTargets(ctx)
	} else {
		err = r.targets.addNewFiles(ctx)
	}
	if err != nil {
		return Sources{}, err
	}
	t := r.targets
	if t.platform == nil {
		err = r.resolveID(ctx)
	} else if time.Since(t.platform.asked) >= t.platform.minPause {
		t.sources, err = t.askPlatform(ctx, t.sources)
	}
	return t.sources, err
}

// Keep makes later calls of Identify start from the application and the files that a search has found.
func (r *Resolver) Keep(found Sources) {
	kept := &r.targets.sources
	kept.ID = found.ID
	kept.OtherAttempts = found.OtherAttempts
	kept.EventLogs = found.EventLogs
	kept.TextLogs = found.TextLogs
	kept.Recordings = found.Recordings
}

// current returns the servers that know what runs now.
func (r *Resolver) current() []string {
	if r.targets == nil {
		return r.request.Current
	}
	return r.targets.current
}

func (r *Resolver) resolveTargets(ctx context.Context) (*targets, error) {
	request := r.request
	platform, err := r.openPlatform(ctx)
	if err != nil {
		return nil, err
	}
	opener := r.NewOpener()
	opener.Stop = request.Stop
	t := &targets{
		sources:  Sources{ID: request.ID, Attempt: request.Attempt},
		current:  slices.DeleteFunc(slices.Clone(request.Current), IsOnPlatform),
		platform: platform,
		sorter:   &logfile.Sorter{Opener: opener, Following: request.Following},
	}
	if err := t.addAll(ctx, request); err != nil {
		return nil, errors.Join(err, opener.Close())
	}
	if platform != nil {
		// What the user added may be the platform's id for the job, and not Spark's.
		platform.id = cmp.Or(request.Part, t.sources.ID)
		t.sources.ID = ""
	}
	t.sources.InFolders = len(t.folders) > 0 || platform != nil
	if request.AskDefaultMaster && !t.hasPlaces(request) && !t.sorter.HasSeenAny() {
		t.current = r.defaultMaster()
	}
	return t, nil
}

// hasPlaces reports whether the user has said where to search for an id.
func (t *targets) hasPlaces(request Request) bool {
	return len(request.History)+len(request.LogDirs)+len(t.current) > 0 || t.platform != nil
}

func (t *targets) addAll(ctx context.Context, request Request) (err error) {
	files := slices.Clone(request.Files)
	missing := map[string]error{}
	for i, target := range request.Targets {
		if slices.Contains(request.Targets[:i], target) {
			continue
		}
		found, err := t.add(ctx, request, target)
		if errors.Is(err, fs.ErrNotExist) {
			missing[target] = err
		} else if err != nil {
			return err
		}
		files = append(files, found...)
	}
	if t.sources, err = t.sources.withFiles(t.sorter, files); err != nil {
		return err
	}
	// Platforms make up ids of their own, which only the logs can tell from a mistyped file name.
	for _, target := range slices.Sorted(maps.Keys(missing)) {
		if !slices.ContainsFunc(t.sources.EventLogs, func(log *logfile.EventLog) bool { return log.ID == target }) {
			return missing[target]
		}
		if err := t.setID(target); err != nil {
			return err
		}
	}
	return nil
}

// add lists a target's files, or takes note of the application or the server that it names.
func (t *targets) add(ctx context.Context, request Request, target string) (files []location.File, err error) {
	opener := t.sorter.Opener
	_, isManager := kindByScheme(target)
	var name string
	switch {
	case target == "-":
		name = cmp.Or(request.StdinName, "standard input")
		files, err = opener.Pipe(name, request.Stdin)
	case strings.HasPrefix(target, sparkConnectScheme):
		return nil, errSparkConnect
	case IsOnPlatform(target):
		return nil, nil
	case isManager:
		t.current = append(t.current, target)
		return nil, nil
	case location.IsOnWeb(target):
		return t.addWebAddress(ctx, target)
	default:
		place, findErr := opener.Find(target)
		if findErr != nil {
			return nil, findErr
		}
		name = place.String()
		files, err = opener.Files(ctx, place)
		if len(files) > 0 && files[0].Place != nil && !files[0].Named {
			t.folders = append(t.folders, place)
		}
	}
	mayBeID := isLikeAppID(target) || t.hasPlaces(request) && !strings.ContainsAny(target, `/\.`)
	switch {
	case errors.Is(err, fs.ErrNotExist) && mayBeID:
		return nil, t.setID(target)
	case errors.Is(err, fs.ErrNotExist) && hostAndPort().MatchString(target):
		return nil, fmt.Errorf("%s is no file; if it is a server, write http://%[1]s", target)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, location.Cause(err))
	case len(files) == 0:
		return nil, errorkind.Mark(fmt.Errorf("%s: there is no file in it", name), ErrNotYet)
	}
	return files, nil
}

// addWebAddress takes an address for a server's page or, if it is none, for a file's.
func (t *targets) addWebAddress(ctx context.Context, target string) ([]location.File, error) {
	u, err := httpclient.Parse(target)
	if err != nil {
		return nil, err
	}
	page := splitPage(u)
	if !page.known {
		files, err := t.sorter.Opener.Download(ctx, httpclient.Name(u), target)
		if err == nil {
			return files, nil
		} else if !errors.Is(err, location.ErrPage) {
			return nil, fmt.Errorf("%s: %w", httpclient.Name(u), err)
		}
	}
	t.current = append([]string{page.server.String()}, t.current...)
	t.sources.Attempt = cmp.Or(t.sources.Attempt, page.attempt)
	if page.id == "" {
		return nil, nil
	}
	return nil, t.setID(page.id)
}

func (t *targets) setID(id string) error {
	if other := t.sources.ID; other != "" && other != id {
		return fmt.Errorf("%s and %s are two applications; check one at a time", other, id)
	}
	t.sources.ID = id
	return nil
}

func (t *targets) addNewFiles(ctx context.Context) (err error) {
	var files []location.File
	for _, folder := range t.folders {
		// A folder that cannot be listed now may be the next time.
		found, _ := t.sorter.Opener.Files(ctx, folder)
		files = append(files, slices.DeleteFunc(found, t.sorter.HasSeen)...)
	}
	t.sources, err = t.sources.withFiles(t.sorter, files)
	return err
}

// resolveID takes the event log's application or, with no log, the only one that runs on the servers. With no server
// to ask about it, the id can wait until the logs are read.
func (r *Resolver) resolveID(ctx context.Context) (err error) {
	t := r.targets
	hasFiles := len(t.sources.EventLogs)+len(t.sources.TextLogs) > 0
	hasTargets := len(r.request.Targets)+len(r.request.Files) > 0
	servers := slices.Concat(t.current, r.request.History)
	switch {
	case t.sources.ID != "", len(servers) == 0 && (hasFiles || hasTargets):
		return nil
	case len(t.sources.EventLogs) > 0:
		log, _, err := t.sources.EventLog()
		if log != nil {
			t.sources.ID = log.ID
		}
		return err
	case len(t.current) == 0 && hasFiles:
		return nil
	case len(servers) == 0:
		if t.current = r.defaultMaster(); t.current == nil {
			return choice.ErrNoTarget
		}
		servers = t.current
	}
	t.sources.ID, err = r.onlyRunningApp(ctx, servers)
	return err
}

// onlyRunningApp returns the id of the one application that runs on the servers. Beside the error of a server that does
// not answer, it returns the one that those before it have, so that a watch goes on with that.
func (r *Resolver) onlyRunningApp(ctx context.Context, servers []string) (id string, err error) {
	var running, ended []string
	for _, address := range servers {
		apps, err := r.listApps(ctx, address)
		if err != nil {
			return id, errorkind.Mark(fmt.Errorf("%s: %w", r.NameOf(address), err), ErrNotYet)
		}
		for _, app := range slices.Backward(apps) {
			label := appLabel(app.ID, app.Name)
			if !app.State.Active() {
				ended = append(ended, label)
			} else if !slices.Contains(running, label) {
				running = append(running, label)
				id = app.ID
			}
		}
		if len(running) > 1 {
			id = ""
		}
	}
	if err := chooseAmong(running, ended); err != nil {
		return "", err
	}
	return id, nil
}
