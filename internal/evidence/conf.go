package evidence

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/spark"
	"github.com/gpudoctor/gpudoctor/internal/text/lazy"
	"github.com/gpudoctor/gpudoctor/internal/text/safetext"
)

// Conf is a Spark configuration. A nil Conf has no keys.
type Conf struct {
	Origin Origin
	Written
	values map[string]string
	// origins is nil where the keys have no lines of their own.
	origins map[string]Origin
}

// NewConf copies values, masking secrets.
func NewConf(origin Origin, values map[string]string) *Conf {
	c := &Conf{Origin: origin, values: make(map[string]string, len(values))}
	for key, value := range values {
		c.values[safetext.Printable(key)] = safetext.Setting(key, value)
	}
	return c
}

// With returns a copy in which a key has another value, or none if that is empty.
func (c *Conf) With(key, value string) *Conf {
	changed := *c
	changed.values = maps.Clone(c.values)
	changed.values[key] = safetext.Setting(key, value)
	if value == "" {
		delete(changed.values, key)
	}
	return &changed
}

// Get returns the key's value, or "".
func (c *Conf) Get(key string) string {
	if c == nil {
		return ""
	}
	return c.values[key]
}

// Is compares the key's value as Spark and the plugin do, whatever its case.
func (c *Conf) Is(key, value string) bool { return strings.EqualFold(c.Get(key), value) }

// Number returns the key's value, or 0 if it is no number.
func (c *Conf) Number(key string) float64 {
	n, _ := strconv.ParseFloat(c.Get(key), 64)
	// No setting is that large, and NaN is not one either.
	if !(math.Abs(n) < 1<<40) {
		return 0
	}
	return n
}

// Lists reports whether the key's comma-separated value has the item.
func (c *Conf) Lists(key, item string) bool { return ListHas(c.Get(key), item) }

// ListHas reports whether a comma-separated list has the item.
func ListHas(list, item string) bool {
	for listed := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(listed) == item {
			return true
		}
	}
	return false
}

// Keys returns the keys with the prefix, sorted.
func (c *Conf) Keys(prefix string) []string {
	if c == nil {
		return nil
	}
	var keys []string
	for key := range c.values {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Fact cites one setting.
func (c *Conf) Fact(key string) Fact {
	if c.Get(key) == "" {
		return Fact{key + " is not set", c.Origin}
	}
	return Fact{safetext.Clean(key + "=" + c.Get(key)), cmp.Or(c.origins[key], c.Origin)}
}

// Manager returns the cluster manager that the master names, which may be zero.
func (c *Conf) Manager() spark.Manager { return spark.ManagerOf(c.Get(KeyMaster)) }

// Service returns the vendor's service whose settings it has, which may be zero.
func (c *Conf) Service() spark.Service {
	if c != nil && c.Platform.Service.Title != "" {
		return c.Platform.Service
	}
	hasKeys := func(prefix string) bool { return len(c.Keys(prefix)) > 0 }
	for _, service := range spark.Services {
		if slices.ContainsFunc(service.KeyPrefixes, hasKeys) {
			return service
		}
	}
	return spark.Service{}
}

// Local reports whether the master is local mode.
func (c *Conf) Local() bool { return spark.IsLocal(c.Get(KeyMaster)) }

// IsGPUResource reports whether a resource's name stands for GPUs or MIG instances.
func IsGPUResource(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "gpu") || strings.HasPrefix(name[strings.LastIndex(name, "/")+1:], "mig")
}

// IsGPUResource is also true of the name that the plugin is told to use.
func (c *Conf) IsGPUResource(name string) bool {
	return IsGPUResource(name) || name != "" && name == c.Get(KeyResourceName)
}

// GPURequest returns the key with which the default profile asks for GPUs for each "executor" or "task", or "".
func (c *Conf) GPURequest(holder string) string {
	prefix := "spark." + holder + ".resource."
	for _, key := range c.Keys(prefix) {
		name, ok := strings.CutSuffix(strings.TrimPrefix(key, prefix), ".amount")
		if ok && c.IsGPUResource(name) && c.Number(key) > 0 {
			return key
		}
	}
	return ""
}

// Conf returns the best knowledge of the start-up configuration: Spark's own record, or else the user's file.
func (a *App) Conf() *Conf {
	if a.Env != nil {
		return a.Env
	}
	return a.Intended
}

var size = lazy.Regexp(`^(\d{1,15})\s*(b|[kmgt]b?|)$`)

// Bytes returns a size that is in bytes unless it has a unit, or 0.
func (c *Conf) Bytes(key string) int64 { return c.size(key, "b") }

// Megabytes returns an amount of memory, which is in MiB unless it has a unit, or 0.
func (c *Conf) Megabytes(key string) int { return int(c.size(key, "m") >> 20) }

func (c *Conf) size(key, defaultUnit string) int64 {
	m := size().FindStringSubmatch(strings.ToLower(c.Get(key)))
	if m == nil {
		return 0
	}
	n, _ := strconv.ParseInt(m[1], 10, 64)
	shift := 10 * strings.IndexByte("bkmgt", cmp.Or(m[2], defaultUnit)[0])
	return min(n, 1<<50>>shift) << shift
}
