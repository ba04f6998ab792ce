"""Notes which line of a PySpark program starts each job, and which lines use each function, and what it dies of.

All that PySpark asks of Spark goes through one method of py4j, so no function of PySpark's is replaced. Spark's call
sites and descriptions stay as they are: an action's line is a local property of its own, which the event log keeps.
"""

# py4j is not there to take types from.
# ruff: noqa: ANN401

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

ACTION_PROPERTY = "gpudoctor.action"
RECORDS = Path(__file__).with_name("expressions.jsonl")
# Containers can give two processes one pid.
PROCESS = os.urandom(8).hex()
# A loop can name any number of columns on one line. Past these, they count as unknown.
MOST_COLUMNS = 50

STANDARD_LIBRARY = f"{Path(os.__file__).parent.as_posix()}/"
INSTALLED = re.compile(r"/(?:site-packages|dist-packages|ipykernel_\d+)/")
DECORATORS = {"wrapped", "wrapper"}
EXPRESSION_MODULE = re.compile(r"pyspark\.sql\.(?:\w+\.)?(?:functions|column|udf|window)(?:\.|$)")
TAKES_SQL = {"expr", "sql", "selectExpr", "filter", "where"}
TAKES_FUNCTION_NAMES = {"agg", "call_function", "call_udf"}
# A literal or a comment is matched whole, so that nothing in it is taken for a function.
SQL_TOKEN = re.compile(
    r"""'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?|`([^`]*)`|--[^\n]*|/\*.*?(?:\*/|$)|(\w+)(\s*\()?""", re.S
)

busy = threading.local()
recorded: dict[tuple[str, str, int], set[str]] = {}
contexts: set[str] = set()


class Call(NamedTuple):
    """A call into PySpark, and the user's line that led to it."""

    frame: FrameType
    file: str
    line: int


def install(gateway: Any) -> None:
    original = gateway.JavaMember._build_args

    @functools.wraps(original)
    def build_args(member: Any, *args: Any) -> Any:
        try:
            built = original(member, *args)
        except Exception as error:
            # The traceback is to be the one that the program has without this file.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        if not getattr(busy, "now", False):
            try:
                busy.now = True
                # A line is never worth a failure of the job.
                with contextlib.suppress(Exception):
                    observe(member, args, sys._getframe(1))
            finally:
                busy.now = False
        return built

    gateway.JavaMember._build_args = build_args
    sys.excepthook = functools.partial(note_death, sys.excepthook)


def without_zipped_code(part: str) -> str:
    """Gives a frame the form that the interpreter prints. With its code, it reads as caught and printed."""
    first_line = part.partition("\n")[0]
    return first_line + "\n" if first_line.startswith('  File "') and ".zip/" in first_line else part


def note_death(original: Any, *error: Any) -> None:
    """A script around the program can hide both its exit status and its output. An interactive shell lives on."""
    with contextlib.suppress(Exception):
        if contexts and not hasattr(sys, "ps1"):
            # The JVM is this process's parent under spark-submit, and otherwise its child.
            child = getattr(sys.modules["pyspark"].SparkContext._gateway, "proc", None)
            jvm = child.pid if child else os.getppid()
            append({"jvm": jvm, "traceback": "".join(map(without_zipped_code, traceback.format_exception(*error)))})
    original(*error)


def observe(member: Any, args: tuple[Any, ...], frame: FrameType) -> None:
    call = find_call(frame)
    texts = [arg for arg in args if isinstance(arg, str)]
    if call is None:
        mark_action(member, None, frame)
        return
    function = function_of(call.frame, member.name)
    column = texts[0] if member.name in ("col", "apply") and texts else ""
    is_expression = EXPRESSION_MODULE.match(call.frame.f_globals.get("__name__", ""))
    if is_expression or column:
        record(call, function if is_expression else "col", column)
    if not is_expression:
        mark_action(member, f"{function} at {call.file}:{call.line}", frame)
    for text in texts:
        # The other texts under sql() are the values of its parameters.
        if function in TAKES_SQL and (function != "sql" or member.name == "sql"):
            record_sql(call, text)
        elif function in TAKES_FUNCTION_NAMES and text.isidentifier():
            record(call, text, "*")


def outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def find_call(innermost: FrameType) -> Call | None:
    called = innermost
    for frame in outwards(innermost):
        if str(frame.f_globals.get("__name__")).partition(".")[0] not in ("pyspark", "py4j"):
            file = own_file(frame.f_code.co_filename)
            if file:
                return Call(called, file, frame.f_lineno)
        if frame.f_code.co_name not in DECORATORS:
            called = frame
    return None


@functools.lru_cache(maxsize=None)  # noqa: UP033 (functools.cache is not in Python 3.8, which Spark 3 supports)
def own_file(name: str) -> str | None:
    """Return the path of a file of the user's, or None for a library's and for code that has no file."""
    file = Path(name).absolute().as_posix()
    if not file.endswith(".py") or file.startswith(STANDARD_LIBRARY) or INSTALLED.search(file):
        return None
    return file


def function_of(frame: FrameType, java_method: str) -> str:
    name = frame.f_code.co_name
    if name == "__call__" and frame.f_globals.get("__name__") == "pyspark.sql.udf":
        return str(frame.f_locals["self"]._name)
    # PySpark 3 makes many methods from one function named _, and a program can call Java itself.
    return java_method if name.startswith(("_", "<")) else name


def active_context() -> Any:
    """Return the JVM's context, or None while it starts and after it has stopped."""
    context = getattr(sys.modules.get("pyspark"), "SparkContext", None)
    return getattr(getattr(context, "_active_spark_context", None), "_jsc", None)


def mark_action(member: Any, action: str | None, frame: FrameType) -> None:
    """Set the property on this thread's twin in the JVM. With PYSPARK_PIN_THREAD=false there is none."""
    context = active_context()
    if context is None:
        return
    thread_connection = getattr(member.gateway_client, "get_thread_connection", None)
    connection = thread_connection and thread_connection()
    if connection is not None and member.name == "setLocalProperties":
        # The thread is about to inherit those of another.
        connection.gpudoctor_mark = None
        return
    mark = (context._target_id, action)
    if getattr(connection, "gpudoctor_mark", None) == mark:
        return
    # A signal's handler runs in the middle of a command, whose answer another one would take.
    if any(outer.f_code.co_name == "send_command" for outer in outwards(frame)):
        return
    if context._target_id not in contexts:
        contexts.add(context._target_id)
        append({"application": context.sc().applicationId()})
    if thread_connection is not None:
        context.setLocalProperty(ACTION_PROPERTY, action)
        thread_connection().gpudoctor_mark = mark


def record_sql(call: Call, text: str) -> None:
    """Any name in the text may be a column of any of its functions."""
    tokens = SQL_TOKEN.findall(text)
    names = {
        quoted or word for quoted, word, parenthesis in tokens if quoted or (word.isidentifier() and not parenthesis)
    }
    for function in {word for _, word, parenthesis in tokens if parenthesis}:
        for column in names if 0 < len(names) < MOST_COLUMNS else {"*"}:
            record(call, function, column)


def record(call: Call, function: str, column: str) -> None:
    """Keep a use once. The column is empty for none, and * for any."""
    columns = recorded.setdefault((function, call.file, call.line), set())
    if len(columns) >= MOST_COLUMNS:
        column = "*"
    if column not in columns:
        columns.add(column)
        now = time.time_ns() // 1_000_000
        append({"function": function, "file": call.file, "line": call.line, "column": column, "time": now})


def append(fields: dict[str, object]) -> None:
    """One write for each record keeps those of threads and of other processes apart."""
    with RECORDS.open("ab", buffering=0) as records:
        records.write(json.dumps({"process": PROCESS, **fields}).encode() + b"\n")
