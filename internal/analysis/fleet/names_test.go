package fleet_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpudoctor/gpudoctor/internal/analysis/fleet"
	"github.com/gpudoctor/gpudoctor/internal/evidence"
)

// jobsOf takes runs of which only the names are known.
func jobsOf(names string) []string {
	var runs []fleet.Run
	for name := range strings.SplitSeq(names, "|") {
		runs = append(runs, fleet.Run{Name: name})
	}
	return fleet.JobNames(runs)
}

func TestNamesThatDifferOnlyInDatesAndIDsAreOneJob(t *testing.T) {
	for want, names := range map[string]string{
		"etl":                    "etl|etl",
		"etl-*":                  "etl-2026-01-05|etl-2026-01-31T23:10:00Z|etl-20260201|etl-20260202-0130|etl-1767607200|etl-2026-02-03 10:00:00.123456",
		"etl*":                   "etl20260105|etl20260106",
		"*_orders":               "2026_01_05_orders|2026_01_06_orders",
		"load *":                 "load 05/01/2026|load 1/6/2026|load Jan 7, 2026|load 8 January 2026|load Fri Jan 09 10:00:00 UTC 2026|load 10-Jan-2026",
		"close-*":                "close-2026-01|close-202602|close-2026-W11|close-2026Q2|close-2027",
		"short *":                "short 26-12-01|short 12/2/26|short 03.12.26|short 04-Dec-26|short 05DEC26|short 6 Dec|short Dec 7|short 12_28_26",
		"long *":                 "long December 1st, 2026|long 2nd December 2026|long 2026 12 03|long 2026年12月4日|long 2026-12-05 2:00|long 2026-12-06 02:00:00 CET",
		"period *":               "period Q1 2026|period Q2-2026|period 2026 Q3|period FY26|period FY2026-Q4|period H1_2027|period 02/2027|period W12-2027|period 2027 March|period Apr'27",
		"other *":                "other Mon Jan  5 10:00:00 2026|other Tue, 06 Jan 2026 10:00:00 +0000|other 7th of January 2026|other y2026m01d08|other 2026-01-09 9am|other 10. Jan 2026|other 11pm",
		"sales*":                 "salesJan2026|salesFeb2026",
		"etl_*":                  "etl_monday|etl_Tuesday|etl_thu|etl_FRIDAY",
		"load*":                  "loadSunday|loadMonday",
		"books *":                "books December|books January",
		"day * *":                "day Mon 2026-01-05|day Thu 2026-01-08",
		"sum-wk*":                "sum-wk52|sum-wk1",
		"epoch *":                "epoch 1764554400.123|epoch 1764640800.5",
		"emr *":                  "emr s-2GHT5K9P3XQ7L|emr s-ZKXQWPLMNBVCD",
		"cluster *":              "cluster 1201-020000-ab12cd34|cluster 1202-020001-zzyxkaqp",
		"dag.task.*":             "dag.task.manual__2026-01-04T10:22:31.123456+00:00_aB3dEfGh|dag.task.scheduled__2026-01-05T00:00:00+00:00|dag.task.scheduled__2026-01-06T00:00:00+00:00",
		"ingest dt=*/hr=*":       "ingest dt=2026-01-05/hr=01|ingest dt=2026-01-05/hr=02|ingest dt=2026-01-06/hr=01|ingest dt=2026-01-06/hr=02",
		"score-*":                "score-3f2b8c1e-9d4a-4f6b-8a2e-1c5d7e9f0a3b|score-00000000-1111-4222-8333-444444444444",
		"train-*":                "train-9f8e7d6c|train-12345678|train-abcdefab|train-a1b2c3d",
		"pod-*":                  "pod-x7k2p|pod-bcdfg|pod-24567|pod-zq9wv",
		"sync-*":                 "sync-48213|sync-48377|sync-9120",
		"report #*":              "report #7|report #8",
		"q66 run *":              "q66 run 9|q66 run 10",
		"agg (run_id=*)":         "agg (run_id=17)|agg (run_id=18)",
		"etl_v2-*-*":             "etl_v2-a1b2c3d-20260105|etl_v2-a1b2c3d-20260106|etl_v2-e4f5a6b-20260107|etl_v2-e4f5a6b-20260108",
		"job-123456-run-*-main":  "job-123456-run-900001-main|job-123456-run-900002-main",
		"hive *":                 "hive application_1767607200000_0001|hive application_1767607200000_0002",
		"売上-*":                   "売上-2026-01-05|売上-2026-01-06",
		"tenant-100234-export-*": "tenant-100234-export-20260105|tenant-100234-export-20260106",
	} {
		if got := slices.Compact(jobsOf(names)); len(got) != 1 || got[0] != want {
			t.Errorf("%s: got %q, want only %q", names, got, want)
		}
	}
}

func TestJobsThatOnlyLookAlikeStayApart(t *testing.T) {
	for names, want := range map[string]int{
		"nds-q66|nds-q72|nds-q14a|nds-q14b|nds-q23a":                                                            5,
		"query14a|query14b|query23a|query23b":                                                                   4,
		"query-1|query-2|query-3|query-10|query-100":                                                            5,
		"etl_v1-2026-01-05|etl_v2-2026-01-05":                                                                   2,
		"stage1-20260105|stage2-20260105|stage3-20260105":                                                       3,
		"sales-us-east-1 20260105|sales-us-east-2 20260105":                                                     2,
		"s3-export|s4-export|sf1000|sf3000|sf10000|sha256|sha512":                                               7,
		"resize-1080|resize-2160":                                                                               2,
		"resize-1080|resize-2160|resize-4320|resize-1080|resize-2160|resize-4320":                               3,
		"c-100234-20260105|c-100235-20260105|c-100234-20260106|c-100235-20260106":                               2,
		"job-111111-run-900001|job-222222-run-900002":                                                           2,
		"feed-decade|feed-facade|feed-defaced|feed-effaced|feed-march|feed-may":                                 6,
		"3f2b8c1e-9d4a-4f6b-8a2e-1c5d7e9f0a3b|00000000-1111-4222-8333-444444444444":                             2,
		strings.Repeat(strings.Repeat("c-100234|", 23)+"c-100235|", 3) + "c-100234":                             2,
		"orders-20260105|orders-20260105-backfill":                                                              2,
		"app-25.04.0|app-25.06.0|app_2.12-25.08.0|app_2.12-25.10.0":                                             4,
		"etl-monitor-Jan-05|etl-sunset-Jan-05|etl-sun|etl-wedding|etl-marketing|etl-market":                     6,
		"part-01-16|part-02-16|part-03-16|w2|w4|w8":                                                             6,
		"nds-q1-20260105|nds-q2-20260105|nds-q1-2026-01-06|nds-q2-2026-01-06|eu-01-2026-01-05|eu-02-2026-01-05": 4,
		"nds-q1-2026-01|nds-q2-2026-01|eu-01-2026-01|eu-02-2026-01":                                             4,
		"grid-1|grid-2|dryrun-1|dryrun-2":                                                                       4,
	} {
		got := jobsOf(names)
		if distinct := slices.Compact(slices.Sorted(slices.Values(got))); len(distinct) != want {
			t.Errorf("%s: got %q, want %d jobs", names, distinct, want)
		}
	}
}

func TestWhereNamesCannotTellTheRunsDo(t *testing.T) {
	// Runs with the same letter do the same work, one with a dot did none, and one with a capital starts before the last has ended.
	for _, test := range []struct{ names, work, want string }{
		{"etl-17|etl-18", "aa", "etl-*"},
		{"17_etl|18_etl|20_etl", "a.a", "*_etl"},
		{"etl-17|etl-18|etl-19", "aab", "etl-*"},
		{"ci-998-20260105|ci-999-20260106|ci-1000-20260107|ci-1001-20260108", "aaaa", "ci-*-*"},
		{"etl-x7k2p|etl-bq9wz", "aa", "etl-*"},
		{"dag-a8f3k2lq|dag-zmxnqpwe|dag-0k2jd9sl|dag-qwertyu1|dag-m4n5b6vc", "aaaaa", "dag-*"},
		{"eu-1-17|eu-2-17|eu-1-18|eu-2-18", "aAaA", "eu-1-* eu-2-*"},

		{"etl-1.4.2|etl-1.4.2|etl-1.4.3-SNAPSHOT|etl-2.0.0", "aa.a", "etl-*"},
		{"etl_v2.3-20260105|etl_v2.4-20260106", "aa", "etl_*-*"},
		{"etl-1.0.0|etl-2.0.0|etl-2.0.1", "abb", "etl-* etl-1.0.0"},
		{"etl-mon|etl-tue|etl-wed|etl-sun", "aaab", "etl-* etl-sun"},

		{"etl-1.4.2|etl-1.4.3", "ab", "etl-1.4.2 etl-1.4.3"},
		{"etl-1.4.2|etl-1.4.3", "aA", "etl-1.4.2 etl-1.4.3"},
		{"etl-1.4.2|etl-1.5.0|etl-1.4.2|etl-1.5.0", "aaaa", "etl-1.4.2 etl-1.5.0"},
		{"etl-v1|etl-v2|sample-0.1|sample-0.5", "aaaa", "etl-v1 etl-v2 sample-0.1 sample-0.5"},
		{"nds-q1-2026|nds-q2-2026", "ab", "nds-q1-2026 nds-q2-2026"},
		{"etl-sat|etl-sun", "ab", "etl-sat etl-sun"},
		{"export-jan|export-june", "aa", "export-jan export-june"},
		{"tpcds-17|tpcds-18|tpcds-19", "abc", "tpcds-17 tpcds-18 tpcds-19"},
		{"tpcds-q17|tpcds-q18", "aa", "tpcds-q17 tpcds-q18"},
		{"etl-17|etl-18", "..", "etl-17 etl-18"},
		{"etl-17|etl-18", "aA", "etl-17 etl-18"},
		{"etl-1|etl-2|etl-1|etl-2", "aaaa", "etl-1 etl-2"},
		{"eu-1-20260105|eu-2-20260105", "aa", "eu-1-* eu-2-*"},
		{"shard-1|shard-2", "aa", "shard-1 shard-2"},
		{"rows-10|rows-100|rows-1000", "aaa", "rows-10 rows-100 rows-1000"},
		{"export-germany|export-denmark", "aa", "export-denmark export-germany"},
		{"etl-20260105|etl-20260106|etl-backfill", "aaa", "etl-* etl-backfill"},
		{"job-111111-run-900001|job-111112-run-900002", "aa", "job-111111-run-* job-111112-run-*"},
	} {
		var runs []fleet.Run
		for i, name := range strings.Split(test.names, "|") {
			run := fleet.Run{Name: name, Start: evidence.Millis(10 * i), End: evidence.Millis(10*i + 5)}
			if test.work[i] == 'A' {
				run.Start -= 9
			}
			run.Work = evidence.WordsOf(strings.ToLower(test.work[i : i+1]))
			runs = append(runs, run)
		}
		if got := slices.Compact(slices.Sorted(slices.Values(fleet.JobNames(runs)))); strings.Join(got, " ") != test.want {
			t.Errorf("%s with work %s: got %q, want %s", test.names, test.work, got, test.want)
		}
	}
}

func TestAWordIsADateWhereItAgreesWithTheDayOfItsRun(t *testing.T) {
	// The first of these is a Monday in week 2.
	starts := []time.Time{time.Date(2026, 1, 5, 2, 0, 0, 0, time.UTC), time.Date(2026, 4, 9, 23, 0, 0, 0, time.UTC)}
	for names, want := range map[string]int{
		"etl-sun|etl-fri":     1,
		"etl-dec|etl-mar":     1,
		"etl-01-05|etl-04-09": 1,
		"etl 4/1|etl 8/4":     1,
		"etl-W01|etl-W15":     1,
		"etl-thu|etl-mon":     2,
		"etl-jun|etl-oct":     2,
		"etl-01-05|etl-02-05": 2,
		"etl-w8|etl-w16":      2,
	} {
		var runs []fleet.Run
		for i, name := range strings.Split(names, "|") {
			runs = append(runs, fleet.Run{Name: name, Start: evidence.Millis(starts[i].UnixMilli())})
		}
		if got := slices.Compact(fleet.JobNames(runs)); len(got) != want {
			t.Errorf("%s: got %q, want %d jobs", names, got, want)
		}
	}
}
