package checks_test

import (
	"testing"

	lt "github.com/gpudoctor/gpudoctor/internal/testkit/logtest"
)

func TestARMHostsNeedTheirOwnJar(t *testing.T) {
	on := func(system string, conf lt.Conf) *lt.Log {
		return lt.NewLog(conf).Event("EnvironmentUpdate", lt.Object{"Spark Properties": conf, "System Properties": lt.Object{"os.name": system, "os.arch": "aarch64"}})
	}
	plain := lt.Loaded.With("spark.jars", newJar)
	run(t, "processor-mismatch",
		logged("no task ran", on("Linux", plain).End(), "warning", "rapids-4-spark_2.12-25.04.0-cuda11-arm64.jar"),
		logged("the executors are not on ARM", on("Linux", plain).Query(lt.GPUQuery(1)).End(), ""),
		logged("a laptop submits", on("Mac OS X", plain).End(), ""),
		logged("the right jar", on("Linux", lt.Loaded.With("spark.jars", "rapids-4-spark_2.12-25.04.0-cuda11-arm64.jar")).End(), ""),
	)
	run(t, "plugin-not-configured",
		logged("the jar to add", on("Linux", lt.Cluster).Query(lt.CPUQuery(10)).End(), "info", "-26.08.1-cuda12-arm64.jar"),
		logged("it is there", on("Linux", plain).Query(lt.GPUQuery(10)).End(), ""),
	)
}
