package proctable

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
)

// hostNamespace is the inode of the first PID namespace, which the kernel fixes.
const hostNamespace = "pid:[4026531836]"

// InContainer reports whether this process sees only a part of the host's processes.
func (t *Table) InContainer() bool {
	namespace, err := os.Readlink(filepath.Join(t.root, "self", "ns", "pid"))
	return err != nil || namespace != hostNamespace
}

// InWSL reports whether this is Windows' Linux.
func (t *Table) InWSL() bool {
	release, _ := os.ReadFile(filepath.Join(t.root, "sys", "kernel", "osrelease"))
	return strings.Contains(strings.ToLower(string(release)), "microsoft")
}

// Cards counts the GPUs that the kernel has, of which a cgroup can hide some from NVML.
func (t *Table) Cards() int {
	entries, _ := os.ReadDir(filepath.Join(t.root, "driver", "nvidia", "gpus"))
	return len(entries)
}

var cgroups = []struct {
	kind    string
	pattern lazy.Pattern
}{
	{"pod ", lazy.Regexp(`kubepods.*pod([0-9a-f]{8})[-_]`)},
	{"YARN ", lazy.Regexp(`/(container_\w+)`)},
	{"container ", lazy.Regexp(`[-/]([0-9a-f]{12})[0-9a-f]{52}`)},
}

// Two lines of a process's status. procfs panics on a line with more fields than it expects.
var (
	realUID   = lazy.Regexp(`(?m)^Uid:\t(\d+)`)
	nestedPID = lazy.Regexp(`(?m)^NSpid:\t\d+\t\d`)
)

// placeOf returns a process's user, and its pod or container if that is not this process's own.
func (t *Table) placeOf(pid int) (user, container string) {
	status, _ := os.ReadFile(t.path(pid, "status"))
	if m := realUID().FindSubmatch(status); m != nil {
		user = t.userName(string(m[1]))
	}
	if nestedPID().Match(status) {
		container = "a container"
	}
	groups, _ := os.ReadFile(t.path(pid, "cgroup"))
	if own, _ := os.ReadFile(filepath.Join(t.root, "self", "cgroup")); string(own) == string(groups) {
		return user, container
	}
	for _, cgroup := range cgroups {
		if m := cgroup.pattern().FindSubmatch(groups); m != nil {
			return user, cgroup.kind + string(m[1])
		}
	}
	return user, container
}

type listener struct {
	port  int
	inode uint64
}

// listeners are those of a process's network namespace.
func (t *Table) listeners(pid int) (found []listener) {
	const listening = 0x0A
	fs, err := procfs.NewFS(t.path(pid, ""))
	if err != nil {
		return nil
	}
	v4, _ := fs.NetTCP()  //nolint:staticcheck // Netlink cannot look into another process's namespace.
	v6, _ := fs.NetTCP6() //nolint:staticcheck // As above.
	for _, socket := range slices.Concat(v4, v6) {
		if socket.St == listening {
			found = append(found, listener{int(socket.LocalPort), socket.Inode})
		}
	}
	return found
}
