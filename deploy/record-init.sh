#!/bin/bash
# Records each node's GPUs into the folder to which the platform delivers the cluster's logs. It is a Databricks
# init script, an EMR bootstrap action and a Dataproc initialization action. docs/platforms.md says how `check` reads them.
#
# It needs two places, each a path, s3:// or gs://:
#
#                               argument (EMR)   variable (Databricks)   metadata (Dataproc)
#   the gpudoctor binary        first            GPUDOCTOR_BINARY        gpudoctor-binary
#   the cluster's log folder    second           GPUDOCTOR_LOGS          gpudoctor-logs
#
# It always exits 0: a failure here would take the cluster down with it.
set -u

metadata() { [ -x /usr/share/google/get_metadata_value ] && /usr/share/google/get_metadata_value "attributes/$1"; }

copy() {
  case "$1 $2" in
    s3://* | *" s3://"*) aws s3 cp --only-show-errors "$1" "$2" ;;
    gs://* | *" gs://"*) gcloud storage cp --quiet "$1" "$2" ;;
    *) mkdir -p "$(dirname "$2")" && cp "$1" "$2" ;;
  esac
}

# Stores cannot append, so each file goes whole, once the next has begun. One that fails to go is tried again.
deliver() {
  local files=("$work"/samples/*.jsonl) file
  for file in "${files[@]:0:${#files[@]}-1}"; do
    gzip -c "$file" >"$work/next.gz" && copy "$work/next.gz" "${logs%/}/gpu-samples/${file##*/}.gz" && rm "$file"
  done
}

binary=${1:-${GPUDOCTOR_BINARY:-$(metadata gpudoctor-binary)}}
logs=${2:-${GPUDOCTOR_LOGS:-$(metadata gpudoctor-logs)}}
# A node that is taken away loses up to this many seconds of samples, and a sixth more.
seconds=${GPUDOCTOR_ROTATE_SECONDS:-30}
if [ -z "$binary" ] || [ -z "$logs" ]; then
  echo "gpudoctor: not recording: name the binary and the log folder, as the top of this script says" >&2
  exit 0
fi
# Databricks puts each cluster's logs into a folder of its own.
logs=${logs%/}${DB_CLUSTER_ID:+/$DB_CLUSTER_ID}

if ! work=$(mktemp -d "${TMPDIR:-/tmp}/gpudoctor.XXXXXX") || ! copy "$binary" "$work/gpudoctor" || ! chmod +x "$work/gpudoctor"; then
  echo "gpudoctor: not recording: $binary could not be copied" >&2
  exit 0
fi

# The platform waits for whatever holds its output, and the driver may be installed only after this has run.
trap '' HUP
set -m
(
  "$work/gpudoctor" record --wait --output "$work/samples" --rotate "${seconds}s" --keep 2880 &
  while kill -0 $! 2>/dev/null; do
    sleep $(((seconds + 5) / 6))
    deliver
  done
) </dev/null >"$work/log" 2>&1 &
echo "gpudoctor: recording into $logs/gpu-samples as process group $!; see $work/log"
