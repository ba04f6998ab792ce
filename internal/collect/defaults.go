package collect

import (
	"errors"
	"slices"
	"strings"

	"github.com/gpudoctor/gpudoctor/internal/evidence"
	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
)

// defaults returns the configuration that says where things are: the user's file if it does, or else Spark's own.
func (c *collector) defaults() (*evidence.Conf, error) {
	if conf := c.app.Intended; c.Intended != nil || conf.Get(evidence.KeyEventLogDir)+conf.Get(evidence.KeyHistoryDir) != "" {
		return conf, nil
	}
	name := sparkconf.DefaultsPath(c.Getenv)
	if name == "" {
		return nil, errors.New("there is no spark-defaults.conf to say where to look: neither SPARK_CONF_DIR nor SPARK_HOME is set")
	}
	return readProperties(name)
}

func defaultMaster(conf *evidence.Conf) []string {
	if conf.Manager() == evidence.Standalone {
		return []string{conf.Get(evidence.KeyMaster)}
	}
	return nil
}

func (c *collector) defaultPlaces() (places []place, remarks []string) {
	const hint = "Say where it is: --history URL or --log-dir DIR if it has ended; --ui, --master or --yarn while it runs."
	conf, err := c.defaults()
	if err != nil {
		return nil, []string{err.Error(), hint}
	}
	from := " (from " + conf.Origin.Source + ")"
	dirs, servers := c.defaultAddresses(conf)
	for _, dir := range dirs {
		places = append(places, c.folderPlace(dir, from))
	}
	for _, address := range servers {
		places = append(places, c.serverPlace(address, from))
	}
	if places == nil {
		return nil, []string{conf.Origin.Source + " names no spark.eventLog.dir and no server.", hint}
	}
	return places, []string{hint}
}

// defaultAddresses returns the folders and the servers that a Spark configuration names.
func (c *collector) defaultAddresses(conf *evidence.Conf) (dirs, servers []string) {
	c.opener.S3Endpoint = conf.Get("spark.hadoop.fs.s3a.endpoint")
	dirs = []string{conf.Get(evidence.KeyEventLogDir), conf.Get(evidence.KeyHistoryDir)}
	if dirs[0] == "" && conf.Is(evidence.KeyEventLog, "true") {
		dirs[0] = evidence.DefaultEventLogDir
	}
	servers = strings.Fields(conf.Get(evidence.KeyHistoryServer))
	if len(c.Current) == 0 {
		servers = slices.Concat(servers, defaultMaster(conf), strings.Fields(conf.Get(evidence.KeyResourceManager)))
	}
	return slices.DeleteFunc(slices.Compact(dirs), func(dir string) bool { return dir == "" }), servers
}
