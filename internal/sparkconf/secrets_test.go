package sparkconf_test

import (
	"strings"
	"testing"

	"github.com/gpudoctor/gpudoctor/internal/sparkconf"
)

func TestTheApplicationsOwnSecretsAreMasked(t *testing.T) {
	const kept = "j.py -p 200 -p /data/in -k a.csv -partitions 8 --mode train --partition-key day --run 2026-01-05T10:00:00Z --day 20260105T1000Z " +
		"--model resnet50_v2_fp16 --in s3://b/3f9a1c7e5b2d4a68/x --gpu h100x8 --auth true"
	for line, want := range map[string]string{
		kept:                             kept,
		"j.py -u etl -p x":               "j.py -u etl -p '***'",
		"j.py -phunter2 -P hunter":       "j.py '-p***' -P '***'",
		"j.py --db-pw=a --key b DB_PW=c": "j.py '--db-pw=***' --key '***' 'DB_PW=***'",
		"j.py 3f9a1c7e5b2d4a68 -x Zq7Lm2xV9/Kp4Rt+":    "j.py '***' -x '***'",
		"--conf spark.executorEnv.STRIPE_KEY=abc j.py": "--conf 'spark.executorEnv.STRIPE_KEY=***' j.py",
		"--conf spark.executorEnv.TZ=UTC j.py":         "--conf spark.executorEnv.TZ=UTC j.py",
	} {
		command, _ := sparkconf.ParseCommand(strings.Fields("spark-submit " + line))
		if got := strings.ReplaceAll(command.Document.String(), "\\\n  ", ""); got != "spark-submit "+want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}
