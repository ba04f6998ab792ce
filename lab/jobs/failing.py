"""Runs the steps that its arguments name, most of which fail. A step that ends in "?" is tried, and the job goes on."""

import sys
import tempfile
import threading
import time
from collections.abc import Callable

from pyspark.java_gateway import ensure_callback_server_started
from pyspark.sql import SparkSession
from pyspark.sql import functions as sql

spark = SparkSession.builder.appName("failing").config("spark.sql.ansi.enabled", "true").getOrCreate()
context = spark.sparkContext
rows = spark.range(0, 100, 1, 2)


def parse(value: int) -> int:
    raise ValueError(f"cannot parse order {value}")


def slowly(value: int) -> int:
    time.sleep(30)
    return value


def work() -> None:
    rows.groupBy(rows.id % 3).count().collect()


def udf() -> None:
    rows.select(sql.udf(parse, "long")("id")).collect()


def divide() -> None:
    rows.selectExpr("1 / (id - 50)").collect()


def rdd() -> None:
    context.parallelize(range(4), 2).map(parse).collect()


def overwrite() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows.write.parquet("file://" + folder)


def catalog() -> None:
    rows.createOrReplaceTempView("orders")
    spark.sql("SHOW TABLES").collect()
    spark.sql("DROP VIEW orders")


def catalog_error() -> None:
    spark.sql("DROP TABLE no_such_table")


def await_a_job() -> None:
    while not context.statusTracker().getActiveStageIds():
        time.sleep(0.2)


def cancel() -> None:
    def call_off() -> None:
        await_a_job()
        context.cancelAllJobs()

    threading.Thread(target=call_off).start()
    rows.select(sql.udf(slowly, "long")("id")).collect()


def abandon() -> None:
    """Stops Spark under a query."""
    threading.Thread(target=rows.select(sql.udf(slowly, "long")("id")).collect, daemon=True).start()
    await_a_job()
    spark.stop()


def stream(function: Callable[[int], int], seconds: int) -> None:
    source = spark.readStream.format("rate").option("rowsPerSecond", "5").option("numPartitions", "1").load()
    query = source.select(sql.udf(function, "long")("value")).writeStream.format("noop").queryName("orders").start()
    query.awaitTermination(seconds)
    query.stop()


class Stall:
    """A listener that holds up its queue, at any event, until it is released."""

    released = threading.Event()

    class Java:
        implements = ("org.apache.spark.scheduler.SparkListenerInterface",)

    def __getattr__(self, name: str) -> Callable[[object], None]:
        return self.hold

    def hold(self, _event: object) -> None:
        self.released.wait()


def flood() -> None:
    """Makes more events than a short queue can take, while the event log takes none."""
    ensure_callback_server_started(context._gateway)
    bus = context._jsc.sc().listenerBus()
    bus.addToEventLogQueue(Stall())
    spark.range(0, 1000, 1, 100).selectExpr("sum(id)").collect()
    Stall.released.set()
    bus.waitUntilEmpty(120_000)
    work()


STEPS: dict[str, Callable[[], None]] = {
    **{
        step.__name__: step
        for step in (work, udf, divide, rdd, overwrite, catalog, catalog_error, cancel, abandon, flood)
    },
    "stream": lambda: stream(parse, 300),
    "stopped_stream": lambda: stream(slowly, 12),
    "exit": lambda: sys.exit(3),
}

for name in sys.argv[1:]:
    context.setJobDescription(name.rstrip("?"))
    try:
        STEPS[name.rstrip("?")]()
    except Exception:
        if not name.endswith("?"):
            raise
